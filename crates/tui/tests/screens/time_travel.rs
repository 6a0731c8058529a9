//! Pausing, graphs and replay.

use std::sync::Arc;

use lltop_model::frame::Frame;
use lltop_model::query::Query;
use lltop_model::timeline::History;
use lltop_tui::FrameSource;

use crate::frames::*;

fn replay(frames: impl IntoIterator<Item = Frame>) -> Load {
    let mut history = History::default();
    frames
        .into_iter()
        .for_each(|frame| history.push(Arc::new(frame)));
    shell(
        FrameSource::replay(Box::new(history)),
        Query::default(),
        FULL,
    )
}

/// Ten minutes with a spike at 03:05:00, a gap of twenty minutes, and ten more.
fn night() -> Load {
    let seconds = (0..60).chain(180..240).map(|n| n * 10);
    replay(seconds.map(|second| frame(second, if second == 300 { 9860 } else { 100 })))
}

#[test]
fn pausing_holds_the_frame_while_collection_goes_on() {
    let (sender, mut shell) = live(frame(0, 100));
    sender.frame(Arc::new(frame(10, 200)));
    after(&mut shell, "");
    shell.type_keys(" ");
    sender.frame(Arc::new(frame(20, 300)));
    assert_shows(&after(&mut shell, ""), &["03:00:10", "PAUSED -1", "ga:200"]);
    assert_shows(
        &after(&mut shell, "T"),
        &["03:00:00", "PAUSED -2", "ga:100"],
    );
    assert_shows(&after(&mut shell, "T"), &["This is the oldest frame"]);
    let resumed = after(&mut shell, " ");
    assert!(
        resumed.contains("ga:300") && !resumed.contains("PAUSED"),
        "{resumed}"
    );
}

#[test]
fn names_arrive_without_a_new_frame() {
    let (sender, mut shell) = live(Frame {
        names: Arc::default(),
        ..frame(0, 100)
    });
    assert_shows(&after(&mut shell, ""), &["192.0.2.2@tcp 130.0"]);
    sender.amend(Arc::new(frame(0, 100)));
    assert_shows(
        &after(&mut shell, "T"),
        &["This is the oldest frame", "n2 130.0"],
    );
}

#[test]
fn graphs_follow_the_selected_row_and_the_total() {
    let (sender, mut shell) = live(frame(0, 190));
    sender.frame(Arc::new(frame(10, 390)));
    sender.frame(Arc::new(frame(20, 790)));
    assert_shows(
        &after(&mut shell, ""),
        &["n1 ▂▄█ peak 800/s in 30s", "total req ▃▅█ peak 930/s"],
    );
    assert_shows(&after(&mut shell, "j"), &["n2 ███ peak 130/s"]);
    assert_shows(
        &after(&mut shell, "s1"),
        &["total write ███ peak 140 MiB/s"],
    );
}

#[test]
fn a_replay_starts_at_its_first_frame_and_shows_spikes_and_gaps() {
    let screen = after(&mut night(), "");
    assert_shows(
        &screen,
        &[
            "2026-12-24 03:00:00 UTC",
            "REPLAY paused",
            "peak 10000 req/s",
            "frame 1 of 120",
        ],
    );
    let strip = screen.lines().nth(21).unwrap();
    assert_eq!(
        strip,
        format!(
            "{}█{}{}{}",
            "▁".repeat(10),
            "▁".repeat(9),
            "?".repeat(40),
            "▁".repeat(20)
        )
    );
}

#[test]
fn keys_find_the_peak_and_a_time() {
    let mut shell = night();
    assert_shows(&after(&mut shell, "p"), &["03:05:00 UTC", "ga:9860"]);
    assert_shows(&after(&mut shell, "J03:35\n"), &["2026-12-24 03:35:00 UTC"]);
    assert_shows(&after(&mut shell, "J-2m\n"), &["03:33:00 UTC"]);
    assert_shows(
        &after(&mut shell, "J03:20\n"),
        &["03:30:00 UTC |", "No frame at 2026-12-24 03:20:00 UTC"],
    );
    assert_shows(
        &after(&mut shell, "Jsoon\n"),
        &["`soon` is not a time", "Jump to: soon"],
    );
    assert_shows(
        &after(&mut shell, "\x1bG"),
        &["03:39:50 UTC", "REPLAY at the end"],
    );
    assert_shows(&after(&mut shell, "g]t"), &["03:01:10 UTC"]);
}

#[test]
fn lifetime_totals_are_not_called_rates() {
    let mut totals = Frame {
        time: None,
        span_s: None,
        interval_s: None,
        ..frame(0, 500)
    };
    for entry in &mut totals.clients.deltas {
        Arc::make_mut(&mut entry.delta).span_s = None;
    }
    let mut shell = replay([totals]);
    let screen = after(&mut shell, "");
    assert_shows(
        &screen,
        &["no date", "Totals, not rates", "WRITE(MB) ", "n2 1300.0"],
    );
    assert!(
        !screen.contains("/s") && !screen.contains("MBps"),
        "{screen}"
    );
    assert_shows(&after(&mut shell, "J03:00\n"), &["no dates"]);
}

#[test]
fn a_job_is_unknown_and_not_idle_before_job_statistics_were_read() {
    let unread = Frame {
        job_stats: Default::default(),
        jobs: Default::default(),
        names: Arc::default(),
        ..frame(0, 500)
    };
    let (sender, mut shell) = live(unread);
    sender.frame(Arc::new(frame(10, 500)));
    assert_shows(&after(&mut shell, "\t"), &["41 ?█ peak"]);
    assert_shows(&after(&mut shell, "\n"), &["total req ?█ peak"]);
}

#[test]
fn following_a_recorder_looks_live_until_it_is_paused() {
    let mut history = History::default();
    (0..3).for_each(|n| history.push(Arc::new(frame(n * 10, 100))));
    let mut following = shell(
        FrameSource::follow(Box::new(history)),
        Query::default(),
        FULL,
    );
    let (sender, mut live) = live(frame(0, 100));
    (1..3).for_each(|n| sender.frame(Arc::new(frame(n * 10, 100))));
    assert_eq!(after(&mut following, ""), after(&mut live, ""));
    assert_shows(
        &after(&mut following, "T"),
        &["2026-12-24 03:00:10 UTC", "PAUSED -1"],
    );
}
