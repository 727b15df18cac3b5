//! The Chrome traces of PyTorch's profiler, read into a [timeline](crate::timeline).
//!
//! An operator and its kernels may be the whole file apart, so reading has two steps. The workers
//! turn each chunk into the events that matter, in parallel. The [`TraceReader`] takes those in
//! order, and passes on what the timeline makes of them when the trace has ended.

mod arguments;
mod boundaries;
mod chunk;
mod events;
mod experts;
mod fields;
mod json;
mod labels;
mod numbers;
mod object;
mod open_trace;
mod operator_gemm;
mod operators;
mod product;
mod reader;
mod roles;
mod signature;
mod spelling;
mod template;
#[cfg(test)]
mod tests;
mod transformer_engine;

pub use boundaries::{first_chunk_cut, is_trace};
pub use reader::TraceReader;

use crate::text::units::grouped;

const MAX_NESTING: usize = 1000;
const MAX_EVENT_BYTES: usize = 16 << 20;
/// These three limit what waits in memory until a trace ends. A trace that reaches one has tens of
/// gigabytes. The tests have limits that they can reach.
const MAX_GEMM_OPERATORS: usize = if cfg!(test) { 2000 } else { 2_000_000 };
const MAX_EVENTS: usize = if cfg!(test) { 10_000 } else { 200_000_000 };
const MAX_LABEL_BYTES: usize = if cfg!(test) { 2 << 20 } else { 256 << 20 };

/// A limit that a trace has passed. The rest of its input is not read.
#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
pub enum Limit {
    #[error("the trace's JSON is nested more than {MAX_NESTING} levels deep")]
    Nesting,
    #[error("an event of the trace, or its metadata, is longer than {} MiB", MAX_EVENT_BYTES >> 20)]
    EventSize,
    #[error("the trace has more than {} GEMM operators; record fewer steps", grouped(MAX_GEMM_OPERATORS as u64))]
    GemmOperators,
    #[error("the trace has more than {} operators, launches and kernels; record fewer steps", grouped(MAX_EVENTS as u64))]
    Events,
    #[error("the trace's distinct names take more than {} MiB", MAX_LABEL_BYTES >> 20)]
    Names,
}
