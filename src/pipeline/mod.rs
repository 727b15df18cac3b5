//! Runs the inputs through a pool of workers, and keeps the rows in input order.
//!
//! ```text
//! read  ->  parse  ->  tally  ->  render  ->  write
//! ordered   parallel   ordered    parallel    ordered
//! ```

mod batch;
mod schedule;
#[cfg(test)]
mod tests;
mod writer;

use std::io;
use std::num::NonZeroUsize;
use std::panic::{self, AssertUnwindSafe};
use std::sync::{Arc, mpsc};

use batch::Batch;
use schedule::{Schedule, Turn};
use writer::Writer;
pub use writer::{Destination, Notice, Place, Totals};

use crate::input::{Buffer, BytesRead, Chunking, Inputs, Origin};
use crate::output::csv;
use crate::parse::{self, Scanner};
use crate::tally::{Full, Grouping, Tally};

/// More workers than any machine can keep busy would only cost memory.
const MAX_THREADS: usize = 256;

#[derive(Clone)]
pub struct Settings {
    pub threads: usize,
    pub chunking: Chunking,
    pub grouping: Grouping,
    /// The most distinct rows to hold.
    pub max_rows: u64,
    pub bytes_read: BytesRead,
}

impl Settings {
    pub fn new(threads: NonZeroUsize, maps_files: bool, grouping: Grouping) -> Self {
        let threads = threads.get().min(MAX_THREADS);
        // Large windows take fewer system calls, but every worker has one resident.
        let window_bytes = ((32 << 20) / threads.next_power_of_two()).clamp(512 << 10, 4 << 20);
        let chunking = Chunking {
            window_bytes: maps_files.then_some(window_bytes),
            read_bytes: window_bytes.min(1 << 20),
            find_cut: parse::last_cut,
        };
        Self { threads, chunking, grouping, max_rows: u64::MAX, bytes_read: BytesRead::default() }
    }
}

/// Why a run ended before its inputs did.
#[derive(Debug)]
pub enum Halt {
    Threads(rayon::ThreadPoolBuildError),
    Full(Full),
    Write(io::Error),
}

type Stages<D> = Schedule<Inputs, Tally, Writer<D>, Batch>;

/// Reads every input, and gives the destination back.
///
/// It returns as soon as the run halts, without waiting for a worker that is blocked on a pipe.
pub fn run<D: Destination>(
    origins: Vec<Origin>,
    settings: Settings,
    destination: D,
) -> Result<(D, Totals), Halt> {
    let Settings { threads, chunking, grouping, max_rows, bytes_read } = settings;
    let pool =
        rayon::ThreadPoolBuilder::new().num_threads(threads).build().map_err(Halt::Threads)?;
    let stages = Arc::new(Schedule::new(
        Inputs::new(origins, chunking, bytes_read),
        Tally::new(&grouping, max_rows).map_err(Halt::Full)?,
        Writer::new(destination),
        (0..2 * threads + 2).map(|_| Batch::default()).collect(),
    ));
    let (finish, finished) = mpsc::channel();
    let workers_stages = Arc::clone(&stages);
    pool.spawn_broadcast(move |_| {
        let end = panic::catch_unwind(AssertUnwindSafe(|| work(&workers_stages, &grouping)));
        if let Some(end) = end.transpose() {
            _ = finish.send(end);
        }
    });
    let end = finished.recv().expect("workers leave only once one of them has ended the run");
    stages.stop();
    end.unwrap_or_else(|payload| panic::resume_unwind(payload)).map(Writer::finish)
}

/// One worker's life. The worker that ends the run returns how it ended.
fn work<D: Destination>(
    stages: &Stages<D>,
    grouping: &Grouping,
) -> Option<Result<Writer<D>, Halt>> {
    let mut scanner = Scanner::default();
    let mut buffer = Buffer::default();
    let mut rows = csv::Rows::default();
    loop {
        match stages.next_turn()? {
            Turn::Read(mut inputs, number, mut batch) => {
                let piece = inputs.next_piece(&mut buffer);
                if piece.is_some() {
                    stages.return_reader(inputs);
                }
                batch.parse(piece, &mut scanner, grouping);
                stages.queue_for_tally(number, batch);
            }
            Turn::Tally(mut tally, number, mut batch) => {
                match tally.add(&mut batch.calls) {
                    Ok(()) => stages.return_tally(tally),
                    Err(full) => batch.halt = Some(Halt::Full(full)),
                }
                batch.render(&mut rows, grouping);
                stages.queue_for_writer(number, batch);
            }
            Turn::Write(mut writer, mut batch) => {
                let Some(origin) = batch.origin.take() else { return Some(Ok(writer)) };
                if let Err(halt) = writer.write(origin, &mut batch) {
                    return Some(Err(halt));
                }
                stages.return_writer(writer, batch);
            }
        }
    }
}
