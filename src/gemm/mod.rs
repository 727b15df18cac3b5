//! The types that every stage shares: the record of one call, its columns, its cost on a GPU, and
//! the sources.

mod aiter;
mod attrs;
mod bucket;
mod call;
mod cell;
mod column;
mod cost;
mod counts;
mod detail;
mod devices;
mod dims;
mod estimate;
mod gpu;
mod gpu_flag;
mod gpus;
mod layout;
mod option_key;
mod options;
mod source;
mod symbol;
mod symbols;

pub use aiter::AiterFamily;
pub use attrs::{Attr, Attrs};
pub use bucket::{Bucket, Buckets};
pub use call::{Fp8, Gemm, NameField, Scalar, Transpose, Validity};
pub use cell::Cell;
pub use column::{COLUMNS, CallContext, Column, Content, RowValue, ValueType};
pub use cost::{Overflow, checked_product, to_f64};
pub use counts::CallCounts;
pub use detail::{AmdChip, SourceDetail, TunableopKey};
pub use devices::Devices;
pub use dims::{AbsentStyle, Dim, Dims, Int, StandIns};
pub use estimate::{Bound, Estimate, GOOD_ALIGNMENT_BYTES};
pub use gpu::{DeviceProperties, Gpu, Maker, Precision};
pub use option_key::OptionKey;
pub use options::{OptionValue, Options};
pub use source::{Library, Source, SourceKind, Sources, Timer};
pub use symbol::Symbol;
pub use symbols::{FileIndex, MAX_NAME_BYTES, MAX_NAMES, Symbols, is_name};
