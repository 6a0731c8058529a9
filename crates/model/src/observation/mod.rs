//! The one result type of rules, log analysis, doctor's checks and outlier detection.
//!
//! An observation is plain data: ids and measured values. The `output` crate turns it into
//! sentences. Recordings store it with the names that serde derives here, so add variants and
//! optional fields freely, but never rename or remove one.

mod collection;
mod coverage;
mod culprit;
mod detail;
mod doctor;
mod evidence;
mod failure;
mod harm;
mod importance;
mod kind;
mod layout;
mod load;
mod log;
mod node;
mod record;
mod recorded;
mod rule;
mod severity;
mod status;
pub mod stored;

pub use self::collection::CollectionEvidence;
pub use self::coverage::*;
pub use self::culprit::Culprit;
pub use self::detail::*;
pub use self::doctor::*;
pub use self::evidence::{Advice, Evidence};
pub use self::failure::*;
pub use self::harm::*;
pub use self::importance::sort_by_importance;
pub use self::kind::ObservationKind;
pub use self::layout::*;
pub use self::load::*;
pub use self::log::*;
pub use self::node::*;
pub use self::record::{Observation, RuleResults};
pub use self::recorded::{RecordedAdvice, RecordedEvidence};
pub use self::rule::Rule;
pub use self::severity::Severity;
pub use self::status::*;
