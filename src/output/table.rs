//! The table formats: CSV, TSV and JSON Lines.

use crate::gemm::{AbsentStyle, Cell, Symbols};
use crate::text::{is_formula, never_a_formula, write_csv_cell};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum TableFormat {
    Csv,
    Tsv,
    Jsonl,
}

/// A cell of a short table, which may be any text that is safe to print.
pub enum TextOrCell<'a> {
    Text(&'a str),
    Cell(Cell),
}

impl TableFormat {
    pub fn absent(self) -> AbsentStyle {
        if self == Self::Jsonl { AbsentStyle::AsEmpty } else { AbsentStyle::AsStandIn }
    }

    pub fn header(self, names: &[&str]) -> String {
        match self {
            Self::Csv => names.join(",") + "\n",
            Self::Tsv => names.join("\t") + "\n",
            Self::Jsonl => String::new(),
        }
    }

    /// Appends a row of several fields, whose cells have only built-in symbols.
    pub fn write_row<'a>(
        self,
        names: &[&str],
        fields: impl Iterator<Item = TextOrCell<'a>>,
        text: &mut Vec<u8>,
    ) {
        let (mut keys, symbols) = (self.keys(names).into_iter(), Symbols::default());
        for field in fields {
            text.extend(keys.next().unwrap_or_default().bytes());
            match field {
                TextOrCell::Cell(cell) => text.extend(self.cell_text(cell, false, &symbols)),
                TextOrCell::Text("") => text.extend(self.cell_text(Cell::Empty, false, &symbols)),
                TextOrCell::Text(name) if self == Self::Jsonl => {
                    text.extend(serde_json::Value::from(name).to_string().bytes())
                }
                TextOrCell::Text(name) => write_csv_cell(
                    never_a_formula(name).as_bytes(),
                    &[self.separator(), b';'],
                    false,
                    text,
                ),
            }
            text.push(self.separator());
        }
        text.pop();
        text.extend(if self == Self::Jsonl { &b"}\n"[..] } else { b"\n" });
    }

    pub(super) fn separator(self) -> u8 {
        if self == Self::Tsv { b'\t' } else { b',' }
    }

    /// The text before each cell of a row. Only JSON has any: the keys.
    pub(super) fn keys(self, names: &[&str]) -> Vec<String> {
        let key = |(i, name)| format!("{}\"{name}\":", if i == 0 { "{" } else { "" });
        if self == Self::Jsonl { names.iter().enumerate().map(key).collect() } else { Vec::new() }
    }

    /// Formats a cell. `is_alone` says that it is the only cell of its row.
    pub(super) fn cell_text(self, cell: Cell, is_alone: bool, symbols: &Symbols) -> Vec<u8> {
        let (shown, mut text) = (cell.text(symbols), Vec::new());
        // Only a file name can look like a spreadsheet formula; `./` prevents that harmlessly.
        let is_unsafe =
            matches!(cell, Cell::File(_)) && (is_formula(&shown) || shown.starts_with(' '));
        // JSON has no complex or non-finite numbers, so those are strings.
        let is_number = cell.parts().is_some_and(|(re, im)| re.is_finite() && im == 0.0);
        match self {
            Self::Jsonl if cell == Cell::Empty => text.extend(b"null"),
            Self::Jsonl if is_number => text.extend(shown.bytes()),
            Self::Jsonl => text.extend(serde_json::Value::from(shown).to_string().bytes()),
            _ => {
                let shown = if is_unsafe { format!("./{shown}").into() } else { shown };
                write_csv_cell(shown.as_bytes(), &[self.separator(), b';'], is_alone, &mut text);
            }
        }
        text
    }
}
