//! Slots: the digits in a record that its parser declares free to vary.

use std::ops::Range;

use super::syntax::value;
use crate::gemm::Dim;
use crate::parse::syntax::Field;

/// A number. Changing its digits changes nothing in the parse except the value that `role` names.
pub struct Slot {
    pub span: Range<usize>,
    pub role: Role,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Role {
    Dim(Dim),
    Count,
    /// The whole part (0) or the fraction (1) of the call's time, with its unit in nanoseconds.
    Nanoseconds(usize, u32),
    Real(Real),
    Unused,
    /// Unused, and hexadecimal.
    Address,
    /// The first digit of an earlier slot, which may not be 0.
    NotZero,
}

/// A real number, of which only the digits before any exponent vary.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Real {
    /// Alpha (0) or beta (1). A parser that lists one must list every value that it reads for it.
    Scalar(usize),
    /// The call's time, with its unit in nanoseconds.
    Time(u32),
}

impl Slot {
    /// The slot for a field's value, if it has one.
    #[inline(always)]
    pub fn of(field: Field, span: Range<usize>) -> Option<Self> {
        let role = match field {
            Field::Dim(dim) => Role::Dim(dim),
            Field::Count => Role::Count,
            Field::Kernel => Role::Unused,
            Field::Scalar(which) => Role::Real(Real::Scalar(which)),
            _ => return None,
        };
        Some(Self { span, role })
    }

    pub fn is_scalar(&self) -> bool {
        matches!(self.role, Role::Real(Real::Scalar(_)))
    }

    /// Lists the slots of an ignored value, `text`, which is at offset `start` in its record.
    pub fn list_unused(text: &[u8], start: usize, slots: &mut Vec<Self>) {
        if value::is_address(text) {
            return slots.push(Self { span: start + 2..start + text.len(), role: Role::Address });
        }
        // A digit before an `x` stays fixed: a 0 there could turn the value into an address.
        let mut at = usize::from(matches!(text, [_, b'x' | b'X', ..]));
        while at < text.len() {
            let len = text[at..].iter().take_while(|byte| byte.is_ascii_digit()).count();
            if len > 0 {
                slots.push(Self { span: start + at..start + at + len, role: Role::Unused });
            }
            at += len + 1;
        }
    }
}
