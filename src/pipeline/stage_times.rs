//! The processor time of all that one worker must do at a time, for the benchmark of scaling.

use std::sync::{Mutex, PoisonError};
use std::time::Duration;

/// Work that no two workers can do at once.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum SerialWork {
    Read,
    Partition(usize),
    Write,
    /// The reading ahead of the input with this index.
    ReadAhead(usize),
}

/// It stays empty without the `internals` feature.
#[derive(Debug, Default)]
pub struct StageTimes(Mutex<Vec<(SerialWork, Duration)>>);

impl StageTimes {
    pub(super) fn time<T>(&self, stage: SerialWork, work: impl FnOnce() -> T) -> T {
        let (started, result) = (thread_time(), work());
        if let Some((started, ended)) = started.zip(thread_time()) {
            let mut times = self.0.lock().unwrap_or_else(PoisonError::into_inner);
            match times.iter_mut().find(|(known, _)| *known == stage) {
                Some((_, time)) => *time += ended - started,
                None => times.push((stage, ended - started)),
            }
        }
        result
    }

    #[cfg(feature = "internals")]
    pub fn take(&self) -> Vec<(SerialWork, Duration)> {
        std::mem::take(&mut self.0.lock().unwrap_or_else(PoisonError::into_inner))
    }
}

/// Unlike the wall clock, it stays true when there are more threads than cores.
#[cfg(feature = "internals")]
pub fn thread_time() -> Option<Duration> {
    rustix::time::clock_gettime(rustix::time::ClockId::ThreadCPUTime).try_into().ok()
}

#[cfg(not(feature = "internals"))]
fn thread_time() -> Option<Duration> {
    None
}
