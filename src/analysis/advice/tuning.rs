//! Finds measured problems that are far slower than their estimate, and so worth tuning.

use std::collections::{BTreeMap, BTreeSet};

use super::{EqualCalls, Finding, Job};
use crate::gemm::Bound;

/// A call is slow from this multiple of its estimate on. Below that, the model itself may be off,
/// and for the shortest calls by twice as much.
const SLOWNESS: f64 = 1.5;
/// The command lists at most this many values of a size, and this many files.
const MAX_VALUES: usize = 8;
const MAX_FILES: usize = 3;

pub(super) fn finding(job: &Job<'_>, inputs: &[String]) -> Finding {
    let mut by_matrix = BTreeMap::<_, f64>::new();
    for calls in &job.calls {
        if let Some(excess) = excess(calls) {
            *by_matrix.entry(matrix(calls)).or_default() += excess;
        }
    }
    let mut worst: Vec<_> = by_matrix.into_iter().collect();
    worst.sort_by(|(_, a), (_, b)| b.total_cmp(a));
    worst.truncate(MAX_VALUES);
    let saving = |calls: &EqualCalls| {
        if worst.iter().any(|it| it.0 == matrix(calls)) { excess(calls) } else { None }
    };

    let condition = |(index, name): (usize, &str)| {
        let slow = job.calls.iter().filter(|calls| saving(calls).is_some());
        let values: BTreeSet<_> = slow.map(|calls| calls.sizes()[index]).collect();
        let values: Vec<_> = values.iter().map(i64::to_string).collect();
        (values.len() <= MAX_VALUES).then(|| format!(" --where {name}={}", values.join(",")))
    };
    let conditions: String =
        ["M", "N", "K"].into_iter().enumerate().filter_map(condition).collect();
    let (tuner, export) = match job.gpu.is_amd() {
        true => ("hipblaslt-bench", "hipblaslt-yaml -o slow.yaml"),
        false => ("PyTorch's TunableOp", "tunableop -o slow.csv"),
    };
    let affected = job.affected(saving);
    let evidence = format!(
        "The measured time is {:.1} times the estimate in {}. The library may have chosen poor kernels.",
        affected.nanoseconds / (affected.nanoseconds - affected.saving),
        job.describe(&affected)
    );
    let command = Some(format!("gemmx {}{conditions} --to {export}", files(inputs)));
    Finding {
        command,
        ..affected.finding("Tune the slow problems", evidence, format!("Export them for {tuner}:"))
    }
}

/// How far slow calls lie above their estimate, unless another finding or no tuner is for them.
fn excess(calls: &EqualCalls) -> Option<f64> {
    let expected = calls.count * calls.estimate.nanoseconds as f64;
    let slowness = if calls.estimate.bound == Bound::Latency { 2.0 * SLOWNESS } else { SLOWNESS };
    let is_slow = calls.is_measured_here && calls.nanoseconds >= slowness * expected;
    (is_slow && !calls.is_misaligned() && !calls.call.is_grouped())
        .then_some(calls.nanoseconds - expected)
}

/// M and K, which stay the same as the number of tokens varies.
fn matrix(calls: &EqualCalls) -> [i64; 2] {
    [calls.sizes()[0], calls.sizes()[2]]
}

/// The inputs as words of a shell command, or a placeholder if they cannot be named again.
fn files(inputs: &[String]) -> String {
    let word = |name: &String| {
        let is_plain =
            name.bytes().all(|byte| byte.is_ascii_alphanumeric() || b"_-+./".contains(&byte));
        let name = if name.starts_with('-') { format!("./{name}") } else { name.clone() };
        if is_plain { name } else { format!("'{}'", name.replace('\'', r"'\''")) }
    };
    match inputs.len() {
        1..=MAX_FILES => inputs.iter().map(word).collect::<Vec<_>>().join(" "),
        _ => "FILE...".into(),
    }
}
