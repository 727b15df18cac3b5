//! The shape of a call, by which the records that several sources have of it are matched.

use std::hash::{Hash, Hasher};

use crate::gemm::{AbsentStyle, Dim, Fp8, Gemm, Int, Symbol};

/// M, N, the batch count and K.
pub type ShapeSizes = [Int; 4];

/// The columns of the `shape` preset, and whether the product is grouped, which most logs cannot see.
#[derive(Clone, Copy, PartialEq, Eq)]
pub struct Shape {
    pub sizes: ShapeSizes,
    pub transposes: [Option<Symbol>; 2],
    pub a_type: Option<Symbol>,
    pub is_grouped: bool,
}

impl Shape {
    pub const SIZES: [Dim; 4] = [Dim::M, Dim::N, Dim::Batch, Dim::K];

    pub fn of(call: &Gemm) -> Self {
        let dims = call.dims.shown(AbsentStyle::AsStandIn);
        let [trans_a, trans_b, ..] = call.names();
        Self {
            sizes: Self::SIZES.map(|dim| dims[dim]),
            transposes: [trans_a, trans_b],
            a_type: call.types[0],
            is_grouped: call.is_grouped(),
        }
    }

    /// The shape as PyTorch gives it, which shows no conjugate and no encoding of FP8.
    pub fn as_traced(self) -> Self {
        let real = |letter| if letter == Symbol::C { Symbol::T } else { letter };
        Self {
            transposes: self.transposes.map(|letter| letter.map(real)),
            a_type: self.a_type.and_then(Symbol::known).map(|name| Fp8::split(name).0),
            ..self
        }
    }

    /// Whether two shapes are the same in all that both give.
    pub fn agrees_with(self, other: Self) -> bool {
        let names = |shape: Self| shape.transposes.into_iter().chain([shape.a_type]);
        (self.sizes, self.is_grouped) == (other.sizes, other.is_grouped)
            && names(self).zip(names(other)).all(|(a, b)| a.is_none() || b.is_none() || a == b)
    }
}

impl Hash for Shape {
    /// Uses three 128-bit writes for speed: a log with two layers hashes a shape for every call.
    #[inline]
    fn hash<H: Hasher>(&self, hasher: &mut H) {
        let [m, n, batch, k] = self.sizes.map(|size| u128::from(size.to_bits()));
        hasher.write_u128(m << 64 | n);
        hasher.write_u128(batch << 64 | k);
        let id = |name: Option<Symbol>| u128::from(name.map_or(0, Symbol::id));
        let [trans_a, trans_b] = self.transposes.map(id);
        hasher.write_u128(trans_a << 64 | trans_b << 32 | id(self.a_type));
    }
}
