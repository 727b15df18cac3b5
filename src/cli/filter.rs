//! The main command: logs in, rows out.

use std::path::PathBuf;

use super::common::CommonArgs;
use super::format::FormatArgs;
use super::generate::Generated;
use super::output::Output;
use super::reading::ReadArgs;
use super::selection::{ColumnArgs, SelectionArgs};
use super::timings::TimingsArgs;
use super::{Failure, Status, files, shard};
use crate::gemm::RowValue;
use crate::input::{Origin, Shard};
use crate::output::OutputFormat;
use crate::pipeline::{self, Guise, Settings};

pub const EXAMPLES: &str = "\
Examples:
  cat big.log | gemmx > out.csv             The distinct problems of a log
  gemmx logs/ --count --cover 95            The few that hold 95% of the work
  gemmx *.log.zst --columns shape,count --sort count --top 20
                                            The shapes that ran most often
  gemmx app.log --where 'a_type=bf16_r' --where 'M>=1024' --to jsonl
  gemmx cublas.log --cover 95 --to hipblaslt-yaml
                                            An NVIDIA workload, for an AMD tuner
  gemmx report logs/ --html logs.html       Totals and charts, for people
  tail -f app.log | gemmx                   Each new problem as it first runs

To make a library write a log:
  ROCBLAS_LAYER=2, HIPBLASLT_LOG_MASK=32, CUBLASLT_LOG_LEVEL=2 or MKL_VERBOSE=1

Exit status: 0 done, warnings included; 1 damage, with --strict; 2 bad usage, I/O error or limit.";

#[derive(clap::Args)]
pub struct Args {
    /// Logs or directories of logs, plain or compressed; `-` or none reads standard input
    #[arg(value_name = "FILE", default_value = "-", hide_default_value = true)]
    files: Vec<PathBuf>,

    #[command(flatten)]
    form: FormatArgs,

    /// Read only range I (from 0) of N, and write a partial result; gemmx merges those when given all N
    #[arg(long, value_name = "I/N", conflicts_with_all = ["FormatArgs", "ColumnArgs", "SelectionArgs", "TimingsArgs", "from"])]
    shard: Option<Shard>,

    /// Print a shell's completions or the man page, and read no log
    #[arg(long, value_name = "KIND")]
    #[arg(conflicts_with_all = ["files", "FormatArgs", "shard", "ColumnArgs", "SelectionArgs", "TimingsArgs", "ReadArgs"])]
    generate: Option<Generated>,

    #[command(flatten)]
    common: CommonArgs,

    #[command(flatten)]
    layout: ColumnArgs,

    #[command(flatten)]
    selection: SelectionArgs,

    #[command(flatten)]
    results: TimingsArgs,

    #[command(flatten)]
    reading: ReadArgs,
}

pub fn run(args: &Args) -> Result<Status, Failure> {
    if let Some(generated) = args.generate {
        return generated.write(&args.common);
    } else if let Some(shard) = args.shard {
        return shard::run(shard, &args.files, &args.reading, &args.common);
    }
    files::refuse_terminal(&args.files, None)?;
    let messages = args.common.messages();
    let format = args.form.resolve(&args.layout, messages)?;
    let mut query = args.layout.query(&args.selection)?;
    format.adapt(&mut query);
    let status = args.results.join_to(&mut query, &args.files, &args.reading, &args.common)?;
    if query.timings.is_some()
        && !query.uses(&[RowValue::Time, RowValue::Gflops, RowValue::TotalTime])
    {
        messages.note(
            "--timings shows only in time_us, gflops and total_us; name one in --columns or --sort",
        );
    }
    let listing = files::list(&args.files, args.common.output(), messages)?;
    let mut output = Output::open(args.common.output())?;
    // Parts that do not merge give no output at all.
    let first_file = listing.files.iter().find(|(_, size)| *size != Some(0));
    let may_merge = first_file.is_some_and(|(origin, size)| {
        *origin != Origin::StandardInput && size.is_some() && pipeline::guise(origin) == Guise::Part
    });
    let is_export = matches!(format, OutputFormat::Export(_));
    if is_export || !args.form.no_header {
        output.start_with(format.header(&query), may_merge || is_export)?;
    }
    let settings = Settings { format, ..args.reading.settings(query) };
    let (read, mut output) = args.reading.stream(listing.into(), settings, output, messages)?;
    format.write_table(&read.table, &read.pool, &mut output)?;
    output.finish(status.max(read.conclude()))
}
