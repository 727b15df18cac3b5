//! What one column holds in one row: how it is shown, and how it is ordered.

use std::borrow::Cow;
use std::cmp::Ordering;

use super::{FileIndex, Int, Options, Scalar, Symbol, Symbols};

/// Within one column, two cells are equal if and only if their text is.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Cell {
    Empty,
    Int(i64),
    /// A count of calls, operations or bytes.
    Wide(Wide),
    /// A time in nanoseconds, shown in microseconds.
    Micros(Wide),
    Scalar(Scalar),
    Symbol(Symbol),
    Options(Options),
    File(FileIndex),
}

/// A `u128` as its high and low halves, since its own alignment would pad every cell.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Wide(u64, u64);

/// The sort order of one column's cells. Empty cells come first, then NaN.
#[derive(PartialEq, Eq, PartialOrd, Ord)]
pub enum SortKey {
    Empty,
    Nan,
    Signed(i64, i64),
    Unsigned(Wide),
    Text(Cow<'static, str>),
}

impl Wide {
    pub fn new(value: u128) -> Self {
        Self((value >> 64) as u64, value as u64)
    }

    pub fn get(self) -> u128 {
        u128::from(self.0) << 64 | u128::from(self.1)
    }
}

impl Cell {
    pub fn wide(value: u128) -> Self {
        Self::Wide(Wide::new(value))
    }

    pub fn micros(nanoseconds: u128) -> Self {
        Self::Micros(Wide::new(nanoseconds))
    }

    /// A quotient to six significant digits. It is empty unless it is finite.
    pub fn ratio(dividend: f64, divisor: f64) -> Self {
        let rounded = format!("{:.5e}", dividend / divisor).parse().ok();
        let finite = rounded.filter(|ratio: &f64| ratio.is_finite());
        finite.map_or(Self::Empty, |ratio| Scalar::new(ratio, 0.0).into())
    }

    /// Compares two numbers, exactly if both are integers. `None` for text and NaN.
    pub fn compare(self, other: Self) -> Option<Ordering> {
        match (self, other) {
            (Self::Int(a), Self::Int(b)) => Some(a.cmp(&b)),
            (Self::Wide(a), Self::Wide(b)) | (Self::Micros(a), Self::Micros(b)) => Some(a.cmp(&b)),
            (Self::Wide(a), Self::Int(b)) => {
                Some(u128::try_from(b).map_or(Ordering::Greater, |b| a.get().cmp(&b)))
            }
            _ => self.parts()?.partial_cmp(&other.parts()?),
        }
    }

    pub fn sort_key(self, symbols: &Symbols) -> SortKey {
        let ordered = |part: f64| part.abs().to_bits() as i64 * if part < 0.0 { -1 } else { 1 };
        match self {
            Self::Empty => SortKey::Empty,
            Self::Int(int) => SortKey::Signed(int, 0),
            Self::Wide(wide) | Self::Micros(wide) => SortKey::Unsigned(wide),
            Self::Scalar(scalar) => match scalar.parts() {
                (real, imaginary) if real.is_nan() || imaginary.is_nan() => SortKey::Nan,
                (real, imaginary) => SortKey::Signed(ordered(real), ordered(imaginary)),
            },
            _ => SortKey::Text(self.text(symbols)),
        }
    }

    /// The real and imaginary parts of a number.
    pub fn parts(self) -> Option<(f64, f64)> {
        match self {
            Self::Int(int) => Some((int as f64, 0.0)),
            Self::Wide(wide) => Some((wide.get() as f64, 0.0)),
            Self::Micros(nanoseconds) => Some((nanoseconds.get() as f64 / 1e3, 0.0)),
            Self::Scalar(scalar) => Some(scalar.parts()).filter(|parts| !parts.1.is_nan()),
            _ => None,
        }
    }

    /// The cell as CSV shows it, without any quotes.
    pub fn text(self, symbols: &Symbols) -> Cow<'static, str> {
        Cow::Owned(match self {
            Self::Empty => String::new(),
            Self::Int(int) => int.to_string(),
            Self::Wide(wide) => wide.get().to_string(),
            Self::Micros(nanoseconds) => {
                let text = format!("{}.{:03}", nanoseconds.get() / 1000, nanoseconds.get() % 1000);
                text.trim_end_matches('0').trim_end_matches('.').into()
            }
            Self::Scalar(scalar) => scalar.to_string(),
            Self::Symbol(symbol) => return symbols.text(symbol),
            Self::Options(options) => options.text(symbols),
            Self::File(file) => symbols.file_name(file),
        })
    }
}

impl From<Int> for Cell {
    fn from(int: Int) -> Self {
        int.get().map_or(Self::Empty, Self::Int)
    }
}

impl From<Option<Symbol>> for Cell {
    fn from(symbol: Option<Symbol>) -> Self {
        symbol.and_then(Symbol::known).map_or(Self::Empty, Self::Symbol)
    }
}

impl From<Scalar> for Cell {
    fn from(scalar: Scalar) -> Self {
        if scalar.is_known() { Self::Scalar(scalar) } else { Self::Empty }
    }
}
