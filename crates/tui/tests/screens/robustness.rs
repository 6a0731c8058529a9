//! Odd sizes, odd text and plain terminals.

use lltop_model::observation::{CollectionEvidence, Observation};
use std::sync::Arc;

use lltop_model::delta::Who;
use lltop_model::frame::Frame;
use lltop_model::op::Op;
use lltop_model::query::Query;
use lltop_tui::FrameSource;
use lltop_tui::ratatui::style::{Color, Modifier};
use lltop_tui::style::TerminalStyle;

use crate::frames::*;

fn hostile(second: i64) -> Frame {
    let mut frame = frame(second, 500);
    let ids = [
        "esc\x1b[2J\x07.0",
        "日本語日本語日本語日本語日本語.1",
        "a\u{202e}b\nc",
        "",
        "e\u{301}\u{301}=*",
        &"x".repeat(300),
    ];
    let cells = ids.map(|id| {
        cell(
            Who::Job(id.into()),
            Op::named("op\x1b"),
            1_000_000_000_000,
            1,
        )
    });
    frame.jobs.deltas[0] = delta("fs-MDT0000", "mds1", cells.into());
    frame.jobs.deltas.push(delta(
        "é\x1b",
        "日本",
        vec![cell(Who::Untagged, Op::WRITE, 1, 1)],
    ));
    frame.results.findings = vec![finding(ids[0], ids[2]), finding(ids[5], ids[1])];
    let cause = ids[0].into();
    frame.notices = vec![Observation::collection(CollectionEvidence::FileNotRead {
        cause,
    })];
    frame
}

#[test]
fn no_size_or_key_panics_and_no_control_character_is_drawn() {
    let sizes = [
        (0, 0),
        (1, 1),
        (0, 30),
        (30, 0),
        (2, 50),
        (9, 13),
        (18, 17),
        (37, 5),
        (80, 24),
        (101, 45),
    ];
    for frames in [
        [hostile(0), hostile(10)],
        [large_site(0, 40, 8), large_site(10, 0, 0)],
        [Frame::default(), Frame::default()],
    ] {
        let (sender, source) = FrameSource::live();
        frames
            .into_iter()
            .for_each(|frame| sender.frame(Arc::new(frame)));
        let mut shell = shell(source, Query::default(), FULL);
        for key in
            "\tj\t\t\t\t\t\tjs4s6 T\n\n\n\n\x1b\x1b\x1b\t\t<<<I/日\nf\x1b?jqJx\n\x1bmvj\nek\x1bv\ne\x1bvf\nzv".chars()
        {
            shell.type_keys(&key.to_string());
            for (width, height) in sizes {
                let text = shell.text(width, height);
                assert!(
                    !text.contains(|c: char| c == '\u{202e}' || (c.is_control() && c != '\n')),
                    "{text}"
                );
            }
        }
    }
}

#[test]
fn an_awkward_id_shows_whole() {
    let (_, mut shell) = live(hostile(0));
    assert_shows(&after(&mut shell, "\t/esc\n"), &["esc\\x1B[2J\\x07.0"]);
}

#[test]
fn a_narrow_screen_drops_columns_and_never_digits() {
    let (_, mut shell) = live(frame(0, 123_456_789));
    for width in 20..=80 {
        let text = shell.text(width, 12);
        let row = text.lines().find(|line| line.starts_with("n1")).unwrap();
        assert!(row.contains("123456799") && !row.contains('~'), "{text}");
    }
}

#[test]
fn a_plain_terminal_gets_ascii_and_a_selection_without_colour() {
    let (sender, source) = FrameSource::live();
    (0..3).for_each(|n| sender.frame(Arc::new(frame(n * 10, 500))));
    let mut shell = shell(
        source,
        Query::default(),
        TerminalStyle {
            color: false,
            unicode: false,
        },
    );
    shell.type_keys(" \t\t\t\t\t\t\t");
    let text = shell.text(200, 50);
    assert!(text.is_ascii() && text.contains("###"), "{text}");
    let cells = shell.settled(80, 24).content;
    assert!(cells.iter().all(|cell| cell.fg == Color::Reset));
    assert!(
        cells
            .iter()
            .any(|cell| cell.modifier.contains(Modifier::REVERSED))
    );
}
