//! What a run asks for: its columns, its conditions and its order.

use std::cmp::Ordering;
use std::sync::Arc;

use ahash::RandomState;

use super::key::Packing;
use super::{CaveatSet, Timings};
use crate::gemm::{AbsentStyle, Cell, Column, Gemm, RowValue, Source, Sources};

/// What makes two calls the same row.
#[derive(Clone)]
pub enum RowIdentity {
    /// Their cells in the query's columns.
    Cells,
    /// Every argument, and the source. No record is set aside, and a result never counts as a call.
    Record,
    /// The call that this makes of each.
    Fitted(Arc<Fit>),
}

pub type Fit = dyn Fn(&Gemm) -> (Gemm, CaveatSet) + Send + Sync;

#[derive(Clone)]
pub struct Query {
    pub identity: RowIdentity,
    pub columns: Vec<&'static Column>,
    pub absent: AbsentStyle,
    /// Whether every record gives a row.
    pub all_records: bool,
    pub conditions: Vec<Condition>,
    pub ranking: Option<Ranking>,
    pub timings: Option<Arc<Timings>>,
    /// Whether sums are to hold the bytes that a call moves.
    pub needs_bytes: bool,
}

impl Query {
    /// The distinct rows of these columns, in input order.
    pub fn distinct(columns: Vec<&'static Column>) -> Self {
        Self {
            identity: RowIdentity::Cells,
            columns,
            absent: AbsentStyle::AsStandIn,
            all_records: false,
            conditions: Vec::new(),
            ranking: None,
            timings: None,
            needs_bytes: false,
        }
    }

    /// The sums of each distinct record, with nothing yet chosen or merged.
    pub fn records() -> Self {
        Self { identity: RowIdentity::Record, ..Self::distinct(Column::list("count")) }
    }

    pub fn column_names(&self) -> Vec<&'static str> {
        self.columns.iter().map(|column| column.name).collect()
    }

    /// Every column that is shown, tested or sorted by.
    pub fn used_columns(&self) -> impl Iterator<Item = &'static Column> {
        let tested = self.conditions.iter().map(|condition| condition.column);
        self.columns.iter().copied().chain(tested).chain(self.ranking.map(|ranking| ranking.column))
    }

    pub fn uses(&self, values: &[RowValue]) -> bool {
        self.used_columns().filter_map(Column::row_value).any(|value| values.contains(&value))
    }

    /// Whether no row is known before the end of the input.
    pub fn needs_end_of_input(&self) -> bool {
        let is_tally =
            |column: &Column| column.row_value().is_some_and(|value| value != RowValue::Line);
        self.ranking.is_some() || self.used_columns().any(is_tally)
    }
}

#[derive(Clone)]
pub struct Condition {
    pub column: &'static Column,
    /// A cell matches if it compares in one of these ways with one of the values.
    pub orders: &'static [Ordering],
    pub values: Vec<Cell>,
    pub is_negated: bool,
}

impl Condition {
    pub fn holds_for(&self, cell: Cell) -> bool {
        let order =
            |&value: &Cell| if cell == value { Some(Ordering::Equal) } else { cell.compare(value) };
        self.values.iter().filter_map(order).any(|order| self.orders.contains(&order))
            != self.is_negated
    }
}

/// Largest first, with ties in input order.
#[derive(Clone, Copy)]
pub struct Ranking {
    pub column: &'static Column,
    pub cover: Option<Percentage>,
    pub top: Option<usize>,
}

/// A part of a whole, held exactly, so that a row on the border falls on the right side of it.
#[derive(Clone, Copy)]
pub struct Percentage(u64);

impl Percentage {
    const WHOLE: u128 = 1_000_000_000_000;

    /// Fails unless the percentage is above 0 and at most 100.
    pub fn from_percent(percent: f64) -> Option<Self> {
        let parts = (percent / 100.0 * Self::WHOLE as f64).round().max(1.0);
        (percent > 0.0 && percent <= 100.0).then_some(Self(parts as u64))
    }

    /// Rounded up.
    pub fn of(self, total: u128) -> u128 {
        let parts = u128::from(self.0);
        total / Self::WHOLE * parts + (total % Self::WHOLE * parts).div_ceil(Self::WHOLE)
    }
}

/// A query, with all that follows from it for each call.
#[derive(Clone)]
pub struct Plan {
    pub query: Query,
    pub(super) threads: usize,
    pub(super) partitions: usize,
    pub(super) packing: Packing,
    pub(super) call_conditions: Vec<Condition>,
    pub(super) row_conditions: Vec<Condition>,
    pub(super) needs_end_of_input: bool,
    pub(super) needs_flops: bool,
    /// Whether two of the sources read could log the same call.
    pub(super) needs_owners: bool,
    /// Whether the rows cannot tell which shapes have been seen, so that each call must.
    pub(super) lists_shapes: bool,
    /// Shared, since the workers hash the keys that the one set looks up.
    pub(super) hasher: RandomState,
}

/// One bin keeps up with so many workers on the most demanding log. More bins cost more turns.
const THREADS_PER_PARTITION: usize = 4;
const MAX_PARTITIONS: usize = 8;

impl Plan {
    pub fn new(query: Query, sources: Sources, threads: usize) -> Self {
        let (row_conditions, call_conditions): (Vec<_>, Vec<_>) = query
            .conditions
            .iter()
            .cloned()
            .partition(|condition| condition.column.row_value().is_some());
        let packing = Packing::new(&query.columns, query.absent);
        let read = Source::ALL.into_iter().filter(|&source| sources.has(source));
        let libraries: Vec<_> = read.filter_map(Source::shared_with).collect();
        let needs_owners = libraries.windows(2).any(|pair| pair[0] == pair[1])
            && !matches!(query.identity, RowIdentity::Record);
        let rows_hold_shapes = matches!(query.identity, RowIdentity::Cells)
            && packing.holds_shapes()
            && call_conditions.is_empty()
            && !query.all_records;
        let holds_sizes = packing.holds_sizes() || !matches!(query.identity, RowIdentity::Cells);
        let divides = holds_sizes && !query.all_records;
        Self {
            threads,
            partitions: if divides {
                (threads / THREADS_PER_PARTITION).clamp(1, MAX_PARTITIONS)
            } else {
                1
            },
            packing,
            call_conditions,
            row_conditions,
            needs_end_of_input: query.needs_end_of_input(),
            needs_flops: query.uses(&[RowValue::TotalFlops, RowValue::Share, RowValue::Gflops]),
            needs_owners,
            lists_shapes: needs_owners && !rows_hold_shapes,
            hasher: RandomState::new(),
            query,
        }
    }

    /// The results to take times from, unless rows leave before they could.
    pub(super) fn timings(&self) -> Option<&Timings> {
        self.query.timings.as_deref().filter(|_| self.needs_end_of_input)
    }

    pub(super) fn is_export(&self) -> bool {
        matches!(self.query.identity, RowIdentity::Fitted(_))
    }
}
