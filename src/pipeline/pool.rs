//! Starts a run's threads: as many as it wants, or as many as the process's limits allow.

use std::thread::{self, JoinHandle};
use std::time::Duration;

use memmap2::MmapOptions;
use rayon::{ThreadPool, ThreadPoolBuilder};

use super::RunError;

/// The address space to find for each worker: its stack, its buffers, the 64 MiB that glibc reserves
/// for each thread's heap, and as much again for rows.
const BYTES_PER_WORKER: usize = 192 << 20;
/// A thread that starts with less than its stacks need aborts the process.
const LEAST_BYTES: usize = 4 << 20;
/// A thread that has been joined still counts towards `ulimit -u` for a moment.
const EXIT_TIME: Duration = Duration::from_millis(20);

pub fn start_pool(wanted: usize) -> Result<ThreadPool, RunError> {
    let reserve = |bytes| MmapOptions::new().len(bytes).no_reserve_swap().map_anon().map(drop);
    let mut threads = wanted;
    while threads > 1 && reserve(threads.saturating_mul(BYTES_PER_WORKER)).is_err() {
        threads /= 2;
    }
    reserve(LEAST_BYTES).map_err(RunError::Threads)?;
    loop {
        let mut started: Vec<JoinHandle<()>> = Vec::new();
        let pool = ThreadPoolBuilder::new().num_threads(threads).spawn_handler(|worker| {
            started.push(thread::Builder::new().spawn(|| worker.run())?);
            Ok(())
        });
        match pool.build() {
            Ok(pool) => return Ok(pool),
            Err(error) if threads == 1 => {
                return Err(RunError::Threads(std::io::Error::other(error)));
            }
            // Half of what the limit allows leaves room for the user's other processes.
            Err(_) => threads = (started.len() / 2).max(1),
        }
        started.into_iter().for_each(|thread| _ = thread.join());
        thread::sleep(EXIT_TIME);
    }
}
