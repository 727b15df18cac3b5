//! What a stretch of log held besides its calls, in a bounded size.

use super::Damage;

/// What the text at an opening turned out to be, damage aside.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Kind {
    RocblasBench,
    /// A rocblas-bench command that says less than the log would.
    HandWritten,
    /// A rocblas-bench command for a function that is no GEMM.
    OtherRocblasCall,
    RocblasTrace,
    RocblasProfile,
    Hipblaslt,
    Cublas,
    Mkl,
    Text,
}

impl Kind {
    const COUNT: usize = Self::Text as usize + 1;
}

/// How many damaged records are told of before the last.
const FIRST_SHOWN: usize = 5;

/// Lines are counted from 0 at the start of the stretch.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Findings {
    pub line_feeds: u64,
    counts: [u64; Kind::COUNT],
    pub damaged: u64,
    /// The first few damaged records and the last, with their lines.
    pub damage: Vec<(u64, Damage)>,
    /// The line and name of a value that the end of the input may have cut.
    pub doubt: Option<(u64, &'static str)>,
}

impl Findings {
    pub const FIRST_SHOWN: u64 = FIRST_SHOWN as u64;

    pub fn count(&self, kind: Kind) -> u64 {
        self.counts[kind as usize]
    }

    /// The number of GEMM records.
    pub fn records(&self) -> u64 {
        self.count(Kind::RocblasBench) + self.count(Kind::HandWritten)
    }

    /// Whether nothing that a library logs was seen.
    pub fn is_only_text(&self) -> bool {
        self.damaged == 0 && self.counts.iter().sum::<u64>() == self.count(Kind::Text)
    }

    /// Adds the numbers of another stretch, but not its messages.
    pub fn add_counts(&mut self, other: &Self) {
        self.line_feeds += other.line_feeds;
        self.damaged += other.damaged;
        for (total, count) in self.counts.iter_mut().zip(other.counts) {
            *total += count;
        }
    }

    #[inline]
    pub(super) fn saw(&mut self, kind: Kind) {
        self.counts[kind as usize] += 1;
    }

    pub fn saw_damage(&mut self, damage: Damage) {
        self.damaged += 1;
        self.damage.truncate(FIRST_SHOWN);
        self.damage.push((self.line_feeds, damage));
    }
}
