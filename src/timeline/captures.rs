//! When the host was capturing a graph. What it launches then is only recorded, and does not run.

use super::host::ScopedLaunch;
use super::{LaunchKind, Names, Process};

/// The starts and ends of the captures, by process and time.
pub struct Captures(Vec<Edge>);

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
struct Edge {
    process: Process,
    time: i64,
    is_start: bool,
    label: Option<u64>,
}

/// A capture of which the recording has all.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub struct Capture {
    number: usize,
    /// See [`OperatorRole::Graph`](super::OperatorRole::Graph).
    pub label: Option<u64>,
}

impl Captures {
    pub fn of(launches: &[ScopedLaunch], names: &Names) -> Self {
        let edge = |&ScopedLaunch { launch, process, ref scope }: &ScopedLaunch| {
            let is_start = match launch.kind {
                LaunchKind::BeginCapture => true,
                LaunchKind::EndCapture => false,
                _ => return None,
            };
            let label = scope.batch.and_then(|it| names.role(it).graph_label());
            Some(Edge { process, time: launch.time, is_start, label })
        };
        let mut edges: Vec<_> = launches.iter().filter_map(edge).collect();
        edges.sort_unstable();
        Self(edges)
    }

    pub fn has_labels(&self) -> bool {
        self.0.iter().any(|edge| edge.label.is_some())
    }

    /// Whether a moment lies in a capture. The recording may have missed either of its edges.
    pub fn hold(&self, process: Process, time: i64) -> bool {
        self.edges_around(process, time).1 != [false; 2]
    }

    pub fn whole_around(&self, process: Process, time: i64) -> Option<Capture> {
        let (next, edges) = self.edges_around(process, time);
        (edges == [true; 2]).then(|| Capture { number: next, label: self.0[next - 1].label })
    }

    /// The index of the next edge; whether the last is a start; and whether the next is an end.
    fn edges_around(&self, process: Process, time: i64) -> (usize, [bool; 2]) {
        let next = self.0.partition_point(|edge| (edge.process, edge.time) <= (process, time));
        let is = |edge: Option<&Edge>, is_start| {
            edge.is_some_and(|it| (it.process, it.is_start) == (process, is_start))
        };
        (next, [is(self.0[..next].last(), true), is(self.0.get(next), false)])
    }
}
