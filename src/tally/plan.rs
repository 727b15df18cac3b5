//! A [`Selection`] and the settings derived from it, computed once per run.

use std::sync::Arc;

use ahash::AHashSet;

use super::attrs::HiddenAttrs;
use super::key::{Key, KeyHasher};
use super::owners::Shape;
use super::packing::{Packing, WholeCall};
use super::{Condition, RowIdentity, Selection, TallyError, Timings};
use crate::gemm::{Attr, Column, Content, Gemm, Gpu, RowValue, Source, Sources, Symbols, Times};

#[derive(Clone)]
pub struct Plan {
    pub selection: Selection,
    pub(super) partitions: usize,
    pub(super) packing: Packing,
    pub(super) call_conditions: Vec<Condition>,
    pub(super) row_conditions: Vec<Condition>,
    pub(super) needs_end_of_input: bool,
    pub(super) needs_flops: bool,
    pub(super) needs_bytes: bool,
    /// Whether calls get a time from anywhere, and not only from their own records.
    pub(super) sums_every_time: bool,
    /// Whether the calls' own times are summed, which a default ranking of traces needs too.
    pub(super) sums_own_times: bool,
    /// Whether all the calls of a row agree in M, N, K and the batch count.
    pub(super) rows_hold_sizes: bool,
    /// Whether two of the sources that are read could log the same call.
    pub(super) needs_owners: bool,
    /// Whether a call's key and hidden attributes give its shape.
    pub(super) keys_give_shapes: bool,
    /// Whether the stored keys give every shape whose owner matters. A call that a condition drops
    /// can then be forgotten.
    pub(super) stores_every_shape: bool,
    /// Whether the rows need the times that records give.
    pub(super) needs_times: bool,
    /// Whether they need those or the scalars.
    pub needs_reals: bool,
    pub(super) hasher: KeyHasher,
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
        let is_shared = |library| !libraries.insert(library) || sources.has(Source::PytorchTrace);
        let needs_owners = read.filter_map(|source| source.spec().library).any(is_shared)
            && !matches!(selection.identity, RowIdentity::Record);
        let is_by_cells = matches!(selection.identity, RowIdentity::Cells);
        let is_rounded = !selection.buckets.is_empty();
        let keys_give_shapes = (!is_by_cells || packing.holds_shapes) && !is_rounded;
        // A condition on a size drops every call of a shape, or none.
        let is_on_size = |it: &Condition| matches!(it.column.content, Content::Dim(dim) if Shape::SIZES.contains(&dim));
        let stores_every_shape =
            keys_give_shapes && call_conditions.iter().all(is_on_size) && !selection.all_records;
        let shows_only_counts = selection
            .used_columns()
            .filter_map(|it| it.row_value())
            .all(|it| it == RowValue::Count);
        let uses_scalars = |column: &Column| {
            matches!(
                column.content,
                Content::Attr(Attr::Alpha | Attr::Beta) | Content::Cost(_) | Content::Estimate(_)
            )
        };
        let needs_times = !shows_only_counts || selection.holds_rows || selection.timings.is_some();
        // Calls are partitioned by M, N and K, so the calls of one row must agree in all three.
        let can_partition = (packing.holds_sizes || !is_by_cells) && !selection.all_records;
        let partitions = (threads / THREADS_PER_PARTITION).clamp(1, MAX_PARTITIONS);
        let sums_every_time = selection.uses(&RowValue::OF_TOTAL_TIME);
        let awaits_times = selection.ranking.is_some_and(|it| it.awaits_times);
        Self {
            partitions: if can_partition { partitions } else { 1 },
            needs_bytes: selection.needs_bytes || awaits_times,
            sums_every_time,
            sums_own_times: sums_every_time || awaits_times,
            rows_hold_sizes: ((packing.holds_sizes_and_batch || !is_by_cells) && !is_rounded)
                || selection.all_records,
            packing,
            call_conditions,
            row_conditions,
            needs_end_of_input: selection.needs_end_of_input(),
            needs_flops: selection.uses(&[RowValue::TotalFlops, RowValue::Share, RowValue::Gflops]),
            needs_owners,
            keys_give_shapes,
            stores_every_shape: stores_every_shape
                || (!needs_owners && selection.timings.is_none()),
            needs_times,
            needs_reals: needs_times || !is_by_cells || selection.used_columns().any(uses_scalars),
            hasher: KeyHasher::default(),
            selection,
        }
    }

    #[inline(always)]
    pub fn symbols(&self) -> &Arc<Symbols> {
        &self.selection.symbols
    }

    /// The shape of a call. It is right only if `keys_give_shapes` is set.
    #[inline(always)]
    pub(super) fn shape(&self, key: Key<'_>, hidden: HiddenAttrs) -> Shape {
        if self.is_export() {
            WholeCall::shape(key, hidden)
        } else {
            self.packing.shape(key, hidden.types[0])
        }
    }

    /// The GPU that the user named, or else the `traced` one. Fails if a column cannot do without.
    pub(super) fn gpu(&self, traced: Option<Gpu>) -> Result<Option<Gpu>, TallyError> {
        match (self.selection.gpu.or(traced), self.selection.column_that_needs_gpu()) {
            (None, Some(column)) => Err(TallyError::NoGpu(column.name)),
            (gpu, _) => Ok(gpu),
        }
    }

    /// The benchmark results to join. `None` if rows are streamed, since those show no times.
    pub(super) fn timings(&self) -> Option<&Timings> {
        self.selection.timings.as_deref().filter(|_| self.needs_end_of_input)
    }

    /// Whether a call's time is settled only at the end of the input, which makes it a
    /// [member](super::members). `has_traced_gpu` says that the traces so far name a GPU.
    #[inline]
    pub(super) fn is_member(&self, call: &Gemm, has_traced_gpu: bool) -> bool {
        let states_time =
            || call.nanoseconds.get().is_some() && call.source.spec().times != Times::Own;
        let waits = match self.selection.gpu {
            Some(_) => self.selection.lists_members,
            None => has_traced_gpu || !self.rows_hold_sizes,
        };
        (self.sums_every_time
            && (waits
                || call.source == Source::PytorchTrace
                || states_time()
                || call.is_doubtful()))
            || self.timings().is_some_and(|timings| timings.has_sizes_of(call))
    }

    pub(super) fn is_export(&self) -> bool {
        matches!(self.selection.identity, RowIdentity::Fitted(_))
    }
}
