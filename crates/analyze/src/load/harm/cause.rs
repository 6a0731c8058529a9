//! Decides whether the load explains a slowdown.
//!
//! An overloaded device does more work than usual, and more than its healthy peers. A failing one
//! does the same work or less. The largest share of a failing device is no reason for blame.

use std::collections::{BTreeMap, BTreeSet};

use lltop_model::load::ratio;
use lltop_model::median;
use lltop_model::observation::{LoadLevel, Reference, RequestClass, SlowPart, Timer};
use lltop_model::op::Op;
use lltop_model::series::{Scale, Series};
use lltop_model::target::{Kind, Target};

use super::ended::RecentOverloads;
use super::queue::Queue;
use super::sample::Meter;
use super::suspect::Suspect;
use super::symptom::Symptoms;
use super::usual::UsualTimes;
use super::window::Window;
use crate::load::frame_load::FrameLoad;
use crate::load::measures;

/// The requests that would be in progress at the usual speed. Below the first value, healthy
/// hardware would be nearly idle. From the second, it could well be saturated.
const CONCURRENCY: [f64; 2] = [0.15, 1.5];

/// A healthy peer with this share of the load shows that the load is not too high.
const PEER_LOAD_SHARE: f64 = 0.75;

/// How far the load must have risen: over that earlier in the run, over the long-term mean, which
/// includes idle nights, and where other signs of saturation are weak.
const RISE_IN_RUN: f64 = 1.4;
const RISE_OVER_LONG_TERM: f64 = 1.7;
const CLEAR_RISE: f64 = 3.5;

/// The rise over the long-term mean that is needed where an MDS behaves as if its disk were failing.
const RISE_BEYOND_DAYTIME: f64 = 10.0;

/// The hardware of this many servers does not fail at once just as their load rises.
const MANY_SERVERS: usize = 3;

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(super) enum Cause {
    /// The load is too high.
    Demand,
    /// The hardware is slow, or a service has too few threads.
    Supply,
    /// The next frame will tell.
    Undecided,
}

/// A suspect, and why it is slow.
pub(super) struct Diagnosis {
    pub suspect: Suspect,
    pub cause: Cause,
    /// The load by [`measures::work`].
    pub work: f64,
    /// `None` if it is unknown, or if the past was as slow as the present.
    pub usual_work: Option<f64>,
    pub load_level: LoadLevel,
    pub is_stale: bool,
}

impl Diagnosis {
    pub fn load_factor(&self) -> Option<f64> {
        ratio(self.work, self.usual_work?)
    }
}

/// What the decision needs to know.
pub(super) struct Context<'s, 'a> {
    pub load: &'s FrameLoad<'a>,
    pub window: &'s Window,
    pub usual_times: &'s UsualTimes,
    pub symptoms: &'s Symptoms,
    /// The timers that were above their usual values in the previous frame.
    pub were_elevated: &'s BTreeSet<Meter>,
    pub overloads: &'s RecentOverloads,
    pub queues: &'s [Queue],
}

impl Context<'_, '_> {
    /// Leaves out the suspects that are no more than a burst, or a change in the requests.
    pub fn decide(&self, suspects: Vec<Suspect>) -> Vec<Diagnosis> {
        let healthy = self.healthy_targets(&suspects);
        let servers = BTreeSet::from_iter(suspects.iter().map(|it| (it.kind, it.server.clone())));
        let decide = |suspect: Suspect| {
            let slow_servers = servers.iter().filter(|it| it.0 == suspect.kind).count();
            self.decide_one(suspect, &healthy, slow_servers >= MANY_SERVERS)
        };
        let mut all = Vec::from_iter(suspects.into_iter().map(decide));
        for kind in [Kind::Ost, Kind::Mdt] {
            join_wide_overload(&mut all, kind);
        }
        all.retain(|it| {
            let suspect = &it.suspect;
            it.cause == Cause::Demand
                || (suspect.symptom.is_beyond_doubt && !self.is_burst(suspect))
        });
        all
    }

    fn work(&self, target: &Target, frames: usize) -> f64 {
        let times = self.window.sum(&Meter::Handler(target.clone()), frames);
        times.work_per_s().unwrap_or(0.0)
    }

    /// The load of each target whose timers, and whose server's, are at their usual values.
    fn healthy_targets(&self, suspects: &[Suspect]) -> BTreeMap<&Target, f64> {
        if suspects.is_empty() {
            return BTreeMap::new();
        }
        let targets = self.load.targets.iter().filter(|it| {
            let own = [Meter::Disk, Meter::Handler].map(|meter| meter(it.target.clone()));
            let kind = it.target.kind();
            let service = (kind == Kind::Ost).then(|| Meter::Service(it.server.into()));
            let is_timed_alone = self.window.sum(&own[0], 1).get(Op::WRITE).is_some();
            let mut meters = own.into_iter().chain(service.filter(|_| !is_timed_alone));
            !meters.any(|meter| self.symptoms.elevated.contains(&meter))
                && !(self.queues.iter())
                    .any(|queue| &*queue.server == it.server && queue.kind == kind)
        });
        targets
            .map(|it| (it.target, self.work(it.target, usize::MAX)))
            .collect()
    }

    /// The highest load that similar hardware carries at its usual speed.
    fn peer_work(&self, suspect: &Suspect, healthy: &BTreeMap<&Target, f64>) -> Option<f64> {
        let first = suspect.targets.first()?;
        let class = suspect.symptom.slowdown.requests;
        let hardware = |target: &Target| {
            let status = self.load.frame.status_of(target);
            let meters = [Meter::Disk, Meter::Handler].map(|meter| (meter(target.clone()), class));
            (
                status.and_then(|it| it.series.gauge(Series::Nonrotational)),
                meters
                    .iter()
                    .find_map(|key| self.symptoms.usual_us.get(key)),
            )
        };
        let (is_flash, usual_us) = hardware(first);
        let is_similar = |other: &Target| {
            let (other_is_flash, other_us) = hardware(other);
            (other.kind(), other.fs(), other_is_flash) == (first.kind(), first.fs(), is_flash)
                && usual_us.zip(other_us).is_none_or(|(own, other)| {
                    *own <= 2.5 * other
                        || suspect.symptom.slowdown.compared_with == Reference::Peers
                })
        };
        let peers = healthy.iter().filter(|it| is_similar(it.0));
        if matches!(suspect.part, SlowPart::Disk | SlowPart::Target) {
            return peers.map(|it| *it.1).reduce(f64::max);
        }
        let mut servers: BTreeMap<&str, f64> = BTreeMap::new();
        for (target, work) in peers {
            let server = self.load.target(target).map_or("", |it| it.server);
            *servers.entry(server).or_default() += work;
        }
        servers.retain(|&server, _| {
            server != suspect.server
                && !self
                    .symptoms
                    .elevated
                    .contains(&Meter::Service(server.into()))
        });
        servers.into_values().reduce(f64::max)
    }

    fn decide_one(
        &self,
        suspect: Suspect,
        healthy: &BTreeMap<&Target, f64>,
        is_widespread: bool,
    ) -> Diagnosis {
        let (symptom, frames) = (&suspect.symptom, suspect.symptom.frames);
        let has_changed = symptom.has_changed;
        let (mut work, mut usual_work, mut is_from_run) = (0.0, Some(0.0), true);
        let mut busiest = (0.0, None);
        for target in &suspect.targets {
            let own = self.work(target, frames);
            let usual = self.usual_times.usual_work(&Meter::Handler(target.clone()));
            // A past that was slow too, or in which nothing was timed, may have had this load.
            let usual = usual.filter(|&(usual, _)| has_changed || own >= CLEAR_RISE * usual);
            work += own;
            usual_work = usual_work.zip(usual).map(|(sum, it)| sum + it.0);
            is_from_run &= usual.is_some_and(|it| it.1);
            if own > busiest.0 {
                busiest = (own, usual.map(|it| it.0));
            }
        }
        let factor = |work: f64, usual: f64| work / usual.max(f64::MIN_POSITIVE);
        // One of a server's targets can be overloaded while the server's total hardly rises.
        let of_busiest = busiest.1.map(|usual| factor(busiest.0, usual) / 2.0);
        let rises = [
            usual_work.map(|usual| factor(work, usual)),
            of_busiest.filter(|_| busiest.0 >= work / 4.0),
            self.rise_in_rpcs(&suspect),
        ];
        let rise = rises.into_iter().flatten().reduce(f64::max);
        // Requests that no target counts make its load look like that of its peers.
        let has_uncounted_load = self.rise_in_rpcs(&suspect) >= Some(RISE_OVER_LONG_TERM);
        let is_wide_overload = is_widespread && rise >= Some(CLEAR_RISE);
        let peer_work = self.peer_work(&suspect, healthy);
        let peer_work = peer_work.filter(|_| !has_uncounted_load && !is_wide_overload);
        let queue = self.queues.iter().find(|it| it.meter() == symptom.meter);
        let concurrency = self.usual_concurrency(&suspect);
        let has_idle_cpus = self.has_idle_cpus(&suspect);
        let needed_rise = if has_idle_cpus && concurrency < CONCURRENCY[1] && !is_from_run {
            RISE_BEYOND_DAYTIME
        } else if concurrency < CONCURRENCY[1] || has_idle_cpus {
            CLEAR_RISE
        } else if is_from_run {
            RISE_IN_RUN
        } else {
            RISE_OVER_LONG_TERM
        };
        let is_demand = concurrency >= CONCURRENCY[0]
            && queue.is_none_or(|it| it.serves_clients() && !it.has_few_threads)
            && peer_work.is_none_or(|peer| peer < PEER_LOAD_SHARE * work)
            && match rise.or(peer_work.map(|peer| factor(work, peer))) {
                Some(rise) => rise >= needed_rise,
                None => needed_rise < CLEAR_RISE,
            };
        // An overload that began during the frame has raised its latency far more than its load.
        let may_have_just_begun = self.usual_times.was_seen_healthy(&symptom.meter)
            && !self.were_elevated.contains(&symptom.meter)
            && (self.is_mostly_fast(&suspect)
                || (concurrency >= CONCURRENCY[0] || rise >= Some(CLEAR_RISE))
                    && rise.is_some_and(|rise| rise >= 1.2)
                    && peer_work.is_none_or(|peer| peer < work));
        let may_have_just_ended =
            (self.overloads).may_have_just_ended(&suspect.targets, self.window);
        let load_level = if rise.is_some_and(|rise| rise < 1.2) {
            LoadLevel::Usual
        } else if peer_work.is_some_and(|peer| peer >= PEER_LOAD_SHARE * work) {
            LoadLevel::LikePeers
        } else if concurrency < CONCURRENCY[0] {
            LoadLevel::Light
        } else {
            LoadLevel::Unclear
        };
        Diagnosis {
            load_level,
            cause: match (is_demand, may_have_just_begun || may_have_just_ended) {
                (true, _) => Cause::Demand,
                (false, true) => Cause::Undecided,
                (false, false) => Cause::Supply,
            },
            is_stale: self.window.is_stale(&symptom.meter),
            suspect,
            work,
            usual_work,
        }
    }

    /// The rise in the requests to an MDS whose exports count no locks, and so no failed lookups.
    fn rise_in_rpcs(&self, suspect: &Suspect) -> Option<f64> {
        let target = self.load.target(suspect.targets.first()?)?;
        if suspect.kind != Kind::Mdt || target.entry.delta.locks_known {
            return None;
        }
        let meter = Meter::Queue(suspect.server.as_str().into(), "mdt".into());
        let now = self
            .window
            .sum(&meter, suspect.symptom.frames)
            .work_per_s()?;
        ratio(now, self.usual_times.usual_work(&meter)?.0)
    }

    /// How many requests would be in progress at the present rate and the usual speed.
    fn usual_concurrency(&self, suspect: &Suspect) -> f64 {
        let slowdown = &suspect.symptom.slowdown;
        let requests = measures::requests(suspect.kind, self.load.is_from_clients());
        let targets = suspect.targets.iter().filter_map(|it| self.load.target(it));
        let per_s: f64 = targets.map(|it| requests(&it.load)).sum();
        let queue = Meter::Queue(suspect.server.as_str().into(), "mdt".into());
        let rpcs_per_s = self
            .rise_in_rpcs(suspect)
            .and(self.window.sum(&queue, 1).work_per_s());
        let usual_us = match (slowdown.compared_with, suspect.kind) {
            _ if suspect.is_queue() => return f64::INFINITY,
            // The limit is for the slowest hardware. Typical hardware takes about this long.
            (Reference::Limit, Kind::Mdt) => slowdown.usual_us / 10.0,
            (Reference::Limit, _) => slowdown.usual_us / 6.0,
            // The disk's timer leaves out the journal, which a write waits for too.
            _ if slowdown.timer == Timer::Disk => {
                let key = (
                    Meter::Service(suspect.server.as_str().into()),
                    slowdown.requests,
                );
                let whole_us = self.symptoms.usual_us.get(&key).copied().unwrap_or(0.0);
                whole_us.clamp(slowdown.usual_us, 8.0 * slowdown.usual_us)
            }
            _ => slowdown.usual_us,
        };
        per_s.max(rpcs_per_s.unwrap_or(0.0)) * usual_us / 1e6
    }

    /// Whether an MDT still serves `close` at its usual speed. That needs no disk, so a busy CPU
    /// slows it and a failing disk does not.
    fn has_idle_cpus(&self, suspect: &Suspect) -> bool {
        let meter = &suspect.symptom.meter;
        let times = self.window.sum(meter, suspect.symptom.frames);
        let close = self
            .usual_times
            .compare(meter, &times, |op| op == Op::CLOSE);
        close.is_some_and(|(it, _)| it.factor() < 1.5)
    }

    /// Whether most of a disk's requests in the newest frame took about their usual time.
    fn is_mostly_fast(&self, suspect: &Suspect) -> bool {
        let (Meter::Disk(target), slowdown) = (&suspect.symptom.meter, &suspect.symptom.slowdown)
        else {
            return false;
        };
        let series = match slowdown.requests {
            RequestClass::Reads => Series::DiskReadTime,
            _ => Series::DiskWriteTime,
        };
        let status = self.load.frame.status_of(target);
        let buckets = status.and_then(|it| it.series.increase(series)?.buckets());
        let buckets = buckets.unwrap_or_default();
        let fast = Scale::Time
            .bounds()
            .partition_point(|&bound| (bound as f64) < 2.0 * slowdown.usual_us);
        let sum = |buckets: &[u64]| buckets.iter().map(|&count| count as f64).sum::<f64>();
        sum(&buckets[..buckets.len().min(fast + 1)]) > 0.6 * sum(buckets)
            && slowdown.mean_us
                > 2.0
                    * Scale::Time
                        .bounds()
                        .get(fast)
                        .map_or(f64::MAX, |&it| it as f64)
    }

    /// Whether a disk is slow only while many requests arrive together, and is idle in between.
    fn is_burst(&self, suspect: &Suspect) -> bool {
        let (Meter::Disk(target), slowdown) = (&suspect.symptom.meter, &suspect.symptom.slowdown)
        else {
            return false;
        };
        let (op, series) = match slowdown.requests {
            RequestClass::Reads => (Op::READ, Series::DiskReadDepth),
            _ => (Op::WRITE, Series::DiskWriteDepth),
        };
        let status = self.load.frame.status_of(target);
        let depth = status.and_then(|it| it.series.increase(series)?.mean());
        let times = self.window.sum(&suspect.symptom.meter, 1);
        let mean_depth = times
            .get(op)
            .and_then(|it| ratio(it.micros / 1e6, times.span_s));
        depth.zip(mean_depth).is_some_and(|(depth, mean_depth)| {
            depth >= 3.0 * (1.0 + mean_depth) && depth >= slowdown.factor() / 2.0
        })
    }
}

/// A load that is spread over many targets passes the tests on some of them and just misses on
/// others. Those with about the same load and slowdown belong to the same overload.
fn join_wide_overload(all: &mut [Diagnosis], kind: Kind) {
    let per_target = |it: &Diagnosis| it.work / it.suspect.targets.len().max(1) as f64;
    let overloaded = (all.iter()).filter(|it| it.cause == Cause::Demand && it.suspect.kind == kind);
    let work = median::lower(overloaded.clone().map(per_target));
    let mean_us = overloaded
        .map(|it| it.suspect.symptom.slowdown.mean_us)
        .reduce(f64::max);
    let Some((work, mean_us)) = work.zip(mean_us) else {
        return;
    };
    for other in all.iter_mut().filter(|it| it.suspect.kind == kind) {
        if per_target(other) >= work / 2.0
            && other.suspect.symptom.slowdown.mean_us <= 2.0 * mean_us
        {
            other.cause = Cause::Demand;
        }
    }
}
