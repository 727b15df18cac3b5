//! How one pass over the calls turns them into keys, as derived from a [`Selection`].

use std::sync::Arc;

use super::attrs::HiddenAttrs;
use super::key::{Key, KeyHasher};
use super::packing::{Packing, WholeCall};
use super::shape::Shape;
use super::{Condition, RowIdentity, Selection};
use crate::gemm::{Attr, Column, Content, Gpu, Sources, Symbols};

#[derive(Clone)]
pub struct Plan {
    pub selection: Selection,
    pub(super) partitions: usize,
    pub(super) packing: Packing,
    pub(super) hasher: KeyHasher,
    /// The GPU for the columns that estimate a call.
    pub(super) gpu: Option<Gpu>,
    pub(super) call_conditions: Vec<Condition>,
    pub(super) line_conditions: Vec<Condition>,
    /// Whether keys are whole calls, whose records are summed. Otherwise they are the rows.
    pub(super) keeps_ledger: bool,
    /// Whether the partitions hold what they find until the end, instead of passing it on.
    pub(super) holds_rows: bool,
    /// Whether the first source of a shape must be known, since two that are read overlap.
    pub(super) needs_owners: bool,
    /// Whether a call's key and hidden attributes give its shape.
    pub(super) keys_give_shapes: bool,
    /// Whether the stored keys give every shape whose owner matters. A call that a condition drops
    /// can then be forgotten.
    pub(super) stores_every_shape: bool,
    /// What the query uses of a call besides its arguments. The rest need not be told apart.
    pub(super) needs_file: bool,
    pub(super) needs_kernel: bool,
    pub needs_scalars: bool,
    pub needs_times: bool,
}

/// One partition keeps up with this many workers on the most demanding log.
const THREADS_PER_PARTITION: usize = 4;
/// Every chunk visits every partition, so each further one costs scheduling.
const MAX_PARTITIONS: usize = 8;

impl Plan {
    /// The pass over the records, as they are read from these `sources`.
    pub fn for_reading(selection: Selection, sources: Sources, threads: usize) -> Self {
        let mut plan = Self::for_rows(selection, None);
        let selection = &plan.selection;
        // A condition on a size drops every call of a shape, or none.
        let is_on_size = |it: &Condition| matches!(it.column.content, Content::Dim(dim) if Shape::SIZES.contains(&dim));
        let is_by_cells = matches!(selection.identity, RowIdentity::Cells);
        if selection.needs_ledger() {
            (plan.keeps_ledger, plan.holds_rows) = (true, true);
            plan.call_conditions.retain(is_on_size);
        } else {
            let on_lines = selection.conditions.iter().filter(|it| it.column.row_value().is_some());
            plan.line_conditions = on_lines.cloned().collect();
            plan.needs_owners = sources.have_overlap();
            plan.keys_give_shapes =
                (!is_by_cells || plan.packing.holds_shapes) && selection.buckets.is_empty();
            plan.stores_every_shape = !plan.needs_owners
                || (plan.keys_give_shapes
                    && plan.call_conditions.iter().all(is_on_size)
                    && !selection.all_records);
        }
        // Calls are partitioned by M, N and K, so the calls of one key must agree in all three.
        let keys_hold_sizes = plan.keeps_ledger || !is_by_cells || plan.packing.holds_sizes;
        if keys_hold_sizes && !selection.all_records {
            plan.partitions = (threads / THREADS_PER_PARTITION).clamp(1, MAX_PARTITIONS);
        }
        plan
    }

    /// The pass that groups calls into the selected rows. `traced_gpu` serves if the user named none.
    pub(super) fn for_rows(selection: Selection, traced_gpu: Option<Gpu>) -> Self {
        let on_calls = selection.conditions.iter().filter(|it| it.column.row_value().is_none());
        let stores_records = matches!(selection.identity, RowIdentity::Ledger);
        let is_scalar = |it: &Column| matches!(it.content, Content::Attr(Attr::Alpha | Attr::Beta));
        Self {
            partitions: 1,
            packing: Packing::new(&selection.columns, selection.absent),
            hasher: KeyHasher::default(),
            gpu: selection.gpu.or(traced_gpu),
            call_conditions: on_calls.cloned().collect(),
            line_conditions: Vec::new(),
            keeps_ledger: false,
            holds_rows: selection.holds_rows,
            needs_owners: false,
            keys_give_shapes: false,
            stores_every_shape: true,
            needs_file: selection.uses_file(),
            needs_kernel: stores_records || selection.uses_kernel(),
            needs_scalars: !matches!(selection.identity, RowIdentity::Cells)
                || selection.used_columns().any(is_scalar),
            needs_times: stores_records || selection.needs_times(),
            selection,
        }
    }

    #[inline(always)]
    pub fn symbols(&self) -> &Arc<Symbols> {
        &self.selection.symbols
    }

    /// Whether the parsers must give each call's own scalars, and not only their classes.
    pub fn reads_scalars(&self) -> bool {
        self.needs_scalars || self.selection.timed_scalars.is_some()
    }

    /// The shape of a call. It is right only if `keys_give_shapes` is set.
    #[inline(always)]
    pub(super) fn shape(&self, key: Key<'_>, hidden: HiddenAttrs) -> Shape {
        if self.is_export() {
            WholeCall::shape(key, hidden)
        } else {
            self.packing.shape(key, hidden.types[0], hidden.is_grouped)
        }
    }

    /// Whether keys are calls that were fitted to an export's target.
    #[inline(always)]
    pub(super) fn is_export(&self) -> bool {
        matches!(self.selection.identity, RowIdentity::Fitted(_)) && !self.keeps_ledger
    }
}
