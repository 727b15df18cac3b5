//! Turns the joined operators of a finished trace into calls, and reports those that give none.

use std::sync::Arc;

use ahash::AHashMap;

use super::join::{Join, Joined};
use super::kernels::{KernelKind, KernelName};
use super::operators::OperatorGemm;
use crate::gemm::{Gemm, Int, Source, Symbol, Symbols};
use crate::parse::{Damage, KernelTime, ParseStats, UnsizedCause};

type KernelAndTime = (Option<Arc<KernelName>>, Option<u64>);

/// A call that shares its arguments with the equal ones, until it is passed on.
pub struct TracedCall {
    operator_gemm: Arc<OperatorGemm>,
    /// For a backward operator, which of its layer's gradients this is.
    gradient: Option<usize>,
    kernel: Option<Arc<KernelName>>,
    nanoseconds: Option<u64>,
    pub line: u64,
}

impl TracedCall {
    pub fn gemm(&self, symbols: &Symbols) -> Option<Gemm> {
        let mut gemm = match (&*self.operator_gemm, self.gradient) {
            (OperatorGemm::Layer(_, gradients), Some(gradient)) => gradients[gradient],
            (&(OperatorGemm::Call(gemm) | OperatorGemm::Layer(gemm, _)), _) => gemm,
            _ => return None,
        };
        let time = self.nanoseconds.and_then(|time| Int::new(time.try_into().ok()?));
        gemm.nanoseconds = time.unwrap_or(Int::UNKNOWN);
        if let Some(kernel) = &self.kernel {
            gemm.kernel = kernel.symbol(symbols);
            if kernel.is_tf32 && matches!(gemm.types[0], Some(Symbol::F32_R | Symbol::F32_C)) {
                gemm.compute_type = Some(Symbol::XF32_R);
            }
        }
        Some(gemm)
    }
}

/// The calls of a trace, in the order of its operators. All else goes into `stats`.
pub fn calls(mut join: Join, stats: &mut ParseStats) -> Vec<TracedCall> {
    join.finish();
    stats.traces.add(&join.summary);
    if let Some(position) = join.repeated_id {
        stats.record_damage_at(position, Some(Source::PytorchTrace), Damage::RepeatedOperatorId);
    }
    let layers = layers_of_backward_operators(&join.operators);
    let mut calls = Vec::new();
    for (index, joined) in join.operators.iter().enumerate() {
        let call = |operator_gemm: &Arc<OperatorGemm>, gradient, kernel, nanoseconds| TracedCall {
            operator_gemm: Arc::clone(operator_gemm),
            gradient,
            kernel,
            nanoseconds,
            line: joined.position.line,
        };
        let backward_misfit = |cause| {
            let operator = "a TransformerEngine backward operator".into();
            (UnsizedCause::BadArguments, Some(Damage::Misfit { operator, cause }))
        };
        let operator_gemm = &joined.operator.gemm;
        let (cause, damage) = match &**operator_gemm {
            OperatorGemm::NoGemm => continue,
            _ if joined.is_wrapper => (UnsizedCause::OtherOperator, None),
            OperatorGemm::Call(_) | OperatorGemm::Layer(..) => {
                let kernel = joined.longest.as_ref().map(|(_, name)| Arc::clone(name));
                calls.push(call(operator_gemm, None, kernel, joined.nanoseconds));
                continue;
            }
            OperatorGemm::NoShapes => (UnsizedCause::NoShapes, None),
            OperatorGemm::Misfit(damage) => (UnsizedCause::BadArguments, Some(damage.clone())),
            OperatorGemm::Backward => {
                match (
                    layers.get(&index).map(|operator_gemm| (operator_gemm, &***operator_gemm)),
                    gradients(joined),
                ) {
                    (Some((_, OperatorGemm::NoGemm)), _) => continue,
                    (Some((_, OperatorGemm::NoShapes)), _) => (UnsizedCause::NoShapes, None),
                    (Some((layer, OperatorGemm::Layer(..))), Some(gradients)) => {
                        let gradients = gradients.into_iter().enumerate();
                        calls.extend(
                            gradients.map(|(i, (kernel, time))| call(layer, Some(i), kernel, time)),
                        );
                        continue;
                    }
                    (Some((_, OperatorGemm::Layer(..))), None) => {
                        backward_misfit("it did not run exactly two GEMMs")
                    }
                    _ => backward_misfit("no forward operator gives its sizes"),
                }
            }
        };
        if let Some(damage) = damage {
            stats.record_damage_at(joined.position, Some(Source::PytorchTrace), damage);
        }
        // If no kernel has a GEMM's name, take the longest kernel for the GEMM.
        let time = match (joined.gemm_kernels.kernels, &joined.longest) {
            (0, &Some((nanoseconds, _))) if !joined.is_wrapper => {
                KernelTime { kernels: 1, nanoseconds }
            }
            _ => joined.gemm_kernels,
        };
        stats.traces.add_unsized(cause, time);
    }
    calls
}

/// For the index of each backward operator, the work of the last layer before it that has its
/// sequence number. A layer that needs no gradient leaves its number to the next one.
fn layers_of_backward_operators(operators: &[Joined]) -> AHashMap<usize, &Arc<OperatorGemm>> {
    let numbered = operators.iter().enumerate().filter_map(|(index, Joined { operator, .. })| {
        let ([start, _], number) = operator.span.zip(operator.sequence_number)?;
        operator.schema.is_layer().then_some((start.time, (start.thread[0], number), index))
    });
    let mut numbered: Vec<_> = numbered.collect();
    numbered.sort_unstable();
    let (mut forward, mut layers) = (AHashMap::new(), AHashMap::new());
    for (_, number, index) in numbered {
        match &operators[index].operator.gemm {
            operator_gemm if matches!(**operator_gemm, OperatorGemm::Backward) => {
                layers.extend(forward.get(&number).map(|&layer| (index, layer)));
            }
            operator_gemm => _ = forward.insert(number, operator_gemm),
        }
    }
    layers
}

/// The kernel and the time of each of a backward operator's two calls, which ran in that order.
/// `None` if it ran some other number of GEMMs, as it does for a frozen weight.
fn gradients(joined: &Joined) -> Option<[KernelAndTime; 2]> {
    let mut kernels: Vec<_> = joined.backward_kernels.iter().collect();
    if kernels.is_empty() {
        return Some(Default::default());
    }
    kernels.sort_by_key(|kernel| kernel.correlation);
    let gemms = kernels.chunk_by(|_, next| next.kind() == KernelKind::GemmReduction).map(|gemm| {
        let times = gemm.iter().map(|kernel| kernel.nanoseconds);
        (gemm[0].name.clone(), times.reduce(u64::saturating_add))
    });
    gemms.collect::<Vec<_>>().try_into().ok()
}
