//! Finds the timers that are far above their own past, their peers, or any healthy hardware.

use std::collections::{BTreeMap, BTreeSet};

use lltop_model::observation::{Reference, RequestClass, Slowdown, Timer};
use lltop_model::op::Op;
use lltop_model::series::Series;
use lltop_model::target::{Kind, Target};
use lltop_model::units::MIB;

use super::sample::{Meter, handler_timer};
use super::times::{Comparison, Expected, Times};
use super::usual::UsualTimes;
use super::window::Window;
use crate::load::frame_load::FrameLoad;
use crate::load::measures::class_of;

/// With fewer requests, one slow request decides the mean.
const MIN_SAMPLES: f64 = 10.0;

/// So many slow requests prove nothing, but rule out an all-clear.
const MIN_DOUBTFUL_SAMPLES: f64 = 3.0;

/// A lightly used target has slow moments: cold caches, a busy CPU. They count against the hardware
/// only if they add up to this many seconds of waiting each second. Requests that are far slower
/// than usual need only the second value, if the disk's own timer or several senders show it.
const MIN_LOST_SHARE: [f64; 2] = [0.5, 0.03];
const FAR_SLOWER: f64 = 4.5;

/// A few requests that take this long rule out an all-clear.
const DOUBTFUL_US: f64 = 100_000.0;

/// Below this factor, a timer is at its usual value.
const ELEVATED: f64 = 1.7;

/// A timer that is slow stays so down to this share of the threshold, so that it does not flicker.
const HYSTERESIS: f64 = 0.75;

/// Peers differ more than one target does over time, so their threshold is this much higher.
const PEER_MARGIN: f64 = 4.0 / 3.0;

/// No healthy hardware takes this long for a metadata request, or for up to 1 MiB of data.
const METADATA_LIMIT_US: f64 = 5_000.0;
const DATA_LIMIT_US: f64 = 60_000.0;

/// One class of requests that is slow by one timer.
#[derive(Debug, Clone)]
pub(super) struct Symptom {
    pub meter: Meter,
    pub slowdown: Slowdown,
    /// For how many of the newest frames it has lasted.
    pub frames: usize,
    /// Its own past was faster.
    pub has_changed: bool,
    /// It is slow even by the most that such requests may take. Otherwise smaller requests or cache
    /// misses could explain it, so it is no evidence against the hardware.
    pub is_beyond_doubt: bool,
    /// So little time is lost that one busy client could explain it.
    pub needs_witnesses: bool,
}

/// The state of all timers except those of queues.
#[derive(Default)]
pub(super) struct Symptoms {
    pub slow: Vec<Symptom>,
    /// These are above their usual values, whether or not they are slow.
    pub elevated: BTreeSet<Meter>,
    /// The time that a request usually takes, by meter and class.
    pub usual_us: BTreeMap<(Meter, RequestClass), f64>,
    /// Something looks slow, but too few requests were timed, or its usual time is not known.
    pub is_in_doubt: bool,
}

/// One class of requests by one timer, over the whole window.
struct Reading<'a> {
    meter: &'a Meter,
    class: RequestClass,
    kind: Kind,
    times: Times,
    history: Option<(Comparison, Reference)>,
    /// Its load is so far above the lifetime mean that the present may be most of that mean.
    may_dominate_history: bool,
    /// See [`UsualTimes::is_short`].
    has_short_past: bool,
}

/// A reading beside the median of its peers.
#[derive(Clone, Copy)]
struct ByPeers {
    comparison: Comparison,
    /// A slower kind of device would look the same, so it is no symptom.
    may_be_slower_kind: bool,
}

/// Only readings with the same key are peers: file system, timer, class, and whether it is flash.
type PeerKey<'a> = (&'a str, Timer, RequestClass, Option<u64>);

impl Symptoms {
    /// `were_slow` are the timers that were slow in the last frame.
    pub fn find(
        load: &FrameLoad,
        window: &Window,
        usual_times: &UsualTimes,
        threshold: f64,
        were_slow: &BTreeSet<Meter>,
    ) -> Self {
        let mut symptoms = Self::default();
        for ((_, timer, ..), group) in readings(load, window, usual_times) {
            let fastest = group.iter().map(Reading::mean_us).fold(f64::MAX, f64::min);
            for reading in &group {
                let threshold = match were_slow.contains(reading.meter) {
                    true => threshold * HYSTERESIS,
                    false => threshold,
                };
                let [least_us, _] = reading.min_excess_us(timer, load);
                let may_be_slow = reading.mean_us() >= (ELEVATED * fastest).max(least_us);
                let by_peers = may_be_slow.then(|| reading.compare_with_peers(&group, usual_times));
                let by_peers = by_peers.flatten();
                let comparisons = [
                    reading.history.map(|it| (it, threshold)),
                    (by_peers.filter(|it| !it.may_be_slower_kind))
                        .map(|it| ((it.comparison, Reference::Peers), threshold * PEER_MARGIN)),
                    Some(((reading.compare_with_limit(), Reference::Limit), threshold)),
                ];
                let comparisons = comparisons.into_iter().flatten();
                if let Some((usual, _)) = reading.history {
                    let key = (reading.meter.clone(), reading.class);
                    symptoms.usual_us.insert(key, usual.expected.likely_us);
                }
                let exceeds = |it: &Comparison, factor: f64, excess_us: f64| {
                    it.factor() >= factor && it.mean_us - it.expected.likely_us >= excess_us
                };
                if (comparisons.clone()).any(|((it, _), _)| exceeds(&it, ELEVATED, least_us / 2.0))
                {
                    symptoms.elevated.insert(reading.meter.clone());
                }
                let slow = comparisons.filter(|((it, _), factor)| exceeds(it, *factor, least_us));
                // A long fault raises the lifetime mean, and then the peers show more of it.
                let slow =
                    slow.reduce(
                        |first, next| match next.0.0.factor() > 2.0 * first.0.0.factor() {
                            true => next,
                            false => first,
                        },
                    );
                if let Some((comparison, factor)) = slow {
                    symptoms.confirm(reading, timer, comparison, factor, load, window);
                } else if reading.lacks_usual_time() {
                    let factor = threshold * PEER_MARGIN;
                    let looks_slow = reading.compare_with_limit().factor() >= 1.0
                        || by_peers.is_some_and(|it| exceeds(&it.comparison, factor, least_us));
                    symptoms.is_in_doubt |=
                        looks_slow && reading.times.total(|_| true).count >= MIN_SAMPLES;
                }
            }
        }
        symptoms
    }

    /// Adds a reading that is slow on average, if enough requests were slow for long enough.
    fn confirm(
        &mut self,
        reading: &Reading,
        timer: Timer,
        (comparison, reference): (Comparison, Reference),
        threshold: f64,
        load: &FrameLoad,
        window: &Window,
    ) {
        let Expected { likely_us, most_us } = comparison.expected;
        let keep = reading.keep();
        let is_elevated = |times: &Times| {
            let timed = times.total(keep);
            timed.count < MIN_DOUBTFUL_SAMPLES || timed.mean_us() >= ELEVATED * likely_us
        };
        let Some(frames) = window.lasting(reading.meter, is_elevated) else {
            return;
        };
        let times = window.sum(reading.meter, frames);
        let timed = times.total(keep);
        if timed.count < MIN_SAMPLES {
            self.is_in_doubt |=
                timed.count >= MIN_DOUBTFUL_SAMPLES && timed.mean_us() >= DOUBTFUL_US;
            return;
        }
        // Operations without a usual time are not in the comparison.
        let mean_us = match frames == window.samples().len() {
            true => comparison.mean_us,
            false => timed.mean_us(),
        };
        let [_, excess_us] = reading.min_excess_us(timer, load);
        let lost_share = (mean_us - most_us) * timed.count / 1e6 / times.span_s;
        let is_clear = mean_us >= FAR_SLOWER * most_us;
        let is_much = lost_share >= MIN_LOST_SHARE[usize::from(is_clear)];
        self.is_in_doubt |= !is_much && mean_us >= DOUBTFUL_US;
        self.slow.push(Symptom {
            meter: reading.meter.clone(),
            slowdown: Slowdown {
                requests: reading.class,
                timer,
                mean_us,
                usual_us: likely_us,
                compared_with: reference,
                samples: timed.count as u64,
            },
            frames,
            has_changed: reading.history.is_some() && !reading.is_unchanged(),
            needs_witnesses: lost_share < MIN_LOST_SHARE[0] && timer != Timer::Disk,
            is_beyond_doubt: is_much && mean_us >= (threshold * most_us).max(most_us + excess_us),
        });
    }
}

fn readings<'a>(
    load: &'a FrameLoad,
    window: &'a Window,
    usual_times: &UsualTimes,
) -> BTreeMap<PeerKey<'a>, Vec<Reading<'a>>> {
    use RequestClass::*;
    let mut first_osts: BTreeMap<&str, &Target> = BTreeMap::new();
    for ost in load.of_kind(Kind::Ost) {
        first_osts.entry(ost.server).or_insert(ost.target);
    }
    let mut groups: BTreeMap<_, Vec<Reading>> = BTreeMap::new();
    for meter in window.meters() {
        let (target, timer) = match meter {
            Meter::Disk(target) => (Some(target), Timer::Disk),
            Meter::Handler(target) => (Some(target), handler_timer(load)),
            Meter::Service(server) => (first_osts.get(&**server).copied(), Timer::Service),
            Meter::Queue(..) => continue,
        };
        let Some(target) = target else { continue };
        let status = load.frame.status_of(target);
        let is_flash = status.and_then(|it| it.series.gauge(Series::Nonrotational));
        let (kind, sum) = (target.kind(), window.sum(meter, usize::MAX));
        let may_dominate_history = may_dominate_history(meter, &sum, usual_times);
        for class in [Reads, Writes, Lookups, Changes] {
            let keep = |op| class_of(op, kind) == Some(class);
            let times = Times {
                ops: sum.ops.iter().copied().filter(|it| keep(it.0)).collect(),
                ..sum
            };
            if !times.ops.is_empty() {
                let key = (target.fs(), timer, class, is_flash);
                groups.entry(key).or_default().push(Reading {
                    history: usual_times.compare(meter, &times, |_| true),
                    has_short_past: usual_times.is_short(meter, &times),
                    may_dominate_history,
                    meter,
                    class,
                    kind,
                    times,
                });
            }
        }
    }
    groups
}

/// Only the handler's timer has a load.
fn may_dominate_history(meter: &Meter, sum: &Times, usual_times: &UsualTimes) -> bool {
    let usual_work = usual_times.usual_work(meter).zip(sum.work_per_s());
    usual_work.is_some_and(|((usual, is_from_run), now)| !is_from_run && now > 2.0 * usual)
}

impl Reading<'_> {
    fn keep(&self) -> impl Fn(Op) -> bool + Copy + use<> {
        let (kind, class) = (self.kind, self.class);
        move |op| class_of(op, kind) == Some(class)
    }

    fn mean_us(&self) -> f64 {
        self.times.total(|_| true).mean_us()
    }

    /// The least delay that users notice, and the least that counts against the hardware.
    fn min_excess_us(&self, timer: Timer, load: &FrameLoad) -> [f64; 2] {
        let has_disk_times = |meter: &Meter| match meter {
            Meter::Handler(target) => {
                (load.frame.status_of(target)).is_some_and(|status| status.disk_times().is_some())
            }
            _ => false,
        };
        match (self.class, timer) {
            (RequestClass::Lookups | RequestClass::Changes, _) => [300.0, 1000.0],
            // The difference between a cache hit and a miss.
            (RequestClass::Reads, Timer::Handler | Timer::Service | Timer::RoundTrip)
                if !has_disk_times(self.meter) =>
            {
                [2000.0, 10_000.0]
            }
            _ => [2000.0, 4000.0],
        }
    }

    /// Whether its own past shows that it has always been like this.
    fn is_unchanged(&self) -> bool {
        self.history.is_some_and(|(it, _)| it.factor() < ELEVATED)
    }

    /// Whether it is an OST's, and seems usual only by a past that may be mostly the present.
    fn lacks_usual_time(&self) -> bool {
        self.kind == Kind::Ost && self.is_unchanged() && self.has_short_past
    }

    fn compare_with_peers(&self, group: &[Reading], usual: &UsualTimes) -> Option<ByPeers> {
        let own = self.times.total(|_| true);
        let has_similar_size = |peer: &&Reading| {
            let sizes = [own, peer.times.total(|_| true)].map(|it| it.mean_bytes());
            peer.meter != self.meter && sizes[0] <= 4.0 * sizes[1] && sizes[1] <= 4.0 * sizes[0]
        };
        let peers = group.iter().filter(has_similar_size);
        let lacks_usual_time = self.lacks_usual_time();
        let compare = |peer: &Reading| {
            // Without a usual time of its own, it needs even the peers that are almost idle now.
            let with_past = || {
                let past =
                    lacks_usual_time.then(|| usual.compare(peer.meter, &self.times, |_| true))?;
                past.map(|it| it.0)
            };
            let comparison = self.times.compare(&peer.times, |_| true);
            Some((comparison.or_else(with_past)?, peer.is_unchanged()))
        };
        let mut peers = Vec::from_iter(peers.filter_map(compare));
        // Several targets that are alike and always were are a class of device. So are all the
        // targets of one server, and MDTs, whose directories give them different work.
        let has_twin = (peers.iter()).any(|(it, is_unchanged)| *is_unchanged && it.factor() < 2.0);
        let is_one_ost = self.kind == Kind::Ost && !matches!(self.meter, Meter::Service(_));
        let may_be_slower_kind = self.is_unchanged()
            && !self.may_dominate_history
            && (has_twin || !is_one_ost || peers.len() < 2);
        if may_be_slower_kind && !lacks_usual_time {
            return None;
        }
        peers.sort_by(|a, b| a.0.factor().total_cmp(&b.0.factor()));
        let (comparison, _) = *peers.get(peers.len() / 2)?;
        let most_us = comparison.expected.most_us;
        let comparison = Comparison {
            expected: Expected {
                likely_us: most_us,
                most_us,
            },
            ..comparison
        };
        Some(ByPeers {
            comparison,
            may_be_slower_kind,
        })
    }

    fn compare_with_limit(&self) -> Comparison {
        let timed = self.times.total(|_| true);
        let limit_us = match self.kind {
            Kind::Mdt => METADATA_LIMIT_US,
            _ => DATA_LIMIT_US * (timed.mean_bytes() / MIB).max(1.0),
        };
        Comparison {
            mean_us: timed.mean_us(),
            expected: Expected {
                likely_us: limit_us,
                most_us: limit_us,
            },
        }
    }
}
