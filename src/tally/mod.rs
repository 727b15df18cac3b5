//! Records in, rows out: which calls are the same problem, which count, and in what order.

mod calls;
mod join;
mod key;
mod ledger;
mod marks;
mod owners;
mod query;
mod row;
mod set;
mod sums;
mod table;
mod timings;
mod whole;

use std::io;

use ahash::{AHashMap, AHashSet};
pub use calls::Calls;
use calls::{Facts, Variant};
use join::Join;
pub use join::Matches;
use ledger::Ledger;
pub use marks::Marks;
use owners::Owners;
pub use query::{Condition, Identity, Plan, Portion, Query, Ranking};
pub use row::Row;
use set::{KeySet, Vacancy};
pub use sums::{Amount, Timed};
pub use table::{Table, rows_to_cover};
pub use timings::Timings;

use crate::gemm::{Cell, Overflow, Source};
use crate::vector;

/// The rows so far. It must see the chunks in input order.
pub struct Tally {
    keys: KeySet,
    max_rows: u64,
    /// Empty unless rows wait for the end.
    ledger: Ledger,
    join: Option<Join>,
    /// For each distinct row, the place in `variants` of its first call's.
    first_variants: Vec<u32>,
    variants: Vec<Variant>,
    variant_places: AHashMap<Variant, usize>,
    /// The other variants of each row, until `owners` has been told of all shapes.
    later_variants: AHashSet<(usize, Variant)>,
    /// For each row, if calls are fitted.
    marks: Vec<Marks>,
    owners: Owners,
    /// While each library has one source, the rows tell the shapes, and `owners` is left empty.
    knows_shapes: bool,
    remarks: Remarks,
}

/// What a tally did that its rows do not show.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Remarks {
    /// Whether any record was a call, and not a result.
    pub has_calls: bool,
    pub matches: Option<Matches>,
    /// For each source, the records of calls that another source had logged first.
    pub set_aside: [u64; Source::ALL.len()],
    /// Whether some row holds calls of different types.
    pub merged_types: bool,
    /// For each mark, the rows that bear it, of those that were kept.
    pub marked_rows: [u64; Marks::COUNT],
}

/// Why a tally cannot go on.
#[derive(Debug)]
pub enum Full {
    MaxRows(u64),
    Memory(io::Error),
    Overflow,
}

impl From<Overflow> for Full {
    fn from(_: Overflow) -> Self {
        Self::Overflow
    }
}

impl Tally {
    pub fn new(plan: &Plan, max_rows: u64) -> Result<Self, Full> {
        Ok(Self {
            keys: KeySet::new().map_err(Full::Memory)?,
            max_rows,
            ledger: Ledger::default(),
            join: plan.timings().map(|_| Join::default()),
            first_variants: Vec::new(),
            variants: Vec::new(),
            variant_places: AHashMap::new(),
            later_variants: AHashSet::new(),
            marks: Vec::new(),
            owners: Owners::default(),
            knows_shapes: plan.lists_shapes || !plan.needs_owners,
            remarks: Remarks::default(),
        })
    }

    /// Takes the calls of a chunk that starts on `first_line`, and marks the rows that can be
    /// printed now. Those before a failure still can.
    pub fn add(&mut self, calls: &mut Calls, first_line: u64, plan: &Plan) -> Result<(), Full> {
        if let Some(join) = &mut self.join {
            join.start_chunk(&calls.timeable);
        }
        if plan.query.keeps_repeats {
            return self.add_every_record(calls, first_line, plan);
        }
        vector::widest(
            #[inline(always)]
            || self.add_distinct(calls, plan),
        )
    }

    /// Gives the rows that have waited.
    pub fn finish(mut self, plan: &Plan) -> Result<(Table, Remarks), Full> {
        if !self.remarks.has_calls && !matches!(plan.query.identity, Identity::Record) {
            self.ledger.count_each_once();
        }
        if let Some((join, timings)) = self.join.zip(plan.timings()) {
            self.remarks.matches = Some(join.finish(timings, &mut self.ledger)?);
        }
        let table = Table::new(self.keys, self.ledger, plan)?;
        let count = |marks: &Marks| marks.count_into(&mut self.remarks.marked_rows);
        match plan.waits {
            true => table.numbers().iter().filter_map(|&row| self.marks.get(row)).for_each(count),
            false => self.marks.iter().for_each(count),
        }
        Ok((table, self.remarks))
    }

    #[inline(always)]
    fn add_distinct(&mut self, calls: &mut Calls, plan: &Plan) -> Result<(), Full> {
        /// How many lookups it takes for a load from memory to arrive.
        const AHEAD: usize = 12;
        for handle in 0..calls.hashes.len() {
            if let Some(&later) = calls.hashes.get(handle + 2 * AHEAD) {
                self.keys.prefetch_slot(later);
                let likely_row = self.keys.prefetch_key(calls.hashes[handle + AHEAD]);
                vector::prefetch(&self.first_variants, likely_row);
                if plan.waits {
                    self.ledger.prefetch(likely_row);
                }
            }
            let Facts { variant, is_kept } = calls.facts[handle];
            let row = match self.keys.find(calls.hashes[handle], calls.key(handle)) {
                // A call like its row's first has that call's shape and owner.
                Ok(row)
                    if !plan.lists_shapes
                        && is_kept == Ok(true)
                        && self.first_variant(row) == variant =>
                {
                    row
                }
                _ if !self.admits(calls, handle, plan)? => continue,
                Ok(row) => self.merge(row, variant),
                Err(vacancy) => self.start_row(vacancy, calls, handle, plan)?,
            };
            if plan.waits {
                self.add_to_row(row, calls, handle, calls.amount(handle)?)?;
            }
        }
        Ok(())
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
            self.ledger.offer_rank(row, cell);
        }
        if let Some(join) = &mut self.join {
            join.add(row, handle);
        }
        self.ledger.add(row, &calls.weights[handle], amount)
    }

    fn add_every_record(
        &mut self,
        calls: &mut Calls,
        first_line: u64,
        plan: &Plan,
    ) -> Result<(), Full> {
        let admitted: Vec<_> =
            (0..calls.hashes.len()).map(|handle| self.admits(calls, handle, plan)).collect();
        for place in 0..calls.in_order.len() {
            let (handle, line) = calls.in_order[place];
            let line = first_line + u64::from(line);
            let marks = calls.facts[handle as usize].variant.marks;
            if !admitted[handle as usize]? {
                continue;
            } else if let Some(weight) = calls.weights.get(handle as usize) {
                self.keys.push(calls.key(handle as usize)).map_err(Full::Memory)?;
                self.check_room()?;
                self.ledger.start_row(weight, Some(line), self.remarks.has_calls);
                self.add_to_row(self.keys.len() - 1, calls, handle as usize, weight.times(1)?)?;
                self.marks.extend(plan.fits().then_some(marks));
            } else if plan
                .row_conditions
                .iter()
                .all(|condition| condition.holds_for(Cell::big(line.into())))
            {
                calls.rows.push((handle, line));
                if marks != Marks::NONE {
                    marks.count_into(&mut self.remarks.marked_rows);
                }
            }
        }
        Ok(())
    }

    /// Whether a call owns its shape and meets the conditions on calls, which are tested second.
    #[inline(always)]
    fn admits(&mut self, calls: &Calls, handle: usize, plan: &Plan) -> Result<bool, Overflow> {
        let Variant { source, types, .. } = calls.facts[handle].variant;
        self.remarks.has_calls |= !source.is_result();
        if plan.needs_owners && (self.knows_shapes || !self.owners.is_alone(source)) {
            if !self.knows_shapes {
                self.learn_shapes();
            }
            let shape = calls
                .shapes
                .get(handle)
                .copied()
                .unwrap_or_else(|| calls.key(handle).shape(types[0]));
            if !self.owners.claim(source, shape) {
                let set_aside = &mut self.remarks.set_aside[source as usize];
                *set_aside = set_aside.saturating_add(calls.records(handle));
                return Ok(false);
            }
        }
        calls.facts[handle].is_kept
    }

    #[cold]
    fn learn_shapes(&mut self) {
        let later = std::mem::take(&mut self.later_variants);
        let firsts = self.first_variants.iter().map(|&place| self.variants[place as usize]);
        for (row, variant) in firsts.enumerate().chain(later) {
            self.owners.claim(variant.source, self.keys.get(row).shape(variant.types[0]));
        }
        self.knows_shapes = true;
    }

    fn start_row(
        &mut self,
        vacancy: Vacancy,
        calls: &mut Calls,
        handle: usize,
        plan: &Plan,
    ) -> Result<usize, Full> {
        /// Nearly every log has so few, and comparing them beats hashing.
        const FEW_VARIANTS: usize = 8;
        let row = self.keys.insert(vacancy, calls.key(handle)).map_err(Full::Memory)?;
        self.check_room()?;
        let variant = calls.facts[handle].variant;
        let place = self.variants.iter().take(FEW_VARIANTS).position(|&known| known == variant);
        let place = place.unwrap_or_else(|| {
            *self.variant_places.entry(variant).or_insert_with(|| {
                self.variants.push(variant);
                self.variants.len() - 1
            })
        });
        self.first_variants.push(place as u32);
        self.marks.extend(plan.fits().then_some(variant.marks));
        match calls.weights.get(handle) {
            Some(weight) => self.ledger.start_row(weight, None, self.remarks.has_calls),
            None => calls.rows.push((handle as u32, 0)),
        }
        Ok(row)
    }

    fn merge(&mut self, row: usize, variant: Variant) -> usize {
        let mut pairs = self.first_variant(row).types.into_iter().zip(variant.types);
        self.remarks.merged_types |= pairs.any(|pair| matches!(pair, (Some(a), Some(b)) if a != b));
        if let Some(marks) = self.marks.get_mut(row) {
            *marks |= variant.marks;
        }
        if !self.knows_shapes {
            self.later_variants.insert((row, variant));
        }
        row
    }

    #[inline(always)]
    fn first_variant(&self, row: usize) -> Variant {
        self.variants[self.first_variants[row] as usize]
    }

    fn check_room(&self) -> Result<(), Full> {
        if self.keys.len() as u64 > self.max_rows {
            Err(Full::MaxRows(self.max_rows))
        } else {
            Ok(())
        }
    }
}
