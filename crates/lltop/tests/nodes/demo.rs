//! The three scenarios about nodes, whose true values are set in the simulator.

use super::*;

#[test]
fn the_slab_leak_is_the_only_thing_that_stands_out() {
    let frame = frame(&mut lltop(
        "demo nodes --scenario slab-leak --show all --outliers",
    ));
    let found = labels(list(&frame, "outliers"), &["node", "item", "figure"]);
    assert_eq!(found[0], "c23 ll_async_page slab_size_bytes");
    for node in ["c07", "c23", "c41"] {
        assert!(found.contains(&format!("{node} ll_async_page slab_size_bytes")));
        assert!(found.contains(&format!("{node} - slab_bytes")));
    }
    assert!(
        found
            .iter()
            .all(|line| ["c07", "c23", "c41"].contains(&&line[..3])),
        "{found:?}"
    );
    let gibibytes = frame["outliers"][0]["difference"].as_f64().unwrap() / f64::from(1 << 30);
    assert!((gibibytes - 18.0).abs() < 0.05);
}

#[test]
fn an_even_cluster_is_quiet() {
    let text = stdout(&mut lltop(
        "demo nodes --scenario slow-disk --show all --outliers --filter node!=store17 -c 1 -i 0.5",
    ));
    assert!(
        text.ends_with("Nothing stands out among 23 nodes.\n"),
        "{text}"
    );
}

#[test]
fn the_slow_disk_ranks_first() {
    let frame = frame(&mut lltop("demo nodes --scenario slow-disk"));
    let rows = list(&frame, "rows");
    assert_eq!(
        (rows.len(), &*labels(rows, &["node", "item"])[0]),
        (288, "store17 sdh")
    );
    assert!((rows[0]["values"]["await_ms"].as_f64().unwrap() - 180.0).abs() < 0.5);
    assert!(rows[1]["values"]["await_ms"].as_f64().unwrap() < 7.5);
}

#[test]
fn the_hot_node_is_found_among_two_thousand_and_the_dead_are_folded() {
    let text = stdout(&mut lltop(
        "demo nodes --scenario hot-node --outliers -c 1 -i 1",
    ));
    assert!(
        text.contains("Nodes: 1997 of 2000 | Interval: 1s | Missing: n[0407-0409]"),
        "{text}"
    );
    let last = Vec::from_iter(text.lines().last().unwrap().split_whitespace()).join(" ");
    assert_eq!(last, "n1342 coretemp temp_celsius 94 C 66 C +28 C 1997");
}

#[test]
fn columns_are_chosen_by_name_or_number_in_either_direction() {
    let top = |flags| {
        let frame = frame(&mut lltop(&format!(
            "demo nodes --scenario slab-leak -n 3 {flags}"
        )));
        labels(list(&frame, "rows"), &["node"])
    };
    assert_eq!(top("-s slab_bytes"), ["c23", "c07", "c41"]);
    assert_eq!(top("--show memory -s 7"), ["c23", "c07", "c41"]);
    assert_eq!(
        top("--show memory -s avail --reverse"),
        ["c23", "c07", "c41"]
    );
    assert!(top("-s swap_used_bytes --hide-zeros").is_empty());
}

#[test]
fn one_line_has_a_line_an_interval_and_a_total() {
    let flags = "demo nodes --scenario slab-leak --filter node=c1? --one-line --columns cpus,open_files -c 2 -i 0.5";
    let text = stdout(&mut lltop(flags));
    let heading = text.lines().nth(1).unwrap();
    assert!(
        heading.contains("c10") && heading.ends_with("SUM"),
        "{text}"
    );
    // A node that is late gets a star, and a note between the lines.
    let timed = text
        .lines()
        .filter(|line| line.starts_with(char::is_numeric));
    let lines = Vec::from_iter(timed.map(|line| line.replace('*', "")));
    assert_eq!(lines.len(), 2, "{text}");
    let words = Vec::from_iter(lines[0].split_whitespace());
    assert_eq!(
        [words[2], words[12], words[14], words[24]],
        ["16", "160", "2976", "29760"]
    );
    let csv = stdout(lltop(flags).args(["--format", "csv"]));
    assert!(
        csv.starts_with("time,cpus:c10,") && csv.ends_with(",2976,29760,10\n"),
        "{csv}"
    );
}
