//! A table of kernels in dispatch order: which can never run, which serves a GEMM, and the C++ that
//! chooses among them.

mod check;
mod dispatch;
mod divisors;
mod gemm;
mod serving;
mod table;
#[cfg(test)]
mod tests;

pub use dispatch::DispatchSource;
pub use serving::Coverage;
pub use table::KernelTable;
