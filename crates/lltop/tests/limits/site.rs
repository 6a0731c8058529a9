//! The limits on node sets, groups and the NID map.

use lltop_testkit::{process, wait_until};

use crate::{Desk, export, limit};

const DRY_RUN: &str = "lltop --dry-run --no-persist";

#[test]
fn hosts_in_a_node_set() {
    let (desk, most) = (Desk::default(), limit("Hosts in a node set"));
    let servers = desk.text(&format!("{DRY_RUN} 'n[1-{most}]!n[3-{most}]'"));
    assert!(servers.contains("n[1-2]\n"), "{servers}");
    for set in [
        format!("n[0-{most}]"),
        format!("n[1-{most}],m1"),
        format!("n[1-{most}]^m1"),
        "n[1-999999999999]".to_owned(),
        "r[1-999]c[1-999]n[1-999]".to_owned(),
    ] {
        desk.refuses(&format!("{DRY_RUN} '{set}'"), 2, &format!("{most} hosts"));
    }
}

#[test]
fn more_hosts_than_the_memory_holds() {
    let script = "lltop --numeric --no-persist --remote-shell false -c 1 'n[1-20000]'";
    Desk::default().refuses(script, 1, "20000 hosts: it needs more memory");
}

#[test]
fn a_host_name() {
    let (desk, most) = (Desk::default(), limit("A host name"));
    let name = "n".repeat(most);
    assert!(desk.text(&format!("{DRY_RUN} {name}")).contains(&name));
    desk.refuses(
        &format!("{DRY_RUN} {name}n"),
        2,
        &format!("longer than {most}"),
    );
}

#[test]
fn groups_within_groups() {
    let (desk, most) = (Desk::default(), limit("Groups within groups"));
    let links = (1..=most).map(|depth| format!("  g{}: '@g{depth}'\n", depth + 1));
    desk.put("groups.conf", "[Main]\ndefault: site\nautodir: $CFGDIR\n");
    desk.put(
        "site.yaml",
        "site:\n  g1: oss7\n".to_owned() + &String::from_iter(links),
    );
    assert!(desk.text(&format!("{DRY_RUN} @g{most}")).contains("oss7"));
    desk.refuses(
        &format!("{DRY_RUN} @g{}", most + 1),
        2,
        &format!("{most} deep"),
    );
}

#[test]
fn a_group_command_that_fails_or_never_stops_printing() {
    let desk = Desk::default();
    for (command, cause) in [
        ("echo no controller >&2; false", "no controller"),
        ("yes", "128 MiB"),
        ("yes n | head -n 9000000", "2000000 names"),
    ] {
        desk.put(
            "groups.conf",
            format!("[Main]\ndefault: site\n[site]\nmap: {command}\n"),
        );
        desk.refuses(&format!("{DRY_RUN} @oss"), 2, cause);
    }
}

#[test]
fn a_group_command_ends_with_lltop() {
    let desk = Desk::default();
    let command = "sleep 600 & echo $! >child; kill -KILL $PPID; wait";
    desk.put(
        "groups.conf",
        format!("[Main]\ndefault: site\n[site]\nmap: {command}\n"),
    );
    let ended = desk.command(&format!("{DRY_RUN} @oss")).output().unwrap();
    assert!(!ended.status.success());
    let child = std::fs::read_to_string(desk.0.file("child")).unwrap();
    let child = child.trim().parse().unwrap();
    wait_until("its child is gone", || !process::is_running(child));
}

#[test]
fn parts_that_cancel_out_are_not_expanded_without_end() {
    let most = limit("Names in all parts of the node sets, with those of groups");
    let same_name = format!("n[{0}]m[{0}]", ["1"; 100].join(","));
    let set = vec![same_name; most / 10_000 + 1].join("!");
    Desk::default().refuses(&format!("{DRY_RUN} '{set}'"), 2, &format!("{most} names"));
}

#[test]
fn a_large_map_names_its_clients() {
    let desk = Desk::default();
    desk.put("reading", export(0).replace("192.0.2.1@tcp", "99999@kfi"));
    desk.put("map", "[1-99999]@kfi c[1-99999]\n");
    let frame = desk.json("lltop replay --scheduler none -t 0 --nid-map map reading");
    assert_eq!(frame["rows"][0]["names"]["client"], "c99999");
}
