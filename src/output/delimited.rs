//! Comma- and tab-separated values.

use super::Syntax;
use crate::gemm::Cell;

pub fn syntax(names: &[&str], separator: u8) -> Syntax {
    // A lone empty cell would be a blank line, which readers skip.
    let spell_alone =
        |cell, separator| if cell == Cell::Empty { "\"\"".into() } else { spell(cell, separator) };
    Syntax {
        openings: Vec::new(),
        separator,
        row_end: "\n",
        spell: if names.len() == 1 { spell_alone } else { spell },
    }
}

fn spell(cell: Cell, separator: u8) -> String {
    let mut text = cell.to_string();
    // Only a file's name can start so. A spreadsheet would run it, but it is the same file after `./`.
    if matches!(cell, Cell::Word(_)) && text.starts_with(['=', '+', '-', '@', ' ']) {
        text.insert_str(0, "./");
    }
    if text.contains([char::from(separator), '"', ';']) {
        format!("\"{}\"", text.replace('"', "\"\""))
    } else {
        text
    }
}
