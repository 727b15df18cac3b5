//! The flags, and their help.

use std::num::NonZeroUsize;
use std::path::PathBuf;

use clap::Parser;

const EXAMPLES: &str = "\
Examples:
  cat big.log | gemmx > out.csv       The distinct problems of a log
  gemmx rank*.log --stats > out.csv   Several logs as one, with totals
  tail -f app.log | gemmx             Each new problem as it first runs
  gemmx --all app.log                 Every call, repeats included

To make rocBLAS write a log:
  ROCBLAS_LAYER=2 ROCBLAS_LOG_BENCH_PATH=app.log ./app

Exit status: 0 done, warnings included; 2 bad usage or an I/O error.";

/// Print each distinct GEMM of a rocBLAS bench log once, as CSV, in order of first appearance.
#[derive(Parser)]
#[command(name = "gemmx", version, after_help = EXAMPLES, max_term_width = 100)]
#[command(args_override_self = true)]
pub struct Args {
    /// Logs to read, in order; `-` or none reads standard input
    #[arg(value_name = "FILE")]
    pub files: Vec<PathBuf>,

    /// Print a row for every logged call, repeats included
    #[arg(long)]
    pub all: bool,

    /// Leave out the header line
    #[arg(long)]
    pub no_header: bool,

    /// Read files instead of mapping them into memory
    #[arg(long)]
    pub no_mmap: bool,

    /// Use N threads [default: the cores that this process may use]
    #[arg(short = 'j', long, value_name = "N")]
    pub threads: Option<NonZeroUsize>,

    /// Print totals and the rate on standard error
    #[arg(long)]
    pub stats: bool,

    /// Print no notes or warnings; errors and the exit status stay
    #[arg(short, long)]
    pub quiet: bool,
}
