use lltop_model::entity::Entity;
use lltop_model::node::Subsystem;
use lltop_model::node::{Node, Sample, Section};
use lltop_model::observation::{Deviation, NodeEvidence, ObservationKind, Severity};
use lltop_model::status::State;

use super::*;
use crate::Shell;
use crate::style::TerminalStyle;

/// Of c1 to c4, c3 has a slow disk that gets slower, and c4 is down.
fn frame(second: i64) -> NodeFrame {
    let node = |number: u8| {
        let (mut cpu, mut disk) = (Section::new(Subsystem::Cpu), Section::new(Subsystem::Disk));
        cpu.push("", [f64::from(number - 1) * 10.0, 50.0 / f64::from(number)]);
        disk.push(
            "sda",
            [if number == 3 {
                100.0 + second as f64
            } else {
                5.0
            }],
        );
        let sample = Sample {
            span_s: Some(1.0),
            sections: vec![cpu, disk],
        };
        Node {
            name: format!("c{number}").into(),
            state: if number == 4 {
                State::Missing
            } else {
                State::Ok
            },
            error: (number == 4).then(|| "no route\x1b[2J".to_owned()),
            sample: (number != 4).then(|| Arc::new(sample)),
        }
    };
    NodeFrame {
        time: jiff::Timestamp::from_second(second).unwrap(),
        interval_s: 1.0,
        sources: vec![Subsystem::Cpu, Subsystem::Disk],
        nodes: (1..=4).map(node).collect(),
        problem: None,
    }
}

fn after(keys: &str) -> Shell<NodeFrame, NodeScreen> {
    let find: FindOutliers = |_, _| {
        let column = Column::named("await_ms").unwrap();
        let evidence = NodeEvidence::FarFromMedian(Deviation {
            item: Some("sda".to_owned()),
            column,
            value: 103.0,
            median: 5.0,
            peers: 3,
        });
        let outlier = Observation::new(ObservationKind::Outlier, Severity::Warning, evidence);
        vec![outlier.at([Entity::Host("c3".into())])]
    };
    let (sender, source) = crate::FrameSource::live();
    (1..=3).for_each(|second| sender.frame(Arc::new(frame(second))));
    let screen = NodeScreen::new(
        NodeQuery::of(&[Subsystem::Cpu, Subsystem::Disk]),
        usize::MAX,
        find,
        false,
    );
    let mut shell = Shell::detached(
        source,
        screen,
        TerminalStyle {
            color: false,
            unicode: true,
        },
    );
    shell.type_keys(keys);
    shell
}

/// The first `words` words of each row below the heading that starts with `heading`.
fn rows(keys: &str, heading: &str, words: usize) -> Vec<String> {
    let text = after(keys).text(80, 24);
    let lines = text
        .lines()
        .skip_while(|line| !line.starts_with(heading))
        .skip(1);
    let start = |line: &str| Vec::from_iter(line.split_whitespace().take(words)).join(" ");
    lines
        .take_while(|line| !line.is_empty())
        .map(start)
        .collect()
}

#[test]
fn the_header_folds_missing_nodes_and_gives_the_cause_as_text() {
    let text = after("").text(80, 24);
    assert!(
        text.contains("Nodes: 3/4") && text.contains("Missing: c4"),
        "{text}"
    );
    assert!(text.contains(r"no route\x1B[2J (on c4)"));
    assert!(text.contains("BUSY%") && text.contains("CPUS"), "{text}");
}

#[test]
fn keys_sort_reverse_hide_and_filter() {
    for (keys, expected) in [
        ("", "c3 c2 c1"),
        ("r", "c1 c2 c3"),
        (">", "c1 c2 c3"),
        ("s2", "c1 c2 c3"),
        ("r<", "c1 c2 c3"),
        ("<I", "c3 c2 c1"),
        ("2I", "c3 c2 c1"),
        ("2<z", "c3 c2"),
        ("/C2\n", "c2"),
        ("/node!=c2\n", "c3 c1"),
        ("/c2\n\x1b", "c3 c2 c1"),
        ("\t/sda\n", "c3 c1 c2"),
    ] {
        assert_eq!(rows(keys, "NODE", 1).join(" "), expected, "{keys:?}");
    }
}

#[test]
fn enter_shows_the_history_of_a_row_or_an_outlier() {
    let slow = ["00:00:03 103", "00:00:02 102", "00:00:01 101"];
    assert_eq!(rows("\t\n", "TIME", 2), slow);
    assert_eq!(rows("\t\t\n", "TIME", 2), slow);
    assert_eq!(rows("j\n", "TIME", 2)[0], "00:00:03 10");
    assert_eq!(rows("\t\t\n\x1b", "NODE", 5), ["c3 sda await_ms 103 ms"]);
}

#[test]
fn no_size_panics() {
    for keys in ["", "\t", "\t\t", "\n", "f", "s", "?"] {
        for (width, height) in [(0, 0), (1, 1), (5, 3), (20, 6), (40, 12), (300, 80)] {
            assert_eq!(after(keys).settled(width, height).area.width, width);
        }
    }
}
