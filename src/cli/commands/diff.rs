//! `gemmx diff`: what changed between two logs, or two sets of results.

use std::io::Write;
use std::path::PathBuf;
use std::slice;

use super::breakdown;
use crate::analysis::breakdown::{BreakdownKey, BreakdownTable};
use crate::analysis::diff::{Change, Diff};
use crate::analysis::diff_summary;
use crate::cli::format::{TableArgs, breakdown_key};
use crate::cli::reading::FinishedRun;
use crate::cli::selection::{self, ColumnList};
use crate::cli::{CommonArgs, Failure, Outcome, Output, ReadArgs, Status, files};
use crate::gemm::{Bucket, Column, Gpu};
use crate::input::Origin;
use crate::query::{self, Request};
use crate::tally::Selection;

const EXAMPLES: &str = "\
Each side is a log, a trace, results, a CSV or a directory of them. The rows go to standard output,
and a summary to standard error.

Examples:
  gemmx diff old.log new.log --exit-code             Has the workload changed?
  gemmx diff before.txt after.txt                    The speed-up of each benchmarked problem
  gemmx diff old.log new.log --gpu h100              The estimated gain, even if every shape changed
  gemmx diff old.json.gz new.json.gz --by operator   Where the GPU's time has changed

Exit status: 0 done; 1 a problem was added, removed or changed, with --exit-code; 2 trouble.";

/// Compare two logs, traces or sets of results: problems, counts and times
#[derive(clap::Args)]
#[command(after_help = EXAMPLES)]
pub struct Args {
    /// The first side; `-` reads standard input
    before: PathBuf,

    /// The second side
    after: PathBuf,

    /// What makes a problem [default: the columns of shape that both sides have]
    #[arg(long, value_name = "LIST", value_delimiter = ',', value_parser = query::columns)]
    columns: Vec<ColumnList>,

    /// Keep what matches, on both sides; repeat to require several
    #[arg(long = "where", value_name = "CONDITION", value_parser = selection::condition)]
    conditions: Vec<String>,

    /// Round M, N, K or B up on both sides, as in N=pow2, N=aiter or K=64; may be repeated
    #[arg(long, value_name = "SIZE=RULE", value_delimiter = ',')]
    bucket: Vec<Bucket>,

    /// Estimate each side's time for this GPU: a name such as h100 or mi300x, or TFLOPS,GBPS
    #[arg(long, value_name = "NAME")]
    gpu: Option<Gpu>,

    /// Compare the breakdowns of traces by these keys, instead of their problems
    #[arg(long, value_name = "KEY,...", value_delimiter = ',', value_parser = breakdown_key())]
    #[arg(ignore_case = true, conflicts_with_all = ["columns", "conditions", "bucket", "gpu"])]
    by: Vec<BreakdownKey>,

    /// With --by, keep the N rows that have changed most
    #[arg(long, value_name = "N", requires = "by")]
    top: Option<usize>,

    /// Exit with status 1 unless every problem ran equally often on both sides
    #[arg(long)]
    exit_code: bool,

    #[command(flatten)]
    table: TableArgs,

    #[command(flatten)]
    common: CommonArgs,

    #[command(flatten)]
    reading: ReadArgs,
}

pub fn run(args: &Args) -> Outcome {
    if files::is_dash(&args.before) && files::is_dash(&args.after) {
        return Err("standard input cannot be both sides".into());
    } else if !args.by.is_empty() {
        return compare_breakdowns(args);
    }
    let keys = selection::columns_or(&args.columns, "shape");
    if let Some(column) = keys.iter().find(|column| column.row_value().is_some()) {
        let reason = "is no column of a call, so problems cannot be told by it";
        return Err(Failure::Error(format!("{} {reason}", column.name)));
    }
    let columns = [keys.clone(), Column::list("total_us")].concat();
    let selection =
        Selection { absent: args.table.to.absent(), gpu: args.gpu, ..Selection::distinct(columns) };
    let mut request = Request::new(selection, args.reading.options());
    request.options.parse.needs_breakdown = true;
    args.conditions.iter().try_for_each(|condition| request.filter(condition))?;
    args.bucket.iter().for_each(|&bucket| request.selection.buckets.add(bucket));
    request.check()?;
    let mut output = Output::open(args.common.output())?;
    let read = |name| {
        let run = args.reading.tabulate(request.clone(), slice::from_ref(name), &args.common)?;
        // A partly read side would show false additions or removals.
        let is_whole = run.conclude_counted(args.common.messages()) != Status::Error;
        is_whole.then_some(run).ok_or(Failure::Reported)
    };
    let sides = [read(&args.before)?, read(&args.after)?];
    let diff =
        Diff::new(sides.each_ref().map(|run| &run.response.table), &keys, !args.columns.is_empty());
    let differs =
        Change::ALL.into_iter().any(|change| change != Change::Same && diff.count(change) > 0);
    let status = args.status(differs, &sides);
    status.keep_if_pipe_closes(diff.write(args.table.to, !args.table.no_header, &mut output))?;
    let summary = diff_summary::of_rows(&diff, &keys, sides.each_ref().map(|side| &side.response));
    summary.into_iter().for_each(|line| args.common.messages().note(line));
    output.finish(status)
}

fn compare_breakdowns(args: &Args) -> Outcome {
    let mut output = Output::open(args.common.output())?;
    let read = |name: &PathBuf| {
        let run = breakdown::read(slice::from_ref(name), &args.reading, &args.common)?;
        match run.response.totals.stats.traces.whole_breakdown() {
            _ if run.status == Status::Error => Err(Failure::Reported),
            None => Err(Failure::Error(format!(
                "--by needs a trace of a GPU, and {} has none",
                Origin::from(&**name)
            ))),
            Some(_) => Ok(run),
        }
    };
    let runs = [read(&args.before)?, read(&args.after)?];
    let sides = runs.each_ref().map(|run| &run.response.totals.stats.traces);
    let table = BreakdownTable::diff(sides.map(|it| &it.breakdown), &args.by);
    let status = args.status(table.has_changed, &runs);
    status.keep_if_pipe_closes(output.write_all(&table.text(
        args.table.to,
        !args.table.no_header,
        args.top,
    )))?;
    diff_summary::of_traces(sides).into_iter().for_each(|line| args.common.messages().note(line));
    output.finish(status)
}

impl Args {
    fn status(&self, differs: bool, sides: &[FinishedRun; 2]) -> Status {
        let verdict = if self.exit_code && differs { Status::CheckFailed } else { Status::Success };
        verdict.max(sides[0].status).max(sides[1].status)
    }
}
