//! Runs the inputs through a pool of workers, and keeps the rows in input order.
//!
//! ```text
//! read  ->  parse  ->  tally  ->  render  ->  write
//! ordered   parallel   ordered    parallel    ordered
//! ```

mod batch;
mod options;
mod pool;
mod read_ahead;
mod reader;
mod router;
mod run_reader;
mod schedule;
mod stage_times;
#[cfg(test)]
mod tests;
mod warning;
mod worker;
mod writer;

pub use options::{DEFAULT_MAX_ROWS, RunError, RunOptions};
pub use pool::start_pool;
pub use reader::ReadStage;
pub use router::Router;
pub use warning::{Location, Locator, Position, Warning};
pub use worker::run;
pub use writer::{Destination, RunTotals};

#[cfg(any(test, feature = "internals"))]
pub use router::Routed;
#[cfg(feature = "internals")]
pub use stage_times::{SerialWork, thread_time};
