//! Merges names over many frames. The latest name wins. A job keeps its nodes only if it had them
//! for the whole period.

use std::sync::Arc;

use foldhash::{HashMap, HashSet};

use crate::delta::{Cell, Who};
use crate::frame::{Frame, JobStats};
use crate::jobid;
use crate::names::{Job, Names, Placement, short_name};
use crate::traffic::{Folded, FrameDelta, Traffic};

/// After this many new jobs, the names of those that were summed are dropped.
const JOBS_BETWEEN_CLEANUPS: usize = if cfg!(test) { 100 } else { 50_000 };

#[derive(Default)]
pub(super) struct Naming {
    names: Names,
    /// Jobs that had the same nodes in every frame, and never shared one with a job that changed.
    steady: HashSet<Arc<str>>,
    jobs_after_cleanup: usize,
}

impl Naming {
    pub fn names(&self) -> &Names {
        &self.names
    }

    /// The job numbers that now belong to another user or account.
    pub fn reused<'a>(&self, names: &'a Names) -> HashSet<&'a str> {
        let is_reused = |(id, job): &(&Arc<str>, &Arc<Job>)| {
            self.names.jobs.get(*id).is_some_and(|before| {
                (before.uid.is_some() && before.uid != job.uid)
                    || (before.account.is_some() && before.account != job.account)
            })
        };
        let reused = names.jobs.iter().filter(is_reused);
        reused.map(|(id, _)| &**id).collect()
    }

    /// Periodically drops the jobs that are neither in `whos` nor in the `latest` names.
    pub fn clean_up<'a>(&mut self, whos: impl Iterator<Item = &'a Who>, latest: &Names) {
        if self.names.jobs.len() < self.jobs_after_cleanup + JOBS_BETWEEN_CLEANUPS {
            return;
        }
        let Names {
            jobs,
            jobid_formats,
            ..
        } = &mut self.names;
        let job = |who: &'a Who| match who {
            Who::Job(id) => Some(jobid::split(id, jobid_formats).job.unwrap_or(id)),
            Who::Group(group) => group.job.as_deref(),
            _ => None,
        };
        let used: HashSet<&str> = whos.filter_map(job).collect();
        jobs.retain(|id, _| used.contains(&**id) || latest.jobs.contains_key(id));
        self.jobs_after_cleanup = jobs.len();
    }

    pub fn add(&mut self, names: &Names, is_first: bool) {
        if is_first {
            self.names = names.clone();
            self.steady = names.jobs.keys().cloned().collect();
            return;
        }
        let known = &mut self.names;
        let is_unchanged = |id: &Arc<str>| {
            let both = names.jobs.get(id).zip(known.jobs.get(id));
            both.is_some_and(|(now, before)| now.nodes == before.nodes && now.uid == before.uid)
        };
        let ids = self.steady.iter().chain(names.jobs.keys());
        let changed = ids.filter(|id| !(self.steady.contains(*id) && is_unchanged(id)));
        let versions = changed.flat_map(|id| {
            let before = known.jobs.get(id).filter(|_| self.steady.contains(id));
            names.jobs.get(id).into_iter().chain(before)
        });
        let reassigned_nodes: HashSet<&str> = versions
            .flat_map(|job| &job.nodes)
            .map(|node| short_name(node))
            .collect();
        self.steady.retain(|id| {
            let mut nodes = names.jobs.get(id).into_iter().flat_map(|job| &job.nodes);
            is_unchanged(id) && nodes.all(|node| !reassigned_nodes.contains(short_name(node)))
        });

        known.jobid_formats.clone_from(&names.jobid_formats);
        known.hosts.extend(names.hosts.clone());
        known.users.extend(names.users.clone());
        known.uncertain_nodes.extend(names.uncertain_nodes.clone());
        for (id, job) in &names.jobs {
            let mut job = job.clone();
            if !self.steady.contains(id) && !job.nodes.is_empty() {
                Arc::make_mut(&mut job).nodes = Vec::new();
            }
            known.jobs.insert(id.clone(), job);
        }
    }

    pub fn finish(mut self) -> Names {
        for (id, job) in &mut self.names.jobs {
            if !self.steady.contains(id) {
                Arc::make_mut(job).nodes = Vec::new();
            }
        }
        self.names
    }
}

/// For a frame without job statistics, attributes each client's traffic to the job that ran on it.
/// `None` if the frame has job statistics or no running jobs.
pub fn jobs_by_nodes(frame: &Frame) -> Option<Traffic> {
    if frame.job_stats == JobStats::On || !frame.names.has_running_jobs() {
        return None;
    }
    let placement = Placement::new(&frame.names);
    let mut jobs: HashMap<Who, Who> = HashMap::default();
    let mut job_of = |who: &Who| {
        let job = jobs.entry(who.clone()).or_insert_with(|| match who {
            Who::Client(nid) => match placement.jobs_on(nid) {
                [job] => Who::Job((*job).into()),
                _ => Who::Untagged,
            },
            other => other.clone(),
        });
        job.clone()
    };
    let mut traffic = Traffic::default();
    for FrameDelta { delta, fresh } in &frame.clients.deltas {
        let cells = delta.cells.iter().map(|cell| Cell {
            who: job_of(&cell.who),
            ..cell.clone()
        });
        let delta = Arc::new(delta.with_cells(cells.collect()));
        traffic.deltas.push(FrameDelta {
            delta,
            fresh: *fresh,
        });
    }
    let folded = frame.clients.folded.iter();
    traffic.folded.extend(folded.map(|folded| Folded {
        who: job_of(&folded.who),
        ..folded.clone()
    }));
    Some(traffic)
}
