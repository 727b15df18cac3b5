//! gemmx turns very large GEMM logs into a table of their distinct problems.
//!
//! This library is the `gemmx` command; [`main`] is its only public item.

#![cfg_attr(not(feature = "internals"), warn(missing_docs))]

mod analysis;
mod cli;
#[cfg(any(test, feature = "internals"))]
mod fuzzing;
mod gemm;
mod input;
mod output;
mod parse;
mod part;
mod pipeline;
mod tally;
#[cfg(test)]
mod testing;
mod vector;

pub use cli::main;

/// Private code, for the benchmarks and the fuzz targets. Any of it may change in any release.
#[cfg(feature = "internals")]
#[doc(hidden)]
pub mod internals {
    pub use crate::analysis::kernels::KernelTable;
    pub use crate::gemm::{Column, Gemm};
    pub use crate::input::Origin;
    pub use crate::parse::{Rules, Scanner, Sink, last_cut};
    pub use crate::pipeline::{Destination, Notice, Settings, run};
    pub use crate::tally::Query;

    pub mod fuzzing {
        pub use crate::fuzzing::*;
    }
}
