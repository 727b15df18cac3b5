//! `gemmx breakdown`: where every moment of a trace went.

use std::io::Write;
use std::path::PathBuf;

use crate::analysis::breakdown::{BreakdownKey, BreakdownTable};
use crate::cli::format::{TableArgs, breakdown_key};
use crate::cli::reading::FinishedRun;
use crate::cli::{CommonArgs, Failure, Outcome, Output, ReadArgs, files};
use crate::query::Request;

const EXAMPLES: &str = "\
Each moment goes to the kernels that compute then; if there are none, to communication; else to
copies; else it is idle. That is wall_us, which sums to the span of all GPUs. The profiler slows the
host, so a trace has more idle time than the job does.

Examples:
  gemmx breakdown trace.json.gz                      The time of each class
  gemmx breakdown traces/ --by rank,class            The same for each rank
  gemmx breakdown trace.json.gz --by operator --top 10
  gemmx diff old.json.gz new.json.gz --by class      What a change has done";

/// Account for all the GPU time of traces, by class, operator, kernel or rank
#[derive(clap::Args)]
#[command(after_help = EXAMPLES)]
pub struct Args {
    /// Traces of PyTorch or JAX, their parts, or directories of them, plain or compressed; `-` or none reads standard input
    #[arg(value_name = "FILE", default_value = "-", hide_default_value = true)]
    files: Vec<PathBuf>,

    /// What makes a row
    #[arg(long, value_name = "KEY,...", value_delimiter = ',', value_parser = breakdown_key())]
    #[arg(ignore_case = true, default_value = "class")]
    by: Vec<BreakdownKey>,

    /// Keep the first N rows
    #[arg(long, value_name = "N")]
    top: Option<usize>,

    #[command(flatten)]
    table: TableArgs,

    #[command(flatten)]
    common: CommonArgs,

    #[command(flatten)]
    reading: ReadArgs,
}

pub fn run(args: &Args) -> Outcome {
    files::refuse_terminal(&args.files)?;
    let mut output = Output::open(args.common.output())?;
    let (run, status) =
        read(&args.files, &args.reading, &args.common).map(|run| (run.response, run.status))?;
    let table = BreakdownTable::new(&run.totals.stats.traces.breakdown, &args.by);
    status.keep_if_pipe_closes(output.write_all(&table.text(
        args.table.to,
        !args.table.no_header,
        args.top,
    )))?;
    output.finish(status)
}

/// Reads traces for their breakdown alone, and prints the diagnostics. Fails if some trace has none.
pub fn read(
    names: &[PathBuf],
    reading: &ReadArgs,
    common: &CommonArgs,
) -> Result<FinishedRun, Failure> {
    let run = reading.tabulate(Request::for_breakdown(reading.options()), names, common)?;
    run.conclude(common.messages());
    match run.response.lost_breakdown() {
        Some(reason) => Err(Failure::Error(reason)),
        None => Ok(run),
    }
}
