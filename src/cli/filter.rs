//! The main command: logs in, rows out.

use std::io::{self, IsTerminal};
use std::num::NonZeroUsize;
use std::time::Instant;

use clap::CommandFactory;
use indicatif::ProgressBar;

use super::args::Args;
use super::files::{self, Logs, Output};
use super::messages::{self, Messages};
use super::progress::Progress;
use super::{Status, summary};
use crate::parse::Rules;
use crate::pipeline::{self, Destination, Halt, Notice, Settings};
use crate::tally::Query;

pub fn run(args: &Args) -> Status {
    if args.files.iter().all(|name| name.as_os_str() == "-") && io::stdin().is_terminal() {
        messages::print(Args::command().render_help().to_string().trim_end());
        return Status::Trouble;
    }
    let messages = Messages { quiet: args.quiet };
    let prepared = args.selection.query(args.to).and_then(|query| {
        let logs = files::list_logs(&args.files, args.output(), messages);
        Ok((
            query,
            logs.map_err(|origin| format!("{origin} is an input, and -o would overwrite it"))?,
        ))
    });
    let Ok((query, logs)) = prepared.map_err(messages::error) else { return Status::Trouble };
    filter(args, &query, logs, messages).unwrap_or_else(|halt| {
        match halt {
            // Whoever closed the pipe, such as `head`, has all it wanted.
            Halt::Write(error) if error.kind() == io::ErrorKind::BrokenPipe => return Status::Done,
            halt => messages::halted(&halt, args.output()),
        }
        Status::Trouble
    })
}

fn filter(args: &Args, query: &Query, logs: Logs, messages: Messages) -> Result<Status, Halt> {
    let started = Instant::now();
    let mut output = Output::open(args.output()).map_err(Halt::Write)?;
    if !args.no_header {
        output.write_now(args.to.header(&query.columns).as_bytes()).map_err(Halt::Write)?;
    }
    let cores = || std::thread::available_parallelism().unwrap_or(NonZeroUsize::MIN);
    let rules =
        Rules { sources: args.selection.sources(), reads_leading_counts: !args.no_leading_counts };
    let settings = Settings {
        format: args.to,
        max_rows: args.max_rows,
        ..Settings::new(args.threads.unwrap_or_else(cores), !args.no_mmap, query.clone(), rules)
    };
    let progress = match args.quiet {
        true => None,
        false => Progress::start(settings.bytes_read.clone(), logs.total_bytes),
    };
    let console = Console { output, messages, bar: progress.as_ref().map(Progress::bar) };
    let (console, totals) = pipeline::run(logs.origins, settings, console)?;
    drop(progress);

    let is_complete = !logs.is_incomplete && totals.unreadable == 0;
    summary::tell(&totals, query, is_complete, messages);
    if args.stats {
        summary::print_stats(&totals, started.elapsed());
    }
    if !is_complete {
        return Ok(Status::Trouble);
    }
    console.output.finish().map_err(Halt::Write)?;
    Ok(if args.strict && totals.findings.damaged > 0 { Status::CheckFailed } else { Status::Done })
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
            Some(bar) if self.output.is_terminal() => bar.suspend(|| self.output.write_now(text)),
            _ => self.output.write_now(text),
        }
    }

    fn notice(&mut self, notice: Notice) {
        match &self.bar {
            Some(bar) => bar.suspend(|| self.messages.notice(&notice)),
            None => self.messages.notice(&notice),
        }
    }
}
