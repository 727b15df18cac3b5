//! Runs the `gemmx` binary as a user would.

mod classic;
mod corpus;
mod damage;
mod flags;
mod inputs;
mod limits;
mod output_file;
mod progress;
mod streams;
mod support;
