//! The commands that read something other than a GEMM log. None knows of flags or exit statuses.

pub mod arguments;
mod csv_reader;
pub mod efficiency;
pub mod error;
pub mod kernels;
pub mod tidy;
