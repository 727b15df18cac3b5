//! Formats rows as tables, exports and parts, and writes output files.

mod export;
mod file;
mod format;
mod part;
mod rows;
mod table;

pub use export::{
    Caveat, CountsShown, Export, ExportOptions, Severity, TARGETS, TunableopKeys, is_export,
};
pub use file::OutputFile;
pub use format::{OutputFormat, Printer};
pub use part::write_part;
pub use rows::RowWriter;
pub use table::TableFormat;
