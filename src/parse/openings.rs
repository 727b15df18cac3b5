//! Finds the next place where a record of any format may open, in one vectorised search.

use std::ops::Range;
use std::sync::LazyLock;

use aho_corasick::{AhoCorasick, MatchKind, packed};

use super::{FORMATS, Format};

pub struct Openings {
    searcher: Searcher,
    patterns: Vec<&'static str>,
    /// The format of each pattern.
    formats: Vec<&'static Format>,
    longest: usize,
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
        let (patterns, formats): (Vec<&str>, _) = FORMATS
            .iter()
            .flat_map(|format| format.openings.iter().map(move |&opening| (opening, format)))
            .unzip();
        let searcher =
            packed::Searcher::new(&patterns).map(Searcher::Vector).unwrap_or_else(|| {
                let built =
                    AhoCorasick::builder().match_kind(MatchKind::LeftmostFirst).build(&patterns);
                Searcher::Automaton(built.expect("a few short patterns are within every limit"))
            });
        let longest = patterns.iter().map(|pattern| pattern.len()).max().unwrap_or(0);
        Self { searcher, patterns, formats, longest }
    }

    /// How many bytes of `text` decide that its first opening is the one at `start`.
    pub fn decided_by(&self, text: &[u8], start: usize) -> usize {
        let places = start.saturating_sub(self.longest)..=start;
        let looks = places.flat_map(|at| self.patterns.iter().map(move |pattern| (at, pattern)));
        let last_looked_at = |(at, pattern): (usize, &&str)| {
            let agreeing = pattern.bytes().zip(&text[at..]).take_while(|&(a, &b)| a == b).count();
            at + pattern.len().min(agreeing + 1)
        };
        looks.map(last_looked_at).max().unwrap_or(start)
    }

    /// Where another record opens inside what should be one word of a record.
    #[inline]
    pub fn intruder(&self, word: &[u8]) -> Option<usize> {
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
    pub fn find(&self, text: &[u8], range: Range<usize>) -> Option<(usize, &'static Format)> {
        let text = &text[..text.len().min(range.end + self.longest)];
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
            // A ruler of dashes would otherwise match once for each of them.
            from = start + 1 + text[start + 1..].iter().take_while(|&&byte| byte == b'-').count();
        }
        None
    }
}

pub fn starts_word(text: &[u8], at: usize) -> bool {
    !text[..at].last().is_some_and(|&byte| byte.is_ascii_alphanumeric() || byte == b'-')
}
