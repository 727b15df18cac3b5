//! The command line: flags in, messages and an exit status out.

mod args;
mod files;
mod filter;
mod messages;
mod progress;
mod query;
mod summary;

use std::process::ExitCode;
use std::sync::Arc;

use clap::Parser;
use signal_hook::consts::SIGXFSZ;

/// How a command ended, as its exit status.
#[derive(Clone, Copy)]
enum Status {
    Done = 0,
    CheckFailed = 1,
    /// Bad usage, an I/O error, or a limit that stopped the run.
    Trouble = 2,
}

/// Runs the `gemmx` command with this process's arguments and standard streams.
pub fn main() -> ExitCode {
    // With a handler, a write beyond `ulimit -f` fails like any other, and kills nothing.
    _ = signal_hook::flag::register(SIGXFSZ, Arc::default());
    ExitCode::from(filter::run(&args::Args::parse()) as u8)
}
