//! Periods, backoff, and the states ok, late and missing.

use lltop_model::frame::Frame;
use lltop_model::notice::limited_sources;
use lltop_model::source_status::SourceCondition;
use lltop_model::status::State::{Late, Missing, Ok};

use crate::server::{Command, Failure, Server, frames};

fn is_ok(frame: &Frame) -> bool {
    frame.hosts[0].state == Ok
}

fn condition<'a>(frame: &'a Frame, source: &str) -> Option<&'a SourceCondition> {
    let status = frame.sources.iter().find(|it| &*it.source == source);
    status.map(|status| &status.condition)
}

#[tokio::test(start_paused = true)]
async fn a_failing_server_is_late_for_three_intervals_and_then_missing() {
    let server = Server::new(&[]);
    let mut driver = server.watch();
    let mut seen = frames(&server, &mut driver, 20).await;
    (server.setup().failures).insert(Command::Exports, Failure::Error("lctl: not found"));
    seen.extend(frames(&server, &mut driver, 70).await);
    server.setup().failures.clear();
    seen.extend(frames(&server, &mut driver, 80).await);
    let states = Vec::from_iter(seen.iter().map(|frame| frame.hosts[0].state));
    assert_eq!(states, [Ok, Ok, Late, Late, Late, Missing, Missing, Ok]);
    assert_eq!(seen[5].missing_targets.len(), 1);
}

#[tokio::test(start_paused = true)]
async fn only_a_refusal_of_the_counters_causes_a_backoff() {
    let tries_in_an_hour = async |failure| {
        let server = Server::new(&[(Command::Exports, failure)]);
        frames(&server, &mut server.watch(), 3600).await;
        let mut seconds = server.runs(Command::Exports);
        seconds.dedup();
        seconds.len()
    };
    assert!((10..20).contains(&tries_in_an_hour(Failure::Refused).await));
    assert_eq!(
        tries_in_an_hour(Failure::Error("lctl: not found")).await,
        361
    );
}

#[tokio::test(start_paused = true)]
async fn a_refused_optional_source_is_tried_hourly_and_mentioned_once() {
    let server = Server::new(&[(Command::Disks, Failure::Refused)]);
    let mut driver = server.watch();
    let seen = frames(&server, &mut driver, 7000).await;
    assert_eq!(server.runs(Command::Disks), [0, 3600]);
    for frame in &seen {
        assert!(is_ok(frame));
        let refusal = condition(frame, "brw_stats");
        assert!(
            matches!(refusal, Some(SourceCondition::Refused { rule }) if rule.contains("brw_stats"))
        );
    }
    assert_eq!(seen.iter().flat_map(limited_sources).count(), 1);

    server.setup().failures.clear();
    let seen = frames(&server, &mut driver, 7210).await;
    assert_eq!(server.runs(Command::Disks), [0, 3600, 7200, 7210]);
    assert_eq!(seen.last().map(|frame| frame.sources.len()), Some(0));
}

#[tokio::test(start_paused = true)]
async fn an_attached_source_that_hangs_is_left_out_for_ten_minutes() {
    let server = Server::new(&[(Command::Disks, Failure::Hangs)]);
    let seen = frames(&server, &mut server.watch(), 700).await;
    let runs = server.runs(Command::Disks);
    assert!(matches!(runs[..], [0, 600..=630]), "{runs:?}");
    assert!(seen[5..55].iter().all(is_ok));
    let timed_out = SourceCondition::TimedOut { retry_s: 600 };
    assert_eq!(condition(&seen[5], "brw_stats"), Some(&timed_out));
}

#[tokio::test(start_paused = true)]
async fn a_background_source_that_hangs_never_delays_the_counters() {
    for (command, source) in [
        (Command::Jobs, "job_stats"),
        (Command::Health, "health_check"),
        (Command::Log, "dmesg"),
    ] {
        let server = Server::new(&[(command, Failure::Hangs)]);
        let seen = frames(&server, &mut server.watch(), 100).await;
        let mut seconds = server.runs(Command::Exports);
        seconds.dedup();
        assert_eq!(seconds, Vec::from_iter((0..=100).step_by(10)), "{source}");
        assert!(seen.iter().all(is_ok), "{source}");
        let overdue = condition(&seen[1], source);
        assert!(
            matches!(overdue, Some(SourceCondition::Overdue { .. })),
            "{source}: {overdue:?}"
        );
        let health = (command != Command::Health).then_some(true);
        assert_eq!(seen[8].hosts[0].healthy, health, "{source}");
    }
}

#[tokio::test(start_paused = true)]
async fn each_source_has_its_own_period() {
    let server = Server::new(&[]);
    server.setup().health_writes = true;
    frames(&server, &mut server.watch(), 70).await;
    assert_eq!(server.runs(Command::Jobs), [0, 10, 20, 30, 40, 50, 60, 70]);
    assert_eq!(server.runs(Command::Log), [0, 30, 60]);
    assert_eq!(server.runs(Command::Health), [0, 60]);
}
