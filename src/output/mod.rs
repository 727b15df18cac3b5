//! Rows in, text out. Nothing here knows where the rows came from.

pub mod csv;
mod file;

pub use file::OutputFile;
