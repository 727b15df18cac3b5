//! The rows that a query asks for: their columns, conditions and order.

use std::sync::Arc;

use ahash::AHashSet;

use super::{CaveatSet, Condition};
use crate::gemm::{
    AbsentStyle, Attr, Buckets, Column, Content, Gemm, Gpu, Overflow, RowValue, Scalar, Symbols,
};

#[derive(Clone)]
pub struct Selection {
    pub identity: RowIdentity,
    pub columns: Vec<&'static Column>,
    pub absent: AbsentStyle,
    /// Whether every record gives a row, repeats included.
    pub all_records: bool,
    /// How calls are rounded for their row. Conditions, counting and totals see them as they ran.
    pub buckets: Buckets,
    pub conditions: Vec<Condition>,
    pub ranking: Option<Ranking>,
    /// The alphas and betas that the records of `--timings` have, if that was given.
    pub timed_scalars: Option<Arc<AHashSet<Scalar>>>,
    /// The GPU that the user named. Without it, the traces may name one.
    pub gpu: Option<Gpu>,
    /// Whether the table lists each row's distinct calls, if there is a GPU to estimate them for. Only a
    /// report does so.
    pub lists_calls: bool,
    /// Whether each row stores the memory traffic of its first call.
    pub needs_bytes: bool,
    /// Whether rows are held for the final table, even if they could be printed as they come.
    pub holds_rows: bool,
    /// The table that the symbols of the conditions, the timings and the rows refer to.
    pub symbols: Arc<Symbols>,
}

/// What makes two calls the same row.
#[derive(Clone)]
pub enum RowIdentity {
    /// Equal cells in the selected columns.
    Cells,
    /// No rows are made: the query is for the [`Ledger`](super::Ledger) itself.
    Ledger,
    /// Equal calls after this function has fitted them to an export's target.
    Fitted(Arc<Fit>),
}

/// Fits logged calls to an export's target, and appends them to the list.
pub type Fit = dyn Fn(&[Gemm], &mut Vec<FittedCall>) + Send + Sync;

/// A call as an export will write it.
pub struct FittedCall {
    pub call: Gemm,
    pub caveats: CaveatSet,
    /// The export cannot take the call. It is still a row, to be ranked and counted.
    pub is_left_out: bool,
}

impl Selection {
    /// The distinct rows of these columns, in input order.
    pub fn distinct(columns: Vec<&'static Column>) -> Self {
        Self {
            identity: RowIdentity::Cells,
            columns,
            absent: AbsentStyle::AsStandIn,
            all_records: false,
            buckets: Buckets::default(),
            conditions: Vec::new(),
            ranking: None,
            timed_scalars: None,
            gpu: None,
            lists_calls: false,
            needs_bytes: false,
            holds_rows: false,
            symbols: Arc::default(),
        }
    }

    /// The counts of each distinct record, with nothing filtered or merged.
    pub fn records() -> Self {
        Self { identity: RowIdentity::Ledger, ..Self::distinct(Vec::new()) }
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

    pub fn uses_kernel(&self) -> bool {
        self.used_columns().any(|column| matches!(column.content, Content::Attr(Attr::Kernel)))
    }

    pub fn uses_file(&self) -> bool {
        self.used_columns().any(|column| matches!(column.content, Content::File))
    }

    /// The first column that cannot be filled without a GPU.
    pub fn column_that_needs_gpu(&self) -> Option<&'static Column> {
        self.used_columns().find(|column| column.needs_gpu())
    }

    pub fn makes_totals(&self) -> bool {
        let mut values = self.used_columns().filter_map(Column::row_value);
        self.ranking.is_some() || values.any(|value| value != RowValue::Line)
    }

    /// Whether the rows depend on what only the end of the input settles: the totals, or the GPU that
    /// the traces name.
    pub(super) fn needs_ledger(&self) -> bool {
        matches!(self.identity, RowIdentity::Ledger)
            || self.makes_totals()
            || (self.gpu.is_none() && self.column_that_needs_gpu().is_some())
    }

    pub(super) fn needs_times(&self) -> bool {
        self.uses(&RowValue::OF_TIME) || self.ranking.is_some_and(|it| it.by_time != ByTime::Never)
    }
}

/// Sorts rows in descending order, ties in input order, and then applies `--cover` and `--top`.
#[derive(Clone, Copy)]
pub struct Ranking {
    pub column: &'static Column,
    pub by_time: ByTime,
    pub cover: Option<Percentage>,
    pub top: Option<usize>,
}

/// When `total_us` replaces the column of a ranking, provided that some call has a time.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum ByTime {
    Never,
    /// If all the calls that count are a profiler's.
    IfAllProfiled,
    /// If a trace was read, or the GPU is known.
    IfTracedOrEstimated,
}

impl Ranking {
    /// The ranking when no column is named: by FLOPs, unless the input turns out to have times.
    pub fn by_default(by_time: ByTime) -> Self {
        Self { column: Column::list("total_flops")[0], by_time, cover: None, top: None }
    }

    pub fn by_total_time(self) -> Self {
        Self { column: Column::list("total_us")[0], by_time: ByTime::Never, ..self }
    }
}

/// A percentage in fixed point, so that rounding cannot move a row across the `--cover` border.
#[derive(Clone, Copy)]
pub struct Percentage(u64);

impl Percentage {
    const WHOLE: u128 = 1_000_000_000_000;

    /// Returns `None` unless the percentage is above 0 and at most 100.
    pub fn new(percent: f64) -> Option<Self> {
        let parts = (percent / 100.0 * Self::WHOLE as f64).round().max(1.0);
        (percent > 0.0 && percent <= 100.0).then_some(Self(parts as u64))
    }

    /// How many of the first `amounts` it takes to reach this percentage of their sum.
    pub fn rows_to_cover(
        self,
        amounts: impl Iterator<Item = u128> + Clone,
    ) -> Result<usize, Overflow> {
        let total = amounts.clone().try_fold(0, u128::checked_add).ok_or(Overflow)?;
        let parts = u128::from(self.0);
        let mut wanted =
            total / Self::WHOLE * parts + (total % Self::WHOLE * parts).div_ceil(Self::WHOLE);
        let is_needed = |&amount: &u128| {
            let is_needed = wanted > 0;
            wanted = wanted.saturating_sub(amount);
            is_needed
        };
        Ok(amounts.take_while(is_needed).count())
    }
}
