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
use crate::vector;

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
            vector::widest(
                #[inline(always)]
                || {
                    let mut problem = ExportProblem::new(logged, self.options.fp8);
                    let fitted = exporter
                        .imply_types(&mut problem)
                        .and_then(|()| problem.complete())
                        .and_then(|()| exporter.fit(&mut problem));
                    match fitted {
                        Ok(()) => problem.call.options = problem.call.options.normalised(),
                        Err(caveat) => {
                            problem.call = Gemm {
                                label: Symbol::UNKNOWN,
                                kernel: None,
                                detail: Default::default(),
                                ..*logged
                            };
                            problem.caveats = caveat.into();
                        }
                    }
                    FittedCall {
                        call: problem.call,
                        caveats: problem.caveats,
                        is_left_out: fitted.is_err(),
                    }
                },
            )
        }
    }
}
