//! The ledger: each distinct call of each source with what its records add up to, in input order.
//!
//! Nothing in it is set aside, timed or grouped yet. A shard stores its ledger as a part.

use super::distinct::{RowRef, RowStore};
use super::packing::WholeCall;
use super::sparse::item;
use crate::gemm::{CallCounts, FileIndex, Gemm, Int, Overflow, Sources};
use crate::vector;

#[derive(Default)]
pub struct Ledger {
    pub(super) stores: Vec<RowStore>,
    /// The sums of the rows of each store.
    pub(super) sums: Vec<RecordSums>,
    pub(super) order: Vec<RowRef>,
    /// The sources of all the records that were read, even those that a condition has dropped.
    pub(super) sources: Sources,
}

/// The equal records of one source. With `--all`, each record is an entry of its own.
#[derive(Clone, Copy)]
pub struct Entry {
    /// The call, with the best time that its records give.
    pub call: Gemm,
    pub counts: CallCounts,
    /// These two are known only if the query uses them.
    pub(super) file: Option<FileIndex>,
    pub(super) line: u64,
}

impl Ledger {
    pub fn len(&self) -> usize {
        self.order.len()
    }

    #[inline(always)]
    pub fn entry(&self, index: usize) -> Entry {
        let RowRef { store, row } = self.order[index];
        let (sums, store, row) =
            (&self.sums[store as usize], &self.stores[store as usize], row as usize);
        let (attrs, (counts, nanoseconds)) = (store.key_attrs(row), sums.get(row));
        let call = Gemm { nanoseconds, ..WholeCall::unpack(store.keys.get(row), attrs) };
        Entry { call, counts, file: attrs.file, line: store.line(row) }
    }

    pub fn entries(&self) -> impl Iterator<Item = Entry> {
        (0..self.len()).map(|index| self.entry(index))
    }

    /// Whether some records give a time while some calls have none, which may then borrow it.
    pub(super) fn is_partly_timed(&self) -> bool {
        self.sums.iter().any(|sums| !sums.rare.is_empty())
            && self.entries().any(|entry| entry.counts.untimed_calls() > 0)
    }
}

/// The sums of the records of each entry. Calls update them in random order, so what most calls touch
/// is kept small.
#[derive(Default)]
pub struct RecordSums {
    /// The number of records and of calls that have no time.
    usual: Vec<[u64; 2]>,
    /// All other records, with their best time. The list ends at the last entry that has any.
    rare: Vec<(CallCounts, Option<i64>)>,
}

impl RecordSums {
    #[inline(always)]
    pub fn start_entry(&mut self) {
        self.usual.push([0; 2]);
    }

    #[inline(always)]
    pub fn prefetch(&self, entry: usize) {
        // A prefetch of memory that is not there costs a walk of the page tables.
        if entry < self.usual.len() {
            vector::prefetch(&self.usual, entry);
        }
    }

    /// Adds some records, whose best time is `best`.
    #[inline(always)]
    pub fn add(&mut self, entry: usize, counts: CallCounts, best: Int) -> Result<(), Overflow> {
        let [records, calls] = &mut self.usual[entry];
        let sum = u64::try_from(counts.calls).ok().and_then(|new| calls.checked_add(new));
        match (sum, counts.timed_calls, best.get()) {
            (Some(sum), 0, None) => {
                (*records, *calls) = (records.saturating_add(counts.records), sum)
            }
            (.., best) => self.add_rare(entry, counts, best)?,
        }
        Ok(())
    }

    #[inline]
    fn add_rare(
        &mut self,
        entry: usize,
        counts: CallCounts,
        best: Option<i64>,
    ) -> Result<(), Overflow> {
        let (sums, known_best) = item(&mut self.rare, entry);
        *known_best = known_best.iter().copied().chain(best).min();
        sums.add(counts)?;
        // `get` adds the usual calls to these.
        sums.calls.checked_add(u64::MAX.into()).map(drop).ok_or(Overflow)
    }

    /// The counts of an entry, and its best time.
    #[inline(always)]
    fn get(&self, entry: usize) -> (CallCounts, Int) {
        let [records, calls] = self.usual[entry];
        let (mut counts, best) = self.rare.get(entry).copied().unwrap_or_default();
        counts.records = counts.records.saturating_add(records);
        counts.calls += u128::from(calls);
        (counts, best.and_then(Int::new).unwrap_or(Int::UNKNOWN))
    }
}
