//! The command line: flags in, messages and an exit status out.

mod commands;
mod common;
mod completions;
mod files;
mod filter;
mod format;
mod generate;
mod man_page;
mod messages;
mod output;
mod progress;
mod reading;
mod selection;
mod shard;
mod signals;
mod stats;
mod status;
mod timings;

use std::process::ExitCode;

use clap::Parser;
use commands::{arguments, diff, efficiency, kernels, report, tidy};
use status::Failure;

/// Print each distinct GEMM of rocBLAS, hipBLASLt, cuBLAS, MKL and TunableOp logs once, as CSV.
#[derive(Parser)]
#[command(name = "gemmx", version, max_term_width = 100)]
#[command(after_help = filter::EXAMPLES)]
#[command(after_long_help = format!("{}\n\n{}", selection::help(), filter::EXAMPLES))]
#[command(args_override_self = true, args_conflicts_with_subcommands = true)]
#[command(disable_help_subcommand = true)]
struct Cli {
    #[command(subcommand)]
    command: Option<Command>,

    #[command(flatten)]
    filter: filter::Args,
}

/// The commands besides the filter.
#[derive(clap::Subcommand)]
enum Command {
    Report(report::Args),
    Diff(diff::Args),
    Arguments(arguments::Args),
    Kernels(kernels::Args),
    Efficiency(efficiency::Args),
    Tidy(tidy::Args),
}

/// How a command ended, as its exit status. The later of two is the one to give.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Status {
    Done = 0,
    CheckFailed = 1,
    /// Bad usage, an I/O error, or a limit that stopped the run.
    Trouble = 2,
}

/// Runs the `gemmx` command with this process's arguments and standard streams.
pub fn main() -> ExitCode {
    signals::ignore_file_size_limit();
    let cli = Cli::parse();
    let outcome = match cli.command {
        None => filter::run(&cli.filter),
        Some(Command::Report(args)) => report::run(&args),
        Some(Command::Diff(args)) => diff::run(&args),
        Some(Command::Arguments(args)) => arguments::run(&args),
        Some(Command::Kernels(args)) => kernels::run(&args),
        Some(Command::Efficiency(args)) => efficiency::run(&args),
        Some(Command::Tidy(args)) => tidy::run(&args),
    };
    ExitCode::from(outcome.unwrap_or_else(Failure::report) as u8)
}
