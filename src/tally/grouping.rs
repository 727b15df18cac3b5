//! Groups the settled entries of a ledger into the selected rows, and sums them.

use std::ops::Range;
use std::sync::Arc;

use rayon::prelude::*;

use super::calls::HashedCall;
use super::distinct::{DistinctRows, RowStore};
use super::matching::MatchQuality;
use super::settlement::{Settlement, settle};
use super::sparse::item;
use super::stats::TallyStats;
use super::sums::RowTotals;
use super::times::{BorrowedTime, Clock, best_time};
use super::{
    ByTime, ChunkCalls, Entry, FastestCall, Ledger, Plan, RowSums, TallyError, TimeKind,
    TimingMatches, Timings, counting,
};
use crate::gemm::{Estimate, Gpu, Overflow, RowValue, Sources, checked_product, to_f64};
use crate::vector::{self, Simd};

/// One thread packs and sums this many entries at a time.
const BLOCK_ENTRIES: usize = if cfg!(test) { 5 } else { 1024 };
/// A call with fewer FLOPs per byte than this waits for memory on any recent GPU.
const THIN_INTENSITY: f32 = 100.0;

/// The rows of a ledger, in order of first appearance.
#[derive(Default)]
pub struct Grouped {
    pub store: RowStore,
    pub totals: RowTotals,
    pub stats: TallyStats,
    /// It is filled only if the selection lists calls.
    pub calls: Vec<EqualCalls>,
}

/// The calls of one entry of the ledger, if they have both a time and an estimate.
#[derive(Clone, Copy)]
pub struct EqualCalls {
    pub(super) entry: u32,
    /// The [index](super::TallyRow::index) of their row.
    pub row: u32,
    pub count: f64,
    /// The time of them all, of any kind.
    pub nanoseconds: f64,
    /// The sources whose records gave any of that time.
    pub timed_by: Sources,
    /// Whether any of that time is an estimate.
    pub is_estimated: bool,
    pub is_grouped: bool,
    /// The estimate for one.
    pub estimate: Estimate,
}

/// What the results of `--timings` say of the entries of one row.
#[derive(Clone, Copy, Default)]
struct RowMatch {
    has_match: bool,
    has_loose_match: bool,
    has_miss: bool,
}

/// Some entries that count, packed as rows. The lists are indexed by the handles of `calls`.
#[derive(Default)]
struct Block {
    calls: ChunkCalls,
    shares: Vec<Share>,
    stats: TallyStats,
}

/// What one entry adds to its row.
#[derive(Clone, Copy, Default)]
struct Share {
    line: u64,
    sums: RowSums,
    /// Its `row` is yet to be found.
    listed: Option<EqualCalls>,
    timings_match: Option<MatchQuality>,
}

/// What is needed to make a block, which any thread can do.
struct Packer<'a> {
    ledger: &'a Ledger,
    settlements: Vec<Settlement>,
    clock: Option<Clock<'a>>,
    /// The GPU whose estimates the listed calls have.
    model_gpu: Option<Gpu>,
    plan: &'a Plan,
    needs_flops: bool,
    needs_bytes: bool,
}

/// Adds the blocks to their rows, in order.
struct Grouper<'a> {
    rows: DistinctRows,
    grouped: Grouped,
    /// `None` unless times are taken from `--timings`.
    matches: Option<Vec<RowMatch>>,
    plan: &'a Plan,
    max_rows: u64,
}

/// Settles the entries, and sums those that count into rows. Their calls are listed if there is a
/// `model_gpu`. Call it in the run's thread pool.
pub fn group(
    ledger: &Ledger,
    plan: &Plan,
    timings: Option<Arc<Timings>>,
    model_gpu: Option<Gpu>,
    max_rows: u64,
) -> Result<Grouped, TallyError> {
    let (selection, symbols) = (&plan.selection, &**plan.symbols());
    let (has_timings, named_gpu) = (timings.is_some(), selection.gpu.as_ref());
    let clock = plan.needs_times.then_some(Clock {
        has_timings,
        named_gpu,
        gpu: plan.gpu.as_ref(),
        symbols,
    });
    let settlements = settle(ledger, clock, timings.as_deref(), symbols);
    // The timings may be as large as the ledger, and the rows can have their memory.
    drop(timings);
    let packer = Packer {
        ledger,
        settlements,
        clock,
        model_gpu,
        plan,
        needs_flops: selection.uses(&[RowValue::TotalFlops, RowValue::Share, RowValue::Gflops]),
        needs_bytes: selection.needs_bytes
            || selection.ranking.is_some_and(|it| it.by_time != ByTime::Never),
    };
    // Rows that show the sizes are about as many as the entries.
    let expected_rows = if plan.packing.holds_sizes { ledger.len() } else { 0 };
    let (rows, grouped) = (DistinctRows::with_room_for(expected_rows)?, Grouped::default());
    let matches = (has_timings && plan.needs_times).then(Vec::new);
    let mut grouper = Grouper { rows, grouped, matches, plan, max_rows };
    grouper.grouped.stats.has_only_results = counting::has_only_results(ledger.sources);

    // While one thread adds a round of blocks, the others pack the next.
    let ranges = block_ranges(ledger, plan);
    let (mut packed, mut spare): (Vec<Block>, Vec<Block>) = (Vec::new(), Vec::new());
    for round in ranges.chunks(2 * rayon::current_num_threads()).chain([&[][..]]) {
        spare.resize_with(round.len(), Block::default);
        let (added, next) = rayon::join(
            || packed.iter().try_for_each(|block| grouper.add(block)),
            || {
                spare
                    .par_iter_mut()
                    .zip(round)
                    .try_for_each(|(it, range)| packer.pack(range.clone(), it))
            },
        );
        added.and(next.map_err(TallyError::from))?;
        std::mem::swap(&mut packed, &mut spare);
    }
    Ok(grouper.finish())
}

/// Divides the entries into blocks. The calls of one block must come from one file, if that is used.
fn block_ranges(ledger: &Ledger, plan: &Plan) -> Vec<Range<usize>> {
    let (mut ranges, mut start) = (Vec::new(), 0);
    while start < ledger.len() {
        let mut end = ledger.len().min(start + BLOCK_ENTRIES);
        if plan.needs_file {
            let file = ledger.entry(start).file;
            end = (start..end).find(|&index| ledger.entry(index).file != file).unwrap_or(end);
        }
        ranges.push(std::mem::replace(&mut start, end)..end);
    }
    ranges
}

impl Packer<'_> {
    fn pack(&self, entries: Range<usize>, block: &mut Block) -> Result<(), Overflow> {
        let Block { calls, shares, stats } = block;
        calls.clear();
        shares.clear();
        *stats = TallyStats::default();
        let mut counted = Vec::with_capacity(entries.len());
        for index in entries {
            let recorded = self.ledger.entry(index);
            let Settlement { verdict, loan } =
                self.settlements.get(index).unwrap_or(&Settlement::NONE);
            let Some(entry) = verdict.apply(recorded) else {
                stats.add_set_aside(recorded.call.source, recorded.counts.records);
                continue;
            };
            calls.file = entry.file;
            calls.add(&entry.call, 0, self.plan);
            counted.push((index, entry, loan.as_ref()));
        }
        calls.pack(self.plan);
        for ((index, entry, loan), info) in counted.iter().zip(&calls.info) {
            // An overflow in a call that a condition drops is no error.
            shares.push(match info.is_kept? {
                true => self.share(*index, entry, *loan, stats)?,
                false => Share::default(),
            });
        }
        Ok(())
    }

    #[inline(always)]
    fn share(
        &self,
        index: usize,
        entry: &Entry,
        loan: Option<&BorrowedTime>,
        stats: &mut TallyStats,
    ) -> Result<Share, Overflow> {
        let (Entry { call, counts, line, .. }, symbols) = (entry, self.plan.symbols());
        let flops = if self.needs_flops { call.flops(symbols)? } else { 0 };
        let mut share = Share { line: *line, ..Share::default() };
        let sums = &mut share.sums;
        (sums.calls, sums.flops) = (counts.calls, checked_product(flops, counts.calls)?);
        if counts.calls > 0 {
            stats.counted_sources = stats.counted_sources | call.source.into();
        }
        if self.needs_bytes {
            sums.bytes = to_f64(call.bytes(symbols).ok().flatten().unwrap_or(0)) as f32;
            if (to_f64(flops) as f32) < THIN_INTENSITY * sums.bytes {
                stats.thin_calls = stats.thin_calls.saturating_add(counts.untimed_calls());
            }
        }
        let Some(clock) = self.clock else { return Ok(share) };
        let estimate = clock.estimate(call);
        sums.time = clock.time_of(entry, loan, estimate)?;
        sums.best = best_time(entry, loan).map(|nanoseconds| FastestCall { nanoseconds, flops });
        if !call.is_doubtful() {
            stats.untimed_calls =
                stats.untimed_calls.saturating_add(counts.calls - sums.time.calls);
        }
        share.timings_match = loan.and_then(|loan| loan.timings_match);
        if let Some(gpu) = &self.model_gpu
            && sums.time.calls > 0
        {
            let own = if counts.timed_calls > 0 { call.source.into() } else { Sources::default() };
            let lent = if counts.untimed_calls() > 0 { loan.map(|it| it.lenders) } else { None };
            let estimate = estimate.or_else(|| gpu.estimate(call, symbols));
            share.listed = estimate.filter(|it| it.nanoseconds > 0).map(|estimate| EqualCalls {
                entry: index as u32,
                row: 0,
                count: to_f64(sums.time.calls),
                nanoseconds: to_f64(sums.time.nanoseconds()),
                timed_by: own | lent.unwrap_or_default(),
                is_estimated: sums.time.of_kind(TimeKind::Estimated) > 0,
                is_grouped: call.is_grouped(),
                estimate,
            });
        }
        Ok(share)
    }
}

impl Grouper<'_> {
    fn add(&mut self, block: &Block) -> Result<(), TallyError> {
        self.grouped.stats.add(&block.stats);
        self.rows.store.attrs.start_chunk(&block.calls.attrs);
        let listed = &block.calls.by_partition[0];
        vector::widest(
            #[inline(always)]
            |simd| {
                for (i, &call) in listed.iter().enumerate() {
                    let guess = self.rows.look_ahead(simd, &block.calls, listed, i, drop);
                    self.add_entry(simd, block, call, guess)?;
                }
                Ok::<_, TallyError>(())
            },
        )?;
        match self.rows.store.len() as u64 > self.max_rows {
            true => Err(TallyError::MaxRows(self.max_rows)),
            false => Ok(()),
        }
    }

    #[inline(always)]
    fn add_entry(
        &mut self,
        simd: Simd,
        Block { calls, shares, .. }: &Block,
        call: HashedCall,
        guess: usize,
    ) -> Result<(), TallyError> {
        let handle = call.handle as usize;
        let (Self { rows, grouped, matches, plan, .. }, share) = (self, &shares[handle]);
        let row = if plan.selection.all_records {
            rows.store.lines.push(share.line);
            rows.store.push(calls, handle, plan)?
        } else {
            match rows.find(simd, calls, call, guess) {
                (attrs, Ok(row)) => {
                    rows.store.merge(row, attrs);
                    row
                }
                (_, Err(vacancy)) => rows.insert(vacancy, calls, handle, plan)?,
            }
        };
        grouped.totals.add(row, &share.sums)?;
        if let Some(&cell) = calls.sort_cells.get(handle) {
            grouped.totals.update_sort_cell(row, cell, plan.symbols());
        }
        grouped.calls.extend(share.listed.map(|calls| EqualCalls { row: row as u32, ..calls }));
        if let Some(matches) = matches {
            let matched = item(matches, row);
            matched.has_match |= share.timings_match.is_some();
            matched.has_loose_match |= share.timings_match > Some(MatchQuality::SameAsFarAsKnown);
            matched.has_miss |= share.timings_match.is_none();
        }
        Ok(())
    }

    fn finish(self) -> Grouped {
        let (mut grouped, mut matches) = (self.grouped, TimingMatches::default());
        for (row, matched) in self.matches.into_iter().flatten().enumerate() {
            let RowSums { best, time, .. } = grouped.totals.sums(row);
            matches.rows += 1;
            matches.loose += u64::from(matched.has_loose_match);
            matches.partial += u64::from(matched.has_match && matched.has_miss);
            matches.untimed += u64::from(best.is_none() && time.calls == time.estimated_calls);
        }
        (grouped.stats.matches, grouped.stats.has_mixed_types) =
            (matches, self.rows.store.has_mixed_types);
        Grouped { store: self.rows.store, ..grouped }
    }
}
