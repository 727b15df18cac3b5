//! What the host's markers say: how many steps a trace has, and when the job waited for data.

use foldhash::{HashMap, HashMapExt};

use super::host::Marker;
use super::join::Joined;
use super::{Names, Operator, OperatorRole, Process};

/// The number of the profiler's steps, or else of the optimizer's.
pub fn count(joined: &Joined, names: &Names) -> Option<u64> {
    let markers = &joined.host.markers;
    let steps: Vec<_> =
        markers.iter().filter(|it| names.role(it.operator.name) == OperatorRole::Step).collect();
    let mut launches = Vec::new();
    if !steps.is_empty() {
        let all = joined.host.launches.iter().map(|it| it.launch);
        launches.extend(all.filter(|it| it.kind.runs_kernels()).map(|it| it.time));
        launches.sort();
    }
    // The profiler opens one more step when it is told that the last has ended.
    let has_work = |Marker { operator, .. }: &&Marker| {
        let first = launches.get(launches.partition_point(|&time| time < operator.start));
        launches.is_empty() || first.is_some_and(|&time| time < operator.end)
    };
    let is_optimizer =
        |it: &&Marker| matches!(names.role(it.operator.name), OperatorRole::OptimizerStep { .. });
    // A job may have several optimizers, and one of them may step more often than the job.
    counts(steps.into_iter().filter(has_work))
        .max()
        .or_else(|| counts(markers.iter().filter(is_optimizer)).min())
}

/// The number of markers of each name on each thread.
fn counts<'a>(markers: impl Iterator<Item = &'a Marker>) -> impl Iterator<Item = u64> {
    let mut counts = HashMap::new();
    markers.for_each(|it| *counts.entry((it.thread, it.operator.name)).or_insert(0) += 1);
    counts.into_values()
}

/// The times at which the host waited for data. They are in order, and do not overlap.
#[derive(Default)]
pub struct DataWaits(Vec<Wait>);

#[derive(Clone, Copy)]
struct Wait {
    start: i64,
    end: i64,
    /// The length of all earlier waits.
    before: u64,
}

impl DataWaits {
    /// The waits of each process.
    pub fn of(joined: &Joined, names: &Names) -> HashMap<Process, Self> {
        let mut markers: Vec<_> = joined.host.markers.iter().collect();
        markers.retain(|it| names.role(it.operator.name) == OperatorRole::DataLoader);
        markers.sort_by_key(|it| it.operator.start);
        let mut all = HashMap::<_, Self>::new();
        for &Marker { operator: Operator { start, end, .. }, thread } in markers {
            // A thread that only fetches data in the background is always waiting for it.
            let (process, true) = joined.threads[thread] else { continue };
            let waits = all.entry(process).or_default();
            let before = waits.until(start);
            match waits.0.last_mut() {
                Some(last) if last.end >= start => last.end = last.end.max(end),
                _ => waits.0.push(Wait { start, end, before }),
            }
        }
        all
    }

    /// The nanoseconds of waiting before `time`.
    pub fn until(&self, time: i64) -> u64 {
        let last = self.0[..self.0.partition_point(|wait| wait.start < time)].last();
        last.map_or(0, |wait| wait.before + wait.end.min(time).abs_diff(wait.start))
    }
}
