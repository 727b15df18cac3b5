//! The commands that read something other than a GEMM log. Flags and exit statuses are in `cli`.

pub mod arguments;
mod csv_reader;
pub mod efficiency;
pub mod error;
pub mod kernels;
pub mod tidy;
