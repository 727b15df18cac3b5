//! A [`Selection`] and the settings derived from it, computed once per run.

use std::sync::Arc;

use ahash::{AHashSet, RandomState};

use super::packing::Packing;
use super::{Condition, RowIdentity, Selection, Timings};
use crate::gemm::{RowValue, Source, Sources, Symbols};

#[derive(Clone)]
pub struct Plan {
    pub selection: Selection,
    pub(super) partitions: usize,
    pub(super) packing: Packing,
    pub(super) call_conditions: Vec<Condition>,
    pub(super) row_conditions: Vec<Condition>,
    pub(super) needs_end_of_input: bool,
    pub(super) needs_flops: bool,
    /// Whether two of the sources that are read could log the same call.
    pub(super) needs_owners: bool,
    /// Whether each call carries its shape, because the stored keys do not give every shape seen.
    pub(super) lists_shapes: bool,
    /// The workers hash the keys that the partitions look up, so all share one hasher.
    pub(super) hasher: RandomState,
}

/// One partition keeps up with this many workers on the most demanding log.
const THREADS_PER_PARTITION: usize = 4;
/// Every chunk visits every partition, so each further one costs scheduling.
const MAX_PARTITIONS: usize = 8;

impl Plan {
    pub fn new(selection: Selection, sources: Sources, threads: usize) -> Self {
        let conditions = selection.conditions.iter().cloned();
        let (row_conditions, call_conditions): (Vec<_>, Vec<_>) =
            conditions.partition(|condition| condition.column.row_value().is_some());
        let packing = Packing::new(&selection.columns, selection.absent);
        let mut libraries = AHashSet::new();
        let read = Source::all().filter(|&source| sources.has(source));
        let needs_owners =
            read.filter_map(|source| source.spec().library).any(|lib| !libraries.insert(lib))
                && !matches!(selection.identity, RowIdentity::Record);
        let is_by_cells = matches!(selection.identity, RowIdentity::Cells);
        let stores_every_key = call_conditions.is_empty() && !selection.all_records;
        let rows_hold_shapes = is_by_cells && packing.holds_shapes && stores_every_key;
        // Calls are partitioned by M, N and K, so the calls of one row must agree in all three.
        let can_partition = (packing.holds_sizes || !is_by_cells) && !selection.all_records;
        let partitions = (threads / THREADS_PER_PARTITION).clamp(1, MAX_PARTITIONS);
        Self {
            partitions: if can_partition { partitions } else { 1 },
            packing,
            call_conditions,
            row_conditions,
            needs_end_of_input: selection.needs_end_of_input(),
            needs_flops: selection.uses(&[RowValue::TotalFlops, RowValue::Share, RowValue::Gflops]),
            needs_owners,
            lists_shapes: needs_owners && !rows_hold_shapes,
            hasher: RandomState::new(),
            selection,
        }
    }

    #[inline(always)]
    pub fn symbols(&self) -> &Arc<Symbols> {
        &self.selection.symbols
    }

    /// The benchmark results to join. `None` if rows are streamed, since those show no times.
    pub(super) fn timings(&self) -> Option<&Timings> {
        self.selection.timings.as_deref().filter(|_| self.needs_end_of_input)
    }

    pub(super) fn is_export(&self) -> bool {
        matches!(self.selection.identity, RowIdentity::Fitted(_))
    }
}
