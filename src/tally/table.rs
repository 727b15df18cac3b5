//! The rows that had to wait for the end of the input: filtered, ranked and cut.

use super::row::Known;
use super::set::KeySet;
use super::sums::Sums;
use super::{Plan, Portion, Query, Ranking, Row};
use crate::gemm::{Cell, Overflow, RowValue};

pub struct Table {
    plan: Plan,
    keys: KeySet,
    sums: Vec<Sums>,
    all_flops: u128,
    /// The rows to print, in order.
    pub(super) rows: Vec<usize>,
    /// Whether rows were to be ranked by a column in which none has a value.
    pub lacks_ranks: bool,
}

impl Table {
    pub(super) fn new(keys: KeySet, sums: Vec<Sums>, plan: &Plan) -> Result<Self, Overflow> {
        let all_flops = sum(sums.iter().map(|row| row.flops))?;
        if plan.query.uses(&[RowValue::TotalTime]) {
            sums.iter().try_for_each(|row| row.total_time().map(|_| ()))?;
        }
        let is_kept = |row: &Sums| {
            plan.row_conditions.iter().all(|condition| {
                condition
                    .column
                    .row_value()
                    .is_some_and(|value| condition.holds_for(row.cell(value, all_flops)))
            })
        };
        let rows = (0..sums.len()).filter(|&row| is_kept(&sums[row])).collect();
        let mut table =
            Self { plan: plan.clone(), keys, sums, all_flops, rows, lacks_ranks: false };
        if let Some(ranking) = plan.query.ranking {
            table.rank(ranking)?;
        }
        Ok(table)
    }

    pub fn query(&self) -> &Query {
        &self.plan.query
    }

    pub fn len(&self) -> usize {
        self.rows.len()
    }

    /// The rows that were kept, in order.
    pub fn rows(&self) -> impl ExactSizeIterator<Item = Row<'_>> + Clone {
        self.rows.iter().map(|&row| Row {
            packing: &self.plan.packing,
            key: self.keys.get(row),
            known: Known::Sums(&self.sums[row], self.all_flops),
        })
    }

    fn rank(&mut self, ranking: Ranking) -> Result<(), Overflow> {
        let rank_of = |row: &Sums| match ranking.column.row_value() {
            // A share is rounded, and what it is made of is not.
            Some(RowValue::Share) => Cell::big(row.flops),
            Some(value) => row.cell(value, self.all_flops),
            None => row.rank,
        };
        let mut ranked: Vec<_> =
            self.rows.iter().map(|&row| (rank_of(&self.sums[row]), row)).collect();
        ranked.sort_by(|(a, _), (b, _)| b.rank(*a));
        self.lacks_ranks = ranked.first().is_some_and(|&(cell, _)| cell == Cell::Empty);
        if let Some(portion) = ranking.cover.filter(|_| !self.lacks_ranks) {
            ranked.truncate(rows_to_cover(portion, ranked.iter().map(|&(cell, _)| cell))?);
        }
        self.rows = ranked
            .into_iter()
            .take(ranking.top.unwrap_or(usize::MAX))
            .map(|(_, row)| row)
            .collect();
        Ok(())
    }
}

/// The length of the shortest run of rows that holds this portion of their total.
fn rows_to_cover(
    portion: Portion,
    cells: impl Iterator<Item = Cell> + Clone,
) -> Result<usize, Overflow> {
    let amounts = cells.map(|cell| match cell {
        Cell::Big(amount) | Cell::Micros(amount) => amount.get(),
        _ => 0,
    });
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
