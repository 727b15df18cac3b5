//! Runs the `gemmx` binary as a user would.

mod arguments;
mod classic;
mod columns;
mod companions;
mod corpus;
mod counting;
mod damage;
mod efficiency;
mod exports;
mod flags;
mod inputs;
mod kernels;
mod limits;
mod manual;
mod output_file;
mod progress;
mod ranking;
mod shards;
mod streams;
mod support;
mod tidy;
