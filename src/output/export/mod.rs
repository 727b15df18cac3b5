//! Problems as the input of a benchmark or a tuner.
//!
//! A call is first fitted to the target, so that calls which the target cannot tell apart are one
//! row. Fitting admits only the names and numbers that the target knows, and nothing else of a log
//! is written.

mod caveat;
mod hipblaslt;
mod line;
mod problem;
mod rocblas;
mod tensile;
#[cfg(test)]
mod tests;
mod tunableop;

use std::sync::Arc;

pub use caveat::{Caveat, Severity};
use line::{BenchLine, Style};
use problem::ExportProblem;

use crate::gemm::{Fp8, Gemm, Symbol};
use crate::tally::{FittedCall, RowIdentity};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Target {
    RocblasBench,
    RocblasYaml,
    HipblasltBench,
    HipblasltYaml,
    Tensile,
    Tunableop,
}

#[cfg(any(test, feature = "internals"))]
impl Target {
    pub const ALL: [Self; 6] = [
        Self::RocblasBench,
        Self::RocblasYaml,
        Self::HipblasltBench,
        Self::HipblasltYaml,
        Self::Tunableop,
        Self::Tensile,
    ];
}

#[derive(Clone, Copy, Debug)]
pub struct Export {
    pub target: Target,
    pub fp8: Option<Fp8>,
    /// Whether to give counts where they are optional.
    pub shows_counts: bool,
}

impl Export {
    pub fn identity(self) -> RowIdentity {
        RowIdentity::Fitted(Arc::new(move |call| self.fit(call)))
    }

    /// Whether it cannot be written before the calls are counted.
    pub fn needs_end_of_input(self) -> bool {
        match self.target {
            Target::RocblasBench | Target::HipblasltBench => self.shows_counts,
            Target::RocblasYaml | Target::HipblasltYaml | Target::Tensile => true,
            Target::Tunableop => false,
        }
    }

    fn fit(self, call: &Gemm) -> FittedCall {
        let fitted = ExportProblem::of(call, self.fp8).and_then(|mut problem| {
            match self.target {
                Target::RocblasBench => rocblas::fit(&mut problem, Style::Command),
                Target::RocblasYaml => rocblas::fit(&mut problem, Style::Yaml),
                Target::HipblasltBench => hipblaslt::fit(&mut problem, Style::Command),
                Target::HipblasltYaml => hipblaslt::fit(&mut problem, Style::Yaml),
                Target::Tensile => tensile::fit(&mut problem),
                Target::Tunableop => tunableop::fit(&mut problem),
            }?;
            let call = Gemm { options: problem.call.options.normalised(), ..problem.call };
            Ok(FittedCall { call, caveats: problem.caveats, is_left_out: false })
        });
        fitted.unwrap_or_else(|refusal| {
            let call = Gemm { label: Symbol::UNKNOWN, ..*call };
            FittedCall { call, caveats: refusal.flag(), is_left_out: true }
        })
    }

    /// Writes the line of a fitted call. Tensile has none: it [lists them all](Export::write_all).
    pub fn write(self, call: &Gemm, count: Option<u128>, text: &mut Vec<u8>) {
        let line = |style, text| {
            let is_counted = self.shows_counts || style == Style::Yaml;
            BenchLine::new(style, count.filter(|_| is_counted), text)
        };
        match self.target {
            Target::RocblasBench => rocblas::write(call, line(Style::Command, text)),
            Target::RocblasYaml => rocblas::write(call, line(Style::Yaml, text)),
            Target::HipblasltBench => hipblaslt::write(call, line(Style::Command, text)),
            Target::HipblasltYaml => hipblaslt::write(call, line(Style::Yaml, text)),
            Target::Tunableop => tunableop::write(call, text),
            Target::Tensile => {}
        }
    }

    /// The whole text, for a target that does not take one line a problem.
    pub fn write_all(self, rows: impl Iterator<Item = (Gemm, u128)>) -> Option<String> {
        (self.target == Target::Tensile).then(|| tensile::write(rows, self.shows_counts))
    }
}
