//! The latencies and events of a recorded frame.

use lltop_model::entity::Entity;
use lltop_model::frame::Frame;
use lltop_model::node::Column;
use lltop_model::observation::{
    Advice, Change, Deviation, DoctorAdvice, Evidence, LayoutAdvice, LayoutEvidence, LogAdvice,
    LogEvidence, NodeEvidence, Observation, ObservationKind, ProbeFailure, Severity,
};
use lltop_model::series::{Owner, Param, Samples, Series, SeriesSet, SeriesValue};
use lltop_model::status::{HostStatus, Service, State, TargetStatus};
use lltop_model::target::Target;
use lltop_store::Subject;

fn frame() -> Frame {
    let status = |name: &str| TargetStatus::new(Target::new(name), "server".into());
    Frame {
        hosts: vec![HostStatus::new("server".into(), State::Ok)],
        targets: vec![status("fs-MDT0000"), status("fs-OST0000")],
        ..Frame::default()
    }
}

fn event(target: &str, change: Change) -> Observation {
    Observation::event(None, Target::new(target), change)
}

/// A different value for every series of an owner.
fn every_series(owner: Owner) -> SeriesSet {
    let mut set = SeriesSet::default();
    set.extend(Series::of(owner).zip(1_u64..).map(|(series, n)| {
        let value: SeriesValue = match series.definition().param {
            Param::Status(_) | Param::Number(_) => (n - 1).into(),
            Param::Text(file) => file.into(),
            Param::Count(_) => Samples::new(n % 2, 0).into(),
            Param::Sum(_) | Param::TimedRequests => Samples::new(n, 1000 * n).into(),
            Param::Histogram(..) => Samples::new(n + 2, 77 * n).with_buckets(&[2, 0, n]).into(),
        };
        (series, value)
    }));
    set
}

#[test]
fn every_series_and_event_is_kept_and_unknown_stays_unknown() {
    let mut frame = frame();
    frame.targets[1].series = every_series(Owner::Target);
    let idle = SeriesSet::default().with(Series::DiskReadTime, Samples::default());
    frame.targets.push(TargetStatus {
        series: idle,
        ..TargetStatus::new(Target::new("fs-OST0002"), "other".into())
    });
    frame.hosts[0].services.push(Service::default());
    frame.hosts.push(HostStatus {
        services: vec![Service {
            series: every_series(Owner::Service),
            ..Service::default()
        }],
        ..HostStatus::new("other".into(), State::Ok)
    });
    frame.missing_targets.push(Target::new("fs-OST0001"));
    frame.events = vec![
        event("fs-MDT0000", Change::Dropped { connections: 1 }),
        event("fs-MDT0000", Change::Evicted { clients: 2 }),
    ];
    let read = Frame::decode(Frame::VERSION, &frame.encode().unwrap()).unwrap();
    assert_eq!(
        (read.targets, read.hosts, read.events),
        (frame.targets, frame.hosts, frame.events)
    );
}

#[test]
fn an_eviction_in_format_1_is_doubted_only_beside_a_failover() {
    let read_as_older = |frame: &Frame| {
        let body = frame.encode().unwrap();
        let events = Frame::decode(1, &body).unwrap().events;
        events[0].as_change().unwrap().1.clone()
    };
    let mut frame = frame();
    frame
        .events
        .push(event("fs-MDT0000", Change::Evicted { clients: 2 }));
    assert_eq!(read_as_older(&frame), Change::Evicted { clients: 2 });
    let failover = Change::Failover {
        from: "other".into(),
        to: "server".into(),
    };
    frame.events.push(event("fs-OST0000", failover));
    assert_eq!(read_as_older(&frame), Change::Dropped { connections: 2 });
}

#[test]
fn evidence_and_advice_of_every_area_are_stored_as_data() {
    let evidence: [Evidence; 4] = [
        ProbeFailure::Lockdown.into(),
        LogEvidence::ServersLost {
            servers: vec![Entity::client("192.0.2.1@tcp")],
            lines: 9,
            length_s: 60,
        }
        .into(),
        LayoutEvidence::MostlyOnOneOst {
            ost: 3,
            bytes: 1 << 40,
        }
        .into(),
        NodeEvidence::FarFromMedian(Deviation {
            item: Some("sda".into()),
            column: Column::named("await_ms").unwrap(),
            value: 80.0,
            median: 5.0,
            peers: 4,
        })
        .into(),
    ];
    let advice: [Advice; 3] = [
        DoctorAdvice::Reboot.into(),
        LogAdvice::CheckClient.into(),
        LayoutAdvice::VerifyMirror.into(),
    ];
    let mut frame = frame();
    frame.results.findings.extend(evidence.map(|evidence| {
        Observation::new(ObservationKind::Network, Severity::Warning, evidence)
            .with_advice(advice.clone())
    }));
    let read = Frame::decode(Frame::VERSION, &frame.encode().unwrap()).unwrap();
    assert_eq!(read.results.findings, frame.results.findings);
}
