//! One mount that is read under several names.

use super::*;

/// A mount that writes 10 bytes a second. `extra` follows the time of its reading.
fn text(now: u64, fraction: u32, extra: &str) -> String {
    let line = |time: &str| format!("{time} secs.nsecs\n");
    let whole = line(&format!("{}.000000000", EPOCH + now));
    let precise = line(&format!("{}.{fraction:09}", EPOCH + now));
    mount(1, None, now, 1000 + 10 * now).replace(&whole, &(precise + extra))
}

fn written(frame: &Frame) -> u64 {
    let fresh = frame.clients.deltas.iter().filter(|entry| entry.fresh);
    fresh.map(|entry| entry.delta.total().write_bytes).sum()
}

const STARTED: &str = "start_time 1700000000.123456789 secs.nsecs\n";

#[test]
fn a_mount_counts_once_only_where_something_proves_it_the_same() {
    let other_start = "start_time 1700000000.987654321 secs.nsecs\n";
    let uuid = |uuid| format!("llite.fs-ffff888000000001.uuid={uuid}\n");
    for (names, fractions, starts, uuids, expected) in [
        (["c1", "alias"], [1, 2], [STARTED; 2], None, 100),
        (["c1", "c2"], [1, 2], [STARTED, other_start], None, 200),
        (["c1", "c2"], [1, 2], [""; 2], None, 200),
        (["c1", "root@c1.example.org"], [1, 2], [""; 2], None, 100),
        (["c1", "copy"], [1, 1], [""; 2], None, 100),
        (["c1", "alias"], [1, 2], [""; 2], Some(["a", "a"]), 100),
        (["c1", "c2"], [1, 2], [STARTED; 2], Some(["a", "b"]), 200),
    ] {
        let mut site = Site::new(names);
        let frames = [0, 10].map(|now| {
            for node in 0..2 {
                let uuid = uuids.map_or(String::new(), |uuids| uuid(uuids[node]));
                site.response(
                    node,
                    now,
                    &(text(now, fractions[node], starts[node]) + &uuid),
                );
            }
            site.frame(now)
        });
        assert_eq!(
            written(&frames[1]),
            expected,
            "{names:?} {starts:?} {uuids:?}"
        );
    }
}

#[test]
fn another_name_takes_over_and_no_byte_counts_twice() {
    // The first name is silent for this long. Under 30 s it keeps the mount, and nothing is lost.
    for (silence, is_exact) in [(20..40, true), (20..80, false)] {
        let mut site = Site::new(["c1", "192.0.2.1"]);
        let (mut total, mut has_gap) = (0, false);
        for now in (0..=100).step_by(10) {
            for node in (0..2).filter(|&node| node == 1 || !silence.contains(&now)) {
                site.response(node, now, &text(now, node as u32 + 1, STARTED));
            }
            let frame = site.frame(now);
            assert!(now == 0 || by(&frame, Key::Client).rows.len() == 1);
            total += written(&frame);
            has_gap |= now > 0 && !frame.gaps.is_empty();
        }
        assert!((700..=1000).contains(&total), "{total}");
        assert_eq!((total == 1000, !has_gap), (is_exact, is_exact));
    }
}
