//! The flags that choose the format of the output: a table, or the input of another tool.

use clap::builder::{PossibleValue, PossibleValuesParser, TypedValueParser};

use super::selection::ColumnArgs;
use super::{Failure, Messages};
use crate::gemm::Fp8;
use crate::output::{CountsShown, Export, OutputFormat, TARGETS, TableFormat};

#[derive(clap::Args)]
pub struct FormatArgs {
    /// The format of the output
    #[arg(long, value_name = "FORMAT", value_parser = format(), ignore_case = true, default_value = "csv")]
    to: OutputFormat,

    /// The flavour of FP8 for an export to name, which most logs leave out
    #[arg(long, value_name = "FLAVOUR", value_parser = one_of(FLAVOURS.into()), ignore_case = true)]
    fp8: Option<Fp8>,

    /// Leave out the header line
    #[arg(long)]
    pub no_header: bool,
}

/// Each value of a flag, with its name and its help.
const TABLES: [(TableFormat, &str, &str); 3] = [
    (TableFormat::Csv, "csv", ""),
    (TableFormat::Tsv, "tsv", ""),
    (TableFormat::Jsonl, "jsonl", "One JSON object a row"),
];
const FLAVOURS: [(Fp8, &str, &str); 2] = [
    (Fp8::Ocp, "ocp", "The standard's: NVIDIA GPUs, and AMD's from gfx950 on"),
    (Fp8::Fnuz, "fnuz", "AMD's gfx942"),
];

impl FormatArgs {
    pub fn resolve(
        &self,
        columns: &ColumnArgs,
        messages: Messages,
    ) -> Result<OutputFormat, Failure> {
        let OutputFormat::Export(Export { target, .. }) = self.to else {
            self.fp8.inspect(|_| messages.note("--fp8 changes only exports"));
            return Ok(self.to);
        };
        if !columns.columns.is_empty() {
            let reason = "an export has no --columns: its rows are what its target can express";
            return Err(reason.into());
        } else if let (true, CountsShown::Never(note)) = (columns.count, target.counts) {
            messages.note(note);
        }
        Ok(OutputFormat::Export(Export { target, fp8: self.fp8, asks_for_counts: columns.count }))
    }
}

pub fn table_format() -> impl TypedValueParser<Value = TableFormat> {
    one_of(TABLES.map(|(format, name, _)| (format, name, "")).into())
}

fn format() -> impl TypedValueParser<Value = OutputFormat> {
    let tables = TABLES.map(|(format, name, help)| (OutputFormat::Table(format), name, help));
    let exports = TARGETS.iter().map(|target| {
        let export = Export { target, fp8: None, asks_for_counts: false };
        (OutputFormat::Export(export), target.name, target.about)
    });
    one_of(tables.into_iter().chain(exports).collect())
}

fn one_of<T: Copy + Send + Sync + 'static>(
    values: Vec<(T, &'static str, &'static str)>,
) -> impl TypedValueParser<Value = T> {
    let possible = values.iter().map(|&(_, name, help)| match help {
        "" => PossibleValue::new(name),
        _ => PossibleValue::new(name).help(help),
    });
    PossibleValuesParser::new(possible).try_map(move |given| {
        let found = values.iter().find(|(_, name, _)| name.eq_ignore_ascii_case(&given));
        found.map(|&(value, ..)| value).ok_or("no such value")
    })
}
