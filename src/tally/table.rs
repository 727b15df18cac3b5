//! The rows that had to wait for the end of the input: filtered, ranked and cut.

use super::ledger::Ledger;
use super::row::Known;
use super::set::KeySet;
use super::{Plan, Portion, Query, Ranking, Row};
use crate::gemm::{Cell, Overflow, RowValue};

pub struct Table {
    plan: Plan,
    keys: KeySet,
    ledger: Ledger,
    all_flops: u128,
    /// The rows that meet the conditions, in order, and how many of them are left by the cuts.
    order: Vec<usize>,
    len: usize,
    /// Whether rows were to be ranked by a column in which none has a value.
    pub lacks_ranks: bool,
}

impl Table {
    pub(super) fn new(keys: KeySet, ledger: Ledger, plan: &Plan) -> Result<Self, Overflow> {
        let rows = 0..ledger.len();
        let all_flops = sum(rows.clone().map(|row| ledger.sums(row).flops))?;
        if plan.query.uses(&[RowValue::TotalTime]) {
            rows.clone().try_for_each(|row| ledger.sums(row).total_time().map(|_| ()))?;
        }
        let is_kept = |&row: &usize| {
            plan.row_conditions.iter().all(|condition| {
                let cell = condition
                    .column
                    .row_value()
                    .map(|value| ledger.sums(row).cell(value, all_flops));
                cell.is_some_and(|cell| condition.holds_for(cell))
            })
        };
        let order: Vec<_> = rows.filter(is_kept).collect();
        let (plan, len) = (plan.clone(), order.len());
        let mut table = Self { plan, keys, ledger, all_flops, order, len, lacks_ranks: false };
        if let Some(ranking) = table.plan.query.ranking {
            table.rank(ranking)?;
        }
        Ok(table)
    }

    pub fn query(&self) -> &Query {
        &self.plan.query
    }

    pub fn len(&self) -> usize {
        self.len
    }

    /// The rows that were kept, in order.
    pub fn rows(&self) -> impl ExactSizeIterator<Item = Row<'_>> + Clone {
        self.uncut_rows().take(self.len)
    }

    /// Those and the rest of the ranking.
    pub fn uncut_rows(&self) -> impl ExactSizeIterator<Item = Row<'_>> + Clone {
        self.order.iter().map(|&row| Row {
            packing: &self.plan.packing,
            key: self.keys.get(row),
            known: Known::Sums { ledger: &self.ledger, row, all_flops: self.all_flops },
        })
    }

    /// The numbers that the kept rows had in order of appearance.
    pub(super) fn numbers(&self) -> &[usize] {
        &self.order[..self.len]
    }

    fn rank(&mut self, ranking: Ranking) -> Result<(), Overflow> {
        let rank_of = |row| match ranking.column.row_value() {
            // A share is rounded, and what it is made of is not.
            Some(RowValue::Share) => Cell::big(self.ledger.sums(row).flops),
            Some(value) => self.ledger.sums(row).cell(value, self.all_flops),
            None => self.ledger.rank(row),
        };
        let mut ranked: Vec<_> = self.order.iter().map(|&row| (rank_of(row), row)).collect();
        ranked.sort_by(|(a, _), (b, _)| b.rank(*a));
        self.lacks_ranks = ranked.first().is_some_and(|&(cell, _)| cell == Cell::Empty);
        if let Some(portion) = ranking.cover.filter(|_| !self.lacks_ranks) {
            let amounts = ranked.iter().map(|&(cell, _)| match cell {
                Cell::Big(amount) | Cell::Micros(amount) => amount.get(),
                _ => 0,
            });
            self.len = rows_to_cover(portion, amounts)?;
        }
        self.len = self.len.min(ranking.top.unwrap_or(usize::MAX));
        self.order = ranked.into_iter().map(|(_, row)| row).collect();
        Ok(())
    }
}

/// The length of the shortest run of rows that holds this portion of their total.
pub fn rows_to_cover(
    portion: Portion,
    amounts: impl Iterator<Item = u128> + Clone,
) -> Result<usize, Overflow> {
    let mut wanted = portion.of(sum(amounts.clone())?);
    let is_needed = |&amount: &u128| {
        let is_needed = wanted > 0;
        wanted = wanted.saturating_sub(amount);
        is_needed
    };
    Ok(amounts.take_while(is_needed).count())
}

fn sum(mut amounts: impl Iterator<Item = u128>) -> Result<u128, Overflow> {
    amounts.try_fold(0, u128::checked_add).ok_or(Overflow)
}
