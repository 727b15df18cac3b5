//! `gemmx kernels`: checks a table of kernels, matches logs against it, and writes its dispatch.

use std::io::{self, Write};
use std::path::PathBuf;

use super::companion::{BLOCK_BYTES, CompanionInput};
use crate::cli::files::{self, is_dash};
use crate::cli::{CommonArgs, Failure, Messages, Outcome, Output, ReadArgs, Status, messages};
use crate::companions::error::abridged_list;
use crate::companions::kernels::{Coverage, DispatchSource, KernelTable};
use crate::gemm::{Cell, Symbols};
use crate::query::Request;
use crate::tally::{Selection, Table};
use crate::text::counted;

const EXAMPLES: &str = "\
Columns of TABLE:
  name                  Only a label
  any that holds `pad`  f, false or 0: whole tiles only; t, true or 1: any size; N: multiples of N
  the others            Kernels that differ in one of these never hide each other
Logs and --dispatch need a GEMM table, which is row-major and has these columns:
  dtype,layout,tile_m,tile_n,tile_k,vec_a,vec_b,vec_c,pad_m,pad_n,pad_k

Examples:
  gemmx kernels kernels.csv                          The kernels that can never run
  gemmx kernels kernels.csv logs/                    The kernel that serves each problem
  gemmx kernels kernels.csv --dispatch dispatch.cpp  The C++ that chooses among them

Exit status: 0 done; 1 a duplicate or unreachable kernel; 2 bad usage, I/O error or a bad table.";

/// Find duplicate and unreachable kernels, and which kernel serves each logged GEMM
#[derive(clap::Args)]
#[command(after_help = EXAMPLES)]
pub struct Args {
    /// A CSV of kernels in dispatch order; `-` or none reads standard input
    #[arg(value_name = "TABLE", default_value = "-", hide_default_value = true)]
    table: PathBuf,

    /// Logs or directories of logs, whose problems are to be given kernels
    #[arg(value_name = "LOG")]
    logs: Vec<PathBuf>,

    /// Write the C++ function gemm_dispatch to FILE, only if its content changes
    #[arg(long, value_name = "FILE")]
    dispatch: Option<PathBuf>,

    #[command(flatten)]
    common: CommonArgs,

    #[command(flatten)]
    reading: ReadArgs,
}

pub fn run(args: &Args) -> Outcome {
    let input = CompanionInput::new(&args.table, &args.common)?;
    refuse_shared_files(args)?;
    let table = input.check(KernelTable::read(input.open()?))?;
    let coverage = (!args.logs.is_empty()).then(|| Coverage::new(&table));
    let coverage = input.check(coverage.transpose())?;
    let mut draft = None;
    if let Some(path) = &args.dispatch {
        let source = input.check(DispatchSource::new(&table))?.to_string();
        draft.insert(Output::open(Some(path))?).write_all(source.as_bytes())?;
    }
    let outcome = report(args, &input, &table, coverage);
    // The dispatch file is written even if the reader of the report has closed the pipe.
    if let (Some(draft), Ok(Status::Success | Status::CheckFailed) | Err(Failure::ClosedPipe(_))) =
        (draft, &outcome)
    {
        draft.finish(Status::Success)?;
    }
    outcome
}

fn refuse_shared_files(args: &Args) -> Result<(), Failure> {
    if is_dash(&args.table) && args.logs.iter().any(is_dash) {
        return Err("standard input cannot be both the table and a log".into());
    }
    let Some(dispatch) = &args.dispatch else { return Ok(()) };
    let is_shared = match args.common.output() {
        Some(output) => files::is_same_file(output, dispatch),
        None => is_dash(dispatch) && !args.logs.is_empty(),
    };
    if is_shared {
        return Err("--dispatch and the output need a file each".into());
    }
    let inputs = [&args.logs[..], std::slice::from_ref(&args.table)].concat();
    files::refuse_overwriting(&inputs, Some(dispatch), "--dispatch")
}

fn report(
    args: &Args,
    input: &CompanionInput,
    table: &KernelTable,
    coverage: Option<Coverage>,
) -> Outcome {
    let messages = args.common.messages();
    let mut output = Output::open(args.common.output())?;
    let findings = table.check();
    let mut status = if findings.is_empty() { Status::Success } else { Status::CheckFailed };
    let prints_source = args.dispatch.as_deref().is_some_and(is_dash);
    if coverage.is_some() || (prints_source && args.common.output().is_none()) {
        findings.iter().for_each(|finding| messages::error(format!("{}: {finding}", input.origin)));
    } else {
        let lines: String = findings.iter().map(|finding| format!("{finding}\n")).collect();
        status.keep_if_pipe_closes(output.write_all(lines.as_bytes()))?;
    }
    if !table.unused_columns.is_empty() && (coverage.is_some() || args.dispatch.is_some()) {
        messages.warn(format_args!(
            "the kernels differ in {}, which plays no part in choosing one",
            abridged_list(table.unused_columns.iter().cloned())
        ));
    }
    if let Some(mut coverage) = coverage {
        let request =
            Request::new(Selection::distinct(Coverage::columns()), args.reading.options());
        let run = args.reading.tabulate(request, &args.logs, &args.common)?;
        status.max(run.status).keep_if_pipe_closes(write_problems(
            &run.response.table,
            &mut coverage,
            &mut output,
        ))?;
        status = status.max(run.conclude(messages));
        report_coverage(&coverage, messages);
    } else {
        let kernels = counted(table.kernel_count() as u64, "kernel");
        messages.note(format_args!("{} of {kernels} can never run", findings.len()));
    }
    output.finish(status)
}

fn write_problems(
    problems: &Table,
    coverage: &mut Coverage,
    output: &mut Output,
) -> io::Result<()> {
    let mut text = Vec::new();
    Coverage::write_header(&mut text);
    for problem in problems.rows() {
        coverage.write_problem(&problem.cells(), problem.symbols(), &mut text);
        if text.len() >= BLOCK_BYTES {
            output.write_all(&text)?;
            text.clear();
        }
    }
    output.write_all(&text)
}

fn report_coverage(coverage: &Coverage, messages: Messages) {
    let Coverage { all, unserved, .. } = coverage;
    if all.problems == 0 {
        return;
    }
    match &coverage.idle_kernels()[..] {
        [] => messages.note("every kernel serves some problem"),
        idle => messages.note(format_args!("kernels that serve nothing: {}", idle.join(", "))),
    }
    messages.note(format_args!(
        "no kernel serves {} of {}, with {}% of the FLOPs",
        unserved.problems,
        counted(all.problems, "problem"),
        Cell::ratio(100.0 * unserved.flops, all.flops.max(1.0)).text(&Symbols::default())
    ));
}
