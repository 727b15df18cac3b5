//! The syntax that several formats share: command lines, argument lists and the spelling of values.

mod arguments;
mod command;
pub mod fields;
mod options;
pub mod positional;
pub mod value;

pub use arguments::{Arguments, is_ex};
pub use command::{Command, Ending, is_continued};
pub use fields::{Field, field_named};
