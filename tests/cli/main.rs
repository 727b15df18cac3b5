//! Runs the `gemmx` binary as a user would.

mod classic;
mod corpus;
mod flags;
mod streams;
mod support;
