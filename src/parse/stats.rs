//! What a stretch of log held besides its calls, in a bounded size.

use super::Damage;
use crate::gemm::{Source, Sources};

/// What the text at an opening turned out to be.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct RecordKind(u8);

impl RecordKind {
    const SOURCES: u8 = Source::ALL.len() as u8;
    /// A call of a function that is no GEMM.
    pub const OTHER_CALL: Self = Self(3 * Self::SOURCES);
    /// A test in a benchmark suite.
    pub const SUITE: Self = Self(Self::OTHER_CALL.0 + 1);
    /// A record of a source that was not asked for.
    pub const EXCLUDED: Self = Self(Self::SUITE.0 + 1);
    /// The end of an input that says that text is missing.
    const CUT_INPUT: Self = Self(Self::EXCLUDED.0 + 1);
    pub const TEXT: Self = Self(Self::CUT_INPUT.0 + 1);
    const COUNT: usize = Self::TEXT.0 as usize + 1;

    pub fn logged(source: Source) -> Self {
        Self(source as u8)
    }

    /// A command that says less than its log would.
    pub fn hand_written(source: Source) -> Self {
        Self(Self::SOURCES + source as u8)
    }

    fn damaged(source: Source) -> Self {
        Self(2 * Self::SOURCES + source as u8)
    }

    /// The kinds that a partial result counts, by their names there, with any source.
    fn named() -> impl Iterator<Item = (String, Self, Option<Source>)> {
        let of_source = |source: Source| {
            [
                ("", Self::logged(source)),
                ("hand-written:", Self::hand_written(source)),
                ("damaged:", Self::damaged(source)),
            ]
            .map(|(adjective, kind)| {
                (format!("{adjective}{}", source.spec().unique_name), kind, Some(source))
            })
        };
        let others = [
            ("other-call", Self::OTHER_CALL),
            ("suite", Self::SUITE),
            ("cut-input", Self::CUT_INPUT),
        ];
        let others = others.map(|(name, kind)| (name.into(), kind, None));
        Source::all().flat_map(of_source).chain(others)
    }

    fn is_damage(self) -> bool {
        self == Self::CUT_INPUT || self.0 / Self::SOURCES == 2
    }
}

#[derive(Clone, Debug, PartialEq, Eq)]
struct Counts([u64; RecordKind::COUNT]);

impl Default for Counts {
    fn default() -> Self {
        Self([0; RecordKind::COUNT])
    }
}

/// How many damaged records are told of before the last.
const FIRST_SHOWN: usize = 5;

/// Lines count from 0 at the start of the stretch, and bytes at the start of the text that holds it.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct ChunkPosition {
    pub line: u64,
    pub byte: u64,
}

const LEADING_COUNTS: &str = "leading-count";

#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct ParseStats {
    pub line_feeds: u64,
    counts: Counts,
    /// The commands with a count of calls before them.
    pub leading_counts: u64,
    pub damaged: u64,
    /// The first few damaged records and the last.
    pub damage: Vec<(ChunkPosition, Damage)>,
    /// The name of a value that the end of the input may have cut.
    pub maybe_cut: Option<(ChunkPosition, &'static str)>,
}

impl ParseStats {
    pub const FIRST_SHOWN: u64 = FIRST_SHOWN as u64;

    pub fn count(&self, kind: RecordKind) -> u64 {
        self.counts.0[usize::from(kind.0)]
    }

    pub fn records_of(&self, source: Source) -> u64 {
        self.count(RecordKind::logged(source))
            .saturating_add(self.count(RecordKind::hand_written(source)))
    }

    /// The number of GEMM records.
    pub fn records(&self) -> u64 {
        Source::all().map(|source| self.records_of(source)).fold(0, u64::saturating_add)
    }

    /// Whether nothing that a library logs was seen.
    pub fn is_only_text(&self) -> bool {
        self.counts.0[..usize::from(RecordKind::TEXT.0)].iter().all(|&count| count == 0)
    }

    /// Adds the numbers of another stretch, but not its messages.
    pub fn add_counts(&mut self, other: &Self) {
        let totals = [&mut self.line_feeds, &mut self.damaged, &mut self.leading_counts];
        let counts = [other.line_feeds, other.damaged, other.leading_counts];
        for (total, count) in totals
            .into_iter()
            .chain(&mut self.counts.0)
            .zip(counts.into_iter().chain(other.counts.0))
        {
            *total = total.saturating_add(count);
        }
    }

    /// The numbers that are not 0, as a partial result keeps them.
    pub fn named_counts(&self) -> impl Iterator<Item = (String, u64)> {
        let kinds = RecordKind::named().map(|(name, kind, _)| (name, self.count(kind)));
        kinds.chain([(LEADING_COUNTS.into(), self.leading_counts)]).filter(|&(_, count)| count > 0)
    }

    /// The reverse of [`ParseStats::named_counts`], for a run that reads only these sources.
    pub fn add_named(&mut self, name: &str, count: u64, sources: Sources) -> Option<()> {
        let mut added = Self::default();
        if name == LEADING_COUNTS {
            added.leading_counts = count;
        } else {
            let (_, kind, source) = RecordKind::named().find(|(known, ..)| known == name)?;
            let kind = if source.is_none_or(|source| sources.has(source)) {
                kind
            } else {
                RecordKind::EXCLUDED
            };
            added.counts.0[usize::from(kind.0)] = count;
            added.damaged = if kind.is_damage() { count } else { 0 };
        }
        self.add_counts(&added);
        Some(())
    }

    #[inline]
    pub(super) fn record(&mut self, kind: RecordKind) {
        self.counts.0[usize::from(kind.0)] += 1;
    }

    /// The place of this byte, which is on the line that has been reached.
    pub(super) fn position(&self, byte: usize) -> ChunkPosition {
        ChunkPosition { line: self.line_feeds, byte: byte as u64 }
    }

    /// A cut input has no source.
    pub fn record_damage(&mut self, byte: usize, source: Option<Source>, damage: Damage) {
        self.record(source.map_or(RecordKind::CUT_INPUT, RecordKind::damaged));
        self.damaged += 1;
        self.damage.truncate(FIRST_SHOWN);
        self.damage.push((self.position(byte), damage));
    }
}
