//! Finds the requests that no timer covers, which rule out an all-clear.

use std::collections::BTreeSet;
use std::sync::Arc;

use lltop_model::observation::{ObservationKind, Timer};
use lltop_model::op::Op;
use lltop_model::series::{Samples, Series};
use lltop_model::status::{Service, State};
use lltop_model::target::Kind;

use super::sample::{self, Meter};
use super::window::Window;
use crate::load::frame_load::FrameLoad;
use crate::load::measures::io_requests;

/// `brw_stats` is read a moment before the counters, so it may miss a request or two.
const MIN_UNTIMED_REQUESTS: u64 = 3;

const QUICK_METADATA_US: f64 = 1000.0;

/// One client's burst has fewer requests in progress on average.
const MIN_STUCK_REQUESTS: f64 = 48.0;

/// A quarter of Lustre's default timeout.
const PING_INTERVAL_S: f64 = 25.0;
const MIN_MISSED_PINGS: f64 = 4.0;

/// The kinds whose harm would not show in this frame's timers.
pub(super) fn unchecked_kinds(load: &FrameLoad) -> Vec<ObservationKind> {
    use ObservationKind::*;
    let frame = load.frame;
    let has_service = |server, kind, series| {
        let mut services = load.services(server, kind);
        services.any(|it| it.series.increase(series).is_some_and(|it| it.count > 0))
    };
    let is_ost_untimed = load.of_kind(Kind::Ost).any(|ost| {
        let disk = (frame.status_of(ost.target)).and_then(|it| it.disk_times());
        let is_untimed = |(op, series): (Op, Series)| {
            let handler = ost.load.mean_us(|it| it == op);
            let has_disk = op == Op::READ || sample::handler_timer(load) == Timer::RoundTrip;
            ost.load.count(op).delta >= MIN_UNTIMED_REQUESTS
                && !(handler.is_some() && has_disk)
                && disk.is_none_or(|it| it.of(op).count == 0)
                && !has_service(ost.server, Kind::Ost, series)
        };
        is_untimed((Op::READ, Series::ServiceReadTime))
            || is_untimed((Op::WRITE, Series::ServiceWriteTime))
    });
    let is_mdt_untimed = load.of_kind(Kind::Mdt).any(|mdt| {
        mdt.load.requests().delta >= MIN_UNTIMED_REQUESTS
            && mdt.load.mean_us(|_| true).is_none()
            && !is_known_to_be_quick(load, mdt.server)
    });
    let mut unchecked = Vec::new();
    if is_ost_untimed || load.file_systems.is_empty() {
        unchecked.extend([BandwidthHog, SmallIo, HotTarget]);
    }
    if is_mdt_untimed || load.of_kind(Kind::Mdt).next().is_none() {
        unchecked.push(MetadataStorm);
    }
    if is_ost_untimed || is_mdt_untimed || load.targets.is_empty() {
        unchecked.push(SlowTarget);
    }
    let mut osts = load.of_kind(Kind::Ost);
    let has_no_client_times = osts.any(|ost| {
        let transfers = ost.load.count(Op::READ).delta + ost.load.count(Op::WRITE).delta;
        transfers >= MIN_UNTIMED_REQUESTS && ost.load.mean_us(Op::is_io).is_none()
    });
    if has_no_client_times || frame.clients.deltas.is_empty() {
        unchecked.push(SlowClient);
    }
    let mut services = frame.hosts.iter().flat_map(|server| &server.services);
    if !services.any(|it| it.rate(Series::QueueWait).is_some()) {
        unchecked.push(Queueing);
    }
    unchecked
}

/// Whether an MDS that times no requests has so few in progress that they cannot be slow.
fn is_known_to_be_quick(load: &FrameLoad, server: &str) -> bool {
    let mut services = load.services(server, Kind::Mdt);
    let service_us = services.find(|it| &*it.name == "mdt").and_then(|service| {
        // Each request counts itself.
        let others = service.series.increase(Series::ActiveRequests)?.mean()? - 1.0;
        Some(1e6 * others / service.rate(Series::QueueWait)?)
    });
    service_us.is_some_and(|it| it < QUICK_METADATA_US)
}

/// Whether requests may hang on some server. The timers count only those that have ended.
pub(super) fn may_be_stuck(load: &FrameLoad, window: &Window) -> bool {
    let mut responding = load.frame.hosts_in(State::Ok);
    responding.any(|server| {
        server.services.iter().any(|service| match &*service.name {
            "ost_io" => holds_untimed_requests(service) && has_idle_ost(load, &server.name),
            "mdt" => misses_pings(load, window, &server.name),
            _ => false,
        })
    })
}

/// Whether far more requests are in progress than the times of the finished ones account for.
fn holds_untimed_requests(service: &Service) -> bool {
    let active = service
        .series
        .increase(Series::ActiveRequests)
        .and_then(Samples::mean);
    let times = [Series::ServiceReadTime, Series::ServiceWriteTime];
    let micros: f64 = times
        .iter()
        .filter_map(|&it| Some(service.series.increase(it)?.sum as f64))
        .sum();
    active.zip(service.span_s).is_some_and(|(active, span_s)| {
        active >= MIN_STUCK_REQUESTS.max(10.0 * micros / 1e6 / span_s)
    })
}

fn has_idle_ost(load: &FrameLoad, server: &str) -> bool {
    (load.of_kind(Kind::Ost)).any(|it| it.server == server && io_requests(&it.load) == 0.0)
}

/// Whether an MDS has taken no request at all, although its clients must have sent pings.
fn misses_pings(load: &FrameLoad, window: &Window, server: &Arc<str>) -> bool {
    let taken = window.sum(&Meter::Queue(server.clone(), "mdt".into()), usize::MAX);
    let mut mdts = load.of_kind(Kind::Mdt).filter(|it| it.server == &**server);
    if taken.work > 0.0 || mdts.all(|it| load.is_recovering(it.target)) {
        return false;
    }
    let cells = load.of_kind(Kind::Ost).flat_map(|it| &it.entry.delta.cells);
    let clients = BTreeSet::from_iter(cells.filter_map(|cell| load.user_client(cell)));
    clients.len() as f64 * taken.span_s / PING_INTERVAL_S >= MIN_MISSED_PINGS
}
