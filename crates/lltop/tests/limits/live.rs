//! A server past a limit costs only its own answer.

use lltop_testkit::Watch;

use crate::{Desk, export, limit};

/// `oss2` answers with what `answer` prints, and `oss1` with one export.
fn assert_costs_one_server(desk: &Desk, answer: &str, cause: &str) {
    desk.put("sound", export(0xffff));
    desk.0.add("rsh", r#"HOST=$1 exec sh -c "$2""#);
    desk.0.add(
        "lctl",
        &format!("case $HOST in oss1) cat sound ;; *) {answer} ;; esac"),
    );
    let flags = "--numeric --no-sudo --remote-shell rsh --format json -i 0.5 --timeout 60 ";
    let mut watch = Watch::start(&mut desk.command(&format!("lltop {flags} oss1 oss2")));
    let frame = watch.until(|frame| {
        let servers = &frame["servers"];
        servers[0]["state"] == "ok" && servers[1]["error"].to_string().contains(cause)
    });

    assert_eq!(frame["servers"][1]["state"], "missing");
    assert_eq!(frame["complete"], false);
}

#[test]
fn an_endless_line() {
    assert_costs_one_server(&Desk::default(), "cat /dev/zero", "1 MiB");
}

#[test]
fn too_many_targets() {
    let (desk, most) = (Desk::default(), limit("Targets on one server"));
    desk.put("past", String::from_iter((0..=most).map(export)));
    assert_costs_one_server(&desk, "cat past", &format!("{most} targets"));
}
