//! One frame of several file systems, from a frame of each for about the same period.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;

use crate::entity::Entity;
use crate::frame::{Frame, JobStats, Section};
use crate::names::{Job, Names};
use crate::observation::{CoverageEvidence, Observation, Severity, UnresponsiveHost};
use crate::status::{HostStatus, State};
use crate::target::Target;
use crate::traffic::Traffic;

impl Frame {
    /// The named frames side by side. A target that several of them report is taken from the
    /// first, so file systems may share servers. Samples of usage are left out, and so is a whole
    /// file system whose targets could not be told from those of an earlier one.
    pub fn combined<'a>(named: impl IntoIterator<Item = (&'a str, &'a Self)>) -> Self {
        let (mut all, mut parts) = (Self::default(), Vec::<&Self>::new());
        for (name, part) in named {
            let mut section = Section {
                name: name.into(),
                ..Section::default()
            };
            if let Some(notice) = part.why_left_out(name, &parts) {
                all.notices.push(notice);
            } else {
                section.is_shown = true;
                section.lustre_names = part.known_targets().map(|it| it.fs().to_owned()).collect();
                section.hosts = part.hosts.iter().map(|it| it.name.clone()).collect();
                section.job_stats = part.job_stats;
                parts.push(part);
            }
            all.sections.push(section);
        }
        all.measured_on = parts.first().map(|it| it.measured_on).unwrap_or_default();
        all.names = Arc::new(names_of(&parts));
        let mut seen = BTreeSet::new();
        for part in &parts {
            let mut repeated = BTreeSet::new();
            for status in &part.targets {
                if seen.insert(&status.target) {
                    all.targets.push(status.clone());
                } else {
                    repeated.insert(&status.target);
                }
            }
            add_traffic(&mut all.clients, &part.clients, &repeated);
            add_traffic(&mut all.jobs, &part.jobs, &repeated);
            all.add_status_of(part);
        }
        (all.missing_targets).retain(|target| !seen.contains(target));
        for targets in [&mut all.missing_targets, &mut all.gaps, &mut all.late_jobs] {
            targets.sort();
            targets.dedup();
        }
        all.targets.sort_by(|a, b| a.target.cmp(&b.target));
        all.events.sort_by_key(|event| event.period.to);
        all.results.findings.sort_by_key(Observation::rank);
        all
    }

    fn why_left_out(&self, name: &str, earlier: &[&Self]) -> Option<Observation> {
        if let [only] = &self.hosts[..]
            && *self == Self::unreadable(name, only.error.clone().unwrap_or_default())
        {
            let hosts = vec![UnresponsiveHost {
                host: only.name.clone(),
                error: only.error.clone(),
            }];
            let evidence = CoverageEvidence::HostsMissing { hosts };
            return Some(Observation::coverage(Severity::Critical, evidence));
        }
        earlier.iter().any(|it| self.is_namesake_of(it)).then(|| {
            Observation::coverage(Severity::Warning, CoverageEvidence::TargetNamesakes)
                .at([Entity::FileSystem(name.into())])
        })
    }

    /// Whether one target name means different targets in the two frames.
    fn is_namesake_of(&self, other: &Self) -> bool {
        let mut servers = BTreeMap::from_iter(other.known_targets().map(|it| (it, None)));
        servers.extend(
            other
                .targets
                .iter()
                .map(|it| (&it.target, Some(&it.server))),
        );
        let is_elsewhere = self.targets.iter().any(
            |own| matches!(servers.get(&own.target), Some(Some(server)) if **server != own.server),
        );
        // A missing target has no server to compare.
        let shares_host = |own: &HostStatus| other.hosts.iter().any(|it| it.name == own.name);
        is_elsewhere
            || (self.known_targets().any(|it| servers.contains_key(it))
                && !self.hosts.iter().any(shares_host))
    }

    /// This frame again, for a period for which its hosts have given no new one. It has rates, and
    /// adds nothing to any total.
    pub fn repeated(&self) -> Self {
        let mut frame = Self {
            gaps: Vec::new(),
            log: Default::default(),
            usage: None,
            ..self.clone()
        };
        for traffic in [&mut frame.clients, &mut frame.jobs] {
            traffic.deltas.iter_mut().for_each(|it| it.fresh = false);
            traffic.folded.iter_mut().for_each(|it| it.is_stale = true);
        }
        for host in frame.hosts.iter_mut().filter(|it| it.state == State::Ok) {
            (host.state, host.skipped_lines) = (State::Late, 0);
            host.error = Some("no new frame yet".to_owned());
        }
        frame
    }

    /// A frame that says only that the file system `name` cannot be read, and why.
    pub fn unreadable(name: &str, cause: String) -> Self {
        let host = HostStatus {
            error: Some(cause),
            ..HostStatus::new(name.into(), State::Missing)
        };
        Self {
            hosts: vec![host],
            ..Self::default()
        }
    }

    fn add_status_of(&mut self, part: &Self) {
        self.time = self.time.max(part.time);
        self.span_s = self.span_s.or(part.span_s);
        self.interval_s = self.interval_s.or(part.interval_s);
        if part.job_stats == JobStats::On || self.job_stats == JobStats::Unread {
            self.job_stats = part.job_stats;
        }
        let mut log = part.log.clone();
        log.events.retain(|event| !self.log.events.contains(event));
        self.log.append(&log);
        for host in &part.hosts {
            match self.hosts.iter_mut().find(|it| it.name == host.name) {
                None => self.hosts.push(host.clone()),
                // A shared server is ok only if it gave the counters of every file system.
                Some(known) if known.state == State::Ok || host.state == State::Missing => {
                    known.clone_from(host)
                }
                Some(_) => {}
            }
        }
        self.missing_targets
            .extend_from_slice(&part.missing_targets);
        self.gaps.extend_from_slice(&part.gaps);
        self.late_jobs.extend_from_slice(&part.late_jobs);
        Arc::make_mut(&mut self.server_nids).extend(part.server_nids.iter().cloned());
        add_new(&mut self.sources, &part.sources, PartialEq::eq);
        add_new(&mut self.notices, &part.notices, PartialEq::eq);
        let is_same = |a: &Observation, b: &Observation| {
            let is_placed = !a.places.is_empty() || a == b;
            is_placed && a.kind == b.kind && a.places == b.places
        };
        let (results, more) = (&mut self.results, &part.results);
        add_new(&mut self.events, &part.events, is_same);
        add_new(&mut results.findings, &more.findings, is_same);
        add_new(&mut results.remarks, &more.remarks, is_same);
        add_new(&mut results.unchecked, &more.unchecked, PartialEq::eq);
    }
}

/// Adds the items that no earlier frame had.
fn add_new<T: Clone>(all: &mut Vec<T>, more: &[T], is_same: impl Fn(&T, &T) -> bool) {
    let is_new = |item: &&T| !all.iter().any(|known| is_same(known, item));
    let new = Vec::from_iter(more.iter().filter(is_new).cloned());
    all.extend(new);
}

fn add_traffic(all: &mut Traffic, more: &Traffic, repeated: &BTreeSet<&Target>) {
    let deltas = more.deltas.iter();
    (all.deltas).extend(
        deltas
            .filter(|it| !repeated.contains(&it.delta.target))
            .cloned(),
    );
    (all.deltas).sort_by(|a, b| a.delta.target.cmp(&b.delta.target));
    let repeated = BTreeSet::from_iter(repeated.iter().map(|it| (it.fs(), it.kind())));
    let folded = more.folded.iter();
    (all.folded).extend(
        folded
            .filter(|it| !repeated.contains(&(&*it.fs, it.kind)))
            .cloned(),
    );
}

/// A job number that two schedulers gave to different users has no owner, and so accuses nobody.
fn names_of(parts: &[&Frame]) -> Names {
    let mut all = Names::default();
    let mut ambiguous = Vec::new();
    for names in parts.iter().map(|part| &part.names) {
        if all.jobid_formats.is_empty() {
            all.jobid_formats.clone_from(&names.jobid_formats);
        }
        all.hosts.extend(names.hosts.clone());
        all.users.extend(names.users.clone());
        all.uncertain_nodes.extend(names.uncertain_nodes.clone());
        for (id, job) in &names.jobs {
            let known = all.jobs.entry(id.clone()).or_insert_with(|| job.clone());
            let identity = |job: &Job| (job.uid.clone(), job.name.clone());
            if identity(known) != identity(job) {
                ambiguous.push(id);
            }
        }
    }
    for id in ambiguous {
        all.jobs.remove(id);
    }
    all
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::delta::{Cell, TargetDelta, Who};
    use crate::query::{self, Query};
    use crate::status::TargetStatus;
    use crate::traffic::FrameDelta;

    /// One client writes `bytes` to `target` in one second.
    fn frame(target: &str, server: &str, bytes: u64) -> Frame {
        let (target, mut cell) = (Target::new(target), Cell::new(Who::Client("c@tcp".into())));
        cell.write_bytes = bytes;
        let mut frame = Frame {
            hosts: vec![HostStatus::new(server.into(), State::Ok)],
            targets: vec![TargetStatus::new(target.clone(), server.into())],
            ..Frame::default()
        };
        let delta = Arc::new(TargetDelta {
            target,
            server: server.into(),
            span_s: Some(1.0),
            locks_known: true,
            cells: vec![cell],
        });
        (frame.clients.deltas).push(FrameDelta { delta, fresh: true });
        frame
    }

    fn written(frame: &Frame) -> (f64, u64) {
        let total = query::run(frame, &Query::by([])).total.load.write_bytes;
        (total.rate, total.delta)
    }

    #[test]
    fn a_shared_server_and_a_target_that_is_read_twice_count_once() {
        let (b, a) = (frame("b-OST0000", "s", 1), frame("a-OST0000", "s", 20));
        let all = Frame::combined([("b", &b), ("a", &a), ("again", &a)]);
        assert_eq!(written(&all), (21.0, 21));
        assert_eq!(all.targets[0].target.name(), "a-OST0000");
        assert_eq!((all.hosts.len(), all.notices.len()), (1, 0));
        assert!(all.is_complete());
    }

    #[test]
    fn a_second_file_system_of_one_name_is_left_out_with_its_findings() {
        let (first, mut second) = (frame("a-OST0000", "s", 1), frame("a-OST0000", "t", 20));
        let finding = Observation::coverage(Severity::Critical, CoverageEvidence::TargetsMissing);
        second.results.findings = vec![finding.at([Entity::target("a-OST0000")])];
        let mut down = second.clone();
        down.missing_targets = down.targets.drain(..).map(|it| it.target).collect();
        for second in [second, down] {
            let all = Frame::combined([("home", &first), ("scratch", &second)]);
            assert_eq!((written(&all), all.hosts.len()), ((1.0, 1), 1));
            assert_eq!(all.notices[0].place_ids(), ["scratch"]);
            assert_eq!(all.status(), Severity::Unknown);
        }
    }

    #[test]
    fn a_file_system_without_job_statistics_is_named_in_views_by_job() {
        let (mut a, mut b) = (frame("a-OST0000", "s", 1), frame("b-OST0000", "t", 20));
        (a.job_stats, b.job_stats) = (JobStats::On, JobStats::Off);
        let all = Frame::combined([("home", &a), ("scratch", &b)]);
        for (key, count) in [(query::Key::Job, 1), (query::Key::Client, 0)] {
            let query = Query::by([key]);
            let notices = crate::notice::notices(&all, &query, &query::run(&all, &query));
            let named = notices.iter().filter(|it| it.place_ids() == ["scratch"]);
            assert_eq!(named.count(), count);
        }
    }

    #[test]
    fn a_late_or_unreadable_file_system_adds_no_delta_and_makes_the_frame_incomplete() {
        let (a, b) = (frame("a-OST0000", "s", 1), frame("b-OST0000", "s", 20));
        let late = Frame::combined([("a", &a), ("b", &b.repeated())]);
        assert_eq!(written(&late), (21.0, 1));
        assert!(!late.is_complete());
        let gone = Frame::combined([("a", &a), ("b", &Frame::unreadable("b", "gone".into()))]);
        assert!(!gone.is_complete());
        assert_eq!((gone.hosts.len(), gone.notices.len()), (1, 1));
    }

    #[test]
    fn a_job_number_of_two_users_has_no_owner() {
        let with_job = |uid: &str| {
            let mut frame = Frame::default();
            let job = Job {
                uid: Some(uid.into()),
                ..Job::default()
            };
            (Arc::make_mut(&mut frame.names).jobs).insert("7".into(), Arc::new(job));
            frame
        };
        let jobs = |a, b| {
            Frame::combined([("a", &with_job(a)), ("b", &with_job(b))])
                .names
                .jobs
                .len()
        };
        assert_eq!((jobs("1", "1"), jobs("1", "2")), (1, 0));
    }
}
