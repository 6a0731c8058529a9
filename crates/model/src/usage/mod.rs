//! Space and inodes by owner, from the targets' quota accounting.

mod reading;
mod report;

pub use self::reading::{Amount, FsUsage, Held, Owner, Reading, Sample, TargetUsage};
pub use self::report::{Gap, Grouping, Growth, Limit, LimitTable, Order, Quotas, Report, Row};
