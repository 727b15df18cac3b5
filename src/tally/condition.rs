//! A condition on a column.

use std::cmp::Ordering;
use std::ops::RangeInclusive;

use crate::gemm::{Cell, Column, OptionKey};

#[derive(Clone)]
pub struct Condition {
    /// The condition as a message shows it.
    pub text: String,
    pub column: &'static Column,
    /// A cell matches if it compares in one of these ways with one of the values.
    pub orders: &'static [Ordering],
    pub values: Vec<Cell>,
    /// A cell of options also matches if it has one of these, with any value.
    pub option_keys: Vec<OptionKey>,
    pub is_negated: bool,
}

impl Condition {
    /// The range of a comparison with one whole number, which is most conditions and needs no branch.
    pub fn range(&self) -> Option<RangeInclusive<i64>> {
        let [Cell::Int(value)] = self.values[..] else { return None };
        let has = |order| self.orders.contains(&order);
        let step = i64::from(!has(Ordering::Equal));
        let low = if has(Ordering::Less) { i64::MIN } else { value.checked_add(step)? };
        let high = if has(Ordering::Greater) { i64::MAX } else { value.checked_sub(step)? };
        Some(low..=high)
    }

    #[inline]
    pub fn holds_for(&self, cell: Cell) -> bool {
        if let (Cell::Symbol(name), []) = (cell, &self.option_keys[..]) {
            return self
                .values
                .iter()
                .any(|value| matches!(value, Cell::Symbol(it) if *it == name))
                != self.is_negated;
        }
        let order =
            |value: &Cell| cell.compare(*value).or((cell == *value).then_some(Ordering::Equal));
        let has_option = matches!(cell, Cell::Options(options) if self.option_keys.iter().any(|&key| options.has(key)));
        let mut orders = self.values.iter().filter_map(order);
        (has_option || orders.any(|order| self.orders.contains(&order))) != self.is_negated
    }
}
