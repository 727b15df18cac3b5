//! The sums of every row. Each call lands on a row at random, so what it must touch is kept small,
//! and what few logs or queries have is kept apart.

use ahash::AHashMap;

use super::Plan;
use super::sums::{Amount, Sums, Timed, add_product};
use crate::gemm::{Cell, Gemm, Int, Overflow, Source};
use crate::vector;

/// What a row needs to know of one record.
#[derive(Clone, Copy)]
pub struct Weight {
    count: u64,
    flops: u128,
    bytes: f32,
    nanoseconds: Int,
    is_own_time: bool,
}

impl Weight {
    pub const NONE: Self =
        Self { count: 0, flops: 0, bytes: 0.0, nanoseconds: Int::UNKNOWN, is_own_time: false };

    #[inline(always)]
    pub fn of(gemm: &Gemm, plan: &Plan) -> Result<Self, Overflow> {
        let bytes = || gemm.bytes().ok().flatten().unwrap_or(0) as f32;
        Ok(Self {
            count: gemm.count,
            flops: if plan.needs_flops { gemm.flops()? } else { 0 },
            bytes: if plan.query.needs_bytes { bytes() } else { 0.0 },
            nanoseconds: gemm.nanoseconds,
            is_own_time: gemm.source == Source::Mkl,
        })
    }

    #[inline(always)]
    pub fn times(&self, records: u32) -> Result<Amount, Overflow> {
        let calls = u128::from(self.count) * u128::from(records);
        let mut amount = Amount { records: records.into(), calls, ..Amount::default() };
        if let Some(timed) = Timed::new(self.nanoseconds, 0).filter(|_| self.is_own_time) {
            amount.timed_calls = calls;
            amount.own_nanoseconds = add_product(0, timed.nanoseconds.into(), calls)?;
        }
        Ok(amount)
    }
}

#[derive(Default)]
pub struct Ledger {
    counts: Vec<Counts>,
    times: AHashMap<usize, Times>,
    /// For each row, with `--all`.
    lines: Vec<u64>,
    /// For each row, the largest of its calls' cells, if rows are sorted by a column of the call.
    ranks: Vec<Cell>,
    /// The operations of each row's first record, for as long as all records are results.
    measured_flops: Vec<u128>,
}

#[derive(Clone, Copy)]
struct Counts {
    calls: u128,
    flops: u128,
    records: u64,
    bytes: f32,
}

#[derive(Clone, Copy, Default)]
struct Times {
    best: Option<Timed>,
    timed_calls: u128,
    own_nanoseconds: u128,
}

impl Ledger {
    pub fn len(&self) -> usize {
        self.counts.len()
    }

    #[inline(always)]
    pub fn start_row(&mut self, first: &Weight, line: Option<u64>, has_calls: bool) {
        self.counts.push(Counts { calls: 0, flops: 0, records: 0, bytes: first.bytes });
        self.lines.extend(line);
        self.measured_flops.extend((!has_calls).then_some(first.flops));
    }

    #[inline(always)]
    pub fn prefetch(&self, row: usize) {
        vector::prefetch(&self.counts, row);
    }

    #[inline(always)]
    pub fn add(&mut self, row: usize, weight: &Weight, amount: Amount) -> Result<(), Overflow> {
        let counts = &mut self.counts[row];
        counts.calls = counts.calls.checked_add(amount.calls).ok_or(Overflow)?;
        counts.records = counts.records.saturating_add(amount.records);
        if weight.flops > 0 {
            counts.flops = add_product(counts.flops, weight.flops, amount.calls)?;
        }
        Timed::new(weight.nanoseconds, weight.flops)
            .map_or(Ok(()), |timed| self.add_time(row, timed, amount))
    }

    #[inline(never)]
    fn add_time(&mut self, row: usize, timed: Timed, amount: Amount) -> Result<(), Overflow> {
        let times = self.times.entry(row).or_default();
        timed.offer_to(&mut times.best);
        times.timed_calls += amount.timed_calls;
        times.own_nanoseconds = add_product(times.own_nanoseconds, amount.own_nanoseconds, 1)?;
        Ok(())
    }

    /// Replaces any time that the row's own records gave for one call.
    pub fn set_best(&mut self, row: usize, best: Timed) {
        self.times.entry(row).or_default().best = Some(best);
    }

    /// The row's first cell comes straight after [`Ledger::start_row`].
    pub fn offer_rank(&mut self, row: usize, cell: Cell) {
        match self.ranks.get_mut(row) {
            Some(rank) if cell != *rank && cell.rank(*rank).is_gt() => *rank = cell,
            Some(_) => {}
            None => self.ranks.push(cell),
        }
    }

    pub fn rank(&self, row: usize) -> Cell {
        self.ranks[row]
    }

    /// For an input that holds measurements, and no call.
    pub fn count_each_once(&mut self) {
        for (row, (counts, &flops)) in self.counts.iter_mut().zip(&self.measured_flops).enumerate()
        {
            let best = self.times.get(&row).and_then(|times| times.best);
            (counts.calls, counts.flops) = (1, best.map_or(flops, |best| best.flops));
        }
    }

    #[inline]
    pub fn sums(&self, row: usize) -> Sums {
        let Counts { calls, flops, records, bytes } = self.counts[row];
        let Times { best, timed_calls, own_nanoseconds } =
            self.times.get(&row).copied().unwrap_or_default();
        let amount = Amount { records, calls, timed_calls, own_nanoseconds };
        Sums { amount, flops, best, bytes, line: self.lines.get(row).copied().unwrap_or(0) }
    }
}
