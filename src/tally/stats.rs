//! What a tally reports besides its rows.

use std::io;

use super::caveats::CaveatCounts;
use crate::gemm::{Overflow, Source, Sources};

#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct TallyStats {
    /// For each source, the records that were set aside since another source has their calls.
    pub set_aside: [u64; Source::COUNT],
    /// Whether some row holds calls of different types.
    pub has_mixed_types: bool,
    /// For each export caveat, how many of the printed rows have it.
    pub caveat_rows: CaveatCounts,
    /// The fields below are filled only where totals are made.
    pub has_only_results: bool,
    pub counted_sources: Sources,
    pub untimed_calls: u128,
    /// The untimed calls that wait for memory. They are counted only for a default ranking.
    pub thin_calls: u128,
    pub matches: TimingMatches,
}

impl TallyStats {
    pub(super) fn add_set_aside(&mut self, source: Source, records: u64) {
        let set_aside = &mut self.set_aside[source as usize];
        *set_aside = set_aside.saturating_add(records);
    }

    /// Adds the counts of another share of the calls.
    pub(super) fn add(&mut self, other: &Self) {
        let counts = other.set_aside.into_iter().chain(other.caveat_rows.0);
        for (total, count) in self.set_aside.iter_mut().chain(&mut self.caveat_rows.0).zip(counts) {
            *total = total.saturating_add(count);
        }
        self.has_mixed_types |= other.has_mixed_types;
        self.counted_sources = self.counted_sources | other.counted_sources;
        self.untimed_calls = self.untimed_calls.saturating_add(other.untimed_calls);
        self.thin_calls = self.thin_calls.saturating_add(other.thin_calls);
    }
}

/// How many rows were given the times of benchmark results, and how well those matched.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct TimingMatches {
    pub rows: u64,
    pub loose: u64,
    /// Rows in which only some of the calls have a result.
    pub partial: u64,
    pub untimed: u64,
}

/// Why a tally cannot go on.
#[derive(Debug, thiserror::Error)]
pub enum TallyError {
    #[error("stopped at the limit of {0} rows")]
    MaxRows(u64),
    #[error("stopped at the limit of {0} distinct calls")]
    MaxCalls(u64),
    #[error(
        "{0} needs a GPU: name one with --gpu, or read only traces of one GPU that gemmx knows"
    )]
    NoGpu(&'static str),
    #[error("cannot hold more rows: {0}")]
    Memory(io::Error),
    #[error(transparent)]
    Overflow(#[from] Overflow),
}
