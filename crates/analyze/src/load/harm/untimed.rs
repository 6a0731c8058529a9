//! Finds the requests that no timer covers, which rule out an all-clear.

use lltop_model::observation::{ObservationKind, Timer};
use lltop_model::op::Op;
use lltop_model::series::Series;
use lltop_model::target::Kind;

use super::sample;
use crate::load::frame_load::FrameLoad;

/// `brw_stats` is read a moment before the counters, so it may miss a request or two.
const MIN_UNTIMED_REQUESTS: u64 = 3;

const QUICK_METADATA_US: f64 = 1000.0;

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
