//! The ids, times and grids of events.

use crate::timeline::LaunchGrid;

/// Digits alone, as a number.
pub fn whole_number(digits: &[u8]) -> Option<u64> {
    let add = |number: u64, byte: &u8| {
        byte.is_ascii_digit().then(|| 10 * number + u64::from(byte - b'0'))
    };
    (1..=19).contains(&digits.len()).then(|| digits.iter().try_fold(0, add))?
}

/// A time in microseconds, as nanoseconds. A float would round a timestamp by up to 250 ns.
pub fn nanoseconds(micros: &[u8]) -> Option<i64> {
    let (whole, fraction) = match micros {
        [whole @ .., b'.', _, _, _] => (whole, whole_number(&micros[whole.len() + 1..])),
        whole => (whole, Some(0)),
    };
    let exact = whole_number(whole).zip(fraction);
    let exact = exact.and_then(|(whole, fraction)| whole.checked_mul(1000)?.checked_add(fraction));
    exact.and_then(|exact| exact.try_into().ok()).or_else(|| {
        let nanoseconds = 1e3 * str::from_utf8(micros).ok()?.parse::<f64>().ok()?;
        (nanoseconds.abs() < i64::MAX as f64).then_some(nanoseconds.round() as i64)
    })
}

/// The grid that starts `text`, such as `[8, 1, 1]`.
#[inline(always)]
pub fn grid(text: &[u8]) -> Option<LaunchGrid> {
    LaunchGrid::new(usual_sizes(text).or_else(|| any_sizes(text))?)
}

#[inline(always)]
fn usual_sizes(text: &[u8]) -> Option<[u64; 3]> {
    let (x, rest) = leading_digits(text.strip_prefix(b"[")?)?;
    if rest.starts_with(b", 1, 1]") {
        return Some([x, 1, 1]);
    }
    let (y, rest) = leading_digits(rest.strip_prefix(b", ")?)?;
    Some([x, y, leading_digits(rest.strip_prefix(b", ")?)?.0])
}

#[cold]
fn any_sizes(text: &[u8]) -> Option<[u64; 3]> {
    serde_json::Deserializer::from_slice(text).into_iter().next()?.ok()
}

/// The [`whole_number`] that starts `text`, if it is short and JSON's next sign follows it.
#[inline(always)]
pub fn leading_id(text: &[u8]) -> Option<u64> {
    let (number, rest) = leading_digits(text)?;
    ends_number(rest).then_some(number)
}

#[inline(always)]
fn ends_number(rest: &[u8]) -> bool {
    matches!(rest, [b',' | b'}' | ..=b' ', ..])
}

/// The [`nanoseconds`] that start `text`, if they are written as the profiler writes them, and the
/// text after them.
#[inline(always)]
pub fn leading_nanoseconds(text: &[u8]) -> Option<(i64, &[u8])> {
    let (whole, rest) = leading_digits(text)?;
    let (fraction, rest) = match rest {
        [b'.', a @ b'0'..=b'9', b @ b'0'..=b'9', c @ b'0'..=b'9', rest @ ..] => {
            ([a, b, c].into_iter().fold(0, |sum, digit| 10 * sum + u64::from(digit - b'0')), rest)
        }
        rest => (0, rest),
    };
    // Sixteen digits of microseconds are fewer than 2^64 nanoseconds.
    ends_number(rest).then_some(((1000 * whole + fraction).try_into().ok()?, rest))
}

/// The number in the first 16 digits or fewer, and the rest. `None` near the end of the text.
#[inline(always)]
fn leading_digits(text: &[u8]) -> Option<(u64, &[u8])> {
    const POWERS: [u64; 9] =
        [1, 10, 100, 1_000, 10_000, 100_000, 1_000_000, 10_000_000, 100_000_000];
    let (first, len) = eight_digits(*text.first_chunk()?);
    match len {
        0 => None,
        1..8 => Some((first, &text[len..])),
        _ => {
            let (second, len) = eight_digits(*text[8..].first_chunk()?);
            Some((first * POWERS[len] + second, &text[8 + len..]))
        }
    }
}

/// The number in the digits that start these bytes, and how many they are.
#[inline(always)]
fn eight_digits(bytes: [u8; 8]) -> (u64, usize) {
    const ONES: u64 = u64::MAX / 0xff;
    let values = u64::from_le_bytes(bytes) ^ (ONES * u64::from(b'0'));
    // Adding 118 sets the top bit of a value above 9. A carry can only spoil the bytes after that one.
    let len = ((values.wrapping_add(ONES * 118) | values) & (ONES * 0x80)).trailing_zeros() / 8;
    let digits = values.checked_shl(64 - 8 * len).unwrap_or(0);
    let pairs = (digits.wrapping_mul(10) + (digits >> 8)) & 0x00ff_00ff_00ff_00ff;
    let fours = (pairs.wrapping_mul(100) + (pairs >> 16)) & 0x0000_ffff_0000_ffff;
    (fours.wrapping_mul(10_000).wrapping_add(fours >> 32) & 0xffff_ffff, len as usize)
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;
    use crate::testing::seeded;

    proptest! {
        #![proptest_config(seeded(2000))]

        #[test]
        fn the_quick_readers_agree_with_the_plain_ones(number in r"[0-9]{0,20}(\.[0-9]{2,4})?[eé/:]?") {
            let text = format!("{number}, \"padding\": 0");
            let time = leading_nanoseconds(text.as_bytes()).map(|(time, _)| time);
            let id = leading_id(text.as_bytes());
            prop_assert!(time.is_none() || time == nanoseconds(number.as_bytes()));
            prop_assert!(id.is_none() || id == whole_number(number.as_bytes()));
            if number.len() < 16 && whole_number(number.as_bytes()).is_some() {
                prop_assert!(time.is_some() && id.is_some());
            }
        }
    }
}
