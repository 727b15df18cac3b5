//! Flags that fitting puts on a call. A row bears those of all its calls.

use std::ops::BitOrAssign;

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub struct CaveatSet(u16);

impl CaveatSet {
    pub const COUNT: usize = u16::BITS as usize;
    pub const NONE: Self = Self(0);

    pub fn one(number: usize) -> Self {
        Self(1 << number)
    }

    /// Adds 1 to the count of each mark that is set.
    pub(super) fn count_into(self, counts: &mut [u64; Self::COUNT]) {
        for (number, count) in counts.iter_mut().enumerate() {
            *count += u64::from(self.0 >> number & 1);
        }
    }
}

impl BitOrAssign for CaveatSet {
    fn bitor_assign(&mut self, other: Self) {
        self.0 |= other.0;
    }
}
