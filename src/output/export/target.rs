//! The interface that each export target implements.

use super::{Caveat, ExportProblem};
use crate::gemm::{AiterFamily, Fp8, Gemm, Source};

/// What the user has said about an export, besides its target.
#[derive(Clone, Copy, Default)]
pub struct ExportOptions {
    pub fp8: Option<Fp8>,
    pub asks_for_counts: bool,
    pub aiter_family: Option<AiterFamily>,
    pub tunableop_keys: Option<TunableopKeys>,
}

/// The two forms of TunableOp's FP8 keys. Neither reader takes the other's.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum TunableopKeys {
    /// That of ROCm, and of CUDA before PyTorch 2.15.
    Rocm,
    Cuda,
}

/// A tool that gemmx can write input for.
pub struct Target {
    /// The value of `--to`, and its help.
    pub name: &'static str,
    pub about: &'static str,
    pub counts: CountsShown,
    /// Whether each row's text stands alone. Rows are then written by many exporters at once, and
    /// as they arrive; otherwise one exporter gets them all at the end.
    pub has_independent_rows: bool,
    /// The source as which gemmx reads a row, if it can read one at all.
    pub reads_back_as: Option<Source>,
    pub exporter: fn(ExportOptions) -> Box<dyn Exporter>,
}

/// When a target's rows say how many calls they stand for.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum CountsShown {
    /// The format has no counts. The text is the note for a user who asks for them.
    Never(&'static str),
    OnRequest,
    Always,
}

pub trait Exporter: Send + Sync {
    /// Adds the types that the target implies for a call, where the input gives none.
    fn imply_types(&self, _problem: &mut ExportProblem<'_>) -> Result<(), Caveat> {
        Ok(())
    }

    /// Adapts a problem to the target, and flags the caveats. Must clear every field that is not
    /// written, and any name unknown to the target. An error leaves the problem out.
    fn fit(&self, problem: &mut ExportProblem<'_>) -> Result<(), Caveat>;

    /// Fails if the fitted calls cannot share a file. It sees only rows that are held to the end.
    fn check(&self, _calls: &mut dyn Iterator<Item = Gemm>) -> Result<(), String> {
        Ok(())
    }

    /// The text before the first row.
    fn begin(&self) -> &'static str {
        ""
    }

    /// Writes a fitted call, or buffers it for `finish`. `count` is set if it is to be shown.
    fn row(&mut self, call: &Gemm, count: Option<u128>, text: &mut Vec<u8>);

    /// Appends the text after the last row.
    fn finish(&mut self, _text: &mut Vec<u8>) {}
}
