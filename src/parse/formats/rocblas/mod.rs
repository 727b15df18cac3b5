//! rocBLAS's bench and trace logs. Its profile and its results are [shared](super::shared) formats.

pub mod bench;
mod bench_options;
mod blend;
mod quirks;
#[cfg(test)]
mod tests;
pub mod trace;

pub use quirks::replace_scalar;
