//! The `Copy` value of one cell, which the `get` methods return.

use std::collections::BTreeSet;
use std::fmt;
use std::sync::{Mutex, PoisonError};

use crate::gemm::{Cell, Symbols};

/// What a column holds. It displays as in gemmx's CSV, without any quotes.
///
/// A `Value` borrows from nothing, so any text in it that gemmx does not know beforehand, such as a
/// file's name, is kept once for the life of the process.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct Value(Content);

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
enum Content {
    Number(Cell),
    Text(&'static str),
}

impl Value {
    pub(super) fn of(cell: Cell, symbols: &Symbols) -> Option<Self> {
        Some(Self(match cell {
            Cell::Empty => return None,
            Cell::Wide(wide) => Content::Number(wide.get().try_into().map_or(cell, Cell::Int)),
            Cell::Int(_) | Cell::Micros(_) | Cell::Scalar(_) => Content::Number(cell),
            _ => Content::Text(intern_static(&cell.text(symbols))),
        }))
    }

    /// A size, a count, or a number of operations or bytes, if it fits.
    pub fn as_integer(&self) -> Option<i128> {
        match self.0 {
            Content::Number(Cell::Int(int)) => Some(int.into()),
            Content::Number(Cell::Wide(wide)) => wide.get().try_into().ok(),
            _ => None,
        }
    }

    /// Any number that is not complex. Times are in microseconds.
    pub fn as_real(&self) -> Option<f64> {
        let Content::Number(cell) = self.0 else { return None };
        cell.parts().filter(|&(_, imaginary)| imaginary == 0.0).map(|(real, _)| real)
    }

    /// A name, such as a transpose, a type or a source.
    pub fn as_str(&self) -> Option<&str> {
        if let Content::Text(text) = self.0 { Some(text) } else { None }
    }
}

fn intern_static(text: &str) -> &'static str {
    static KEPT: Mutex<BTreeSet<&str>> = Mutex::new(BTreeSet::new());
    let mut kept = KEPT.lock().unwrap_or_else(PoisonError::into_inner);
    let text = kept.get(text).copied().unwrap_or_else(|| text.to_owned().leak());
    kept.insert(text);
    text
}

impl fmt::Display for Value {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self.0 {
            Content::Number(cell) => f.pad(&cell.text(&Symbols::default())),
            Content::Text(text) => f.pad(text),
        }
    }
}

impl fmt::Debug for Value {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "Value({self})")
    }
}
