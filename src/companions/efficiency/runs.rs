//! The input: a line for each pair of concurrent runs.

use std::fmt::Display;
use std::io::Read;

use bstr::ByteSlice;

use crate::companions::csv_reader::Lines;
use crate::companions::error::{InputError, quoted};
use crate::text::CsvRow;

/// The columns without and with contexts: worker counts, two unused rates, and two times.
const SHARED: &[&str] = &["nres", "gflops1", "gflops2", "t1", "t2"];
const SPLIT: &[&str] =
    &["gpu", "gpu1", "gpu2", "ncpus1", "ncpus2", "gflops1", "gflops2", "t1", "t2"];
const COLUMNS_AFTER_COUNTS: usize = 4;

pub struct Run {
    pub line: u64,
    /// The worker counts as written, which are all digits.
    pub counts: Vec<String>,
    /// The sum of `counts`.
    pub resources: f64,
    /// The longer of the two times, which is above 0.
    pub seconds: f64,
}

impl Run {
    pub fn error(&self, reason: impl Display) -> InputError {
        InputError::on_line(self.line, reason)
    }
}

pub struct Runs<R> {
    lines: Lines<R>,
    names: &'static [&'static str],
    row: CsvRow,
    /// The first line that seems to have contexts although none were asked for.
    pub first_like_contexts: Option<u64>,
}

impl<R: Read> Runs<R> {
    pub fn new(source: R, has_contexts: bool) -> Self {
        let names = if has_contexts { SPLIT } else { SHARED };
        Self { lines: Lines::new(source), names, row: CsvRow::default(), first_like_contexts: None }
    }

    pub fn next_run(&mut self) -> Result<Option<Run>, InputError> {
        while self.lines.advance()? {
            let text = self.lines.text().trim_ascii_start();
            if text.starts_with(b"#") || self.lines.declared_separator().is_some() {
                continue;
            }
            let (line, separator) = (self.lines.number(), separator(text));
            let cells: Vec<_> = match separator {
                Some(separator) => {
                    self.lines.read_row(&mut self.row, separator)?;
                    self.row.values().take(self.row.filled_width()).collect()
                }
                None => words(self.lines.text()).collect(),
            };
            let is_name =
                |(cell, name): (&&[u8], &&str)| cell.eq_ignore_ascii_case(name.as_bytes());
            // Skips headers and blank lines, for which `all` is vacuously true.
            if !cells.iter().zip(self.names).all(is_name) {
                if self.names == SHARED && is_like_contexts(&cells) {
                    self.first_like_contexts.get_or_insert(line);
                }
                let run = parse(line, &cells, self.names, separator == Some(b';'));
                return run.map(Some).map_err(|reason| InputError::on_line(line, reason));
            }
        }
        Ok(None)
    }

    /// Whether reading the next run may block.
    pub fn is_drained(&self) -> bool {
        self.lines.is_drained()
    }
}

fn is_like_contexts(cells: &[&[u8]]) -> bool {
    let is_count = |cell: &&[u8]| cell.iter().all(u8::is_ascii_digit);
    cells.len() >= SPLIT.len() && cells[..SPLIT.len() - COLUMNS_AFTER_COUNTS].iter().all(is_count)
}

fn words(text: &[u8]) -> impl Iterator<Item = &[u8]> {
    text.split(u8::is_ascii_whitespace).filter(|word| !word.is_empty())
}

/// The comma or semicolon after the first cell, or `None` if blanks separate the cells. The first
/// cell is an integer, so a comma after it cannot be a decimal comma.
fn separator(text: &[u8]) -> Option<u8> {
    let end = text.iter().position(|byte| byte.is_ascii_whitespace() || b",;".contains(byte))?;
    text[end..].trim_ascii_start().first().copied().filter(|byte| b",;".contains(byte))
}

fn parse(
    line: u64,
    cells: &[&[u8]],
    names: &[&str],
    has_decimal_commas: bool,
) -> Result<Run, String> {
    if let Some(missing) = names.get(cells.len()) {
        return Err(format!("{missing} is missing; a line holds {}", names.join(" ")));
    }
    let bad = |column: usize, wanted| {
        format!("{} takes {wanted}, not {}", names[column], quoted(cells[column]))
    };
    let (mut counts, mut resources) = (Vec::new(), 0.0);
    for (column, cell) in cells[..names.len() - COLUMNS_AFTER_COUNTS].iter().enumerate() {
        let text = cell.to_str_lossy();
        let count = text.parse::<u64>().ok().filter(|_| !text.starts_with('+'));
        resources += count.ok_or_else(|| bad(column, "a whole number"))? as f64;
        counts.push(text.into());
    }
    let time = |column: usize| {
        let text = cells[column].to_str_lossy();
        let time =
            if has_decimal_commas { text.replace(',', ".").parse() } else { text.parse::<f64>() };
        let time = time.ok().filter(|time| time.is_finite() && *time >= 0.0);
        time.ok_or_else(|| bad(column, "seconds, such as 12.5"))
    };
    match time(names.len() - 2)?.max(time(names.len() - 1)?) {
        0.0 => Err("t1 and t2 are both 0".into()),
        seconds => Ok(Run { line, counts, resources, seconds }),
    }
}
