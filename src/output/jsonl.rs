//! JSON Lines: one object a row.

use super::Syntax;
use crate::gemm::Cell;

pub fn syntax(names: &[&str]) -> Syntax {
    let opening = |(i, name)| format!("{}\"{name}\":", if i == 0 { "{" } else { "" });
    Syntax {
        keys: names.iter().enumerate().map(opening).collect(),
        separator: b',',
        row_end: "}\n",
        format_cell,
    }
}

fn format_cell(cell: Cell, _: u8) -> String {
    match cell {
        Cell::Empty => "null".into(),
        // No word holds a control code.
        Cell::Symbol(word) => {
            format!("\"{}\"", word.as_str().replace('\\', "\\\\").replace('"', "\\\""))
        }
        // JSON has no such numbers.
        Cell::Scalar(scalar) if !scalar.parts().0.is_finite() || scalar.parts().1 != 0.0 => {
            format!("\"{cell}\"")
        }
        _ => cell.to_string(),
    }
}
