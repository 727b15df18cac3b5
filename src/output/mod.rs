//! Rows in, text out. Nothing here knows where the rows came from.

mod export;
mod file;
mod format;
mod part;
mod rows;
mod table;

pub use export::{Caveat, CountsShown, Export, Severity, TARGETS};
pub use file::OutputFile;
pub use format::{OutputFormat, Printer};
pub use part::write_part;
pub use rows::RowWriter;
pub use table::TableFormat;
