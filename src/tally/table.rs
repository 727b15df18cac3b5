//! The rows that were held until the end of the input: filtered, ranked and cut.

use std::cmp::Reverse;

use super::partition::RowStore;
use super::row::RowValues;
use super::stats::TallyStats;
use super::sums::{GrandTotals, RowSums, checked_sum};
use super::{Member, Partition, Plan, Ranking, Selection, TallyError, TallyRow, TimeSums};
use crate::gemm::{Cell, Gpu, Overflow, RowValue};

pub struct Table {
    plan: Plan,
    stores: Vec<RowStore>,
    all: GrandTotals,
    /// The rows that meet the conditions, in order. `--top` and `--cover` leave the first `len`.
    order: Vec<RowRef>,
    len: usize,
    /// The selection's ranking, with the column that the input has decided on.
    pub ranking: Option<Ranking>,
    /// The GPU that estimates are for: the user's, or else the one that the traces agree on.
    pub gpu: Option<Gpu>,
    /// Whether the sort column is empty in every row.
    pub sort_column_is_empty: bool,
    pub stats: TallyStats,
}

#[derive(Clone, Copy)]
struct RowRef {
    store: u32,
    row: u32,
}

impl Table {
    pub fn new(
        partitions: Vec<Partition>,
        traced_gpu: Option<Gpu>,
        plan: &Plan,
    ) -> Result<Self, TallyError> {
        let gpu = plan.gpu(traced_gpu)?;
        let has_calls = partitions.iter().any(|partition| partition.stats.has_calls);
        let mut stats = TallyStats { has_calls, ..TallyStats::default() };
        let stores = partitions
            .into_iter()
            .map(|partition| partition.finish(&mut stats, gpu.as_ref(), plan));
        let stores: Vec<_> = stores.collect::<Result<_, _>>()?;
        let row_refs = |(store, rows): (u32, &RowStore)| {
            (0..rows.totals.len() as u32).map(move |row| RowRef { store, row })
        };
        let mut order: Vec<_> = (0..).zip(&stores).flat_map(row_refs).collect();
        if stores.len() > 1 {
            order.sort_by_key(|at| stores[at.store as usize].first_calls[at.row as usize]);
        }
        let mut table = Self {
            plan: plan.clone(),
            stores,
            all: GrandTotals::default(),
            ranking: plan.selection.ranking,
            gpu,
            order: Vec::new(),
            len: 0,
            sort_column_is_empty: false,
            stats,
        };
        if plan.needs_flops {
            table.all.flops = checked_sum(order.iter().map(|&at| table.sums(at).flops))?;
        }
        let awaits_times = |ranking: &Ranking| ranking.awaits_times && !table.stats.has_logs;
        if plan.sums_every_time || table.ranking.as_ref().is_some_and(awaits_times) {
            let mut time = TimeSums::default();
            order.iter().try_for_each(|&at| time.add(table.sums(at).time))?;
            if let Some(Ranking { cover, top, .. }) = table.ranking.filter(awaits_times) {
                table.ranking = Some(Ranking::by_default(time.calls > 0, cover, top));
            }
            table.all.time = time;
        }
        for condition in &plan.row_conditions {
            order.retain(|&at| condition.holds_for(table.cell(at, condition.column.row_value())));
        }
        table.len = order.len();
        if let Some(ranking) = table.ranking {
            table.rank(&mut order, ranking)?;
        }
        for at in order[..table.len].iter().filter(|_| plan.is_export()) {
            table.stores[at.store as usize].caveats[at.row as usize]
                .count_into(&mut table.stats.caveat_rows);
        }
        Ok(Self { order, ..table })
    }

    pub fn selection(&self) -> &Selection {
        &self.plan.selection
    }

    /// The time of all rows, before any row condition. It is 0 unless the selection uses times.
    pub fn time(&self) -> TimeSums {
        self.all.time
    }

    /// The calls of all rows, before any row condition.
    pub fn calls(&self) -> u128 {
        let calls = self.stores.iter().flat_map(|store| {
            (0..store.totals.len()).map(|row| store.totals.sums(row).counts.calls)
        });
        calls.fold(0, u128::saturating_add)
    }

    /// The distinct calls of [`Self::rows_before_cut`], each with the index of its row there, in
    /// the order of the rows. See [`Selection::lists_members`].
    pub fn members(&self) -> Vec<(usize, &Member)> {
        let mut indexes: Vec<_> =
            self.stores.iter().map(|store| vec![None; store.totals.len()]).collect();
        for (index, at) in self.order.iter().enumerate() {
            indexes[at.store as usize][at.row as usize] = Some(index);
        }
        let stores = self.stores.iter().zip(&indexes);
        let members = stores.flat_map(|(store, indexes)| {
            store.members.iter().filter_map(|member| Some((indexes[member.row]?, member)))
        });
        let mut members: Vec<_> = members.collect();
        members.sort_by_key(|&(index, _)| index);
        members
    }

    pub fn len(&self) -> usize {
        self.len
    }

    pub fn rows(&self) -> impl Iterator<Item = TallyRow<'_>> {
        (0..self.len).map(|index| self.row(index))
    }

    /// Like `rows`, but includes the rows that `--top` and `--cover` cut.
    pub fn rows_before_cut(&self) -> impl Iterator<Item = TallyRow<'_>> {
        (0..self.order.len()).map(|index| self.row(index))
    }

    #[inline]
    pub fn row(&self, index: usize) -> TallyRow<'_> {
        /// Ranked rows are scattered in memory, and most callers take them in order.
        const PREFETCH_DISTANCE: usize = 4;
        if let Some(later) = self.order.get(index + PREFETCH_DISTANCE) {
            self.stores[later.store as usize].prefetch(later.row as usize);
        }
        let at = self.order[index];
        let (store, row) = (&self.stores[at.store as usize], at.row as usize);
        TallyRow {
            plan: &self.plan,
            key: store.keys.get(row),
            attrs: store.attrs.key(store.row_attrs[row]),
            values: RowValues::Totals { totals: &store.totals, row, all: &self.all },
        }
    }

    #[inline]
    fn sums(&self, at: RowRef) -> RowSums {
        self.stores[at.store as usize].totals.sums(at.row as usize)
    }

    /// A per-row value or, for `None`, the largest cell of the row's calls in the sort column.
    fn cell(&self, at: RowRef, value: Option<RowValue>) -> Cell {
        let sort_cell = || self.stores[at.store as usize].totals.sort_cell(at.row as usize);
        value.map_or_else(sort_cell, |value| self.sums(at).cell(value, &self.all))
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
        let covering = ranking
            .cover
            .filter(|_| !sort_column_is_empty)
            .map(|cover| cover.rows_to_cover(amounts));
        self.len = covering.transpose()?.unwrap_or(self.len).min(ranking.top.unwrap_or(usize::MAX));
        self.sort_column_is_empty = sort_column_is_empty;
        Ok(())
    }
}

/// Puts the largest counts or times first, as plain integers, which is several times quicker than by
/// [`Cell::sort_key`]. `None` if a cell is of another kind or too large, and `order` is then unchanged.
fn sort_by_amounts(order: &mut [RowRef], cell: impl Fn(&RowRef) -> Cell) -> Option<()> {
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
    keys.sort_unstable();
    let sorted: Vec<_> = keys.into_iter().map(|key| order[key as u32 as usize]).collect();
    order.copy_from_slice(&sorted);
    Some(())
}
