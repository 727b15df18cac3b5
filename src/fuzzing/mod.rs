//! What must hold of any bytes at all. Each check panics where it does not.
//!
//! The fuzz targets in `tests/fuzz` call these checks, and the tests replay the inputs that were kept.

mod chunks;
mod companions;
mod parts;
mod records;
#[cfg(test)]
mod tests;
mod writing;

pub use companions::{arguments, tables};
#[cfg(test)]
pub use parts::merged_rows;
pub use parts::part;
pub use records::{csv, logs};
