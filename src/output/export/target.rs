//! The interface that each export target implements.

use super::{Caveat, ExportProblem};
use crate::gemm::{Gemm, Source};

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
    pub exporter: fn() -> Box<dyn Exporter>,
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
    /// Adapts a problem to the target, and flags the caveats. Must clear every field that is not
    /// written, and any name unknown to the target. An error leaves the problem out.
    fn fit(&self, problem: &mut ExportProblem<'_>) -> Result<(), Caveat>;

    /// The text before the first row.
    fn begin(&self) -> &'static str {
        ""
    }

    /// Writes a fitted call, or buffers it for `finish`. `count` is set if it is to be shown.
    fn row(&mut self, call: &Gemm, count: Option<u128>, text: &mut Vec<u8>);

    /// Appends the text after the last row.
    fn finish(&mut self, _text: &mut Vec<u8>) {}
}
