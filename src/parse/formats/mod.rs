//! The parser of each format, grouped by the library that writes it.

mod cublas;
mod hipblaslt;
mod mkl;
pub mod part;
mod rocblas;
mod shared;
pub mod table;
#[cfg(test)]
mod tests;
pub mod trace;
mod tunableop;

use super::LogFormat;

/// The formats that are recognised record by record. Tables and traces are recognised by their start.
pub const FORMATS: &[LogFormat] = &[
    rocblas::bench::FORMAT,
    rocblas::trace::FORMAT,
    hipblaslt::FORMAT,
    shared::profile::FORMAT,
    shared::results::FORMAT,
    shared::lt_trace::FORMAT,
    cublas::FORMAT,
    mkl::FORMAT,
    tunableop::FORMAT,
    trace::MISPLACED,
];
