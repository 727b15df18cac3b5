//! A request for rows: their columns and conditions, their format, and how to read the inputs.

use std::num::NonZeroUsize;
use std::sync::Arc;

use super::{Diagnostic, Level, Listing, QueryError, Response, members, parse_condition, probe};
use crate::gemm::{Column, RowValue, Source};
use crate::input::{Origin, Shard, SplitRules, fingerprint};
use crate::output::OutputFormat;
use crate::parse::{LOOKBEHIND_BYTES, ParseOptions, ParseStats, first_cut};
use crate::part::{PartSummary, ROW_MAJOR_MARK};
use crate::pipeline::{self, Destination, RunError, RunOptions};
use crate::tally::{ByTime, Percentage, Ranking, Selection, Table, Timings};

#[derive(Clone)]
pub struct Request {
    pub selection: Selection,
    pub options: RunOptions,
    /// Without a format, all rows are held for the [`Response`].
    pub format: Option<OutputFormat>,
    /// Set if the response is to be written as one shard's part.
    part: Option<PartSummary>,
    is_for_breakdown: bool,
    pub timings: Option<Arc<Timings>>,
    /// What the inputs of `--timings` held besides their times, such as the names of their GPUs.
    timings_stats: Arc<ParseStats>,
}

impl Request {
    pub fn new(selection: Selection, options: RunOptions) -> Self {
        Self {
            selection,
            options,
            format: None,
            part: None,
            is_for_breakdown: false,
            timings: None,
            timings_stats: Arc::default(),
        }
    }

    /// The request for the breakdown of traces. Its rows are of no use.
    pub fn for_breakdown(mut options: RunOptions) -> Self {
        options.parse.needs_breakdown = true;
        Self {
            is_for_breakdown: true,
            ..Self::new(Selection::distinct(Column::list("source")), options)
        }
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
            let default = Ranking::by_default(ByTime::IfAllProfiled);
            let is_asked = top.is_some() || cover.is_some();
            if let Some(ranking) = self.selection.ranking.or(is_asked.then_some(default)) {
                let ranking =
                    if self.selection.gpu.is_some() { ranking.by_total_time() } else { ranking };
                self.selection.ranking = Some(Ranking { cover, top, ..ranking });
            }
            return Ok(());
        };
        let sums = [RowValue::Count, RowValue::TotalFlops, RowValue::TotalTime, RowValue::Headroom];
        if cover.is_some() && !sums.map(Some).contains(&column.row_value()) {
            let reason =
                "--cover needs a sum to sort by: headroom_us, count, total_flops or total_us";
            return Err(QueryError::Invalid(reason.into()));
        }
        self.selection.ranking = Some(Ranking { column, by_time: ByTime::Never, cover, top });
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

    /// The request that reads the traces which lend their sizes to those of this one.
    fn for_sizes(&self) -> Self {
        let sources = Source::all().filter(|it| it.spec().when_captured.is_some()).collect();
        let parse = ParseOptions { is_for_sizes: true, sources, ..Default::default() };
        Self::for_breakdown(RunOptions { parse, locates_by_byte: false, ..self.options.clone() })
    }

    /// Takes times from the response to [`Request::for_timings`]. Warns if `named` had none.
    pub fn use_timings(&mut self, results: &mut Response, named: &Origin) -> Option<Diagnostic> {
        let timings = Timings::new(std::mem::take(&mut results.table.ledger));
        self.timings_stats = results.totals.stats.clone().into();
        let reason = format!(
            "no times found in {named}: --timings takes what rocblas-bench or hipblaslt-bench prints, \
             TunableOp results, a tuned table of aiter, a PyTorch trace, or a CSV with time_us or with \
             count and total_us"
        );
        self.selection.timed_scalars = Some(Arc::clone(&timings.scalars));
        let is_empty = self.timings.insert(timings.into()).is_empty();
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
        options.parse.needs_breakdown = true;
        let flag = if options.parse.is_row_major { ROW_MAJOR_MARK } else { "" };
        let lenders = listing.lenders.iter().map(|it| (it.origin.clone(), it.size.unwrap_or(0)));
        let fingerprint = fingerprint(&Vec::from_iter(files.into_iter().chain(lenders))) + flag;
        let reads_leading_counts = options.parse.reads_leading_counts;
        let part = PartSummary { shard, fingerprint, reads_leading_counts, ..Default::default() };
        Ok(Self { part: Some(part), ..Self::new(Selection::records(), options) })
    }

    /// Reads the inputs. Warnings, and the rows that are known before the end, go to `destination`.
    pub fn run<D: Destination>(
        self,
        mut listing: Listing,
        mut destination: D,
    ) -> Result<(D, Response), QueryError> {
        self.check()?;
        let (for_sizes, needs_logs_for) = (self.for_sizes(), self.needs_logs_for());
        let Self {
            mut selection,
            mut options,
            format,
            part,
            is_for_breakdown,
            timings,
            timings_stats,
        } = self;
        let needs_breakdown = options.parse.needs_breakdown;
        let mut lacks_lenders = false;
        if !listing.lenders.is_empty() {
            let inputs = std::mem::take(&mut listing.lenders);
            let lenders;
            (destination, lenders) =
                for_sizes.run(Listing { inputs, ..Listing::default() }, destination)?;
            listing.is_incomplete |= !lenders.is_complete;
            options.lenders = lenders.totals.stats.traces.lenders;
            lacks_lenders = lenders.is_complete && options.lenders.is_empty();
        }
        match format {
            Some(format) => format.adapt(&mut selection),
            None => selection.holds_rows = true,
        }
        options.needs_logs_for = needs_logs_for;
        let (pool, max_rows) = (pipeline::start_pool(options.thread_count())?, options.max_rows());
        options.threads = NonZeroUsize::new(pool.current_num_threads());
        let inputs = listing
            .inputs
            .into_iter()
            .map(|it| members::filtered(it, options.parse.is_for_sizes))
            .collect();
        let (destination, tally, mut totals) =
            pipeline::run(inputs, selection.clone(), format, options, &pool, destination)?;

        let stats = &mut totals.stats;
        stats.traces.devices.add_all(&timings_stats.traces.devices);
        stats.tuned_on.extend(&timings_stats.tuned_on);
        let has_traces = stats.traces.count > 0 || timings_stats.traces.count > 0;
        if let Some(gpu) = &mut selection.gpu {
            gpu.maker = gpu.maker.or(stats.traces.devices.maker());
        }
        let devices = &stats.traces.devices;
        let table =
            pool.install(|| Table::new(tally, selection, timings, devices, has_traces, max_rows));
        let table = table.map_err(RunError::from)?;
        format.map_or(Ok(()), |format| format.check(&table)).map_err(QueryError::Invalid)?;
        totals.rows += (table.len() + if part.is_some() { table.ledger.len() } else { 0 }) as u64;
        let is_complete = !listing.is_incomplete && !totals.has_unreadable_input;
        Ok((
            destination,
            Response {
                table,
                totals,
                is_complete,
                has_traces,
                format,
                part,
                needs_breakdown,
                is_for_breakdown,
                lacks_lenders,
                pool,
            },
        ))
    }

    /// Names the choice, if any, that rules out partial results as input, for the error message.
    fn needs_logs_for(&self) -> Option<&'static str> {
        let needs = [
            (self.part.is_some(), "--shard"),
            (self.selection.uses(&[RowValue::Line]), "the line column"),
            (self.selection.all_records, "--all"),
            (self.selection.uses_file(), "the file column"),
        ];
        needs.into_iter().find_map(|(is_needed, what)| is_needed.then_some(what))
    }
}
