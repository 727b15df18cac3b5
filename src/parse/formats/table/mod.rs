//! gemmx's own CSV, TSV or JSON Lines, or a table like it, also after a spreadsheet has saved it.

mod header;
mod json_lines;
mod names;
mod parser;
mod reader;
mod row_layouts;
mod search;

pub use header::{TableHeader, lines};
pub use json_lines::is_one_object;
pub use reader::TableReader;
pub use search::{HeaderSearch, SEARCH_BYTES, find_header};
