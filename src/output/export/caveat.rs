//! The ways in which an export can fall short of a log, each with its words for the user.

use crate::tally::CaveatSet;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Caveat {
    NoType,
    NoLayout,
    NoWork,
    TooLarge,
    Types,
    NoFlavour,
    Throws,
    Options,
    ComputeType,
    Invalid,
    AnyStride,
    Skipped,
    Rebuilt,
    Assumed,
    Unsaid,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Severity {
    LeftOut,
    /// The problem is written, but will not run just as it was logged.
    Changed,
    /// The log or the format has no more to say.
    Incomplete,
}

impl Caveat {
    #[rustfmt::skip]
    const ALL: [(Self, Severity, &str); 15] = {
        use {Caveat::*, Severity::*};
        [
            (NoType, LeftOut, "no type in the input (in a CSV, --columns full keeps it)"),
            (NoLayout, LeftOut, "no transposes or batch count in the input"),
            (NoWork, LeftOut, "a size is zero or negative"),
            (TooLarge, LeftOut, "a matrix has more than 2^63 elements"),
            (Types, LeftOut, "the target has no GEMM of these types"),
            (NoFlavour, LeftOut, "FP8 of unknown flavour; give --fp8 (rocBLAS has only fnuz)"),
            (Throws, LeftOut, "PyTorch's reader would throw (it takes no conjugates, and FP8 only \
                               as one TN product with M and K multiples of 16)"),
            (Options, Changed, "without options that the target lacks, such as a bias or scales"),
            (ComputeType, Changed, "with the target's usual compute type, for one that it lacks"),
            (Invalid, Changed, "whose leading dimension, stride or scalar is invalid, and will \
                                not run as logged"),
            (AnyStride, Changed, "whose batches share or overlap matrices; run the file with \
                                  --any_stride to keep their strides"),
            (Skipped, Changed, "with a size of 1, which PyTorch skips when it tunes from a file"),
            (Rebuilt, Changed, "with padded matrices that PyTorch cannot rebuild from a file"),
            (Assumed, Incomplete, "with usual values for what the input does not give: scalars, \
                                   leading dimensions, strides or types"),
            (Unsaid, Incomplete, "without their scalars or strides, for which the format has no \
                                  place"),
        ]
    };

    pub fn flag(self) -> CaveatSet {
        CaveatSet::one(self as usize)
    }

    /// Those that any row has, each with its number of rows and its words.
    pub fn counted(rows: &[u64]) -> impl Iterator<Item = (u64, Severity, &'static str)> {
        let count =
            |(caveat, severity, words): (Self, _, _)| (rows[caveat as usize], severity, words);
        Self::ALL.into_iter().map(count).filter(|&(rows, ..)| rows > 0)
    }
}
