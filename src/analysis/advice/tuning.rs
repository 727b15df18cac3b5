//! Finds measured problems that are far slower than their estimate, and so worth tuning.

use std::collections::{BTreeMap, BTreeSet};

use super::gemms::sizes;
use super::{Finding, Gemms};
use crate::gemm::Bound;
use crate::output::Export;
use crate::tally::EqualCalls;

const TITLE: &str = "Tune the slow problems";
/// A call is slow from this multiple of its estimate on. Below that, the model itself may be off,
/// and for the shortest calls by twice as much.
const SLOWNESS: f64 = 1.5;
/// The command lists at most this many values of a size.
const MAX_VALUES: usize = 8;

pub(super) fn finding(gemms: &Gemms<'_>, inputs: &str) -> Finding {
    let mut slow = gemms.select(|calls| Some((excess(calls, gemms)?, sizes(&gemms.call(calls)))));
    let mut by_matrix = BTreeMap::<_, f64>::new();
    for &(_, (excess, sizes)) in &slow {
        *by_matrix.entry(matrix(sizes)).or_default() += excess;
    }
    let mut worst: Vec<_> = by_matrix.into_iter().collect();
    worst.sort_by(|(_, a), (_, b)| b.total_cmp(a));
    worst.truncate(MAX_VALUES);
    slow.retain(|&(_, (_, sizes))| worst.iter().any(|it| it.0 == matrix(sizes)));

    let affected = gemms.sum(slow.iter().map(|&(calls, (excess, _))| (calls, excess)));
    let evidence = format!(
        "The measured time is {:.1} times the estimate in {}. The library may have chosen poor kernels.",
        affected.nanoseconds / (affected.nanoseconds - affected.saving),
        gemms.describe(&affected)
    );
    if gemms.step.is_of_jax {
        let action = "XLA tries each library's kernels as it compiles, unless XLA_FLAGS lowers --xla_gpu_autotune_level. \
                      Check that, or try a newer JAX.";
        return Finding::new("tune", TITLE, affected.saving, evidence, action);
    }
    let (tuner, target, file) = match gemms.gpu.is_amd() {
        true => ("hipblaslt-bench", "hipblaslt-yaml", "slow.yaml"),
        false => (
            "TunableOp, which has other kernels to try on CUDA only from PyTorch 2.14 on",
            "tunableop",
            "slow.csv",
        ),
    };
    let condition = |(index, name): (usize, &str)| {
        let values: BTreeSet<_> = slow.iter().map(|(_, (_, sizes))| sizes[index]).collect();
        let values: Vec<_> = values.iter().map(i64::to_string).collect();
        (values.len() <= MAX_VALUES).then(|| format!(" --where {name}={}", values.join(",")))
    };
    let conditions: String =
        ["M", "N", "K"].into_iter().enumerate().filter_map(condition).collect();
    let slow_calls = || slow.iter().map(|(calls, _)| gemms.call(calls));
    let is_exported =
        Export::named(target).is_some_and(|it| slow_calls().any(|call| it.takes(&call)));
    let command = format!("gemmx {inputs}{conditions} --to {target} -o {file}");
    let action = match slow_calls().all(|call| call.trans_a.is_none()) {
        _ if is_exported => format!("Export them for {tuner}:"),
        true => "A tuner needs their transposes, which the input lacks. Record the trace with a PyTorch from mid-2024 \
                 or later, or turn on a BLAS log."
            .into(),
        false => format!("Try a newer version of the library. They cannot be exported, and --to {target} says why."),
    };
    let finding = Finding::new("tune", TITLE, affected.saving, evidence, action);
    Finding { command: is_exported.then_some(command), ..finding }
}

/// How far slow calls lie above their estimate, unless another finding or no tuner is for them.
fn excess(calls: &EqualCalls, gemms: &Gemms<'_>) -> Option<f64> {
    let expected = calls.count * calls.estimate.nanoseconds as f64;
    let slowness = if calls.estimate.bound == Bound::Latency { 2.0 * SLOWNESS } else { SLOWNESS };
    // Without a known maker nothing counts as slow, since the makers' efficiencies differ by more than that.
    let is_comparable = gemms.gpu.maker.is_some() && gemms.were_measured_here(calls);
    // The time of a generated kernel includes the work that its compiler has fused into it.
    let is_fused = calls.timed_by.iter().any(|source| source.spec().is_generated);
    let is_slow = is_comparable && !is_fused && calls.nanoseconds >= slowness * expected;
    (is_slow && !calls.estimate.is_misaligned() && !calls.is_grouped)
        .then_some(calls.nanoseconds - expected)
}

/// M and K, which stay the same as the number of tokens varies.
fn matrix([m, _, k]: [i64; 3]) -> [i64; 2] {
    [m, k]
}
