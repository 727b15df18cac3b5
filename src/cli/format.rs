//! The flags that choose the format of the output: a table, or the input of another tool.

use clap::builder::{PossibleValue, PossibleValuesParser, TypedValueParser};

use super::selection::ColumnArgs;
use super::{Failure, Messages};
use crate::analysis::breakdown::BreakdownKey;
use crate::gemm::{AiterFamily, Fp8};
use crate::output::{
    CountsShown, Export, ExportOptions, OutputFormat, TARGETS, TableFormat, TunableopKeys,
};

#[derive(clap::Args)]
pub struct FormatArgs {
    /// The format of the output
    #[arg(long, value_name = "FORMAT", value_parser = format(), ignore_case = true, default_value = "csv")]
    to: OutputFormat,

    /// The flavour of FP8 for an export to name, which most logs leave out
    #[arg(long, value_name = "FLAVOUR", value_parser = one_of(FLAVOURS.into()), ignore_case = true)]
    #[arg(hide_short_help = true)]
    fp8: Option<Fp8>,

    /// The family of kernels for --to aiter, if the problems are of several
    #[arg(long, value_name = "NAME", value_parser = aiter_family(), ignore_case = true)]
    #[arg(hide_short_help = true)]
    aiter_family: Option<AiterFamily>,

    /// The form of the FP8 keys for --to tunableop [default: as they were read, or else rocm]
    #[arg(long, value_name = "FORM", value_parser = one_of(KEY_FORMS.into()), ignore_case = true)]
    #[arg(hide_short_help = true)]
    tunableop_keys: Option<TunableopKeys>,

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

const KEY_FORMS: [(TunableopKeys, &str, &str); 2] = [
    (TunableopKeys::Rocm, "rocm", "PyTorch on ROCm, and on CUDA before 2.15"),
    (TunableopKeys::Cuda, "cuda", "PyTorch on CUDA from 2.15 on"),
];

impl FormatArgs {
    pub fn resolve(
        &self,
        columns: &ColumnArgs,
        messages: Messages,
    ) -> Result<OutputFormat, Failure> {
        let Self { fp8, aiter_family, tunableop_keys, .. } = *self;
        let flags = [
            ("--aiter-family", aiter_family.is_some(), "aiter"),
            ("--tunableop-keys", tunableop_keys.is_some(), "tunableop"),
        ];
        for (flag, is_given, target) in flags {
            if is_given && !matches!(self.to, OutputFormat::Export(it) if it.target.name == target)
            {
                messages.note(format_args!("{flag} changes only --to {target}"));
            }
        }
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
        let options =
            ExportOptions { fp8, asks_for_counts: columns.count, aiter_family, tunableop_keys };
        Ok(OutputFormat::Export(Export { target, options }))
    }
}

/// The flags of a command that prints a table, and no export.
#[derive(clap::Args)]
pub struct TableArgs {
    /// The format of the output
    #[arg(long, value_name = "FORMAT", value_parser = table_format(), ignore_case = true, default_value = "csv")]
    pub to: TableFormat,

    /// Leave out the header line
    #[arg(long)]
    pub no_header: bool,
}

fn table_format() -> impl TypedValueParser<Value = TableFormat> {
    one_of(TABLES.map(|(format, name, _)| (format, name, "")).into())
}

pub fn breakdown_key() -> impl TypedValueParser<Value = BreakdownKey> {
    one_of(BreakdownKey::ALL.into())
}

fn aiter_family() -> impl TypedValueParser<Value = AiterFamily> {
    one_of(AiterFamily::NAMED.map(|(family, name)| (family, name, "")).into())
}

fn format() -> impl TypedValueParser<Value = OutputFormat> {
    let tables = TABLES.map(|(format, name, help)| (OutputFormat::Table(format), name, help));
    let exports = TARGETS.iter().map(|target| {
        let export = Export { target, options: ExportOptions::default() };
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
