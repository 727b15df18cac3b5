//! SIMD routines, selected at run time so that one binary suits every processor.

#[cfg(all(target_arch = "x86_64", not(feature = "portable")))]
mod avx2;
#[cfg(all(target_arch = "x86_64", not(feature = "portable")))]
mod avx512;
mod block;
mod json;
mod portable;
mod prefetch;
#[cfg(test)]
mod tests;

use std::sync::LazyLock;

pub use block::{BLOCK_BYTES, Block, Bounds, DigitWords, Folding};
pub use json::JsonObject;
pub use prefetch::{prefetch, prefetch_far};

/// A set of instructions that this processor has. Its methods give the same results for every set.
#[derive(Clone, Copy, Debug)]
pub struct Simd(Instructions);

#[derive(Clone, Copy, Debug)]
enum Instructions {
    Portable,
    #[cfg(all(target_arch = "x86_64", not(feature = "portable")))]
    Avx2,
    #[cfg(all(target_arch = "x86_64", not(feature = "portable")))]
    Avx512,
}

/// Defines methods that call the function of the same name in the module of their instructions.
macro_rules! dispatch {
    ($($(#[$doc:meta])* fn $name:ident($($arg:ident: $type:ty),*) -> $result:ty;)*) => {$(
        $(#[$doc])*
        #[inline(always)]
        pub fn $name(self, $($arg: $type),*) -> $result {
            match self.0 {
                Instructions::Portable => portable::$name($($arg),*),
                #[cfg(all(target_arch = "x86_64", not(feature = "portable")))]
                // SAFETY: a `Simd` holds only instructions that were detected.
                Instructions::Avx2 => unsafe { avx2::$name($($arg),*) },
                #[cfg(all(target_arch = "x86_64", not(feature = "portable")))]
                // SAFETY: as above.
                Instructions::Avx512 => unsafe { avx512::$name($($arg),*) },
            }
        }
    )*};
}

impl Simd {
    #[inline(always)]
    pub fn widest() -> Self {
        static WIDEST: LazyLock<Simd> =
            LazyLock::new(|| Simd::available().last().unwrap_or(Simd(Instructions::Portable)));
        *WIDEST
    }

    /// From the narrowest to the widest.
    fn available() -> impl Iterator<Item = Self> {
        let sets = [
            (Instructions::Portable, true),
            #[cfg(all(target_arch = "x86_64", not(feature = "portable")))]
            (Instructions::Avx2, avx2::is_available()),
            #[cfg(all(target_arch = "x86_64", not(feature = "portable")))]
            (Instructions::Avx512, avx512::is_available()),
        ];
        sets.into_iter().filter(|&(_, is_available)| is_available).map(|(set, _)| Self(set))
    }

    dispatch! {
        /// Whether each block is within its bounds. Comparison stops at the end of the shorter slice.
        fn within_bounds(blocks: &[Block], bounds: &[Bounds], has_hex: bool) -> bool;

        /// The index of the first byte in which two blocks differ.
        fn first_difference(a: &Block, b: &Block) -> Option<usize>;

        /// A bit for each 32-bit lane of `block` that is `value`.
        fn equal_lanes(block: &Block, value: u32) -> u16;

        /// The hash NH of `block`: the sum of the products of its pairs of lanes, to each of which a
        /// word of `key` is added first. The even and the odd pairs are summed apart.
        fn pair_products(block: &Block, key: &Block) -> [u64; 2];

        /// A checksum of the text before the first line feed, and the length of that text.
        fn line_checksum(blocks: &[Block], folding: Folding) -> (u128, usize);

        /// Reads four numbers. `word_at` gives the eight bytes of text at an offset.
        fn decimals(digits: &DigitWords, word_at: impl Fn(usize) -> u64) -> [u64; 4];

        /// The JSON object that `blocks` start with. For each of its blocks, `quotes` gets a bit for
        /// each quote that opens or closes a string. `None` if either slice ends before the object.
        fn json_object(blocks: &[Block], quotes: &mut [u64]) -> Option<JsonObject>;
    }
}

/// Runs `work` compiled for the widest available vectors, which also lets the methods of its [`Simd`]
/// be inlined. Only code inlined into `work` benefits, so mark it and its hot callees
/// `#[inline(always)]`.
#[inline(always)]
pub fn widest<T>(work: impl FnOnce(Simd) -> T) -> T {
    match Simd::widest().0 {
        Instructions::Portable => work(Simd(Instructions::Portable)),
        #[cfg(all(target_arch = "x86_64", not(feature = "portable")))]
        // SAFETY: the instructions were detected.
        Instructions::Avx2 => unsafe {
            avx2::run(
                #[inline(always)]
                || work(Simd(Instructions::Avx2)),
            )
        },
        #[cfg(all(target_arch = "x86_64", not(feature = "portable")))]
        // SAFETY: as above.
        Instructions::Avx512 => unsafe {
            avx512::run(
                #[inline(always)]
                || work(Simd(Instructions::Avx512)),
            )
        },
    }
}

/// Like [`widest`], for code that only the compiler turns into vectors. AVX-512 makes such code slower.
#[inline(always)]
pub fn vectorised<T>(work: impl FnOnce() -> T) -> T {
    #[cfg(all(target_arch = "x86_64", not(feature = "portable")))]
    if !matches!(Simd::widest().0, Instructions::Portable) {
        // SAFETY: every other set of instructions includes AVX2.
        return unsafe { avx2::run(work) };
    }
    work()
}
