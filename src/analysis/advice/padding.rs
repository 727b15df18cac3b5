//! Finds the sizes that misalign matrices. A call gains nothing until all of its are padded, so the
//! sizes that share calls are one finding.

use std::collections::{BTreeMap, BTreeSet};

use ahash::{AHashMap, AHashSet, RandomState};
use rayon::prelude::*;

use super::gemms::{Affected, sizes};
use super::{Finding, Gemms};
use crate::gemm::{Dim, GOOD_ALIGNMENT_BYTES};
use crate::tally::EqualCalls;
use crate::text::listed;
use crate::text::units::grouped;

const KIND: &str = "pad";
/// A size varies if calls that are otherwise alike have this many misaligned values for it.
const VARYING_VALUES: usize = 3;
/// A model has fewer odd widths than this.
const MANY_VALUES: usize = 12;
/// A multiple of this many elements is well aligned in every type, and fills the kernels' tiles.
const BEST_MULTIPLE: i64 = 64;
/// A size is padded to a smaller multiple if it would grow by more than one part in this many.
const MOST_GROWTH: i64 = 10;
/// A title names at most this many sizes.
const MAX_TITLE_SIZES: usize = 5;

struct Misaligned<'a> {
    calls: &'a EqualCalls,
    /// The distinct leading dimensions that misalign them, and then zeros.
    culprits: [i64; 4],
    /// Whether any of those is among their sizes, as is nearly always so.
    is_size: bool,
    /// The least multiple of elements that aligns them all.
    multiple: u8,
    saving: f64,
}

pub(super) fn findings(gemms: &Gemms<'_>) -> Vec<Finding> {
    let suspects: Vec<_> =
        gemms.calls.iter().copied().filter(|it| it.estimate.is_misaligned()).collect();
    let all: Vec<_> = suspects.into_par_iter().map(|it| Misaligned::of(it, gemms)).collect();
    let (fixed, mut varying) = split_off_varying(&all, gemms);

    // Padding has a cost outside the GEMMs, so a size is named only if much depends on it.
    let mut at_stake = AHashMap::<_, f64>::new();
    for (misaligned, value) in with_culprits(fixed.iter().copied()) {
        *at_stake.entry(value).or_default() += misaligned.saving * gemms.step.call_scale;
    }
    let mut groups: Vec<(BTreeSet<i64>, Vec<&Misaligned<'_>>)> = Vec::new();
    let mut minor = Vec::new();
    for misaligned in fixed {
        if misaligned.culprits().any(|value| at_stake[&value] < gemms.step.least()) {
            minor.push(misaligned);
            continue;
        }
        let shares_size = |(values, _): &mut (BTreeSet<_>, _)| {
            misaligned.culprits().any(|it| values.contains(&it))
        };
        let joined = groups.extract_if(.., shares_size).reduce(|(mut values, mut calls), more| {
            values.extend(more.0);
            calls.extend(more.1);
            (values, calls)
        });
        let (values, calls) = groups.push_mut(joined.unwrap_or_default());
        values.extend(misaligned.culprits());
        calls.push(misaligned);
    }
    // Two sizes that vary together make each context rare, and show as many minor sizes instead.
    if distinct_culprits(&minor).len() >= MANY_VALUES {
        varying.append(&mut minor);
    }
    let findings = groups.iter().map(|(_, group)| of_fixed_sizes(group, gemms));
    findings.chain(of_many_sizes(&varying, gemms)).collect()
}

/// The calls whose culprits are all fixed, and those with one that [varies](VARYING_VALUES).
fn split_off_varying<'a, 'c>(
    all: &'a [Option<Misaligned<'c>>],
    gemms: &Gemms<'_>,
) -> (Vec<&'a Misaligned<'c>>, Vec<&'a Misaligned<'c>>) {
    // A culprit's context is its call's transposes, type and sizes, with a gap wherever it is among
    // those. Only its hash is kept, since a million calls may have three each.
    let hasher = &RandomState::new();
    let contexts = |it: &'a Misaligned<'c>| {
        let call = gemms.call(it.calls);
        it.culprits().map(move |value| {
            let others = sizes(&call).map(|size| if size == value { 0 } else { size });
            (hasher.hash_one((call.trans_a, call.trans_b, call.types[0], others)), value)
        })
    };
    let mut values: Vec<_> = all.iter().flatten().flat_map(contexts).collect();
    values.par_sort_unstable();
    values.dedup();
    let varying = values.chunk_by(|a, b| a.0 == b.0).filter(|it| it.len() >= VARYING_VALUES);
    let varying: AHashSet<_> = varying.map(|values| values[0].0).collect();
    drop(values);
    let is_fixed =
        |it: &&'a Misaligned<'c>| contexts(it).all(|(context, _)| !varying.contains(&context));
    all.par_iter().filter_map(Option::as_ref).partition(is_fixed)
}

fn with_culprits<'a, 'c: 'a>(
    all: impl IntoIterator<Item = &'a Misaligned<'c>>,
) -> impl Iterator<Item = (&'a Misaligned<'c>, i64)> {
    all.into_iter().flat_map(|it| it.culprits().map(move |value| (it, value)))
}

/// In ascending order.
fn distinct_culprits(group: &[&Misaligned<'_>]) -> Vec<i64> {
    let mut values: Vec<_> = with_culprits(group.iter().copied()).map(|(_, value)| value).collect();
    values.par_sort_unstable();
    values.dedup();
    values
}

impl<'a> Misaligned<'a> {
    fn of(calls: &'a EqualCalls, gemms: &Gemms<'_>) -> Option<Self> {
        let call = gemms.call(calls);
        let (mut culprits, mut count, mut most) = ([0; 4], 0, None);
        for (ld, bits) in Dim::LDS.into_iter().zip(call.element_bits(gemms.symbols)) {
            let multiple =
                bits.and_then(|bits| (GOOD_ALIGNMENT_BYTES * u8::BITS).checked_div(bits));
            let (multiple, value) =
                (multiple.unwrap_or(1).max(1) as u8, call.dims[ld].get().unwrap_or(0));
            if value % i64::from(multiple) == 0 {
                continue;
            } else if value <= 1 {
                // A vector cannot be padded into a matrix.
                return None;
            } else if !culprits.contains(&value) {
                (culprits[count], count) = (value, count + 1);
            }
            most = most.max(Some(multiple));
        }
        let [estimate, aligned] = [calls.estimate.nanoseconds, calls.estimate.aligned_nanoseconds]
            .map(|each| calls.count * each as f64);
        let saving = match gemms.were_measured_here(calls) {
            // A call cannot save more than it takes, or what misalignment does not explain.
            true => (calls.nanoseconds.min(estimate) - aligned).max(0.0),
            false => (estimate - aligned) * (calls.nanoseconds / estimate),
        };
        let is_size = culprits[..count].iter().any(|value| sizes(&call).contains(value));
        Some(Self { calls, culprits, is_size, multiple: most?, saving })
    }

    fn culprits(&self) -> impl Iterator<Item = i64> {
        self.culprits.into_iter().take_while(|&value| value > 0)
    }
}

/// The calls of a group, and the least multiple that aligns them all.
fn sum(group: &[&Misaligned<'_>], gemms: &Gemms<'_>) -> (Affected, i64) {
    let multiple = group.iter().map(|it| it.multiple).max().map_or(1, i64::from);
    (gemms.sum(group.iter().map(|it| (it.calls, it.saving))), multiple)
}

fn padded(value: i64, least_multiple: i64) -> i128 {
    let growth = |multiple: i64| (multiple - value % multiple) % multiple;
    let mut multiples =
        std::iter::successors(Some(BEST_MULTIPLE), |&it| (it > least_multiple).then_some(it / 2));
    let multiple =
        multiples.find(|&it| growth(it) <= value / MOST_GROWTH).unwrap_or(least_multiple);
    i128::from(value) + i128::from(growth(multiple))
}

fn of_fixed_sizes(group: &[&Misaligned<'_>], gemms: &Gemms<'_>) -> Finding {
    let (affected, multiple) = sum(group, gemms);
    let mut savings = BTreeMap::<_, f64>::new();
    with_culprits(group.iter().copied())
        .for_each(|(it, value)| *savings.entry(value).or_default() += it.saving);
    let mut values: Vec<_> = savings.keys().copied().collect();
    values.sort_by(|a, b| savings[b].total_cmp(&savings[a]));
    let (sizes, targets) =
        (listed(&values), listed(values.iter().map(|&value| padded(value, multiple))));
    let is_size = group.iter().any(|it| it.is_size);
    let (problems, cause) =
        (gemms.describe(&affected), "their matrices, which rules out the fastest kernels");
    let (title, evidence) = match values.len() {
        1 => (
            format!("Pad {sizes} to {targets}"),
            format!("{sizes} is in {problems}. It misaligns {cause}."),
        ),
        count => (
            if count <= MAX_TITLE_SIZES {
                format!("Pad {sizes} together")
            } else {
                format!("Pad {count} sizes together")
            },
            format!(
                "{sizes} are in {problems}. They misalign {cause}. A problem gains only once all its sizes are padded."
            ),
        ),
    };
    let action = match (is_size, values.len()) {
        (true, 1) => {
            format!("Make that vocabulary, width or length {targets}, and mask the padding.")
        }
        (true, _) => format!("Make those widths or lengths {targets}, and mask the padding."),
        (false, _) => format!("Give the tensors that they are sliced from rows of {targets}."),
    };
    Finding::new(KIND, title, affected.saving, evidence, action)
}

fn of_many_sizes(group: &[&Misaligned<'_>], gemms: &Gemms<'_>) -> Option<Finding> {
    let values = distinct_culprits(group);
    let (least, most) = values.first().zip(values.last())?;
    let (affected, multiple) = sum(group, gemms);
    let evidence = format!(
        "{} sizes from {least} to {most} misalign the matrices of {}.",
        grouped(values.len() as u64),
        gemms.describe(&affected)
    );
    let action = format!(
        "If they are sequence lengths, pad each batch (pad_to_multiple_of={multiple} in a Hugging Face tokenizer), or use fused attention."
    );
    let title = format!("Pad a size that varies to a multiple of {multiple}");
    Some(Finding::new(KIND, title, affected.saving, evidence, action))
}
