//! Sums of job ids. Where there are too many ids to keep, the small ones are added up by what they
//! have in common, so that totals by user, account and program stay exact.

use std::sync::Arc;

/// How much is known about whose traffic a cell holds. Each level includes those before it.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum DetailLevel {
    /// The owner is unknown.
    #[default]
    Nothing,
    /// The user and the account.
    User,
    /// The name of the executable.
    Program,
    /// The job, but not its node.
    Job,
    /// The whole job id or NID. No group has this level.
    Id,
}

/// What the summed job ids have in common. A field within `detail` is `None` if the ids and the
/// scheduler did not give it.
#[derive(Debug, Clone, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Group {
    /// The level up to which the other fields are filled in.
    pub detail: DetailLevel,
    /// The job part of the job ids.
    pub job: Option<Arc<str>>,
    /// The name of the executable.
    pub program: Option<Arc<str>>,
    /// The scheduler account that the jobs run under.
    pub account: Option<Arc<str>>,
    /// The user's numeric id.
    pub uid: Option<Arc<str>>,
    /// Whether `uid` came from the scheduler rather than from the job ids.
    pub uid_from_scheduler: bool,
    /// The same traffic is also in [`crate::traffic::Traffic::folded`], with more detail about who
    /// made it but without its target.
    pub is_folded: bool,
}
