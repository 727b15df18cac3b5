//! The call counts of a set of records. All are integers, so summation order does not matter.

use super::Overflow;

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct CallCounts {
    pub records: u64,
    pub calls: u128,
    /// The calls whose own records give their time, and the sum of those times.
    pub timed_calls: u128,
    pub own_nanoseconds: u128,
}

impl CallCounts {
    pub fn untimed_calls(&self) -> u128 {
        self.calls - self.timed_calls
    }

    pub fn add(&mut self, other: Self) -> Result<(), Overflow> {
        let sum = |a: u128, b| a.checked_add(b).ok_or(Overflow);
        *self = Self {
            records: self.records.saturating_add(other.records),
            calls: sum(self.calls, other.calls)?,
            timed_calls: sum(self.timed_calls, other.timed_calls)?,
            own_nanoseconds: sum(self.own_nanoseconds, other.own_nanoseconds)?,
        };
        Ok(())
    }
}
