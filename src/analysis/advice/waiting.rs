//! Finds a GPU that waits for its host: for launches, or for data.
//!
//! The profiler slows the host, and hardly the kernels. So a trace overstates the idle time, and
//! only the time of a step without the profiler gives a saving.

use super::{Claim, Finding};
use crate::analysis::step::{Step, TracedStep};
use crate::text::units::{duration, percent};
use crate::timeline::{Class, Pattern};

/// The host bounds a step that is idle for this share of its time.
const BOUNDING_SHARE: f64 = 1.0 / 3.0;
/// The profiler alone was never seen to leave a GPU idle for this share of its span.
const SUSPECT_SHARE: f64 = 0.75;
/// Without the profiler, queued kernels may hide a shorter wait for data than this share of the work.
const NOTABLE_WAIT: f64 = 0.25;

pub(super) fn findings(step: &Step, traced: &TracedStep) -> Vec<Finding> {
    let (busy, wait, real_idle) =
        (traced.busy(), traced.pattern(Pattern::DataWait), step.real_idle());
    let idle = real_idle.unwrap_or(traced.class(Class::Idle).max(wait));
    let is_loader_slow = wait >= NOTABLE_WAIT * busy || real_idle.is_some() && wait >= idle / 2.0;
    let for_data = if is_loader_slow { wait.min(idle) } else { 0.0 };
    let for_launches = idle - for_data;
    let share = |idle: f64| idle / (idle + busy);
    let (claim, [data_bounds, host_bounds]) = match real_idle {
        Some(_) if for_data >= for_launches => {
            (Claim::Saving, [share(idle) >= BOUNDING_SHARE, false])
        }
        Some(_) => (Claim::Saving, [false, share(idle) >= BOUNDING_SHARE]),
        None => (
            Claim::Unsure,
            [share(for_data) >= BOUNDING_SHARE, share(for_launches) > SUSPECT_SHARE],
        ),
    };
    let mut findings =
        vec![Finding { claim, bounds_step: data_bounds, ..data_loader(for_data, wait) }];
    if real_idle.is_some() || host_bounds {
        findings.push(Finding {
            claim,
            bounds_step: host_bounds,
            ..host(step, traced, for_launches)
        });
    }
    findings
}

fn data_loader(saving: f64, wait: f64) -> Finding {
    let evidence = format!(
        "The GPU is idle for {} of each traced step while the host is in a DataLoader.",
        duration(wait)
    );
    let action = "Give the DataLoader more workers (num_workers), so that it fetches while the GPU works, and set \
                  pin_memory=True. If it has enough, make each sample cheaper to load.";
    Finding::new("data-loader", "Load the data ahead", saving, evidence, action)
}

fn host(step: &Step, traced: &TracedStep, saving: f64) -> Finding {
    let evidence = match step.nanoseconds {
        Some(_) => format!("The GPU waits for the host for {}.", step.describe(saving)),
        None => format!(
            "The GPU is idle for {} of the trace, which is more than the profiler alone explains.",
            percent(traced.class(Class::Idle), traced.span())
        ),
    };
    let action = match traced.pattern(Pattern::Replayed) >= traced.busy() / 2.0 {
        _ if step.is_of_jax => {
            "Put the whole step into one jax.jit, or several steps with jax.lax.scan. Load the next batch meanwhile, and \
             avoid waiting for results between steps, as printing or float() does."
        }
        true => {
            "Most kernels are replayed from graphs already, so the time goes between the replays. Avoid waiting for \
                 results there, as .item() and .cpu() do, or use a larger batch."
        }
        false => {
            "Replay the step as a CUDA graph, with torch.compile(mode=\"reduce-overhead\") or torch.cuda.graph, \
                  or use a larger batch."
        }
    };
    Finding::new("host", "Keep the GPU from waiting for the host", saving, evidence, action)
}
