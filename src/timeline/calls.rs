//! Shares the GEMM kernels of a trace out: each goes to a call, or else counts as having no size.

use std::sync::Arc;

use super::join::Joined;
use super::kernel_name::KernelKind;
use super::{Class, Kernel, KernelId, KernelTime, Names, Reach, Sizes, TraceSummary, UnsizedCause};
use crate::gemm::{Dim, Gemm, Int, Symbol, Symbols, Transpose};

/// All that a finished trace gives.
pub struct FinishedTrace {
    /// In the order of their operators.
    pub calls: Vec<TracedCall>,
    /// The indexes of the GEMM operators that ran, but whose sizes are unknown, each with the cause.
    pub unsized_operators: Vec<(usize, UnsizedCause)>,
    /// Whether several processes use the same ids, so that some kernels could belong to either.
    pub is_ambiguous: bool,
    pub summary: TraceSummary,
}

/// A call that shares its arguments with the equal ones, until it is passed on.
pub struct TracedCall {
    /// The index of its GEMM operator. Those of replays follow all that were added to the timeline.
    pub operator: usize,
    calls: Arc<[Gemm]>,
    index: usize,
    kernel: Option<KernelId>,
    nanoseconds: Option<u64>,
    is_captured: bool,
    /// See [`Doubts::types`](super::Doubts::types).
    lacks_types: bool,
    is_of_layer: bool,
}

impl TracedCall {
    pub fn gemm(&self, names: &Names, symbols: &Symbols) -> Gemm {
        let mut gemm = self.calls[self.index];
        if self.is_captured {
            gemm.source = gemm.source.spec().when_captured.unwrap_or(gemm.source);
        }
        let time = self.nanoseconds.and_then(|time| Int::new(time.try_into().ok()?));
        gemm.nanoseconds = time.unwrap_or(Int::UNKNOWN);
        if let Some(id) = self.kernel {
            let name = names.kernel(id);
            gemm.kernel = *name.symbol.get_or_init(|| symbols.intern_kernel(names.kernel_text(id)));
            if self.lacks_types
                && let Some(input_type) = name.input_type
            {
                let matrices = if input_type == Symbol::F8_R { 2 } else { 4 };
                gemm.types[..matrices].fill(Some(input_type));
            }
            // A GPU that multiplies FP8 only as TN gets transposed copies of a layer's matrices.
            if self.is_of_layer && name.is_tn && gemm.types[0] == Some(Symbol::F8_R) {
                (gemm.trans_a, gemm.trans_b) = (Some(Transpose::T), Some(Transpose::N));
                (gemm.dims[Dim::Lda], gemm.dims[Dim::Ldb]) = (gemm.dims[Dim::K], gemm.dims[Dim::K]);
            }
            if name.is_tf32 && matches!(gemm.types[0], Some(Symbol::F32_R | Symbol::F32_C)) {
                gemm.compute_type = Some(Symbol::XF32_R);
            }
        }
        gemm
    }
}

pub fn calls(joined: &Joined, names: &Names) -> FinishedTrace {
    let mut summary = TraceSummary::default();
    let kind = |kernel: &Kernel| names.kernel(kernel.name).kind;
    let mut owned = Vec::new();
    for (kernel, origin) in joined.kernels.iter().zip(&joined.origins) {
        if let Some(operator) = origin.gemm {
            owned.push((operator as usize, kernel));
        } else if kind(kernel).is_gemm() && joined.class(kernel, origin, names) == Class::Gemm {
            // A reduction is part of the GEMM before it.
            let kernels = (kind(kernel) != KernelKind::GemmReduction).into();
            summary.add_unsized(origin.cause, KernelTime { kernels, nanoseconds: kernel.duration });
        }
    }
    owned.sort_by_key(|&(operator, kernel)| (operator, kernel.start));

    let (mut calls, mut unsized_operators, mut rest) = (Vec::new(), Vec::new(), &owned[..]);
    for (operator, (gemm, fate)) in joined.gemm_operators.iter().zip(&joined.fates).enumerate() {
        let kernels;
        (kernels, rest) = rest.split_at(rest.iter().take_while(|it| it.0 == operator).count());
        let time = |kernels: &[(usize, &Kernel)]| {
            kernels.iter().map(|(_, kernel)| kernel.duration).reduce(u64::saturating_add)
        };
        let each_gemm = || kernels.chunk_by(|_, (_, next)| kind(next) == KernelKind::GemmReduction);
        summary.lost_gemms += u64::from(fate.is_lost() && !matches!(gemm.sizes, Sizes::NoGemm));
        let cause = match &gemm.sizes {
            Sizes::NoGemm => continue,
            _ if !fate.has_run => continue,
            Sizes::Unknown(cause) => *cause,
            Sizes::Known(sized) => {
                let call = |(index, kernels): (usize, &[(usize, &Kernel)])| TracedCall {
                    operator,
                    calls: Arc::clone(sized),
                    index,
                    kernel: main_kernel(kernels.iter().map(|it| it.1), names),
                    nanoseconds: time(kernels),
                    is_captured: fate.is_captured(),
                    lacks_types: gemm.doubts.types,
                    is_of_layer: gemm.reach == Reach::GemmKernels,
                };
                let first = calls.len();
                if sized.len() == 1 || kernels.is_empty() {
                    calls.extend((0..sized.len()).map(|index| call((index, kernels))));
                } else if each_gemm().count() == sized.len() {
                    calls.extend(each_gemm().enumerate().map(call));
                }
                let has_types = |call: &TracedCall| {
                    call.kernel.is_some_and(|it| names.kernel(it).input_type.is_some())
                };
                if calls.len() == first {
                    UnsizedCause::KernelCount
                } else if gemm.doubts.types && !calls[first..].iter().all(has_types) {
                    calls.truncate(first);
                    UnsizedCause::Uncertain
                } else {
                    continue;
                }
            }
        };
        unsized_operators.push((operator, cause));
        if let Some(nanoseconds) = time(kernels) {
            let gemms = kernels.iter().filter(|(_, it)| kind(it) == KernelKind::Gemm).count();
            summary.add_unsized(cause, KernelTime { kernels: gemms.max(1) as u64, nanoseconds });
        }
    }
    FinishedTrace { calls, unsized_operators, is_ambiguous: joined.is_ambiguous, summary }
}

/// The longest kernel that has a GEMM's name, or else the longest of all.
fn main_kernel<'a>(
    kernels: impl DoubleEndedIterator<Item = &'a Kernel>,
    names: &Names,
) -> Option<KernelId> {
    let kernels = kernels.map(|kernel| (kernel, names.kernel(kernel.name).kind));
    let kernels = kernels.filter(|&(_, kind)| kind != KernelKind::Transfer).rev();
    let is_product = |kind| matches!(kind, KernelKind::Gemm | KernelKind::TritonTemplate);
    kernels.max_by_key(|&(kernel, kind)| (is_product(kind), kernel.duration)).map(|it| it.0.name)
}
