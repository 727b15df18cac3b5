//! Exports problems as the input of a benchmark or a tuner.
//!
//! A call is *fitted* to the target before it is tallied, so that calls that the target cannot
//! distinguish become one row. Only built-in names and numbers are written, never text from a log.

mod aiter;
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
mod torch_bench;
mod tunableop;

pub use caveat::{Caveat, Severity};
use problem::ExportProblem;
pub use recognise::is_export;
use target::Target;
pub use target::{CountsShown, ExportOptions, Exporter, TunableopKeys};

use crate::gemm::{Gemm, Symbol};
use crate::tally::FittedCall;

pub static TARGETS: &[Target] = &[
    rocblas::COMMANDS,
    rocblas::YAML,
    hipblaslt::COMMANDS,
    hipblaslt::YAML,
    tensile::TARGET,
    tunableop::TARGET,
    aiter::TARGET,
    torch_bench::TARGET,
];

#[derive(Clone, Copy)]
pub struct Export {
    pub target: &'static Target,
    pub options: ExportOptions,
}

impl Export {
    pub fn shows_counts(self) -> bool {
        let counts = self.target.counts;
        counts == CountsShown::Always
            || (counts == CountsShown::OnRequest && self.options.asks_for_counts)
    }

    pub fn exporter(self) -> Box<dyn Exporter> {
        (self.target.exporter)(self.options)
    }

    pub fn fitter(self) -> impl Fn(&Gemm) -> FittedCall + Send + Sync {
        let exporter = self.exporter();
        move |logged| {
            let fitted = exporter.with_implied_types(logged).and_then(|call| {
                let mut problem = ExportProblem::of(logged, call, self.options.fp8)?;
                exporter.fit(&mut problem)?;
                let call = Gemm { options: problem.call.options.normalised(), ..problem.call };
                Ok(FittedCall { call, caveats: problem.caveats, is_left_out: false })
            });
            fitted.unwrap_or_else(|caveat| {
                let call = Gemm {
                    label: Symbol::UNKNOWN,
                    kernel: None,
                    detail: Default::default(),
                    ..*logged
                };
                FittedCall { call, caveats: caveat.into(), is_left_out: true }
            })
        }
    }
}
