//! Who a cell's traffic belongs to: the join between clients, job ids and the scheduler.

use std::cell::LazyCell;
use std::sync::Arc;

use super::definition::Query;
use super::key::Key;
use crate::delta::Who;
use crate::frame::{Frame, JobStats};
use crate::names::{Names, Placement};
use crate::traffic::Origin;

#[derive(Debug, Clone, Copy, Default)]
pub(super) struct Identity<'a> {
    /// The cell's NID or job id, which a row with that key shares.
    pub id: Option<&'a Arc<str>>,
    pub client: Option<&'a str>,
    pub mount: Option<&'a str>,
    pub pod: Option<&'a str>,
    pub namespace: Option<&'a str>,
    pub job: Option<&'a str>,
    pub jobid: Option<&'a str>,
    pub user: Option<&'a str>,
    pub program: Option<&'a str>,
    pub account: Option<&'a str>,
    /// A sum over several values of a key that rows are grouped by.
    pub summed: bool,
    /// A node with several jobs.
    pub shared: bool,
}

impl<'a> Identity<'a> {
    pub fn get(&self, key: Key) -> Option<&'a str> {
        match key {
            Key::Client => self.client,
            Key::Mount => self.mount,
            Key::Pod => self.pod,
            Key::Namespace => self.namespace,
            Key::Job => self.job,
            Key::JobId => self.jobid,
            Key::User => self.user,
            Key::Program => self.program,
            Key::Account => self.account,
            Key::Target | Key::Server | Key::Fs | Key::Op => None,
        }
    }
}

/// Clients and jobs count the same traffic, so a query reads one of them and never both.
pub(super) fn origin(frame: &Frame, query: &Query) -> Origin {
    if !query.uses(Key::is_of_job) {
        return Origin::Clients;
    }
    let ids_name_hosts = || {
        let cells = frame
            .jobs
            .deltas
            .iter()
            .flat_map(|entry| &entry.delta.cells);
        let folded = frame.jobs.folded.iter().map(|folded| &folded.who);
        cells
            .map(|cell| &cell.who)
            .chain(folded)
            .any(|who| matches!(who, Who::Job(id) if frame.names.owner(id).parts.host.is_some()))
    };
    let needs_ids = query.uses(|key| matches!(key, Key::JobId | Key::Program));
    let ids_are_enough = frame.job_stats == JobStats::On
        && (!query.uses(|key| key == Key::Client) || ids_name_hosts());
    if !needs_ids && !ids_are_enough && frame.names.has_running_jobs() {
        Origin::Scheduler
    } else if frame.job_stats == JobStats::Unread {
        Origin::Clients
    } else {
        Origin::JobStats
    }
}

pub(super) struct Resolver<'a> {
    names: &'a Names,
    placement: LazyCell<Placement<'a>, Box<dyn FnOnce() -> Placement<'a> + 'a>>,
    wants_client: bool,
    wants_job: bool,
}

impl<'a> Resolver<'a> {
    pub fn new(names: &'a Names, query: &Query) -> Self {
        Self {
            names,
            placement: LazyCell::new(Box::new(|| Placement::new(names))),
            wants_client: query.uses(|key| key == Key::Client),
            wants_job: query.uses(Key::is_of_job),
        }
    }

    pub fn identify(&self, who: &'a Who) -> Identity<'a> {
        match who {
            Who::Client(nid) => self.client(nid),
            Who::Job(id) => self.job(id),
            Who::Group(group) => Identity {
                job: group.job.as_deref(),
                user: group.uid.as_deref(),
                program: group.program.as_deref(),
                account: group.account.as_deref(),
                ..Identity::default()
            },
            Who::Untagged | Who::Folded => Identity::default(),
        }
    }

    pub fn client(&self, nid: &'a str) -> Identity<'a> {
        let mut identity = Identity {
            client: Some(nid),
            ..Identity::default()
        };
        if self.wants_job && !self.names.jobs.is_empty() {
            match self.placement.jobs_on(nid) {
                [] => {}
                [job] => {
                    identity.job = Some(job);
                    let scheduled = self.names.jobs.get(*job);
                    identity.user = scheduled.and_then(|job| job.uid.as_deref());
                    identity.account = scheduled.and_then(|job| job.account.as_deref());
                }
                _ => identity.shared = true,
            }
        }
        identity
    }

    fn job(&self, id: &'a str) -> Identity<'a> {
        let owner = self.names.owner(id);
        let only_node = owner.scheduled.and_then(|job| match job.nodes.as_slice() {
            [node] => Some(node.as_ref()),
            _ => None,
        });
        let node = owner.parts.host.or(only_node).filter(|_| self.wants_client);
        Identity {
            client: node.map(|node| self.placement.nid_of(node).unwrap_or(node)),
            id: None,
            mount: None,
            pod: None,
            namespace: None,
            job: Some(owner.job),
            jobid: Some(id),
            user: owner.uid,
            program: owner.parts.program,
            account: owner.scheduled.and_then(|job| job.account.as_deref()),
            summed: false,
            shared: false,
        }
    }

    /// Whether the client counters of a job's nodes show all of its traffic, and no other job's.
    pub fn owns_its_nodes(&self, job: Option<&str>) -> bool {
        let nodes = job
            .and_then(|job| self.names.jobs.get(job))
            .map_or(&[][..], |job| &job.nodes);
        !nodes.is_empty() && nodes.iter().all(|node| self.placement.is_exclusive(node))
    }
}
