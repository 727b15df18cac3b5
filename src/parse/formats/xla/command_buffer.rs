//! Finds the instructions of the libraries' kernels in a command buffer, which name none.
//!
//! A fusion's kernel has the fusion's name, and a command buffer runs a stretch of the program's schedule.
//! So where its fusions fit the schedule, the GEMM kernels between two of them are the products between those.

use foldhash::HashSet;

use super::program::{Instruction, Program};

/// What the name of a kernel in a command buffer says of it.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub enum Shown {
    /// The index of an instruction that has this kernel.
    Fusion(usize),
    Gemm,
    /// It adds up the parts of the GEMM before it.
    Reduction,
    /// It may clear the workspace of the GEMM after it.
    Fill,
    /// A copy, a collective or fused attention.
    Unrelated,
    Unknown,
}

/// For each GEMM kernel, in their order, its instruction if that is certain. The kernels must have run on one
/// stream. The search takes from `budget`, so that it is never longer than the profile.
pub fn instructions_of_gemms(
    kernels: &[Shown],
    program: &Program,
    budget: &mut usize,
) -> Vec<Option<usize>> {
    let signature = |index: usize| program.instructions[index].signature;
    let fusion = |it: &Shown| if let Shown::Fusion(index) = it { signature(*index) } else { None };
    let (fusions, gaps) = (
        Vec::from_iter(kernels.iter().filter_map(fusion)),
        Vec::from_iter(kernels.split(|it| fusion(it).is_some())),
    );
    let gemms = |gap: &[Shown]| gap.iter().filter(|&&it| it == Shown::Gemm).count();
    let unknown = || vec![None; gemms(kernels)];
    if gemms(kernels) == 0 || !spend(budget, program.schedule.len()) {
        return unknown();
    }

    // A fusion that shows no kernel may have run as a copy, so only the others mark the places.
    let shown: HashSet<_> = fusions.iter().copied().collect();
    let mark = |it: &Option<usize>| match it {
        Some(index) if fusions.is_empty() => signature(*index).map(|_| None),
        Some(index) => signature(*index).filter(|it| shown.contains(it)).map(Some),
        None => Some(None),
    };
    let marks = Vec::from_iter(program.schedule.iter().filter_map(mark));
    let scheduled_gaps = Vec::from_iter(program.schedule.split(|it| mark(it).is_some()));
    let mut agreed: Option<Vec<Option<usize>>> = None;
    for (first, scheduled) in scheduled_gaps.windows(gaps.len()).enumerate() {
        let fitting = fusions
            .iter()
            .zip(&marks[first..])
            .take_while(|(it, mark)| Some(**it) == **mark)
            .count();
        let length = || scheduled.iter().map(|it| it.len()).sum::<usize>();
        if !spend(budget, if fitting == fusions.len() { kernels.len() + length() } else { fitting })
        {
            return unknown();
        } else if fitting < fusions.len()
            || fusions.is_empty() && scheduled[0].len() < gemms(kernels)
        {
            continue;
        }
        let found = gaps.iter().zip(scheduled).enumerate().flat_map(|(place, (gap, scheduled))| {
            let products = products(scheduled, [place == 0, place + 1 == gaps.len()], program);
            let is_certain = products.as_ref().is_some_and(|it| it.len() == gemms(gap))
                && !gap.contains(&Shown::Unknown);
            (0..gemms(gap)).map(move |index| {
                if is_certain { products.as_ref().map(|it| it[index]) } else { None }
            })
        });
        let sizes = |it: Option<usize>| it.map(|index| &program.instructions[index].sizes);
        agreed = Some(match agreed {
            None => found.collect(),
            Some(earlier) => found
                .zip(earlier)
                .map(|(it, earlier)| if sizes(it) == sizes(earlier) { it } else { None })
                .collect(),
        });
    }
    agreed.unwrap_or_else(unknown)
}

/// The products among the instructions between two fusions. `None` if another may run a GEMM's kernel too.
fn products(
    scheduled: &[Option<usize>],
    [is_first, is_last]: [bool; 2],
    program: &Program,
) -> Option<Vec<usize>> {
    let instruction = |index: &usize| &program.instructions[*index];
    let scheduled = Vec::from_iter(scheduled.iter().flatten().copied());
    // Beyond the next fusion that it has no kernel of, the command buffer has ended.
    let mut stretches = scheduled.split(|it| instruction(it).signature.is_some());
    let within = match (is_first, is_last) {
        (true, _) => stretches.next_back()?,
        (_, true) => stretches.next()?,
        _ => &scheduled,
    };
    let is_known =
        |it: &Instruction| it.runs_no_gemm || it.sizes.is_some() && it.signature.is_none();
    let products = within.iter().filter(|it| instruction(it).sizes.is_some()).copied();
    within.iter().map(instruction).all(is_known).then(|| products.collect())
}

fn spend(budget: &mut usize, steps: usize) -> bool {
    *budget = budget.saturating_sub(steps);
    *budget > 0
}
