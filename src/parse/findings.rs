//! What a stretch of log held besides its calls, in a bounded size.

use super::Damage;
use crate::gemm::Source;

/// What the text at an opening turned out to be, damage aside.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Kind(u8);

impl Kind {
    const SOURCES: u8 = Source::ALL.len() as u8;
    /// A call of a function that is no GEMM.
    pub const OTHER_CALL: Self = Self(2 * Self::SOURCES);
    /// A test in a benchmark suite.
    pub const SUITE: Self = Self(Self::OTHER_CALL.0 + 1);
    /// A record of a source that was not asked for.
    pub const EXCLUDED: Self = Self(Self::SUITE.0 + 1);
    pub const TEXT: Self = Self(Self::EXCLUDED.0 + 1);
    const COUNT: usize = Self::TEXT.0 as usize + 1;

    pub fn logged(source: Source) -> Self {
        Self(source as u8)
    }

    /// A command that says less than its log would.
    pub fn hand_written(source: Source) -> Self {
        Self(Self::SOURCES + source as u8)
    }
}

#[derive(Clone, Debug, PartialEq, Eq)]
struct Counts([u64; Kind::COUNT]);

impl Default for Counts {
    fn default() -> Self {
        Self([0; Kind::COUNT])
    }
}

/// How many damaged records are told of before the last.
const FIRST_SHOWN: usize = 5;

/// Lines are counted from 0 at the start of the stretch.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Findings {
    pub line_feeds: u64,
    counts: Counts,
    /// The commands with a count of calls before them.
    pub leading_counts: u64,
    pub damaged: u64,
    /// The first few damaged records and the last, with their lines.
    pub damage: Vec<(u64, Damage)>,
    /// The line and name of a value that the end of the input may have cut.
    pub doubt: Option<(u64, &'static str)>,
}

impl Findings {
    pub const FIRST_SHOWN: u64 = FIRST_SHOWN as u64;

    pub fn count(&self, kind: Kind) -> u64 {
        self.counts.0[usize::from(kind.0)]
    }

    pub fn records_of(&self, source: Source) -> u64 {
        self.count(Kind::logged(source)) + self.count(Kind::hand_written(source))
    }

    /// The number of GEMM records.
    pub fn records(&self) -> u64 {
        Source::ALL.into_iter().map(|source| self.records_of(source)).sum()
    }

    /// Whether nothing that a library logs was seen.
    pub fn is_only_text(&self) -> bool {
        self.damaged == 0 && self.counts.0.iter().sum::<u64>() == self.count(Kind::TEXT)
    }

    /// Adds the numbers of another stretch, but not its messages.
    pub fn add_counts(&mut self, other: &Self) {
        self.line_feeds += other.line_feeds;
        self.damaged += other.damaged;
        self.leading_counts += other.leading_counts;
        for (total, count) in self.counts.0.iter_mut().zip(other.counts.0) {
            *total += count;
        }
    }

    #[inline]
    pub(super) fn saw(&mut self, kind: Kind) {
        self.counts.0[usize::from(kind.0)] += 1;
    }

    pub fn saw_damage(&mut self, damage: Damage) {
        self.damaged += 1;
        self.damage.truncate(FIRST_SHOWN);
        self.damage.push((self.line_feeds, damage));
    }
}
