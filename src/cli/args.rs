//! The flags, and their help.

use std::num::NonZeroUsize;
use std::path::{Path, PathBuf};

use clap::Parser;

use super::query::{self, Selection};
use crate::output::Format;

const EXAMPLES: &str = "\
Examples:
  cat big.log | gemmx > out.csv             The distinct problems of a log
  gemmx logs/ --count --cover 95            The few that hold 95% of the work
  gemmx *.log.zst --columns shape,count --sort count --top 20
                                            The shapes that ran most often
  gemmx app.log --where 'a_type=bf16_r' --where 'M>=1024' --to jsonl
  tail -f app.log | gemmx                   Each new problem as it first runs

To make a library write a log:
  ROCBLAS_LAYER=2, HIPBLASLT_LOG_MASK=32, CUBLASLT_LOG_LEVEL=2 or MKL_VERBOSE=1

Exit status: 0 done, warnings included; 1 damage, with --strict; 2 bad usage, I/O error or limit.";

/// Print each distinct GEMM of rocBLAS, hipBLASLt, cuBLAS, MKL and TunableOp logs once, as CSV.
#[derive(Parser)]
#[command(name = "gemmx", version, max_term_width = 100)]
#[command(after_help = EXAMPLES, after_long_help = format!("{}\n\n{EXAMPLES}", query::help()))]
#[command(args_override_self = true)]
pub struct Args {
    /// Logs or directories of logs, plain or compressed; `-` or none reads standard input
    #[arg(value_name = "FILE", default_value = "-", hide_default_value = true)]
    pub files: Vec<PathBuf>,

    /// The format of the output
    #[arg(long, value_name = "FORMAT", value_enum, ignore_case = true, default_value = "csv")]
    pub to: Format,

    /// Replace FILE atomically, and only if its content changes
    #[arg(short, long, value_name = "FILE")]
    output: Option<PathBuf>,

    /// Exit with status 1 if any record was damaged
    #[arg(long)]
    pub strict: bool,

    /// Stop with status 2 rather than hold more than N rows
    #[arg(long, value_name = "N", default_value_t = 50_000_000)]
    pub max_rows: u64,

    /// Do not take a number before a command for a count of calls, as `uniq -c` writes it
    #[arg(long)]
    pub no_leading_counts: bool,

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

    #[command(flatten)]
    pub selection: Selection,
}

impl Args {
    /// The file to write, unless it is standard output.
    pub fn output(&self) -> Option<&Path> {
        self.output.as_deref().filter(|path| path.as_os_str() != "-")
    }
}
