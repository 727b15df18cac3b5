//! `gemmx report`: where a job's time goes, and what to change.

use std::io::Write;
use std::num::NonZeroU64;
use std::path::{Path, PathBuf};

use crate::analysis::report::Report;
use crate::analysis::step::StepOptions;
use crate::cli::selection::SelectionArgs;
use crate::cli::{CommonArgs, Failure, Outcome, Output, ReadArgs, files};
use crate::input::Origin;
use crate::text::units::duration;

const EXAMPLES: &str = "\
A problem is a distinct shape. --where narrows the GEMMs and their findings, but not the step.
--sort, --top and --cover choose the problems that are listed.

Examples:
  gemmx report trace.json.gz                         Where the time goes, and what to change
  gemmx report trace.json.gz --step-ms 70.7          With the real idle time, and shares of the step
  gemmx report app.log --gpu h100                    The GEMMs of a log, with estimated times
  gemmx report logs/                                 Totals, and the heaviest problems
  gemmx report app.log --timings bench.txt --peak 1307000 --sort total_us
                                                     Benchmarked times, against the hardware's peak
  gemmx report app.log --html app.html               The same as a page with charts";

/// Sum a job up: where its step goes, what to change, and its heaviest GEMMs
#[derive(clap::Args)]
#[command(after_help = EXAMPLES)]
pub struct Args {
    /// Logs, traces or directories, plain or compressed; `-` or none reads standard input
    #[arg(value_name = "FILE", default_value = "-", hide_default_value = true)]
    files: Vec<PathBuf>,

    /// The time of one step without the profiler, which slows the host; it gives the real idle time
    #[arg(long, value_name = "MS", value_parser = positive)]
    step_ms: Option<f64>,

    /// How many steps each trace, or the logs, hold [default: the profiler's, or else the optimizer's, or else 1]
    #[arg(long, value_name = "N")]
    steps: Option<NonZeroU64>,

    /// The format of the output
    #[arg(long, value_name = "FORMAT", ignore_case = true, default_value = "text")]
    to: Format,

    /// Also write the report as one self-contained page
    #[arg(long, value_name = "FILE")]
    html: Option<PathBuf>,

    /// The hardware's best rate, to show efficiency against
    #[arg(long, value_name = "GFLOPS", value_parser = positive)]
    peak: Option<f64>,

    #[command(flatten)]
    common: CommonArgs,

    #[command(flatten)]
    selection: SelectionArgs,

    #[command(flatten)]
    reading: ReadArgs,
}

#[derive(Clone, Copy, clap::ValueEnum)]
enum Format {
    Text,
    /// One object, with times in µs for one step on the mean rank
    Json,
}

/// A step can be this much shorter than the busy time of a trace, whose edges hold work of other steps.
const STEP_TOLERANCE: f64 = 0.9;

/// A suggested command names at most this many files.
const MAX_FILES: usize = 3;

fn positive(text: &str) -> Result<f64, &'static str> {
    text.parse().ok().filter(|it| (1e-9..1e30).contains(it)).ok_or("expected a number above 0")
}

pub fn run(args: &Args) -> Outcome {
    let (common, messages) = (&args.common, args.common.messages());
    files::refuse_terminal(&args.files)?;
    let mut request =
        args.selection.request(Report::selection(args.html.is_some()), &args.reading)?;
    request.options.parse.needs_breakdown = true;
    let page = args.html.as_deref().map(|path| open_page(path, args)).transpose()?;
    let mut output = Output::open(common.output())?;
    let status = args.selection.read_timings(&mut request, &args.files, &args.reading, common)?;
    let run = args.reading.tabulate(request, &args.files, common)?;
    let status = status.max(run.conclude_counted(messages));

    let [inputs, lenders] =
        [&args.files, &args.reading.sizes_from].map(|it| Vec::from_iter(files::origins(it)));
    let step = StepOptions { steps: args.steps, nanoseconds: args.step_ms.map(|it| 1e6 * it) };
    let words = input_words(&inputs, &lenders);
    let report = Report::new(&run.response, title(&inputs), &words, args.peak, step)?;
    run.response.lost_breakdown().into_iter().for_each(|reason| messages.warn(reason));
    if let (Some(step), (busy, _)) = (report.step.nanoseconds, report.step.whole())
        && step < STEP_TOLERANCE * busy
    {
        let (time, cause) = match args.step_ms {
            Some(_) => ("--step-ms", "if the input has more steps, give --steps"),
            None => (
                "the timed step",
                "the job's steps may differ, so record more of them with --steps",
            ),
        };
        messages.warn(format_args!(
            "{time} is less than the {} that the GPU works in one step; {cause}",
            duration(busy)
        ));
    }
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
        let text = match args.to {
            Format::Text => report.text(output.is_terminal() && !is_plain),
            Format::Json => report.json(),
        };
        status.keep_if_pipe_closes(output.write_all(text.as_bytes()))?;
    }
    output.finish(status)
}

fn open_page(path: &Path, args: &Args) -> Result<Output, Failure> {
    if args.common.output().is_some_and(|output| files::is_same_file(output, path)) {
        return Err("--html and -o need a file each".into());
    }
    let inputs = [&args.files[..], &args.selection.timings, &args.reading.sizes_from].concat();
    files::refuse_overwriting(&inputs, Some(path), "--html")?;
    Ok(Output::open(Some(path))?)
}

fn title(inputs: &[Origin]) -> String {
    match inputs {
        [first, more @ ..] if more.len() > 1 => format!("{first} and {} more", more.len()),
        inputs => Vec::from_iter(inputs.iter().map(Origin::to_string)).join(" and "),
    }
}

/// The words of a shell command that read a run's `inputs` again, with the `lenders` of their sizes.
/// A placeholder stands for files that cannot be named again, or are too many.
fn input_words(inputs: &[Origin], lenders: &[Origin]) -> String {
    let word = |file: &Origin| {
        let name = file.path().map(|_| file.to_string())?;
        let is_plain =
            name.bytes().all(|byte| byte.is_ascii_alphanumeric() || b"_-+./".contains(&byte));
        let name = if name.starts_with('-') { format!("./{name}") } else { name };
        Some(if is_plain { name } else { format!("'{}'", name.replace('\'', r"'\''")) })
    };
    let words = |files: &[Origin], flag: &str| {
        let named =
            files.iter().map(word).collect::<Option<Vec<_>>>().filter(|it| it.len() <= MAX_FILES);
        Vec::from_iter(
            named.unwrap_or(vec!["FILE...".into()]).into_iter().map(|it| format!("{flag}{it}")),
        )
    };
    [words(inputs, ""), words(lenders, "--sizes-from ")].concat().join(" ")
}
