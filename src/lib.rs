//! gemmx turns very large GEMM logs into a table of their distinct problems.
//!
//! This library reads the same logs for a Rust program. A [`Query`] gives the rows that the command
//! would print, and [`records`] goes through the records of a log one by one. Columns, conditions
//! and sources are named as on the command line.
//!
//! ```
//! use gemmx::{Cell, Query, Transpose};
//!
//! let log = "testdata/transformer.log";
//! let heaviest = Query::new("shape,count")?.filter("a_type=f16_r")?.cover(60.0)?.run([log])?;
//! assert_eq!((heaviest.len(), heaviest.damage().count()), (2, 0));
//! for row in &heaviest {
//!     assert_eq!(row.cell("count")?, Some(Cell::Integer(6)));
//! }
//!
//! let first = gemmx::records(log)?.next().expect("the log has calls")?;
//! assert_eq!((first.m(), first.trans_a()), (2304, Some(Transpose::T)));
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```

#![cfg_attr(not(feature = "internals"), warn(missing_docs))]

mod analysis;
mod blocking;
mod cli;
mod companions;
#[cfg(any(test, feature = "internals"))]
mod fuzzing;
mod gemm;
mod input;
mod library;
mod output;
mod parse;
mod part;
mod pipeline;
mod query;
mod record;
mod tally;
#[cfg(test)]
mod testing;
mod text;
mod timeline;
mod vector;

pub use cli::main;
pub use gemm::Transpose;
pub use library::{
    Cell, Damage, Error, ErrorKind, Input, Query, Record, Records, Row, Rows, records,
};
pub use query::{Diagnostic, DiagnosticKind};

/// Private code, for the benchmarks and the fuzz targets. Any of it may change in any release.
#[cfg(feature = "internals")]
#[doc(hidden)]
pub mod internals {
    pub use crate::analysis::report::Report;
    pub use crate::analysis::step::StepOptions;
    pub use crate::companions::kernels::KernelTable;
    pub use crate::gemm::{Column, Gemm};
    pub use crate::input::Origin;
    pub use crate::output::{OutputFormat, TableFormat};
    pub use crate::parse::{ParseOptions, Scanner, Sink, last_cut};
    pub use crate::pipeline::{Destination, RunOptions, SerialWork, Warning, thread_time};
    pub use crate::query::{Request, Response, list};
    pub use crate::tally::Selection;

    pub mod fuzzing {
        pub use crate::fuzzing::*;
    }
}
