//! Outages of every length, with the few lines that the kernel's rate limiter leaves.

use super::*;

/// Three clients each lose another of one server's two targets, and one logs that it is back.
fn outage(first_error: impl Fn(i64) -> String, length_s: i64) -> String {
    let lines = (0..3).flat_map(|node| {
        let (name, ost) = (format!("c{node}"), node % 2);
        [
            syslog(&name, node, &first_error(ost)),
            syslog(&name, node, &lost(ost)),
        ]
    });
    String::from_iter(lines) + &syslog("c1", length_s, &restored(1))
}

fn refused(ost: i64) -> String {
    format!(
        "LustreError: 11-0: fs-OST{ost:04x}-osc-ffff: operation ost_read to node {} failed: rc = -19",
        nid(ost)
    )
}

#[test]
fn a_server_that_went_silent_was_down_whatever_the_length() {
    for length_s in [30, 105, 300, 600, 1100, 1500, 20_000] {
        let log = outage(|ost| slow(ost, 1), length_s);
        assert_eq!(
            judged(&piped(log)),
            ["server_down 192.0.2.21@tcp"],
            "{length_s}"
        );
    }
}

#[test]
fn an_unmount_is_maintenance_unless_it_lasts() {
    for (length_s, kind) in [
        (30, "maintenance"),
        (105, "maintenance"),
        (1100, "maintenance"),
        (1500, "server_down"),
    ] {
        let log = outage(refused, length_s);
        assert_eq!(
            judged(&piped(log)),
            [format!("{kind} 192.0.2.21@tcp")],
            "{length_s}"
        );
    }
}

#[test]
fn a_recovery_without_an_unmount_is_not_maintenance() {
    let timeouts = (1..10).flat_map(|minute| {
        (0..3).map(move |node| syslog(&format!("c{node}"), minute * 60, &slow(1, minute)))
    });
    let log = outage(|ost| slow(ost, 0), 600)
        + &String::from_iter(timeouts)
        + &syslog(
            "oss2",
            590,
            "Lustre: fs-OST0001: Will be in recovery for at least 2:30",
        );
    assert_eq!(judged(&piped(log.clone())), ["server_down 192.0.2.21@tcp"]);
    let unmount = syslog("oss1", -10, "Lustre: Failing over fs-OST0001");
    assert_eq!(
        judged(&piped(unmount + &log)),
        ["maintenance 192.0.2.21@tcp"]
    );
}

#[test]
fn clients_that_connect_again_at_once_saw_no_outage() {
    let lines = (0..6).flat_map(|node| {
        [lost(1), restored(1)].map(|text| syslog(&format!("c{node}"), node * 20, &text))
    });
    assert_eq!(judged(&piped(String::from_iter(lines))), [""; 0]);
}

#[test]
fn a_target_that_is_lost_again_at_its_partner_had_come_back() {
    let on_both = |second, text: String| syslog("c1", second, &text) + &syslog("c2", second, &text);
    let log = on_both(0, refused(1))
        + &on_both(0, lost(1))
        + &syslog("c1", 540, &lost(1).replace(".21@", ".22@"));
    let document = piped(log);
    assert_eq!(judged(&document), ["maintenance fs-OST0001"]);
    assert!(
        document["verdicts"][0]["message"]
            .to_string()
            .contains("for an unknown time")
    );
}

#[test]
fn an_outage_whose_end_is_not_logged_has_no_known_length() {
    let on_both = |second, text: String| syslog("c1", second, &text) + &syslog("c2", second, &text);
    let message = |log: String| piped(log)["verdicts"][0]["message"].to_string();
    let start = on_both(0, slow(1, 1)) + &on_both(0, lost(1));
    let unlogged = message(start.clone() + &syslog("c1", 540, &lost(1).replace(".21@", ".22@")));
    assert!(unlogged.contains("outage is unknown"), "{unlogged}");
    let logged = message(start + &syslog("c1", 540, &restored(1)));
    assert!(logged.contains("The connection was restored"), "{logged}");
}
