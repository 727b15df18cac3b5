//! One JSON object, with an index of its strings, so that its members can be listed without reading
//! the text again.

use std::ops::Range;

use super::json::{Fault, Json, nested_len};
use super::{MAX_EVENT_BYTES, MAX_NESTING};
use crate::vector::{BLOCK_BYTES, JsonObject, Simd};

/// Nearly every event has fewer blocks than this.
const USUAL_BLOCKS: usize = 64;

/// The memory for an [`Object`]'s index, which is reused for the next one.
pub struct QuoteIndex(Vec<u64>);

#[derive(Clone)]
pub struct Object<'a, 'i> {
    pub text: &'a [u8],
    pub line_feeds: u64,
    /// The start and the length of the objects inside it.
    inner: (usize, usize),
    /// For each block of the text, a bit for each quote that opens or closes a string.
    quotes: &'i [u64],
}

/// A member of an object, or of one inside it.
pub struct JsonMember<'a> {
    pub key: &'a [u8],
    /// The text from the value's start to the next key. See [`string`] and [`scalar`].
    pub value: &'a [u8],
    pub is_inner: bool,
}

impl Default for QuoteIndex {
    fn default() -> Self {
        Self(vec![0; USUAL_BLOCKS])
    }
}

impl QuoteIndex {
    /// Indexes the object that `text` starts with.
    #[inline(always)]
    pub fn object<'a>(&mut self, simd: Simd, text: &'a [u8]) -> Result<Object<'a, '_>, Fault> {
        let JsonObject { len, is_sound, line_feeds, inner, objects } =
            match simd.json_object(text.as_chunks().0, &mut self.0) {
                Some(object) => object,
                None => self.long_object(text)?,
            };
        let text = &text[..len];
        // These bounds spare nearly every event the slow check of the limits.
        let may_pass_limit = len > 2 * MAX_NESTING
            && (len > MAX_EVENT_BYTES
                || objects + memchr::memchr_iter(b'[', text).count() > MAX_NESTING);
        if may_pass_limit && let Err(fault @ Fault::Past(_)) = (Json { text, at: 0 }).value() {
            return Err(fault);
        } else if !is_sound {
            return Err(Fault::Invalid);
        }
        let (line_feeds, inner) = (line_feeds.into(), (inner.start, inner.len()));
        Ok(Object { text, line_feeds, inner, quotes: &self.0 })
    }

    /// An object that is longer than the index, or that reaches the last, partial block of `text`.
    #[cold]
    fn long_object(&mut self, text: &[u8]) -> Result<JsonObject, Fault> {
        while self.0.len() * BLOCK_BYTES < text.len() {
            self.0.resize(2 * self.0.len(), 0);
            if let Some(object) = Simd::widest().json_object(text.as_chunks().0, &mut self.0) {
                return Ok(object);
            }
        }
        let padded = [text, &[b' '; BLOCK_BYTES]].concat();
        let fault = || nested_len(text).err().unwrap_or(Fault::Unfinished);
        Simd::widest().json_object(padded.as_chunks().0, &mut self.0).ok_or_else(fault)
    }
}

impl<'a, 'i> Object<'a, 'i> {
    /// The members whose keys start at `from` or later. That position must be outside any string.
    #[inline(always)]
    pub fn members(&self, from: usize) -> JsonMembers<'a, 'i> {
        let mut members = self.strings(from);
        members.key = members.next_key();
        members
    }

    /// The end of the string that `from` is in.
    #[inline(always)]
    pub fn string_end(&self, from: usize) -> Option<usize> {
        self.strings(from).next_quote()
    }

    /// Like [`Self::members`], for a caller that only [seeks](JsonMembers::seek) a few of them.
    #[inline(always)]
    pub fn strings(&self, from: usize) -> JsonMembers<'a, 'i> {
        let block = from / BLOCK_BYTES;
        let quotes = self.quotes[block] & u64::MAX << (from % BLOCK_BYTES);
        JsonMembers { object: self.clone(), block, quotes, key: None, has_stray_quote: false }
    }
}

pub struct JsonMembers<'a, 'i> {
    object: Object<'a, 'i>,
    block: usize,
    /// The quotes of `block` that have not been passed.
    quotes: u64,
    /// The next member's key, and where its value starts.
    key: Option<(Range<usize>, usize)>,
    /// Whether the members ended at a string that JSON does not allow to end there.
    pub has_stray_quote: bool,
}

impl<'a> Iterator for JsonMembers<'a, '_> {
    type Item = JsonMember<'a>;

    #[inline(always)]
    fn next(&mut self) -> Option<JsonMember<'a>> {
        let (key, start) = self.key.take()?;
        self.key = self.next_key();
        let Object { text, inner, .. } = &self.object;
        let end = self.key.as_ref().map_or(text.len(), |(next, _)| next.start - 1);
        Some(JsonMember {
            key: &text[key],
            value: &text[start..end],
            is_inner: start.wrapping_sub(inner.0) < inner.1,
        })
    }
}

impl<'a> JsonMembers<'a, '_> {
    /// The number after the next string that `key` starts, as a [`JsonMember::value`]. `None` if there
    /// is none, if it is in no inner object, or if a string on the way is no plain key.
    #[inline(always)]
    pub fn seek<const N: usize>(&mut self, key: &[u8; N]) -> Option<&'a [u8]> {
        let Object { text, inner, .. } = self.object;
        loop {
            let (open, close) = (self.next_quote()?, self.next_quote()?);
            if text.get(close + 1) != Some(&b':') {
                return None;
            } else if close - open == N - r#"": "#.len() && text[open..].starts_with(key) {
                let value = &text[open + N..];
                let is_inner = open.wrapping_sub(inner.0) < inner.1;
                return (is_inner && value.first()?.is_ascii_digit()).then_some(value);
            }
        }
    }

    /// A key is a string that a colon follows.
    #[inline(always)]
    fn next_key(&mut self) -> Option<(Range<usize>, usize)> {
        let text = self.object.text;
        loop {
            // The index goes on past the object, with the quotes of other text.
            let open = self.next_quote().filter(|&open| open < text.len())?;
            let close = self.next_quote()?;
            let after = text.get(close + 1..)?;
            let value = match after {
                [b':', b' ', b'!'..=u8::MAX, ..] => &after[2..],
                [b',', ..] => continue,
                _ => match after.trim_ascii_start() {
                    [b':', value @ ..] => value.trim_ascii_start(),
                    [b',' | b']' | b'}', ..] => continue,
                    _ => {
                        self.has_stray_quote = true;
                        return None;
                    }
                },
            };
            return Some((open + 1..close, text.len() - value.len()));
        }
    }

    #[inline(always)]
    fn next_quote(&mut self) -> Option<usize> {
        while self.quotes == 0 {
            self.block += 1;
            if self.block * BLOCK_BYTES >= self.object.text.len() {
                return None;
            }
            self.quotes = *self.object.quotes.get(self.block)?;
        }
        let quote = self.block * BLOCK_BYTES + self.quotes.trailing_zeros() as usize;
        self.quotes &= self.quotes - 1;
        Some(quote)
    }
}

/// The text between the quotes of a [`JsonMember`]'s value, still escaped. Empty if it is no string.
#[inline(always)]
pub fn string(value: &[u8]) -> &[u8] {
    match value {
        [b'"', rest @ ..] => &rest[..rest.iter().rposition(|&byte| byte == b'"').unwrap_or(0)],
        _ => &[],
    }
}

/// The text of a [`JsonMember`]'s value that is a number or a string, since some writers quote numbers.
#[inline(always)]
pub fn scalar(value: &[u8]) -> &[u8] {
    let end = value.iter().position(|byte| matches!(byte, b',' | b'}' | ..=b' '));
    if value.starts_with(b"\"") { string(value) } else { &value[..end.unwrap_or(value.len())] }
}
