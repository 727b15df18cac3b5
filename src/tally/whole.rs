//! A whole call as a key, for the rows that must give it back: those of exports and partial results.
//! Its count and its time are no part of it.

use super::attrs;
use super::key::{Key, Pack, WIDE, lane};
use crate::gemm::{Dim, Dims, Fp8, Gemm, Int, Name, Scalar, Source, Symbol};

pub struct WholeCall;

impl Pack for WholeCall {
    /// The marks of absent and unknown values become small numbers, so that they need no high half.
    #[inline(always)]
    fn dims(&self, call: &Gemm) -> [u64; Dim::COUNT] {
        std::array::from_fn(|i| call.dims.0[i].to_bits().rotate_left(1))
    }

    #[inline(always)]
    fn names(&self, call: &Gemm) -> [u32; Name::COUNT] {
        [call.trans_a, call.trans_b, call.api, call.compute_type]
            .map(|word| word.map_or(0, Symbol::id))
    }

    fn attrs_id(&self, call: &Gemm, _: Option<Symbol>) -> Vec<u8> {
        attrs::fields(call).map(u64::to_le_bytes).concat()
    }
}

pub fn unpack(key: Key<'_>, attrs_id: &[u8]) -> Gemm {
    let word = |i: usize| Symbol::from_id(u32::from_le_bytes(attrs_id.as_chunks().0[i]));
    let scalar = |i: usize| Scalar::from_bits(u128::from_le_bytes(attrs_id.as_chunks().0[1 + i]));
    let [trans_a, trans_b, api, compute_type] =
        std::array::from_fn(|i| Symbol::from_id(lane(key.head, Dim::COUNT + i) & !WIDE));
    let [source, flavour] = [attrs_id[56], attrs_id[57]].map(usize::from);
    Gemm {
        api,
        trans_a,
        trans_b,
        dims: Dims(std::array::from_fn(|i| Int::from_bits(key.dim_bits(i).rotate_right(1)))),
        types: [0, 1, 2, 3].map(word),
        fp8: [Some(Fp8::Ocp), Some(Fp8::Fnuz), None][flavour],
        compute_type,
        alpha: scalar(0),
        beta: scalar(1),
        options: word(12),
        source: Source::ALL[source],
        label: word(13).unwrap_or(Symbol::UNKNOWN),
        count: 1,
        nanoseconds: Int::UNKNOWN,
    }
}
