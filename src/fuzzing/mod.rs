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
pub use parts::part;
pub use records::{csv, logs};

fn checksum(bytes: &[u8]) -> u32 {
    let mut checksum = flate2::Crc::new();
    checksum.update(bytes);
    checksum.sum()
}
