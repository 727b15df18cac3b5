//! Finds the kernels that can never run, because an earlier one accepts every call that they do.

use std::fmt;

use ahash::AHashMap;

use super::KernelTable;
use super::divisors::first_divisors;
use super::table::Kernel;

pub struct DeadKernel<'a> {
    later: &'a Kernel,
    earlier: &'a Kernel,
    is_duplicate: bool,
}

impl KernelTable {
    /// The kernels that can never run, in table order.
    pub fn check(&self) -> Vec<DeadKernel<'_>> {
        let mut kernels: Vec<_> = self.kernels.iter().collect();
        kernels.sort_by_key(|kernel| kernel.family);
        let families = kernels.chunk_by(|a, b| a.family == b.family);
        let mut findings: Vec<_> =
            families.filter(|family| family.len() > 1).flat_map(check_family).collect();
        findings.sort_by_key(|finding| finding.later.line);
        findings
    }
}

fn check_family<'a>(family: &[&'a Kernel]) -> Vec<DeadKernel<'a>> {
    let multiples: Vec<_> = family.iter().map(|kernel| &kernel.multiples[..]).collect();
    let mut firsts = AHashMap::new();
    let finding = |(&later, hider): (&&'a Kernel, Option<usize>)| {
        let first = *firsts.entry((&later.multiples, &later.sources)).or_insert(later);
        let is_duplicate = first.line != later.line;
        let earlier = if is_duplicate { first } else { family[hider?] };
        Some(DeadKernel { later, earlier, is_duplicate })
    };
    family.iter().zip(first_divisors(&multiples)).filter_map(finding).collect()
}

impl fmt::Display for DeadKernel<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let describe = |kernel: &Kernel| match &kernel.name[..] {
            "" => format!("line {}", kernel.line),
            name => format!("line {} ({name})", kernel.line),
        };
        let relation = if self.is_duplicate { "a duplicate of" } else { "unreachable: hidden by" };
        write!(f, "{} is {relation} {}", describe(self.later), describe(self.earlier))
    }
}
