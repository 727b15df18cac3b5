//! Analyses a table of kernels in dispatch order: finds those that can never run, finds the one
//! that serves each GEMM, and generates the C++ that chooses among them.

mod check;
mod dispatch;
mod divisors;
mod gemm;
mod row;
mod serving;
mod table;
#[cfg(test)]
mod tests;

pub use dispatch::DispatchSource;
pub use serving::Coverage;
pub use table::KernelTable;
