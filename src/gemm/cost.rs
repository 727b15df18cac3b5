//! How much arithmetic a call does, how much memory it moves, and how well that is aligned.

use super::{Dim, Gemm, Int, OptionKey, Scalar, Symbol, Symbols};

/// The `align` column stops here, since no GPU gains from more.
const MAX_ALIGNMENT_BYTES: u32 = 128;

/// A count of FLOPs, bytes or nanoseconds does not fit in 128 bits.
#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
#[error("a number of FLOPs, bytes or nanoseconds does not fit in 128 bits")]
pub struct Overflow;

impl Gemm {
    /// 2·M·N·K·B, and four times that for complex types.
    #[inline(always)]
    pub fn flops(&self, symbols: &Symbols) -> Result<u128, Overflow> {
        let Some([m, n, k, batch]) = self.positive_sizes() else { return Ok(0) };
        let per_element = if self.is_complex(symbols) { 8 } else { 2 };
        // The product of two 64-bit sizes cannot overflow.
        product([m * n, k * batch, per_element])
    }

    #[inline(always)]
    pub fn is_complex(&self, symbols: &Symbols) -> bool {
        let [a, b, c, d] = self.types;
        [a, b, c, d, self.compute_type].into_iter().any(|name| match name {
            // Taking the common names first avoids a lookup of their text.
            None
            | Some(
                Symbol::F16_R | Symbol::BF16_R | Symbol::F32_R | Symbol::F64_R | Symbol::UNKNOWN,
            ) => false,
            Some(name) => is_complex_type(name, symbols),
        })
    }

    /// The bytes of A, B and D, and of C unless beta is known to be 0. It is `None` if the size of
    /// an element type is unknown.
    #[inline(always)]
    pub fn bytes(&self, symbols: &Symbols) -> Result<Option<u128>, Overflow> {
        let [Some(a), Some(b), Some(c), Some(d)] = self.element_bits(symbols) else {
            return Ok(None);
        };
        let [a, b, c, d] = [a, b, c, d].map(u128::from);
        let Some([m, n, k, batch]) = self.positive_sizes() else { return Ok(Some(0)) };
        let c = if self.beta == Scalar::new(0.0, 0.0) { 0 } else { c };
        let add = |sum: u128, matrix| sum.checked_add(product(matrix)?).ok_or(Overflow);
        let [of_a, of_b, of_d] = self.copies(batch);
        let matrices = [[a, m, k, of_a], [b, k, n, of_b], [c + d, m, n, of_d]];
        Ok(Some(matrices.into_iter().try_fold(0, add)?.div_ceil(8)))
    }

    /// The largest power of two, up to 128, that divides every leading dimension in bytes. It is
    /// `None` if no matrix has both a known type and a known leading dimension.
    #[inline(always)]
    pub fn alignment(&self, symbols: &Symbols) -> Option<u32> {
        let matrices = Dim::LDS.into_iter().zip(self.element_bits(symbols));
        let zeros = matrices.filter_map(|(ld, bits)| {
            Some(self.dims[ld].get()?.trailing_zeros() + bits?.trailing_zeros())
        });
        Some(1 << zeros.min()?.saturating_sub(u8::BITS.ilog2()).min(MAX_ALIGNMENT_BYTES.ilog2()))
    }

    /// The bits in an element of A, B, C and D.
    #[inline(always)]
    pub fn element_bits(&self, symbols: &Symbols) -> [Option<u32>; 4] {
        let [a, b, c, d] = self.types;
        [bits_of(a, symbols), bits_of(b, symbols), bits_of(c, symbols), bits_of(d, symbols)]
    }

    /// How many matrices A, B and D stand for. In a grouped product, two of them are shared out
    /// among the groups. The third has a matrix for each group, and it alone has a stride.
    #[inline]
    fn copies(&self, batch: u128) -> [u128; 3] {
        let mut copies = [batch; 3];
        if let Some(groups) = self.options.number(OptionKey::Groups) {
            let has_stride = |stride| self.dims[stride].get().is_some();
            let whole = [Dim::StrideA, Dim::StrideB, Dim::StrideC].into_iter().position(has_stride);
            copies[whole.unwrap_or(0)] *= u128::from(groups);
        }
        copies
    }

    /// `None` for a call that does no work.
    #[inline]
    pub fn positive_sizes(&self) -> Option<[u128; 4]> {
        let batch = Some(self.dims[Dim::Batch]).filter(|&batch| batch != Int::ABSENT);
        let sizes =
            [self.dims[Dim::M], self.dims[Dim::N], self.dims[Dim::K], batch.unwrap_or(Int::ONE)];
        let sizes = sizes.map(|size| size.get().unwrap_or(0).max(0) as u128);
        (!sizes.contains(&0) && !self.is_doubtful()).then_some(sizes)
    }
}

#[inline(never)]
fn is_complex_type(name: Symbol, symbols: &Symbols) -> bool {
    symbols.text(name).ends_with("_c")
}

#[inline(always)]
fn product<const N: usize>(factors: [u128; N]) -> Result<u128, Overflow> {
    factors[1..].iter().try_fold(factors[0], |product, &factor| checked_product(product, factor))
}

/// Nearly all factors fit in 64 bits, and their product is then one instruction.
#[inline(always)]
pub fn checked_product(a: u128, b: u128) -> Result<u128, Overflow> {
    match (u64::try_from(a), u64::try_from(b)) {
        (Ok(a), Ok(b)) => Ok(u128::from(a) * u128::from(b)),
        _ => a.checked_mul(b).ok_or(Overflow),
    }
}

/// Nearly all amounts fit in 63 bits, and their conversion is then one instruction.
#[inline(always)]
pub fn to_f64(amount: u128) -> f64 {
    #[cold]
    fn wide(amount: u128) -> f64 {
        amount as f64
    }
    i64::try_from(amount).map_or_else(|_| wide(amount), |amount| amount as f64)
}

#[inline(always)]
fn bits_of(data_type: Option<Symbol>, symbols: &Symbols) -> Option<u32> {
    match data_type? {
        // Taking the common types first avoids a lookup of their text.
        Symbol::F16_R | Symbol::BF16_R => Some(16),
        Symbol::F32_R => Some(32),
        Symbol::F64_R => Some(64),
        name => bits_by_name(name, symbols),
    }
}

/// The bits in an element, from a type name such as `bf16_r`, `f64_c` or `f8_fnuz_r`.
#[inline(never)]
fn bits_by_name(name: Symbol, symbols: &Symbols) -> Option<u32> {
    let name = symbols.text(name);
    let (kind, rest) = name.split_once('_')?;
    let digits = ["bf", "f", "i", "u"].iter().find_map(|letters| kind.strip_prefix(letters))?;
    let bits: u8 = digits.parse().ok()?;
    Some(u32::from(bits) * if rest.ends_with('c') { 2 } else { 1 })
}
