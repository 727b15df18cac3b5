//! What the unit tests share: ways to run a log, and generated logs.

mod logs;
mod runs;

pub use logs::*;
pub use runs::*;
