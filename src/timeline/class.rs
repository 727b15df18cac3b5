//! The classes of work on a GPU, and the one rule that gives a kernel its class.

use super::join::{Joined, KernelOrigin};
use super::kernel_name::KernelKind;
use super::{Kernel, Names, OperatorRole, Sizes};

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Class {
    Gemm,
    Attention,
    Convolution,
    Optimizer,
    Communication,
    Copy,
    Other,
    Idle,
}

impl Class {
    pub const ALL: [Self; 8] = [
        Self::Gemm,
        Self::Attention,
        Self::Convolution,
        Self::Optimizer,
        Self::Communication,
        Self::Copy,
        Self::Other,
        Self::Idle,
    ];

    /// Parts store it, and users' scripts read it, so it must never change.
    pub fn name(self) -> &'static str {
        ["gemm", "attention", "convolution", "optimizer", "communication", "copy", "other", "idle"]
            [self as usize]
    }
}

impl Joined {
    /// The operator decides first, and the kernel's name only if that cannot.
    #[inline]
    pub(super) fn class(&self, kernel: &Kernel, origin: &KernelOrigin, names: &Names) -> Class {
        let rest = if origin.optimizer.is_some() { Class::Optimizer } else { Class::Other };
        if let Some(index) = origin.gemm {
            let is_gemm = !matches!(self.gemm_operators[index as usize].sizes, Sizes::NoGemm);
            return if is_gemm { Class::Gemm } else { rest };
        }
        // The operator that replays a graph says nothing of what is in it.
        let operator = if origin.cause.is_of_graph() { None } else { origin.operator };
        match (operator.map(|it| names.role(it)), names.kernel(kernel.name).kind) {
            (Some(OperatorRole::Attention), _) => Class::Attention,
            (Some(OperatorRole::Convolution), _) => Class::Convolution,
            (Some(OperatorRole::Fusion { .. }), kind) if kind != KernelKind::Transfer => rest,
            (_, kind) if kind.is_gemm() => Class::Gemm,
            (Some(OperatorRole::Collective), _) | (_, KernelKind::Collective) => {
                Class::Communication
            }
            (Some(OperatorRole::BatchNorm { .. }), _) => rest,
            (_, KernelKind::Attention) => Class::Attention,
            (_, KernelKind::Convolution) => Class::Convolution,
            (_, KernelKind::Optimizer) => Class::Optimizer,
            (_, KernelKind::Transfer) if origin.optimizer.is_none() => Class::Copy,
            _ => rest,
        }
    }
}
