//! Errors in a companion command's input. The messages are safe to print on a terminal.

use std::fmt::{self, Display};
use std::io;

use crate::text::excerpt;

#[derive(Debug, PartialEq, Eq)]
pub struct InputError {
    pub line: Option<u64>,
    pub reason: String,
}

impl InputError {
    pub fn new(reason: impl Display) -> Self {
        Self { line: None, reason: reason.to_string() }
    }

    pub fn on_line(line: u64, reason: impl Display) -> Self {
        Self { line: Some(line), reason: reason.to_string() }
    }
}

impl From<io::Error> for InputError {
    fn from(error: io::Error) -> Self {
        Self::new(error)
    }
}

impl Display for InputError {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self.line {
            Some(line) => write!(f, "line {line}: {}", self.reason),
            None => f.write_str(&self.reason),
        }
    }
}

/// Quotes, escapes and truncates a name or a value for a message.
pub fn quoted(text: &[u8]) -> String {
    excerpt(text, 80)
}

/// Lists the first few `items`, and says how many more there are.
pub fn abridged_list(items: impl IntoIterator<Item = String>) -> String {
    const SHOWN_ITEMS: usize = 20;
    let mut items = items.into_iter();
    let shown = items.by_ref().take(SHOWN_ITEMS).collect::<Vec<_>>().join(", ");
    match items.count() {
        0 => shown,
        more => format!("{shown} and {more} more"),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn long_texts_and_lists_are_cut() {
        assert_eq!(quoted(&[b'x'; 81]), format!("\"{}...\"", "x".repeat(80)));
        assert!(
            abridged_list((1..=23).map(|item| item.to_string())).ends_with("19, 20 and 3 more")
        );
    }
}
