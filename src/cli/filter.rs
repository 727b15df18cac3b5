//! The main command: logs in, rows out.

use std::io::Write;
use std::path::PathBuf;

use super::common::Common;
use super::files::{self, Output};
use super::query::{Layout, Selection};
use super::reading::Reading;
use super::{Failure, Status};
use crate::output::{self, Format};

pub const EXAMPLES: &str = "\
Examples:
  cat big.log | gemmx > out.csv             The distinct problems of a log
  gemmx logs/ --count --cover 95            The few that hold 95% of the work
  gemmx *.log.zst --columns shape,count --sort count --top 20
                                            The shapes that ran most often
  gemmx app.log --where 'a_type=bf16_r' --where 'M>=1024' --to jsonl
  tail -f app.log | gemmx                   Each new problem as it first runs

To make a library write a log:
  ROCBLAS_LAYER=2, HIPBLASLT_LOG_MASK=32, CUBLASLT_LOG_LEVEL=2 or MKL_VERBOSE=1

Exit status: 0 done, warnings included; 1 damage, with --strict; 2 bad usage, I/O error or limit.";

#[derive(clap::Args)]
pub struct Args {
    /// Logs or directories of logs, plain or compressed; `-` or none reads standard input
    #[arg(value_name = "FILE", default_value = "-", hide_default_value = true)]
    files: Vec<PathBuf>,

    /// The format of the output
    #[arg(long, value_name = "FORMAT", value_enum, ignore_case = true, default_value = "csv")]
    to: Format,

    /// Leave out the header line
    #[arg(long)]
    no_header: bool,

    #[command(flatten)]
    common: Common,

    #[command(flatten)]
    layout: Layout,

    #[command(flatten)]
    selection: Selection,

    #[command(flatten)]
    reading: Reading,
}

pub fn run(args: &Args) -> Result<Status, Failure> {
    files::refuse_terminal(&args.files, None)?;
    let messages = args.common.messages();
    let mut query = args.layout.query(&args.selection)?;
    query.absent = args.to.absent();
    let logs = files::list_logs(&args.files, args.common.output(), messages)?;
    let mut output = Output::open(args.common.output())?;
    if !args.no_header {
        output.write_all(args.to.header(&query.columns).as_bytes())?;
    }
    let mut settings = args.reading.settings(query);
    settings.format = args.to;
    let (read, mut output) = args.reading.stream(logs, settings, output, messages)?;
    output::write_table(&read.table, args.to, &mut output)?;
    output.finish(read.conclude())
}
