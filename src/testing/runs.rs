//! Ways to scan a log, and to run a request on one.

use std::io;
use std::num::NonZeroUsize;
use std::path::PathBuf;
use std::sync::Arc;

use proptest::prelude::ProptestConfig;
use proptest::test_runner::RngSeed;

use crate::gemm::{Column, Gemm, Symbols};
use crate::input::Origin;
use crate::output::{OutputFormat, TableFormat};
use crate::parse::{ParseOptions, ParseStats, Scanner};
use crate::pipeline::{Destination, RunOptions, Warning};
use crate::query::{self, Diagnostic, Listing, Request, Response};
use crate::tally::{Selection, TallyStats};

/// A proptest configuration that generates the same cases on every run.
pub fn seeded(cases: u32) -> ProptestConfig {
    let (rng_seed, usual) = (RngSeed::Fixed(1), ProptestConfig::default());
    ProptestConfig { cases, rng_seed, failure_persistence: None, max_shrink_time: 5000, ..usual }
}

/// One test's scanners share their symbols, so that their calls can be compared.
pub fn scanner_with(options: ParseOptions) -> Scanner {
    thread_local!(static SYMBOLS: Arc<Symbols> = Arc::default());
    Scanner::new(options, SYMBOLS.with(Arc::clone))
}

pub fn scanner() -> Scanner {
    scanner_with(ParseOptions::default())
}

pub fn scan(scanner: &mut Scanner, log: &[u8]) -> (Vec<Gemm>, ParseStats) {
    let mut calls = Vec::new();
    let stats = scanner.scan(log, 0..log.len(), &mut calls);
    (calls.into_iter().map(|(call, _)| call).collect(), stats)
}

/// Everything that a run produced.
#[derive(Debug, Default, PartialEq, Eq)]
pub struct Captured {
    pub rows: Vec<u8>,
    /// Each warning as `line: reason`, without the file name.
    pub warnings: Vec<String>,
    pub stats: ParseStats,
    pub tally: TallyStats,
    pub row_count: u64,
}

impl Captured {
    pub fn text(&self) -> &str {
        str::from_utf8(&self.rows).unwrap()
    }
}

impl Destination for Captured {
    fn write_rows(&mut self, text: &[u8]) -> io::Result<()> {
        io::Write::write_all(&mut self.rows, text)
    }

    fn warn(&mut self, warning: Warning) {
        let warning = Diagnostic::from(warning);
        self.warnings.push(format!("{}: {}", warning.line().unwrap_or(0), warning.reason()));
    }
}

/// A request for these columns as CSV, on one thread.
pub fn request(columns: &str) -> Request {
    let options =
        RunOptions { threads: Some(NonZeroUsize::MIN), maps_files: true, ..Default::default() };
    let mut request = Request::new(Selection::distinct(Column::list(columns)), options);
    request.format = Some(OutputFormat::Table(TableFormat::Csv));
    request
}

impl Request {
    pub fn with_all_records(mut self, all_records: bool) -> Self {
        self.selection.all_records = all_records;
        self
    }

    pub fn with_format(mut self, format: OutputFormat) -> Self {
        self.format = Some(format);
        self
    }

    pub fn in_chunks(mut self, bytes: usize, threads: usize) -> Self {
        (self.options.chunk_bytes, self.options.threads) =
            (Some(bytes), NonZeroUsize::new(threads));
        self
    }

    pub fn on_log(&self, log: impl AsRef<[u8]>) -> Captured {
        let file = tempfile::NamedTempFile::new().unwrap();
        std::fs::write(&file, log).unwrap();
        self.on_listing(listing([file.path()]))
    }

    pub fn on_listing(&self, listing: Listing) -> Captured {
        let (mut captured, response) = self.clone().run(listing, Captured::default()).unwrap();
        response.write(&mut captured.rows).unwrap();
        let Response { table, totals, .. } = response;
        Captured { stats: totals.stats, tally: table.stats, row_count: totals.rows, ..captured }
    }
}

pub fn listing(paths: impl IntoIterator<Item = impl Into<PathBuf>>) -> Listing {
    let inputs = paths.into_iter().map(|path| Origin::Path(path.into()).into());
    query::list(inputs.collect(), &[], |diagnostic| panic!("{diagnostic}"))
}

/// Checks a log's rows, in these columns and with repeats, and all its warnings.
#[track_caller]
pub fn check_columns(columns: &str, log: impl AsRef<[u8]>, rows: &str, warnings: &[&str]) {
    let got = request(columns).with_all_records(true).on_log(&log);
    let shown = log.as_ref()[..log.as_ref().len().min(900)].escape_ascii();
    assert_eq!(got.text(), rows, "{shown}");
    assert_eq!(got.warnings, warnings, "{shown}");
}
