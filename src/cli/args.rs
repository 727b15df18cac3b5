//! The flags, and their help.

use std::num::NonZeroUsize;
use std::path::{Path, PathBuf};

use clap::Parser;

const EXAMPLES: &str = "\
Examples:
  cat big.log | gemmx > out.csv       The distinct problems of a log
  gemmx rank*.log.zst --stats         Several logs as one, with totals
  gemmx logs/ --strict -o out.csv     A directory of them; fail if a record is damaged
  tail -f app.log | gemmx             Each new problem as it first runs
  gemmx --all app.log                 Every call, repeats included

To make rocBLAS write a log:
  ROCBLAS_LAYER=2 ROCBLAS_LOG_BENCH_PATH=app.log ./app

Exit status: 0 done, warnings included; 1 damage, with --strict; 2 bad usage, I/O error or limit.";

/// Print each distinct GEMM of a rocBLAS bench log once, as CSV, in order of first appearance.
#[derive(Parser)]
#[command(name = "gemmx", version, after_help = EXAMPLES, max_term_width = 100)]
#[command(args_override_self = true)]
pub struct Args {
    /// Logs or directories of logs, plain or compressed; `-` or none reads standard input
    #[arg(value_name = "FILE", default_value = "-", hide_default_value = true)]
    pub files: Vec<PathBuf>,

    /// Print a row for every logged call, repeats included
    #[arg(long)]
    pub all: bool,

    /// Replace FILE atomically, and only if its content changes
    #[arg(short, long, value_name = "FILE")]
    output: Option<PathBuf>,

    /// Exit with status 1 if any record was damaged
    #[arg(long)]
    pub strict: bool,

    /// Stop with status 2 beyond N distinct rows
    #[arg(long, value_name = "N", default_value_t = 50_000_000)]
    pub max_rows: u64,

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

    /// Print no notes, warnings or progress bar; errors and the exit status stay
    #[arg(short, long)]
    pub quiet: bool,
}

impl Args {
    /// The file to write, unless it is standard output.
    pub fn output(&self) -> Option<&Path> {
        self.output.as_deref().filter(|path| path.as_os_str() != "-")
    }
}
