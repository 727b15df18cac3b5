//! Slots: the digit runs in a record that its parser declares free to vary.

use std::ops::Range;

use super::syntax::value;
use crate::gemm::Dim;
use crate::parse::syntax::Field;

/// A run of digits. Changing them changes nothing in the parse except the value that `role` names.
pub struct Slot {
    pub span: Range<usize>,
    pub role: Role,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Role {
    Dim(Dim),
    Count,
    /// A term of the call's time: the number, multiplied by this many nanoseconds.
    /// A number of over eight digits must have the unit 1.
    Nanoseconds(u32),
    /// The call's time as a real number of milliseconds. Only the digits before any exponent vary.
    Milliseconds,
    Unused,
    /// Unused, and hexadecimal.
    Address,
}

impl Slot {
    /// The slot for a field's value, if it has one.
    pub fn of(field: Field, span: Range<usize>) -> Option<Self> {
        let role = match field {
            Field::Dim(dim) => Role::Dim(dim),
            Field::Count => Role::Count,
            Field::Kernel => Role::Unused,
            _ => return None,
        };
        Some(Self { span, role })
    }

    /// The slots of an ignored value, `text`, which is at offset `start` in its record.
    pub fn unused(text: &[u8], start: usize) -> Vec<Self> {
        if value::is_address(text) {
            return vec![Self { span: start + 2..start + text.len(), role: Role::Address }];
        }
        // A digit before an `x` stays fixed: a 0 there could turn the value into an address.
        let fixed = usize::from(matches!(text, [_, b'x' | b'X', ..]));
        let digits = (start..).zip(text).skip(fixed).filter(|(_, byte)| byte.is_ascii_digit());
        digits.map(|(at, _)| Self { span: at..at + 1, role: Role::Unused }).collect()
    }
}
