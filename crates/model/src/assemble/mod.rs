//! Makes frames from answers that arrive at different times, or not at all.
//!
//! Slices are kept by target and each target has one owner, so neither a failover nor a server
//! that was named twice can count a target twice. Each slice is fresh in exactly one frame.

mod changes;
mod evictions;
mod track;

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;

use jiff::Timestamp;

use self::evictions::Evictions;
use self::track::Track;
use crate::frame::{Frame, JobStats, Shown, period_tolerance_s};
use crate::latency::IoTimes;
use crate::median;
use crate::observation::{Change, Observation};
use crate::slice::Slice;
use crate::status::{Hold, ServerConnection, Service, State, TargetStatus};
use crate::target::Target;

/// How long an event stays in the header.
const EVENT_LIFE_S: f64 = 300.0;

/// A server's whole answer about its clients.
#[derive(Debug, Clone, Default, PartialEq)]
pub struct Answer {
    pub fetch_s: Option<f64>,
    /// The least time until it is asked again.
    pub rest_s: f64,
    /// All that it serves now.
    pub targets: Vec<TargetStatus>,
    pub slices: Vec<Slice>,
    pub gaps: Vec<Target>,
    pub services: Vec<Service>,
    pub healthy: Option<bool>,
    pub server_nids: Vec<Arc<str>>,
    /// For the targets whose uuids were read.
    pub server_connections: BTreeMap<Target, BTreeSet<ServerConnection>>,
    pub skipped_lines: u64,
}

/// A server's whole answer about its jobs.
#[derive(Debug, Clone, Default, PartialEq)]
pub struct JobAnswer {
    /// How long ago it was asked for.
    pub age_s: f64,
    pub rest_s: f64,
    pub stats: JobStats,
    pub slices: Vec<Slice>,
    pub gaps: Vec<Target>,
    pub skipped_lines: u64,
}

#[derive(Debug, Default)]
pub struct Assembler {
    /// `None` for saved text, where nothing is held.
    interval_s: Option<f64>,
    tracks: BTreeMap<Arc<str>, Track>,
    owned: BTreeMap<Target, Owned>,
    expected: BTreeSet<Target>,
    /// Targets that a server reported for the first time while another owned them.
    claims: Vec<TargetStatus>,
    gaps: BTreeSet<Target>,
    changes: Vec<(Target, Change)>,
    evictions: Evictions,
    events: Vec<(f64, Observation)>,
    server_nids: Arc<BTreeSet<Arc<str>>>,
    /// Numbers the answers, to tell their order.
    answers: u64,
    has_published: bool,
}

#[derive(Debug)]
struct Owned {
    status: TargetStatus,
    /// The number of the owner's last answer that had it.
    answer: u64,
    is_served: bool,
    clients: Option<Shown>,
    jobs: Option<(Shown, Option<Hold>)>,
    /// When its clients last answered.
    clients_read_s: f64,
    /// Its jobs were last read between these times.
    jobs_read_s: [f64; 2],
}

impl Owned {
    fn has_late_jobs(&self) -> bool {
        let span_s = self.clients.as_ref().and_then(|shown| shown.slice.span_s);
        let tolerance_s = period_tolerance_s(span_s.unwrap_or(0.0));
        let is_apart = |at_s: &f64| (at_s - self.clients_read_s).abs() > tolerance_s;
        self.jobs.is_some() && self.jobs_read_s.iter().any(is_apart)
    }
}

impl Assembler {
    pub fn new(interval_s: Option<f64>) -> Self {
        Self {
            interval_s,
            ..Self::default()
        }
    }

    /// Lists a server, or changes whether it stands by.
    pub fn add_server(&mut self, name: &Arc<str>, is_standby: bool) {
        self.track(name).is_standby = is_standby;
    }

    /// Targets that discovery found. One that no server reports is missing.
    pub fn expect(&mut self, targets: impl IntoIterator<Item = Target>) {
        self.expected = targets.into_iter().collect();
    }

    /// Why a server has no new answer.
    pub fn failed(&mut self, server: &Arc<str>, why: String) {
        self.track(server).failure = Some(why);
    }

    /// A server's request has been outstanding for so long.
    pub fn overdue(&mut self, server: &Arc<str>, seconds: f64) {
        let track = self.track(server);
        if !track.is_fresh && track.failure.is_none() {
            track.server.fetch_s = Some(seconds.max(track.server.fetch_s.unwrap_or(0.0)));
            track.server.error = Some(format!("no answer for {seconds:.1}s"));
        }
    }

    pub fn answered(&mut self, server: &Arc<str>, answer: Answer, now_s: f64) {
        self.answers += 1;
        let hold = self.hold(&answer.slices, answer.rest_s, now_s);
        let reported = (
            self.answers,
            answer
                .targets
                .iter()
                .map(|status| status.target.clone())
                .collect(),
        );
        let track = self.track(server);
        let (earlier_answer, earlier_targets) = std::mem::replace(&mut track.reported, reported);
        track.take(answer.services, hold);
        track.server.fetch_s = answer.fetch_s;
        track.server.healthy = answer.healthy;
        track.server.skipped_lines += answer.skipped_lines;
        track.server.error = (answer.rest_s > 0.0)
            .then(|| format!("asked only every {:.0}s, to spare it", answer.rest_s));
        for target in &earlier_targets {
            if let Some(owned) = self.owned_by(target, server) {
                owned.is_served = false;
            }
        }
        for status in answer.targets {
            match self.owned.get(&status.target) {
                Some(owned) if owned.status.server == *server => {
                    self.accept(status, earlier_targets.contains(&owned.status.target))
                }
                Some(_) if !earlier_targets.contains(&status.target) => self.claims.push(status),
                // The owner has read it since this server last did, so the spans overlap.
                Some(owned) if owned.answer > earlier_answer => {
                    self.track(server).is_alias = true;
                    // Its other name only happened to answer first.
                    self.changes.retain(|(target, change)| {
                        *target != status.target || !matches!(change, Change::Failover { .. })
                    });
                }
                _ => self.accept(status, false),
            }
        }
        self.evictions.note_connections(answer.server_connections);
        for slice in answer.slices {
            if let Some(owned) = self.owned_by(&slice.target, server) {
                owned.clients = Some(joined(owned.clients.take(), slice));
                owned.clients_read_s = now_s;
            }
        }
        // A run starts at the first answers, so nothing was lost before them.
        if self.has_published || earlier_answer > 0 {
            self.note_gaps(server, answer.gaps);
        }
        if answer
            .server_nids
            .iter()
            .any(|nid| !self.server_nids.contains(nid))
        {
            Arc::make_mut(&mut self.server_nids).extend(answer.server_nids);
        }
    }

    pub fn jobs_answered(&mut self, server: &Arc<str>, answer: JobAnswer, now_s: f64) {
        let hold = self.hold(&answer.slices, answer.rest_s, now_s);
        let track = self.track(server);
        track.job_stats = answer.stats;
        track.server.skipped_lines += answer.skipped_lines;
        for slice in answer.slices {
            if let Some(owned) = self.owned_by(&slice.target, server) {
                owned.jobs = Some((
                    joined(owned.jobs.take().map(|(shown, _)| shown), slice),
                    hold,
                ));
                owned.jobs_read_s = [now_s - answer.age_s, now_s];
            }
        }
        self.note_gaps(server, answer.gaps);
    }

    /// `now_s` is monotonic; `time` is the date that the frame carries.
    pub fn frame(&mut self, now_s: f64, time: Option<Timestamp>) -> Frame {
        self.settle_claims();
        self.has_published = true;
        let mut frame = Frame {
            time,
            server_nids: self.server_nids.clone(),
            ..Frame::default()
        };
        // By server: whether any of its targets has rates.
        let mut serving: BTreeMap<Arc<str>, bool> = BTreeMap::new();
        for (target, owned) in &mut self.owned {
            let is_seen = owned.is_served
                && self
                    .tracks
                    .get(&owned.status.server)
                    .is_some_and(|track| track.vouches(now_s));
            owned.clients.take_if(|shown| !shown.fresh && !is_seen);
            owned.jobs.take_if(|(shown, hold)| {
                !(shown.fresh || is_seen && hold.is_some_and(|hold| hold.lasts(now_s)))
            });
            if is_seen {
                frame.targets.push(owned.status.clone());
                if owned.clients.is_none() && owned.jobs.is_none() {
                    self.gaps.insert(target.clone());
                }
                *serving.entry(owned.status.server.clone()).or_default() |=
                    owned.clients.is_some() || owned.jobs.is_some();
            } else {
                frame.missing_targets.push(target.clone());
            }
            frame
                .clients
                .slices
                .extend(owned.clients.as_mut().map(show));
            frame
                .jobs
                .slices
                .extend(owned.jobs.as_mut().map(|(shown, _)| show(shown)));
            if self.interval_s.is_none() {
                owned.clients = None;
            } else if owned.has_late_jobs() {
                frame.late_jobs.push(target.clone());
            }
        }
        frame.missing_targets.extend(
            self.expected
                .iter()
                .filter(|target| !self.owned.contains_key(target))
                .cloned(),
        );
        frame.missing_targets.sort();
        frame.gaps = std::mem::take(&mut self.gaps).into_iter().collect();
        self.list_servers(&mut frame, &serving, now_s);
        frame.span_s = median_span(&frame);
        frame.interval_s = self.interval_s.or(frame.span_s);

        let evictions = self
            .evictions
            .changes(&frame, now_s, self.interval_s.is_some());
        self.changes.extend(evictions);
        // Notices show the last events first, and a failover matters more than what it drops.
        self.changes
            .sort_by_key(|(_, change)| !matches!(change, Change::Dropped { .. }));
        self.events.retain(|(at_s, _)| now_s - at_s < EVENT_LIFE_S);
        self.events.extend(
            self.changes
                .drain(..)
                .map(|(target, change)| (now_s, Observation::event(time, target, change))),
        );
        frame.events = self.events.iter().map(|(_, event)| event.clone()).collect();
        frame
    }

    fn list_servers(&mut self, frame: &mut Frame, serving: &BTreeMap<Arc<str>, bool>, now_s: f64) {
        let mut tracks: Vec<_> = self.tracks.values_mut().collect();
        tracks.sort_by_key(|track| track.order);
        for track in tracks {
            let has_rates = serving.get(&track.server.name).copied();
            // Slow job statistics may come when the server's last answer has ceased to stand.
            let mut job_slices = frame.jobs.slices.iter();
            if (track.vouches(now_s) && has_rates.is_some()
                || job_slices.any(|shown| shown.slice.server == track.server.name))
                && frame.job_stats != JobStats::On
                && track.job_stats != JobStats::Unread
            {
                frame.job_stats = track.job_stats;
            }
            let server = track.publish(has_rates, now_s);
            let may_matter = server.state != State::Ok && !frame.missing_targets.is_empty();
            if has_rates.is_some() || may_matter || !(track.is_standby || track.is_alias) {
                frame.servers.push(server);
            }
        }
    }

    /// A claim stands once the owner has given the target up or fallen silent.
    fn settle_claims(&mut self) {
        for status in std::mem::take(&mut self.claims) {
            let is_vouched = self.owned.get(&status.target).is_some_and(|owned| {
                owned.is_served
                    && self
                        .tracks
                        .get(&owned.status.server)
                        .is_some_and(|track| track.is_fresh)
            });
            if !is_vouched {
                self.accept(status, false);
            }
        }
    }

    /// `is_unbroken`: the same server had it in its last answer too.
    fn accept(&mut self, status: TargetStatus, is_unbroken: bool) {
        let (target, answer) = (
            status.target.clone(),
            self.tracks
                .get(&status.server)
                .map_or(0, |track| track.reported.0),
        );
        let Some(owned) = self.owned.get_mut(&target) else {
            self.owned.insert(
                target,
                Owned {
                    status,
                    answer,
                    is_served: true,
                    clients: None,
                    jobs: None,
                    clients_read_s: 0.0,
                    jobs_read_s: [0.0; 2],
                },
            );
            return;
        };
        let before = std::mem::replace(&mut owned.status, status);
        (owned.answer, owned.is_served) = (answer, true);
        if owned.clients.as_ref().is_some_and(|shown| shown.fresh) {
            owned.status.disk = IoTimes::sum([before.disk, owned.status.disk]);
        }
        let after = &owned.status;
        if !is_unbroken {
            owned.clients.take_if(|shown| !shown.fresh);
            owned.jobs.take_if(|(shown, _)| !shown.fresh);
            self.gaps.insert(target.clone());
        }
        let is_alias = [&before.server, &after.server]
            .iter()
            .any(|name| self.tracks.get(*name).is_some_and(|track| track.is_alias));
        let has_moved = before.server != after.server && !is_alias;
        self.evictions.compare(&before, after, has_moved);
        let changes = changes::between(&before, after, has_moved);
        self.changes
            .extend(changes.into_iter().map(|change| (target.clone(), change)));
    }

    fn note_gaps(&mut self, server: &Arc<str>, gaps: Vec<Target>) {
        for target in gaps {
            if self.owned_by(&target, server).is_some() {
                self.gaps.insert(target);
            }
        }
    }

    fn hold(&self, slices: &[Slice], rest_s: f64, now_s: f64) -> Option<Hold> {
        let span_s = slices
            .iter()
            .filter_map(|slice| slice.span_s)
            .fold(rest_s, f64::max);
        self.interval_s
            .map(|interval_s| Hold::new(now_s, interval_s, span_s))
    }

    fn owned_by(&mut self, target: &Target, server: &Arc<str>) -> Option<&mut Owned> {
        self.owned
            .get_mut(target)
            .filter(|owned| owned.status.server == *server)
    }

    fn track(&mut self, name: &Arc<str>) -> &mut Track {
        let order = self.tracks.len();
        let entry = self.tracks.entry(name.clone());
        entry.or_insert_with(|| Track::new(name, order))
    }
}

/// A slice that no frame has shown yet takes in the next one.
fn joined(kept: Option<Shown>, later: Slice) -> Shown {
    let slice = match kept.filter(|kept| kept.fresh) {
        Some(mut kept) => {
            Arc::make_mut(&mut kept.slice).extend(&later);
            kept.slice
        }
        None => Arc::new(later),
    };
    Shown { slice, fresh: true }
}

fn show(kept: &mut Shown) -> Shown {
    Shown {
        slice: kept.slice.clone(),
        fresh: std::mem::take(&mut kept.fresh),
    }
}

fn median_span(frame: &Frame) -> Option<f64> {
    let traffic = if frame.clients.slices.is_empty() {
        &frame.jobs
    } else {
        &frame.clients
    };
    median::lower(traffic.slices.iter().filter_map(|shown| shown.slice.span_s))
}
