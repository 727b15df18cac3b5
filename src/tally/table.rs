//! The rows that were held until the end of the input: filtered, ranked and cut.

use std::cmp::Reverse;
use std::sync::Arc;

use rayon::slice::ParallelSliceMut;

use super::distinct::{RowRef, RowStore};
use super::grouping::{Grouped, group};
use super::stats::TallyStats;
use super::sums::RowTotals;
use super::{
    ByTime, EqualCalls, Ledger, Plan, Ranking, RowIdentity, RowSums, Selection, Tally, TallyError,
    TallyRow, Timings,
};
use crate::gemm::{Cell, Devices, Gemm, Gpu, Overflow, RowValue, SourceKind};

pub struct Table {
    plan: Plan,
    stores: Vec<RowStore>,
    /// The totals of the rows, which are then in one store. `None` if the query makes none.
    totals: Option<RowTotals>,
    /// The rows that meet the conditions, in order. `--top` and `--cover` leave the first `len`.
    order: Vec<RowRef>,
    len: usize,
    /// The calls of the rows that meet the conditions. See [`Selection::lists_calls`].
    pub calls: Vec<EqualCalls>,
    /// The GPU that their estimates are for. If [`Self::gpu`] is unknown, a typical one of its maker.
    pub model_gpu: Option<Gpu>,
    /// It is kept only if the selection is of records, or lists calls.
    pub ledger: Ledger,
    /// The selection's ranking, with the column that the input has decided on.
    pub ranking: Option<Ranking>,
    /// Whether the sort column is empty in every row.
    pub sort_column_is_empty: bool,
    pub stats: TallyStats,
}

impl Table {
    /// Call it in the run's thread pool. `devices` are those that the inputs and the timings
    /// name, and `has_traces` says that a trace is among them.
    pub fn new(
        Tally { held, stats }: Tally,
        selection: Selection,
        timings: Option<Arc<Timings>>,
        devices: &Devices,
        has_traces: bool,
        max_rows: u64,
    ) -> Result<Self, TallyError> {
        let mut table = Self {
            ranking: selection.ranking,
            plan: Plan::for_rows(selection, devices.gpu()),
            stores: Vec::new(),
            totals: None,
            order: Vec::new(),
            len: 0,
            calls: Vec::new(),
            model_gpu: None,
            ledger: Ledger::default(),
            sort_column_is_empty: false,
            stats,
        };
        let selection = &table.plan.selection;
        if let (None, Some(column)) = (table.plan.gpu, selection.column_that_needs_gpu()) {
            return Err(TallyError::NoGpu(column.name));
        } else if matches!(selection.identity, RowIdentity::Ledger) {
            return Ok(Self { ledger: held, ..table });
        } else if selection.needs_ledger() {
            if selection.lists_calls {
                table.model_gpu = table.plan.gpu.or_else(|| Some(devices.maker()?.typical_gpu()));
            }
            let Grouped { store, totals, stats, calls } =
                group(&held, &table.plan, timings, table.model_gpu, max_rows)?;
            table.ledger = if calls.is_empty() { Ledger::default() } else { held };
            table.order = (0..store.len() as u32).map(|row| RowRef { store: 0, row }).collect();
            (table.stores, table.totals) = (vec![store], Some(totals));
            (table.stats, table.calls) = (stats, calls);
            table.filter_and_rank(has_traces)?;
        } else {
            (table.len, table.stores, table.order) = (held.len(), held.stores, held.order);
        }
        if table.plan.is_export() {
            for at in &table.order[..table.len] {
                let caveats = table.stores[at.store as usize].caveats[at.row as usize];
                caveats.count_into(&mut table.stats.caveat_rows);
            }
        }
        Ok(table)
    }

    fn filter_and_rank(&mut self, has_traces: bool) -> Result<(), Overflow> {
        let mut order = std::mem::take(&mut self.order);
        for condition in &self.plan.selection.conditions {
            if let value @ Some(_) = condition.column.row_value() {
                order.retain(|&at| condition.holds_for(self.cell(at, value)));
            }
        }
        if order.len() < self.row_count() {
            self.calls.retain(|calls| order.binary_search_by_key(&calls.row, |at| at.row).is_ok());
        }
        self.len = order.len();
        if let Some(mut ranking) = self.ranking {
            let mut sources = self.stats.counted_sources.iter();
            let is_by_time = match ranking.by_time {
                ByTime::Never => false,
                ByTime::IfAllProfiled => sources.all(|it| it.kind() == SourceKind::Profiler),
                ByTime::IfTracedOrEstimated => has_traces || self.gpu().is_some(),
            };
            if is_by_time && self.total().time.calls > 0 {
                ranking = ranking.by_total_time();
            }
            self.ranking = Some(ranking);
            self.rank(&mut order, ranking)?;
        }
        self.order = order;
        Ok(())
    }

    pub fn selection(&self) -> &Selection {
        &self.plan.selection
    }

    /// The GPU that estimates are for: the user's, or else the one that the traces agree on.
    pub fn gpu(&self) -> Option<Gpu> {
        self.plan.gpu
    }

    /// The sums of all rows, before any row condition. They are 0 unless the query uses them.
    pub fn total(&self) -> RowSums {
        self.totals.as_ref().map(|totals| totals.all).unwrap_or_default()
    }

    /// The time of the rows that meet the conditions.
    pub fn kept_nanoseconds(&self) -> u128 {
        if self.order.len() == self.row_count() {
            return self.total().time.nanoseconds();
        }
        let sums = (0..self.order.len()).filter_map(|rank| self.row(rank).sums());
        sums.map(|sums| sums.time.nanoseconds()).sum()
    }

    /// One of `calls`, with the usual values for what its input leaves out.
    #[inline]
    pub fn call(&self, calls: &EqualCalls) -> Gemm {
        self.ledger.entry(calls.entry as usize).call.with_usual_layout()
    }

    /// The number of rows before any condition on their totals.
    pub fn row_count(&self) -> usize {
        self.stores.iter().map(RowStore::len).sum()
    }

    /// For each row's [index](TallyRow::index), its place in the ranking, if it meets the conditions.
    pub fn ranks(&self) -> Vec<Option<u32>> {
        let mut ranks = vec![None; self.row_count()];
        self.order.iter().zip(0..).for_each(|(at, rank)| ranks[at.row as usize] = Some(rank));
        ranks
    }

    pub fn len(&self) -> usize {
        self.len
    }

    pub fn rows(&self) -> impl Iterator<Item = TallyRow<'_>> {
        (0..self.len).map(|index| self.row(index))
    }

    /// The number of rows with those that `--top` and `--cover` cut, which [`Self::row`] gives too.
    pub fn len_before_cut(&self) -> usize {
        self.order.len()
    }

    #[inline(always)]
    pub fn row(&self, rank: usize) -> TallyRow<'_> {
        /// Ranked rows are scattered in memory, and most callers take them in order.
        const PREFETCH_DISTANCE: usize = 4;
        if let Some(later) = self.order.get(rank + PREFETCH_DISTANCE) {
            self.stores[later.store as usize].prefetch(later.row as usize);
            self.totals.iter().for_each(|totals| totals.prefetch(later.row as usize));
        }
        self.row_at(self.order[rank])
    }

    /// The row that has this [index](TallyRow::index). A pass in this order reads memory in order.
    #[inline(always)]
    pub fn row_by_index(&self, index: usize) -> TallyRow<'_> {
        self.row_at(RowRef { store: 0, row: index as u32 })
    }

    #[inline(always)]
    fn row_at(&self, at: RowRef) -> TallyRow<'_> {
        let (store, row) = (&self.stores[at.store as usize], at.row as usize);
        TallyRow {
            plan: &self.plan,
            key: store.keys.get(row),
            attrs: store.key_attrs(row),
            line: store.line(row),
            totals: self.totals.as_ref().map(|totals| (totals, row)),
        }
    }

    /// A per-row value or, for `None`, the largest cell of the row's calls in the sort column.
    #[inline]
    fn cell(&self, at: RowRef, value: Option<RowValue>) -> Cell {
        let row = at.row as usize;
        match (&self.totals, value) {
            (None, _) | (_, Some(RowValue::Line)) => {
                Cell::wide(self.stores[at.store as usize].line(row).into())
            }
            (Some(totals), Some(value)) => totals.cell(row, value),
            (Some(totals), None) => totals.sort_cell(row),
        }
    }

    fn rank(&mut self, order: &mut [RowRef], ranking: Ranking) -> Result<(), Overflow> {
        // A share is rounded, so rank by the exact sum instead.
        let exact = |value| match value {
            RowValue::Share => RowValue::TotalFlops,
            RowValue::TimeShare => RowValue::TotalTime,
            value => value,
        };
        let cell = |&at: &RowRef| self.cell(at, ranking.column.row_value().map(exact));
        if sort_by_amounts(order, cell).is_none() {
            order.sort_by_cached_key(|at| Reverse(cell(at).sort_key(self.plan.symbols())));
        }
        let sort_column_is_empty = order.first().map(cell) == Some(Cell::Empty);
        let amounts = order.iter().map(|at| match cell(at) {
            Cell::Wide(amount) | Cell::Micros(amount) => amount.get(),
            _ => 0,
        });
        let covering = match ranking.cover {
            Some(cover) if !sort_column_is_empty => cover.rows_to_cover(amounts)?,
            _ => self.len,
        };
        self.len = covering.min(ranking.top.unwrap_or(usize::MAX));
        self.sort_column_is_empty = sort_column_is_empty;
        Ok(())
    }
}

/// Puts the largest counts or times first, as plain integers, which is several times quicker than by
/// [`Cell::sort_key`]. `None` if a cell is of another kind or too large, and `order` is then unchanged.
fn sort_by_amounts(order: &mut [RowRef], cell: impl Fn(&RowRef) -> Cell + Sync) -> Option<()> {
    const MAX_RANK: u128 = u128::MAX >> u32::BITS;
    let key = |(position, at)| {
        let rank = match cell(at) {
            Cell::Empty => MAX_RANK,
            Cell::Wide(amount) | Cell::Micros(amount) => {
                (MAX_RANK - 1).checked_sub(amount.get())?
            }
            _ => return None,
        };
        Some(rank << u32::BITS | u128::from(u32::try_from(position).ok()?))
    };
    let mut keys = order.iter().enumerate().map(key).collect::<Option<Vec<_>>>()?;
    keys.par_sort_unstable();
    let sorted: Vec<_> = keys.into_iter().map(|key| order[key as u32 as usize]).collect();
    order.copy_from_slice(&sorted);
    Some(())
}
