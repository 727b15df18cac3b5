//! The set of keys seen so far. Keys are compared in full; hashes only say where to look.
//!
//! A general hash set does not fit. With millions of keys each lookup misses the cache and the TLB
//! twice; this one lives in large pages, and lets its caller prefetch both loads.

use std::hint::select_unpredictable;
use std::io;

use memmap2::MmapMut;

use super::key::{HEAD_BYTES, Head, Key, Tails};
use crate::vector;

const FIRST_SLOTS: usize = 1 << 12;
const BLOCK_KEYS: usize = (8 << 20) / HEAD_BYTES;

/// Keys are numbered in the order in which they came, and so are their rows.
pub struct KeySet {
    /// Open addressing, in the order of the hashes, so that growing is one sequential pass.
    slots: MmapMut,
    len: usize,
    head_blocks: Vec<MmapMut>,
    tails: Tails,
}

/// A hash in the high half, and in the low half one more than its key's number.
#[derive(Clone, Copy, PartialEq, Eq)]
struct HashSlot(u64);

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

impl KeySet {
    pub fn new() -> io::Result<Self> {
        let slots = pages(FIRST_SLOTS * size_of::<HashSlot>())?;
        Ok(Self { slots, len: 0, head_blocks: Vec::new(), tails: Tails::default() })
    }

    #[inline(always)]
    pub fn get(&self, row: usize) -> Key<'_> {
        Key { head: self.head(row), tail: self.tails.get(row) }
    }

    #[inline(always)]
    pub fn prefetch_slot(&self, hash: u32) {
        vector::prefetch(self.slots(), self.home(hash));
    }

    /// Call this a while after [`KeySet::prefetch_slot`]. Returns the likely row.
    #[inline(always)]
    pub fn prefetch_key(&self, hash: u32) -> usize {
        // Most keys are at home or next door. A branch on which would be mispredicted.
        let home = self.home(hash);
        let [first, second] = [home, self.after(home)].map(|at| self.slot(at));
        let slot = select_unpredictable(second.hash() == hash, second, HashSlot::VACANT);
        let row = select_unpredictable(first.hash() == hash, first, slot).row();
        if let Some(block) = self.head_blocks.get(row / BLOCK_KEYS) {
            vector::prefetch(block, row % BLOCK_KEYS * HEAD_BYTES);
        }
        row
    }

    /// The key's row, or else the place for it. Only a row that `is_alike` counts.
    #[inline(always)]
    pub fn find(
        &self,
        hash: u32,
        key: Key<'_>,
        is_alike: impl Fn(usize) -> bool,
    ) -> Result<usize, Vacancy> {
        let at = self.probe(
            hash,
            #[inline(always)]
            |slot| slot.hash() == hash && self.holds(slot.row(), key) && is_alike(slot.row()),
        );
        if self.slot(at) == HashSlot::VACANT {
            Err(Vacancy { at, hash })
        } else {
            Ok(self.slot(at).row())
        }
    }

    /// Gives a key that has just not been found the next row. Fails if memory runs out.
    #[inline(always)]
    pub fn insert(&mut self, Vacancy { at, hash }: Vacancy, key: Key<'_>) -> io::Result<usize> {
        self.push(key)?;
        self.set_slot(at, HashSlot(u64::from(hash) << 32 | self.len as u64));
        if self.len > self.slots().len() / 2 {
            self.grow()?;
        }
        Ok(self.len - 1)
    }

    /// Gives the key the next row without looking it up. A set takes only this, or only `insert`.
    #[inline(always)]
    pub fn push(&mut self, key: Key<'_>) -> io::Result<()> {
        if self.len == self.head_blocks.len() * BLOCK_KEYS {
            // Rows are numbered in 32 bits.
            u32::try_from(self.len + BLOCK_KEYS).map_err(|_| io::ErrorKind::OutOfMemory)?;
            self.head_blocks.push(pages(BLOCK_KEYS * HEAD_BYTES)?);
        }
        self.head_blocks[self.len / BLOCK_KEYS].as_chunks_mut().0[self.len % BLOCK_KEYS] =
            *key.head;
        if !key.tail.is_empty() {
            self.tails.bytes.extend_from_slice(key.tail);
            self.tails.close(self.len);
        }
        self.len += 1;
        Ok(())
    }

    /// Of two keys with one head, both have a tail or neither has.
    #[inline(always)]
    fn holds(&self, row: usize, key: Key<'_>) -> bool {
        // Spelt out, since `==` on this many bytes would be a call.
        let difference = self.head(row).iter().zip(key.head).fold(0, |any, (a, b)| any | (a ^ b));
        difference == 0 && (key.tail.is_empty() || self.tails.get(row) == key.tail)
    }

    #[inline(always)]
    fn head(&self, row: usize) -> &Head {
        &self.head_blocks[row / BLOCK_KEYS].as_chunks().0[row % BLOCK_KEYS]
    }

    #[cold]
    fn grow(&mut self) -> io::Result<()> {
        let doubled = pages(2 * self.slots.len())?;
        let old = std::mem::replace(&mut self.slots, doubled);
        let slots = old.as_chunks().0.iter().map(|&bytes| HashSlot(u64::from_ne_bytes(bytes)));
        for slot in slots.filter(|&slot| slot != HashSlot::VACANT) {
            self.set_slot(self.probe(slot.hash(), |_| false), slot);
        }
        Ok(())
    }

    /// The first slot from the hash's home on that is vacant or wanted.
    #[inline(always)]
    fn probe(&self, hash: u32, wanted: impl Fn(HashSlot) -> bool) -> usize {
        let mut at = self.home(hash);
        while self.slot(at) != HashSlot::VACANT && !wanted(self.slot(at)) {
            at = self.after(at);
        }
        at
    }

    fn after(&self, at: usize) -> usize {
        (at + 1) & (self.slots().len() - 1)
    }

    fn home(&self, hash: u32) -> usize {
        ((u64::from(hash) * self.slots().len() as u64) >> 32) as usize
    }

    fn slots(&self) -> &[[u8; 8]] {
        self.slots.as_chunks().0
    }

    fn slot(&self, at: usize) -> HashSlot {
        HashSlot(u64::from_ne_bytes(self.slots()[at]))
    }

    fn set_slot(&mut self, at: usize, slot: HashSlot) {
        self.slots.as_chunks_mut().0[at] = slot.0.to_ne_bytes();
    }
}

/// Zeroed memory, in large pages if the system has them.
fn pages(bytes: usize) -> io::Result<MmapMut> {
    let pages = MmapMut::map_anon(bytes)?;
    #[cfg(all(target_os = "linux", not(feature = "portable")))]
    let _ = pages.advise(memmap2::Advice::HugePage);
    Ok(pages)
}

#[cfg(test)]
mod tests {
    use super::*;

    fn insert(set: &mut KeySet, hash: u32, head_byte: u8, tail: &[u8]) -> usize {
        let key = Key { head: &[head_byte; HEAD_BYTES], tail };
        set.find(hash, key, |_| true).unwrap_or_else(|vacancy| set.insert(vacancy, key).unwrap())
    }

    #[test]
    fn keys_with_one_hash_stay_apart_as_the_set_grows() {
        for hash in [0, u32::MAX] {
            let (mut set, keys) = (KeySet::new().unwrap(), 0..FIRST_SLOTS as u16 * 5 / 8);
            for key in keys.clone().chain(keys) {
                let [head, tail] = key.to_le_bytes();
                assert_eq!(insert(&mut set, hash, head, &[tail]), usize::from(key));
            }
        }
    }

    #[test]
    fn keys_are_found_in_every_block() {
        let (mut set, keys) = (KeySet::new().unwrap(), 0..BLOCK_KEYS as u32 + 9);
        for key in keys.clone().chain(keys) {
            assert_eq!(insert(&mut set, key.reverse_bits(), 0, &key.to_le_bytes()), key as usize);
        }
    }
}
