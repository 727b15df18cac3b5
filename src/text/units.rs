//! Formats numbers for people to read.

/// Formats a number with commas between thousands.
pub fn grouped(number: impl Into<u128>) -> String {
    let digits = number.into().to_string();
    let groups: Vec<_> = digits.as_bytes().rchunks(3).rev().map(String::from_utf8_lossy).collect();
    groups.join(",")
}

/// Three significant digits, and then the unit with its SI prefix.
pub fn scaled(value: f64, unit: &str) -> String {
    let mut rest = value;
    for prefix in ["", "k", "M", "G", "T", "P", "E", "Z", "Y"] {
        if rest.abs() < 999.5 {
            let is_whole = prefix.is_empty() && rest.fract() == 0.0;
            let digits = if is_whole { rest.to_string() } else { three_digits(rest) };
            return format!("{digits} {prefix}{unit}").trim_end().into();
        }
        rest /= 1e3;
    }
    format!("{value:.2e} {unit}").trim_end().into()
}

pub fn duration(nanoseconds: f64) -> String {
    let units = [("ns", 1e3), ("µs", 1e3), ("ms", 1e3), ("s", 60.0), ("min", 60.0)];
    let mut rest = nanoseconds;
    for (unit, next) in units {
        match unit {
            _ if rest >= 999.5 => rest /= next,
            "ns" => return format!("{rest:.0} ns"),
            _ => return format!("{} {unit}", three_digits(rest)),
        }
    }
    scaled(rest, "h")
}

/// Never rounds to 0% or 100%. Gives 0% if `whole` is 0.
pub fn percent(part: f64, whole: f64) -> String {
    match if whole > 0.0 { 100.0 * part / whole } else { 0.0 } {
        share if share > 0.0 && share < 0.05 => "<0.1%".into(),
        share if (99.95..100.0).contains(&share) && part < whole => ">99.9%".into(),
        share if share >= 1e4 => ">9999%".into(),
        share => format!("{share:.1}%"),
    }
}

pub fn three_digits(value: f64) -> String {
    let decimals = [99.95, 9.995].iter().filter(|&&limit| value.abs() < limit).count();
    format!("{value:.decimals$}")
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn numbers_keep_three_digits_across_a_prefix() {
        let shown =
            [0.0, 24.0, 999.4, 999.5, 9_996.0, 1.234e13, 3e38].map(|value| scaled(value, "FLOP"));
        let expected = ["0 ", "24 ", "999 ", "1.00 k", "10.0 k", "12.3 T", "3.00e38 "];
        assert_eq!(shown, expected.map(|start| format!("{start}FLOP")));
        let shown = [7.0, 14_355.0, 2.5e9, 1.2e12, 3.6e14].map(duration);
        assert_eq!(shown, ["7 ns", "14.4 µs", "2.50 s", "20.0 min", "100 h"]);
        assert_eq!([0_u32, 999, 1_234_567].map(grouped), ["0", "999", "1,234,567"]);
    }

    #[test]
    fn a_share_is_never_rounded_to_all_or_nothing() {
        let shown = [0.0, 1.0, 2_500.0, 9_999.0, 1e4].map(|part| percent(part, 1e4));
        assert_eq!(shown, ["0.0%", "<0.1%", "25.0%", ">99.9%", "100.0%"]);
    }
}
