//! Which jobs held which nodes, and when.
//!
//! A response describes some moment between the request and the reply. So a job is known to have
//! held its nodes only from the reply that first lists it to the last request that found it.

use std::collections::BTreeMap;
use std::ops::Range;
use std::sync::Arc;
use std::time::Duration;

use lltop_model::names::{Job, Names};
use tokio::time::Instant;

use super::listing::Jobs;

/// One job on one set of nodes.
struct Allocation {
    job: Arc<Job>,
    /// It had not started at this time. `None` if the first response listed it.
    started_after: Option<Instant>,
    confirmed: Range<Instant>,
    /// It had ended by this time.
    ended_by: Option<Instant>,
}

#[derive(Default)]
pub(super) struct History {
    /// By job id, oldest first.
    allocations: BTreeMap<Arc<str>, Vec<Allocation>>,
    /// When the last successful request was sent.
    last_requested: Option<Instant>,
}

impl History {
    /// `call` runs from the request to the reply.
    pub fn add(&mut self, mut jobs: Jobs, call: Range<Instant>) {
        for (id, allocations) in &mut self.allocations {
            let Some(open) = allocations.last_mut().filter(|it| it.ended_by.is_none()) else {
                continue;
            };
            let is_unchanged = jobs.get(id).is_some_and(|job| job.nodes == open.job.nodes);
            if !is_unchanged {
                open.ended_by = Some(call.end);
            } else if let Some(job) = jobs.remove(id) {
                open.confirmed.end = call.start;
                if *open.job != job {
                    open.job = Arc::new(job);
                }
            }
        }
        for (id, job) in jobs {
            self.allocations.entry(id).or_default().push(Allocation {
                job: Arc::new(job),
                started_after: self.last_requested,
                confirmed: call.end..call.start,
                ended_by: None,
            });
        }
        self.last_requested = Some(call.start);
    }

    /// Forgets the jobs that no response has listed for `age`.
    pub fn prune(&mut self, now: Instant, age: Duration) {
        self.allocations.retain(|_, allocations| {
            allocations.retain(|it| now - it.confirmed.end < age);
            !allocations.is_empty()
        });
    }

    /// Whether a response describes a moment at or after `time`.
    pub fn reaches(&self, time: Instant) -> bool {
        self.last_requested
            .is_some_and(|requested| requested >= time)
    }

    pub fn is_empty(&self) -> bool {
        self.allocations.is_empty()
    }

    /// Whether the last response put some job on a node.
    pub fn has_held_nodes(&self) -> bool {
        let mut all = self.allocations.values().flatten();
        all.any(|it| it.ended_by.is_none() && !it.job.nodes.is_empty())
    }

    /// Every job, without its nodes.
    pub fn jobs(&self) -> BTreeMap<Arc<str>, Arc<Job>> {
        let latest = |(id, allocations): (&Arc<str>, &Vec<Allocation>)| {
            let mut job = Job::clone(&allocations.last()?.job);
            job.nodes = Vec::new();
            Some((id.clone(), Arc::new(job)))
        };
        self.allocations.iter().filter_map(latest).collect()
    }

    /// Gives each job the nodes that it may have held during `period`, and marks the nodes on
    /// which some job is not known to have run for all of it.
    pub fn place(&self, names: &mut Names, period: &Range<Instant>) {
        for (id, allocations) in &self.allocations {
            let mut placed: Option<Arc<Job>> = None;
            for allocation in allocations.iter().filter(|it| it.may_overlap(period)) {
                let nodes = &allocation.job.nodes;
                if !allocation.covers(period) {
                    names.uncertain_nodes.extend(nodes.iter().cloned());
                }
                let mut job = allocation.job.clone();
                if let Some(earlier) = placed {
                    let nodes = &mut Arc::make_mut(&mut job).nodes;
                    nodes.extend(earlier.nodes.iter().cloned());
                    nodes.sort();
                    nodes.dedup();
                }
                placed = Some(job);
            }
            names.jobs.extend(placed.map(|job| (id.clone(), job)));
        }
    }
}

impl Allocation {
    fn may_overlap(&self, period: &Range<Instant>) -> bool {
        self.started_after.is_none_or(|after| after < period.end)
            && self.ended_by.is_none_or(|by| by > period.start)
    }

    fn covers(&self, period: &Range<Instant>) -> bool {
        self.confirmed.start <= period.start && self.confirmed.end >= period.end
    }
}

#[cfg(test)]
mod tests {
    use lltop_model::names::Placement;

    use super::super::listing::parse_lines;
    use super::*;

    /// The jobs on n1 and n2 between two seconds. Each call takes one second.
    fn jobs_during(responses: &[(u64, &str)], from: u64, to: u64) -> [String; 2] {
        let origin = Instant::now();
        let at = |seconds| origin + Duration::from_secs(seconds);
        let mut history = History::default();
        for &(requested, lines) in responses {
            history.add(parse_lines(lines), at(requested)..at(requested + 1));
        }
        let mut names = Names::default();
        history.place(&mut names, &(at(from)..at(to)));
        let placement = Placement::new(&names);
        ["n1", "n2"].map(|node| placement.jobs_on(node).join(" "))
    }

    #[test]
    fn a_node_that_changes_jobs_belongs_to_neither_until_the_new_one_is_confirmed() {
        let (old, new) = ("n1 7\nn2 9", "n1 8\nn2 9");
        let responses = [(0, old), (10, old), (20, new), (30, new), (40, new)];
        assert_eq!(jobs_during(&responses, 1, 10), ["7", "9"]);
        assert_eq!(jobs_during(&responses, 10, 20), ["", "9"]);
        assert_eq!(jobs_during(&responses, 20, 30), ["", "9"]);
        assert_eq!(jobs_during(&responses, 30, 40), ["8", "9"]);
    }

    #[test]
    fn nothing_is_known_before_the_first_reply_or_after_the_last_question() {
        let responses = [(5, "n1 7"), (10, "n1 7")];
        assert_eq!(jobs_during(&responses, 6, 10), ["7", ""]);
        assert_eq!(jobs_during(&responses, 5, 10), ["", ""]);
        assert_eq!(jobs_during(&responses, 6, 11), ["", ""]);
    }

    #[test]
    fn a_job_is_not_charged_for_a_neighbour_that_came_and_went() {
        let alone = "n[1-2] 7";
        let responses = [(0, alone), (30, "n[1-2] 7\nn1 8"), (60, alone), (90, alone)];
        assert_eq!(jobs_during(&responses, 1, 60), ["", "7"]);
        assert_eq!(jobs_during(&responses, 61, 90), ["7", "7"]);
    }
}
