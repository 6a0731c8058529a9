//! The optional read of `brw_stats` can fail without harm to the counters.

use super::{BOTH, WAYS, assert_no_wrong_number, count, is_whole};
use crate::servers::Servers;

#[test]
fn it_is_read_with_each_answer_and_its_failure_costs_nothing() {
    for way in WAYS {
        let servers = Servers::with(
            r#"case "$*" in *brw_stats*)
            echo >>"$folder/details"; printf 'osd-ldiskfs.fs-OST0002.brw_st'; exit 137; esac"#,
        );
        let mut watch = servers.watch(&format!("{BOTH} {way}"));
        (0..3).for_each(|_| _ = watch.until(is_whole));
        assert_no_wrong_number(&watch);
        assert!(servers.lines("details") >= 4, "{way}");
        assert_eq!(count(&watch.frames, "awk"), 0, "{way}");
    }
}

#[test]
fn a_missing_rule_is_tried_once_and_named_once() {
    for way in WAYS {
        let servers = Servers::with("");
        servers.refuse("*brw_stats*");
        let mut watch = servers.watch(&format!("--by server {way} oss2"));
        (0..5).for_each(|_| _ = watch.until_complete());
        assert_eq!(servers.lines("refusals"), 1, "{way}");
        assert_eq!(count(&watch.frames, "disk latency"), 1, "{way}");
        assert_eq!(count(&watch.frames, "monitor ALL=(root)"), 1, "{way}");
    }
}

#[test]
fn if_it_hangs_the_counters_are_read_without_it() {
    for way in WAYS {
        let servers = Servers::with(
            r#"case "$*" in *brw_stats*) [ ! -e "$folder/hang" ] || sleep 600; esac"#,
        );
        let mut watch = servers.watch(&format!("{BOTH} --timeout 2 {way}"));
        watch.until(is_whole);
        servers.put("hang", "");
        watch.until_all(|frames| count(frames, "brw_stats timed out") > 0);
        (0..2).for_each(|_| _ = watch.until(is_whole));
        assert_no_wrong_number(&watch);
    }
}
