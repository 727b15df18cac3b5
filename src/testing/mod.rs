//! What the unit tests share: ways to run a log, and generated logs and traces.

mod logs;
mod runs;
mod traces;

pub use logs::*;
pub use runs::*;
pub use traces::*;
