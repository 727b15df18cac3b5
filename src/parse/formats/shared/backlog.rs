//! What a profiler's file gives once it has ended, until the run has taken it all.

use std::collections::VecDeque;
use std::{io, vec};

use crate::parse::{InputContext, ParseStats, RecordKind, Sink};
use crate::timeline::{Names, TracedCall};

/// The calls are passed on this many at a time, which bounds the size of a batch.
const BATCH_CALLS: usize = 4096;

#[derive(Default)]
pub struct Backlog(VecDeque<Pending>);

enum Pending {
    Stats(Box<ParseStats>),
    Calls(vec::IntoIter<(TracedCall, u64)>),
    Refusal(io::Error),
}

impl Backlog {
    pub fn add_stats(&mut self, stats: ParseStats) {
        self.0.push_back(Pending::Stats(stats.into()));
    }

    /// Each call comes with its line.
    pub fn add_calls(&mut self, calls: Vec<(TracedCall, u64)>) {
        self.0.push_back(Pending::Calls(calls.into_iter()));
    }

    pub fn refuse(&mut self, cause: impl ToString) {
        self.0.push_back(Pending::Refusal(io::Error::other(cause.to_string())));
    }

    /// See [`InputReader::next_batch`](crate::parse::InputReader::next_batch).
    pub fn next_batch(
        &mut self,
        names: &Names,
        input: &InputContext,
        sink: &mut dyn Sink,
    ) -> Option<io::Result<ParseStats>> {
        let mut calls = match self.0.pop_front()? {
            Pending::Stats(stats) => return Some(Ok(*stats)),
            Pending::Refusal(error) => return Some(Err(error)),
            Pending::Calls(calls) => calls,
        };
        let mut stats = ParseStats::default();
        for (call, line) in calls.by_ref().take(BATCH_CALLS) {
            let gemm = call.gemm(names, &input.symbols);
            if input.options.sources.has(gemm.source) {
                stats.record(RecordKind::logged(gemm.source));
                sink.call(&gemm, line);
            } else {
                stats.record(RecordKind::EXCLUDED);
            }
        }
        if calls.len() > 0 {
            self.0.push_front(Pending::Calls(calls));
        }
        Some(Ok(stats))
    }
}
