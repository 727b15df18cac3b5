//! Runs the `gemmx` binary as a user would.

mod arguments;
mod browser;
mod classic;
mod columns;
mod companions;
mod corpus;
mod counting;
mod damage;
mod diff;
mod efficiency;
mod exports;
mod flags;
mod inputs;
mod kernels;
mod limits;
mod manual;
mod output_file;
mod page;
mod progress;
mod ranking;
mod report;
mod shards;
mod streams;
mod support;
mod tidy;
mod timings;
