//! Comma- and tab-separated values.

use super::Syntax;
use crate::gemm::Cell;

pub fn syntax(names: &[&str], separator: u8) -> Syntax {
    // A lone empty cell would be a blank line, which readers skip.
    let format_only_cell = |cell, separator| {
        if cell == Cell::Empty { "\"\"".into() } else { format_cell(cell, separator) }
    };
    Syntax {
        keys: Vec::new(),
        separator,
        row_end: "\n",
        format_cell: if names.len() == 1 { format_only_cell } else { format_cell },
    }
}

fn format_cell(cell: Cell, separator: u8) -> String {
    let mut text = cell.to_string();
    // Only a file's name can start so. A spreadsheet would run it, but it is the same file after `./`.
    if matches!(cell, Cell::Symbol(_)) && text.starts_with(['=', '+', '-', '@', ' ']) {
        text.insert_str(0, "./");
    }
    if text.contains([char::from(separator), '"', ';']) {
        format!("\"{}\"", text.replace('"', "\"\""))
    } else {
        text
    }
}
