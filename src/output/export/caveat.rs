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
    NoFlavour LeftOut "FP8 of unknown flavour; give --fp8 fnuz for gfx942, or else ocp (rocBLAS has only fnuz)",
    Throws LeftOut "PyTorch's reader would throw (it takes no conjugates, and FP8 only as one TN \
                    product with M and K multiples of 16, and on CUDA with no scale of D and no block scales)",
    BlockScales LeftOut "block scales, which hipBLASLt does not take with fnuz types",
    BatchCount LeftOut "a batch count of 2^31 or more, which hipblaslt-bench would cut to 32 bits",
    NotLinear LeftOut "aiter has only TN products, as linear layers make them",
    NoFamily LeftOut "the input does not tell the family; --aiter-family names it",
    OtherFamily LeftOut "of another family than --aiter-family",
    Options Changed "without options that the target lacks, such as a bias or scales",
    ComputeType Changed "with the target's usual compute type, for one that it lacks",
    Invalid Changed "whose leading dimension, stride or scalar is invalid, and will not run as logged",
    AnyStride Changed "whose batches share or overlap matrices; run the file with --any_stride to \
                       keep their strides",
    Skipped Changed "with a size of 1, which PyTorch skips when it tunes from a file",
    Rebuilt Changed "with padded matrices that PyTorch cannot rebuild from a file",
    OutputType Changed "with D's type for C too, since hipBLASLt needs them equal",
    Strided Changed "as a strided batch, where the input has an array of pointers or no strides",
    AfterRocm6 Changed "with a swizzle, a block scale, a scale of C or D, an fnuz type or an activation \
        that the tool does not have in ROCm 6.4",
    Complex Changed "of a complex type, which hipblaslt-bench refuses up to 7.1; in YAML, one such row \
        stops the whole file",
    BiasStride Changed "with a bias gradient, for which hipblaslt-bench after 7.1 needs --bias_stride added",
    OnlyLite Changed "of types that only TensileLite takes, and at which Tensile exits",

    Tf32 Changed "with --math_mode 1 for TF32, which rocblas-bench refuses on gfx90a",
    RocmKey Changed "with the FP8 key of ROCm, at which PyTorch 2.15 on CUDA stops; --tunableop-keys \
        chooses cuda or rocm",
    Bf16x9 Changed "of the type bfx9, at which the reader of PyTorch 2.16 stops; --where \
        'compute_type!=bf16x9_r' leaves those out",
    Unfused Changed "whose bias or activation PyTorch cannot fuse, and runs as a kernel of its own",
    PaddingNeedsNewTorch Incomplete "with padding that equals M, N or K, which PyTorch keeps only from 2.14 on",
    Padding Incomplete "without their padding, for which the format has no place",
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
