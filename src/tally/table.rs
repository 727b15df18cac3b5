//! The rows that had to wait for the end of the input: filtered, ranked and cut.

use super::partition::RowStore;
use super::row::RowSummary;
use super::sums::RowSums;
use super::{CaveatSet, Percentage, Plan, Query, Ranking, TallyRow};
use crate::gemm::{Cell, Overflow, RowValue};

pub struct Table {
    plan: Plan,
    stores: Vec<RowStore>,
    all_flops: u128,
    /// The rows that meet the conditions, in order, and how many of them are left by the cuts.
    order: Vec<RowRef>,
    len: usize,
    /// Whether rows were to be ranked by a column in which none has a value.
    pub lacks_ranks: bool,
}

#[derive(Clone, Copy)]
struct RowRef {
    store: u32,
    row: u32,
}

impl Table {
    pub(super) fn new(stores: Vec<RowStore>, plan: &Plan) -> Result<Self, Overflow> {
        let places = |(store, own): (u32, &RowStore)| {
            (0..own.totals.len() as u32).map(move |row| RowRef { store, row })
        };
        let mut order: Vec<_> = (0..).zip(&stores).flat_map(places).collect();
        if stores.len() > 1 {
            order.sort_by_key(|place| stores[place.store as usize].first_calls[place.row as usize]);
        }
        let mut table = Self {
            plan: plan.clone(),
            stores,
            all_flops: 0,
            order: Vec::new(),
            len: 0,
            lacks_ranks: false,
        };
        if plan.needs_flops {
            table.all_flops = sum(order.iter().map(|&place| table.sums(place).flops))?;
        }
        if plan.query.uses(&[RowValue::TotalTime]) {
            order.iter().try_for_each(|&place| table.sums(place).total_time().map(|_| ()))?;
        }
        for condition in &plan.row_conditions {
            let cell = |place| {
                condition
                    .column
                    .row_value()
                    .map(|value| table.sums(place).cell(value, table.all_flops))
            };
            order.retain(|&place| cell(place).is_some_and(|cell| condition.holds_for(cell)));
        }
        (table.len, table.order) = (order.len(), order);
        if let Some(ranking) = plan.query.ranking {
            table.rank(ranking)?;
        }
        Ok(table)
    }

    pub fn query(&self) -> &Query {
        &self.plan.query
    }

    /// How many threads the run was given.
    pub fn threads(&self) -> usize {
        self.plan.threads
    }

    pub fn len(&self) -> usize {
        self.len
    }

    /// The rows that were kept, in order.
    pub fn rows(&self) -> impl Iterator<Item = TallyRow<'_>> {
        self.rows_from(0)
    }

    pub fn rows_from(&self, start: usize) -> impl Iterator<Item = TallyRow<'_>> {
        self.order[start..self.len].iter().map(|&place| self.row(place))
    }

    /// Also those that `--top` and `--cover` have cut.
    pub fn uncut_rows(&self) -> impl Iterator<Item = TallyRow<'_>> {
        self.order.iter().map(|&place| self.row(place))
    }

    /// Those of each row that was kept, if calls were fitted.
    pub(super) fn caveats(&self) -> impl Iterator<Item = CaveatSet> {
        let kept = if self.plan.is_export() { &self.order[..self.len] } else { &[] };
        kept.iter().map(|place| self.stores[place.store as usize].caveats[place.row as usize])
    }

    #[inline]
    fn row(&self, RowRef { store, row }: RowRef) -> TallyRow<'_> {
        let (RowStore { keys, attrs, row_attrs, totals, .. }, row) =
            (&self.stores[store as usize], row as usize);
        TallyRow {
            packing: &self.plan.packing,
            key: keys.get(row),
            attrs_id: attrs.packed(row_attrs[row]),
            known: RowSummary::RowSums { totals, row, all_flops: self.all_flops },
        }
    }

    #[inline]
    fn sums(&self, place: RowRef) -> RowSums {
        self.stores[place.store as usize].totals.sums(place.row as usize)
    }

    fn rank(&mut self, ranking: Ranking) -> Result<(), Overflow> {
        let rank_of = |place: RowRef| match ranking.column.row_value() {
            // A share is rounded, and what it is made of is not.
            Some(RowValue::Share) => Cell::wide(self.sums(place).flops),
            Some(value) => self.sums(place).cell(value, self.all_flops),
            None => self.stores[place.store as usize].totals.rank(place.row as usize),
        };
        let mut ranked: Vec<_> = self.order.iter().map(|&place| (rank_of(place), place)).collect();
        ranked.sort_by(|(a, _), (b, _)| b.rank(*a));
        self.lacks_ranks = ranked.first().is_some_and(|&(cell, _)| cell == Cell::Empty);
        if let Some(portion) = ranking.cover.filter(|_| !self.lacks_ranks) {
            let summed_counts = ranked.iter().map(|&(cell, _)| match cell {
                Cell::Wide(counts) | Cell::Micros(counts) => counts.get(),
                _ => 0,
            });
            self.len = rows_to_cover(portion, summed_counts)?;
        }
        self.len = self.len.min(ranking.top.unwrap_or(usize::MAX));
        self.order = ranked.into_iter().map(|(_, row)| row).collect();
        Ok(())
    }
}

/// The length of the shortest run of rows that holds this portion of their total.
pub fn rows_to_cover(
    portion: Percentage,
    summed_counts: impl Iterator<Item = u128> + Clone,
) -> Result<usize, Overflow> {
    let mut wanted = portion.of(sum(summed_counts.clone())?);
    let is_needed = |&counts: &u128| {
        let is_needed = wanted > 0;
        wanted = wanted.saturating_sub(counts);
        is_needed
    };
    Ok(summed_counts.take_while(is_needed).count())
}

fn sum(mut summed_counts: impl Iterator<Item = u128>) -> Result<u128, Overflow> {
    summed_counts.try_fold(0, u128::checked_add).ok_or(Overflow)
}
