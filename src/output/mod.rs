//! Rows in, text out. Nothing here knows where the rows came from.

mod delimited;
mod file;
mod jsonl;
mod rows;

pub use file::OutputFile;
pub use rows::Rows;

use crate::gemm::{Absent, Cell, Column};

#[derive(Clone, Copy, Debug, PartialEq, Eq, clap::ValueEnum)]
pub enum Format {
    Csv,
    Tsv,
    Jsonl,
}

/// How a format writes a row: each cell between its opening and the separator, and in the place of
/// the last separator the row's end.
struct Syntax {
    openings: Vec<String>,
    separator: u8,
    row_end: &'static str,
    spell: fn(Cell, u8) -> String,
}

impl Format {
    pub fn absent(self) -> Absent {
        if self == Self::Jsonl { Absent::AsEmpty } else { Absent::AsStandIn }
    }

    pub fn header(self, columns: &[&Column]) -> String {
        match self {
            Self::Csv => delimited::header(columns, ","),
            Self::Tsv => delimited::header(columns, "\t"),
            Self::Jsonl => String::new(),
        }
    }

    fn syntax(self, columns: &[&Column]) -> Syntax {
        match self {
            Self::Csv => delimited::syntax(columns, b','),
            Self::Tsv => delimited::syntax(columns, b'\t'),
            Self::Jsonl => jsonl::syntax(columns),
        }
    }
}
