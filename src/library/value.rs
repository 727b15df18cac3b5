//! One cell, for a program.

use std::fmt;

use crate::gemm::Cell;

/// What a column holds. It displays as in gemmx's CSV, without any quotes.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct Value(Cell);

impl Value {
    pub(super) fn of(cell: Cell) -> Option<Self> {
        (cell != Cell::Empty).then_some(Self(cell))
    }

    /// A size, a count, or a number of operations or bytes, if it fits.
    pub fn as_integer(&self) -> Option<i128> {
        match self.0 {
            Cell::Int(int) => Some(int.into()),
            Cell::Wide(wide) => wide.get().try_into().ok(),
            _ => None,
        }
    }

    /// Any number that is not complex. Times are in microseconds.
    pub fn as_real(&self) -> Option<f64> {
        self.0.parts().filter(|&(_, imaginary)| imaginary == 0.0).map(|(real, _)| real)
    }

    /// A name, such as a transpose, a type or a source.
    pub fn as_str(&self) -> Option<&str> {
        if let Cell::Symbol(word) = self.0 { Some(word.as_str()) } else { None }
    }
}

impl fmt::Display for Value {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(&self.0.to_string())
    }
}

impl fmt::Debug for Value {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "Value({})", self.0)
    }
}
