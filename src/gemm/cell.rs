//! What one column holds in one row: how it is spelt, and how it is ordered.

use std::cmp::Ordering;
use std::fmt;

use super::{Int, Scalar, Symbol};

/// Equal cells are spelt alike, and unequal ones differently.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Cell {
    Empty,
    Int(i64),
    Symbol(Symbol),
    Wide(Wide),
    /// A time in nanoseconds, shown in microseconds.
    Micros(Wide),
    Scalar(Scalar),
}

/// A `u128` that does not double the size of a cell by its alignment.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Wide([u8; 16]);

impl Wide {
    pub fn new(value: u128) -> Self {
        Self(value.to_ne_bytes())
    }

    pub fn get(self) -> u128 {
        u128::from_ne_bytes(self.0)
    }
}

impl Cell {
    pub fn wide(value: u128) -> Self {
        Self::Wide(Wide::new(value))
    }

    pub fn micros(nanoseconds: u128) -> Self {
        Self::Micros(Wide::new(nanoseconds))
    }

    /// A quotient to six significant digits, or nothing if there is none.
    pub fn ratio(dividend: f64, divisor: f64) -> Self {
        let rounded = format!("{:.5e}", dividend / divisor).parse().ok();
        rounded
            .filter(|ratio: &f64| ratio.is_finite())
            .map_or(Self::Empty, |ratio| Scalar::new(ratio, 0.0).into())
    }

    /// Whole numbers compare exactly. An empty cell and NaN compare with nothing.
    pub fn compare(self, other: Self) -> Option<Ordering> {
        match (self, other) {
            (Self::Int(a), Self::Int(b)) => Some(a.cmp(&b)),
            (Self::Wide(a), Self::Wide(b)) | (Self::Micros(a), Self::Micros(b)) => {
                Some(a.get().cmp(&b.get()))
            }
            (Self::Wide(a), Self::Int(b)) => {
                Some(u128::try_from(b).map_or(Ordering::Greater, |b| a.get().cmp(&b)))
            }
            (Self::Symbol(a), Self::Symbol(b)) => Some(a.as_str().cmp(b.as_str())),
            _ => self.parts()?.partial_cmp(&other.parts()?),
        }
    }

    /// A total order for sorting, in which NaN and then an empty cell are the least.
    #[inline]
    pub fn rank(self, other: Self) -> Ordering {
        if let (Self::Wide(a), Self::Wide(b)) = (self, other) {
            return a.get().cmp(&b.get());
        }
        let standing = |cell: Self| (cell != Self::Empty, cell.compare(cell).is_some());
        let by_value = || self.compare(other).unwrap_or(Ordering::Equal);
        standing(self).cmp(&standing(other)).then_with(by_value)
    }

    /// The real and imaginary parts of a number.
    pub fn parts(self) -> Option<(f64, f64)> {
        match self {
            Self::Int(int) => Some((int as f64, 0.0)),
            Self::Wide(wide) => Some((wide.get() as f64, 0.0)),
            Self::Micros(nanoseconds) => Some((nanoseconds.get() as f64 / 1e3, 0.0)),
            Self::Scalar(scalar) => {
                Some(scalar.parts()).filter(|(_, imaginary)| !imaginary.is_nan())
            }
            Self::Empty | Self::Symbol(_) => None,
        }
    }
}

impl fmt::Display for Cell {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match *self {
            Self::Empty => Ok(()),
            Self::Int(int) => f.write_str(itoa::Buffer::new().format(int)),
            Self::Symbol(word) => f.write_str(word.as_str()),
            Self::Wide(wide) => f.write_str(itoa::Buffer::new().format(wide.get())),
            Self::Micros(nanoseconds) => {
                let text = format!("{}.{:03}", nanoseconds.get() / 1000, nanoseconds.get() % 1000);
                f.write_str(text.trim_end_matches('0').trim_end_matches('.'))
            }
            Self::Scalar(scalar) => {
                let (real, imaginary) = scalar.parts();
                write_real(f, real)?;
                if imaginary != 0.0 {
                    f.write_str(if imaginary < 0.0 { "-" } else { "+" })?;
                    write_real(f, imaginary.abs())?;
                    f.write_str("i")?;
                }
                Ok(())
            }
        }
    }
}

fn write_real(f: &mut fmt::Formatter<'_>, real: f64) -> fmt::Result {
    if real.is_nan() { f.write_str("nan") } else { write!(f, "{real}") }
}

impl From<Int> for Cell {
    fn from(int: Int) -> Self {
        int.get().map_or(Self::Empty, Self::Int)
    }
}

impl From<Option<Symbol>> for Cell {
    fn from(word: Option<Symbol>) -> Self {
        word.filter(|&word| word != Symbol::UNKNOWN).map_or(Self::Empty, Self::Symbol)
    }
}

impl From<Scalar> for Cell {
    fn from(scalar: Scalar) -> Self {
        if scalar.is_known() { Self::Scalar(scalar) } else { Self::Empty }
    }
}
