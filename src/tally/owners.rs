//! Counts each call once, however many layers logged it.
//!
//! The first of a library's sources to log a shape owns that shape, and the records of it from the
//! library's other sources are set aside. A trace repeats the calls of every GPU library, so it
//! competes with all of them in the same way.

use std::hash::{Hash, Hasher};

use ahash::AHashMap;

use crate::gemm::{AbsentStyle, Dim, Fp8, Gemm, Int, Source, Symbol};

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

    /// The two ways in which a trace may give this shape. It shows no conjugate, and an old one
    /// shows no transposes at all.
    fn as_traced(self) -> [Self; 2] {
        let [trans_a, trans_b, a_type] = self.names.map(|name| {
            name.map(|name| if name == Symbol::C { Symbol::T } else { Fp8::split(name).0 })
        });
        [[trans_a, trans_b, a_type], [None, None, a_type]].map(|names| Self { names, ..self })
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
    has_seen_trace: bool,
    /// Whether a trace or a library gave each shape first. It is built when a trace claims one.
    is_traced: Option<AHashMap<Shape, bool>>,
}

impl Owners {
    /// Notes that `source` has appeared. Returns whether no source so far competes with it.
    #[inline(always)]
    pub fn is_undisputed(&mut self, source: Source) -> bool {
        match source.spec().library {
            Some(library) => {
                *self.first_sources[library as usize].get_or_insert(source) == source
                    && !self.has_seen_trace
            }
            None if source == Source::PytorchTrace => {
                self.has_seen_trace = true;
                self.first_sources.iter().all(Option::is_none)
            }
            None => true,
        }
    }

    /// Claims the shape if it has no owner yet. Returns whether `source` owns it.
    #[inline]
    pub fn claim(&mut self, source: Source, shape: Shape) -> bool {
        let Some(library) = source.spec().library else {
            return source != Source::PytorchTrace || self.claim_for_trace(shape);
        };
        let is_traced = |is_traced: &mut AHashMap<_, bool>| {
            shape.as_traced().into_iter().any(|shape| *is_traced.entry(shape).or_insert(false))
        };
        !self.is_traced.as_mut().is_some_and(is_traced)
            && *self.by_shape[library as usize].entry(shape).or_insert(source) == source
    }

    fn claim_for_trace(&mut self, shape: Shape) -> bool {
        let logged = self.by_shape.iter().flat_map(|owners| owners.keys());
        let logged = logged.flat_map(|shape| shape.as_traced()).map(|shape| (shape, false));
        let is_traced = self.is_traced.get_or_insert_with(|| logged.collect());
        *is_traced.entry(shape.as_traced()[0]).or_insert(true)
    }
}
