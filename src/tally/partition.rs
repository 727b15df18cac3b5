//! The rows of some of the sizes. Calls that share a row, an owner or a result share their sizes,
//! so bins never need each other, and can work on different chunks at once.

use ahash::AHashSet;

use super::attrs::{RowLooks, Variant};
use super::calls::Facts;
use super::join::Join;
use super::owners::Owners;
use super::set::KeySet;
use super::totals::Ledger;
use super::{Amount, Calls, Full, Identity, Marks, Plan, Remarks};
use crate::gemm::{Cell, Overflow};
use crate::vector;

/// It must see the chunks in input order.
pub struct Bin {
    number: usize,
    shelf: Shelf,
    join: Option<Join>,
    /// The looks of each row besides its first, until `owners` has been told of all shapes.
    later_looks: AHashSet<(usize, u32)>,
    owners: Owners,
    /// While each library has one source, the rows tell the shapes, and `owners` is left empty.
    knows_shapes: bool,
    /// How many calls, for any bin, came before the current chunk.
    calls_before: u64,
    pub(super) remarks: Remarks,
}

/// A bin's rows.
pub struct Shelf {
    pub keys: KeySet,
    pub looks: RowLooks,
    /// For each row, the look of its first call.
    pub first_looks: Vec<u32>,
    /// Empty unless rows wait for the end.
    pub ledger: Ledger,
    /// For each row that waits, the number of its first call, if other bins have rows too.
    pub first_calls: Vec<u64>,
    /// For each row, if calls are fitted.
    pub marks: Vec<Marks>,
}

impl Bin {
    pub fn all(plan: &Plan) -> Result<Vec<Self>, Full> {
        let new = |number| {
            let (looks, first_looks, ledger, first_calls, marks) = Default::default();
            let keys = KeySet::new().map_err(Full::Memory)?;
            Ok(Self {
                number,
                shelf: Shelf { keys, looks, first_looks, ledger, first_calls, marks },
                join: plan.timings().map(|_| Join::default()),
                later_looks: AHashSet::new(),
                owners: Owners::default(),
                knows_shapes: plan.lists_shapes || !plan.needs_owners,
                calls_before: 0,
                remarks: Remarks::default(),
            })
        };
        (0..plan.bins).map(new).collect()
    }

    /// Takes its calls of a chunk that starts on `first_line`, and marks the rows that can be
    /// printed now. It says whether it can go on; the chunk keeps any failure.
    pub fn add(&mut self, calls: &mut Calls, first_line: u64, plan: &Plan) -> bool {
        let own = calls.by_bin.get_mut(self.number).map(std::mem::take).unwrap_or_default();
        self.shelf.looks.start_chunk(&calls.looks);
        if let Some(join) = &mut self.join {
            join.start_chunk(&calls.timeable, own.iter().map(|&(handle, _)| handle as usize));
        }
        let outcome = match plan.query.keeps_repeats {
            true => self.add_every_record(calls, first_line, plan).map_err(|full| (u32::MAX, full)),
            false => vector::widest(
                #[inline(always)]
                || self.add_distinct(&own, calls, plan),
            ),
        };
        self.calls_before += calls.facts.len() as u64;
        if let Some(place) = calls.by_bin.get_mut(self.number) {
            *place = own;
        }
        let Err(failure) = outcome else { return true };
        calls.failure =
            calls.failure.take().into_iter().chain([failure]).min_by_key(|&(handle, _)| handle);
        false
    }

    /// Adds this bin's remarks to those of all, which must already tell whether any has calls.
    pub(super) fn finish(mut self, all: &mut Remarks, plan: &Plan) -> Result<Shelf, Overflow> {
        if !all.has_calls && !matches!(plan.query.identity, Identity::Record) {
            self.shelf.ledger.count_each_once();
        }
        if let Some((join, timings)) = self.join.zip(plan.timings()) {
            join.finish(timings, &mut self.shelf.ledger, &mut all.matches)?;
        }
        all.merged_types |= self.remarks.merged_types;
        let own = self.remarks.set_aside.into_iter().chain(self.remarks.marked_rows);
        for (total, count) in all.set_aside.iter_mut().chain(&mut all.marked_rows).zip(own) {
            *total = total.saturating_add(count);
        }
        if !plan.waits {
            self.shelf.marks.iter().for_each(|marks| marks.count_into(&mut all.marked_rows));
        }
        Ok(self.shelf)
    }

    #[inline(always)]
    fn add_distinct(
        &mut self,
        own: &[(u32, u32)],
        calls: &mut Calls,
        plan: &Plan,
    ) -> Result<(), (u32, Full)> {
        /// How many lookups it takes for a load from memory to arrive.
        const AHEAD: usize = 12;
        for (place, &(handle, hash)) in own.iter().enumerate() {
            if let Some(&(_, later)) = own.get(place + 2 * AHEAD) {
                self.shelf.keys.prefetch_slot(later);
                let likely_row = self.shelf.keys.prefetch_key(own[place + AHEAD].1);
                vector::prefetch(&self.shelf.first_looks, likely_row);
                if plan.waits {
                    self.shelf.ledger.prefetch(likely_row);
                }
            }
            self.add_call(calls, handle as usize, hash, plan).map_err(|full| (handle, full))?;
        }
        Ok(())
    }

    #[inline(always)]
    fn add_call(
        &mut self,
        calls: &mut Calls,
        handle: usize,
        hash: u32,
        plan: &Plan,
    ) -> Result<(), Full> {
        let Facts { look, is_kept } = calls.facts[handle];
        if is_kept != Ok(true) {
            // It may still own its shape.
            return Ok(self.admits(calls, handle, plan).map(|_| ())?);
        }
        let look = self.shelf.looks.adopt(&calls.looks, look);
        let Shelf { keys, looks, first_looks, .. } = &self.shelf;
        let row = match keys
            .find(hash, calls.key(handle), |row| looks.are_alike(first_looks[row], look))
        {
            // A call like its row's first has that call's shape and owner.
            Ok(row) if !plan.lists_shapes && first_looks[row] == look => row,
            _ if !self.admits(calls, handle, plan)? => return Ok(()),
            Ok(row) => self.merge(row, look),
            Err(vacancy) => {
                self.shelf.keys.insert(vacancy, calls.key(handle)).map_err(Full::Memory)?;
                self.start_row(calls, handle, look, None, plan)
            }
        };
        if plan.waits {
            self.add_to_row(row, calls, handle, calls.amount(handle)?)?;
        }
        Ok(())
    }

    fn add_every_record(
        &mut self,
        calls: &mut Calls,
        first_line: u64,
        plan: &Plan,
    ) -> Result<(), Full> {
        let admitted: Vec<_> =
            (0..calls.facts.len()).map(|handle| self.admits(calls, handle, plan)).collect();
        for place in 0..calls.in_order.len() {
            let (handle, line) = calls.in_order[place];
            let (handle, line) = (handle as usize, first_line + u64::from(line));
            if !admitted[handle]? {
                continue;
            } else if plan.waits {
                self.shelf.keys.push(calls.key(handle)).map_err(Full::Memory)?;
                let look = self.shelf.looks.adopt(&calls.looks, calls.facts[handle].look);
                let row = self.start_row(calls, handle, look, Some(line), plan);
                self.add_to_row(row, calls, handle, calls.weights[handle].times(1)?)?;
            } else if plan
                .row_conditions
                .iter()
                .all(|condition| condition.holds_for(Cell::big(line.into())))
            {
                calls.rows.push((handle as u32, line));
                if plan.fits() {
                    calls.variant(handle).marks.count_into(&mut self.remarks.marked_rows);
                }
            }
        }
        Ok(())
    }

    /// Whether a call owns its shape and meets the conditions on calls, which are tested second.
    #[inline(always)]
    fn admits(&mut self, calls: &Calls, handle: usize, plan: &Plan) -> Result<bool, Overflow> {
        let Variant { source, types, .. } = calls.variant(handle);
        self.remarks.has_calls |= !source.is_result();
        if plan.needs_owners && (self.knows_shapes || !self.owners.is_alone(source)) {
            if !self.knows_shapes {
                self.learn_shapes();
            }
            let listed = calls.shapes.get(handle).copied();
            if !self
                .owners
                .claim(source, listed.unwrap_or_else(|| calls.key(handle).shape(types[0])))
            {
                let set_aside = &mut self.remarks.set_aside[source as usize];
                *set_aside = set_aside.saturating_add(calls.records(handle));
                return Ok(false);
            }
        }
        calls.facts[handle].is_kept
    }

    #[cold]
    fn learn_shapes(&mut self) {
        let firsts = self.shelf.first_looks.iter().copied().enumerate();
        for (row, look) in firsts.chain(std::mem::take(&mut self.later_looks)) {
            let Variant { source, types, .. } = self.shelf.looks.variant(look);
            self.owners.claim(source, self.shelf.keys.get(row).shape(types[0]));
        }
        self.knows_shapes = true;
    }

    /// For the key that has just been stored.
    #[inline(always)]
    fn start_row(
        &mut self,
        calls: &mut Calls,
        handle: usize,
        look: u32,
        line: Option<u64>,
        plan: &Plan,
    ) -> usize {
        let shelf = &mut self.shelf;
        shelf.first_looks.push(look);
        if plan.fits() {
            shelf.marks.push(shelf.looks.variant(look).marks);
        }
        if plan.waits {
            shelf.ledger.start_row(&calls.weights[handle], line, self.remarks.has_calls);
            shelf.first_calls.extend((plan.bins > 1).then_some(self.calls_before + handle as u64));
        } else {
            calls.rows.push((handle as u32, 0));
        }
        calls.held_rows += 1;
        shelf.first_looks.len() - 1
    }

    fn merge(&mut self, row: usize, look: u32) -> usize {
        let [first, later] =
            [self.shelf.first_looks[row], look].map(|look| self.shelf.looks.variant(look));
        let mut pairs = first.types.into_iter().zip(later.types);
        self.remarks.merged_types |= pairs.any(|pair| matches!(pair, (Some(a), Some(b)) if a != b));
        if let Some(marks) = self.shelf.marks.get_mut(row) {
            *marks |= later.marks;
        }
        if !self.knows_shapes {
            self.later_looks.insert((row, look));
        }
        row
    }

    #[inline(always)]
    fn add_to_row(
        &mut self,
        row: usize,
        calls: &Calls,
        handle: usize,
        amount: Amount,
    ) -> Result<(), Overflow> {
        if let Some(&cell) = calls.ranks.get(handle) {
            self.shelf.ledger.offer_rank(row, cell);
        }
        if let Some(join) = &mut self.join {
            join.add(row, handle);
        }
        self.shelf.ledger.add(row, &calls.weights[handle], amount)
    }
}
