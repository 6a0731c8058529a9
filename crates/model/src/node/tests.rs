use std::sync::Arc;

use super::*;
use crate::status::State;
use crate::table::Value;

/// A node with a busy metric, and disks given as (name, wait, bytes read).
fn node(name: &str, busy: f64, disks: &[(&str, f64, f64)]) -> Node {
    let mut cpu = Section::new(Subsystem::Cpu);
    cpu.push("", [busy]);
    let mut disk = Section::new(Subsystem::Disk);
    for &(device, wait, read) in disks {
        disk.push(device, [wait, 0.0, 0.0, read]);
    }
    disk.cause = disks.is_empty().then(|| "no disks".to_owned());
    let sample = Sample {
        span_s: Some(1.0),
        sections: vec![cpu, disk],
    };
    Node {
        name: name.into(),
        state: State::Ok,
        error: None,
        sample: Some(Arc::new(sample)),
    }
}

fn frame() -> NodeFrame {
    let gone = |name: &str| Node {
        name: name.into(),
        state: State::Missing,
        error: Some("refused".to_owned()),
        sample: None,
    };
    let late = Node {
        state: State::Late,
        ..node(
            "c2",
            10.0,
            &[("sda", 9.0, 1.0), ("sdb", f64::NAN, f64::NAN)],
        )
    };
    NodeFrame {
        time: jiff::Timestamp::UNIX_EPOCH,
        interval_s: 1.0,
        problem: None,
        sources: vec![Subsystem::Cpu, Subsystem::Disk],
        nodes: vec![
            node("c10", 10.0, &[("sda", 4.0, 100.0), ("sdb", 0.0, 20.0)]),
            late,
            node("c3", 70.0, &[]),
            gone("c7"),
            gone("c8"),
        ],
    }
}

fn ranking(query: &NodeQuery, limit: usize) -> String {
    let frame = frame();
    let rows = query.rank(&frame, limit, |_| true).rows;
    let name = |row: &RankedRow| format!("{}:{}", row.node.name, row.item().unwrap_or(""));
    Vec::from_iter(rows.iter().map(name)).join(" ")
}

#[test]
fn unknown_comes_last_in_both_directions_and_ties_go_by_name() {
    assert_eq!(ranking(&NodeQuery::of(&[]), 9), "c3: c2: c10:");
    let mut query = NodeQuery::of(&[Subsystem::Disk]);
    assert_eq!(ranking(&query, 9), "c2:sda c10:sda c10:sdb c2:sdb c3:");
    assert_eq!(ranking(&query, 2), "c2:sda c10:sda");
    query.reverse = true;
    assert_eq!(ranking(&query, 9), "c10:sdb c10:sda c2:sda c2:sdb c3:");
}

#[test]
fn hiding_zeros_keeps_what_could_not_be_read() {
    let mut query = NodeQuery::of(&[Subsystem::Disk]);
    query.hide_zeros = true;
    assert_eq!(ranking(&query, 9), "c2:sda c10:sda c3:");
}

#[test]
fn a_row_must_pass_all_filters() {
    let mut query = NodeQuery::of(&[Subsystem::Disk]);
    query.filters = ["node!=c3", "item=*b"]
        .map(|text| text.parse().unwrap())
        .into();
    assert_eq!(ranking(&query, 9), "c10:sdb c2:sdb");
    assert!("host=c1".parse::<NodeFilter>().is_err());
}

#[test]
fn a_column_of_another_kind_of_row_is_blank_and_not_unknown() {
    let frame = frame();
    let mut query = NodeQuery::of(&[Subsystem::Cpu]);
    query.columns = ["busy_pct", "await_ms"]
        .map(|name| Column::named(name).unwrap())
        .into();
    let table = query
        .rank(&frame, 9, |row| &*row.node.name == "c2")
        .plain_table();
    let expected: [[Value; 5]; 3] = [
        [
            "c2".into(),
            "late".into(),
            "".into(),
            10.0.into(),
            "".into(),
        ],
        [
            "c2".into(),
            "late".into(),
            "sda".into(),
            "".into(),
            9.0.into(),
        ],
        [
            "c2".into(),
            "late".into(),
            "sdb".into(),
            "".into(),
            Value::Unknown,
        ],
    ];
    assert_eq!(table.rows, expected);
}

#[test]
fn people_see_one_row_for_a_node_with_several_sources() {
    let mut query = NodeQuery::of(&[Subsystem::Cpu]);
    query.columns = ["busy_pct", "await_ms"]
        .map(|name| Column::named(name).unwrap())
        .into();
    let table = query.rank_for_display(&frame(), 2, |_| true).table();
    let expected: [[Value; 3]; 2] = [
        ["c3".into(), 70.0.into(), Value::Unknown],
        ["c2*".into(), 10.0.into(), 9000.0.into()],
    ];
    assert_eq!(table.rows, expected);
}

#[test]
fn totals_add_rates_average_shares_and_take_the_worst_wait() {
    let frame = frame();
    let across = |name| NodeQuery::of(&[]).across(&frame, Column::named(name).unwrap());
    assert_eq!(across("busy_pct").total, Some(30.0));
    assert_eq!(across("await_ms").total, Some(9.0));
    let read = across("read_bytes_per_s");
    let by_node = Vec::from_iter(read.nodes.iter().map(|(_, value)| *value));
    assert_eq!(by_node, [Some(120.0), None, None, None, None]);
}

#[test]
fn gaps_are_folded_with_their_causes() {
    let frame = frame();
    assert_eq!(
        frame.status_line(),
        "Nodes: 2 of 5 | Interval: 1s | Missing: c[7-8] | Late (*): c2"
    );
    let causes = frame.causes(&frame.sources);
    let messages = Vec::from_iter(causes.iter().map(Cause::to_string));
    assert_eq!(messages, ["refused (on c[7-8])", "disk: no disks (on c3)"]);
}
