//! The events of a server's kernel log in live frames.

use lltop_model::frame::Frame;
use lltop_model::log_event::{LogEvent, LogEventKind, LogEvents};
use lltop_model::notice::limited_sources;
use lltop_model::source_status::SourceCondition;

use crate::server::{Command, Failure, Server, frames};

const RESTRICTED: (Command, Failure) = (
    Command::Log,
    Failure::Error("dmesg: read kernel buffer failed: Operation not permitted"),
);

fn eviction(client: u8) -> String {
    format!(
        "LustreError: 138-a: fs-OST0000: A client on nid 192.0.2.{client}@tcp was evicted due to a \
         lock blocking callback time out: rc -110"
    )
}

fn events(frames: &[Frame]) -> Vec<&LogEvent> {
    frames.iter().flat_map(|frame| &frame.log.events).collect()
}

fn nids(frames: &[Frame]) -> Vec<&str> {
    events(frames)
        .into_iter()
        .filter_map(LogEvent::nid)
        .collect()
}

#[tokio::test(start_paused = true)]
async fn each_new_message_is_in_one_frame_even_across_a_restart() {
    let server = Server::new(&[]);
    server.log(&eviction(1));
    let mut driver = server.watch();
    let mut seen = frames(&server, &mut driver, 10).await;
    server.log(&eviction(2));
    server.log("eth0: link is up");
    server.log("Lustre: a message of no known kind");
    seen.extend(frames(&server, &mut driver, 100).await);
    server.restart();
    server.log(&eviction(3));
    seen.extend(frames(&server, &mut driver, 200).await);
    assert_eq!(nids(&seen), ["192.0.2.2@tcp", "192.0.2.3@tcp"]);
    for event in events(&seen) {
        assert_eq!((&*event.host, event.kind), ("oss1", LogEventKind::Evicting));
        assert_eq!(event.target().map(|it| it.name()), Some("fs-OST0000"));
    }
    assert!(seen.iter().all(|frame| frame.sources.is_empty()));
}

#[tokio::test(start_paused = true)]
async fn a_flood_is_limited_and_reported() {
    let server = Server::new(&[]);
    server.log("eth0: link is up");
    let mut driver = server.watch();
    frames(&server, &mut driver, 10).await;
    (0..2500).for_each(|_| server.log(&eviction(1)));
    let seen = frames(&server, &mut driver, 50).await;
    assert_eq!(events(&seen).len(), LogEvents::MAX_EVENTS);
    assert_eq!(
        seen.iter().map(|frame| frame.log.omitted).sum::<u64>(),
        1000
    );
    let statuses = &seen.last().expect("a frame").sources;
    assert_eq!(statuses[0].condition, SourceCondition::LinesMissed);
}

#[tokio::test(start_paused = true)]
async fn a_restricted_log_is_read_through_sudo_from_the_second_read() {
    let server = Server::new(&[RESTRICTED]);
    server.log(&eviction(1));
    let mut driver = server.watch();
    let mut seen = frames(&server, &mut driver, 40).await;
    server.log(&eviction(2));
    seen.extend(frames(&server, &mut driver, 100).await);
    assert_eq!(server.runs(Command::Log), [0, 30]);
    assert_eq!(server.runs(Command::LogAsRoot), [30, 60, 90]);
    assert_eq!(nids(&seen), ["192.0.2.2@tcp"]);
}

#[tokio::test(start_paused = true)]
async fn a_refused_log_names_its_rule_once_and_is_tried_hourly() {
    let server = Server::new(&[RESTRICTED, (Command::LogAsRoot, Failure::Refused)]);
    let seen = frames(&server, &mut server.watch(), 7000).await;
    assert_eq!(server.runs(Command::LogAsRoot), [30, 3630]);
    assert_eq!(seen.iter().flat_map(limited_sources).count(), 1);
    let rule = r#"lltop ALL=(root) NOPASSWD: /usr/bin/dmesg """#.to_owned();
    let statuses = &seen.last().expect("a frame").sources;
    assert_eq!(statuses[0].condition, SourceCondition::Refused { rule });
}
