//! The options of a run, and the errors that end it early.

use std::num::NonZeroUsize;
use std::sync::Arc;
use std::sync::atomic::AtomicBool;
use std::{io, thread};

use super::stage_times::StageTimes;
use crate::input::{BytesRead, Chunking};
use crate::parse::ParseOptions;
use crate::part::MergeError;
use crate::tally::TallyError;
use crate::timeline::Lenders;

/// More workers than any machine can keep busy would only cost memory.
const MAX_THREADS: usize = 256;
pub const DEFAULT_MAX_ROWS: u64 = 50_000_000;

#[derive(Clone, Default)]
pub struct RunOptions {
    pub parse: ParseOptions,
    pub lenders: Lenders,
    /// The number of workers. By default, one for each core that the process may use.
    pub threads: Option<NonZeroUsize>,
    /// Mapping is faster than reading, but installs a handler for SIGBUS.
    pub maps_files: bool,
    /// Overrides the size of a chunk, which otherwise follows the number of threads.
    pub chunk_bytes: Option<usize>,
    /// The most rows to hold, if not [`DEFAULT_MAX_ROWS`].
    pub max_rows: Option<u64>,
    pub locates_by_byte: bool,
    /// A choice of the run that partial results cannot support, named for the error message.
    pub needs_logs_for: Option<&'static str>,
    /// Another thread may watch `bytes_read`, and set `is_cancelled` to stop the run.
    pub bytes_read: BytesRead,
    pub is_cancelled: Arc<AtomicBool>,
    pub stage_times: Arc<StageTimes>,
}

impl RunOptions {
    pub fn thread_count(&self) -> usize {
        let threads = self.threads.or_else(|| thread::available_parallelism().ok());
        threads.map_or(1, NonZeroUsize::get).min(MAX_THREADS)
    }

    pub fn max_rows(&self) -> u64 {
        self.max_rows.unwrap_or(DEFAULT_MAX_ROWS)
    }

    /// `reads_ahead` says that each worker may have an archive of its own to decode.
    pub(super) fn chunking(&self, threads: usize, reads_ahead: bool) -> Chunking {
        // Large windows take fewer system calls, but every worker has one resident.
        let usual = ((32 << 20) / threads.next_power_of_two()).clamp(512 << 10, 4 << 20);
        let window_bytes = self.chunk_bytes.unwrap_or(usual);
        let read_bytes = window_bytes.min(1 << 20);
        Chunking {
            window_bytes: self.maps_files.then_some(window_bytes),
            read_bytes,
            // A smaller chunk is still in the core's cache when it is scanned. That does not pay if
            // workers take turns at one decoder, whose state then moves to another core more often.
            archive_read_bytes: if reads_ahead { read_bytes.min(512 << 10) } else { read_bytes },
        }
    }
}

#[derive(Debug, thiserror::Error)]
pub enum RunError {
    #[error("cannot start even one worker ({0})")]
    Threads(io::Error),
    #[error(transparent)]
    Tally(#[from] TallyError),
    #[error("{}", MergeError::list(.0))]
    Parts(Vec<MergeError>),
    #[error(transparent)]
    Write(io::Error),
    #[error("the run was cancelled")]
    Cancelled,
}
