//! One chunk's calls as hashed keys. A worker makes them, so that the ordered stage has only to
//! look them up.

use std::hash::{BuildHasher, Hasher};

use super::Grouping;
use super::key::{Head, Key};
use crate::gemm::{Cell, Gemm};
use crate::vector;

/// Calls are packed this many at a time, which keeps that loop tight, and its loads clear of the
/// stores that made the calls.
const MAX_UNPACKED: usize = 32;

/// A call's handle is its place in `keys` and in `hashes`.
#[derive(Default)]
pub struct Calls {
    unpacked: Vec<Gemm>,
    pub(super) keys: Keys,
    pub(super) hashes: Vec<u32>,
    /// The handles of the calls that give a row, in order.
    pub(super) rows: Vec<u32>,
}

#[derive(Default)]
pub struct Keys {
    heads: Vec<Head>,
    tails: Vec<u8>,
    tail_ends: Vec<u32>,
}

impl Keys {
    #[inline(always)]
    pub fn get(&self, handle: usize) -> Key<'_> {
        let head = &self.heads[handle];
        if self.tails.is_empty() {
            return Key { head, tail: &[] };
        }
        let start = handle.checked_sub(1).map_or(0, |before| self.tail_ends[before]);
        Key { head, tail: &self.tails[start as usize..self.tail_ends[handle] as usize] }
    }
}

impl Calls {
    pub fn clear(&mut self) {
        self.unpacked.clear();
        self.keys.heads.clear();
        self.keys.tails.clear();
        self.keys.tail_ends.clear();
        self.hashes.clear();
        self.rows.clear();
    }

    /// Adds a call, and returns a handle by which to repeat it, and the copy that was added.
    #[inline(always)]
    pub fn add(&mut self, gemm: &Gemm, grouping: &Grouping) -> (u32, &mut Gemm) {
        if self.unpacked.len() == MAX_UNPACKED {
            self.pack(grouping);
        }
        let handle = (self.hashes.len() + self.unpacked.len()) as u32;
        self.repeat(handle, grouping);
        (handle, self.unpacked.push_mut(*gemm))
    }

    #[inline(always)]
    pub fn repeat(&mut self, handle: u32, grouping: &Grouping) {
        if grouping.keeps_repeats {
            self.rows.push(handle);
        }
    }

    /// Turns the calls added so far into keys. It must follow the last call.
    #[inline(never)]
    pub fn pack(&mut self, grouping: &Grouping) {
        let Keys { heads, tails, tail_ends } = &mut self.keys;
        vector::widest(
            #[inline(always)]
            || {
                for gemm in &self.unpacked {
                    heads.push(grouping.packing.pack(gemm, tails));
                    tail_ends.push(tails.len() as u32);
                }
            },
        );
        self.unpacked.clear();
        let unhashed = self.hashes.len()..self.keys.heads.len();
        self.hashes.extend(unhashed.map(|handle| hash(self.keys.get(handle), grouping)));
    }

    /// The handles of the calls to print. They are known once the tally has seen them.
    pub fn rows(&self) -> &[u32] {
        &self.rows
    }

    #[inline(always)]
    pub fn cells<'a>(&'a self, handle: u32, grouping: &'a Grouping) -> impl Iterator<Item = Cell> {
        grouping.packing.unpack(self.keys.get(handle as usize))
    }
}

#[inline(always)]
fn hash(key: Key<'_>, grouping: &Grouping) -> u32 {
    let mut hasher = grouping.hasher.build_hasher();
    for &block in key.head.as_chunks().0 {
        hasher.write_u128(u128::from_ne_bytes(block));
    }
    if !key.tail.is_empty() {
        hasher.write(key.tail);
    }
    hasher.finish() as u32
}
