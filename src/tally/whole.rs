//! A whole call as a key, for the rows that must give it back: those of exports and partial results.

use super::key::{Head, Key, WIDE, head_of, lane};
use crate::gemm::{Dim, Dims, Fp8, Gemm, Int, Scalar, Source, Word};

/// The types, options and label, the source and flavour, and the scalars, as 32-bit lanes.
const TAIL_LANES: usize = 15;

/// Returns the head of the key, and writes its tail. The count and the time are no part of it.
#[inline(always)]
pub fn pack(call: &Gemm, tail: &mut Vec<u8>) -> Head {
    // The marks of absent and unknown values become small numbers, so that they need no high half.
    let dims = call.dims.0.map(|dim| dim.to_bits().rotate_left(1));
    let id = |word: Option<Word>| word.map_or(0, Word::id);
    let head =
        head_of(dims, [call.trans_a, call.trans_b, call.api, call.compute_type].map(id), tail);
    let [a, b, c, d] = call.types.map(id);
    let origin = call.source as u32 | call.fp8.map_or(0, |flavour| flavour as u32 + 1) << 8;
    let words = [a, b, c, d, id(call.options), call.label.id(), origin];
    let scalars = [call.alpha.to_bits(), call.beta.to_bits()];
    let mut bytes = [0; 4 * TAIL_LANES];
    let (word_bytes, scalar_bytes) = bytes.split_at_mut(4 * words.len());
    word_bytes.copy_from_slice(words.map(u32::to_ne_bytes).as_flattened());
    scalar_bytes.copy_from_slice(scalars.map(u128::to_ne_bytes).as_flattened());
    tail.extend_from_slice(&bytes);
    head
}

impl Key<'_> {
    /// The reverse of [`pack`].
    pub fn call(self) -> Gemm {
        let tail = &self.tail[self.tail.len() - 4 * TAIL_LANES..];
        let word = |i| Word::from_id(lane(tail, i));
        let [trans_a, trans_b, api, compute_type] =
            std::array::from_fn(|i| Word::from_id(lane(self.head, Dim::COUNT + i) & !WIDE));
        let [source, flavour, ..] = lane(tail, 6).to_le_bytes().map(usize::from);
        let scalars = tail[4 * 7..].as_chunks().0;
        Gemm {
            api,
            trans_a,
            trans_b,
            dims: Dims(std::array::from_fn(|i| Int::from_bits(self.dim_bits(i).rotate_right(1)))),
            types: [0, 1, 2, 3].map(word),
            fp8: [None, Some(Fp8::Ocp), Some(Fp8::Fnuz)][flavour],
            compute_type,
            alpha: Scalar::from_bits(u128::from_ne_bytes(scalars[0])),
            beta: Scalar::from_bits(u128::from_ne_bytes(scalars[1])),
            options: word(4),
            source: Source::ALL[source],
            label: word(5).unwrap_or(Word::UNKNOWN),
            count: 1,
            nanoseconds: Int::UNKNOWN,
        }
    }
}
