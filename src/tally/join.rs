//! Gives rows the times of benchmark results. That has to wait for the end of the input, which may
//! yet show a size in a second type.

use ahash::{AHashMap, AHashSet};

use super::owners::Shape;
use super::sums::TimedCall;
use super::timings::{MatchQuality, Timings, TypesAndTransposes};
use super::totals::RowTotals;
use crate::gemm::{Gemm, Int, Overflow};

#[derive(Default)]
pub struct TimingJoin {
    /// Each distinct call whose sizes some result has, and its number.
    calls: AHashMap<Gemm, usize>,
    /// The number of each of the current chunk's calls.
    numbers: Vec<Option<usize>>,
    /// Each row with the number of each of its calls.
    members: AHashSet<(usize, Option<usize>)>,
}

/// How many rows were timed, and how well.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct TimingMatches {
    pub rows: u64,
    pub loose: u64,
    /// Some of their calls have a result, and some none.
    pub partial: u64,
    pub untimed: u64,
}

#[derive(Clone, Copy, Default)]
struct RowMatch {
    best: Option<TimedCall>,
    is_loose: bool,
    has_untimed: bool,
}

impl TimingJoin {
    /// Takes all of a chunk's calls that are `own`, since even those that give no row show their types.
    pub fn start_chunk(&mut self, calls: &[Option<Gemm>], own: impl Iterator<Item = usize>) {
        self.numbers.resize(calls.len(), None);
        for handle in own {
            let next = self.calls.len();
            let bare =
                calls[handle].map(|call| Gemm { count: 1, nanoseconds: Int::UNKNOWN, ..call });
            self.numbers[handle] = bare.map(|call| *self.calls.entry(call).or_insert(next));
        }
    }

    #[inline(never)]
    pub fn add(&mut self, row: usize, handle: usize) {
        self.members.insert((row, self.numbers[handle]));
    }

    pub fn finish(
        self,
        timings: &Timings,
        totals: &mut RowTotals,
        matches: &mut TimingMatches,
    ) -> Result<(), Overflow> {
        let mut logged: AHashMap<_, AHashSet<_>> = AHashMap::new();
        for call in self.calls.keys() {
            logged.entry(Shape::of(call).sizes).or_default().insert(TypesAndTransposes::of(call));
        }
        let mut times = vec![None; self.calls.len()];
        for (call, number) in self.calls {
            let time = timings.time(&call, &logged[&Shape::of(&call).sizes]);
            times[number] = time.map(|(match_quality, time)| (match_quality, time, call.flops()));
        }
        let mut outcomes = vec![RowMatch::default(); totals.len()];
        for (row, number) in self.members {
            let outcome = &mut outcomes[row];
            match number.and_then(|number| times[number]) {
                Some((match_quality, time, flops)) => {
                    outcome.is_loose |= match_quality > MatchQuality::SameAsFarAsKnown;
                    TimedCall::new(time, flops?)
                        .into_iter()
                        .for_each(|timed| timed.offer_to(&mut outcome.best));
                }
                None => outcome.has_untimed = true,
            }
        }
        matches.rows += totals.len() as u64;
        for (row, outcome) in outcomes.into_iter().enumerate() {
            match outcome.best {
                Some(best) => totals.set_best(row, best),
                None => matches.untimed += u64::from(totals.sums(row).best.is_none()),
            }
            matches.loose += u64::from(outcome.is_loose);
            matches.partial += u64::from(outcome.best.is_some() && outcome.has_untimed);
        }
        Ok(())
    }
}
