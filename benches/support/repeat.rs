//! Times a function inside the benchmark's own process.

#[path = "cases.rs"]
mod cases;

use std::hint::black_box;
use std::time::Instant;

pub use cases::is_chosen;

const RUNS: usize = 21;

pub fn median_seconds<T>(mut work: impl FnMut() -> T) -> f64 {
    let time = |_| {
        let started = Instant::now();
        black_box(work());
        started.elapsed().as_secs_f64()
    };
    cases::median((0..RUNS).map(time).collect())
}
