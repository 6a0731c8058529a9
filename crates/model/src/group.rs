//! Sums of job ids. Where there are too many ids to keep, the small ones are added up by what they
//! have in common, so that totals by user, account and program stay exact.

use std::sync::Arc;

/// How much is known about whose traffic a cell holds. Each level includes those before it.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Detail {
    #[default]
    Nothing,
    /// The user and the account.
    User,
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
    pub detail: Detail,
    pub job: Option<Arc<str>>,
    pub program: Option<Arc<str>>,
    pub account: Option<Arc<str>>,
    pub uid: Option<Arc<str>>,
    pub uid_from_scheduler: bool,
    /// The same traffic is also in [`crate::traffic::Traffic::folded`], with more detail about who
    /// made it but without its target.
    pub is_folded: bool,
}
