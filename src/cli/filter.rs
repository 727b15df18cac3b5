//! The main command: logs in, CSV out.

use std::io::{self, IsTerminal, Write};
use std::num::NonZeroUsize;
use std::time::Instant;

use clap::CommandFactory;

use super::Status;
use super::args::Args;
use super::messages::{self, Messages};
use crate::gemm::Column;
use crate::input::Origin;
use crate::output::csv;
use crate::pipeline::{self, Destination, Halt, Notice, Settings, Totals};
use crate::tally::Grouping;

pub fn run(args: &Args) -> Status {
    let started = Instant::now();
    let origins = origins(args);
    if origins.iter().all(|origin| *origin == Origin::StandardInput) && io::stdin().is_terminal() {
        messages::print(Args::command().render_help().to_string().trim_end());
        return Status::Trouble;
    }
    let messages = Messages { quiet: args.quiet };
    match filter(args, origins, Console { messages }) {
        Ok(totals) => {
            messages.summary(&totals);
            if args.stats {
                messages::stats(&totals, started.elapsed());
            }
            if totals.unreadable > 0 { Status::Trouble } else { Status::Done }
        }
        // Whoever closed the pipe, such as `head`, has all it wanted.
        Err(Halt::Write(error)) if error.kind() == io::ErrorKind::BrokenPipe => Status::Done,
        Err(halt) => {
            messages::error(halt);
            Status::Trouble
        }
    }
}

fn origins(args: &Args) -> Vec<Origin> {
    if args.files.is_empty() {
        return vec![Origin::StandardInput];
    }
    let origin = |path: &std::path::PathBuf| match path.as_os_str() == "-" {
        true => Origin::StandardInput,
        false => Origin::Path(path.clone()),
    };
    args.files.iter().map(origin).collect()
}

fn filter(args: &Args, origins: Vec<Origin>, mut console: Console) -> Result<Totals, Halt> {
    let grouping = Grouping::new(Column::CLASSIC, args.all);
    if !args.no_header {
        console.write_rows(csv::header(Column::CLASSIC).as_bytes()).map_err(Halt::Write)?;
    }
    let cores = || std::thread::available_parallelism().unwrap_or(NonZeroUsize::MIN);
    let settings = Settings::new(args.threads.unwrap_or_else(cores), !args.no_mmap, grouping);
    pipeline::run(origins, settings, console).map(|(_, totals)| totals)
}

/// Rows to standard output, and all else to standard error.
struct Console {
    messages: Messages,
}

impl Destination for Console {
    fn write_rows(&mut self, text: &[u8]) -> io::Result<()> {
        let mut out = io::stdout().lock();
        out.write_all(text).and_then(|()| out.flush())
    }

    fn notice(&mut self, notice: Notice) {
        self.messages.notice(&notice);
    }
}
