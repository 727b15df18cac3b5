//! aiter's log lines and tables. All describe the row-major product Y[M,N] = X[M,K] · W[N,K]ᵀ.

pub mod log;
mod problem;
mod table;

pub use problem::assume_linear_layer;
pub use table::AiterColumns;
