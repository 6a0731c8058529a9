//! The overview, and the findings that it opens.

use std::sync::Arc;

use lltop_model::entity::Entity;
use lltop_model::frame::Frame;
use lltop_model::observation::{Culprit, LoadAdvice, ObservationKind};
use lltop_model::status::{HostStatus, State};
use lltop_model::target::Target;
use lltop_tui::load::{LoadScreen, Options};
use lltop_tui::{FrameSource, Shell};

use crate::frames::*;

/// Job 41 floods the MDT, and someone loads an OST.
fn stormy(second: i64) -> Frame {
    let mut frame = frame(second, 500);
    let culprit = Culprit {
        job: Some("41".into()),
        share: Some(1.0),
        ..Culprit::default()
    };
    let storm = finding("a storm", "call alice").at([Entity::target("fs-MDT0000")]);
    let mut hot = finding("a hot OST", "wait").at([Entity::target("fs-OST0001")]);
    (hot.kind, hot.advice) = (
        ObservationKind::HotTarget,
        vec![LoadAdvice::ShowUsersOfPlaces.into()],
    );
    frame.results.findings = vec![storm.caused_by([culprit]), hot];
    frame
}

#[test]
fn one_key_shows_all_sections_at_80x24_and_goes_back() {
    let mut first = frame(0, 500);
    for (status, used) in first.targets.iter_mut().zip([10, 50, 70]) {
        set_use(status, used, 1);
    }
    first.hosts[1].services = vec![queue("ost_io", 1000, 60)];
    let (_, mut shell) = live(first);
    assert_shows(
        &after(&mut shell, "v"),
        &[
            "OK fs: Nothing stands out.",
            "Write 140 MiB/s Read 0 B/s Requests 640/s",
            "Worst wait 60 us",
            "fs 2 servers, 3 targets, OSTs 60% full",
            "mds1 MDT0000 10%",
            "oss1 OST0000 50% OST0001 70%",
            "Top jobs",
            "41 alice n1 10.0",
        ],
    );
    assert_shows(&after(&mut shell, "j\n"), &["all > job 42 (bob)"]);
    assert_shows(&after(&mut shell, "v"), &["Top jobs"]);
    assert_shows(&after(&mut shell, "v"), &["[client]"]);
}

#[test]
fn an_option_opens_on_it() {
    let (sender, source) = FrameSource::live();
    sender.frame(Arc::new(frame(0, 500)));
    let screen = LoadScreen::new(Options {
        overview: true,
        ..Options::default()
    });
    let mut shell = Shell::detached(source, screen, FULL);
    assert_shows(&after(&mut shell, ""), &["OK fs:"]);
    assert_shows(&after(&mut shell, "\t"), &["[client]", "fs | 03:00:00"]);
}

#[test]
fn the_status_is_not_ok_while_something_is_unseen() {
    let mut unchecked = frame(0, 500);
    unchecked.results.unchecked = vec![ObservationKind::SlowTarget];
    assert_shows(&after(&mut live(unchecked).1, "v"), &["UNKNOWN fs:"]);
    assert_shows(
        &after(&mut live(Frame::default()).1, "v"),
        &["UNKNOWN", "Requests ?"],
    );

    let mut broken = frame(0, 500);
    broken.hosts[1].state = State::Missing;
    broken.clients.deltas.truncate(1);
    broken.targets.truncate(1);
    broken.missing_targets = vec![Target::new("fs-OST0000")];
    assert_shows(
        &after(&mut live(broken).1, "v"),
        &[
            "UNKNOWN fs:",
            "oss1 !!missing",
            "OST0000 ? !!missing",
            "Write ? Read ?",
            "Requests ~500/s",
        ],
    );
}

#[test]
fn every_file_system_and_its_full_target_are_shown_at_any_scale() {
    for (servers, each) in [(1, 2), (4, 4), (12, 8), (40, 8), (163, 8), (500, 8)] {
        let (_, mut shell) = live(large_site(0, servers, each));
        shell.type_keys("v");
        for (width, height) in [(80, 24), (200, 50), (320, 90)] {
            let screen = squeezed(&shell.text(width, height));
            let last = format!("OST{:04x}", servers * each - 1);
            let is_named =
                |line: &str| line.contains(&last) && line.contains("full") && line.contains('!');
            assert!(screen.lines().any(is_named), "{screen}");
            let count = format!("{} targets", servers * each);
            assert_shows(
                &screen,
                &["big, fs:", &count, "fs 2 servers, 3 targets", "41 ", "peak"],
            );
        }
    }
}

#[test]
fn a_wall_display_is_filled() {
    let (sender, mut shell) = live(frame(0, 500));
    (1..200).for_each(|n| sender.frame(Arc::new(frame(n * 10, 500))));
    shell.type_keys("v");
    for (width, height) in [(200, 50), (320, 90)] {
        let screen = shell.text(width, height);
        assert!(screen.lines().all(|line| !line.is_empty()), "{screen}");
        assert_shows(
            &squeezed(&screen),
            &["Write 140 MiB/s", "MDT latency 50 us"],
        );
    }
}

#[test]
fn an_incident_that_ended_stays_listed() {
    let (sender, mut shell) = live(stormy(0));
    assert_shows(
        &after(&mut shell, "v"),
        &["WARNING fs: 2 incidents", "MDT0000 !busy"],
    );
    sender.frame(Arc::new(frame(10, 5)));
    assert_shows(
        &after(&mut shell, ""),
        &[
            "OK fs:",
            "Earlier: metadata storm on fs-MDT0000, last seen 03:00:00",
        ],
    );
}

#[test]
fn enter_on_a_finding_opens_its_evidence_and_rows() {
    // From the overview, from the header of a table, and from the page of findings.
    for keys in ["v\n", "kk\n", "f\n"] {
        let (_, mut shell) = live(stormy(0));
        let mut screen = after(&mut shell, "");
        for key in keys.chars() {
            screen = after(&mut shell, &key.to_string());
        }
        let parts = [
            "Cause: a storm",
            "Responsible: job 41",
            "Next: call alice",
            "target=fs-MDT0000",
            "[job]",
        ];
        assert_shows(&screen, &parts);
        assert_shows(&screen, &["41 alice n1 0.0 0.0", "100% 500"]);
        assert!(!screen.contains("bob"), "{screen}");
    }
}

#[test]
fn an_opened_finding_has_its_own_order_and_says_when_it_is_over() {
    let (sender, mut shell) = live(stormy(0));
    after(&mut shell, "f");
    let screen = after(&mut shell, "j\n");
    assert_shows(
        &screen,
        &[
            "Cause: a hot OST",
            "in the target view (Tab), press Enter",
            "total 40.0",
        ],
    );
    assert!(screen.find("42 bob").unwrap() < screen.find("41 alice").unwrap());
    assert!(!screen.contains("--"), "{screen}");
    sender.frame(Arc::new(frame(10, 500)));
    assert_shows(
        &after(&mut shell, ""),
        &["Not found in this frame. The evidence is from 03:00:00"],
    );
    assert_shows(&after(&mut shell, "\x1b"), &["[client]", "Sort: req"]);
}

#[test]
fn a_server_without_targets_is_not_put_into_one_of_several_file_systems() {
    let mut frame = large_site(0, 1, 2);
    frame
        .hosts
        .push(HostStatus::new("lost".into(), State::Missing));
    let screen = after(&mut live(frame).1, "v");
    assert_shows(
        &screen,
        &[
            "1 server, targets unknown",
            "lost !!missing",
            "fs 2 servers",
        ],
    );
}

#[test]
fn the_status_and_the_graphs_say_what_was_not_read() {
    let only = |kind: &str| {
        let mut frame = frame(0, 500);
        frame.targets.retain(|it| it.target.name().contains(kind));
        (frame.clients.deltas).retain(|it| it.delta.target.name().contains(kind));
        after(&mut live(frame).1, "v")
    };
    assert_shows(
        &only("MDT"),
        &[
            "fs: No OST was read.",
            "Write ? Read ?",
            "MDT req. 500/s",
            "MDT wait",
        ],
    );
    assert_shows(
        &only("OST"),
        &["fs: No MDT was read.", "140 MiB/s", "OST req. 140/s"],
    );

    let mut no_space = frame(0, 500);
    no_space.results.unchecked = vec![ObservationKind::TargetFull];
    assert_shows(
        &after(&mut live(no_space).1, "v"),
        &["but space is unknown."],
    );
}

#[test]
fn a_file_system_that_is_down_has_its_own_section() {
    let down = Frame {
        hosts: vec![HostStatus::new("b-mds1".into(), State::Missing)],
        ..Frame::default()
    };
    let gone = Frame::unreadable("work", "not mounted".into());
    let all = Frame::combined([
        ("scratch", &frame(0, 500)),
        ("home", &down),
        ("work", &gone),
    ]);
    assert_shows(
        &after(&mut live(all).1, "v"),
        &[
            "Servers: 2/3",
            "fs 2 servers, 3 targets",
            "home 1 server, targets unknown",
            "work targets unknown",
        ],
    );
}

#[test]
fn a_client_has_unknown_jobs_if_ids_name_no_client() {
    let mut frame = frame(0, 500);
    let who = lltop_model::delta::Who::Job("dd.1000".into());
    let cells = vec![cell(who, lltop_model::op::Op::GETATTR, 500, 50)];
    frame.jobs.deltas = vec![delta("fs-MDT0000", "mds1", cells)];
    Arc::make_mut(&mut frame.names).jobs.clear();
    assert_shows(&after(&mut live(frame).1, "\n"), &["? jobs"]);
}
