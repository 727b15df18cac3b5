//! gemmx's own CSV or TSV, or a table like it, also after a spreadsheet has saved it.

mod header;
mod parser;

pub use parser::{HeaderSearch, TableParser, find_header};
