//! The command line: flags in, messages and an exit status out.

mod args;
mod filter;
mod messages;

use std::process::ExitCode;

use clap::Parser;

/// How a command ended, as its exit status.
#[derive(Clone, Copy)]
enum Status {
    Done = 0,
    /// Bad usage, or an I/O error.
    Trouble = 2,
}

/// Runs the `gemmx` command with this process's arguments and standard streams.
pub fn main() -> ExitCode {
    ExitCode::from(filter::run(&args::Args::parse()) as u8)
}
