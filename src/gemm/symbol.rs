//! Names as two-byte handles, which keep records and keys fixed in width.

use std::num::NonZeroU16;

use super::Source;

/// An interned name, such as a type or a function. Equal names are equal symbols. The built-in
/// names come first, then the sources; any other belongs to one run's [`Symbols`](super::Symbols).
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Symbol(NonZeroU16);

macro_rules! built_in {
    ($($name:ident $text:literal,)*) => {
        #[allow(non_camel_case_types, clippy::upper_case_acronyms)]
        enum Index { $($name,)* }

        const NAMES: &[&str] = &[$($text,)*];

        impl Symbol {
            $(pub const $name: Self = Self::from_index(Index::$name as usize);)*

            pub fn built_in(text: &str) -> Option<Self> {
                match text {
                    $($text => Some(Self::$name),)*
                    _ => Source::all().find(|source| source.name() == text).map(Self::of_source),
                }
            }
        }
    };
}

built_in! {
    N "N", T "T", C "C", NONE "none", INVALID "invalid",
    // The call has a name here, but its log does not give it.
    UNKNOWN "",
    // A name that the run's table had no room for. A call that holds one is reported as damage.
    LOST "?",

    GEMM "gemm", GEMM_BATCHED "gemm_batched", GEMM_STRIDED_BATCHED "gemm_strided_batched",
    GEMM_EX "gemm_ex", GEMM_BATCHED_EX "gemm_batched_ex",
    GEMM_STRIDED_BATCHED_EX "gemm_strided_batched_ex",
    GEMM_EX3 "gemm_ex3", GEMM_BATCHED_EX3 "gemm_batched_ex3",
    GEMM_STRIDED_BATCHED_EX3 "gemm_strided_batched_ex3",
    GEMM_EXT2 "gemm_ext2", MATMUL "matmul",

    F16_R "f16_r", BF16_R "bf16_r", F32_R "f32_r", F64_R "f64_r",
    F16_C "f16_c", BF16_C "bf16_c", F32_C "f32_c", F64_C "f64_c",
    I4_R "i4_r", I8_R "i8_r", U8_R "u8_r", I16_R "i16_r", I32_R "i32_r", U32_R "u32_r",
    I8_C "i8_c", U8_C "u8_c", I32_C "i32_c", U32_C "u32_c",
    F4_R "f4_r", F6_R "f6_r", BF6_R "bf6_r", F8_R "f8_r", BF8_R "bf8_r",
    F8_FNUZ_R "f8_fnuz_r", BF8_FNUZ_R "bf8_fnuz_r", F8_OCP_R "f8_ocp_r", BF8_OCP_R "bf8_ocp_r",

    // Compute types.
    XF32_R "xf32_r", F32_F16_R "f32_f16_r", F32_BF16_R "f32_bf16_r",
    BF16X9_R "bf16x9_r",
    F32 "f32", F8_F8_F32 "f8_f8_f32", F8_BF8_F32 "f8_bf8_f32", BF8_F8_F32 "bf8_f8_f32",
    BF8_BF8_F32 "bf8_bf8_f32",

    // The values of options.
    RELU "relu", GELU "gelu", SWISH "swish", CLAMP "clamp", SIGMOID "sigmoid",
    MATRIX_A "a", MATRIX_B "b",
    BLOCK "block",

    // The `bound` column.
    COMPUTE "compute", MEMORY "memory", LATENCY "latency",

    // The `status` column of a diff.
    ADDED "added", REMOVED "removed", CHANGED "changed", SAME "same",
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

    /// The text of a built-in symbol. Empty for any other, whose text only its run's table has.
    pub fn built_in_text(self) -> &'static str {
        let index = self.id() as usize - 1;
        let source = || Source::ALL.get(index - NAMES.len()).map_or("", |source| source.name());
        NAMES.get(index).copied().unwrap_or_else(source)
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
