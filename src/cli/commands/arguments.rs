//! `gemmx arguments`: a binary stream in, YAML out.

use std::io::Write;
use std::path::PathBuf;

use super::companion::{CompanionInput, Step};
use crate::cli::{CommonArgs, Outcome, Output, Status};
use crate::companions::arguments::ArgumentsReader;
use crate::text::counted;

const EXAMPLES: &str = "\
Examples:
  gemmx arguments rocblas_gtest.data                  Every test, less its defaults
  gemmx arguments rocblas_gtest.data --arch gfx942    Those that an MI300 would run

Exit status: 0 done; 2 bad usage, I/O error, another layout than 6.4dev, or a cut record.";

/// Check rocBLAS's binary Arguments stream, and print its records as YAML
#[derive(clap::Args)]
#[command(after_help = EXAMPLES)]
pub struct Args {
    /// A stream of layout 6.4dev, plain or compressed; `-` or none reads standard input
    #[arg(value_name = "FILE", default_value = "-", hide_default_value = true)]
    file: PathBuf,

    /// Print only the records whose gpu_arch matches this device, such as gfx90a
    #[arg(long, value_name = "GFX", value_parser = after_gfx)]
    arch: Option<String>,

    #[command(flatten)]
    common: CommonArgs,
}

fn after_gfx(name: &str) -> Result<String, &'static str> {
    match name.strip_prefix("gfx") {
        Some(device) if !device.is_empty() => Ok(device.into()),
        _ => Err("a device is named as rocminfo names it, such as gfx90a or gfx942:xnack-"),
    }
}

pub fn run(args: &Args) -> Outcome {
    let input = CompanionInput::new(&args.file, &args.common)?;
    let mut output = Output::open(args.common.output())?;
    let mut records = input.check(ArgumentsReader::open(input.open()?))?;
    let mut left_out = 0_u64;
    input.write_steps(Vec::new(), &mut output, |text| {
        let Some(record) = records.next_record()? else { return Ok(Step::End) };
        match args.arch.as_ref().is_none_or(|device| record.is_for(device)) {
            true => writeln!(text, "{record}")?,
            false => left_out += 1,
        }
        Ok(Step::next(records.is_drained()))
    })?;
    let messages = args.common.messages();
    if records.count == 0 {
        messages.warn(format_args!("{} holds no record", input.origin));
    } else if left_out > 0 {
        messages.note(format_args!("left out {} for other devices", counted(left_out, "record")));
    }
    output.finish(Status::Success)
}
