//! The rows that were held until the end of the input: filtered, ranked and cut.

use std::cmp::Reverse;

use super::partition::RowStore;
use super::row::RowValues;
use super::stats::TallyStats;
use super::sums::{RowSums, checked_sum};
use super::{Partition, Plan, Ranking, Selection, TallyRow};
use crate::gemm::{Cell, Overflow, RowValue};

pub struct Table {
    plan: Plan,
    stores: Vec<RowStore>,
    all_flops: u128,
    /// The rows that meet the conditions, in order. `--top` and `--cover` leave the first `len`.
    order: Vec<RowRef>,
    len: usize,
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
    pub fn new(partitions: Vec<Partition>, plan: &Plan) -> Result<Self, Overflow> {
        let has_calls = partitions.iter().any(|partition| partition.stats.has_calls);
        let mut stats = TallyStats { has_calls, ..TallyStats::default() };
        let stores = partitions.into_iter().map(|partition| partition.finish(&mut stats, plan));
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
            all_flops: 0,
            order: Vec::new(),
            len: 0,
            sort_column_is_empty: false,
            stats,
        };
        if plan.needs_flops {
            table.all_flops = checked_sum(order.iter().map(|&at| table.sums(at).flops))?;
        }
        if plan.selection.uses(&[RowValue::TotalTime]) {
            order.iter().try_for_each(|&at| table.sums(at).total_time().map(drop))?;
        }
        for condition in &plan.row_conditions {
            order.retain(|&at| condition.holds_for(table.cell(at, condition.column.row_value())));
        }
        table.len = order.len();
        if let Some(ranking) = plan.selection.ranking {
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
        let at = self.order[index];
        let (store, row) = (&self.stores[at.store as usize], at.row as usize);
        TallyRow {
            plan: &self.plan,
            key: store.keys.get(row),
            attrs: store.attrs.key(store.row_attrs[row]),
            values: RowValues::Totals { totals: &store.totals, row, all_flops: self.all_flops },
        }
    }

    #[inline]
    fn sums(&self, at: RowRef) -> RowSums {
        self.stores[at.store as usize].totals.sums(at.row as usize)
    }

    /// A per-row value or, for `None`, the largest cell of the row's calls in the sort column.
    fn cell(&self, at: RowRef, value: Option<RowValue>) -> Cell {
        let sort_cell = || self.stores[at.store as usize].totals.sort_cell(at.row as usize);
        value.map_or_else(sort_cell, |value| self.sums(at).cell(value, self.all_flops))
    }

    fn rank(&mut self, order: &mut [RowRef], ranking: Ranking) -> Result<(), Overflow> {
        // A share is rounded, so rank by the exact FLOP count instead.
        let exact = |value| if value == RowValue::Share { RowValue::TotalFlops } else { value };
        let cell = |&at: &RowRef| self.cell(at, ranking.column.row_value().map(exact));
        order.sort_by_cached_key(|at| Reverse(cell(at).sort_key(self.plan.symbols())));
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
