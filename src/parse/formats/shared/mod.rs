//! The formats that hipBLASLt has in common with cuBLASLt or with rocBLAS.

pub mod lt_trace;
pub mod profile;
pub mod results;
pub mod results_table;
