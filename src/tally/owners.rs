//! Counts each call once, however many of a library's layers logged it.
//!
//! The first of a library's sources to log a shape owns that shape, and the records of it from the
//! library's other sources are set aside.

use std::hash::{Hash, Hasher};

use ahash::AHashMap;

use crate::gemm::{AbsentStyle, Dim, Gemm, Int, Source, Symbol};

/// The columns of the `shape` preset.
#[derive(Clone, Copy, PartialEq, Eq)]
pub struct Shape {
    pub sizes: [Int; 4],
    /// The two transposes, and A's type.
    pub names: [Option<Symbol>; 3],
}

impl Shape {
    pub const SIZES: [Dim; 4] = [Dim::M, Dim::N, Dim::Batch, Dim::K];

    pub fn of(gemm: &Gemm) -> Self {
        let dims = gemm.dims.shown(AbsentStyle::AsStandIn);
        let [trans_a, trans_b, ..] = gemm.names();
        Self { sizes: Self::SIZES.map(|dim| dims[dim]), names: [trans_a, trans_b, gemm.types[0]] }
    }
}

impl Hash for Shape {
    /// Uses three 128-bit writes for speed: a log with two layers hashes a shape for every call.
    #[inline]
    fn hash<H: Hasher>(&self, hasher: &mut H) {
        let [m, n, batch, k] = self.sizes.map(|size| u128::from(size.to_bits()));
        hasher.write_u128(m << 64 | n);
        hasher.write_u128(batch << 64 | k);
        let ids = self.names.map(|name| u128::from(name.map_or(0, Symbol::id)));
        hasher.write_u128(ids[0] << 64 | ids[1] << 32 | ids[2]);
    }
}

#[derive(Default)]
pub struct Owners {
    /// For each library, the first source seen. This array and the next are sized by the number
    /// of sources, since there are never more libraries than that.
    first_sources: [Option<Source>; Source::COUNT],
    by_shape: [AHashMap<Shape, Source>; Source::COUNT],
}

impl Owners {
    /// Whether `source` was the first of its library to appear. Records it if none has yet.
    #[inline(always)]
    pub fn is_first_source(&mut self, source: Source) -> bool {
        source.spec().library.is_none_or(|library| {
            *self.first_sources[library as usize].get_or_insert(source) == source
        })
    }

    /// Claims the shape if it has no owner yet. Returns whether `source` owns it.
    #[inline]
    pub fn claim(&mut self, source: Source, shape: Shape) -> bool {
        source.spec().library.is_none_or(|library| {
            *self.by_shape[library as usize].entry(shape).or_insert(source) == source
        })
    }
}
