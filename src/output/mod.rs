//! Formats rows as tables and exports, and writes output files.

mod export;
mod file;
mod format;
mod rows;
mod table;

pub use export::{
    Caveat, CountsShown, Export, ExportOptions, Severity, TARGETS, TunableopKeys, is_export,
};
pub use file::OutputFile;
pub use format::{OutputFormat, Printer, write_in_blocks};
pub use rows::RowWriter;
pub use table::{TableFormat, TextOrCell};
