//! What a tally reports besides its rows.

use std::io;

use super::UnmatchedCells;
use super::caveats::CaveatCounts;
use crate::gemm::{Overflow, Source};

#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct TallyStats {
    /// Whether any record was a call rather than a benchmark result.
    pub has_calls: bool,
    /// Whether any record was not from a trace.
    pub has_logs: bool,
    /// The calls that are untimed and wait for memory. They are counted only for a default ranking.
    pub thin_calls: u128,
    pub matches: TimingMatches,
    /// For each source, the records that were set aside since another source owns their shape.
    pub set_aside: [u64; Source::COUNT],
    /// Whether some row holds calls of different types.
    pub has_mixed_types: bool,
    /// For each condition on calls, what it was tried on if it is on text and matched nothing.
    pub unmatched: Vec<UnmatchedCells>,
    /// For each export caveat, how many of the printed rows have it.
    pub caveat_rows: CaveatCounts,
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
    #[error(
        "{0} needs a GPU: name one with --gpu, or read only traces of one GPU that gemmx knows"
    )]
    NoGpu(&'static str),
    #[error("cannot hold more rows: {0}")]
    Memory(io::Error),
    #[error(transparent)]
    Overflow(#[from] Overflow),
}
