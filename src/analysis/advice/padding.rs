//! Finds the sizes that misalign matrices, each once for all the problems that it touches.

use std::collections::{BTreeMap, BTreeSet};

use ahash::AHashMap;

use super::{Affected, EqualCalls, Finding, Job, LEAST_SHARE};
use crate::gemm::{Dim, GOOD_ALIGNMENT_BYTES, Symbol, Transpose};
use crate::text::units::grouped;

/// A size varies if calls that are otherwise alike have this many misaligned values for it.
const VARYING_VALUES: usize = 3;
/// A multiple of this many elements is well aligned in every type, and fills the kernels' tiles.
const BEST_MULTIPLE: i64 = 64;
/// A size is padded to a smaller multiple if it would grow by more than one part in this many.
const MOST_GROWTH: i64 = 10;

/// A leading dimension that misaligns some calls. It is nearly always one of their sizes.
struct Culprit<'a> {
    calls: &'a EqualCalls,
    value: i64,
    /// The least multiple of elements that is well aligned.
    multiple: i64,
    saving: f64,
}

/// A call's transposes, type and sizes, with a gap wherever its culprit is.
type Context = ([Option<Transpose>; 2], Option<Symbol>, [Option<i64>; 3]);

pub(super) fn findings(job: &Job<'_>) -> Vec<Finding> {
    let culprits: Vec<_> = job.calls.iter().flat_map(|calls| culprits(calls, job)).collect();
    let mut values: AHashMap<Context, BTreeSet<i64>> = AHashMap::new();
    for culprit in &culprits {
        values.entry(culprit.context()).or_default().insert(culprit.value);
    }
    let (mut varying, mut fixed) = (Vec::new(), BTreeMap::<_, Vec<_>>::new());
    for culprit in &culprits {
        match values[&culprit.context()].len() {
            VARYING_VALUES.. => varying.push(culprit),
            _ => fixed.entry(culprit.value).or_default().push(culprit),
        }
    }
    let mut findings = Vec::new();
    for culprits in fixed.into_values() {
        match of_one_size(&culprits, job) {
            finding if finding.nanoseconds >= LEAST_SHARE * job.nanoseconds => {
                findings.push(finding)
            }
            // Two sizes that vary together make each context rare, so small ones are pooled too.
            _ => varying.extend(culprits),
        }
    }
    findings.extend(of_many_sizes(&varying, job));
    findings
}

/// All of a call's culprits must be padded to save anything, so they share its saving.
fn culprits<'a>(calls: &'a EqualCalls, job: &Job<'_>) -> Vec<Culprit<'a>> {
    if !calls.is_misaligned() {
        return Vec::new();
    }
    let matrices = Dim::LDS.into_iter().zip(calls.call.element_bits(job.symbols));
    let misaligned = matrices.filter_map(|(ld, bits)| {
        let multiple =
            (i64::from(GOOD_ALIGNMENT_BYTES * u8::BITS)).checked_div(bits? as i64)?.max(1);
        Some((calls.call.dims[ld].get()?, multiple)).filter(|&(value, _)| value % multiple != 0)
    });
    let misaligned: BTreeMap<_, _> = misaligned.collect();
    // A vector cannot be padded into a matrix.
    if misaligned.keys().any(|&value| value <= 1) {
        return Vec::new();
    }
    let [estimate, aligned] = [calls.estimate.nanoseconds, calls.estimate.aligned_nanoseconds]
        .map(|each| calls.count * each as f64);
    let saving = match calls.is_measured_here {
        // A call cannot save more than it takes, or what misalignment does not explain.
        true => (calls.nanoseconds.min(estimate) - aligned).max(0.0),
        false => (estimate - aligned) * (calls.nanoseconds / estimate),
    };
    let saving = saving / misaligned.len() as f64;
    misaligned
        .into_iter()
        .map(|(value, multiple)| Culprit { calls, value, multiple, saving })
        .collect()
}

impl Culprit<'_> {
    fn context(&self) -> Context {
        let call = &self.calls.call;
        let sizes = self.calls.sizes().map(|size| (size != self.value).then_some(size));
        ([call.trans_a, call.trans_b], call.types[0], sizes)
    }
}

/// The calls of the culprits, and the least multiple that aligns them all.
fn sum(culprits: &[&Culprit<'_>]) -> (Affected, i64) {
    let (mut affected, mut seen) = (Affected::default(), BTreeSet::new());
    for culprit in culprits {
        match seen.insert(std::ptr::from_ref(culprit.calls)) {
            true => affected.add(culprit.calls, culprit.saving),
            false => affected.saving += culprit.saving,
        }
    }
    (affected, culprits.iter().map(|culprit| culprit.multiple).max().unwrap_or(1))
}

fn of_one_size(culprits: &[&Culprit<'_>], job: &Job<'_>) -> Finding {
    let (value, (affected, least)) = (culprits[0].value, sum(culprits));
    let growth = |multiple: i64| (multiple - value % multiple) % multiple;
    let mut multiples =
        std::iter::successors(Some(BEST_MULTIPLE), |&it| (it > least).then_some(it / 2));
    let multiple = multiples.find(|&it| growth(it) <= value / MOST_GROWTH).unwrap_or(least);
    let padded = i128::from(value) + i128::from(growth(multiple));
    let is_size = culprits.iter().any(|culprit| culprit.calls.sizes().contains(&value));
    let evidence = format!(
        "{value} is in {}. It misaligns their matrices, which rules out the fastest kernels.",
        job.describe(&affected)
    );
    let next_step = match is_size {
        true => format!(
            "Make that vocabulary, width or length {padded}, a multiple of {multiple}, and mask the padding."
        ),
        false => format!(
            "Give the tensor that they are sliced from rows of {padded}, a multiple of {multiple}."
        ),
    };
    affected.finding(format!("Pad {value} to {padded}"), evidence, next_step)
}

fn of_many_sizes(culprits: &[&Culprit<'_>], job: &Job<'_>) -> Option<Finding> {
    let values: BTreeSet<_> = culprits.iter().map(|culprit| culprit.value).collect();
    let (least, most) = values.first().zip(values.last())?;
    if least == most {
        return Some(of_one_size(culprits, job));
    }
    let (affected, multiple) = sum(culprits);
    let evidence = format!(
        "{} sizes from {least} to {most} misalign the matrices of {}.",
        grouped(values.len() as u64),
        job.describe(&affected)
    );
    let next_step = format!(
        "If they are sequence lengths, pad each batch (pad_to_multiple_of={multiple} in a Hugging Face tokenizer), or use fused attention."
    );
    Some(affected.finding(
        format!("Pad a size that varies to a multiple of {multiple}"),
        evidence,
        next_step,
    ))
}
