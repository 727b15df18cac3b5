//! The ways in which an export can differ from its log, each with its message.

use crate::tally::CaveatSet;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Severity {
    LeftOut,
    /// The problem is written, but will not run exactly as it was logged.
    Changed,
    /// The problem is written, but the log or the target's format lacks some of its values.
    Incomplete,
}

macro_rules! caveats {
    ($($caveat:ident $severity:ident $message:literal,)*) => {
        #[derive(Clone, Copy, Debug, PartialEq, Eq)]
        pub enum Caveat { $($caveat,)* }

        const MESSAGES: &[(Severity, &str)] = &[$((Severity::$severity, $message),)*];
    };
}

caveats! {
    NoType LeftOut "no type in the input (in a CSV, --columns full keeps it)",
    NoLayout LeftOut "no transposes or batch count in the input",
    Grouped LeftOut "a grouped product, whose groups have sizes that a trace does not record",
    Doubtful LeftOut "a doubtful call, whose leading dimension is too small for its matrix",
    EmptySize LeftOut "a size is zero or negative",
    TooLarge LeftOut "a matrix has more than 2^63 elements",
    Types LeftOut "the target has no GEMM of these types",
    NoFlavour LeftOut "FP8 of unknown flavour; give --fp8 (rocBLAS has only fnuz)",
    Throws LeftOut "PyTorch's reader would throw (it takes no conjugates, and FP8 only as one TN \
                    product with M and K multiples of 16)",
    Options Changed "without options that the target lacks, such as a bias or scales",
    ComputeType Changed "with the target's usual compute type, for one that it lacks",
    Invalid Changed "whose leading dimension, stride or scalar is invalid, and will not run as logged",
    AnyStride Changed "whose batches share or overlap matrices; run the file with --any_stride to \
                       keep their strides",
    Skipped Changed "with a size of 1, which PyTorch skips when it tunes from a file",
    Rebuilt Changed "with padded matrices that PyTorch cannot rebuild from a file",
    Assumed Incomplete "with usual values for what the input does not give: scalars, leading \
                        dimensions, strides or types",
    NoField Incomplete "without their scalars or strides, for which the format has no place",
}

const _: () = assert!(MESSAGES.len() <= CaveatSet::CAPACITY);

impl Caveat {
    /// Given the row count of each caveat, yields the nonzero counts with severity and message.
    pub fn counted(rows: &[u64]) -> impl Iterator<Item = (u64, Severity, &'static str)> {
        let all =
            rows.iter().zip(MESSAGES).map(|(&rows, &(severity, text))| (rows, severity, text));
        all.filter(|&(rows, ..)| rows > 0)
    }
}

impl From<Caveat> for CaveatSet {
    fn from(caveat: Caveat) -> Self {
        Self::one(caveat as usize)
    }
}
