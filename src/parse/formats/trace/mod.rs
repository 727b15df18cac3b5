//! The Chrome traces of PyTorch's profiler. A call is a GEMM operator, with its kernels' time.
//!
//! An operator and its kernels may be the whole file apart, so reading has two steps. The workers
//! turn each chunk into the few events that matter, in parallel. The [`TraceReader`]
//! takes those in order, joins kernels to operators, and gives the calls when the trace has ended.

mod arguments;
mod boundaries;
mod calls;
mod chunk;
mod events;
mod join;
mod json;
mod kernels;
mod object;
mod operators;
mod product;
mod reader;
#[cfg(test)]
mod tests;

pub use boundaries::{first_chunk_cut, is_trace};
pub use reader::TraceReader;

use crate::text::units::grouped;

const MAX_NESTING: usize = 1000;
const MAX_EVENT_BYTES: usize = 16 << 20;
/// Each waits in memory until its trace ends. A trace with this many has tens of gigabytes.
const MAX_OPERATORS: usize = 2_000_000;

/// A limit that a trace has passed. The rest of its input is not read.
#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
pub enum Limit {
    #[error("the trace's JSON is nested more than {MAX_NESTING} levels deep")]
    Nesting,
    #[error("an event of the trace, or its metadata, is longer than {} MiB", MAX_EVENT_BYTES >> 20)]
    EventSize,
    #[error("the trace has more than {} GEMM operators; record fewer steps", grouped(MAX_OPERATORS as u64))]
    Operators,
}
