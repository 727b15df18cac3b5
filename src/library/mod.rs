//! The public face of the crate. Every item here must be kept in every later release, so each is
//! opaque, and columns go by name.

mod records;
mod rows;
mod value;

pub use records::{Record, Records, records};
pub use rows::{Row, Rows, rows};
pub use value::Value;

/// The records that gave no call, because they were torn or malformed.
#[derive(Clone, Debug, Default)]
pub struct Damage {
    count: u64,
    messages: Vec<String>,
}

impl Damage {
    /// How many there were.
    pub fn count(&self) -> u64 {
        self.count
    }

    /// The place and cause of a few, and of any last value that was kept though it may be cut.
    /// The words are for people, and may change.
    pub fn messages(&self) -> &[String] {
        &self.messages
    }
}
