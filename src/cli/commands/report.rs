//! `gemmx report`: where a log's work and time go, for people.

use std::io::Write;
use std::path::{Path, PathBuf};

use crate::analysis::report::Report;
use crate::cli::selection::SelectionArgs;
use crate::cli::{CommonArgs, Failure, Outcome, Output, ReadArgs, files};

const EXAMPLES: &str = "\
A problem is a distinct shape. --where and --from narrow the whole report; --sort, --top and --cover
choose the problems that it lists.

Examples:
  gemmx report trace.json.gz                         Where the time goes, and what to change
  gemmx report app.log --gpu h100                    The same from a log, with estimated times
  gemmx report logs/                                 Totals, and the heaviest problems
  gemmx report app.log --timings bench.txt --peak 1307000 --sort total_us
                                                     Benchmarked times, against the hardware's peak
  gemmx report app.log --html app.html               The same as a page with charts";

/// Sum a job up: its heaviest problems and, if it has times or a GPU, what to change
#[derive(clap::Args)]
#[command(after_help = EXAMPLES)]
pub struct Args {
    /// Logs, PyTorch traces or directories of them, plain or compressed; `-` or none reads standard input
    #[arg(value_name = "FILE", default_value = "-", hide_default_value = true)]
    files: Vec<PathBuf>,

    /// Also write the report as one self-contained page
    #[arg(long, value_name = "FILE")]
    html: Option<PathBuf>,

    /// The hardware's best rate, to show efficiency against
    #[arg(long, value_name = "GFLOPS", value_parser = rate)]
    peak: Option<f64>,

    #[command(flatten)]
    common: CommonArgs,

    #[command(flatten)]
    selection: SelectionArgs,

    #[command(flatten)]
    reading: ReadArgs,
}

fn rate(text: &str) -> Result<f64, &'static str> {
    text.parse().ok().filter(|rate| (1e-9..1e30).contains(rate)).ok_or("expected a number above 0")
}

pub fn run(args: &Args) -> Outcome {
    let (common, messages) = (&args.common, args.common.messages());
    files::refuse_terminal(&args.files)?;
    let mut request =
        args.selection.request(Report::selection(args.html.is_some()), &args.reading)?;
    let page = args.html.as_deref().map(|path| open_page(path, args)).transpose()?;
    let mut output = Output::open(common.output())?;
    let status = args.selection.read_timings(&mut request, &args.files, &args.reading, common)?;
    let run = args.reading.tabulate(&request, &args.files, common)?;
    let status = status.max(run.conclude_counted(messages));

    let inputs: Vec<_> = files::origins(&args.files).collect();
    let report = Report::new(&run.response, &inputs, args.peak)?;
    if args.peak.is_some() && !report.has_times() {
        messages.note("--peak needs times; --timings takes them from benchmark results, and --gpu estimates them");
    }
    if let Some(mut page) = page {
        status.keep_if_pipe_closes(page.write_all(report.page().as_bytes()))?;
        page.finish(status)?;
    }
    if !args.html.as_deref().is_some_and(files::is_dash) || args.common.output().is_some() {
        let is_plain = std::env::var_os("NO_COLOR").is_some()
            || std::env::var_os("TERM").is_some_and(|name| name == "dumb");
        status.keep_if_pipe_closes(
            output.write_all(report.text(output.is_terminal() && !is_plain).as_bytes()),
        )?;
    }
    output.finish(status)
}

fn open_page(path: &Path, args: &Args) -> Result<Output, Failure> {
    if args.common.output().is_some_and(|output| files::is_same_file(output, path)) {
        return Err("--html and -o need a file each".into());
    }
    let inputs = [&args.files[..], &args.selection.timings].concat();
    files::refuse_overwriting(&inputs, Some(path), "--html")?;
    Ok(Output::open(Some(path))?)
}
