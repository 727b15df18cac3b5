//! A bit set of export caveats. A row's set is the union of its calls' sets.

use std::ops::BitOrAssign;

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub struct CaveatSet(u64);

/// How many rows have each caveat.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct CaveatCounts(pub [u64; CaveatSet::CAPACITY]);

impl Default for CaveatCounts {
    fn default() -> Self {
        Self([0; _])
    }
}

impl CaveatSet {
    pub const CAPACITY: usize = u64::BITS as usize;
    pub const NONE: Self = Self(0);

    pub(super) fn to_bits(self) -> u64 {
        self.0
    }

    pub fn one(bit: usize) -> Self {
        Self(1 << bit)
    }

    /// Adds 1 to the count of each caveat in the set.
    pub(super) fn count_into(self, CaveatCounts(counts): &mut CaveatCounts) {
        let mut rest = self.0;
        while rest != 0 {
            counts[rest.trailing_zeros() as usize] += 1;
            rest &= rest - 1;
        }
    }
}

impl BitOrAssign for CaveatSet {
    fn bitor_assign(&mut self, other: Self) {
        self.0 |= other.0;
    }
}
