//! The first members of an event, as PyTorch's exporters spell them. Matching those is several times
//! faster than listing the members.
//!
//! All write `ph`, `cat`, `name`, `pid`, `tid`, `ts` and `dur` in that order. Older versions put a space
//! before most, 2.16 puts each on a line of its own, and its exporter in Python has no white space.

use super::fields::Category;
use super::object::Object;
use crate::timeline::Activity;

pub enum Head<'a> {
    /// An arrow between two events, which gemmx does not need.
    Flow,
    Span {
        category: Category<'a>,
        name: &'a [u8],
        /// Where the comma after the name is.
        end: usize,
    },
}

/// `None` for any other spelling or kind of event.
#[inline(always)]
pub fn head<'a>(event: &Object<'a, '_>) -> Option<Head<'a>> {
    let rest = match value_of(&event.text[1..], br#""ph":"#)? {
        [b'"', b'X', b'"', rest @ ..] => next_value(rest, br#""cat":"#)?,
        [b'"', b'f' | b's', b'"', ..] => return Some(Head::Flow),
        _ => return None,
    };
    let (category, rest) = None
        .or_else(|| Some((Category::Operator, rest.strip_prefix(br#""cpu_op""#)?)))
        .or_else(|| Some((Category::Launch, rest.strip_prefix(br#""cuda_runtime""#)?)))
        .or_else(|| Some((Category::Launch, rest.strip_prefix(br#""cuda_driver""#)?)))
        .or_else(|| Some((Category::Gpu(Activity::Kernel), rest.strip_prefix(br#""kernel""#)?)))?;
    let start = event.text.len() - next_value(rest, br#""name":"#)?.strip_prefix(b"\"")?.len();
    let end = event.string_end(start).filter(|&end| event.text.get(end + 1) == Some(&b','))?;
    Some(Head::Span { category, name: &event.text[start..end], end: end + 1 })
}

/// The text from the value of the member after the comma that `text` starts with, if it has this `key`.
#[inline(always)]
pub fn next_value<'a, const N: usize>(text: &'a [u8], key: &[u8; N]) -> Option<&'a [u8]> {
    value_of(text.strip_prefix(b",")?, key)
}

#[inline(always)]
fn value_of<'a, const N: usize>(text: &'a [u8], key: &[u8; N]) -> Option<&'a [u8]> {
    let member = match text {
        [b' ', member @ ..] if member.starts_with(b"\"") => member,
        [b'\n', b' ', b' ', b' ', b' ', member @ ..] if member.starts_with(b"\"") => member,
        text => text.trim_ascii_start(),
    };
    let value = member.strip_prefix(key)?;
    Some(value.strip_prefix(b" ").unwrap_or(value))
}

/// Like `strip_prefix`, but spares a prefix of the usual lengths the call of `memcmp`.
#[inline(always)]
pub fn strip_short_prefix<'a>(text: &'a [u8], prefix: &[u8]) -> Option<&'a [u8]> {
    fn ends_agree<const N: usize>(a: &[u8], b: &[u8]) -> bool {
        a.first_chunk::<N>() == b.first_chunk() && a.last_chunk::<N>() == b.last_chunk()
    }
    let (start, rest) = text.split_at_checked(prefix.len())?;
    let is_equal = match prefix.len() {
        32..=64 => ends_agree::<32>(start, prefix),
        16..32 => ends_agree::<16>(start, prefix),
        _ => start == prefix,
    };
    is_equal.then_some(rest)
}

#[test]
fn each_exporter_takes_the_fast_path() {
    let old = "{\n    \"ph\": \"X\", \"cat\": \"kernel\", \"name\": \"k\", \"pid\": 0\n  }";
    for text in [old.into(), old.replace(", ", ",\n    "), old.replace([' ', '\n'], "")] {
        let mut index = super::object::QuoteIndex::default();
        let event = index.object(crate::vector::Simd::widest(), text.as_bytes()).unwrap();
        let Some(Head::Span { name: b"k", end, .. }) = head(&event) else { panic!("{text}") };
        assert_eq!(next_value(&event.text[end..], br#""pid":"#).unwrap()[0], b'0');
    }
}
