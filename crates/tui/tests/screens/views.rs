//! Each view of a live frame, and its keys.

use std::sync::Arc;

use lltop_model::delta::Who;
use lltop_model::observation::ObservationKind;
use lltop_model::op::Op;
use lltop_model::query::{Key, Query};
use lltop_model::status::State;
use lltop_model::target::Target;
use lltop_tui::FrameSource;
use lltop_tui::load::{LoadScreen, Options};

use crate::frames::*;

#[test]
fn progress_shows_until_the_first_rates() {
    let (sender, source) = FrameSource::live();
    let mut shell = shell(source, Query::default(), FULL);
    assert_shows(&after(&mut shell, "\ts1/ "), &["Connecting"]);
    sender.frame(Arc::new(frame(0, 500)));
    assert_shows(
        &after(&mut shell, ""),
        &[
            "fs | 03:00:00 | Servers: 2/2 | Max Fetch Time: 0.25s | Interval: 10s",
            "WRITE(MBps) READ(MBps)",
            "total 140.0 0.0",
            "n1 10.0 0.0",
            "80% 20 (enq:20) 510 (ga:500,w:10)",
            "> 192.0.2.1@tcp",
        ],
    );
}

#[test]
fn digits_sort_as_in_the_python_lltop() {
    let (_, mut shell) = live(frame(0, 500));
    assert_shows(
        &after(&mut shell, "s"),
        &["Sort by: [1]write [2]read [3]rw [4]lock [5]req"],
    );
    for (keys, sort, first) in [
        ("1", "write", "n2"),
        ("s4", "lock", "n1"),
        ("s3", "rw", "n2"),
        ("s5", "req", "n1"),
        ("I", "req", "n2"),
    ] {
        let screen = after(&mut shell, keys);
        let top = screen
            .lines()
            .skip_while(|line| !line.starts_with("total"))
            .nth(1)
            .unwrap();
        assert!(
            top.starts_with(first) && screen.contains(&format!("Sort: {sort}")),
            "{screen}"
        );
    }
    assert_shows(&after(&mut shell, "sx"), &["Invalid option 'x'."]);
}

#[test]
fn the_selection_follows_its_row_when_the_order_changes() {
    let (sender, mut shell) = live(frame(0, 500));
    assert_shows(&after(&mut shell, "j"), &["2/2 | Sort", "> 192.0.2.2@tcp"]);
    sender.frame(Arc::new(frame(10, 5)));
    assert_shows(&after(&mut shell, ""), &["1/2 | Sort", "> 192.0.2.2@tcp"]);
}

#[test]
fn a_job_has_its_user_nodes_and_share_on_one_line() {
    let (_, mut shell) = live(frame(0, 500));
    assert_shows(
        &after(&mut shell, "\t"),
        &["41 alice", " n1 10.0 0.0 1.0 MiB", "80% 510 (ga:500"],
    );
    assert_shows(
        &after(&mut shell, "m"),
        &["all > MDTs", "100% 500 (ga:500)"],
    );
}

#[test]
fn a_jobs_latency_stands_beside_everyones() {
    let (_, mut shell) = live(frame(0, 500));
    // On OST0001: (10 x 9 ms + 30 x 1 ms) / 40, and 10 of its 40 requests.
    assert_shows(
        &after(&mut shell, "\t\n"),
        &[
            "all > job 41 (alice)",
            "HANDLER EVERYONE OF TARGET",
            "9 ms 3 ms 25%",
            "2 ops getattr 98% write 2%",
        ],
    );
    assert!(!after(&mut shell, "\x1b").contains("all >"));
}

#[test]
fn a_target_opens_to_its_jobs_and_clients() {
    let (_, mut shell) = live(frame(0, 500));
    let screen = after(&mut shell, "\t\t\t\t/ost0001\n\n");
    assert_shows(
        &screen,
        &[
            "all > target fs-OST0001",
            "total 40.0",
            "42 bob",
            "2 clients n2 75% n1 25%",
        ],
    );
}

#[test]
fn a_search_hides_rows_and_a_key_filter_changes_totals() {
    let (_, mut shell) = live(frame(0, 500));
    let searched = after(&mut shell, "/BOB");
    assert_shows(&searched, &["all > /BOB", "total 140.0", "n2 130.0"]);
    assert!(!searched.contains("n1 10.0"));
    assert_shows(&after(&mut shell, "q"), &["No row shows \"BOBq\""]);
    assert_shows(
        &after(&mut shell, "\x1b/target=*1\n"),
        &["total 40.0", "n2 30.0"],
    );
    assert_shows(&after(&mut shell, "\x1b"), &["total 140.0"]);
}

#[test]
fn a_limit_applies_after_the_search() {
    let (sender, source) = FrameSource::live();
    sender.frame(Arc::new(frame(0, 500)));
    let mut shell = shell(
        source,
        Query {
            limit: 1,
            ..Query::by([Key::Client])
        },
        FULL,
    );
    assert!(!after(&mut shell, "").contains("n2 130.0"));
    assert_shows(&after(&mut shell, "/n2"), &["n2 130.0"]);
}

#[test]
fn what_is_not_seen_is_named_and_never_zero() {
    let mut broken = frame(0, 500);
    broken.hosts[1].state = State::Missing;
    broken.hosts[1].error = Some("ssh: Connection refused".into());
    broken.hosts[1].fetch_s = Some(12.0);
    broken.clients.deltas.truncate(1);
    broken.jobs.deltas.truncate(1);
    broken.targets.truncate(1);
    broken.missing_targets = vec![Target::new("fs-OST0000")];
    let (_, mut shell) = live(broken);
    assert_shows(
        &after(&mut shell, "\t\t\t\t"),
        &[
            "Servers: 1/2",
            "oss1: ssh: Connection refused",
            "Fetch time exceeds interval!",
            "it may not be healthy",
            "missing ? ? ?",
        ],
    );
    let heat = after(&mut shell, "\t\t\t");
    assert_shows(&heat, &["JOB MDT0000 OST0000", "41 █████████ ?"]);
}

#[test]
fn the_heat_map_shades_by_the_hottest_cell() {
    let (_, mut shell) = live(frame(0, 500));
    let screen = after(&mut shell, "s1\t\t\t\t\t\t\t");
    assert_shows(
        &screen,
        &[
            "42 · █████████ ▓▓▓▓▓▓▓▓▓",
            "41 · · ▒▒▒▒▒▒▒▒▒",
            "█ 100 MiB/s",
        ],
    );
}

#[test]
fn findings_that_do_not_fit_can_be_read_in_full() {
    let mut stormy = frame(0, 500);
    let long = format!("{}end of the first", "many words ".repeat(30));
    stormy.results.findings = vec![
        finding(&long, "scontrol show job 41"),
        finding("the second", "wait"),
        finding("the third", "call"),
    ];
    stormy.results.unchecked = vec![ObservationKind::LockContention];
    let (_, mut shell) = live(stormy);
    assert_shows(
        &after(&mut shell, ""),
        &[
            "! many words",
            "Next: scontrol show job 41",
            "! the second (f: 1 more)",
        ],
    );
    assert_shows(
        &after(&mut shell, "f"),
        &[
            "end of the first",
            "the third",
            "Next: call",
            "lack of data: lock contention",
        ],
    );
    assert_shows(&after(&mut shell, "q"), &["[client]"]);
}

#[test]
fn help_has_the_keys_and_the_abbreviations() {
    let (_, mut shell) = live(frame(0, 500));
    assert_shows(
        &after(&mut shell, "?"),
        &["s then 1-9", "Drill down", "Space more"],
    );
    assert_shows(&after(&mut shell, "   "), &["enq ldlm_enqueue", "w write"]);
}

#[test]
fn a_long_table_scrolls_and_its_columns_stay() {
    let mut many = frame(0, 0);
    let client = |n: u64| {
        cell(
            Who::Client(format!("10.0.{}.{}@tcp", 100 + n / 100, 100 + n % 100).into()),
            Op::OPEN,
            2000 - n,
            10,
        )
    };
    many.clients.deltas = vec![delta("fs-MDT0000", "mds1", (0..1000).map(client).collect())];
    let (_, mut shell) = live(many);
    let heading = |text: String| {
        text.lines()
            .find(|line| line.starts_with("CLIENT"))
            .unwrap()
            .to_owned()
    };
    let before = heading(shell.text(80, 24));
    assert_shows(
        &after(&mut shell, &"j".repeat(250)),
        &["251/1000", "10.0.102.150@tcp", "1750 (op:1750)"],
    );
    assert_eq!(heading(shell.text(80, 24)), before);
}

#[test]
fn no_header_leaves_the_rows() {
    let (sender, source) = FrameSource::live();
    sender.frame(Arc::new(frame(0, 500)));
    let screen = LoadScreen::new(Options {
        no_header: true,
        ..Options::default()
    });
    let text = lltop_tui::Shell::detached(source, screen, FULL).text(80, 24);
    assert!(
        text.starts_with("n1 ") && !text.contains("Servers"),
        "{text}"
    );
}

#[test]
fn a_jobs_locks_are_known_on_each_target_while_it_owns_its_nodes() {
    let (_, mut shell) = live(frame(0, 500));
    let screen = after(&mut shell, "\ts4\n");
    assert_shows(
        &screen,
        &[
            "all > job 41 (alice)",
            "50 us 20 (enq:20) 500",
            "1 client n1 100%",
        ],
    );
    assert!(!screen.contains("Locks unknown"), "{screen}");

    let (_, mut shell) = live(lltop_model::frame::Frame {
        names: Arc::default(),
        ..frame(0, 500)
    });
    assert_shows(
        &after(&mut shell, "\ts4\n"),
        &["Locks unknown: job statistics do not count locks"],
    );
}

#[test]
fn a_recovery_is_shortened_between_its_figures() {
    let mut recovering = frame(0, 500);
    recovering.targets[1].recovery = Some(lltop_model::status::Recovery {
        status: "RECOVERING".into(),
        connected_clients: Some(22),
        completed_clients: None,
        expected_clients: Some(66),
        evicted_clients: None,
        remaining_s: Some(234),
    });
    let (_, mut shell) = live(recovering);
    shell.type_keys("\t\t\t\t");
    for width in 70..120 {
        let text = shell.text(width, 24);
        let row = text
            .lines()
            .find(|line| line.starts_with("fs-OST0000"))
            .unwrap();
        let forms = ["22/66~", "22/66 234s~", "22/66 234s left"];
        assert!(forms.iter().any(|form| row.contains(form)), "{text}");
    }
}

#[test]
fn a_large_frame_fills_in_its_panels_after_the_table() {
    let mut large = frame(0, 0);
    let job = |n: u64| cell(Who::Job(format!("{n}").into()), Op::WRITE, n, 10);
    large.jobs.deltas = vec![
        delta("fs-OST0000", "oss1", (1..=12_000).map(job).collect()),
        delta("fs-OST0001", "oss1", vec![job(11_999)]),
    ];
    let (_, mut shell) = live(large);
    after(&mut shell, "\t");
    // Job 11999 is on two targets, so it is first, and job 1199 must not be taken for it.
    for (keys, parts) in [
        ("", ["Inside job 11999", "2 TARGETS"]),
        ("j", ["Inside job 12000", "1 TARGET "]),
    ] {
        shell.type_keys(keys);
        assert_shows(&shell.text(200, 50), &parts);
    }
    assert_shows(
        &after(&mut shell, "/1199\nI\n"),
        &["all > job 1199\n", "total 1199.0"],
    );
    let heat = after(&mut shell, "\x1b\x1bI\t\t\t\t\t\t");
    assert_shows(
        &heat,
        &["11999 ? █████████ █████████", "12000 ? █████████ ·"],
    );
}

#[test]
fn z_shows_the_quiet_rows() {
    let mut quiet = frame(0, 1);
    quiet.clients.deltas.truncate(1);
    let (sender, source) = FrameSource::live();
    sender.frame(Arc::new(quiet));
    let mut shell = shell(
        source,
        Query {
            threshold: 1000,
            ..Query::default()
        },
        FULL,
    );
    assert_shows(&after(&mut shell, ""), &["z shows them"]);
    assert_shows(&after(&mut shell, "z"), &["n1 0.0 0.0"]);
    assert_shows(&after(&mut shell, "z"), &["z shows them"]);
}

#[test]
fn the_sort_moves_through_every_column_and_wraps() {
    let mut frame = frame(0, 500);
    for (status, used) in frame.targets.iter_mut().zip([10, 20, 80]) {
        set_use(status, used, 1);
    }
    let (_, mut shell) = live(frame);
    after(&mut shell, "\t\t\t\t");
    assert_shows(&after(&mut shell, ">"), &["TARGET▲", "Sort: name"]);
    assert_shows(&after(&mut shell, ">"), &["SERVER▲"]);
    let screen = after(&mut shell, ">>");
    assert_shows(&screen, &["FILL▼", "Sort: fill"]);
    let at = |name| screen.find(name).unwrap();
    assert!(
        at("fs-OST0001") < at("fs-OST0000") && at("fs-OST0000") < at("fs-MDT0000"),
        "{screen}"
    );
    assert_shows(&after(&mut shell, "<<<<"), &["Sort: req"]);
}
