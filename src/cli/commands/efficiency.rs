//! `gemmx efficiency`: times in, throughput and efficiency out.

use std::io::Write;
use std::path::{Path, PathBuf};
use std::{fs, slice};

use super::companion::{CompanionInput, Step};
use crate::cli::{CommonArgs, Outcome, Output, Status, files, signals};
use crate::companions::efficiency::Efficiency;
use crate::input::Origin;

const EXAMPLES: &str = "\
Lines, where g is the work over the longer of t1 and t2:
  in                         nres gflops1 gflops2 t1 t2
  out                        nres g
  out, --per-resource        nres g g/nres
With --contexts, where nres is the sum of the five counts:
  in                         gpu gpu1 gpu2 ncpus1 ncpus2 gflops1 gflops2 t1 t2
  out                        gpu gpu1 gpu2 ncpus1 ncpus2 g g/best
  out, --per-resource        ncpus1 ncpus2 g g/nres g/best

Examples:
  gemmx efficiency --work 3000 shared.txt
  gemmx efficiency --work 3000 --contexts --best 583 split.txt -o res
                             A file for each gpu1 and gpu2: res03, res12, ...

Exit status: 0 done; 2 bad usage, I/O error or a bad line.";

/// Work out the throughput and efficiency of two concurrent runs from their times
#[derive(clap::Args)]
#[command(after_help = EXAMPLES)]
pub struct Args {
    /// A line for each pair of runs, plain or compressed; `-` or none reads standard input
    #[arg(value_name = "FILE", default_value = "-", hide_default_value = true)]
    file: PathBuf,

    /// The work of both runs together; GFlop gives GFlop/s
    #[arg(long, value_name = "N", value_parser = positive, allow_negative_numbers = true)]
    work: f64,

    /// Each run had a scheduling context, with workers of its own
    #[arg(long, requires = "best")]
    contexts: bool,

    /// The best throughput without contexts, which is an efficiency of 1
    #[arg(long, value_name = "X", value_parser = positive, allow_negative_numbers = true)]
    #[arg(requires = "contexts")]
    best: Option<f64>,

    /// Add the throughput of one worker
    #[arg(long)]
    per_resource: bool,

    #[command(flatten)]
    common: CommonArgs,
}

fn positive(text: &str) -> Result<f64, &'static str> {
    let number = text.parse().ok().filter(|number: &f64| number.is_finite() && *number > 0.0);
    number.ok_or("it must be a number above 0")
}

pub fn run(args: &Args) -> Outcome {
    let efficiency =
        Efficiency { work: args.work, best: args.best, is_per_resource: args.per_resource };
    let input = CompanionInput::new(&args.file, &args.common)?;
    match args.common.output().filter(|path| efficiency.is_per_gpu() && is_stem(path)) {
        Some(stem) => write_per_gpu(args, efficiency, &input, stem),
        None => write_lines(args, efficiency, &input),
    }
}

/// Whether `path` can be the prefix of the per-GPU file names. Otherwise it is opened as the one
/// output, which works for a device or standard output and fails for a directory.
fn is_stem(path: &Path) -> bool {
    fs::metadata(path).map_or(true, |old| old.is_file() && !files::is_standard_output(path))
}

fn write_lines(args: &Args, efficiency: Efficiency, input: &CompanionInput) -> Outcome {
    let mut output = Output::open(args.common.output())?;
    let (mut runs, mut is_empty) = (efficiency.runs(input.open()?), true);
    input.write_steps(Vec::new(), &mut output, |text| {
        let Some(run) = runs.next_run()? else { return Ok(Step::End) };
        text.extend(efficiency.line(&run)?.as_bytes());
        is_empty = false;
        Ok(Step::next(runs.is_drained()))
    })?;
    if let Some(line) = runs.first_like_contexts {
        args.common.messages().warn(format_args!(
            "{}: line {line} has the fields of a run with contexts; is --contexts missing?",
            input.origin
        ));
    }
    if is_empty {
        warn_of_no_runs(args, input);
        // Create no file, but empty an old one so that it cannot pass for this input's results.
        if args.common.output().is_some_and(|path| !path.exists()) {
            return Ok(Status::Success);
        }
    }
    output.finish(Status::Success)
}

fn write_per_gpu(
    args: &Args,
    efficiency: Efficiency,
    input: &CompanionInput,
    stem: &Path,
) -> Outcome {
    // No file is replaced until all have been written.
    let (mut drafts, mut names) = (Vec::new(), Vec::new());
    for (suffix, text) in input.check(efficiency.per_gpu_files(input.open()?))? {
        let mut path = PathBuf::from(stem);
        path.as_mut_os_string().push(suffix);
        files::refuse_overwriting(slice::from_ref(&args.file), Some(&path), "-o")?;
        let mut draft = Output::open(Some(&path))?;
        draft.write_all(text.as_bytes())?;
        drafts.push(draft);
        names.push(Origin::Path(path).to_string());
    }
    signals::deferred(|| {
        drafts.into_iter().try_for_each(|draft| draft.finish(Status::Success).map(drop))
    })?;
    match names.is_empty() {
        true => warn_of_no_runs(args, input),
        false => args.common.messages().note(format_args!("the lines are in {}", names.join(", "))),
    }
    Ok(Status::Success)
}

fn warn_of_no_runs(args: &Args, input: &CompanionInput) {
    args.common.messages().warn(format_args!("{} holds no run", input.origin));
}
