//! Servers under a known load.
//!
//! A [`Cluster`] is a pure function of its [`Spec`] and the time. Times are seconds since the
//! story began; its jobs were running before that, so a negative time is as good as any.

mod brw_stats;
mod builder;
mod client;
mod cluster;
mod event;
mod flow;
mod get_param;
mod job_stats;
mod large;
mod op;
mod pattern;
mod scenario;
mod services;
mod spec;
mod stats;
mod status;
mod stories;
mod tally;
#[cfg(test)]
mod tests;
mod truth;

pub use cluster::{Client, Cluster, Culprit, Job, Role, Server, Target, User};
pub use event::{Event, Reach};
pub use get_param::Exit;
pub use op::Op;
pub use scenario::Scenario;
pub use spec::{JobIds, Size, Spec, Version};
pub use truth::Traffic;
