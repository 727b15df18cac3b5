//! The records of `--timings`, found by their sizes.

use std::sync::Arc;

use ahash::{AHashSet, RandomState};
use hashbrown::HashTable;

use super::matching::Timing;
use super::shape::{Shape, ShapeSizes};
use super::{Entry, Ledger};
use crate::gemm::{Gemm, Scalar, SourceKind};

/// The records stay packed in their ledger, since there may be millions.
pub struct Timings {
    records: Ledger,
    /// The entries that have a time form a chain for each set of sizes. This holds the last of each.
    last: HashTable<u32>,
    /// For each entry, the one before it in its chain.
    earlier: Vec<Option<u32>>,
    hasher: RandomState,
    /// The alphas and betas that any of them has.
    pub scalars: Arc<AHashSet<Scalar>>,
}

impl Timings {
    pub fn new(records: Ledger) -> Self {
        let (hasher, mut scalars) = (RandomState::new(), AHashSet::new());
        let (mut last, mut earlier) =
            (HashTable::with_capacity(records.len()), vec![None; records.len()]);
        let sizes_of = |&index: &u32| Shape::of(&records.entry(index as usize).call).sizes;
        for (entry, index) in records.entries().zip(0..).filter(|(it, _)| timing(it).is_some()) {
            let sizes = Shape::of(&entry.call).sizes;
            let hash = hasher.hash_one(sizes);
            match last.find_mut(hash, |it| sizes_of(it) == sizes) {
                Some(last) => earlier[index as usize] = Some(std::mem::replace(last, index)),
                None => _ = last.insert_unique(hash, index, |it| hasher.hash_one(sizes_of(it))),
            }
            scalars.extend([entry.call.alpha, entry.call.beta]);
        }
        Self { records, last, earlier, hasher, scalars: scalars.into() }
    }

    pub fn is_empty(&self) -> bool {
        self.last.is_empty()
    }

    pub(super) fn of_sizes(&self, sizes: ShapeSizes) -> impl Iterator<Item = (Gemm, Timing)> {
        let entry = |index: u32| self.records.entry(index as usize);
        let has_sizes = |&index: &u32| Shape::of(&entry(index).call).sizes == sizes;
        let last = self.last.find(self.hasher.hash_one(sizes), has_sizes).copied();
        let chain = std::iter::successors(last, |&index| self.earlier[index as usize]);
        chain.map(entry).filter_map(|entry| Some((entry.call, timing(&entry)?)))
    }
}

fn timing(entry: &Entry) -> Option<Timing> {
    match entry.call.source.kind() {
        _ if entry.call.is_doubtful() => None,
        SourceKind::Log | SourceKind::Profiler => Timing::mean_of(entry),
        _ => Timing::best_of(entry).or(Timing::mean_of(entry)),
    }
}
