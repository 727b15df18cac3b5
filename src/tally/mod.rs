//! Records in, rows out: which calls are the same problem, and which came first.

mod calls;
mod key;
mod set;

use std::io;

use ahash::RandomState;
pub use calls::Calls;
use key::Packing;
use set::KeySet;

use crate::gemm::Column;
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

/// The distinct rows so far. It must see the chunks in input order.
pub struct Tally {
    /// There is none when every call gives a row.
    seen: Option<KeySet>,
    max_rows: u64,
}

/// Why a tally takes no more rows.
#[derive(Debug)]
pub enum Full {
    MaxRows(u64),
    Memory(io::Error),
}

impl Tally {
    pub fn new(grouping: &Grouping, max_rows: u64) -> Result<Self, Full> {
        Ok(Self {
            seen: (!grouping.keeps_repeats).then(KeySet::new).transpose().map_err(Full::Memory)?,
            max_rows,
        })
    }

    /// Marks the calls that are new as rows, until it is full.
    pub fn add(&mut self, calls: &mut Calls) -> Result<(), Full> {
        /// How many lookups it takes for a load from memory to arrive.
        const AHEAD: usize = 12;
        let Some(seen) = &mut self.seen else { return Ok(()) };
        vector::widest(
            #[inline(always)]
            || {
                for (handle, &hash) in calls.hashes.iter().enumerate() {
                    if let Some(&later) = calls.hashes.get(handle + 2 * AHEAD) {
                        seen.prefetch_slot(later);
                        seen.prefetch_key(calls.hashes[handle + AHEAD]);
                    }
                    if seen.insert(hash, calls.keys.get(handle)).map_err(Full::Memory)? {
                        if seen.len() as u64 > self.max_rows {
                            return Err(Full::MaxRows(self.max_rows));
                        }
                        calls.rows.push(handle as u32);
                    }
                }
                Ok(())
            },
        )
    }
}
