//! Where the numbers of a layout are, and how to read them all at once.

use std::ops::Range;

use super::stencil::Stencil;
use crate::gemm::{Dim, Dims, Gemm, Int, Scalar};
use crate::parse::syntax::value;
use crate::parse::{Real, Role, Sink, Slot};
use crate::vector::{DigitWords, Simd};

const WORD_DIGITS: usize = DigitWords::MAX_DIGITS;

#[derive(Default)]
pub struct Numbers {
    /// The last eight digits of each dim.
    dims: [DigitWords; Dim::COUNT / 4],
    /// Most layouts have only dims.
    others: Option<Box<OtherNumbers>>,
}

#[derive(Default)]
struct OtherNumbers {
    /// The count, and the two parts of the time with their units.
    words: DigitWords,
    time_units: [u64; 2],
    has_count: bool,
    /// The digits of long dims before their last eight.
    high_digits: Option<[DigitWords; Dim::COUNT / 4]>,
    reals: Vec<(Real, Range<usize>)>,
    /// The digits after the point of each scalar among `reals`.
    fractions: Vec<Range<usize>>,
}

impl Numbers {
    /// Opens in `stencil` each slot of `text` that can be read, and clears its value in `gemm`.
    pub fn new(
        text: &[u8],
        slots: &[Slot],
        stencil: &mut Stencil,
        mut gemm: Option<&mut Gemm>,
    ) -> Self {
        let mut numbers = Self::default();
        for (index, Slot { span, role }) in
            slots.iter().enumerate().filter(|(_, it)| !it.span.is_empty())
        {
            // If a record gives a value twice, the last one wins.
            let is_replaced = || slots[index + 1..].iter().any(|later| later.role == *role);
            let max_digits = if matches!(role, Role::Dim(_) | Role::Unused) {
                2 * WORD_DIGITS
            } else {
                WORD_DIGITS
            };
            match (*role, gemm.as_deref_mut()) {
                (Role::NotZero, _) => stencil.forbid_zero(span.start),
                (Role::Address, _) => stencil.allow_hex_digits(span.clone()),
                (Role::Real(real), Some(gemm))
                    if !is_replaced() && may_vary(real, &text[span.clone()], gemm) =>
                {
                    let mantissa = span.clone().take_while(|&at| !text[at].is_ascii_alphabetic());
                    let end = span.start + mantissa.clone().count();
                    let point = mantissa.clone().find(|&at| text[at] == b'.').unwrap_or(end);
                    mantissa
                        .filter(|&at| text[at].is_ascii_digit())
                        .for_each(|at| stencil.allow_digits(at..at + 1));
                    let others = numbers.others.get_or_insert_default();
                    others.reals.push((real, span.clone()));
                    if let Real::Scalar(_) = real {
                        others.fractions.push(point + 1..end);
                    }
                }
                // Any other number stays literal text in the layout.
                (Role::Real(_), _) => {}
                _ if span.len() > max_digits
                    || !text[span.clone()].iter().all(u8::is_ascii_digit) => {}
                (Role::Unused, _) | (_, None) => stencil.allow_digits(span.clone()),
                _ if is_replaced() => {}
                (role, Some(gemm)) => {
                    stencil.allow_digits(span.clone());
                    numbers.add(role, span.clone(), gemm);
                }
            }
        }
        numbers
    }

    fn add(&mut self, role: Role, span: Range<usize>, gemm: &mut Gemm) {
        match role {
            Role::Dim(dim) => {
                let (group, lane, low) =
                    (dim as usize / 4, dim as usize % 4, span.end - span.len().min(WORD_DIGITS));
                gemm.dims[dim] = Int::from_bits(0);
                self.dims[group].set(lane, low..span.end);
                if low > span.start {
                    let high_digits =
                        self.others.get_or_insert_default().high_digits.get_or_insert_default();
                    high_digits[group].set(lane, span.start..low);
                }
            }
            Role::Count => {
                gemm.count = 0;
                let others = self.others.get_or_insert_default();
                others.words.set(0, span);
                others.has_count = true;
            }
            Role::Nanoseconds(part, unit) => {
                gemm.nanoseconds = Int::from_bits(0);
                let others = self.others.get_or_insert_default();
                others.words.set(1 + part, span);
                others.time_units[part] = unit.into();
            }
            Role::Real(_) | Role::Unused | Role::Address | Role::NotZero => {}
        }
    }

    /// Whether `sink` can take the record in `text` for any other of this layout with the same dims.
    #[inline(always)]
    pub fn is_told_by_dims(&self, text: &[u8], sink: &(impl Sink + ?Sized)) -> bool {
        // Every scalar with a fraction is in one class.
        let has_fraction =
            |digits: &Range<usize>| text[digits.clone()].iter().rev().any(|&it| it != b'0');
        self.others.as_ref().is_none_or(|it| {
            let scalars_agree = it.fractions.is_empty()
                || (!sink.needs_scalars() && it.fractions.iter().all(has_fraction));
            let has_time = it.time_units != [0; 2] || it.reals.len() > it.fractions.len();
            !it.has_count && scalars_agree && !(has_time && sink.needs_times())
        })
    }

    /// Fills in `dims`, a copy of the layout's `known` ones. `text` must go on for a word after the record.
    #[inline(always)]
    pub fn read_dims(&self, simd: Simd, text: &[u8], known: &Dims, dims: &mut Dims) {
        // Far from the end of the text, no word needs a check of its bounds.
        match text.first_chunk::<{ u16::MAX as usize + WORD_DIGITS }>() {
            Some(window) => self.add_dims(simd, window, known, dims),
            None => self.add_dims(simd, text, known, dims),
        }
    }

    #[inline(always)]
    fn add_dims(&self, simd: Simd, text: &[u8], known: &Dims, dims: &mut Dims) {
        add_numbers(simd, text, &self.dims, 1, known, dims);
        if let Some(high_digits) = self.others.as_ref().and_then(|it| it.high_digits.as_ref()) {
            add_numbers(simd, text, high_digits, 10_u64.pow(WORD_DIGITS as u32), &{ *dims }, dims);
        }
    }

    /// Fills in the other numbers of `gemm`, which is a copy of its layout's.
    #[inline(always)]
    pub fn read_others(&self, simd: Simd, text: &[u8], gemm: &mut Gemm) {
        let Some(others) = &self.others else { return };
        if others.has_count || others.time_units != [0; 2] {
            let [count, whole, fraction, _] = simd.decimals(
                &others.words,
                #[inline(always)]
                |start| word_at(text, start),
            );
            let time = whole * others.time_units[0] + fraction * others.time_units[1];
            (gemm.count, gemm.nanoseconds) =
                (gemm.count + count, Int::from_bits(gemm.nanoseconds.to_bits() + time));
        }
        for (real, span) in &others.reals {
            set_real(*real, &text[span.clone()], gemm);
        }
    }
}

/// Adds the scaled numbers of `text` to `sums`, a copy of `dims`. It reads `dims` instead, since the
/// stores that made the copy may not have finished.
#[inline(always)]
fn add_numbers(
    simd: Simd,
    text: &[u8],
    digits: &[DigitWords; Dim::COUNT / 4],
    scale: u64,
    dims: &Dims,
    sums: &mut Dims,
) {
    for (group, digits) in digits.iter().enumerate() {
        if digits.is_empty() {
            continue;
        }
        let numbers = simd.decimals(
            digits,
            #[inline(always)]
            |start| word_at(text, start),
        );
        let dims = dims.0.as_chunks::<4>().0[group];
        let sum = |i: usize| Int::from_bits(dims[i].to_bits().wrapping_add(numbers[i] * scale));
        sums.0.as_chunks_mut().0[group] = [sum(0), sum(1), sum(2), sum(3)];
    }
}

#[inline(always)]
fn word_at(text: &[u8], start: usize) -> u64 {
    text[start..].first_chunk().map_or(0, |&bytes| u64::from_le_bytes(bytes))
}

#[inline(always)]
fn set_real(real: Real, text: &[u8], gemm: &mut Gemm) {
    match real {
        Real::Scalar(which) => {
            let scalar = if which == 0 { &mut gemm.alpha } else { &mut gemm.beta };
            *scalar = Scalar::new(value::real(text).unwrap_or(f64::NAN), scalar.parts().1);
        }
        Real::Time(unit) => {
            gemm.nanoseconds = value::nanoseconds(text, unit.into(), "").unwrap_or(Int::UNKNOWN)
        }
    }
}

/// Whether a real number gave its value to `gemm` as it stands, and so would any other digits.
fn may_vary(real: Real, text: &[u8], gemm: &Gemm) -> bool {
    let digits = text.strip_prefix(b"-").unwrap_or(text);
    let len = digits.iter().take_while(|&&byte| byte.is_ascii_digit() || byte == b'.').count();
    let (mantissa, exponent) = digits.split_at(len);
    let mut parts = mantissa.split(|&byte| byte == b'.');
    let (whole, fraction) = (parts.next().unwrap_or_default(), parts.next().unwrap_or_default());
    let is_small = match real {
        // Larger numbers have quirks. A whole number seldom changes, and is faster as literal text.
        Real::Scalar(_) => whole.len() <= 3 && fraction.iter().any(|&digit| digit != b'0'),
        Real::Time(_) => whole.len() <= 9 && digits.len() == text.len(),
    };
    let mut again = *gemm;
    set_real(real, text, &mut again);
    is_small
        && matches!(exponent, [] | [b'e', b'-', ..])
        && value::real(text).is_some()
        && again == *gemm
}
