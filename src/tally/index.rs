//! The keys of a set of rows, and a hash index over them.
//!
//! A general hash set is too slow here: with millions of keys, each lookup misses the cache and the
//! TLB twice. This one lives in huge pages, and lets its caller prefetch both loads.

use std::hint::select_unpredictable;
use std::io;

use memmap2::MmapMut;

use super::key::{HEAD_BYTES, Head, Key, Tails};
use crate::vector;

const INITIAL_SLOTS: usize = 1 << 12;
/// Nearly every hash is within this many slots of its home.
const LIKELY_SLOTS: usize = 4;
const BLOCK_KEYS: usize = (8 << 20) / HEAD_BYTES;

/// An append-only list of keys, indexed by row.
#[derive(Default)]
pub struct KeyList {
    len: usize,
    head_blocks: Vec<MmapMut>,
    tails: Tails,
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

/// Maps the hashes of keys to rows, by linear probing. The home slot comes from the hash's high
/// bits, so slots are roughly in hash order and growing is one sequential pass.
pub struct RowIndex(MmapMut);

/// A hash in the high half, and a row's number plus 1 in the low half.
#[derive(Clone, Copy, PartialEq, Eq)]
struct HashSlot(u64);

/// The slot for a hash that was not found.
pub struct Vacancy {
    at: usize,
    hash: u32,
}

impl HashSlot {
    const VACANT: Self = Self(0);

    fn hash(self) -> u32 {
        (self.0 >> 32) as u32
    }

    fn row(self) -> usize {
        (self.0 as u32).saturating_sub(1) as usize
    }
}

impl RowIndex {
    /// An index that need not grow until it has more than `rows`.
    pub fn with_room_for(rows: usize) -> io::Result<Self> {
        Self::with_slots((2 * rows).next_power_of_two().max(INITIAL_SLOTS))
    }

    fn with_slots(slots: usize) -> io::Result<Self> {
        const PAGE_BYTES: usize = 4096;
        let mut pages = huge_pages(slots * size_of::<HashSlot>())?;
        // If a probe reads a page first, Linux maps its shared page of zeros, and interrupts every
        // other worker to replace that at the first write. The smallest index is often never used.
        if slots > INITIAL_SLOTS {
            pages.iter_mut().step_by(PAGE_BYTES).for_each(|byte| *byte = 0);
        }
        Ok(Self(pages))
    }

    #[inline(always)]
    pub fn prefetch(&self, hash: u32) {
        // The last slot that `likely_row` reads may be in another cache line.
        vector::prefetch(self.slots(), self.home(hash));
        vector::prefetch(self.slots(), self.home(hash) + LIKELY_SLOTS - 1);
    }

    /// A guess at the row of a hash, so that the caller can prefetch that row and try it first.
    #[inline(always)]
    pub fn likely_row(&self, hash: u32) -> usize {
        let near = self.slots()[self.home(hash)..].first_chunk().unwrap_or(&[[0; _]; LIKELY_SLOTS]);
        // A branch here would be mispredicted.
        let prefer_match =
            |found, slot: HashSlot| select_unpredictable(slot.hash() == hash, slot, found);
        let slots = near.iter().map(|&bytes| HashSlot(u64::from_ne_bytes(bytes)));
        slots.fold(HashSlot::VACANT, prefer_match).row()
    }

    /// The row with this hash for which `is_match` holds, or else the slot for a new one.
    #[inline(always)]
    pub fn find(&self, hash: u32, is_match: impl Fn(usize) -> bool) -> Result<usize, Vacancy> {
        let mut at = self.home(hash);
        loop {
            match self.slot(at) {
                HashSlot::VACANT => return Err(Vacancy { at, hash }),
                slot if slot.hash() == hash && is_match(slot.row()) => return Ok(slot.row()),
                _ => at = self.next(at),
            }
        }
    }

    /// Inserts the newest row, and grows the index if it is half full. Fails if memory runs out.
    #[inline(always)]
    pub fn insert(&mut self, Vacancy { at, hash }: Vacancy, row: usize) -> io::Result<()> {
        self.set_slot(at, HashSlot(u64::from(hash) << 32 | (row as u64 + 1)));
        if row < self.slots().len() / 2 { Ok(()) } else { self.grow() }
    }

    #[cold]
    fn grow(&mut self) -> io::Result<()> {
        let old = std::mem::replace(self, Self::with_slots(2 * self.slots().len())?);
        let slots = (0..old.slots().len()).map(|at| old.slot(at));
        for slot in slots.filter(|&slot| slot != HashSlot::VACANT) {
            if let Err(vacancy) = self.find(slot.hash(), |_| false) {
                self.set_slot(vacancy.at, slot);
            }
        }
        Ok(())
    }

    fn next(&self, at: usize) -> usize {
        (at + 1) & (self.slots().len() - 1)
    }

    fn home(&self, hash: u32) -> usize {
        ((u64::from(hash) * self.slots().len() as u64) >> 32) as usize
    }

    fn slots(&self) -> &[[u8; 8]] {
        self.0.as_chunks().0
    }

    fn slot(&self, at: usize) -> HashSlot {
        HashSlot(u64::from_ne_bytes(self.slots()[at]))
    }

    fn set_slot(&mut self, at: usize, slot: HashSlot) {
        self.0.as_chunks_mut().0[at] = slot.0.to_ne_bytes();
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
    let colliding = INITIAL_SLOTS as u32 * 5 / 8;
    let cases = [(colliding, Some(0)), (colliding, Some(!0)), (BLOCK_KEYS as u32 + 9, None)];
    for (count, hash) in cases {
        let (mut keys, mut index) = (KeyList::default(), RowIndex::with_room_for(0).unwrap());
        for number in (0..count).chain(0..count) {
            let key = Key { head: &[number as u8; HEAD_BYTES], tail: &(number >> 8).to_le_bytes() };
            let found = index.find(hash.unwrap_or(number.reverse_bits()), |row| keys.has(row, key));
            let row = found.unwrap_or_else(|vacancy| {
                let row = keys.push(key).unwrap();
                index.insert(vacancy, row).map(|()| row).unwrap()
            });
            assert_eq!(row, number as usize);
        }
    }
}
