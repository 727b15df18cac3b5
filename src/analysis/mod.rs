//! What the commands besides the filter work out. Nothing here knows of flags or exit statuses.

pub mod arguments;
pub mod diff;
pub mod efficiency;
pub mod flaw;
pub mod kernels;
pub mod report;
mod sheet;
pub mod tidy;
pub mod units;
