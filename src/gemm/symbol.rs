//! Names as two-byte handles, which keep records and keys fixed in width.

use std::num::NonZeroU16;

use super::Source;
use crate::text::ascii;

/// An interned name, such as a type or a function. Equal names are equal symbols. The built-in
/// names come first, then the sources; any other belongs to one run's [`Symbols`](super::Symbols).
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Symbol(NonZeroU16);

macro_rules! built_in {
    ($($name:ident $text:literal,)*) => {
        #[allow(non_camel_case_types, clippy::upper_case_acronyms)]
        enum Index { $($name,)* }

        const NAMES: &[&str] = &[$(ascii($text),)*];

        impl Symbol {
            $(pub const $name: Self = Self::from_index(Index::$name as usize);)*

            pub fn built_in(text: &[u8]) -> Option<Self> {
                match text {
                    $($text => Some(Self::$name),)*
                    _ => Source::all().find(|source| source.name().as_bytes() == text).map(Self::of_source),
                }
            }
        }
    };
}

built_in! {
    N b"N", T b"T", C b"C", NONE b"none", INVALID b"invalid",
    // The call has a name here, but its log does not give it.
    UNKNOWN b"",
    // A name that the run's table had no room for. A call that holds one is reported as damage.
    LOST b"?",

    GEMM b"gemm", GEMM_BATCHED b"gemm_batched", GEMM_STRIDED_BATCHED b"gemm_strided_batched",
    GEMM_EX b"gemm_ex", GEMM_BATCHED_EX b"gemm_batched_ex",
    GEMM_STRIDED_BATCHED_EX b"gemm_strided_batched_ex",
    GEMM_EX3 b"gemm_ex3", GEMM_BATCHED_EX3 b"gemm_batched_ex3",
    GEMM_STRIDED_BATCHED_EX3 b"gemm_strided_batched_ex3",
    GEMM_EXT2 b"gemm_ext2", MATMUL b"matmul",

    F16_R b"f16_r", BF16_R b"bf16_r", F32_R b"f32_r", F64_R b"f64_r",
    F16_C b"f16_c", BF16_C b"bf16_c", F32_C b"f32_c", F64_C b"f64_c",
    I4_R b"i4_r", I8_R b"i8_r", U8_R b"u8_r", I16_R b"i16_r", I32_R b"i32_r", U32_R b"u32_r",
    I8_C b"i8_c", U8_C b"u8_c", I32_C b"i32_c", U32_C b"u32_c",
    F4_R b"f4_r", F6_R b"f6_r", BF6_R b"bf6_r", F8_R b"f8_r", BF8_R b"bf8_r",
    F8_FNUZ_R b"f8_fnuz_r", BF8_FNUZ_R b"bf8_fnuz_r", F8_OCP_R b"f8_ocp_r", BF8_OCP_R b"bf8_ocp_r",

    // Compute types.
    XF32_R b"xf32_r", F32_F16_R b"f32_f16_r", F32_BF16_R b"f32_bf16_r",
    BF16X9_R b"bf16x9_r",
    F32 b"f32", F8_F8_F32 b"f8_f8_f32", F8_BF8_F32 b"f8_bf8_f32", BF8_F8_F32 b"bf8_f8_f32",
    BF8_BF8_F32 b"bf8_bf8_f32",

    // The values of options.
    RELU b"relu", GELU b"gelu", SWISH b"swish", CLAMP b"clamp", SIGMOID b"sigmoid",
    MATRIX_A b"a", MATRIX_B b"b",
    BLOCK b"block",

    // The `bound` column.
    COMPUTE b"compute", MEMORY b"memory", LATENCY b"latency",

    // The `status` column of a diff.
    ADDED b"added", REMOVED b"removed", CHANGED b"changed", SAME b"same",
}

impl Symbol {
    pub(super) const BUILT_IN_COUNT: usize = NAMES.len() + Source::COUNT;

    pub fn of_source(source: Source) -> Self {
        Self::from_index(NAMES.len() + source.shown() as usize)
    }

    pub(super) const fn from_index(index: usize) -> Self {
        Self(NonZeroU16::MIN.saturating_add(index as u16))
    }

    /// A number from 1 to 65,535 that stands for the symbol within one run.
    pub fn id(self) -> u32 {
        self.0.get().into()
    }

    pub fn from_id(id: u32) -> Option<Self> {
        NonZeroU16::new(id as u16).map(Self)
    }

    pub fn is_built_in(self) -> bool {
        self.id() as usize <= Self::BUILT_IN_COUNT
    }

    /// The source that has this name, if any.
    pub fn source(self) -> Option<Source> {
        Source::ALL.get((self.id() as usize - 1).checked_sub(NAMES.len())?).copied()
    }

    /// The text of a built-in symbol. Empty for any other, whose text only its run's table has.
    pub fn built_in_text(self) -> &'static str {
        let name = NAMES.get(self.id() as usize - 1).copied();
        name.or_else(|| self.source().map(Source::name)).unwrap_or_default()
    }

    /// `None` for [`Symbol::UNKNOWN`].
    pub fn known(self) -> Option<Self> {
        (self != Self::UNKNOWN).then_some(self)
    }

    /// Whether this is a compute type of rocBLAS's `_ex3` functions.
    pub fn is_composite_type(self) -> bool {
        matches!(
            self,
            Self::F32 | Self::F8_F8_F32 | Self::F8_BF8_F32 | Self::BF8_F8_F32 | Self::BF8_BF8_F32
        )
    }
}
