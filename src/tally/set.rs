//! The set of keys seen so far. Keys are compared in full; hashes only say where to look.
//!
//! A general hash set does not fit. With millions of keys each lookup misses the cache and the TLB
//! twice; this one lives in large pages, and lets its caller prefetch both loads.

use std::hint::select_unpredictable;
use std::io;

use memmap2::MmapMut;

use super::key::{HEAD_BYTES, Key};
use crate::vector;

const FIRST_SLOTS: usize = 1 << 12;
const BLOCK_BYTES: usize = 8 << 20;
/// Keys start on multiples of this, which lets 32 bits reach 64 GiB of them.
const KEY_ALIGNMENT: usize = 16;

pub struct KeySet {
    /// Open addressing, in the order of the hashes, so that growing is one sequential pass.
    slots: MmapMut,
    len: usize,
    /// The keys, end to end but never across two blocks.
    blocks: Vec<MmapMut>,
    free: usize,
}

/// A hash in the high half, and in the low half the place of its key. No key is at 0.
#[derive(Clone, Copy, PartialEq, Eq)]
struct Slot(u64);

impl Slot {
    const VACANT: Self = Self(0);

    fn hash(self) -> u32 {
        (self.0 >> 32) as u32
    }

    fn key_start(self) -> usize {
        self.0 as u32 as usize * KEY_ALIGNMENT
    }
}

impl KeySet {
    pub fn new() -> io::Result<Self> {
        let (slots, block) = (pages(FIRST_SLOTS * size_of::<Slot>())?, pages(BLOCK_BYTES)?);
        Ok(Self { slots, len: 0, blocks: vec![block], free: HEAD_BYTES })
    }

    pub fn len(&self) -> usize {
        self.len
    }

    #[inline(always)]
    pub fn prefetch_slot(&self, hash: u32) {
        vector::prefetch(self.slots(), self.home(hash));
    }

    /// Call this a while after [`KeySet::prefetch_slot`].
    #[inline(always)]
    pub fn prefetch_key(&self, hash: u32) {
        // Most keys are at home or next door. A branch on which would be mispredicted.
        let home = self.home(hash);
        let [first, second] = [home, self.after(home)].map(|at| self.slot(at));
        let slot = select_unpredictable(second.hash() == hash, second, Slot::VACANT);
        vector::prefetch(self.text_of(select_unpredictable(first.hash() == hash, first, slot)), 0);
    }

    /// Whether the key is new. Fails if memory runs out.
    #[inline(always)]
    pub fn insert(&mut self, hash: u32, key: Key<'_>) -> io::Result<bool> {
        let at = self.probe(hash, |slot| slot.hash() == hash && self.holds(slot, key));
        if self.slot(at) != Slot::VACANT {
            return Ok(false);
        }
        let place = self.store(key)?;
        self.set_slot(at, Slot(u64::from(hash) << 32 | u64::from(place)));
        self.len += 1;
        if self.len > self.slots().len() / 2 {
            self.grow()?;
        }
        Ok(true)
    }

    #[inline(always)]
    fn holds(&self, slot: Slot, key: Key<'_>) -> bool {
        self.text_of(slot).split_first_chunk::<HEAD_BYTES>().is_some_and(|(head, rest)| {
            // Spelt out, since `==` on this many bytes would be a call.
            let difference = head.iter().zip(key.head).fold(0, |any, (a, b)| any | (a ^ b));
            difference == 0 && (key.tail.is_empty() || rest.starts_with(key.tail))
        })
    }

    fn store(&mut self, key: Key<'_>) -> io::Result<u32> {
        let len = HEAD_BYTES + key.tail.len();
        if self.free + len > self.blocks.len() * BLOCK_BYTES {
            self.free = self.blocks.len() * BLOCK_BYTES;
            self.blocks.push(pages(BLOCK_BYTES)?);
        }
        let start = self.free;
        let room = &mut self.blocks[start / BLOCK_BYTES][start % BLOCK_BYTES..];
        room[..HEAD_BYTES].copy_from_slice(key.head);
        room[HEAD_BYTES..len].copy_from_slice(key.tail);
        self.free += len.next_multiple_of(KEY_ALIGNMENT);
        u32::try_from(start / KEY_ALIGNMENT).map_err(|_| io::ErrorKind::OutOfMemory.into())
    }

    #[cold]
    fn grow(&mut self) -> io::Result<()> {
        let doubled = pages(2 * self.slots.len())?;
        let old = std::mem::replace(&mut self.slots, doubled);
        let slots = old.as_chunks().0.iter().map(|&bytes| Slot(u64::from_ne_bytes(bytes)));
        for slot in slots.filter(|&slot| slot != Slot::VACANT) {
            self.set_slot(self.probe(slot.hash(), |_| false), slot);
        }
        Ok(())
    }

    /// The first slot from the hash's home on that is vacant or wanted.
    #[inline(always)]
    fn probe(&self, hash: u32, wanted: impl Fn(Slot) -> bool) -> usize {
        let mut at = self.home(hash);
        while self.slot(at) != Slot::VACANT && !wanted(self.slot(at)) {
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

    /// The slot's key, and whatever follows it in its block.
    fn text_of(&self, slot: Slot) -> &[u8] {
        &self.blocks[slot.key_start() / BLOCK_BYTES][slot.key_start() % BLOCK_BYTES..]
    }

    fn slots(&self) -> &[[u8; 8]] {
        self.slots.as_chunks().0
    }

    fn slot(&self, at: usize) -> Slot {
        Slot(u64::from_ne_bytes(self.slots()[at]))
    }

    fn set_slot(&mut self, at: usize, slot: Slot) {
        self.slots.as_chunks_mut().0[at] = slot.0.to_ne_bytes();
    }
}

/// Zeroed memory, in large pages if the system has them.
fn pages(bytes: usize) -> io::Result<MmapMut> {
    let pages = MmapMut::map_anon(bytes)?;
    #[cfg(target_os = "linux")]
    let _ = pages.advise(memmap2::Advice::HugePage);
    Ok(pages)
}

#[cfg(test)]
mod tests {
    use super::*;

    fn insert(set: &mut KeySet, hash: u32, head_byte: u8, tail: &[u8]) -> bool {
        set.insert(hash, Key { head: &[head_byte; HEAD_BYTES], tail }).unwrap()
    }

    #[test]
    fn keys_with_one_hash_stay_apart_as_the_set_grows() {
        for hash in [0, u32::MAX] {
            let mut set = KeySet::new().unwrap();
            for is_new in [true, false] {
                for key in 0..FIRST_SLOTS as u16 * 5 / 8 {
                    let [head, tail] = key.to_le_bytes();
                    assert_eq!(insert(&mut set, hash, head, &[tail]), is_new);
                }
            }
        }
    }

    #[test]
    fn keys_are_found_in_every_block() {
        let mut set = KeySet::new().unwrap();
        for is_new in [true, false] {
            for key in 0..3 * BLOCK_BYTES as u32 / 1000 {
                let tail = key.to_le_bytes().repeat(250);
                assert_eq!(insert(&mut set, key.reverse_bits(), 0, &tail), is_new);
            }
        }
    }
}
