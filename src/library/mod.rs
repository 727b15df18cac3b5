//! The public interface of the crate, a thin layer over [`query`](crate::query). Every item here
//! must be kept in every later release, so structs are opaque and columns go by name.

mod cell;
mod error;
mod input;
mod query;
mod records;
mod rows;
mod value;

pub use cell::Cell;
pub use error::{Damage, Error, ErrorKind};
pub use input::Input;
pub use query::{Query, rows};
pub use records::{Record, Records, records};
pub use rows::{Row, Rows};
pub use value::Value;
