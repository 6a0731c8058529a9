//! An OST answers far slower than its peers do like requests at like load, frame after frame.

use std::sync::Arc;

use lltop_model::finding::Culprit;
use lltop_model::frame::Frame;
use lltop_model::median;
use lltop_model::mount;
use lltop_model::op::Op;
use lltop_model::target::{Kind, Target};
use lltop_model::units;

use super::scene::{Scene, TargetLoad, bytes, bytes_of, io_requests};
use super::{Draft, Verdict, advice, words};

/// One flush or one rebuild step makes a single slow frame.
const FRAMES: usize = 3;

/// Timed requests in each frame. Fewer, and one straggler decides the mean.
const LEAST_SAMPLES: u64 = 30;

const LEAST_PEERS: usize = 2;

/// Times the peers' median.
const FACTOR: f64 = 4.0;

/// A smaller difference is a cache hit against a miss.
const LEAST_EXCESS_US: f64 = 5000.0;

/// A peer's mean request size is within this factor.
const LIKE_SIZE: f64 = 2.0;

/// A peer has at least this share of its load. More is fine: a slow OST gets less done.
const LIKE_LOAD: f64 = 0.5;

/// Bounds the cost of comparing each with all.
const SLOWEST: usize = 32;

#[derive(Clone, Copy)]
struct Sample<'a> {
    target: &'a Target,
    fs: &'a str,
    mean_us: f64,
    mean_bytes: f64,
    bytes_per_s: f64,
    requests_per_s: f64,
}

pub(super) fn check(scene: &Scene, earlier: &[Arc<Frame>]) -> Verdict {
    let earlier = earlier.get(earlier.len().checked_sub(FRAMES - 1)?..)?;
    let timed = |it: &Arc<Frame>| mount::for_findings(it).map_or_else(|| it.clone(), Arc::new);
    let earlier = std::cell::LazyCell::new(|| Vec::from_iter(earlier.iter().map(timed)));
    let before =
        std::cell::LazyCell::new(|| Vec::from_iter(earlier.iter().map(|it| Scene::new(it))));
    let mut verdict: Verdict = None;
    for op in [Op::WRITE, Op::READ] {
        let mut all = samples(scene, op);
        all.sort_by(|a, b| b.mean_us.total_cmp(&a.mean_us));
        for sample in all.iter().take(SLOWEST) {
            let Some(usual_us) = peers_median_us(sample, &all) else {
                continue;
            };
            let drafts = verdict.get_or_insert_default();
            let was_slow = |scene: &Scene| {
                let all = samples(scene, op);
                let same = all.iter().find(|other| other.target == sample.target);
                same.is_some_and(|it| peers_median_us(it, &all).is_some_and(|us| is_slow(it, us)))
            };
            let is_new = !drafts
                .iter()
                .any(|draft| draft.places == [sample.target.name()]);
            if is_new && is_slow(sample, usual_us) && before.iter().all(was_slow) {
                drafts.push(describe(sample, op, usual_us, scene.frame));
            }
        }
    }
    verdict
}

/// A held slice has no new samples, so it never counts as another frame.
fn samples<'a>(scene: &Scene<'a>, op: Op) -> Vec<Sample<'a>> {
    let sample = |ost: &TargetLoad<'a>| {
        let timed = ost
            .load
            .ops
            .iter()
            .find(|it| it.op == op && it.timed.delta >= LEAST_SAMPLES)?;
        Some(Sample {
            target: ost.target,
            fs: ost.target.fs(),
            mean_us: timed.mean_us()?,
            mean_bytes: bytes_of(&ost.load, op) / timed.count.rate,
            bytes_per_s: bytes(&ost.load),
            requests_per_s: io_requests(&ost.load),
        })
    };
    let is_serving =
        |it: &&TargetLoad| it.target.kind() == Kind::Ost && !scene.is_recovering(it.target);
    scene
        .targets
        .iter()
        .filter(is_serving)
        .filter_map(sample)
        .collect()
}

fn peers_median_us(sample: &Sample, all: &[Sample]) -> Option<f64> {
    let is_peer = |other: &&Sample| {
        (1.0 / LIKE_SIZE..=LIKE_SIZE).contains(&(other.mean_bytes / sample.mean_bytes))
            && other.bytes_per_s >= LIKE_LOAD * sample.bytes_per_s
            && other.requests_per_s >= LIKE_LOAD * sample.requests_per_s
            && other.fs == sample.fs
            && other.target != sample.target
    };
    let times: Vec<f64> = all
        .iter()
        .filter(is_peer)
        .map(|peer| peer.mean_us)
        .collect();
    let has_enough = times.len() >= LEAST_PEERS;
    median::upper(times).filter(|_| has_enough)
}

fn is_slow(sample: &Sample, usual_us: f64) -> bool {
    sample.mean_us >= (FACTOR * usual_us).max(usual_us + LEAST_EXCESS_US)
}

fn describe(sample: &Sample, op: Op, usual_us: f64, frame: &Frame) -> Draft {
    let measure = frame.mounts.as_ref().map_or("", |_| " there and back");
    let message = format!(
        "{} takes {}{measure} to {} {} where its peers take {}, at no more load ({}), {FRAMES} frames running",
        sample.target,
        units::micros(sample.mean_us),
        op.name(),
        units::bytes(sample.mean_bytes),
        units::micros(usual_us),
        words::bandwidth(sample.bytes_per_s),
    );
    let mut advice = format!(
        "Look for a failing disk or a rebuild behind it: on its OSS, \
         `lctl get_param 'osd-*.{}.brw_stats'` shows the disks' own times.",
        advice::or_placeholder(sample.target.name(), "TARGET"),
    );
    if frame.mounts.is_some() {
        advice += " A round trip also holds the network and the server's queue.";
    }
    let places = vec![sample.target.name().to_owned()];
    Draft {
        who: Culprit::default(),
        places,
        share: None,
        message,
        advice,
        held: false,
    }
}
