//! gemmx turns very large GEMM logs into a table of their distinct problems.
//!
//! This library reads the same logs for a Rust program: [`records`] gives each record of one log, and
//! [`rows`] the distinct problems of many. Columns are named as on the command line.
//!
//! ```
//! # fn main() -> std::io::Result<()> {
//! let log = "testdata/transformer.log";
//!
//! let first = gemmx::records(log)?.next().expect("the log has calls")?;
//! assert_eq!(first.get("M").and_then(|m| m.as_integer()), Some(2304));
//!
//! let table = gemmx::rows([log], "shape,count")?;
//! assert_eq!(table.damage().count(), 0);
//! let calls = table.iter().filter_map(|row| row.get("count")?.as_integer());
//! assert_eq!((table.iter().count(), calls.sum::<i128>()), (7, 38));
//! # Ok(())
//! # }
//! ```

#![cfg_attr(not(feature = "internals"), warn(missing_docs))]

mod analysis;
mod cli;
mod companions;
#[cfg(any(test, feature = "internals"))]
mod fuzzing;
mod gemm;
mod input;
mod library;
mod output;
mod parse;
mod pipeline;
mod query;
mod tally;
#[cfg(test)]
mod testing;
mod text;
mod vector;

pub use cli::main;
pub use library::{Damage, Record, Records, Row, Rows, Value, records, rows};

/// Private code, for the benchmarks and the fuzz targets. Any of it may change in any release.
#[cfg(feature = "internals")]
#[doc(hidden)]
pub mod internals {
    pub use crate::companions::kernels::KernelTable;
    pub use crate::gemm::{Column, Gemm};
    pub use crate::input::Origin;
    pub use crate::parse::{ParseOptions, Scanner, Sink, last_cut};
    pub use crate::pipeline::{Destination, Settings, Warning, run};
    pub use crate::tally::Selection;

    pub mod fuzzing {
        pub use crate::fuzzing::*;
    }
}
