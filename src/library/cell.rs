//! The typed value of one cell.

use std::time::Duration;

use crate::gemm::{self, Symbols};

/// What a column holds in one row, if it holds anything.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub enum Cell {
    /// A size, a count, or a number of operations or bytes.
    Integer(i128),
    /// A scalar, a share or a rate. An integer of 2^127 or more is also rounded to this.
    Real(f64),
    /// The real and imaginary parts of a scalar.
    Complex(f64, f64),
    /// A time, exact to the nanosecond.
    Time(Duration),
    /// A name, a list of options or a file.
    Text(String),
}

impl Cell {
    pub(super) fn of(cell: gemm::Cell, symbols: &Symbols) -> Option<Self> {
        Some(match cell {
            gemm::Cell::Empty => return None,
            gemm::Cell::Int(int) => Self::Integer(int.into()),
            gemm::Cell::Wide(wide) => {
                wide.get().try_into().map_or(Self::Real(wide.get() as f64), Self::Integer)
            }
            gemm::Cell::Micros(time) => {
                Self::Time(Duration::from_nanos_u128(time.get().min(Duration::MAX.as_nanos())))
            }
            gemm::Cell::Scalar(scalar) => match scalar.parts() {
                (real, 0.0) => Self::Real(real),
                (real, imaginary) => Self::Complex(real, imaginary),
            },
            _ => Self::Text(cell.text(symbols).into()),
        })
    }
}
