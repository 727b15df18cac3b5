//! gemmx's own CSV, TSV or JSON Lines, or a table like it, also after a spreadsheet has saved it.

mod header;
mod json_lines;
mod names;
mod parser;
mod row_layouts;

pub use header::{TableHeader, lines};
pub use json_lines::is_one_object;
pub use parser::{HeaderSearch, SEARCH_BYTES, TableParser, find_header};
