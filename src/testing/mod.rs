//! What the unit tests share: ways to run a log, and generated logs.

mod logs;

use std::io;
use std::num::NonZeroUsize;
use std::sync::Arc;

pub use logs::*;
use proptest::prelude::ProptestConfig;
use proptest::test_runner::RngSeed;

use crate::gemm::{Column, Gemm, Symbols};
use crate::input::{Input, Origin};
use crate::output::OutputFormat;
use crate::parse::{ParseOptions, ParseStats, Scanner};
use crate::pipeline::{self, Destination, Location, Position, RunTotals, Settings, Warning};
use crate::tally::Selection;

/// The same cases on every run.
pub fn seeded(cases: u32) -> ProptestConfig {
    let rng_seed = RngSeed::Fixed(1);
    ProptestConfig {
        cases,
        rng_seed,
        failure_persistence: None,
        max_shrink_time: 5000,
        ..ProptestConfig::default()
    }
}

pub fn scan(scanner: &mut Scanner, log: &[u8]) -> (Vec<Gemm>, ParseStats) {
    let mut calls = Vec::new();
    let stats = scanner.scan(log, 0..log.len(), &mut calls);
    (calls, stats)
}

/// All that a run gave.
#[derive(Debug, Default, PartialEq, Eq)]
pub struct Captured {
    pub rows: String,
    pub warnings: Vec<String>,
}

impl Destination for Captured {
    fn write_rows(&mut self, text: &[u8]) -> io::Result<()> {
        self.rows.push_str(str::from_utf8(text).unwrap());
        Ok(())
    }

    fn warning(&mut self, warning: Warning) {
        self.warnings.push(match warning {
            Warning::Damaged(place, damage) => format!("{}: {damage}", number(&place)),
            Warning::MayBeCut(place, field) => format!("{}: {field} may be cut", number(&place)),
            Warning::Unreadable(_, error) => error.to_string(),
        });
    }
}

fn number(place: &Location) -> u64 {
    let (Position::Line(number) | Position::Byte(number)) = place.position;
    number
}

pub fn settings(threads: usize, all_records: bool) -> Settings {
    settings_for(threads, Selection { all_records, ..Selection::distinct(Column::classic()) })
}

pub fn settings_for(threads: usize, selection: Selection) -> Settings {
    Settings::new(NonZeroUsize::new(threads).unwrap(), true, selection, ParseOptions::default())
}

pub fn settings_as(threads: usize, format: OutputFormat, mut selection: Selection) -> Settings {
    format.adapt(&mut selection);
    Settings { format, ..settings_for(threads, selection) }
}

/// Scanners share one table of symbols, so that their calls can be compared.
pub fn scanner_with(options: ParseOptions) -> Scanner {
    thread_local!(static SYMBOLS: Arc<Symbols> = Arc::default());
    Scanner::new(options, SYMBOLS.with(Arc::clone))
}

pub fn scanner() -> Scanner {
    scanner_with(ParseOptions::default())
}

pub fn run_on_file(log: &[u8], settings: Settings) -> (Captured, RunTotals) {
    let file = tempfile::NamedTempFile::new().unwrap();
    std::fs::write(&file, log).unwrap();
    run_on(vec![Origin::Path(file.path().into()).into()], settings)
}

pub fn run_on(inputs: Vec<Input>, settings: Settings) -> (Captured, RunTotals) {
    let (format, pool) = (settings.format, settings.pool().unwrap());
    let (mut captured, table, mut totals) =
        pipeline::run(inputs, settings, &pool, Captured::default()).unwrap();
    let mut text = Vec::new();
    format.write_table(&table, &pool, &mut text).unwrap();
    captured.write_rows(&text).unwrap();
    totals.ordered.clear();
    (captured, totals)
}

/// Checks a log's rows, in these columns and with repeats, and all that is said of it.
#[track_caller]
pub fn check_columns(names: &str, log: impl AsRef<[u8]>, rows: &str, warnings: &[&str]) {
    let selection = Selection { all_records: true, ..Selection::distinct(Column::list(names)) };
    let got = run_on_file(log.as_ref(), settings_for(1, selection)).0;
    let shown = log.as_ref()[..log.as_ref().len().min(900)].escape_ascii();
    let warnings = warnings.iter().map(|&warning| warning.into()).collect();
    assert_eq!(got, Captured { rows: rows.into(), warnings }, "{shown}");
}
