//! The keys of a set of rows, and a hash index over them.
//!
//! A general hash set is too slow here: with millions of keys, each lookup misses the cache and the
//! TLB twice. This one lives in huge pages, and lets its caller prefetch both loads.

use std::io;

use memmap2::MmapMut;

use super::key::{HEAD_BYTES, Head, Key, Tails, lane};
use crate::vector::{self, BLOCK_BYTES, Block, Simd};

const MIN_BUCKETS: usize = 64;
const SLOTS: usize = 8;
/// At this mean, few buckets overflow.
const ROWS_PER_BUCKET: usize = 4;
const BLOCK_KEYS: usize = (8 << 20) / HEAD_BYTES;

/// An append-only list of keys, indexed by row.
#[derive(Default)]
pub struct KeyList {
    len: usize,
    head_blocks: Vec<MmapMut>,
    pub tails: Tails,
}

impl KeyList {
    /// Returns the key's row. Fails if memory runs out.
    #[inline(always)]
    pub fn push(&mut self, key: Key<'_>) -> io::Result<usize> {
        let row = self.len;
        if row == self.head_blocks.len() * BLOCK_KEYS {
            // Rows are numbered in 32 bits.
            u32::try_from(row + BLOCK_KEYS).map_err(|_| io::ErrorKind::OutOfMemory)?;
            self.head_blocks.push(huge_pages(BLOCK_KEYS * HEAD_BYTES)?);
        }
        self.head_blocks[row / BLOCK_KEYS].as_chunks_mut().0[row % BLOCK_KEYS] = *key.head;
        if !key.tail.is_empty() {
            self.tails.bytes.extend_from_slice(key.tail);
            self.tails.close(row);
        }
        self.len += 1;
        Ok(row)
    }

    #[inline(always)]
    pub fn get(&self, row: usize) -> Key<'_> {
        Key { head: self.head(row), tail: self.tails.get(row) }
    }

    #[inline(always)]
    pub fn prefetch(&self, row: usize) {
        if let Some(block) = self.head_blocks.get(row / BLOCK_KEYS) {
            vector::prefetch(block, row % BLOCK_KEYS * HEAD_BYTES);
        }
    }

    /// Whether `row` has this key. Keys with equal heads either both have a tail or both lack one.
    #[inline(always)]
    pub fn has(&self, row: usize, key: Key<'_>) -> bool {
        // `==` on this many bytes would compile to a call of `memcmp`.
        let difference = self.head(row).iter().zip(key.head).fold(0, |any, (a, b)| any | (a ^ b));
        difference == 0 && (key.tail.is_empty() || self.tails.get(row) == key.tail)
    }

    #[inline(always)]
    fn head(&self, row: usize) -> &Head {
        &self.head_blocks[row / BLOCK_KEYS].as_chunks().0[row % BLOCK_KEYS]
    }
}

/// Maps the hashes of keys to rows. A bucket is one cache line: the hashes of its slots, and then their
/// rows plus 1. It fills from its first slot, and a full one overflows into the next. The home bucket
/// comes from the hash's high bits, so growing is one sequential pass.
pub struct RowIndex(MmapMut);

/// The slot for a hash that was not found.
pub struct Vacancy {
    bucket: usize,
    slot: usize,
    hash: u32,
}

impl RowIndex {
    /// An index that need not grow until it has more than `rows`.
    pub fn with_room_for(rows: usize) -> io::Result<Self> {
        const PAGE_BYTES: usize = 4096;
        let buckets = rows.div_ceil(ROWS_PER_BUCKET).next_power_of_two().max(MIN_BUCKETS);
        let mut pages = huge_pages(buckets * BLOCK_BYTES)?;
        // If a probe reads a page first, Linux maps its shared page of zeros, and interrupts every
        // other worker to replace that at the first write.
        pages.iter_mut().step_by(PAGE_BYTES).for_each(|byte| *byte = 0);
        Ok(Self(pages))
    }

    #[inline(always)]
    pub fn prefetch(&self, hash: u32) {
        vector::prefetch(self.buckets(), self.home(hash));
    }

    /// A guess at the row of a hash, made without a branch. For a new hash it is row 0, which stays
    /// in the cache.
    #[inline(always)]
    pub fn guess_row(&self, simd: Simd, hash: u32) -> u32 {
        let bucket = &self.buckets()[self.home(hash)];
        let slot = simd.equal_lanes(bucket, hash).trailing_zeros() as usize;
        let row = lane(bucket, SLOTS + slot % SLOTS).saturating_sub(1);
        std::hint::select_unpredictable(slot < SLOTS, row, 0)
    }

    /// The row with this hash for which `is_match` holds, or else the slot for a new one.
    #[inline(always)]
    pub fn find(
        &self,
        simd: Simd,
        hash: u32,
        is_match: impl Fn(usize) -> bool,
    ) -> Result<usize, Vacancy> {
        let mut at = self.home(hash);
        loop {
            let bucket = &self.buckets()[at];
            let vacant = (simd.equal_lanes(bucket, 0) >> SLOTS) as u8;
            let mut candidates = simd.equal_lanes(bucket, hash) as u8 & !vacant;
            while candidates != 0 {
                let row = lane(bucket, SLOTS + candidates.trailing_zeros() as usize) as usize - 1;
                if is_match(row) {
                    return Ok(row);
                }
                candidates &= candidates - 1;
            }
            if vacant != 0 {
                return Err(Vacancy { bucket: at, slot: vacant.trailing_zeros() as usize, hash });
            }
            at = self.next(at);
        }
    }

    /// Inserts the newest row, and grows the index if it has no room for more. Fails if memory runs out.
    #[inline(always)]
    pub fn insert(&mut self, vacancy: Vacancy, row: usize) -> io::Result<()> {
        self.fill(vacancy, row as u32);
        if row < ROWS_PER_BUCKET * self.buckets().len() { Ok(()) } else { self.grow() }
    }

    #[cold]
    fn grow(&mut self) -> io::Result<()> {
        let room = 2 * ROWS_PER_BUCKET * self.buckets().len();
        let old = std::mem::replace(self, Self::with_room_for(room)?);
        // To read a whole bucket just after a write to a part of it would stall.
        let mut used = vec![0_u8; self.buckets().len()];
        for old in old.buckets() {
            let entry = |slot| Some((lane(old, slot), lane(old, SLOTS + slot).checked_sub(1)?));
            for (hash, row) in (0..SLOTS).map_while(entry) {
                let mut bucket = self.home(hash);
                while usize::from(used[bucket]) == SLOTS {
                    bucket = self.next(bucket);
                }
                self.fill(Vacancy { bucket, slot: used[bucket].into(), hash }, row);
                used[bucket] += 1;
            }
        }
        Ok(())
    }

    #[inline(always)]
    fn fill(&mut self, Vacancy { bucket, slot, hash }: Vacancy, row: u32) {
        let bucket: &mut Block = &mut self.0.as_chunks_mut().0[bucket];
        let lanes = bucket.as_chunks_mut().0;
        (lanes[slot], lanes[SLOTS + slot]) = (hash.to_ne_bytes(), (row + 1).to_ne_bytes());
    }

    fn next(&self, bucket: usize) -> usize {
        (bucket + 1) & (self.buckets().len() - 1)
    }

    fn home(&self, hash: u32) -> usize {
        ((u64::from(hash) * self.buckets().len() as u64) >> 32) as usize
    }

    fn buckets(&self) -> &[Block] {
        self.0.as_chunks().0
    }
}

/// Zeroed memory, in huge pages if the system has them.
fn huge_pages(bytes: usize) -> io::Result<MmapMut> {
    let pages = MmapMut::map_anon(bytes)?;
    #[cfg(all(target_os = "linux", not(feature = "portable")))]
    let _ = pages.advise(memmap2::Advice::HugePage);
    Ok(pages)
}

#[test]
fn keys_stay_distinct_across_blocks_hash_collisions_and_index_growth() {
    let colliding = (MIN_BUCKETS * SLOTS) as u32 * 5;
    let cases = [(colliding, Some(0)), (colliding, Some(!0)), (BLOCK_KEYS as u32 + 9, None)];
    for (count, hash) in cases {
        let (mut keys, mut index) = (KeyList::default(), RowIndex::with_room_for(0).unwrap());
        for number in (0..count).chain(0..count) {
            let key = Key { head: &[number as u8; HEAD_BYTES], tail: &(number >> 8).to_le_bytes() };
            let found = index.find(Simd::widest(), hash.unwrap_or(number.reverse_bits()), |row| {
                keys.has(row, key)
            });
            let row = found.unwrap_or_else(|vacancy| {
                let row = keys.push(key).unwrap();
                index.insert(vacancy, row).map(|()| row).unwrap()
            });
            assert_eq!(row, number as usize);
        }
    }
}
