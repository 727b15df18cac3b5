//! Exports problems as the input of a benchmark or a tuner.
//!
//! A call is *fitted* to the target before it is tallied, so that calls that the target cannot
//! distinguish become one row. Only built-in names and numbers are written, never text from a log.

mod caveat;
mod hipblaslt;
mod line;
mod problem;
mod recognise;
mod rocblas;
mod target;
mod tensile;
#[cfg(test)]
mod tests;
mod tunableop;

pub use caveat::{Caveat, Severity};
use problem::ExportProblem;
pub use recognise::is_export;
use target::Target;
pub use target::{CountsShown, Exporter};

use crate::gemm::{Fp8, Gemm, Symbol};
use crate::tally::FittedCall;

pub static TARGETS: &[Target] = &[
    rocblas::COMMANDS,
    rocblas::YAML,
    hipblaslt::COMMANDS,
    hipblaslt::YAML,
    tensile::TARGET,
    tunableop::TARGET,
];

#[derive(Clone, Copy)]
pub struct Export {
    pub target: &'static Target,
    pub fp8: Option<Fp8>,
    pub asks_for_counts: bool,
}

impl Export {
    pub fn shows_counts(self) -> bool {
        let counts = self.target.counts;
        counts == CountsShown::Always || (counts == CountsShown::OnRequest && self.asks_for_counts)
    }

    pub fn fitter(self) -> impl Fn(&Gemm) -> FittedCall + Send + Sync {
        let exporter = (self.target.exporter)();
        move |logged| {
            let fitted = ExportProblem::of(logged, self.fp8).and_then(|mut problem| {
                exporter.fit(&mut problem)?;
                let call = Gemm { options: problem.call.options.normalised(), ..problem.call };
                Ok(FittedCall { call, caveats: problem.caveats, is_left_out: false })
            });
            fitted.unwrap_or_else(|caveat| {
                let call = Gemm { label: Symbol::UNKNOWN, kernel: None, ..*logged };
                FittedCall { call, caveats: caveat.into(), is_left_out: true }
            })
        }
    }
}
