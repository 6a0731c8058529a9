//! How tables show a problem, and which notices they leave out.

use lltop_tui::ratatui::style::Color;

use crate::frames::*;

const TO_TARGETS: &str = "\t\t\t\t";

fn row<'a>(screen: &'a str, name: &str) -> &'a str {
    screen
        .lines()
        .find(|line| line.starts_with(name))
        .unwrap_or_default()
}

#[test]
fn a_narrow_table_keeps_and_marks_the_column_with_the_problem() {
    let mut frame = frame(0, 500);
    for (status, (space, inodes)) in frame.targets.iter_mut().zip([(10, 99), (89, 1), (96, 1)]) {
        set_use(status, space, inodes);
    }
    frame.hosts[1].services = vec![queue("ost_io", 1400, 365_000)];
    let (_, mut shell) = live(frame);
    shell.type_keys(TO_TARGETS);
    for width in 50..=120 {
        let screen = shell.text(width, 24);
        assert_shows(row(&screen, "fs-MDT0000"), &["!!99%"]);
        assert_shows(row(&screen, "fs-OST0000"), &[" 89%", "!!365 ms"]);
        assert_shows(row(&screen, "fs-OST0001"), &[" !96%", "!!365 ms"]);
    }
    let cells = shell.settled(80, 24).content;
    for color in [Color::Red, Color::Yellow] {
        assert!(cells.iter().any(|it| it.symbol() == "!" && it.fg == color));
    }
}

#[test]
fn the_victim_of_a_queue_sees_the_wait_and_others_do_not() {
    let mut frame = frame(0, 500);
    frame.hosts[0].services = vec![queue("mdt", 5000, 365_000)];
    frame.hosts[1].services = vec![queue("ost_io", 1400, 60)];
    let (_, mut shell) = live(frame);
    for (keys, victim, other) in [
        ("", "n1", "n2"),
        ("\t", "41", "42"),
        ("\n", "fs-MDT0000", "fs-OST0001"),
    ] {
        let screen = after(&mut shell, keys);
        assert_shows(row(&screen, victim), &["!!365 ms"]);
        assert_shows(row(&screen, other), &[" 60 us"]);
    }
}

#[test]
fn a_few_slow_requests_are_not_a_queue() {
    let mut frame = frame(0, 500);
    frame.hosts[0].services = vec![queue("mdt", 2, 20_000)];
    let (_, mut shell) = live(frame);
    assert!(!after(&mut shell, "").contains("WAIT"));
    assert!(!after(&mut shell, TO_TARGETS).contains('!'));
}

#[test]
fn a_standing_notice_is_one_key_away() {
    let mut frame = frame(0, 500);
    for entry in &mut frame.clients.deltas {
        std::sync::Arc::make_mut(&mut entry.delta).locks_known = false;
    }
    let (_, mut shell) = live(frame);
    let screen = after(&mut shell, "");
    assert!(!screen.contains("Locks unknown"), "{screen}");
    assert_shows(&screen, &["(f: 1 notice)"]);
    assert_shows(&after(&mut shell, "f"), &["Locks unknown"]);
    assert_shows(&after(&mut shell, "qs4"), &["Locks unknown"]);
}
