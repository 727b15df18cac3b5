//! Reading logs, for every command that does: the flags, the run, and what is said of it.

use std::io::{self, Write};
use std::num::NonZeroUsize;
use std::path::PathBuf;
use std::time::Instant;

use indicatif::ProgressBar;
use rayon::ThreadPool;

use super::common::CommonArgs;
use super::files::{self, Logs};
use super::messages::Messages;
use super::output::Output;
use super::progress::Progress;
use super::{Failure, Status, stats};
use crate::gemm::Source;
use crate::parse::ParseOptions;
use crate::pipeline::{self, Destination, RunTotals, Settings, Warning};
use crate::tally::{Selection, Table};

#[derive(clap::Args)]
#[command(next_help_heading = "Reading logs")]
pub struct ReadArgs {
    /// Read only these sources
    #[arg(long, value_name = "SOURCE,...", value_delimiter = ',', value_parser = crate::query::source)]
    from: Vec<&'static str>,

    /// Exit with status 1 if any record was damaged
    #[arg(long)]
    strict: bool,

    /// Stop with status 2 rather than hold more than N rows
    #[arg(long, value_name = "N", default_value_t = 50_000_000)]
    max_rows: u64,

    /// Do not take a number before a command for a count of calls, as `uniq -c` writes it
    #[arg(long)]
    no_leading_counts: bool,

    /// Read files instead of mapping them into memory
    #[arg(long)]
    no_mmap: bool,

    /// Use N threads [default: the cores that this process may use]
    #[arg(short = 'j', long, value_name = "N")]
    threads: Option<NonZeroUsize>,

    /// Print totals and the rate on standard error
    #[arg(long)]
    stats: bool,
}

/// A run that has reached the end of its input.
pub struct Read<'a> {
    /// The rows that had to wait for the end.
    pub table: Table,
    pub pool: ThreadPool,
    pub totals: RunTotals,
    is_complete: bool,
    is_shard: bool,
    started: Instant,
    reading: &'a ReadArgs,
    messages: Messages,
}

impl ReadArgs {
    pub fn settings(&self, query: Selection) -> Settings {
        let is_read = |source: &Source| self.from.is_empty() || self.from.contains(&source.name());
        let parse_options = ParseOptions {
            sources: Source::all().filter(is_read).collect(),
            reads_leading_counts: !self.no_leading_counts,
        };
        let cores = || std::thread::available_parallelism().unwrap_or(NonZeroUsize::MIN);
        let threads = self.threads.unwrap_or_else(cores);
        Settings {
            max_rows: self.max_rows,
            ..Settings::new(threads, !self.no_mmap, query, parse_options)
        }
    }

    /// Reads the logs that `names` stand for into a table. The query must be one that waits.
    pub fn tabulate(
        &self,
        names: &[PathBuf],
        query: Selection,
        common: &CommonArgs,
    ) -> Result<Read<'_>, Failure> {
        let logs = files::list(names, common.output(), common.messages())?.into();
        Ok(self.stream(logs, self.settings(query), Output::open(None)?, common.messages())?.0)
    }

    /// Writes each row that need not wait to `output`, and gives that back.
    pub fn stream(
        &self,
        logs: Logs,
        settings: Settings,
        output: Output,
        messages: Messages,
    ) -> Result<(Read<'_>, Output), Failure> {
        let started = Instant::now();
        let progress = match messages.quiet {
            true => None,
            false => Progress::start(settings.bytes_read.clone(), logs.total_bytes),
        };
        let is_shard = settings.is_shard;
        let console = Console { output, messages, bar: progress.as_ref().map(Progress::bar) };
        let pool = settings.pool()?;
        let (console, table, totals) = pipeline::run(logs.inputs, settings, &pool, console)?;
        let is_complete = !logs.is_incomplete && totals.unreadable == 0;
        Ok((
            Read { table, pool, totals, is_complete, is_shard, started, reading: self, messages },
            console.output,
        ))
    }
}

impl Read<'_> {
    /// Says what could only be said at the end, and gives the status that the input calls for.
    pub fn conclude(&self) -> Status {
        stats::tell_damage(&self.totals.stats, self.messages);
        // The rest is true only of the whole input.
        if !self.is_shard {
            stats::tell(&self.totals, &self.table, self.is_complete, self.messages);
        }
        if self.reading.stats {
            stats::print_stats(&self.totals, self.started.elapsed());
        }
        self.status()
    }

    pub fn status(&self) -> Status {
        match self.is_complete {
            true if self.reading.strict && self.totals.stats.damaged > 0 => Status::CheckFailed,
            true => Status::Done,
            false => Status::Trouble,
        }
    }
}

/// Rows to the output and all else to standard error, clear of the progress bar.
struct Console {
    output: Output,
    messages: Messages,
    bar: Option<ProgressBar>,
}

impl Destination for Console {
    fn write_rows(&mut self, text: &[u8]) -> io::Result<()> {
        match &self.bar {
            Some(bar) if self.output.is_terminal() => bar.suspend(|| self.output.write_all(text)),
            _ => self.output.write_all(text),
        }
    }

    fn warning(&mut self, warning: Warning) {
        match &self.bar {
            Some(bar) => bar.suspend(|| self.messages.warning(&warning)),
            None => self.messages.warning(&warning),
        }
    }
}
