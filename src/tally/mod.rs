//! Records in, rows out: which calls are the same problem, and which came first.

mod key;
mod set;

use std::hash::{BuildHasher, Hasher};
use std::io;

use ahash::RandomState;
use key::{Lane, Packing};
use set::KeySet;

use crate::gemm::{Cell, Column, Gemm};
use crate::vector;

/// Which calls give a row, and what makes two rows the same.
#[derive(Clone)]
pub struct Grouping {
    packing: Packing,
    keeps_repeats: bool,
    /// Shared, since the workers hash the keys that the one set looks up.
    hasher: RandomState,
}

impl Grouping {
    pub fn new(columns: &[Column], keeps_repeats: bool) -> Self {
        Self { packing: Packing::new(columns), keeps_repeats, hasher: RandomState::new() }
    }
}

/// One chunk's calls as keys. A worker fills it, so that the ordered stage has only to look up.
#[derive(Default)]
pub struct Calls {
    lanes: Vec<Lane>,
    entries: Vec<Entry>,
    /// The entries that give a row, in order.
    rows: Vec<u32>,
}

#[derive(Clone, Copy)]
struct Entry {
    hash: u32,
    start: u32,
    end: u32,
}

impl Entry {
    fn key<'a>(&self, lanes: &'a [Lane]) -> &'a [Lane] {
        &lanes[self.start as usize..self.end as usize]
    }
}

impl Calls {
    pub fn clear(&mut self) {
        self.lanes.clear();
        self.entries.clear();
        self.rows.clear();
    }

    /// Adds a call, and returns a handle by which to repeat it.
    #[inline]
    pub fn add(&mut self, gemm: &Gemm, grouping: &Grouping) -> u32 {
        let (handle, start) = (self.entries.len() as u32, self.lanes.len() as u32);
        vector::widest(
            #[inline(always)]
            || grouping.packing.pack(gemm, &mut self.lanes),
        );
        self.entries.push(Entry { hash: 0, start, end: self.lanes.len() as u32 });
        self.repeat(handle, grouping);
        handle
    }

    #[inline]
    pub fn repeat(&mut self, handle: u32, grouping: &Grouping) {
        if grouping.keeps_repeats {
            self.rows.push(handle);
        }
    }

    /// Readies the calls for the tally. Hashing a key as it is packed would stall on its stores.
    pub fn hash(&mut self, grouping: &Grouping) {
        for entry in &mut self.entries {
            let mut hasher = grouping.hasher.build_hasher();
            hasher.write(entry.key(&self.lanes).as_flattened());
            entry.hash = hasher.finish() as u32;
        }
    }

    /// The handles of the calls to print. They are known once the tally has seen them.
    pub fn rows(&self) -> &[u32] {
        &self.rows
    }

    #[inline(always)]
    pub fn cells<'a>(&'a self, handle: u32, grouping: &'a Grouping) -> impl Iterator<Item = Cell> {
        grouping.packing.unpack(self.entries[handle as usize].key(&self.lanes))
    }
}

/// The distinct rows so far. It must see the chunks in input order.
pub struct Tally {
    /// There is none when every call gives a row.
    seen: Option<KeySet>,
}

impl Tally {
    pub fn new(grouping: &Grouping) -> io::Result<Self> {
        Ok(Self { seen: (!grouping.keeps_repeats).then(KeySet::new).transpose()? })
    }

    /// Marks the calls that are new as rows. Fails if memory runs out.
    pub fn add(&mut self, calls: &mut Calls) -> io::Result<()> {
        /// How many lookups it takes for a load from memory to arrive.
        const AHEAD: usize = 12;
        let Some(seen) = &mut self.seen else { return Ok(()) };
        for (handle, entry) in calls.entries.iter().enumerate() {
            if let Some(later) = calls.entries.get(handle + 2 * AHEAD) {
                seen.prefetch_slot(later.hash);
                seen.prefetch_key(calls.entries[handle + AHEAD].hash);
            }
            if seen.insert(entry.hash, entry.key(&calls.lanes))? {
                calls.rows.push(handle as u32);
            }
        }
        Ok(())
    }
}
