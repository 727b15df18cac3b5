//! Tells the kernels and launches that can be no part of any GEMM's call. They are most of a trace,
//! so a run that needs no breakdown is spared their join.

use super::kernel_name::KernelName;
use super::search::Cursor;
use super::{Id, Kernel, Launch, LaunchKind, Operator, OperatorRole, Reach};

/// After this many GEMM operators and no kernel, a trace is taken to have all its operators first,
/// as profilers write them. Once a trace shows another order, nothing more is dropped.
const OPERATORS_FIRST: usize = if cfg!(any(test, fuzzing)) { 2 } else { 64 };

#[derive(Default)]
pub struct Sieve {
    /// They are sorted once the first kernel has come.
    gemm_ids: Vec<Id>,
    id_cursor: Cursor,
    time_cursor: Cursor,
    has_kernels: bool,
    is_unsafe: bool,
}

impl Sieve {
    /// Turns the sieve off for a compiler or a capture, whose launches tell which kernels a graph has.
    #[inline]
    pub fn add_operator(&mut self, role: OperatorRole) {
        self.is_unsafe |= matches!(
            role,
            OperatorRole::Compiler | OperatorRole::Capture(_) | OperatorRole::Graph(_)
        );
    }

    /// `earlier` are the GEMM operators that its thread has so far.
    pub fn add_gemm_operator(
        &mut self,
        operator: &Operator,
        reach: Reach,
        earlier: &[(Operator, u32)],
    ) {
        self.gemm_ids.extend(operator.id);
        let is_in_order = earlier.last().is_none_or(|(last, _)| last.start <= operator.start);
        self.is_unsafe |= self.has_kernels || !is_in_order || reach != Reach::Own;
    }

    /// `gemm_operators` are those of the launch's thread.
    #[inline]
    pub fn keeps_launch(&mut self, launch: &Launch, gemm_operators: &[(Operator, u32)]) -> bool {
        let is_plain =
            matches!(launch.kind, LaunchKind::Kernel | LaunchKind::Transfer | LaunchKind::Other)
                && launch.is_in_operator;
        if !self.is_on() || !is_plain {
            return true;
        }
        let earlier =
            self.time_cursor.partition_point(gemm_operators, |(it, _)| it.start <= launch.time);
        gemm_operators[..earlier].last().is_some_and(|(operator, _)| launch.time <= operator.end)
    }

    #[inline]
    pub fn add_kernel(&mut self) {
        if !std::mem::replace(&mut self.has_kernels, true) {
            self.gemm_ids.sort();
        }
    }

    #[inline]
    pub fn keeps_kernel(&mut self, kernel: &Kernel, name: &KernelName) -> bool {
        let operator = kernel.operator.filter(|&id| Some(id) != kernel.correlation);
        let (Some(id), true) = (operator, self.is_on() && !name.may_be_gemm_work()) else {
            return true;
        };
        self.gemm_ids.get(self.id_cursor.partition_point(&self.gemm_ids, |&it| it < id))
            == Some(&id)
    }

    fn is_on(&self) -> bool {
        !self.is_unsafe && self.gemm_ids.len() >= OPERATORS_FIRST
    }
}
