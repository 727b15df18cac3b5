//! One chunk's calls as hashed keys. A worker makes them, so that the ordered stage has only to
//! look them up.

use std::hash::{BuildHasher, Hasher};

use super::key::{Head, Key, Tails};
use super::ledger::Weight;
use super::owners::Shape;
use super::row::Known;
use super::sums::Amount;
use super::{Identity, Marks, Plan, Row, whole};
use crate::gemm::{Cell, Gemm, Overflow, Source, Word};
use crate::vector;

/// Calls are packed this many at a time, which keeps that loop tight, and its loads clear of the
/// stores that made the calls.
const MAX_UNPACKED: usize = 32;

/// A call's handle is its place in each list, of those that the plan needs.
#[derive(Default)]
pub struct Calls {
    file: Option<Word>,
    unpacked: Vec<Gemm>,
    heads: Vec<Head>,
    tails: Tails,
    pub(super) hashes: Vec<u32>,
    pub(super) facts: Vec<Facts>,
    /// How many of the chunk's records are this call.
    records: Vec<u32>,
    /// In their place, for calls that an earlier run has summed.
    amounts: Vec<Amount>,
    pub(super) shapes: Vec<Shape>,
    pub(super) weights: Vec<Weight>,
    /// The cell to sort by, if that is a column of the call.
    pub(super) ranks: Vec<Cell>,
    /// The call itself, if there are benchmark results of its sizes.
    pub(super) timeable: Vec<Option<Gemm>>,
    /// Every record's handle and line, where each gives a row. Lines count from the chunk's start.
    pub(super) in_order: Vec<(u32, u32)>,
    /// The handle and line of each row that can be printed now. The tally fills this.
    pub(super) rows: Vec<(u32, u64)>,
}

/// What the tally must know of a call, whatever columns are shown.
#[derive(Clone, Copy)]
pub struct Facts {
    pub variant: Variant,
    /// Whether it meets the conditions on calls. It fails if a figure needed is too large.
    pub is_kept: Result<bool, Overflow>,
}

/// What may differ between the calls of one row without showing.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct Variant {
    pub source: Source,
    pub types: [Option<Word>; 4],
    pub marks: Marks,
}

impl Calls {
    /// Starts over, for a chunk of this file.
    pub fn reset(&mut self, file: Option<Word>) {
        self.file = file;
        self.unpacked.clear();
        self.heads.clear();
        self.tails.clear();
        self.hashes.clear();
        self.facts.clear();
        self.records.clear();
        self.amounts.clear();
        self.shapes.clear();
        self.weights.clear();
        self.ranks.clear();
        self.timeable.clear();
        self.in_order.clear();
        self.rows.clear();
    }

    /// Adds a call, and returns a handle by which to repeat it, and the copy that was added.
    #[inline(always)]
    pub fn add(&mut self, gemm: &Gemm, line: u64, plan: &Plan) -> (u32, &mut Gemm) {
        if self.unpacked.len() == MAX_UNPACKED {
            self.pack(plan);
        }
        let handle = self.records.len() as u32;
        self.records.push(0);
        self.repeat(handle, line, plan);
        (handle, self.unpacked.push_mut(*gemm))
    }

    #[inline(always)]
    pub fn repeat(&mut self, handle: u32, line: u64, plan: &Plan) {
        self.records[handle as usize] += 1;
        if plan.query.keeps_repeats {
            self.in_order.push((handle, line as u32));
        }
    }

    /// Adds a call with its sums and best time. A chunk takes only this, or only `add`.
    pub fn add_summed(&mut self, gemm: &Gemm, amount: Amount, plan: &Plan) {
        self.add(gemm, 0, plan);
        self.amounts.push(amount);
    }

    /// Turns the calls added so far into keys. It must follow the last call.
    #[inline(never)]
    pub fn pack(&mut self, plan: &Plan) {
        let packed = self.heads.len();
        // Taken, so that the loops below can borrow the rest.
        let unpacked = std::mem::take(&mut self.unpacked);
        vector::widest(
            #[inline(always)]
            || match &plan.query.identity {
                Identity::Cells => unpacked.iter().for_each(
                    #[inline(always)]
                    |gemm| {
                        let head = plan.packing.pack_head(gemm, &mut self.tails.bytes);
                        let tail = plan.packing.finish_tail(gemm, self.file, &mut self.tails.bytes);
                        self.push_key(head, gemm, Marks::NONE, tail);
                    },
                ),
                Identity::Record => unpacked.iter().for_each(
                    #[inline(always)]
                    |gemm| {
                        let head = whole::pack(gemm, &mut self.tails.bytes);
                        self.push_key(head, gemm, Marks::NONE, Ok(()));
                    },
                ),
                Identity::Fitted(fit) => unpacked.iter().for_each(|gemm| {
                    let (fitted, marks) = fit(gemm);
                    let head = whole::pack(&fitted, &mut self.tails.bytes);
                    self.push_key(head, gemm, marks, Ok(()));
                }),
            },
        );
        self.unpacked = unpacked;
        if plan.lists_shapes {
            self.shapes.extend(self.unpacked.iter().map(Shape::of));
        }
        if let Some(timings) = plan.timings() {
            let timeable = |gemm: &Gemm| timings.has(&Shape::of(gemm).sizes).then_some(*gemm);
            self.timeable.extend(self.unpacked.iter().map(timeable));
        }
        if plan.waits || !plan.call_conditions.is_empty() {
            self.judge(packed, plan);
        }
        self.unpacked.clear();
        for handle in packed..self.heads.len() {
            self.hashes.push(hash(self.key(handle), plan));
        }
    }

    /// Ends a key, whose `tail` may have held a figure that is too large.
    #[inline(always)]
    fn push_key(&mut self, head: Head, gemm: &Gemm, marks: Marks, tail: Result<(), Overflow>) {
        self.tails.close(self.heads.len());
        self.heads.push(head);
        let variant = Variant { source: gemm.source, types: gemm.types, marks };
        self.facts.push(Facts { variant, is_kept: tail.map(|()| true) });
    }

    /// Weighs and tests the unpacked calls. One that is left out has no figure that is too large.
    fn judge(&mut self, first_handle: usize, plan: &Plan) {
        let sort_column = plan.query.ranking.map(|ranking| ranking.column);
        let sort_column = sort_column.filter(|column| column.row_value().is_none());
        for (gemm, facts) in self.unpacked.iter().zip(&mut self.facts[first_handle..]) {
            if plan.waits {
                let weight = Weight::of(gemm, plan);
                facts.is_kept = facts.is_kept.and(weight.map(|_| true));
                self.weights.push(weight.unwrap_or(Weight::NONE));
            }
            if let Some(column) = sort_column {
                let cell = column.cell(gemm, self.file);
                facts.is_kept = facts.is_kept.and(cell.map(|_| true));
                self.ranks.push(cell.unwrap_or(Cell::Empty));
            }
            for condition in &plan.call_conditions {
                match condition.column.cell(gemm, self.file).map(|cell| condition.holds_for(cell)) {
                    Ok(true) => {}
                    _ if facts.is_kept == Ok(false) => {}
                    verdict => facts.is_kept = verdict,
                }
            }
        }
    }

    #[inline(always)]
    pub(super) fn key(&self, handle: usize) -> Key<'_> {
        Key { head: &self.heads[handle], tail: self.tails.get(handle) }
    }

    /// The handle and line of each row to print now. They are known once the tally has seen them.
    pub fn rows(&self) -> &[(u32, u64)] {
        &self.rows
    }

    #[inline(always)]
    pub fn row<'a>(&'a self, handle: u32, line: u64, plan: &'a Plan) -> Row<'a> {
        Row { packing: &plan.packing, key: self.key(handle as usize), known: Known::Line(line) }
    }

    #[inline(always)]
    pub(super) fn amount(&self, handle: usize) -> Result<Amount, Overflow> {
        match self.amounts.get(handle) {
            Some(&amount) => Ok(amount),
            None => self.weights[handle].times(self.records[handle]),
        }
    }

    pub(super) fn records(&self, handle: usize) -> u64 {
        self.amounts.get(handle).map_or(self.records[handle].into(), |amount| amount.records)
    }
}

#[inline(always)]
fn hash(key: Key<'_>, plan: &Plan) -> u32 {
    let mut hasher = plan.hasher.build_hasher();
    for &block in key.head.as_chunks().0 {
        hasher.write_u128(u128::from_ne_bytes(block));
    }
    if !key.tail.is_empty() {
        hasher.write(key.tail);
    }
    hasher.finish() as u32
}
