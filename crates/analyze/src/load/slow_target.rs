//! An OST is far slower than its peers, for similar requests under similar load, in several frames.
//!
//! Writes are judged only by times that include the disk.

use std::sync::Arc;

use lltop_model::frame::Frame;
use lltop_model::latency::Timing;
use lltop_model::load::ratio;
use lltop_model::median;
use lltop_model::observation::{
    IoDirection, IoTimer, LoadAdvice, LoadEvidence, Observation, ObservationKind, Rule,
};
use lltop_model::op::Op;
use lltop_model::target::{Kind, Target};

use super::rule::{Checked, LackedData, Window};
use super::scene::{Scene, TargetLoad, bytes, bytes_of, io_requests};

/// One flush or one rebuild step makes a single slow frame.
const FRAMES: usize = 3;

/// Timed requests in each frame. With fewer, one slow request decides the mean.
const MIN_SAMPLES: u64 = 30;

/// So many slow requests do not prove a slow target, but do rule out an all-clear.
const MIN_SUSPECT_SAMPLES: u64 = 3;

const MIN_PEERS: usize = 2;

/// A slow target takes this many times the peers' median.
const FACTOR: f64 = 4.0;

/// A smaller difference may only be that between cache hits and misses.
const MIN_EXCESS_US: f64 = 5000.0;

/// A peer's mean request size is within this factor.
const MAX_SIZE_FACTOR: f64 = 2.0;

/// A peer has at least this share of its load. More is fine: a slow OST gets less done.
const MIN_LOAD_SHARE: f64 = 0.5;

/// Only the slowest targets are compared with all others, to limit the cost.
const MAX_CANDIDATES: usize = 32;

#[derive(Clone, Copy)]
struct Sample<'a> {
    target: &'a Target,
    fs: &'a str,
    timer: IoTimer,
    count: u64,
    mean_us: f64,
    mean_bytes: f64,
    bytes_per_s: f64,
    requests_per_s: f64,
}

/// Finds the OSTs that stay far slower than their peers.
pub(super) struct SlowTarget;

impl Rule<Window<'_>, Checked> for SlowTarget {
    fn kind(&self) -> ObservationKind {
        ObservationKind::SlowTarget
    }

    fn check(&self, window: &Window) -> Checked {
        let scene = &window.scene;
        let first = window.earlier.len().checked_sub(FRAMES - 1);
        let earlier = &window.earlier[first.ok_or(LackedData)?..];
        let spans = earlier
            .iter()
            .map(|it| it.span_s)
            .chain([scene.frame.span_s]);
        let span_s = spans.flatten().sum();
        let timed = |it: &Arc<Frame>| it.with_round_trips().map_or_else(|| it.clone(), Arc::new);
        let earlier = std::cell::LazyCell::new(|| Vec::from_iter(earlier.iter().map(timed)));
        let before =
            std::cell::LazyCell::new(|| Vec::from_iter(earlier.iter().map(|it| Scene::new(it))));
        let mut findings: Option<Vec<Observation>> = None;
        let mut is_in_doubt = false;
        for op in [Op::WRITE, Op::READ] {
            let mut all = samples(scene, op);
            all.sort_by(|a, b| b.mean_us.total_cmp(&a.mean_us));
            is_in_doubt |= has_untimed(scene, op) || has_slow_server(scene.frame, op);
            for sample in all.iter().take(MAX_CANDIDATES) {
                let others = all.iter().filter(|other| is_comparable(sample, other));
                is_in_doubt |= median::upper(others.map(|other| other.mean_us))
                    .is_some_and(|usual_us| is_slow(sample.mean_us, usual_us));
                let Some(usual_us) = peers_median_us(sample, &all) else {
                    continue;
                };
                let found = findings.get_or_insert_default();
                let was_slow = |scene: &Scene| {
                    let all = samples(scene, op);
                    let same = all.iter().find(|other| other.target == sample.target);
                    same.is_some_and(|it| {
                        peers_median_us(it, &all).is_some_and(|us| is_slow(it.mean_us, us))
                    })
                };
                let is_new = !found.iter().any(|it| it.places == [sample.target.into()]);
                if is_new && is_slow(sample.mean_us, usual_us) && before.iter().all(was_slow) {
                    found.push(describe(sample, op, usual_us, span_s, scene));
                }
            }
        }
        findings
            .filter(|found| !found.is_empty() || !is_in_doubt)
            .ok_or(LackedData)
    }
}

fn serving_osts<'s, 'a>(scene: &'s Scene<'a>) -> impl Iterator<Item = &'s TargetLoad<'a>> {
    let is_serving =
        |it: &&TargetLoad| it.target.kind() == Kind::Ost && !scene.is_recovering(it.target);
    scene.targets.iter().filter(is_serving)
}

/// The new reads or writes of an OST, by the best measure there is. Stale ones are not new.
fn timing(scene: &Scene, ost: &TargetLoad, op: Op) -> Option<(IoTimer, Timing)> {
    let frame = scene.frame;
    let status = frame.status_of(ost.target);
    if let Some(disk) = status.and_then(|status| frame.new_disk_times(status)) {
        // Reads may all come from the cache, but writes that never reach the disk are not timed.
        return (op == Op::READ || disk.write.count > 0).then(|| (IoTimer::Disk, disk.of(op)));
    }
    let timer = match scene.is_from_clients() {
        true => IoTimer::RoundTrip,
        false if op == Op::READ => IoTimer::Handler,
        false => return None,
    };
    let timed = ost.load.ops.iter().find(|it| it.op == op)?;
    let (count, micros) = (timed.timed.delta, timed.micros.delta);
    (count > 0).then_some((timer, Timing { count, micros }))
}

/// `brw_stats` is read a moment before the counters, so it may miss a request or two.
fn has_untimed(scene: &Scene, op: Op) -> bool {
    serving_osts(scene).any(|ost| {
        let count = ost.load.count(op);
        let is_held = count.delta == 0 && count.rate > 0.0;
        (is_held || count.delta >= MIN_SUSPECT_SAMPLES) && timing(scene, ost, op).is_none()
    })
}

/// One OSS takes far longer than the others. That does not tell which of its OSTs is slow, if any.
fn has_slow_server(frame: &Frame, op: Op) -> bool {
    let services = frame.hosts.iter().flat_map(|server| &server.services);
    let times = services
        .filter(|service| !service.is_metadata())
        .filter_map(|service| Some(service.io_times()?.of(op)))
        .filter(|timing| timing.count >= MIN_SUSPECT_SAMPLES)
        .filter_map(Timing::mean_us);
    median::lower(times.clone())
        .is_some_and(|usual_us| times.into_iter().any(|us| is_slow(us, usual_us)))
}

fn samples<'a>(scene: &Scene<'a>, op: Op) -> Vec<Sample<'a>> {
    let sample = |ost: &TargetLoad<'a>| {
        let (timer, timing) = timing(scene, ost, op)?;
        Some(Sample {
            target: ost.target,
            fs: ost.target.fs(),
            timer,
            count: Some(timing.count).filter(|&count| count >= MIN_SUSPECT_SAMPLES)?,
            mean_us: timing.mean_us()?,
            mean_bytes: ratio(bytes_of(&ost.load, op), ost.load.count(op).rate)?,
            bytes_per_s: bytes(&ost.load),
            requests_per_s: io_requests(&ost.load),
        })
    };
    serving_osts(scene).filter_map(sample).collect()
}

fn is_comparable(sample: &Sample, other: &Sample) -> bool {
    (1.0 / MAX_SIZE_FACTOR..=MAX_SIZE_FACTOR).contains(&(other.mean_bytes / sample.mean_bytes))
        && other.timer == sample.timer
        && other.fs == sample.fs
        && other.target != sample.target
}

fn peers_median_us(sample: &Sample, all: &[Sample]) -> Option<f64> {
    let is_peer = |other: &&Sample| {
        is_comparable(sample, other)
            && other.count >= MIN_SAMPLES
            && other.bytes_per_s >= MIN_LOAD_SHARE * sample.bytes_per_s
            && other.requests_per_s >= MIN_LOAD_SHARE * sample.requests_per_s
    };
    let times: Vec<f64> = all
        .iter()
        .filter(is_peer)
        .map(|peer| peer.mean_us)
        .collect();
    let has_enough = sample.count >= MIN_SAMPLES && times.len() >= MIN_PEERS;
    median::upper(times).filter(|_| has_enough)
}

fn is_slow(mean_us: f64, usual_us: f64) -> bool {
    mean_us >= (FACTOR * usual_us).max(usual_us + MIN_EXCESS_US)
}

fn describe(sample: &Sample, op: Op, peer_us: f64, span_s: f64, scene: &Scene) -> Observation {
    let evidence = LoadEvidence::SlowRequests {
        target: sample.target.clone(),
        direction: if op == Op::READ {
            IoDirection::Read
        } else {
            IoDirection::Write
        },
        timer: sample.timer,
        mean_us: sample.mean_us,
        peer_us,
        mean_bytes: sample.mean_bytes,
        bytes_per_s: sample.bytes_per_s,
        span_s,
    };
    // Someone who reads clients may have no login on the servers.
    let advice = if scene.is_from_clients() {
        LoadAdvice::ReportSlowTarget
    } else {
        LoadAdvice::CheckDisks {
            target: sample.target.clone(),
            server: scene
                .frame
                .status_of(sample.target)
                .map(|it| it.server.clone()),
        }
    };
    SlowTarget
        .finding(evidence)
        .at([sample.target.into()])
        .with_advice([advice])
}
