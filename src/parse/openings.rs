//! Vectorised search for openings: the fixed strings with which records start.

use std::ops::Range;

use aho_corasick::{AhoCorasick, MatchKind, packed};

use super::syntax::value::is_address;

/// The SIMD searcher prefilters on this many bytes, or on fewer if any pattern is shorter. Short
/// openings get their own searcher, so that they do not weaken the prefilter for the long ones.
const FILTER_BYTES: usize = 4;
/// The two searchers advance in growing steps, so that neither scans far past the other's match.
const FIRST_STEP: usize = 256;

pub struct Openings {
    groups: [Group; 2],
    longest: usize,
}

#[derive(Clone, Copy)]
pub struct Opening {
    text: &'static [u8],
    /// The index of its format in the list given to [`Openings::new`].
    pub format: usize,
    pub opens_inside_words: bool,
}

struct Group {
    searcher: Searcher,
    /// The openings that start with each of the searcher's patterns.
    openings: Vec<Vec<Opening>>,
}

enum Searcher {
    Vector(packed::Searcher),
    /// The fallback for processors that the SIMD searcher does not support.
    Automaton(AhoCorasick),
}

impl Openings {
    /// Takes each format's openings, and whether they count inside a word.
    pub fn new(formats: impl Iterator<Item = (&'static [&'static [u8]], bool)>) -> Self {
        let all = formats.enumerate().flat_map(|(format, (texts, opens_inside_words))| {
            texts.iter().map(move |&text| Opening { text, format, opens_inside_words })
        });
        let (long, short): (Vec<_>, _) =
            all.partition(|opening| opening.text.len() >= FILTER_BYTES);
        let longest = long.iter().map(|opening| opening.text.len()).max().unwrap_or(0);
        Self { groups: [long, short].map(Group::new), longest }
    }

    /// The length of the prefix of `text` that proves its first opening to be the one at `start`.
    pub fn decided_by(&self, text: &[u8], start: usize) -> usize {
        let openings = self.groups.iter().flat_map(|group| &group.openings).flatten();
        let starts = start.saturating_sub(self.longest)..=start;
        let attempts =
            starts.flat_map(|at| openings.clone().map(move |opening| (at, opening.text)));
        let bytes_compared = |(at, pattern): (usize, &[u8])| {
            let matching = pattern.iter().zip(&text[at..]).take_while(|(a, b)| a == b).count();
            at + pattern.len().min(matching + 1)
        };
        attempts.map(bytes_compared).max().unwrap_or(start)
    }

    /// The offset of an opening inside `word`, which shows that another record has cut into it.
    #[inline]
    pub fn find_in_word(&self, word: &[u8]) -> Option<usize> {
        /// Every shorter opening contains a blank or a comma, so most words need no search.
        const SHORTEST: usize = "MKL_VERBOSE".len();
        let mut from = 0;
        // Nor does an address, which has no letter after `f` but its `x`.
        while word.len() - from >= SHORTEST && !is_address(word) {
            match self.find(word, from..word.len())? {
                (start, opening) if opening.opens_inside_words => return Some(start),
                (start, _) => from = start + 1,
            }
        }
        None
    }

    /// The first opening that starts within `range`.
    #[inline]
    pub fn find(&self, text: &[u8], range: Range<usize>) -> Option<(usize, &Opening)> {
        let (mut from, mut step) = (range.start, FIRST_STEP);
        while from < range.end {
            let (mut end, mut first) = (range.end.min(from + step), None);
            for group in &self.groups {
                let searched = &text[..text.len().min(end + self.longest)];
                if let Some(found) = group.find(searched, from..end) {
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
    /// Openings that start alike share a pattern, since more than 32 would halve the searcher's speed.
    fn new(mut all: Vec<Opening>) -> Self {
        all.sort_by_key(|opening| opening.text);
        let shared = |a: &Opening, b: &Opening| {
            a.text.iter().zip(b.text).take_while(|(a, b)| a == b).count()
        };
        let alike = all.chunk_by(|a, b| shared(a, b) >= FILTER_BYTES);
        let openings: Vec<_> = alike.map(<[_]>::to_vec).collect();
        let patterns =
            || openings.iter().map(|it| &it[0].text[..shared(&it[0], &it[it.len() - 1])]);
        let searcher =
            packed::Searcher::new(patterns()).map(Searcher::Vector).unwrap_or_else(|| {
                let built =
                    AhoCorasick::builder().match_kind(MatchKind::LeftmostFirst).build(patterns());
                Searcher::Automaton(built.expect("a few short patterns are within every limit"))
            });
        Self { searcher, openings }
    }

    #[inline]
    fn find(&self, text: &[u8], range: Range<usize>) -> Option<(usize, &Opening)> {
        let mut from = range.start;
        while from < range.end {
            let found = match &self.searcher {
                Searcher::Vector(searcher) => searcher.find_in(text, (from..text.len()).into()),
                Searcher::Automaton(searcher) => {
                    searcher.find(aho_corasick::Input::new(text).range(from..))
                }
            }?;
            let (start, alike) = (found.start(), &self.openings[found.pattern().as_usize()]);
            let opening = match &alike[..] {
                [only] => Some(only),
                _ => alike.iter().find(|opening| text[start..].starts_with(opening.text)),
            };
            if let Some(opening) =
                opening.filter(|it| it.opens_inside_words || starts_word(text, start))
            {
                return (start < range.end).then_some((start, opening));
            }
            // A long run of dashes would match once for each. Only its last can open a record.
            let dashes = text[start..].iter().take_while(|&&byte| byte == b'-').count();
            from = start + dashes.max(2) - 1;
        }
        None
    }
}

pub fn starts_word(text: &[u8], at: usize) -> bool {
    !text[..at].last().is_some_and(|&byte| byte.is_ascii_alphanumeric() || byte == b'-')
}
