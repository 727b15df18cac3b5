//! A request for rows: their columns and conditions, their format, and how to read the inputs.

use std::collections::BTreeSet;
use std::num::NonZeroUsize;
use std::sync::Arc;

use super::{Diagnostic, Level, Listing, QueryError, Response, members, parse_condition, probe};
use crate::gemm::{AmdChip, Column, Content, RowValue, Source};
use crate::input::{Origin, Shard, SplitRules, fingerprint};
use crate::output::OutputFormat;
use crate::parse::part::{PartSummary, ROW_MAJOR_MARK};
use crate::parse::{Devices, LOOKBEHIND_BYTES, ParseOptions, first_cut};
use crate::pipeline::{self, Destination, RunOptions};
use crate::tally::{Percentage, Ranking, Selection, Timings};

#[derive(Clone)]
pub struct Request {
    pub selection: Selection,
    pub options: RunOptions,
    /// Without a format, all rows are held for the [`Response`].
    pub format: Option<OutputFormat>,
    /// Set if the response is to be written as one shard's part.
    part: Option<PartSummary>,
    has_traced_timings: bool,
    /// The GPUs on which the tuned tables among the timings were measured.
    timings_tuned_on: BTreeSet<AmdChip>,
}

impl Request {
    pub fn new(selection: Selection, options: RunOptions) -> Self {
        let (format, part, has_traced_timings, timings_tuned_on) = Default::default();
        Self { selection, options, format, part, has_traced_timings, timings_tuned_on }
    }

    /// Keeps only what matches a condition such as `M>=1024`.
    pub fn filter(&mut self, condition: &str) -> Result<(), QueryError> {
        self.selection.conditions.push(parse_condition(condition, &self.selection.symbols)?);
        Ok(())
    }

    /// Sets the ranking. Without a `sort` column, `cover` and `top` rank [by default](Ranking::by_default).
    pub fn rank(
        &mut self,
        sort: Option<&'static Column>,
        cover: Option<Percentage>,
        top: Option<usize>,
    ) -> Result<(), QueryError> {
        let Some(column) = sort else {
            if top.is_some() || cover.is_some() || self.selection.ranking.is_some() {
                self.selection.ranking =
                    Some(Ranking::by_default(self.selection.gpu.is_some(), cover, top));
            }
            return Ok(());
        };
        let sums = [RowValue::Count, RowValue::TotalFlops, RowValue::TotalTime, RowValue::Headroom];
        if cover.is_some() && !sums.map(Some).contains(&column.row_value()) {
            let reason =
                "--cover needs a sum to sort by: headroom_us, count, total_flops or total_us";
            return Err(QueryError::Invalid(reason.into()));
        }
        self.selection.ranking = Some(Ranking { column, awaits_times: false, cover, top });
        Ok(())
    }

    /// Fails for choices that do not go together. [`Request::run`] checks this too.
    pub fn check(&self) -> Result<(), QueryError> {
        let lacks_lines = self.selection.uses(&[RowValue::Line]) && !self.selection.all_records;
        let reason = "the line column needs --all, since a distinct row has many lines";
        if lacks_lines { Err(QueryError::Invalid(reason.into())) } else { Ok(()) }
    }

    /// The request that reads benchmark results for this one. The choice of sources and the limit on
    /// rows are about the logs, and do not apply to it.
    pub fn for_timings(&self) -> Self {
        let is_row_major = self.options.parse.is_row_major;
        let parse = ParseOptions { is_for_timings: true, is_row_major, ..Default::default() };
        let options = RunOptions { parse, bytes_read: Default::default(), ..self.options.clone() };
        let symbols = Arc::clone(&self.selection.symbols);
        Self::new(Selection { symbols, ..Selection::records() }, options)
    }

    /// Takes times from the response to [`Request::for_timings`]. Warns if `named` had none.
    pub fn use_timings(&mut self, results: &Response, named: &Origin) -> Option<Diagnostic> {
        let records =
            results.table.rows().filter_map(|row| Some((row.call()?, row.sums()?.counts)));
        let (timings, traces) = (Timings::new(records), &results.totals.stats.traces);
        (self.options.devices, self.has_traced_timings) =
            (traces.devices.clone(), traces.count > 0);
        self.timings_tuned_on = results.totals.stats.tuned_on.clone();
        let reason = format!(
            "no times found in {named}: --timings takes what rocblas-bench or hipblaslt-bench prints, \
             TunableOp results, a tuned table of aiter, a PyTorch trace, or a CSV with time_us or with \
             count and total_us"
        );
        let is_empty = self.selection.timings.insert(timings.into()).is_empty();
        is_empty.then(|| Diagnostic::new(Level::Warning, reason))
    }

    /// The request for one shard's part, which also narrows `listing` to that shard's bytes.
    pub fn for_shard(
        shard: Shard,
        mut options: RunOptions,
        listing: &mut Listing,
        report: impl FnOnce(Diagnostic),
    ) -> Result<Self, QueryError> {
        let sized = listing.inputs.iter().map(|input| match (&input.origin, input.size) {
            (origin @ Origin::Path(_), Some(size)) => Ok((origin.clone(), size)),
            (origin, _) => {
                Err(format!("--shard needs files that it can seek in, and {origin} is none"))
            }
        });
        let files: Vec<_> = sized.collect::<Result<_, _>>().map_err(QueryError::Invalid)?;
        let lookbehind = LOOKBEHIND_BYTES as u64;
        let rules = SplitRules { can_be_split: probe::can_be_split, first_cut, lookbehind };
        let assigned = shard.assigned(&files, &rules);
        let assigned =
            assigned.map_err(|(origin, cause)| QueryError::Unreadable(origin.into(), cause))?;
        if let Some(origin) = &assigned.unsplit {
            let reason = "is compressed, UTF-16 or a table, or else a trace or a tar archive, and cannot be split: \
                          one shard reads it all, which leaves others idle";
            report(Diagnostic::new(Level::Note, format!("{origin} {reason}")));
        }
        (listing.inputs, options.locates_by_byte) = (assigned.inputs, true);
        let flag = if options.parse.is_row_major { ROW_MAJOR_MARK } else { "" };
        let fingerprint = fingerprint(&files) + flag;
        let reads_leading_counts = options.parse.reads_leading_counts;
        let part = PartSummary { shard, fingerprint, reads_leading_counts, ..Default::default() };
        Ok(Self { part: Some(part), ..Self::new(Selection::records(), options) })
    }

    /// Reads the inputs. Warnings, and the rows that are known before the end, go to `destination`.
    pub fn run<D: Destination>(
        &self,
        listing: Listing,
        destination: D,
    ) -> Result<(D, Response), QueryError> {
        self.check()?;
        let Self { mut selection, mut options, format, part, has_traced_timings, timings_tuned_on } =
            self.clone();
        if let Some((timings, gpu)) = selection.timings.as_mut().zip(selection.gpu.as_ref())
            && timings_tuned_on.iter().any(|&chip| !gpu.could_be(chip))
        {
            *timings = timings.only_of(gpu).into();
        }
        options.devices.add_all(&self.devices_after_logs(&listing)?);
        match format {
            Some(format) => format.adapt(&mut selection),
            None => selection.holds_rows = true,
        }
        options.parse.needs_logs_for = self.needs_logs_for();
        let pool = pipeline::start_pool(options.thread_count())?;
        options.threads = NonZeroUsize::new(pool.current_num_threads());
        let inputs = listing.inputs.into_iter().map(members::filtered).collect();
        let (destination, table, mut totals) =
            pipeline::run(inputs, selection, format, options, &pool, destination)?;
        format.map_or(Ok(()), |format| format.check(&table)).map_err(QueryError::Invalid)?;
        totals.stats.tuned_on.extend(timings_tuned_on);
        let is_complete = !listing.is_incomplete && !totals.has_unreadable_input;
        let has_traces = has_traced_timings || totals.stats.traces.count > 0;
        Ok((destination, Response { table, totals, is_complete, has_traces, format, part, pool }))
    }

    /// The GPUs of the traces that follow a log, whose estimates cannot wait until they are read.
    /// Those traces are therefore read twice.
    fn devices_after_logs(&self, listing: &Listing) -> Result<Devices, QueryError> {
        let selection = &self.selection;
        let uses_gpu =
            selection.uses(&RowValue::OF_TOTAL_TIME) || selection.column_that_needs_gpu().is_some();
        let is_needed = uses_gpu
            && selection.gpu.is_none()
            && self.options.parse.sources.has(Source::PytorchTrace);
        let inputs = if is_needed { listing.traces_after_logs() } else { Vec::new() };
        if inputs.is_empty() {
            return Ok(Devices::default());
        }
        let (_, traces) =
            self.for_timings().run(Listing { inputs, is_incomplete: false }, Vec::new())?;
        Ok(traces.totals.stats.traces.devices)
    }

    /// Names the choice, if any, that rules out partial results as input, for the error message.
    fn needs_logs_for(&self) -> Option<&'static str> {
        let uses_file = self.selection.used_columns().any(|it| matches!(it.content, Content::File));
        let needs = [
            (self.part.is_some(), "--shard"),
            (self.selection.uses(&[RowValue::Line]), "the line column"),
            (self.selection.all_records, "--all"),
            (uses_file, "the file column"),
        ];
        needs.into_iter().find_map(|(is_needed, what)| is_needed.then_some(what))
    }
}
