//! Runs the inputs through a pool of workers, and keeps the rows in input order.
//!
//! ```text
//! read  ->  parse  ->  tally  ->  render  ->  write
//! ordered   parallel   ordered    parallel    ordered
//! ```

mod batch;
mod probe;
mod reader;
mod schedule;
#[cfg(test)]
mod tests;
mod warning;
mod worker;
mod writer;

use std::num::NonZeroUsize;
use std::panic::{self, AssertUnwindSafe};
use std::sync::{Arc, mpsc};
use std::{fmt, io};

use batch::Batch;
pub use batch::cut_input;
pub use probe::{Guise, SPLIT_RULES, guise, holds_records};
use rayon::ThreadPool;
use reader::ReadStage;
use schedule::Schedule;
pub use warning::{Location, Position, Warning};
use worker::{TallyStage, Worker};
use writer::WriteStage;
pub use writer::{Destination, RunTotals};

use crate::gemm::Overflow;
use crate::input::{BytesRead, Chunking, Input, Inputs};
use crate::output::{OutputFormat, TableFormat};
use crate::parse::part::MergeError;
use crate::parse::{self, ParseOptions};
use crate::tally::{Partition, Plan, Selection, Table, TallyError};

/// More workers than any machine can keep busy would only cost memory.
const MAX_THREADS: usize = 256;

#[derive(Clone)]
pub struct Settings {
    pub threads: usize,
    pub chunking: Chunking,
    pub parse_options: ParseOptions,
    pub plan: Plan,
    pub format: OutputFormat,
    /// The most rows to hold.
    pub max_rows: u64,
    /// A shard takes no partial results, and knows no line numbers.
    pub is_shard: bool,
    pub bytes_read: BytesRead,
}

impl Settings {
    pub fn new(
        threads: NonZeroUsize,
        maps_files: bool,
        selection: Selection,
        parse_options: ParseOptions,
    ) -> Self {
        let threads = threads.get().min(MAX_THREADS);
        // Large windows take fewer system calls, but every worker has one resident.
        let window_bytes = ((32 << 20) / threads.next_power_of_two()).clamp(512 << 10, 4 << 20);
        let chunking = Chunking {
            window_bytes: maps_files.then_some(window_bytes),
            read_bytes: window_bytes.min(1 << 20),
            find_cut: parse::last_cut,
        };
        Self {
            threads,
            chunking,
            parse_options,
            format: OutputFormat::Table(TableFormat::Csv),
            plan: Plan::new(selection, parse_options.sources, threads),
            max_rows: u64::MAX,
            is_shard: false,
            bytes_read: BytesRead::default(),
        }
    }

    pub fn pool(&self) -> Result<ThreadPool, RunError> {
        rayon::ThreadPoolBuilder::new().num_threads(self.threads).build().map_err(RunError::Threads)
    }
}

/// Why a run ended before its inputs did.
#[derive(Debug)]
pub enum RunError {
    Threads(rayon::ThreadPoolBuildError),
    TallyError(TallyError),
    Parts(Vec<MergeError>),
    Write(io::Error),
}

impl fmt::Display for RunError {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Threads(cause) => write!(f, "cannot start the workers ({cause})"),
            Self::TallyError(TallyError::MaxRows(limit)) => {
                write!(f, "stopped at the limit of {limit} rows")
            }
            Self::TallyError(TallyError::Memory(cause)) => {
                write!(f, "cannot hold more rows: {cause}")
            }
            Self::TallyError(TallyError::Overflow) => Overflow.fmt(f),
            Self::Parts(errors) => MergeError::list(errors).fmt(f),
            Self::Write(error) => error.fmt(f),
        }
    }
}

/// Reads every input, and gives the destination back, with the rows that had to wait.
///
/// It returns as soon as the run halts, without waiting for a worker that is blocked on a pipe.
pub fn run<D: Destination>(
    inputs: Vec<Input>,
    settings: Settings,
    pool: &ThreadPool,
    destination: D,
) -> Result<(D, Table, RunTotals), RunError> {
    let threads = pool.current_num_threads();
    let stages = Arc::new(Schedule::new(
        ReadStage::new(Inputs::new(inputs, settings.chunking, settings.bytes_read.clone())),
        TallyStage::all(
            Partition::all(&settings.plan).map_err(RunError::TallyError)?,
            settings.max_rows,
        ),
        WriteStage::new(destination),
        (0..2 * threads + 2).map(|_| Batch::default()).collect(),
    ));
    let (finish, finished) = mpsc::channel();
    let workers_stages = Arc::clone(&stages);
    pool.spawn_broadcast(move |_| {
        let end = panic::catch_unwind(AssertUnwindSafe(|| {
            Worker::new(&workers_stages, &settings).work()
        }));
        if let Some(end) = end.transpose() {
            _ = finish.send(end);
        }
    });
    let end = finished.recv().expect("workers leave only once one of them has ended the run");
    let ordered = stages.stop();
    let (destination, table, totals) =
        end.unwrap_or_else(|payload| panic::resume_unwind(payload))?;
    Ok((destination, table, RunTotals { ordered, ..totals }))
}
