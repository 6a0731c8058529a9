//! Sums of job ids. Where there are too many ids to keep, the small ones are added up by what they
//! have in common, so that totals by user, account and program stay exact.

use std::sync::Arc;

use foldhash::HashSet;

use crate::frame::{Frame, JobStats};
use crate::names::{Names, Placement};
use crate::query::Key;
use crate::slice::{LOOPBACK_NID, Who};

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
    /// The same traffic is also in [`crate::frame::Traffic::folded`], with more detail about who
    /// made it but without its target.
    pub is_folded: bool,
}

impl Who {
    /// Whether the cell repeats traffic that is in [`crate::frame::Traffic::folded`].
    pub fn is_folded(&self) -> bool {
        match self {
            Self::Folded => true,
            Self::Group(group) => group.is_folded,
            _ => false,
        }
    }

    /// `None` for cells that must stay apart: `0@lo` is a different machine on each server, and
    /// the untagged cell is an estimate.
    pub fn detail(&self) -> Option<Detail> {
        match self {
            Self::Client(nid) if &**nid == LOOPBACK_NID => None,
            Self::Untagged => None,
            Self::Client(_) | Self::Job(_) => Some(Detail::Id),
            Self::Group(group) => Some(group.detail),
            Self::Folded => Some(Detail::Nothing),
        }
    }

    /// Whether the cell is a sum over several values of `key`.
    pub fn has_lost(&self, key: Key) -> bool {
        let needed = match key {
            Key::User | Key::Account => Detail::User,
            Key::Program => Detail::Program,
            Key::Job => Detail::Job,
            _ if key.is_who() => Detail::Id,
            _ => Detail::Nothing,
        };
        self.detail().is_some_and(|detail| detail < needed)
    }
}

/// Finds the group of a cell. Equal groups share their memory.
pub struct Grouping<'a> {
    names: &'a Names,
    /// Only where jobs are inferred from the nodes that they run on.
    placement: Option<Placement<'a>>,
    known: HashSet<Arc<Group>>,
}

impl<'a> Grouping<'a> {
    pub fn new(names: &'a Names) -> Self {
        Self {
            names,
            placement: None,
            known: HashSet::default(),
        }
    }

    /// Without job statistics, clients are grouped by the job that runs on them.
    pub fn of(frame: &'a Frame) -> Self {
        let by_nodes = frame.job_stats != JobStats::On && frame.names.has_running_jobs();
        Self {
            placement: by_nodes.then(|| Placement::new(&frame.names)),
            ..Self::new(&frame.names)
        }
    }

    /// The job part of an id that has other parts too, such as a host.
    pub(crate) fn job_part<'w>(&self, who: &'w Who) -> Option<&'w str> {
        match who {
            Who::Job(id) => crate::jobid::split(id, &self.names.jobid_formats)
                .job
                .filter(|job| job.len() < id.len()),
            _ => None,
        }
    }

    /// The group that is one level less detailed than `who`.
    pub(crate) fn coarser(&mut self, who: &Who, is_folded: bool) -> Who {
        let detail = match who.detail() {
            Some(Detail::Id) if self.job_part(who).is_some() => Detail::Job,
            Some(Detail::Id | Detail::Job) => Detail::Program,
            Some(Detail::Program) => Detail::User,
            _ => Detail::Nothing,
        };
        self.group(who, detail, is_folded)
    }

    /// The group of `who`, with at most this much detail.
    pub(crate) fn group(&mut self, who: &Who, most: Detail, is_folded: bool) -> Who {
        let mut group = match who {
            Who::Job(id) => self.of_job(id),
            Who::Client(nid) => match self.placement.as_ref().map(|it| it.jobs_on(nid)) {
                Some([job]) => self.of_job(job),
                _ => Group::default(),
            },
            Who::Group(group) => Group::clone(group),
            Who::Untagged | Who::Folded => Group::default(),
        };
        group.detail = group.detail.min(most);
        group.is_folded = is_folded;
        match group.detail {
            Detail::Nothing if is_folded => return Who::Folded,
            Detail::Nothing => group = Group::default(),
            Detail::User => (group.job, group.program) = (None, None),
            Detail::Program => group.job = None,
            Detail::Job | Detail::Id => {}
        }
        let known = self.known.get(&group).cloned();
        Who::Group(known.unwrap_or_else(|| {
            let group = Arc::new(group);
            self.known.insert(group.clone());
            group
        }))
    }

    fn of_job(&self, id: &str) -> Group {
        let owner = self.names.owner(id);
        let account = owner.scheduled.and_then(|job| job.account.as_deref());
        Group {
            detail: Detail::Job,
            job: Some(owner.job.into()),
            program: owner.parts.program.map(Arc::from),
            account: account.map(Arc::from),
            uid: owner.uid.map(Arc::from),
            uid_from_scheduler: owner.uid.is_some() && owner.parts.uid.is_none(),
            is_folded: false,
        }
    }
}

impl Frame {
    /// Removes all that was looked up, including what groups took from the scheduler.
    pub fn forget_names(&mut self) {
        self.names = Arc::new(Names {
            jobid_formats: self.names.jobid_formats.clone(),
            ..Names::default()
        });
        let without_names = |who: &Who| match who {
            Who::Group(group) if group.uid_from_scheduler || group.account.is_some() => {
                Some(Who::Group(Arc::new(Group {
                    account: None,
                    uid: group.uid.clone().filter(|_| !group.uid_from_scheduler),
                    uid_from_scheduler: false,
                    ..Group::clone(group)
                })))
            }
            _ => None,
        };
        self.jobs = self.jobs.renamed(without_names);
        // A client's job is known from the scheduler alone.
        let is_group = |who: &Who| matches!(who, Who::Group(group) if group.is_folded);
        self.clients = self
            .clients
            .renamed(|who| is_group(who).then_some(Who::Folded));
    }
}
