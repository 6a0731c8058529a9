//! How bad a finding is in one frame. It is measured from the frame, so it also works for
//! recordings of formats 1 and 2, which hold a finding's values only as text.

use crate::entity::Entity;
use crate::frame::Frame;
use crate::latency::Timing;
use crate::load::{Load, Weight};
use crate::observation::{Evidence, FailureEvidence, HarmEvidence, Observation, ObservationKind};
use crate::op::Op;
use crate::target::{Kind, Target};
use crate::traffic::FrameDelta;

/// The bytes that load an OST about as much as one request does.
const BYTES_PER_REQUEST: f64 = 200.0 * 1024.0;
/// The mean wait of fewer requests says little about a queue.
const MIN_QUEUED_REQUESTS: u64 = 30;

/// Higher is worse. Values can be compared only between findings of one kind.
pub(super) fn intensity(finding: &Observation, frame: &Frame) -> f64 {
    if let Evidence::Harm(
        HarmEvidence::Overload { slowdown, .. }
        | HarmEvidence::SlowHardware { slowdown, .. }
        | HarmEvidence::SlowLink { slowdown, .. },
    ) = &finding.evidence
    {
        return slowdown.factor();
    }
    if let Evidence::Failure(FailureEvidence::SpaceFalling {
        available_bytes,
        bytes_per_s,
        ..
    }) = finding.evidence
    {
        return bytes_per_s / available_bytes.max(1) as f64;
    }
    let is_place = |name: &str| finding.places.iter().any(|place| place.id() == name);
    let highest = |measure: fn(&Load) -> f64| {
        let loads = loads(frame, |target| is_place(target.name()));
        loads.map(|load| measure(&load)).fold(0.0, f64::max)
    };
    // These findings' shares are of all OSTs of a file system.
    let on_all_osts = |measure: fn(&Load) -> f64| {
        let place = finding.places.first().and_then(Entity::as_target);
        let fs = place.map(Target::fs);
        let loads = loads(frame, |it| it.kind() == Kind::Ost && Some(it.fs()) == fs);
        loads.map(|load| measure(&load)).sum::<f64>()
    };
    let share = finding.share().unwrap_or(1.0);
    match finding.kind {
        ObservationKind::MetadataStorm => share * highest(metadata_requests),
        ObservationKind::BandwidthHog => share * on_all_osts(|load| load.bytes().rate),
        ObservationKind::SmallIo => share * on_all_osts(io_requests),
        ObservationKind::HotTarget => {
            highest(|load| io_requests(load).max(load.bytes().rate / BYTES_PER_REQUEST))
        }
        ObservationKind::LockContention => highest(|load| match load.locks().rate > 0.0 {
            true => load.count(Op::COMPLETION_CALLBACK).rate,
            // Lustre 2.17 counts no locks by client.
            false => load.count(Op::WRITE).rate,
        }),
        ObservationKind::SlowTarget => {
            let targets = frame.targets.iter();
            let disks = targets.filter(|it| is_place(it.target.name()));
            let times = disks.filter_map(|status| status.disk_times());
            let handler_us = highest(|load| {
                let io = load.ops.iter().filter(|it| it.op.is_io());
                io.filter_map(|it| it.mean_us()).fold(0.0, f64::max)
            });
            times
                .flat_map(|times| [times.read, times.write])
                .filter_map(Timing::mean_us)
                .fold(handler_us, f64::max)
        }
        ObservationKind::Queueing => {
            let servers = frame.hosts.iter().filter(|it| is_place(&it.name));
            let services = servers.flat_map(|server| &server.services);
            services
                .filter_map(|service| service.mean_wait_us(MIN_QUEUED_REQUESTS))
                .fold(0.0, f64::max)
        }
        _ => 0.0,
    }
}

fn loads(frame: &Frame, wanted: impl Fn(&Target) -> bool) -> impl Iterator<Item = Load> {
    // Saved text may hold nothing but job statistics.
    let traffic = match frame.clients.deltas.is_empty() {
        true => &frame.jobs,
        false => &frame.clients,
    };
    let load = |FrameDelta { delta, fresh }: &FrameDelta| {
        let mut load = Load::default();
        for cell in &delta.cells {
            load.add_cell(cell, Weight::of(cell, delta.span_s, *fresh), |_| true);
        }
        load
    };
    let deltas = traffic.deltas.iter();
    deltas.filter(move |it| wanted(&it.delta.target)).map(load)
}

/// A failed lookup is counted only as a lock request.
fn metadata_requests(load: &Load) -> f64 {
    load.requests().rate.max(load.count(Op::ENQUEUE).rate)
}

fn io_requests(load: &Load) -> f64 {
    load.count(Op::READ).rate + load.count(Op::WRITE).rate
}
