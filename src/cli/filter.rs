//! The main command: logs in, rows out.

use std::path::PathBuf;

use super::format::FormatArgs;
use super::generate::Generated;
use super::selection::{ColumnArgs, SelectionArgs};
use super::{CommonArgs, Failure, Outcome, Output, ReadArgs, Status, files};
use crate::gemm::RowValue;
use crate::input::Shard;
use crate::output::OutputFormat;
use crate::query::{Listing, Request};

pub const EXAMPLES: &str = "\
Examples:
  cat big.log | gemmx > out.csv             The distinct problems of a log
  gemmx run -- python train.py              Where a job's time goes, and what to change
  gemmx report trace.json.gz                The same from a trace of PyTorch or a profile of JAX
  gemmx breakdown traces/ --by rank,class   All the GPU time of each rank, as a table
  gemmx logs/ -c --gpu h100 --cover 90      The few problems that take 90% of the time
  gemmx *.log.zst --columns shape,count --sort count --top 20
                                            The shapes that ran most often
  gemmx app.log --where 'a_type=bf16_r' --where 'M>=1024' --to jsonl
  gemmx cublas.log --cover 95 --to hipblaslt-yaml
                                            An NVIDIA workload, for an AMD tuner
  tail -f app.log | gemmx                   Each new problem as it first runs";

pub const HOW_TO_LOG_IN_SHORT: &str = "\
gemmx run records a job. To do that by hand (--help has the recipes for many ranks):
  ROCBLAS_LAYER=2, HIPBLASLT_LOG_MASK=32, CUBLASLT_LOG_LEVEL=2 or MKL_VERBOSE=1";

pub const EXIT_STATUSES: &str = "Exit status: 0 done, warnings included; 1 damage, with --strict; 2 bad usage, I/O error or limit.";

#[derive(clap::Args)]
pub struct Args {
    /// Logs, traces or directories, plain or compressed; `-` or none reads standard input
    #[arg(value_name = "FILE", default_value = "-", hide_default_value = true)]
    files: Vec<PathBuf>,

    #[command(flatten)]
    format: FormatArgs,

    /// Print a shell's completions or the man page, and read no log
    #[arg(long, value_name = "KIND", hide_short_help = true)]
    #[arg(conflicts_with_all = ["files", "FormatArgs", "shard", "ColumnArgs", "SelectionArgs", "ReadArgs"])]
    pub generate: Option<Generated>,

    #[command(flatten)]
    pub common: CommonArgs,

    #[command(flatten)]
    columns: ColumnArgs,

    #[command(flatten)]
    selection: SelectionArgs,

    #[command(flatten)]
    reading: ReadArgs,

    /// Read only range I (from 0) of N, and write a partial result; gemmx merges those when given all N
    #[arg(long, value_name = "I/N", help_heading = "Reading logs")]
    #[arg(conflicts_with_all = ["FormatArgs", "ColumnArgs", "SelectionArgs", "from"])]
    shard: Option<Shard>,
}

pub fn run(args: &Args) -> Outcome {
    let (common, messages) = (&args.common, args.common.messages());
    if let Some(shard) = args.shard {
        let mut listing = args.reading.list(&args.files, common)?;
        if listing.is_incomplete {
            return Err(Failure::Reported);
        }
        let report = |diagnostic| messages.report(&diagnostic);
        let request = Request::for_shard(shard, args.reading.options(), &mut listing, report)?;
        return write(args, request, listing, Output::open(common.output())?, Status::Success);
    }
    files::refuse_terminal(&args.files)?;
    let format = args.format.resolve(&args.columns, messages)?;
    let mut request = args.selection.request(args.columns.selection(), &args.reading)?;
    request.format = Some(format);
    let status = args.selection.read_timings(&mut request, &args.files, &args.reading, common)?;
    let shows_times = request.selection.uses(&RowValue::OF_TIME);
    let needs_gpu = request.selection.column_that_needs_gpu().is_some();
    // Beside measured times, `--gpu` may be there to choose among the results of a tuned table.
    if request.selection.gpu.is_some() && !needs_gpu && !shows_times {
        messages.note(
            "--gpu shows only with --top or --cover, or in columns such as total_us and est_us",
        );
    }
    if request.timings.is_some() && !shows_times {
        messages.note(
            "--timings shows only in time_us, gflops and total_us; name one in --columns or --sort",
        );
    }
    let listing = args.reading.list(&args.files, common)?;
    let mut output = Output::open(common.output())?;
    let is_export = matches!(format, OutputFormat::Export(_));
    if is_export || !args.format.no_header {
        // Defer the header, so that parts which fail to merge, or a missing GPU, produce no output.
        let may_lack_gpu = needs_gpu && request.selection.gpu.is_none();
        let is_deferred = is_export || may_lack_gpu || listing.starts_with_part();
        output.set_header(format.header(&request.selection), is_deferred)?;
    }
    write(args, request, listing, output, status)
}

fn write(
    args: &Args,
    request: Request,
    listing: Listing,
    output: Output,
    status: Status,
) -> Outcome {
    let messages = args.common.messages();
    let (run, mut output) =
        status.keep_if_pipe_closes(args.reading.run(request, listing, output, messages))?;
    status.max(run.status).keep_if_pipe_closes(run.response.write(&mut output))?;
    output.finish(status.max(run.conclude(messages)))
}
