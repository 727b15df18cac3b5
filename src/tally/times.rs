//! The time of a set of calls, summed call by call, so that it does not depend on how calls are
//! grouped into rows.

use super::sums::add_product;
use crate::gemm::{CallCounts, Estimate, Overflow};

/// The time of one call, as a fraction, so that a mean loses nothing when it is summed again.
#[derive(Clone, Copy)]
pub struct MeanTime {
    pub nanoseconds: u128,
    /// Never 0.
    pub calls: u128,
}

impl MeanTime {
    pub fn of_one(nanoseconds: u64) -> Self {
        Self { nanoseconds: nanoseconds.into(), calls: 1 }
    }

    pub fn rounded(self) -> u64 {
        self.times(1).ok().and_then(|time| time.try_into().ok()).unwrap_or(u64::MAX)
    }

    fn times(self, calls: u128) -> Result<u128, Overflow> {
        let rest = add_product(self.calls / 2, self.nanoseconds % self.calls, calls)? / self.calls;
        add_product(rest, self.nanoseconds / self.calls, calls)
    }
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct TimeSums {
    /// The calls that have a time, measured or estimated, and the sum of those times.
    pub calls: u128,
    pub nanoseconds: u128,
    /// The part of `nanoseconds` that is an estimate.
    pub estimated_nanoseconds: u128,
    /// The calls that the model covers, measured or not, and their estimate when well aligned.
    modelled_calls: u128,
    aligned_nanoseconds: u128,
}

impl TimeSums {
    /// The time of equal calls. Each takes its own, or else `measured`, or else the `estimate`.
    #[inline]
    pub fn of(
        counts: CallCounts,
        measured: Option<MeanTime>,
        estimate: Option<Estimate>,
    ) -> Result<Self, Overflow> {
        let CallCounts { calls, timed_calls, own_nanoseconds, .. } = counts;
        let mut sums = Self { calls, ..Self::default() };
        if let Some(estimate) = estimate {
            sums.modelled_calls = calls;
            sums.aligned_nanoseconds = add_product(0, estimate.aligned_nanoseconds.into(), calls)?;
        }
        let others = calls - timed_calls;
        match (measured, estimate) {
            (Some(mean), _) => sums.nanoseconds = mean.times(others)?,
            (None, Some(estimate)) => {
                sums.estimated_nanoseconds = add_product(0, estimate.nanoseconds.into(), others)?;
                sums.nanoseconds = sums.estimated_nanoseconds;
            }
            (None, None) => sums.calls = timed_calls,
        }
        sums.nanoseconds = sums.nanoseconds.checked_add(own_nanoseconds).ok_or(Overflow)?;
        Ok(sums)
    }

    /// The time of `calls` that have none of their own, at `nanoseconds` each.
    pub(super) fn at(nanoseconds: u64, calls: u128) -> Result<Self, Overflow> {
        Self::of(
            CallCounts { calls, ..CallCounts::default() },
            Some(MeanTime::of_one(nanoseconds)),
            None,
        )
    }

    #[inline]
    pub fn add(&mut self, other: Self) -> Result<(), Overflow> {
        let sum = |field: fn(&Self) -> u128| field(self).checked_add(field(&other)).ok_or(Overflow);
        *self = Self {
            calls: sum(|it| it.calls)?,
            nanoseconds: sum(|it| it.nanoseconds)?,
            estimated_nanoseconds: sum(|it| it.estimated_nanoseconds)?,
            modelled_calls: sum(|it| it.modelled_calls)?,
            aligned_nanoseconds: sum(|it| it.aligned_nanoseconds)?,
        };
        Ok(())
    }

    /// How far the time lies above its well-aligned estimate. `None` if some call has no estimate.
    pub fn headroom(&self) -> Option<u128> {
        (self.calls > 0 && self.modelled_calls == self.calls)
            .then(|| self.nanoseconds.saturating_sub(self.aligned_nanoseconds))
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::gemm::Bound;

    #[test]
    fn a_call_takes_its_own_time_then_a_measured_one_then_the_estimate() {
        let counts = CallCounts { records: 2, calls: 7, timed_calls: 1, own_nanoseconds: 1000 };
        let estimate = Estimate { nanoseconds: 50, aligned_nanoseconds: 20, bound: Bound::Memory };
        let mean = MeanTime { nanoseconds: 100, calls: 3 };
        let summed = |measured, estimate| {
            let sums = TimeSums::of(counts, measured, estimate).unwrap();
            (sums.calls, sums.nanoseconds, sums.estimated_nanoseconds, sums.headroom())
        };
        assert_eq!(summed(None, None), (1, 1000, 0, None));
        assert_eq!(summed(None, Some(estimate)), (7, 1300, 300, Some(1160)));
        assert_eq!(summed(Some(mean), Some(estimate)), (7, 1200, 0, Some(1060)));
    }
}
