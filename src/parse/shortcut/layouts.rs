//! Caches record layouts. A layout is a record's text with wildcards for the digits of its numbers.
//!
//! A log has few layouts however many problems it has. Numbers of another length make another
//! layout, so every number is at a fixed offset and can be read independently of the others.

use super::numbers::Numbers;
use super::stencil::{LONG_BYTES, Stencil};
use super::{CachedParse, LineHasher, Repeats};
use crate::parse::{ParseStats, Sink, Slot};
use crate::vector::{BLOCK_BYTES, Folding, Simd};

const MAX_BYTES: usize = if cfg!(any(test, fuzzing)) { 16 << 10 } else { 3 << 20 };
/// Far more than the layouts that fit, so that nearly every list has one.
const LISTS: usize = 1 << 13;
/// The layouts of one list are tried one by one. A long record may have more, since its first line
/// tells less of it, and its stencil is quick to rule out.
const MAX_LIST_LEN: usize = 12;
const MAX_LONG_LIST_LEN: usize = 64;
/// How many layouts are rejected before the cache is cleared, in case the log has changed.
const MAX_REJECTIONS: usize = MAX_BYTES / 256;

/// An index into [`Layouts::all`], or any larger number for none.
type Id = u16;

#[derive(Default)]
pub struct Layouts {
    /// The first layout of each list. It is empty until a layout has been learned.
    lists: Vec<Id>,
    all: Vec<Layout>,
    hasher: LineHasher,
    bytes: usize,
    rejections: usize,
    /// How many layouts have ever been learned.
    learned: u64,
}

/// The hash of a line, with all hexadecimal digits treated as equal.
#[derive(Clone, Copy, PartialEq, Eq)]
pub struct LayoutHash(u32);

#[repr(align(64))]
pub struct Layout {
    hash: LayoutHash,
    next: Id,
    stencil: Stencil,
    pub numbers: Numbers,
    /// A number that no other layout has had.
    serial: u64,
    /// The parse, with 0 in each whole number that `numbers` fills in.
    pub cached: CachedParse,
}

impl Layout {
    /// Like [`CachedParse::serve`], but passes on a call that `repeats` knows as a repeat.
    #[inline(always)]
    pub fn serve(
        &self,
        simd: Simd,
        repeats: Option<&mut Repeats>,
        record: &[u8],
        start: usize,
        stats: &mut ParseStats,
        sink: &mut (impl Sink + ?Sized),
    ) {
        let mut vacancy = None;
        if let Some(repeats) = repeats
            && !repeats.is_bypassed()
            && let Some(known) = &self.cached.gemm
            && self.numbers.is_told_by_dims(record, sink)
        {
            let mut dims = known.dims;
            self.numbers.read_dims(simd, record, &known.dims, &mut dims);
            match repeats.find(self.serial, &dims) {
                Ok(handle) => {
                    sink.repeat(handle, stats.line_feeds);
                    return self.cached.count(self.cached.kind, record, stats);
                }
                Err(vacant) => vacancy = Some((repeats, vacant)),
            }
        }
        let call = self.cached.serve(simd, Some(&self.numbers), record, start, stats, sink);
        // Each doubtful record must be counted as one, so it is never a repeat.
        if let Some(((repeats, vacancy), (handle, gemm))) = vacancy.zip(call)
            && !gemm.is_doubtful()
        {
            repeats.remember(vacancy, self.serial, &gemm.dims, handle);
        }
    }
}

impl Layouts {
    /// The layout of the record at the start of `text`, or else the hash to pass to `learn`.
    #[inline(always)]
    pub fn find(&self, simd: Simd, text: &[u8]) -> Result<&Layout, LayoutHash> {
        let (hash, _) = self.hash(simd, text);
        self.find_hashed(simd, text, hash).ok_or(hash)
    }

    /// The hash of the line that `text` starts with, and how many bytes it covers.
    #[inline(always)]
    pub fn hash(&self, simd: Simd, text: &[u8]) -> (LayoutHash, usize) {
        let (hash, len) = self.hasher.hash(simd, text, Folding::HexDigits);
        (LayoutHash((hash >> 32) as u32), len)
    }

    #[inline(always)]
    pub fn find_hashed(&self, simd: Simd, text: &[u8], hash: LayoutHash) -> Option<&Layout> {
        // A number is read as a whole word, which may reach past the end of its record.
        let text = &text[..text.len().saturating_sub(size_of::<u64>())];
        let mut id = self.first(hash);
        while let Some(layout) = self.all.get(usize::from(id)) {
            if layout.hash == hash && layout.stencil.matches_prefix(simd, text) {
                return Some(layout);
            }
            id = layout.next;
        }
        None
    }

    /// Caches the layout of the record at the start of `text`, from its plain parse.
    pub fn learn(
        &mut self,
        hash: LayoutHash,
        text: &[u8],
        slots: &[Slot],
        mut cached: CachedParse,
    ) {
        // Stencils compare whole blocks, so near the end of the text even a cached layout misses.
        if slots.is_empty()
            || text.len() < cached.decided_by as usize + BLOCK_BYTES + size_of::<u64>()
        {
            return;
        }
        let next = self.first(hash);
        let list = std::iter::successors(self.all.get(usize::from(next)), |it| {
            self.all.get(usize::from(it.next))
        });
        let max_len =
            if cached.decided_by as usize > LONG_BYTES { MAX_LONG_LIST_LEN } else { MAX_LIST_LEN };
        if self.bytes < MAX_BYTES && list.count() < max_len {
            let mut stencil = Stencil::new(&text[..cached.decided_by as usize]);
            let numbers = Numbers::new(text, slots, &mut stencil, cached.gemm.as_mut());
            self.bytes += stencil.bytes() + size_of::<Layout>();
            self.lists.resize(LISTS, Id::MAX);
            self.lists[hash.0 as usize % LISTS] = self.all.len() as Id;
            self.all.push(Layout { hash, next, stencil, numbers, serial: self.learned, cached });
            self.learned += 1;
        } else if self.rejections < MAX_REJECTIONS {
            self.rejections += 1;
        } else {
            *self = Self { hasher: self.hasher, learned: self.learned, ..Self::default() };
        }
    }

    #[inline(always)]
    fn first(&self, hash: LayoutHash) -> Id {
        self.lists.get(hash.0 as usize % LISTS).copied().unwrap_or(Id::MAX)
    }
}
