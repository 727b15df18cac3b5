//! Bounded caches in front of the plain parser. They know no format: each format's parser reports
//! which bytes decided a record, and which numbers were free to vary.

mod layouts;
mod leads;
mod memo;
mod numbers;
mod repeats;
mod stencil;
mod streak;
#[cfg(test)]
mod tests;

use ahash::RandomState;
pub use layouts::{Layout, Layouts};
pub use leads::Leads;
pub use memo::Memo;
pub use repeats::Repeats;
pub use streak::read_streak;

use self::numbers::Numbers;
use super::doubtful::is_doubtful;
use super::{Outcome, ParseStats, Parsed, RecordKind, Sink};
use crate::gemm::{Dim, Gemm, Validity};
use crate::vector::{self, Folding, Simd};

/// Longer records are left to the plain parser.
pub const MAX_CACHED_BYTES: usize = 4096;
/// The rest of a longer line is left out of its hash.
const MAX_HASHED_BYTES: usize = if cfg!(any(test, fuzzing)) { 256 } else { 1024 };

/// How far ahead the text is prefetched, and how much of it at a time.
const PREFETCH_DISTANCE: usize = 3072;
const PREFETCHED_BYTES: usize = 320;
/// How far ahead the memo prefetches, since it reads much faster than the other shortcuts.
const FAR_PREFETCH_DISTANCE: usize = 4096;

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

    /// Passes on and counts `record`, which is at `start` in its text, with the `numbers` of its layout
    /// if it has one. Returns the handle and the sink's copy of any call.
    #[inline(always)]
    pub fn serve<'s>(
        &self,
        simd: Simd,
        numbers: Option<&Numbers>,
        record: &[u8],
        start: usize,
        stats: &mut ParseStats,
        sink: &'s mut (impl Sink + ?Sized),
    ) -> Option<(u32, &'s mut Gemm)> {
        let Some(known) = &self.gemm else {
            self.count(self.kind, record, stats);
            return None;
        };
        let (handle, gemm) = sink.call(known, stats.line_feeds);
        if let Some(numbers) = numbers {
            numbers.read_dims(simd, record, &known.dims, &mut gemm.dims);
            numbers.read_others(simd, record, gemm);
        }
        // A copy of `row_dims` would hide their range from the compiler, and cost two checks of bounds.
        let is_doubtful =
            self.row_dims.as_ref().is_some_and(|[a, b]| is_doubtful(gemm, [*a, *b], start, stats));
        self.count(
            if is_doubtful { RecordKind::doubtful(gemm.source) } else { self.kind },
            record,
            stats,
        );
        Some((handle, gemm))
    }

    /// Counts `record` and its lines.
    #[inline(always)]
    pub fn count(&self, kind: RecordKind, record: &[u8], stats: &mut ParseStats) {
        stats.record(kind);
        stats.line_feeds += u64::from(self.line_feeds);
        prefetch_after_long(record, self.len as usize);
    }
}

/// Gives a quick, weak hash of the line that a text starts with. Its keys are random.
#[derive(Clone, Copy)]
struct LineHasher([u64; 2]);

impl Default for LineHasher {
    fn default() -> Self {
        let random = RandomState::new();
        Self([0, 1].map(|seed| random.hash_one(seed) | 1))
    }
}

impl LineHasher {
    /// Also returns how many bytes were hashed.
    #[inline(always)]
    fn hash(self, simd: Simd, text: &[u8], folding: Folding) -> (u64, usize) {
        let (checksum, len) =
            simd.line_checksum(text[..text.len().min(MAX_HASHED_BYTES)].as_chunks().0, folding);
        let [low, high] = [checksum as u64 ^ self.0[0], (checksum >> 64) as u64 ^ self.0[1]];
        let product = u128::from(low) * u128::from(high);
        (product as u64 ^ (product >> 64) as u64, len)
    }
}

/// Prefetches about one record's worth of the text ahead. A mapped log comes from main memory, and
/// the hardware prefetcher does not load it early enough.
#[inline(always)]
pub fn prefetch_after(text: &[u8]) {
    for at in (0..PREFETCHED_BYTES).step_by(64) {
        vector::prefetch(text, PREFETCH_DISTANCE + at);
    }
}

/// Like [`prefetch_after`], for a reader that is so quick that memory alone sets its pace.
#[inline(always)]
fn prefetch_far_after(text: &[u8]) {
    for at in (0..PREFETCHED_BYTES).step_by(64) {
        vector::prefetch_far(text, FAR_PREFETCH_DISTANCE + at);
    }
}

/// Prefetches the rest of the text ahead of a record of `len` bytes, beyond [`prefetch_after`].
#[inline(always)]
fn prefetch_after_long(record: &[u8], len: usize) {
    let mut at = PREFETCHED_BYTES;
    while at < len {
        prefetch_after(&record[at..]);
        at += PREFETCHED_BYTES;
    }
}

#[inline]
pub fn count_line_feeds(text: &[u8]) -> u64 {
    let line_feeds = memchr::memchr_iter(b'\n', text);
    // memchr's `count` is tuned for long texts, and handles their ends a byte at a time.
    if text.len() < 512 { line_feeds.map(|_| 1).sum() } else { line_feeds.count() as u64 }
}
