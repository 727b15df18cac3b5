//! The set of keys seen so far. Keys are compared in full; hashes only say where to look.
//!
//! A general hash set does not fit: with millions of keys every lookup misses the cache twice, and
//! only a table whose slots can be loaded ahead of time lets those misses overlap.

use std::hint::black_box;

use super::key::WORD_BYTES;

const FIRST_SLOTS: usize = 1 << 10;

pub struct KeySet {
    /// Open addressing, in the order of the hashes, so that growing is one sequential pass.
    slots: Vec<Slot>,
    len: usize,
    /// The keys, end to end. The first word is unused, so that no key is at 0.
    keys: Vec<u8>,
}

/// A hash in the high half, and in the low half the place of its key, in words. 0 is vacant.
type Slot = u64;

impl Default for KeySet {
    fn default() -> Self {
        Self { slots: vec![0; FIRST_SLOTS], len: 0, keys: vec![0; WORD_BYTES] }
    }
}

impl KeySet {
    /// Brings what looking these hashes up will read into the cache.
    #[inline]
    pub fn preload(&self, hashes: impl Iterator<Item = u32> + Clone) {
        let home_slot = |hash| self.slots[self.home(hash)];
        black_box(hashes.clone().fold(0, |sum, hash| sum ^ home_slot(hash)));
        black_box(hashes.fold(0, |sum, hash| {
            let slot = home_slot(hash);
            let start = if hash_of(slot) == hash { key_start(slot) } else { 0 };
            sum ^ self.keys[start] ^ self.keys.get(start + 40).unwrap_or(&0)
        }));
    }

    /// Whether the key is new. All keys have the same number of cells, so none starts another.
    #[inline]
    pub fn insert(&mut self, hash: u32, key: &[u8]) -> bool {
        let at = self.probe(hash, |slot| {
            hash_of(slot) == hash && self.keys[key_start(slot)..].starts_with(key)
        });
        if self.slots[at] != 0 {
            return false;
        }
        let place = u32::try_from(self.keys.len() / WORD_BYTES).expect("keys fill at most 32 GiB");
        self.slots[at] = u64::from(hash) << 32 | u64::from(place);
        self.keys.extend_from_slice(key);
        self.len += 1;
        if self.len > self.slots.len() / 2 {
            self.grow();
        }
        true
    }

    /// The first slot from the hash's home on that is vacant or wanted.
    #[inline]
    fn probe(&self, hash: u32, wanted: impl Fn(Slot) -> bool) -> usize {
        let mut at = self.home(hash);
        while self.slots[at] != 0 && !wanted(self.slots[at]) {
            at = (at + 1) & (self.slots.len() - 1);
        }
        at
    }

    #[inline]
    fn home(&self, hash: u32) -> usize {
        ((u64::from(hash) * self.slots.len() as u64) >> 32) as usize
    }

    #[cold]
    fn grow(&mut self) {
        let doubled = vec![0; 2 * self.slots.len()];
        for slot in
            std::mem::replace(&mut self.slots, doubled).into_iter().filter(|&slot| slot != 0)
        {
            let at = self.probe(hash_of(slot), |_| false);
            self.slots[at] = slot;
        }
    }
}

fn hash_of(slot: Slot) -> u32 {
    (slot >> 32) as u32
}

fn key_start(slot: Slot) -> usize {
    slot as u32 as usize * WORD_BYTES
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn keys_with_one_hash_stay_apart_as_the_set_grows() {
        for hash in [0, 7, u32::MAX] {
            let mut set = KeySet::default();
            let keys = (1..=FIRST_SLOTS as u64).map(u64::to_le_bytes);
            assert!(keys.clone().all(|key| set.insert(hash, &key)));
            assert!(keys.clone().all(|key| !set.insert(hash, &key)));
        }
    }
}
