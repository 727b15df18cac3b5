//! Finds the next place where a record of any format may open, by vectorised search.

use std::ops::Range;
use std::sync::LazyLock;

use aho_corasick::{AhoCorasick, MatchKind, packed};

use super::format::LogFormat;
use super::formats::FORMATS;

/// The search filters by so many bytes, or by as many as its shortest pattern has. Shorter openings
/// therefore have a search of their own.
const FILTER_BYTES: usize = 4;
/// One search may find nothing for a long way, so the two advance together, in growing steps.
const FIRST_STEP: usize = 256;

pub struct Openings {
    groups: [Group; 2],
    longest: usize,
}

struct Group {
    searcher: Searcher,
    patterns: Vec<&'static str>,
    /// The format of each pattern.
    formats: Vec<&'static LogFormat>,
}

enum Searcher {
    Vector(packed::Searcher),
    /// For processors that the vector search does not support.
    Automaton(AhoCorasick),
}

impl Openings {
    pub fn shared() -> &'static Self {
        static SHARED: LazyLock<Openings> = LazyLock::new(Openings::new);
        &SHARED
    }

    fn new() -> Self {
        let all = FORMATS
            .iter()
            .flat_map(|format| format.openings.iter().map(move |&opening| (opening, format)));
        let group = |is_long| {
            Group::new(
                all.clone().filter(|(opening, _)| (opening.len() >= FILTER_BYTES) == is_long),
            )
        };
        let longest = all.clone().map(|(opening, _)| opening.len()).max().unwrap_or(0);
        Self { groups: [true, false].map(group), longest }
    }

    /// How many bytes of `text` decide that its first opening is the one at `start`.
    pub fn decided_by(&self, text: &[u8], start: usize) -> usize {
        let starts = start.saturating_sub(self.longest)..=start;
        let patterns = self.groups.iter().flat_map(|group| &group.patterns);
        let attempts = starts.flat_map(|at| patterns.clone().map(move |pattern| (at, pattern)));
        let bytes_compared = |(at, pattern): (usize, &&str)| {
            let agreeing = pattern.bytes().zip(&text[at..]).take_while(|&(a, &b)| a == b).count();
            at + pattern.len().min(agreeing + 1)
        };
        attempts.map(bytes_compared).max().unwrap_or(start)
    }

    /// Where another record opens inside what should be one word of a record.
    #[inline]
    pub fn opening_inside(&self, word: &[u8]) -> Option<usize> {
        /// Shorter openings hold a blank or a comma, and most words are shorter still.
        const SHORTEST: usize = "MKL_VERBOSE".len();
        let mut from = 0;
        while word.len() - from >= SHORTEST {
            match self.find(word, from..word.len())? {
                (start, format) if format.opens_inside_words => return Some(start),
                (start, _) => from = start + 1,
            }
        }
        None
    }

    /// The first opening that starts within `range`.
    #[inline]
    pub fn find(&self, text: &[u8], range: Range<usize>) -> Option<(usize, &'static LogFormat)> {
        let (mut from, mut step) = (range.start, FIRST_STEP);
        while from < range.end {
            let (mut end, mut first) = (range.end.min(from + step), None);
            for group in &self.groups {
                if let Some(found) =
                    group.find(&text[..text.len().min(end + self.longest)], from..end)
                {
                    (end, first) = (found.0, Some(found));
                }
            }
            if first.is_some() {
                return first;
            }
            (from, step) = (end, (4 * step).min(64 * FIRST_STEP));
        }
        None
    }
}

impl Group {
    fn new(openings: impl Iterator<Item = (&'static str, &'static LogFormat)>) -> Self {
        let (patterns, formats): (Vec<_>, _) = openings.unzip();
        let searcher =
            packed::Searcher::new(&patterns).map(Searcher::Vector).unwrap_or_else(|| {
                let built =
                    AhoCorasick::builder().match_kind(MatchKind::LeftmostFirst).build(&patterns);
                Searcher::Automaton(built.expect("a few short patterns are within every limit"))
            });
        Self { searcher, patterns, formats }
    }

    #[inline]
    fn find(&self, text: &[u8], range: Range<usize>) -> Option<(usize, &'static LogFormat)> {
        let mut from = range.start;
        while from < range.end {
            let found = match &self.searcher {
                Searcher::Vector(searcher) => searcher.find_in(text, (from..text.len()).into()),
                Searcher::Automaton(searcher) => {
                    searcher.find(aho_corasick::Input::new(text).range(from..))
                }
            }?;
            let (start, format) = (found.start(), self.formats[found.pattern().as_usize()]);
            if format.opens_inside_words || starts_word(text, start) {
                return (start < range.end).then_some((start, format));
            }
            // A ruler of dashes would otherwise match once for each of them. Only its last can
            // open anything.
            from =
                start + text[start..].iter().take_while(|&&byte| byte == b'-').count().max(2) - 1;
        }
        None
    }
}

pub fn starts_word(text: &[u8], at: usize) -> bool {
    !text[..at].last().is_some_and(|&byte| byte.is_ascii_alphanumeric() || byte == b'-')
}
