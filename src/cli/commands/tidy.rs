//! `gemmx tidy`: a wide table in, a long one out.

use std::path::PathBuf;

use clap::builder::NonEmptyStringValueParser;

use super::companion::{CompanionInput, Step};
use crate::cli::{CommonArgs, Outcome, Output, Status};
use crate::companions::tidy::{DEFAULT_TAGS, Tidy, TidyOptions};
use crate::text::counted;

const EXAMPLES: &str = "\
Examples:
  gemmx tidy --tags cold,warm times.csv     ms_cold and ms_warm become two rows of tag and ms
  gemmx tidy --snake-case --policy sc_policy --workload workload summary.csv
                                            An FGD summary, ready to plot

Exit status: 0 done; 2 bad usage, I/O error or a bad table.";

/// Turn a wide table of METRIC_TAG columns into a long one, with a row for each tag
#[derive(clap::Args)]
#[command(after_help = EXAMPLES)]
pub struct Args {
    /// A table with a header, plain or compressed; `-` or none reads standard input
    #[arg(value_name = "FILE", default_value = "-", hide_default_value = true)]
    file: PathBuf,

    /// The tags that end columns' names, in the order of the rows to write
    #[arg(long, value_name = "A,B", value_delimiter = ',', default_values = DEFAULT_TAGS)]
    #[arg(value_parser = NonEmptyStringValueParser::new())]
    tags: Vec<String>,

    /// Convert the columns' names from CamelCase before tags are matched
    #[arg(long)]
    snake_case: bool,

    /// Abbreviate and shorten the FGD policies in this column
    #[arg(long, value_name = "COL")]
    policy: Option<String>,

    /// Add total_gpus from the FGD workloads in this column, unless the table has it
    #[arg(long, value_name = "COL")]
    workload: Option<String>,

    #[command(flatten)]
    common: CommonArgs,
}

pub fn run(args: &Args) -> Outcome {
    let options = TidyOptions {
        tags: args.tags.clone(),
        snake_case: args.snake_case,
        policy: args.policy.clone(),
        workload: args.workload.clone(),
    };
    let input = CompanionInput::new(&args.file, &args.common)?;
    let mut output = Output::open(args.common.output())?;
    let mut tidy = input.check(Tidy::open(input.open()?, &options))?;
    let mut header = Vec::new();
    tidy.write_header(&mut header);
    input.write_steps(header, &mut output, |text| {
        Ok(if tidy.write_next(text)? { Step::next(tidy.is_drained()) } else { Step::End })
    })?;
    if tidy.unknown.rows > 0 {
        args.common.messages().note(format_args!(
            "total_gpus is empty for {} with an unknown workload, such as {}",
            counted(tidy.unknown.rows, "input row"),
            tidy.unknown.names.join(", ")
        ));
    }
    output.finish(Status::Success)
}
