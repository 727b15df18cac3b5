//! Logs and tables give the same calls on every path.

use std::ops::Range;
use std::sync::Arc;

use super::chunks::{ScanResult, step_for};
use super::{checksum, writing};
use crate::parse::{Nature, ParseOptions, Scanner};

/// The shortcuts, and any cuts, change nothing of what the plain parser finds.
pub fn logs(input: &[u8]) {
    // The shortcuts learn from the first copies, and are taken in the later ones.
    let other = with_other_digits(input);
    let is_swapped = checksum(input).is_multiple_of(2);
    let (taught, tried) = if is_swapped { (&other[..], input) } else { (input, &other[..]) };
    let log = [taught, taught, taught, tried, taught].concat();
    let symbols = Arc::default();
    let scanner = || Scanner::new(ParseOptions::default(), Arc::clone(&symbols));
    let plain = ScanResult::whole(&log, |text, range, sink| {
        scanner().without_shortcuts().scan(text, range, sink)
    });
    let mut scanner = scanner();
    let quick = ScanResult::whole(&log, |text, range, sink| scanner.scan(text, range, sink));
    assert_eq!(quick, plain, "with shortcuts");
    let chunked = ScanResult::in_chunks(&log, step_for(input), |text, range, sink| {
        scanner.scan(text, range, sink)
    });
    assert_eq!(chunked, plain, "in chunks");
    writing::check_calls(&plain.calls, &symbols);
}

/// Cuts change neither whether a text is a table, nor its rows.
pub fn csv(input: &[u8]) {
    let symbols = &Arc::default();
    let reader = || {
        let (mut nature, mut scanner) =
            (Nature::default(), Scanner::new(ParseOptions::default(), Arc::clone(symbols)));
        move |text: &[u8], range: Range<usize>, sink: &mut ScanResult| {
            let table = nature.read(text, range.clone(), ParseOptions::default(), symbols, sink);
            table.unwrap_or_else(|| scanner.scan(text, range, sink))
        }
    };
    let whole = ScanResult::whole(input, reader());
    let chunked = ScanResult::in_chunks(input, step_for(input), reader());
    // Only a chunk before the header's is scanned, and so has its stray openings counted.
    assert_eq!(chunked.as_shown(), whole.as_shown());
    writing::check_calls(&whole.calls, symbols);
}

/// Changes about one number in four. To change all would spoil every name such as `f32_r`.
fn with_other_digits(input: &[u8]) -> Vec<u8> {
    let mut text = input.to_vec();
    let runs = text.chunk_by_mut(|a, b| a.is_ascii_digit() == b.is_ascii_digit());
    let mut choice = checksum(input);
    for number in runs.filter(|run| run[0].is_ascii_digit()) {
        choice = checksum(&choice.to_le_bytes());
        if choice.is_multiple_of(4) {
            let shift = (choice / 4 % 9) as u8 + 1;
            number.iter_mut().for_each(|digit| *digit = b'0' + (*digit - b'0' + shift) % 10);
        }
    }
    text
}
