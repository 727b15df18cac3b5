//! Names as four-byte handles, which keep records and keys fixed in width.

use std::num::NonZeroU32;
use std::sync::{LazyLock, PoisonError, RwLock};

use ahash::AHashMap;

use super::Fp8;

/// A short text without control codes, such as the name of a type. Equal texts are equal words.
/// [`Symbol::UNKNOWN`] stands for a name that the call has, but that its log does not give.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Symbol(NonZeroU32);

macro_rules! known_words {
    ($($name:ident = $text:literal,)*) => {
        #[allow(non_camel_case_types, clippy::upper_case_acronyms)]
        enum Known { $($name,)* }

        const KNOWN: &[&str] = &[$($text,)*];

        #[allow(dead_code, reason = "some words are only ever looked up by their text")]
        impl Symbol {
            $(pub const $name: Self = Self::from_index(Known::$name as u32);)*
        }

        fn find_known(text: &str) -> Option<Symbol> {
            match text {
                $($text => Some(Symbol::$name),)*
                _ => None,
            }
        }
    };
}

known_words! {
    N = "N",
    T = "T",
    C = "C",
    NONE = "none",
    ONE = "1",
    UNKNOWN = "",

    ROCBLAS_BENCH = "rocblas-bench",
    ROCBLAS_TRACE = "rocblas-trace",
    ROCBLAS_PROFILE = "rocblas-profile",
    ROCBLAS_KERNEL = "rocblas-kernel",
    ROCBLAS_RESULT = "rocblas-result",
    HIPBLASLT_BENCH = "hipblaslt-bench",
    HIPBLASLT_TRACE = "hipblaslt-trace",
    HIPBLASLT_PROFILE = "hipblaslt-profile",
    HIPBLASLT_RESULT = "hipblaslt-result",
    CUBLAS = "cublas",
    CUBLASLT = "cublaslt",
    MKL = "mkl",
    TUNABLEOP = "tunableop",
    TUNABLEOP_RESULT = "tunableop-result",
    CSV = "csv",

    GEMM = "gemm",
    GEMM_BATCHED = "gemm_batched",
    GEMM_STRIDED_BATCHED = "gemm_strided_batched",
    GEMM_EX = "gemm_ex",
    GEMM_BATCHED_EX = "gemm_batched_ex",
    GEMM_STRIDED_BATCHED_EX = "gemm_strided_batched_ex",
    GEMM_EX3 = "gemm_ex3",
    GEMM_BATCHED_EX3 = "gemm_batched_ex3",
    GEMM_STRIDED_BATCHED_EX3 = "gemm_strided_batched_ex3",
    GEMM_EXT2 = "gemm_ext2",
    MATMUL = "matmul",

    F16_R = "f16_r",
    F32_R = "f32_r",
    F64_R = "f64_r",
    F16_C = "f16_c",
    F32_C = "f32_c",
    F64_C = "f64_c",
    I8_R = "i8_r",
    U8_R = "u8_r",
    I32_R = "i32_r",
    U32_R = "u32_r",
    I8_C = "i8_c",
    U8_C = "u8_c",
    I32_C = "i32_c",
    U32_C = "u32_c",
    BF16_R = "bf16_r",
    BF16_C = "bf16_c",
    F8_R = "f8_r",
    BF8_R = "bf8_r",
    F8_FNUZ_R = "f8_fnuz_r",
    BF8_FNUZ_R = "bf8_fnuz_r",
    F8_OCP_R = "f8_ocp_r",
    BF8_OCP_R = "bf8_ocp_r",
    F6_R = "f6_r",
    BF6_R = "bf6_r",
    F4_R = "f4_r",
    I4_R = "i4_r",
    I16_R = "i16_r",
    XF32_R = "xf32_r",
    F32_F16_R = "f32_f16_r",
    F32_BF16_R = "f32_bf16_r",

    F32 = "f32",
    F8_F8_F32 = "f8_f8_f32",
    F8_BF8_F32 = "f8_bf8_f32",
    BF8_F8_F32 = "bf8_f8_f32",
    BF8_BF8_F32 = "bf8_bf8_f32",
    INVALID = "invalid",

    RELU = "relu",
    GELU = "gelu",
    SWISH = "swish",
    CLAMP = "clamp",
    SIGMOID = "sigmoid",
}

/// The names that logs have brought, such as a type newer than this program. They are never freed.
#[derive(Default)]
struct Learned {
    texts: Vec<&'static str>,
    words: AHashMap<&'static str, Symbol>,
}

static LEARNED: LazyLock<RwLock<Learned>> = LazyLock::new(RwLock::default);

impl Symbol {
    /// Takes a name from a log, and fails unless it [is one](Word::is_name).
    pub fn new(text: &[u8]) -> Option<Self> {
        Self::of_text(str::from_utf8(text).ok().filter(|_| Self::is_name(text))?)
    }

    /// Whether `text` is made of letters, digits and `_`.
    pub fn is_name(text: &[u8]) -> bool {
        !text.is_empty() && text.iter().all(|&byte| byte.is_ascii_alphanumeric() || byte == b'_')
    }

    /// Takes text that gemmx has made or escaped. Fails only once the numbers for words run out.
    pub fn of_text(text: &str) -> Option<Self> {
        let learned =
            || LEARNED.read().unwrap_or_else(PoisonError::into_inner).words.get(text).copied();
        find_known(text).or_else(learned).or_else(|| Self::learn(text))
    }

    /// Whether gemmx knew the word before any log brought it.
    pub fn is_known(self) -> bool {
        self.id() as usize <= KNOWN.len()
    }

    #[inline]
    pub fn is_complex(self) -> bool {
        // The usual types need no look at their text.
        !matches!(self, Self::F16_R | Self::BF16_R | Self::F32_R | Self::F64_R)
            && self.as_str().ends_with("_c")
    }

    /// Whether it is a compute type of rocBLAS's `_ex3` functions.
    pub fn is_composite_type(self) -> bool {
        matches!(
            self,
            Self::F32 | Self::F8_F8_F32 | Self::F8_BF8_F32 | Self::BF8_F8_F32 | Self::BF8_BF8_F32
        )
    }

    /// Takes the flavour out of a type such as `f8_fnuz_r`.
    pub fn without_flavour(self) -> (Self, Option<Fp8>) {
        match self {
            Self::F8_FNUZ_R => (Self::F8_R, Some(Fp8::Fnuz)),
            Self::BF8_FNUZ_R => (Self::BF8_R, Some(Fp8::Fnuz)),
            Self::F8_OCP_R => (Self::F8_R, Some(Fp8::Ocp)),
            Self::BF8_OCP_R => (Self::BF8_R, Some(Fp8::Ocp)),
            _ => (self, None),
        }
    }

    fn learn(text: &str) -> Option<Self> {
        let mut learned = LEARNED.write().unwrap_or_else(PoisonError::into_inner);
        if let Some(&word) = learned.words.get(text) {
            return Some(word);
        }
        let word =
            Self::from_index(i32::try_from(KNOWN.len() + learned.texts.len() + 1).ok()? as u32 - 1);
        let text: &'static str = Box::leak(text.into());
        learned.texts.push(text);
        learned.words.insert(text, word);
        Some(word)
    }

    const fn from_index(index: u32) -> Self {
        Self(NonZeroU32::MIN.saturating_add(index))
    }

    /// A number below 2^31 that stands for the word in this process only.
    pub fn id(self) -> u32 {
        self.0.get()
    }

    /// The reverse of [`Symbol::id`].
    pub fn from_id(id: u32) -> Option<Self> {
        NonZeroU32::new(id).map(Self)
    }

    #[inline]
    pub fn as_str(self) -> &'static str {
        let index = self.id() as usize - 1;
        KNOWN.get(index).copied().unwrap_or_else(|| learned_text(index - KNOWN.len()))
    }
}

#[cold]
fn learned_text(index: usize) -> &'static str {
    LEARNED.read().unwrap_or_else(PoisonError::into_inner).texts[index]
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn equal_names_are_equal_words() {
        assert_eq!(Symbol::new(b"bf16_r"), Some(Symbol::BF16_R));
        assert_eq!(Symbol::new(b"e3m4_r"), Symbol::new(b"e3m4_r"));
        assert_ne!(Symbol::new(b"e3m4_r"), Symbol::new(b"e3m4_c"));
        assert_eq!(Symbol::new(b"e3m4_c").unwrap().as_str(), "e3m4_c");
    }

    #[test]
    fn text_that_would_need_quoting_is_no_word() {
        for text in ["", "a,b", "=1+1", "-x", "a b", "\"", "é"] {
            assert_eq!(Symbol::new(text.as_bytes()), None, "{text}");
        }
    }
}
