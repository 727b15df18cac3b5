//! What an export has to provide.

use super::caveat::Caveat;
use super::problem::ExportProblem;
use crate::gemm::Gemm;

/// A tool that gemmx can write input for.
pub struct Target {
    /// The value of `--to`, and its help.
    pub name: &'static str,
    pub about: &'static str,
    pub counts: CountsShown,
    /// Whether each row's text stands alone. Rows are then written by many exporters at once, and
    /// as they arrive; otherwise one exporter gets them all at the end.
    pub has_independent_rows: bool,
    pub exporter: fn() -> Box<dyn Exporter>,
}

/// When a target's rows say how many calls they stand for.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum CountsShown {
    /// Never, as this note tells a user who asks.
    Never(&'static str),
    OnRequest,
    Always,
}

pub trait Exporter: Send + Sync {
    /// Changes a problem into one that the target can run, and flags what that costs. It must drop
    /// all that is not written, and any name that the target does not know. An error leaves it out.
    fn fit(&self, problem: &mut ExportProblem<'_>) -> Result<(), Caveat>;

    /// The text before the first row.
    fn begin(&self) -> &'static str {
        ""
    }

    /// Takes a fitted call, with its count if that is to be shown.
    fn row(&mut self, call: &Gemm, count: Option<u128>, text: &mut Vec<u8>);

    /// Appends the text after the last row.
    fn finish(&mut self, _text: &mut Vec<u8>) {}
}
