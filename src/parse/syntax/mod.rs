//! The syntax that several formats share: command lines, argument lists and the spelling of values.

pub mod arguments;
pub mod command;
pub mod fields;
mod options;
pub mod positional;
pub mod value;
