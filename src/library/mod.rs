//! The public interface of the crate, a thin layer over [`query`](crate::query). Structs are
//! opaque and columns go by name, so that later releases can add to both.

mod cell;
mod error;
mod input;
mod query;
mod records;
mod rows;

pub use cell::Cell;
pub use error::{Damage, Error, ErrorKind};
pub use input::Input;
pub use query::Query;
pub use records::{Record, Records, records};
pub use rows::{Row, Rows};
