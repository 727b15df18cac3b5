//! A bit set of export caveats. A row's set is the union of its calls' sets.

use std::ops::BitOrAssign;

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub struct CaveatSet(u32);

impl CaveatSet {
    pub const CAPACITY: usize = u32::BITS as usize;
    pub const NONE: Self = Self(0);

    pub fn one(bit: usize) -> Self {
        Self(1 << bit)
    }

    /// Adds 1 to the count of each caveat in the set.
    pub(super) fn count_into(self, counts: &mut [u64; Self::CAPACITY]) {
        for (bit, count) in counts.iter_mut().enumerate() {
            *count += u64::from(self.0 >> bit & 1);
        }
    }
}

impl BitOrAssign for CaveatSet {
    fn bitor_assign(&mut self, other: Self) {
        self.0 |= other.0;
    }
}
