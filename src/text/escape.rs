//! Makes text from an input safe to show on a terminal.

use std::fmt::Write;

/// How to write a control code, and a byte that is not UTF-8. Both forms appear in stored output.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Notation {
    /// `\x1b` and `\xff`.
    Hex,
    /// `\u{1b}` and U+FFFD, as in the `file` column.
    FileName,
}

pub fn escaped(text: &[u8], notation: Notation) -> String {
    let mut shown = String::with_capacity(text.len());
    for chunk in text.utf8_chunks() {
        for c in chunk.valid().chars() {
            match notation {
                _ if !c.is_control() => shown.push(c),
                Notation::Hex => _ = write!(shown, "\\x{:02x}", u32::from(c)),
                Notation::FileName => shown.extend(c.escape_default()),
            }
        }
        match notation {
            Notation::Hex => _ = write!(shown, "{}", chunk.invalid().escape_ascii()),
            Notation::FileName => shown += &String::from_utf8_lossy(chunk.invalid()),
        }
    }
    shown
}

pub fn printable(text: &[u8]) -> String {
    escaped(text, Notation::Hex)
}

/// At most `max_bytes` of a name, escaped and without blanks around it.
pub fn printable_start(text: &[u8], max_bytes: usize) -> String {
    printable(text[..text.len().min(max_bytes)].trim_ascii())
}

/// At most `max_bytes` of a text, escaped and in quotes, for a message.
pub fn excerpt(text: &[u8], max_bytes: usize) -> String {
    let (shown, rest) = text.split_at(text.len().min(max_bytes));
    format!("\"{}{}\"", printable(shown), if rest.is_empty() { "" } else { "..." })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_control_codes_and_stray_bytes_are_escaped() {
        let text = ["é\x1b[2J\u{9b}\n".as_bytes(), b"\x9b"].concat();
        assert_eq!(printable(&text), "é\\x1b[2J\\x9b\\x0a\\x9b");
        assert_eq!(escaped(&text, Notation::FileName), "é\\u{1b}[2J\\u{9b}\\n\u{fffd}");
        assert_eq!(excerpt(b"abc", 2), "\"ab...\"");
    }
}
