//! Bounded caches in front of the plain parser. They know no format: each format's parser reports
//! which bytes decided a record, and which numbers were free to vary.

mod layouts;
mod leads;
mod memo;
mod stencil;
#[cfg(test)]
mod tests;

use ahash::RandomState;
pub use layouts::Layouts;
pub use leads::Leads;
pub use memo::Memo;

use super::{Outcome, Parsed, RecordKind};
use crate::gemm::{Dim, Gemm, Validity};
use crate::vector::{self, Folding};

/// Longer records are left to the plain parser.
const MAX_CACHED_BYTES: usize = 4096;

/// A parse that holds for any text with the same first `decided_by` bytes.
#[derive(Clone, Copy)]
pub struct CachedParse {
    pub gemm: Option<Gemm>,
    /// For a logged call, the [`Gemm::row_dims`] against which its leading dimensions are checked.
    pub row_dims: Option<[Dim; 2]>,
    pub kind: RecordKind,
    pub len: u32,
    pub decided_by: u32,
    pub line_feeds: u32,
}

impl CachedParse {
    /// `None` for long records and for what a shortcut cannot deliver: damage, warnings and groups.
    pub fn new(text: &[u8], parsed: &Parsed) -> Option<Self> {
        let decided_by = parsed.decided_by.filter(|&len| len <= MAX_CACHED_BYTES)?;
        let (gemm, kind) = match parsed.outcome {
            Outcome::Call { gemm, kind, maybe_cut: None } => (Some(gemm), kind),
            Outcome::Other(kind) => (None, kind),
            _ => return None,
        };
        Some(Self {
            gemm: gemm.map(|gemm| Gemm { validity: Validity::Sound, ..gemm }),
            row_dims: gemm
                .filter(|gemm| gemm.validity == Validity::Unchecked)
                .map(|gemm| gemm.row_dims()),
            kind,
            len: parsed.len.get() as u32,
            decided_by: decided_by as u32,
            line_feeds: count_line_feeds(&text[..parsed.len.get()]) as u32,
        })
    }
}

/// A quick, weak hash of the line that `text` starts with.
#[inline(always)]
fn hash_line(text: &[u8], folding: Folding, hasher: &RandomState) -> u64 {
    const MAX_HASHED_BYTES: usize = 1024;
    let blocks = text[..text.len().min(MAX_HASHED_BYTES)].as_chunks().0;
    hasher.hash_one(vector::line_checksum(blocks, folding))
}

/// Prefetches about one record's worth of the text ahead. A mapped log comes from main memory, and
/// the hardware prefetcher does not load it early enough.
#[inline(always)]
pub fn prefetch_after(text: &[u8]) {
    for line in 24..29 {
        vector::prefetch(text, 64 * line);
    }
}

#[inline]
pub fn count_line_feeds(text: &[u8]) -> u64 {
    let line_feeds = memchr::memchr_iter(b'\n', text);
    // memchr's `count` is tuned for long texts, and handles their ends a byte at a time.
    if text.len() < 512 { line_feeds.map(|_| 1).sum() } else { line_feeds.count() as u64 }
}
