//! `gemmx report`: where a log's work and time go, for people.

use std::io::Write;
use std::path::{Path, PathBuf};

use crate::analysis::report::Report;
use crate::cli::common::CommonArgs;
use crate::cli::files;
use crate::cli::output::Output;
use crate::cli::reading::ReadArgs;
use crate::cli::selection::SelectionArgs;
use crate::cli::timings::TimingsArgs;
use crate::cli::{Failure, Status};
use crate::input::Origin;

const EXAMPLES: &str = "\
A problem is a distinct shape. --where and --from narrow the whole report; --sort, --top and --cover
choose the problems that it lists.

Examples:
  gemmx report logs/                                 Totals, and the heaviest problems
  gemmx report app.log --timings bench.txt --peak 1307000 --sort total_us
                                                     Where the time goes, and how well it is used
  gemmx report app.log --html app.html               The same as a page with charts";

/// Sum a log up: its totals, its heaviest problems, and the split by type and transposes
#[derive(clap::Args)]
#[command(after_help = EXAMPLES)]
pub struct Args {
    /// Logs or directories of logs, plain or compressed; `-` or none reads standard input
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
    results: TimingsArgs,

    #[command(flatten)]
    reading: ReadArgs,
}

fn rate(text: &str) -> Result<f64, &'static str> {
    text.parse().ok().filter(|rate| (1e-9..1e30).contains(rate)).ok_or("expected a number above 0")
}

pub fn run(args: &Args) -> Result<Status, Failure> {
    files::refuse_terminal(&args.files, Some("report"))?;
    let mut query = args.selection.narrow(Report::selection(args.html.is_some()))?;
    let page = args.html.as_deref().map(|path| open_page(path, args)).transpose()?;
    let mut output = Output::open(args.common.output())?;
    let status = args.results.join_to(&mut query, &args.files, &args.reading, &args.common)?;
    let read = args.reading.tabulate(&args.files, query, &args.common)?;
    let status = status.max(read.conclude());

    let names = args.files.iter().map(|name| Origin::from(name.as_path()).to_string());
    let report = Report::new(&read.table, names.collect(), args.peak)?;
    if args.peak.is_some() && !report.has_times() {
        args.common
            .messages()
            .note("--peak needs times; --timings takes them from benchmark results");
    }
    if let Some(mut page) = page {
        page.write_all(report.page().as_bytes())?;
        page.finish(status)?;
    }
    if !args.html.as_deref().is_some_and(files::is_standard) || args.common.output().is_some() {
        let is_plain = std::env::var_os("NO_COLOR").is_some()
            || std::env::var_os("TERM").is_some_and(|name| name == "dumb");
        output.write_all(report.text(output.is_terminal() && !is_plain).as_bytes())?;
    }
    output.finish(status)
}

fn open_page(path: &Path, args: &Args) -> Result<Output, Failure> {
    if args.common.output().is_some_and(|output| files::are_one(output, path)) {
        return Err("--html and -o need a file each".into());
    }
    files::refuse_overwriting(&[&args.files[..], &args.results.timings].concat(), path, "--html")?;
    Ok(Output::open(Some(path).filter(|path| !files::is_standard(path)))?)
}
