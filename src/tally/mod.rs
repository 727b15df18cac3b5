//! Records in, rows out: which calls are the same problem, and which came first.

mod key;
mod set;

use ahash::RandomState;

pub use key::Key;
use set::KeySet;

use crate::gemm::{Column, Gemm};

/// Which calls give a row, and what makes two rows the same.
#[derive(Clone)]
pub struct Grouping {
    columns: Vec<Column>,
    keeps_repeats: bool,
    /// Shared, since the workers hash the keys that the one set looks up.
    hasher: RandomState,
}

impl Grouping {
    pub fn new(columns: &[Column], keeps_repeats: bool) -> Self {
        Self { columns: columns.to_vec(), keeps_repeats, hasher: RandomState::new() }
    }

    pub fn columns(&self) -> &[Column] {
        &self.columns
    }
}

/// One chunk's calls as keys. A worker fills it, so that the ordered stage has only to look up.
#[derive(Default)]
pub struct Calls {
    bytes: Vec<u8>,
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

impl Calls {
    pub fn clear(&mut self) {
        self.entries.clear();
        self.rows.clear();
    }

    /// Adds a call, and returns a handle by which to repeat it.
    #[inline]
    pub fn add(&mut self, gemm: &Gemm, grouping: &Grouping) -> u32 {
        let start = self.entries.last().map_or(0, |entry| entry.end as usize);
        let room = start..start + key::room_for(grouping.columns.len());
        if self.bytes.len() < room.end {
            self.bytes.resize(room.end + (16 << 10), 0);
        }
        let key = key::pack(gemm, &grouping.columns, &mut self.bytes[room]);
        let hash = grouping.hasher.hash_one(key) as u32;
        let handle = self.entries.len() as u32;
        self.entries.push(Entry { hash, start: start as u32, end: (start + key.len()) as u32 });
        self.repeat(handle, grouping);
        handle
    }

    #[inline]
    pub fn repeat(&mut self, handle: u32, grouping: &Grouping) {
        if grouping.keeps_repeats {
            self.rows.push(handle);
        }
    }

    /// The rows to print, each with its handle. They are known once the tally has seen them.
    pub fn rows(&self) -> impl ExactSizeIterator<Item = (u32, Key<'_>)> {
        self.rows.iter().map(|&handle| (handle, Key(self.key(&self.entries[handle as usize]))))
    }

    fn key(&self, entry: &Entry) -> &[u8] {
        &self.bytes[entry.start as usize..entry.end as usize]
    }
}

/// The distinct rows so far. It must see the chunks in input order.
pub struct Tally {
    /// There is none when every call gives a row.
    seen: Option<KeySet>,
}

impl Tally {
    pub fn new(grouping: &Grouping) -> Self {
        Self { seen: (!grouping.keeps_repeats).then(KeySet::default) }
    }

    /// Marks the calls that are new as rows.
    pub fn add(&mut self, calls: &mut Calls) {
        /// Enough lookups to overlap their cache misses.
        const GROUP: usize = 32;
        let Some(seen) = &mut self.seen else { return };
        for (first, group) in (0..).step_by(GROUP).zip(calls.entries.chunks(GROUP)) {
            seen.preload(group.iter().map(|entry| entry.hash));
            for (handle, entry) in (first..).zip(group) {
                if seen.insert(entry.hash, calls.key(entry)) {
                    calls.rows.push(handle);
                }
            }
        }
    }
}
