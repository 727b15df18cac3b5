//! What a GPU kernel's name says about it.

use std::sync::{Arc, OnceLock};

use ahash::AHashMap;

use crate::gemm::{Symbol, Symbols};

/// [`KernelNames`] starts afresh when it holds more text than this.
const MAX_CACHED_BYTES: usize = 1 << 20;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum KernelKind {
    Gemm,
    /// A kernel that sums the partial results of the GEMM kernel before it.
    GemmReduction,
    /// A GEMM that `torch.compile` generated.
    TritonTemplate,
    Other,
}

/// The names seen so far. A job repeats itself, so each is classified once and shared by its events.
#[derive(Default)]
pub struct KernelNames {
    by_text: AHashMap<Box<[u8]>, Arc<KernelName>>,
    bytes: usize,
}

#[derive(Debug)]
pub struct KernelName {
    text: Box<[u8]>,
    symbol: OnceLock<Option<Symbol>>,
    pub kind: KernelKind,
    /// Whether it multiplies in TF32, if it is given f32 matrices. No operator's arguments tell.
    pub is_tf32: bool,
}

/// The words are in lower case. Convolutions, attention and the FBGEMM library's embedding kernels
/// also have `gemm` in their names.
const GEMM_WORDS: [&str; 9] = [
    "gemm",
    "gemv",
    "matmul",
    "cijk_",
    "nvjet_",
    "wvsplitk",
    "marlin<",
    "fused_moe_kernel",
    "fmoe_",
];
const OTHER_WORDS: [&str; 12] = [
    "fbgemm",
    "igemm",
    "implicit",
    "conv",
    "cudnn",
    "miopen",
    "xdlops_bwd",
    "flash",
    "fmha",
    "attention",
    "attn",
    "prepare_",
];
const REDUCTION_WORDS: [&str; 2] = ["splitkreduce", "postgsu"];
const TF32_WORDS: [&str; 3] = ["tf32", "xf32", "tensorop_s1688gemm"];

impl KernelNames {
    #[inline(always)]
    pub fn get(&mut self, text: &[u8]) -> Arc<KernelName> {
        self.by_text.get(text).cloned().unwrap_or_else(|| self.insert(text))
    }

    #[cold]
    fn insert(&mut self, text: &[u8]) -> Arc<KernelName> {
        if self.bytes > MAX_CACHED_BYTES {
            *self = Self::default();
        }
        self.bytes += text.len() + size_of::<KernelName>();
        Arc::clone(self.by_text.entry(text.into()).or_insert(KernelName::new(text)))
    }
}

impl KernelName {
    pub fn new(text: &[u8]) -> Arc<Self> {
        // CUTLASS has a `NumericConverter` among the template arguments of many GEMMs.
        let name = String::from_utf8_lossy(text).to_lowercase().replace("convert", "");
        let has_any = |words: &[&str]| words.iter().any(|word| name.contains(word));
        let kind = match () {
            // Other Triton kernels are named after the operators whose results they use.
            _ if name.starts_with("triton_") && !name.starts_with("triton_tem_") => {
                KernelKind::Other
            }
            _ if has_any(&OTHER_WORDS) => KernelKind::Other,
            _ if name.starts_with("triton_tem_") => KernelKind::TritonTemplate,
            _ if has_any(&REDUCTION_WORDS) => KernelKind::GemmReduction,
            _ if has_any(&GEMM_WORDS) => KernelKind::Gemm,
            _ => KernelKind::Other,
        };
        let (symbol, is_tf32) = (OnceLock::new(), has_any(&TF32_WORDS));
        Arc::new(Self { text: text.into(), symbol, kind, is_tf32 })
    }

    /// Only the names that reach a call are interned, since the run's table has a limit.
    pub fn symbol(&self, symbols: &Symbols) -> Option<Symbol> {
        *self.symbol.get_or_init(|| symbols.intern_kernel(&self.text))
    }
}
