//! The flags that choose columns, rows and their order, and their help.

use std::path::PathBuf;

use super::reading::FinishedRun;
use super::{CommonArgs, Failure, Outcome, ReadArgs, Status, files};
use crate::gemm::{Bucket, COLUMNS, Column, Gpu, Source, Symbols};
use crate::query::{self, QueryError, Request, parse_condition};
use crate::tally::{Percentage, Selection};

/// What makes a row, for the commands that print their rows as they are.
#[derive(clap::Args)]
#[command(next_help_heading = "Choosing rows")]
pub struct ColumnArgs {
    /// Show these columns and presets; rows are distinct on them [default: classic]
    #[arg(long, value_name = "LIST", value_delimiter = ',', value_parser = query::columns)]
    pub columns: Vec<ColumnList>,

    /// Add the count column
    #[arg(short, long)]
    pub count: bool,

    /// Print a row for every record, repeats included
    #[arg(long)]
    all: bool,
}

/// One column, or a preset's columns. The alias keeps clap from reading the `Vec` as repeats.
pub type ColumnList = Vec<&'static Column>;

/// Which rows to keep, their order, and where their times come from.
#[derive(clap::Args)]
#[command(next_help_heading = "Choosing rows")]
pub struct SelectionArgs {
    /// Keep what matches, such as 'M>=1024' or 'a_type=f16_r,bf16_r'; repeat to require several
    #[arg(long = "where", value_name = "CONDITION", value_parser = condition)]
    conditions: Vec<String>,

    /// Round M, N, K or B up before calls are grouped, as in N=pow2, N=aiter or K=64; may be repeated
    #[arg(long, value_name = "SIZE=RULE", value_delimiter = ',')]
    bucket: Vec<Bucket>,

    /// Put the largest first [default with --top and --cover: total_us with --gpu or traces, else total_flops]
    #[arg(long, value_name = "COLUMN", value_parser = query::column)]
    sort: Option<&'static Column>,

    /// Keep the first N rows
    #[arg(long, value_name = "N")]
    top: Option<usize>,

    /// Keep the fewest rows that hold this share of the sort column
    #[arg(long, value_name = "PERCENT", value_parser = percentage)]
    cover: Option<Percentage>,

    /// Fill time_us, gflops and total_us from benchmark results, a trace or a CSV of times; may be repeated
    #[arg(long, value_name = "FILE")]
    pub timings: Vec<PathBuf>,

    /// Estimate times for this GPU, and rank by time: a name such as h100 or mi300x, or TFLOPS,GBPS
    #[arg(long, value_name = "NAME")]
    gpu: Option<Gpu>,
}

impl ColumnArgs {
    pub fn selection(&self) -> Selection {
        let mut columns = columns_or(&self.columns, "classic");
        columns
            .extend(Column::find("count").filter(|count| self.count && !columns.contains(count)));
        Selection { all_records: self.all, ..Selection::distinct(columns) }
    }
}

impl SelectionArgs {
    /// Builds a request that filters and sorts `selection`. Fails if the flags conflict.
    pub fn request(&self, selection: Selection, reading: &ReadArgs) -> Result<Request, QueryError> {
        let mut request = Request::new(Selection { gpu: self.gpu, ..selection }, reading.options());
        self.conditions.iter().try_for_each(|condition| request.filter(condition))?;
        self.bucket.iter().for_each(|&bucket| request.selection.buckets.add(bucket));
        request.rank(self.sort, self.cover, self.top)?;
        request.check().map(|()| request)
    }

    /// Reads any `--timings` files into `request`, and returns the exit status of reading them.
    pub fn read_timings(
        &self,
        request: &mut Request,
        logs: &[PathBuf],
        reading: &ReadArgs,
        common: &CommonArgs,
    ) -> Outcome {
        let Some(first) = files::origins(&self.timings).next() else { return Ok(Status::Success) };
        if [logs, &self.timings].iter().all(|names| names.iter().any(files::is_dash)) {
            return Err("standard input cannot be both the log and its --timings".into());
        }
        let FinishedRun { mut response, status, .. } =
            reading.tabulate(request.for_timings(), &self.timings, common)?;
        let no_times =
            request.use_timings(&mut response, &first).filter(|_| status != Status::Error);
        response.diagnostics().iter().chain(&no_times).for_each(|it| common.messages().report(it));
        if status == Status::Error { Err(Failure::Reported) } else { Ok(status) }
    }
}

/// The distinct columns of `lists`, or the `default` preset if there are none.
pub fn columns_or(lists: &[ColumnList], default: &str) -> ColumnList {
    if lists.is_empty() { Column::list(default) } else { query::distinct_columns(lists) }
}

/// Checks a condition while the flags are parsed, so that clap reports a bad one with its flag.
pub fn condition(text: &str) -> Result<String, QueryError> {
    parse_condition(text, &Symbols::default()).map(|_| text.into())
}

fn percentage(text: &str) -> Result<Percentage, &'static str> {
    let percent = text.trim_end_matches('%').parse().ok();
    percent.and_then(Percentage::new).ok_or("expected a percentage above 0 and at most 100")
}

/// The part of `--help` that lists the columns, the sources and the GPUs.
pub fn help() -> String {
    let line = |name: &str, text: &str| format!("  {name:13} {text}\n");
    let columns: String = COLUMNS.iter().map(|column| line(column.name, column.about)).collect();
    let names = |preset| Selection::distinct(Column::list(preset)).column_names().join(", ");
    let presets =
        Column::PRESETS.map(|preset| format!("  {preset}\n    {}\n", names(preset))).concat();
    let sources = Source::names().collect::<Vec<_>>().join(", ");
    let gpus = Gpu::names().collect::<Vec<_>>().join(", ");
    format!("Columns:\n{columns}\nPresets:\n{presets}\nSources:\n  {sources}\n\nGPUs:\n  {gpus}")
}
