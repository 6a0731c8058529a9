//! Finds the clients that are slow on every target while the other clients are not.

use std::collections::{BTreeMap, BTreeSet, VecDeque};
use std::sync::Arc;

use lltop_model::entity::Entity;
use lltop_model::load::ratio;
use lltop_model::observation::{
    Culprit, FailureAdvice, HarmEvidence, Observation, ObservationKind, Reference, RequestClass,
    Severity, Slowdown,
};
use lltop_model::op::Op;
use lltop_model::target::Kind;

use super::client_times::{ClientTimes, Outliers, Transfers};
use super::sample::{Meter, Sample, handler_timer};
use super::times::Timed;
use super::window::Window;
use crate::load::frame_load::FrameLoad;
use crate::load::measures::bytes_of;

/// With fewer requests, one slow request decides the mean.
const MIN_SAMPLES: f64 = 10.0;

/// The share of its requests that must go to targets on which it is far slower than the others.
const MIN_SLOW_SHARE: f64 = 0.75;

/// A client that fills a healthy link is slow too. So its bandwidth must be below this share of
/// what other clients are seen to achieve.
const MAX_BANDWIDTH_SHARE: f64 = 0.5;

/// A client behind a slow link makes few requests, so they are added up over as long as this.
const MEMORY_S: f64 = 30.0;

/// The clients that were outliers in each recent frame, newest first, with the frame's length.
#[derive(Default)]
pub(super) struct RecentOutliers(VecDeque<(f64, Arc<Outliers>)>);

impl RecentOutliers {
    /// Takes the sample of the next frame.
    pub fn add(&mut self, sample: &Sample) {
        let span_s = sample.mark.span_s.unwrap_or(MEMORY_S);
        self.0.push_front((span_s, sample.clients.clone()));
        let mut total_s = 0.0;
        self.0.retain(|(span_s, _)| {
            total_s += span_s;
            total_s - span_s < 0.9 * MEMORY_S
        });
    }

    /// Whether there are earlier frames, and none of these clients was an outlier in them.
    fn is_new<'a>(&self, mut clients: impl Iterator<Item = &'a Arc<str>>) -> bool {
        let earlier = || self.0.iter().skip(1);
        earlier().len() > 0 && !clients.any(|client| earlier().any(|it| it.1.contains_key(client)))
    }

    /// The times of each client that was an outlier in most of the window, or in most of the frames
    /// that it took to make enough requests.
    fn sums(&self, window_frames: usize) -> BTreeMap<&Arc<str>, ClientTimes> {
        let in_window = self.0.iter().take(window_frames.div_ceil(2));
        let clients = BTreeSet::from_iter(in_window.flat_map(|it| it.1.keys()));
        let sum = |client| {
            let (mut sum, mut frames, mut as_outlier) = (ClientTimes::default(), 0, 0);
            for (_, outliers) in &self.0 {
                if frames >= window_frames && sum.iter().all(|it| it.timed.count >= MIN_SAMPLES) {
                    break;
                }
                frames += 1;
                if let Some(times) = outliers.get(client) {
                    as_outlier += 1;
                    sum.iter_mut().zip(times).for_each(|(sum, it)| sum.add(it));
                }
            }
            (as_outlier * 2 > window_frames).then_some((client, sum))
        };
        clients.into_iter().filter_map(sum).collect()
    }
}

/// One finding, with every slow client as a culprit and the values of the slowest.
pub(super) fn finding(
    load: &FrameLoad,
    window: &Window,
    recent: &RecentOutliers,
    threshold: f64,
) -> Option<Observation> {
    let newest = window.samples().next()?;
    let clients = recent.sums(window.samples().len());
    if clients.is_empty() {
        return None;
    }
    let scope = load.scope(load.of_kind(Kind::Ost).map(|it| it.target));
    let fastest = [Op::READ, Op::WRITE].map(|op| {
        let rows = scope.clients().rows.iter();
        rows.map(|row| bytes_of(&row.load, op)).fold(0.0, f64::max)
    });
    // The time of a write stops before the disk, so it gives the least speed of the usual link.
    let mut writes = Timed::default();
    let handlers = newest
        .meters
        .iter()
        .filter(|it| matches!(it.0, Meter::Handler(_)));
    handlers.for_each(|(_, times)| writes.add(times.get(Op::WRITE).unwrap_or_default()));
    let link_bytes_per_s = ratio(writes.bytes, writes.micros / 1e6).unwrap_or(0.0);
    let factor = |it: &Transfers| it.timed.micros / it.expected_micros;
    let mut slow = Vec::new();
    for (client, times) in &clients {
        let is_slow = |&(side, it): &(usize, &Transfers)| {
            let one_request_bytes_per_s = it.timed.bytes / (it.others_micros / 1e6);
            let achievable = one_request_bytes_per_s
                .max(fastest[side])
                .max(link_bytes_per_s);
            it.timed.count >= MIN_SAMPLES
                && it.slow_count >= MIN_SLOW_SHARE * it.timed.count
                && factor(it) >= threshold
                && it.timed.bytes / it.span_s <= MAX_BANDWIDTH_SHARE * achievable
        };
        let sides = times.iter().enumerate().filter(is_slow);
        let worst = sides.max_by(|a, b| factor(a.1).total_cmp(&factor(b.1)));
        slow.extend(worst.map(|(side, transfers)| (*client, side, transfers)));
    }
    slow.sort_by(|a, b| factor(b.2).total_cmp(&factor(a.2)));
    let &(_, side, worst) = slow.first()?;
    let evidence = HarmEvidence::SlowLink {
        slowdown: Slowdown {
            requests: [RequestClass::Reads, RequestClass::Writes][side],
            timer: handler_timer(load),
            mean_us: worst.timed.mean_us(),
            usual_us: worst.expected_micros / worst.timed.count,
            compared_with: Reference::Peers,
            samples: worst.timed.count as u64,
        },
        bytes_per_s: worst.timed.bytes / worst.span_s,
    };
    let culprits = slow.iter().map(|it| Culprit {
        client: Some(it.0.clone()),
        ..Culprit::default()
    });
    let mut places = Vec::from_iter(slow.iter().flat_map(|it| &it.2.slow_targets));
    places.sort();
    places.dedup();
    // When a server slows down during a frame, only some of its clients show it at first.
    let servers = BTreeSet::from_iter(places.iter().filter_map(|it| Some(load.target(it)?.server)));
    let is_new = recent.is_new(slow.iter().map(|it| it.0));
    if is_new && servers.len() == 1 {
        return None;
    }
    Some(
        Observation::new(ObservationKind::SlowClient, Severity::Warning, evidence)
            .at(places.into_iter().map(Entity::from))
            .caused_by(culprits)
            .with_advice([FailureAdvice::InspectClientLink]),
    )
}
