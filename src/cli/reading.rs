//! The flags of every command that reads logs, and the run with its progress bar and messages.

use std::io::{self, Write};
use std::num::NonZeroUsize;
use std::path::PathBuf;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use std::time::Instant;

use indicatif::ProgressBar;

use super::progress::Progress;
use super::{CommonArgs, Failure, Messages, Output, Status, files, messages};
use crate::gemm::{Source, Sources};
use crate::parse::ParseOptions;
use crate::pipeline::{DEFAULT_MAX_ROWS, Destination, RunOptions, RunTotals, Warning};
use crate::query::{self, Listing, Request, Response};

#[derive(clap::Args)]
#[command(next_help_heading = "Reading logs")]
pub struct ReadArgs {
    /// Read only these sources, or all those of a library such as rocblas
    #[arg(long, value_name = "SOURCE,...", value_delimiter = ',', value_parser = query::sources)]
    from: Vec<SourceNames>,

    /// Give replayed graphs the sizes that this trace has
    ///
    /// It is a trace of their capture, or of the same step without graphs, and adds no calls or time. It may
    /// be repeated, or be a directory.
    #[arg(long, value_name = "FILE")]
    pub sizes_from: Vec<PathBuf>,

    /// Exit with status 1 if any record was damaged
    #[arg(long)]
    strict: bool,

    /// Stop with status 2 rather than hold more than N rows
    #[arg(long, value_name = "N", default_value_t = DEFAULT_MAX_ROWS, hide_short_help = true)]
    max_rows: u64,

    /// Do not take a number before a record for a count of calls, as `uniq -c` writes it
    #[arg(long, hide_short_help = true)]
    no_leading_counts: bool,

    /// Read tables as aiter writes them: row-major, with M for the tokens
    #[arg(long, hide_short_help = true)]
    row_major: bool,

    /// Read files instead of mapping them into memory
    #[arg(long, hide_short_help = true)]
    no_mmap: bool,

    /// Use N threads [default: the cores that this process may use]
    #[arg(short = 'j', long, value_name = "N")]
    threads: Option<NonZeroUsize>,

    /// Print totals and the rate on standard error
    #[arg(long)]
    stats: bool,
}

/// One source, or a library's sources. The alias keeps clap from reading the `Vec` as repeats.
type SourceNames = Vec<&'static str>;

/// A run that has reached the end of its input.
pub struct FinishedRun {
    pub response: Response,
    /// The exit status that the input calls for.
    pub status: Status,
    /// When the run started, if `--stats` is to be printed.
    started: Option<Instant>,
}

impl ReadArgs {
    pub fn options(&self) -> RunOptions {
        let sources =
            if self.from.is_empty() { Sources::ALL } else { Sources::named(&self.from.concat()) };
        let reads_leading_counts = !self.no_leading_counts;
        RunOptions {
            parse: ParseOptions {
                sources,
                reads_leading_counts,
                is_row_major: self.row_major,
                ..ParseOptions::default()
            },
            threads: self.threads,
            maps_files: !self.no_mmap,
            max_rows: Some(self.max_rows),
            ..RunOptions::default()
        }
    }

    pub fn list(&self, names: &[PathBuf], common: &CommonArgs) -> Result<Listing, Failure> {
        files::list(names, &self.sizes_from, common)
    }

    /// Runs a request that holds its rows until the end, on the logs that `names` expand to.
    pub fn tabulate(
        &self,
        request: Request,
        names: &[PathBuf],
        common: &CommonArgs,
    ) -> Result<FinishedRun, Failure> {
        Ok(self.run(request, self.list(names, common)?, Output::default(), common.messages())?.0)
    }

    /// Runs a request. Rows that are ready before the input ends go to `output`, which is returned.
    pub fn run(
        &self,
        request: Request,
        listing: Listing,
        output: Output,
        messages: Messages,
    ) -> Result<(FinishedRun, Output), Failure> {
        let started = self.stats.then(Instant::now);
        let start_progress =
            || Progress::start(request.options.bytes_read.clone(), listing.total_bytes());
        let progress = (!messages.quiet).then(start_progress).flatten();
        let bar = progress.as_ref().map_or_else(ProgressBar::hidden, Progress::bar);
        let has_damage = Arc::new(AtomicBool::new(false));
        let outcome =
            request.run(listing, Console { output, messages, bar, has_damage: has_damage.clone() });
        let verdict = |has_damage| {
            if self.strict && has_damage { Status::CheckFailed } else { Status::Success }
        };
        let (console, response) = verdict(has_damage.load(Relaxed)).keep_if_pipe_closes(outcome)?;
        let status = if response.is_complete {
            verdict(response.totals.stats.damaged() > 0 || has_damage.load(Relaxed))
        } else {
            Status::Error
        };
        Ok((FinishedRun { response, status, started }, console.output))
    }
}

impl FinishedRun {
    /// Like [`Self::conclude`], for a command whose output always rests on the counts of calls.
    pub fn conclude_counted(&self, messages: Messages) -> Status {
        self.response.uncounted_rows().iter().for_each(|note| messages.report(note));
        self.conclude(messages)
    }

    /// Prints the final diagnostics and any `--stats`, and returns the status.
    pub fn conclude(&self, messages: Messages) -> Status {
        self.response.diagnostics().iter().for_each(|diagnostic| messages.report(diagnostic));
        let Some(seconds) = self.started.map(|it| it.elapsed().as_secs_f64()) else {
            return self.status;
        };
        let RunTotals { stats, rows, .. } = &self.response.totals;
        let records = |source| stats.records_of(source);
        let by_source = Source::totals(records).map(|(name, count)| format!("  {name}: {count}\n"));
        messages::print(format_args!(
            "bytes: {}\nrecords: {}\n{}damaged: {}\nset aside: {}\nrows: {rows}\nseconds: {seconds:.3}\n\
             rate: {:.1} MB/s",
            stats.bytes,
            stats.records(),
            by_source.collect::<String>(),
            stats.damaged(),
            self.response.table.stats.set_aside.into_iter().fold(0, u64::saturating_add),
            stats.bytes as f64 / 1e6 / seconds,
        ));
        self.status
    }
}

/// Sends rows to the output and warnings to standard error, hiding the progress bar meanwhile.
struct Console {
    output: Output,
    messages: Messages,
    bar: ProgressBar,
    /// Whether damage has been reported, which a run that ends early must still tell.
    has_damage: Arc<AtomicBool>,
}

impl Destination for Console {
    fn write_rows(&mut self, text: &[u8]) -> io::Result<()> {
        match !self.bar.is_hidden() && self.output.is_terminal() {
            true => self.bar.suspend(|| self.output.write_all(text)),
            false => self.output.write_all(text),
        }
    }

    fn warn(&mut self, warning: Warning) {
        self.has_damage.fetch_or(matches!(warning, Warning::Damaged(..)), Relaxed);
        self.bar.suspend(|| self.messages.report(&warning.into()));
    }
}
