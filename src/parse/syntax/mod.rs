//! The syntax that several formats share: command lines, argument lists and the spelling of values.

mod arguments;
mod command;
pub mod fields;
mod gap;
mod options;
pub mod positional;
pub mod value;

pub use arguments::{Arguments, is_ex};
pub use command::{Command, Ending, is_continued, is_never_logged, is_only_decoration};
pub use fields::{Field, field_named};
pub use gap::LogOrder;
