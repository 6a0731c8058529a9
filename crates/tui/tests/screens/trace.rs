//! The keys that lead to files and processes.

use std::sync::Arc;
use std::sync::mpsc::{Receiver, channel};

use lltop_model::entity::Entity;
use lltop_model::frame::Frame;
use lltop_model::observation::{Observation, ObservationKind};
use lltop_output::trace::Line;
use lltop_tui::load::{LoadScreen, Options, TraceRequest};
use lltop_tui::{FrameSource, Sender, Shell};

use crate::frames::*;

fn tracing(first: Frame) -> (Sender<Frame>, Load, Receiver<TraceRequest>) {
    let ((sender, source), (ask, requests)) = (FrameSource::live(), channel());
    let mut screen = LoadScreen::new(Options::default());
    screen.trace_with(Box::new(move |request| ask.send(request).is_ok()));
    sender.frame(Arc::new(first));
    let mut shell = Shell::detached(source, screen, FULL);
    after(&mut shell, "");
    (sender, shell, requests)
}

fn filters(request: &TraceRequest) -> Vec<String> {
    request
        .focus
        .filters
        .iter()
        .map(ToString::to_string)
        .collect()
}

#[test]
fn one_key_asks_about_the_selected_row_and_the_answer_replaces_the_page() {
    let (_sender, mut shell, requests) = tracing(frame(0, 500));
    assert_shows(
        &after(&mut shell, "jF"),
        &["Open files of client", "Reading..."],
    );
    let request = requests.try_recv().unwrap();
    assert!(request.wants_files);
    assert_eq!(filters(&request), ["client=192.0.2.2@tcp"]);
    request
        .answer
        .show(vec![Line::Row("/fs/a\x1b[2J".to_owned())]);
    assert_shows(&after(&mut shell, ""), &["/fs/a\\x1B[2J"]);
}

#[test]
fn a_late_answer_does_not_replace_another_page() {
    let (_sender, mut shell, requests) = tracing(frame(0, 500));
    after(&mut shell, "Pq?");
    requests
        .try_recv()
        .unwrap()
        .answer
        .show(vec![Line::Row("late".to_owned())]);
    assert_shows(&after(&mut shell, ""), &["Next and previous view"]);
}

#[test]
fn the_page_of_findings_asks_about_the_selected_one() {
    let on = |target: &str| Observation {
        kind: ObservationKind::HotTarget,
        places: vec![Entity::target(target)],
        ..finding("busy", "look")
    };
    let mut first = frame(0, 500);
    first.results.findings = vec![on("fs-OST0000"), on("fs-OST0001")];
    let (_sender, mut shell, requests) = tracing(first);
    assert_shows(&after(&mut shell, "f"), &["Enter open F files P ps"]);
    assert_shows(&after(&mut shell, "jP"), &["Processes of the finding"]);
    assert_eq!(
        filters(&requests.try_recv().unwrap()),
        ["target=fs-OST0001"]
    );
}

#[test]
fn a_replay_has_no_files() {
    let (_sender, mut shell) = live(frame(0, 500));
    after(&mut shell, "");
    assert_shows(&after(&mut shell, "F"), &["only a live view has them"]);
}
