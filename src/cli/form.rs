//! The flags that choose the form of the filter's output: a table, or the input of another tool.

use super::messages::Messages;
use super::query::{ColumnArgs, SelectionArgs};
use crate::gemm::{Column, Fp8};
use crate::output::{Export, Printer, RowWriter, TableFormat, Target};
use crate::tally::Selection;

#[derive(clap::Args)]
pub struct OutputArgs {
    /// The format of the output
    #[arg(long, value_name = "FORMAT", value_enum, ignore_case = true, default_value = "csv")]
    to: To,

    /// The flavour of FP8 for an export to name, which most logs leave out
    #[arg(long, value_name = "FLAVOUR", value_enum, ignore_case = true)]
    fp8: Option<Fp8>,

    /// Leave out the header line
    #[arg(long)]
    no_header: bool,
}

#[derive(Clone, Copy, clap::ValueEnum)]
enum To {
    Csv,
    Tsv,
    /// One JSON object a row
    Jsonl,
    /// A command for each problem
    RocblasBench,
    /// For rocblas-bench --yaml and rocblas-gemm-tune
    RocblasYaml,
    /// A command for each problem
    HipblasltBench,
    /// For hipblaslt-bench --yaml
    HipblasltYaml,
    /// The BenchmarkProblems of a Tensile or TensileLite configuration
    Tensile,
    /// For PyTorch's tune_gemm_in_file
    Tunableop,
}

enum Kind {
    Table(TableFormat),
    Export(Target),
}

impl OutputArgs {
    fn kind(&self) -> Kind {
        match self.to {
            To::Csv => Kind::Table(TableFormat::Csv),
            To::Tsv => Kind::Table(TableFormat::Tsv),
            To::Jsonl => Kind::Table(TableFormat::Jsonl),
            To::RocblasBench => Kind::Export(Target::RocblasBench),
            To::RocblasYaml => Kind::Export(Target::RocblasYaml),
            To::HipblasltBench => Kind::Export(Target::HipblasltBench),
            To::HipblasltYaml => Kind::Export(Target::HipblasltYaml),
            To::Tensile => Kind::Export(Target::Tensile),
            To::Tunableop => Kind::Export(Target::Tunableop),
        }
    }

    /// Fails for flags that do not go together.
    pub fn plan(
        &self,
        layout: &ColumnArgs,
        selection: &SelectionArgs,
        messages: Messages,
    ) -> Result<(Selection, Printer), String> {
        match self.kind() {
            Kind::Table(format) => {
                if self.fp8.is_some() {
                    messages.note("--fp8 changes only exports");
                }
                let query = Selection { absent: format.absent(), ..layout.query(selection)? };
                let printer = Printer::Table(RowWriter::new(format, &query.column_names()));
                Ok((query, printer))
            }
            Kind::Export(_) if !layout.columns.is_empty() => {
                Err("an export has no --columns: its rows are what its target can express".into())
            }
            Kind::Export(target) => {
                if layout.count && target == Target::Tunableop {
                    messages.note("PyTorch's file has no place for --count");
                }
                let export = Export { target, fp8: self.fp8, shows_counts: layout.count };
                let columns =
                    if export.needs_end_of_input() { Column::list("count") } else { Vec::new() };
                let (identity, all_records) = (export.identity(), layout.all);
                let query = Selection { identity, all_records, ..Selection::distinct(columns) };
                Ok((selection.narrow(query)?, Printer::Export(export)))
            }
        }
    }

    pub fn header(&self, query: &Selection) -> String {
        match self.kind() {
            Kind::Table(format) if !self.no_header => format.header(&query.column_names()),
            _ => String::new(),
        }
    }
}
