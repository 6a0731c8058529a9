//! Makes frames from the samples of servers.
//!
//! Deltas are kept by target and each target has one owner, so neither a failover nor a server
//! that was named twice can count a target twice. Each delta is fresh in exactly one frame.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;

use jiff::Timestamp;
use lltop_model::delta::TargetDelta;
use lltop_model::frame::{Frame, JobStats, period_tolerance_s};
use lltop_model::lifetime::Lifetimes;
use lltop_model::median;
use lltop_model::observation::{Change, Observation};
use lltop_model::status::{State, TargetStatus};
use lltop_model::target::Target;
use lltop_model::traffic::FrameDelta;

use super::changes;
use super::evictions::Evictions;
use super::track::ServerTrack;
use crate::counters::{ExportSample, JobSample};
use crate::driver::error::HostError;
use crate::driver::hosts::{Expiry, HostData, HostTable, ResponseTiming};

/// How long an event stays in the header.
const EVENT_LIFE_S: f64 = 300.0;

/// Keeps the latest sample of each server, and makes a frame from them on request.
#[derive(Debug)]
pub struct ServerAssembler {
    pub(crate) hosts: HostTable,
    tracks: BTreeMap<Arc<str>, ServerTrack>,
    owned: BTreeMap<Target, Owned>,
    expected: BTreeSet<Target>,
    /// Targets that a server reported for the first time while another owned them.
    claims: Vec<TargetStatus>,
    gaps: BTreeSet<Target>,
    lifetimes: Lifetimes,
    changes: Vec<(Target, Change)>,
    evictions: Evictions,
    events: Vec<(f64, Observation)>,
    server_nids: Arc<BTreeSet<Arc<str>>>,
    /// Numbers the responses, to tell their order.
    responses: u64,
    has_published: bool,
}

#[derive(Debug)]
struct Owned {
    status: TargetStatus,
    /// The number of the owner's last response that had it.
    response: u64,
    is_served: bool,
    clients: Option<FrameDelta>,
    jobs: Option<(FrameDelta, Expiry)>,
    /// When its clients last responded.
    clients_read_s: f64,
    /// Its jobs were last read between these times.
    jobs_read_s: [f64; 2],
}

impl Owned {
    fn has_late_jobs(&self) -> bool {
        let span_s = self.clients.as_ref().and_then(|entry| entry.delta.span_s);
        let tolerance_s = period_tolerance_s(span_s.unwrap_or(0.0));
        let is_apart = |at_s: &f64| (at_s - self.clients_read_s).abs() > tolerance_s;
        self.jobs.is_some() && self.jobs_read_s.iter().any(is_apart)
    }
}

impl ServerAssembler {
    /// `interval_s` is `None` for saved text, where no value is shown as stale.
    pub fn new(interval_s: Option<f64>) -> Self {
        Self {
            hosts: HostTable::new(interval_s),
            tracks: BTreeMap::new(),
            owned: BTreeMap::new(),
            expected: BTreeSet::new(),
            claims: Vec::new(),
            gaps: BTreeSet::new(),
            lifetimes: Lifetimes::default(),
            changes: Vec::new(),
            evictions: Evictions::default(),
            events: Vec::new(),
            server_nids: Arc::default(),
            responses: 0,
            has_published: false,
        }
    }

    /// Lists a server, or changes whether it is a standby.
    pub(crate) fn add_server(&mut self, name: &Arc<str>, is_standby: bool) {
        self.track(name).is_standby = is_standby;
    }

    /// Targets that discovery found. One that no server reports is missing.
    pub(crate) fn expect(&mut self, targets: impl IntoIterator<Item = Target>) {
        self.expected = targets.into_iter().collect();
    }

    /// Whether the server is a second name of another one.
    pub(crate) fn is_alias(&self, server: &str) -> bool {
        self.tracks.get(server).is_some_and(|track| track.is_alias)
    }

    /// Notes why a server has no new response.
    pub fn failed(&mut self, server: &Arc<str>, error: HostError) {
        self.hosts.entry(server).failed(error);
    }

    /// Takes a server's clients and targets. `now_s` is monotonic.
    pub fn add_exports(&mut self, server: &Arc<str>, response: ExportSample, now_s: f64) {
        self.responses += 1;
        let is_unshown = self.hosts.entry(server).is_fresh();
        let timing = ResponseTiming {
            fetch_s: response.fetch_s,
            ..timing(&response.deltas, response.period_s)
        };
        self.hosts.responded(server, timing, now_s);
        let reported = (
            self.responses,
            response
                .targets
                .iter()
                .map(|status| status.target.clone())
                .collect(),
        );
        let track = self.track(server);
        let (earlier_response, earlier_targets) = std::mem::replace(&mut track.reported, reported);
        track.set_services(response.services, is_unshown);
        track.healthy = response.healthy;
        track.skipped_lines += response.skipped_lines;
        for target in &earlier_targets {
            if let Some(owned) = self.owned_by(target, server) {
                owned.is_served = false;
            }
        }
        for status in response.targets {
            match self.owned.get(&status.target) {
                Some(owned) if owned.status.server == *server => {
                    self.accept(status, earlier_targets.contains(&owned.status.target))
                }
                Some(_) if !earlier_targets.contains(&status.target) => self.claims.push(status),
                // The owner has read it since this server last did, so the spans overlap.
                Some(owned) if owned.response > earlier_response => {
                    self.track(server).is_alias = true;
                    // Its other name only happened to respond first.
                    self.changes.retain(|(target, change)| {
                        *target != status.target || !matches!(change, Change::Failover { .. })
                    });
                }
                _ => self.accept(status, false),
            }
        }
        let mut lifetimes = response.lifetimes;
        (lifetimes.targets).retain(|it| self.owned_by(&it.target, server).is_some());
        self.lifetimes.append(lifetimes);
        self.evictions.note_connections(response.server_connections);
        for delta in response.deltas {
            if let Some(owned) = self.owned_by(&delta.target, server) {
                owned.clients = Some(joined(owned.clients.take(), delta));
                owned.clients_read_s = now_s;
            }
        }
        // A run starts at the first responses, so nothing was lost before them.
        if self.has_published || earlier_response > 0 {
            self.note_gaps(server, response.gaps);
        }
        if response
            .server_nids
            .iter()
            .any(|nid| !self.server_nids.contains(nid))
        {
            Arc::make_mut(&mut self.server_nids).extend(response.server_nids);
        }
    }

    /// Takes a server's jobs. They count only for the targets that it owns.
    pub fn add_jobs(&mut self, server: &Arc<str>, response: JobSample, now_s: f64) {
        let expiry = (self.hosts).expiry(timing(&response.deltas, response.period_s), now_s);
        let track = self.track(server);
        track.job_stats = response.stats;
        track.skipped_lines += response.skipped_lines;
        for delta in response.deltas {
            if let Some(owned) = self.owned_by(&delta.target, server) {
                owned.jobs = Some((
                    joined(owned.jobs.take().map(|(entry, _)| entry), delta),
                    expiry,
                ));
                owned.jobs_read_s = [now_s - response.age_s, now_s];
            }
        }
        self.note_gaps(server, response.gaps);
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
            let health = self.hosts.get(&owned.status.server);
            let is_seen = owned.is_served && health.is_some_and(|it| it.is_current(now_s));
            owned.clients.take_if(|entry| !entry.fresh && !is_seen);
            (owned.jobs)
                .take_if(|(entry, expiry)| !(entry.fresh || is_seen && expiry.is_after(now_s)));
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
                .deltas
                .extend(owned.clients.as_mut().map(show));
            frame
                .jobs
                .deltas
                .extend(owned.jobs.as_mut().map(|(entry, _)| show(entry)));
            if self.hosts.interval_s.is_none() {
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
        // The first frame of saved text has no rates, and is not shown.
        if frame.span_s.is_some() {
            frame.lifetimes = std::mem::take(&mut self.lifetimes);
        }
        frame.interval_s = self.hosts.interval_s.or(frame.span_s);

        let evictions = self
            .evictions
            .changes(&frame, now_s, self.hosts.interval_s.is_some());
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
        for (name, health) in self.hosts.iter() {
            let track = self.tracks.entry(name.clone()).or_default();
            let has_rates = serving.get(name).copied();
            // Slow job statistics may come when the server's last response has expired.
            let mut job_deltas = frame.jobs.deltas.iter();
            if (health.is_current(now_s) && has_rates.is_some()
                || job_deltas.any(|entry| entry.delta.server == *name))
                && frame.job_stats != JobStats::On
                && track.job_stats != JobStats::Unread
            {
                frame.job_stats = track.job_stats;
            }
            let data = match has_rates {
                Some(true) => HostData::Values,
                Some(false) => HostData::BaselineOnly,
                None => HostData::Nothing,
            };
            let server = track.complete(health.status(name, data, now_s));
            let may_matter = server.state != State::Ok && !frame.missing_targets.is_empty();
            if has_rates.is_some() || may_matter || !(track.is_standby || track.is_alias) {
                frame.hosts.push(server);
            }
        }
        self.hosts.end_frame();
    }

    /// Moves a target to its new server once the old one stops reporting it.
    fn settle_claims(&mut self) {
        for status in std::mem::take(&mut self.claims) {
            let is_still_reported = self.owned.get(&status.target).is_some_and(|owned| {
                let health = self.hosts.get(&owned.status.server);
                owned.is_served && health.is_some_and(|it| it.is_fresh())
            });
            if !is_still_reported {
                self.accept(status, false);
            }
        }
    }

    /// `is_unbroken`: the same server had it in its last response too.
    fn accept(&mut self, status: TargetStatus, is_unbroken: bool) {
        let (target, response) = (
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
                    response,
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
        (owned.response, owned.is_served) = (response, true);
        if owned.clients.as_ref().is_some_and(|entry| entry.fresh) {
            owned.status.series.add_increases(&before.series);
        }
        let after = &owned.status;
        if !is_unbroken {
            owned.clients.take_if(|entry| !entry.fresh);
            owned.jobs.take_if(|(entry, _)| !entry.fresh);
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

    fn owned_by(&mut self, target: &Target, server: &Arc<str>) -> Option<&mut Owned> {
        self.owned
            .get_mut(target)
            .filter(|owned| owned.status.server == *server)
    }

    fn track(&mut self, name: &Arc<str>) -> &mut ServerTrack {
        self.hosts.entry(name);
        self.tracks.entry(name.clone()).or_default()
    }
}

fn timing(deltas: &[TargetDelta], period_s: f64) -> ResponseTiming {
    let spans = deltas.iter().filter_map(|delta| delta.span_s);
    ResponseTiming {
        span_s: spans.fold(0.0, f64::max),
        fetch_s: None,
        period_s,
    }
}

/// If no frame has shown the kept delta yet, the later one is added to it.
fn joined(kept: Option<FrameDelta>, later: TargetDelta) -> FrameDelta {
    let delta = match kept.filter(|kept| kept.fresh) {
        Some(mut kept) => {
            Arc::make_mut(&mut kept.delta).extend(&later);
            kept.delta
        }
        None => Arc::new(later),
    };
    FrameDelta { delta, fresh: true }
}

fn show(kept: &mut FrameDelta) -> FrameDelta {
    FrameDelta {
        delta: kept.delta.clone(),
        fresh: std::mem::take(&mut kept.fresh),
    }
}

fn median_span(frame: &Frame) -> Option<f64> {
    let traffic = if frame.clients.deltas.is_empty() {
        &frame.jobs
    } else {
        &frame.clients
    };
    median::lower(traffic.deltas.iter().filter_map(|entry| entry.delta.span_s))
}
