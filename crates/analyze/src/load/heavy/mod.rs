//! Remarks on load that is heavy or wasteful. They need a load that matters in itself as well as a
//! large share of it, and say nothing about harm.
//!
//! Totals by target come first. Cells are grouped only where the totals allow a remark.

mod bandwidth;
mod metadata;
mod small_requests;
mod uneven;

pub(super) use self::bandwidth::MuchBandwidth;
pub(super) use self::metadata::{ManyRequests, uncounted_lookups};
pub(super) use self::small_requests::SmallRequests;
pub(super) use self::uneven::UnevenLoad;
