//! The main command: logs in, CSV out.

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
use crate::gemm::Column;
use crate::input::Origin;
use crate::output::csv;
use crate::pipeline::{self, Destination, Halt, Notice, Settings};
use crate::tally::Grouping;

pub fn run(args: &Args) -> Status {
    if args.files.iter().all(|name| name.as_os_str() == "-") && io::stdin().is_terminal() {
        messages::print(Args::command().render_help().to_string().trim_end());
        return Status::Trouble;
    }
    let messages = Messages { quiet: args.quiet };
    let logs = match files::list_logs(&args.files, args.output(), is_log, messages) {
        Ok(logs) => logs,
        Err(origin) => {
            let name = messages::name(&origin);
            messages::error(format_args!("{name} is an input, and -o would overwrite it"));
            return Status::Trouble;
        }
    };
    filter(args, logs, messages).unwrap_or_else(|halt| {
        match halt {
            // Whoever closed the pipe, such as `head`, has all it wanted.
            Halt::Write(error) if error.kind() == io::ErrorKind::BrokenPipe => return Status::Done,
            halt => messages::halted(&halt, args.output()),
        }
        Status::Trouble
    })
}

fn filter(args: &Args, logs: Logs, messages: Messages) -> Result<Status, Halt> {
    let started = Instant::now();
    let mut output = Output::open(args.output()).map_err(Halt::Write)?;
    if !args.no_header {
        output.write_now(csv::header(Column::CLASSIC).as_bytes()).map_err(Halt::Write)?;
    }
    let cores = || std::thread::available_parallelism().unwrap_or(NonZeroUsize::MIN);
    let grouping = Grouping::new(Column::CLASSIC, args.all);
    let settings = Settings {
        max_rows: args.max_rows,
        ..Settings::new(args.threads.unwrap_or_else(cores), !args.no_mmap, grouping)
    };
    let progress = match args.quiet {
        true => None,
        false => Progress::start(settings.bytes_read.clone(), logs.total_bytes),
    };
    let console = Console { output, messages, bar: progress.as_ref().map(Progress::bar) };
    let (console, totals) = pipeline::run(logs.origins, settings, console)?;
    drop(progress);

    let is_complete = !logs.is_incomplete && totals.unreadable == 0;
    summary::tell(&totals, is_complete, messages);
    if args.stats {
        summary::print_stats(&totals, started.elapsed());
    }
    if !is_complete {
        return Ok(Status::Trouble);
    }
    console.output.finish().map_err(Halt::Write)?;
    Ok(if args.strict && totals.findings.damaged > 0 { Status::CheckFailed } else { Status::Done })
}

/// Whether a file holds any record of a library, whole or not.
fn is_log(origin: &Origin) -> bool {
    struct Nowhere;
    impl Destination for Nowhere {
        fn write_rows(&mut self, _: &[u8]) -> io::Result<()> {
            Ok(())
        }
        fn notice(&mut self, _: Notice) {}
    }
    let settings = Settings::new(NonZeroUsize::MIN, true, Grouping::new(&[], false));
    let run = pipeline::run(vec![origin.clone()], settings, Nowhere);
    !run.is_ok_and(|(_, totals)| totals.unreadable == 0 && totals.findings.is_only_text())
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
