//! `gemmx diff`: what changed between two logs, or two sets of results.

use std::path::PathBuf;
use std::slice;

use crate::analysis::diff::{Change, Diff};
use crate::cli::format::table_format;
use crate::cli::selection::{self, ColumnList};
use crate::cli::{CommonArgs, Failure, Messages, Outcome, Output, ReadArgs, Status, files};
use crate::gemm::{Bucket, Column, Gpu};
use crate::output::TableFormat;
use crate::query::{self, Request, Response};
use crate::tally::Selection;
use crate::text::counted;
use crate::text::units::{duration, grouped, three_digits};

const EXAMPLES: &str = "\
Each side is a log, a trace, results, a CSV or a directory of them. The rows go to standard output,
and a summary to standard error.

Examples:
  gemmx diff old.log new.log --exit-code             Has the workload changed?
  gemmx diff before.txt after.txt                    The speed-up of each benchmarked problem
  gemmx diff old.log new.log --gpu h100              The estimated gain, even if every shape changed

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

    /// Exit with status 1 unless every problem ran equally often on both sides
    #[arg(long)]
    exit_code: bool,

    /// The format of the output
    #[arg(long, value_name = "FORMAT", value_parser = table_format(), ignore_case = true, default_value = "csv")]
    to: TableFormat,

    /// Leave out the header line
    #[arg(long)]
    no_header: bool,

    #[command(flatten)]
    common: CommonArgs,

    #[command(flatten)]
    reading: ReadArgs,
}

pub fn run(args: &Args) -> Outcome {
    if files::is_dash(&args.before) && files::is_dash(&args.after) {
        return Err("standard input cannot be both sides".into());
    }
    let keys = selection::columns_or(&args.columns, "shape");
    if let Some(column) = keys.iter().find(|column| column.row_value().is_some()) {
        let reason = "is no column of a call, so problems cannot be told by it";
        return Err(Failure::Error(format!("{} {reason}", column.name)));
    }
    let columns = [keys.clone(), Column::list("total_us")].concat();
    let selection =
        Selection { absent: args.to.absent(), gpu: args.gpu, ..Selection::distinct(columns) };
    let mut request = Request::new(selection, args.reading.options());
    args.conditions.iter().try_for_each(|condition| request.filter(condition))?;
    args.bucket.iter().for_each(|&bucket| request.selection.buckets.add(bucket));
    request.check()?;
    let mut output = Output::open(args.common.output())?;
    let read = |name| {
        let run = args.reading.tabulate(&request, slice::from_ref(name), &args.common)?;
        // A partly read side would show false additions or removals.
        let is_whole = run.conclude_counted(args.common.messages()) != Status::Error;
        is_whole.then_some(run).ok_or(Failure::Reported)
    };
    let sides = [read(&args.before)?, read(&args.after)?];
    let diff =
        Diff::new(sides.each_ref().map(|run| &run.response.table), &keys, !args.columns.is_empty());
    let differs =
        Change::ALL.into_iter().any(|change| change != Change::Same && diff.count(change) > 0);
    let verdict = if args.exit_code && differs { Status::CheckFailed } else { Status::Success };
    let status = verdict.max(sides[0].status).max(sides[1].status);
    status.keep_if_pipe_closes(diff.write(args.to, !args.no_header, &mut output))?;
    summarise(&diff, &keys, args.common.messages());
    if args.gpu.is_some() || sides.iter().any(|side| side.response.has_traces) {
        args.common.messages().note(total_times(sides.each_ref().map(|side| &side.response)));
    }
    output.finish(status)
}

/// Each side's whole GEMM time, which can be compared even if the sides share no problem.
fn total_times(sides: [&Response; 2]) -> String {
    let [before, after] = sides.map(|side| {
        let (time, untimed) = (side.table.total().time, side.table.stats.untimed_calls);
        let without_size = side.totals.stats.traces.unsized_nanoseconds();
        let whole = time.nanoseconds().saturating_add(without_size);
        let words = match (time.calls, duration(whole as f64), duration(without_size as f64)) {
            (0, ..) if without_size == 0 => return ("unknown".into(), 0.0),
            _ if without_size == 0 => time.describe(),
            (0, whole, _) => format!("{whole} without a size"),
            (_, whole, without_size) => {
                format!("{whole} ({}; {without_size} without a size)", time.describe())
            }
        };
        match untimed {
            0 => (words, whole as f64),
            // A total that lacks some calls says nothing of the change.
            _ => (format!("{words} (no time for {})", counted(grouped(untimed), "call")), 0.0),
        }
    });
    format!("total time: {} before, {} after{}", before.0, after.0, change([before.1, after.1]))
}

/// Words for the ratio of two times, or none if either is 0.
fn change([before, after]: [f64; 2]) -> String {
    if before == 0.0 || after == 0.0 {
        String::new()
    } else if after > before {
        format!(", a slowdown of {}x", three_digits(after / before))
    } else {
        format!(", a speed-up of {}x", three_digits(before / after))
    }
}

fn summarise(diff: &Diff, keys: &[&'static Column], messages: Messages) {
    let dropped = keys.iter().filter(|key| !diff.keys.contains(key)).map(|key| key.name);
    if let names @ [_, ..] = &dropped.collect::<Vec<_>>()[..] {
        messages.note(format_args!("compared without {}, which one side lacks", names.join(", ")));
    }
    let count =
        |change| format!("{} {}", grouped(diff.count(change)), change.name().built_in_text());
    let counts = Change::ALL.map(count).join(", ");
    let [before, after] = diff.calls().map(grouped);
    messages.note(format_args!("{counts}; {} before, {after} after", counted(before, "call")));
    if let Some(speed) = diff.speed() {
        let [before, after] = speed.nanoseconds;
        let change = change(speed.nanoseconds);
        messages.note(format_args!(
            "{} timed on both sides, {} faster and {} slower; weighed by their {}: {} before, {} after{change}",
            counted(grouped(speed.problems), "problem"),
            grouped(speed.faster),
            grouped(speed.slower),
            counted(grouped(speed.calls as u128), "call"),
            duration(before),
            duration(after),
        ));
    }
}
