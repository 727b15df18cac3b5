//! The names of operators and kernels. A job repeats itself, so each is stored and classified once.

use std::num::NonZeroU32;

use foldhash::fast::RandomState;
use indexmap::{IndexMap, IndexSet};

use super::kernel_name::KernelName;
use super::{Activity, KernelId, OperatorId, OperatorRole};

#[derive(Default)]
pub struct Names {
    operators: IndexSet<(Box<[u8]>, OperatorRole), RandomState>,
    kernels: IndexMap<(Box<[u8]>, Activity), KernelName, RandomState>,
    text_bytes: usize,
}

impl Names {
    pub fn add_operator(&mut self, text: &[u8], role: OperatorRole) -> OperatorId {
        let (index, is_new) = self.operators.insert_full((text.into(), role));
        self.text_bytes += if is_new { text.len() } else { 0 };
        OperatorId(NonZeroU32::MIN.saturating_add(index as u32))
    }

    pub fn add_kernel(&mut self, text: &[u8], activity: Activity) -> KernelId {
        let entry = self.kernels.entry((text.into(), activity));
        let id = KernelId(entry.index() as u32);
        entry.or_insert_with(|| {
            self.text_bytes += text.len();
            KernelName::new(text, activity)
        });
        id
    }

    /// About how much memory the names take.
    pub fn bytes(&self) -> usize {
        const ENTRY_BYTES: usize = 64;
        self.text_bytes + ENTRY_BYTES * (self.operators.len() + self.kernels.len())
    }

    #[inline]
    pub(super) fn role(&self, OperatorId(number): OperatorId) -> OperatorRole {
        self.operators[number.get() as usize - 1].1
    }

    pub(super) fn operator_text(&self, OperatorId(number): OperatorId) -> &[u8] {
        &self.operators[number.get() as usize - 1].0
    }

    #[inline]
    pub fn kernel(&self, KernelId(index): KernelId) -> &KernelName {
        &self.kernels[index as usize]
    }

    pub fn kernel_text(&self, KernelId(index): KernelId) -> &[u8] {
        self.kernels.get_index(index as usize).map_or(&[], |((text, _), _)| text)
    }
}
