//! `health_check` may write to every OST, or hang. The counters must not depend on it.

use serde_json::Value;

use super::{WAYS, WITH_A_JOB, count, mib_per_s};
use crate::row;
use crate::servers::Servers;

/// Counts the reads of `health_check` in the file `checks`, and answers from the file `health`.
fn with_health(enable_health_write: &str) -> Servers {
    let servers = Servers::with(&format!(
        r#"case "$*" in *enable_health_write*) echo {enable_health_write}; esac
        case "$*" in *num_exports*) echo obdfilter.fs-OST0002.num_exports=1; esac
        case "$*" in *ost.OSS.?.stats*)
            printf 'ost.OSS.ost_io.stats=\nsnapshot_time %s secs.nsecs\n' "$(date +%s.%N)"
            n=$((round + 1)); echo "req_waittime $n samples [usecs] 50 50 $((50 * n)) $((2500 * n))"
        esac
        {WITH_A_JOB}
        case "$*" in *health_check*)
            echo >>"$folder/checks"
            [ ! -e "$folder/hang" ] || sleep 600
            echo "health_check=$(cat "$folder/health")"
        esac"#
    ));
    servers.put("health", "healthy");
    servers
}

fn has_true_rate(frame: &Value) -> bool {
    frame["complete"] == true && mib_per_s(&frame["total"]) == Some(100.0)
}

#[test]
fn a_check_that_may_write_is_rare_and_its_result_is_still_shown() {
    for (setting, way) in ["enable_health_write=1", "", "enable_health_write=1"]
        .into_iter()
        .zip(WAYS)
    {
        let servers = with_health(setting);
        let mut watch = servers.watch(&format!("{way} oss2"));
        (0..6).for_each(|_| _ = watch.until(has_true_rate));
        let (checks, frames) = (servers.lines("checks"), watch.frames.len());
        assert!((1..=frames / 3).contains(&checks), "{way}: {checks}");
        servers.put("health", "NOT HEALTHY");
        watch.until_all(|frames| count(frames, "health_check fails") > 0);
    }
}

#[test]
fn a_check_that_does_not_write_is_made_at_every_interval() {
    let servers = with_health("enable_health_write=0");
    let mut watch = servers.watch("oss2");
    watch.until(|_| servers.lines("checks") >= 5);
    assert!(watch.frames.len() < 30);
}

#[test]
fn a_check_that_hangs_delays_nothing_and_makes_health_unknown() {
    let current = WAYS.map(|way| (way, false));
    for (way, has_released_rules) in current.into_iter().chain([("", true)]) {
        let servers = with_health("enable_health_write=1");
        if has_released_rules {
            servers.install_released_rules();
        }
        servers.put("hang", "");
        let mut watch = servers.watch(&format!("{way} oss2"));
        watch.until_all(|frames| count(frames, "health is unknown") > 0);
        assert!(has_true_rate(&watch.frames[0]), "{way}");
        watch.until(has_true_rate);
        let probes = usize::from(has_released_rules);
        assert_eq!(servers.lines("checks"), 1 + probes, "{way}");
        assert_eq!(count(&watch.frames, "request queues"), probes, "{way}");
    }
}

#[test]
fn with_the_released_rules_the_counters_return_when_a_check_begins_to_hang() {
    let servers = with_health("enable_health_write=1");
    servers.install_released_rules();
    let mut watch = servers.watch("--timeout 2 oss2");
    watch.until(has_true_rate);
    servers.put("hang", "");
    watch.until_all(|frames| count(frames, "request queues") > 0);
    watch.until(has_true_rate);
    watch.until_all(|frames| count(frames, "health is unknown") > 0);
    watch.until(has_true_rate);
}

#[test]
fn the_released_rules_give_all_that_they_gave_with_few_refusals() {
    for (way, setting) in WAYS.into_iter().flat_map(|way| [(way, 0), (way, 1)]) {
        let servers = with_health(&format!("enable_health_write={setting}"));
        servers.install_released_rules();
        servers.put("health", "NOT HEALTHY");
        let mut watch = servers.watch(&format!("--by job {way} oss2"));
        (0..4).for_each(|_| _ = watch.until_complete());
        let (first, case) = (&watch.frames[0], format!("{way} {setting}"));
        assert!(mib_per_s(row(first, "7")) > Some(0.0), "{case}: {first}");
        let wait_us = first["servers"][0]["wait_us"].as_f64();
        assert_eq!(wait_us.map(f64::round), Some(50.0), "{case}: {first}");
        assert_eq!(count(&watch.frames[..1], "health_check fails"), 1, "{case}");
        for words in ["together with health_check", "brw_stats"] {
            assert_eq!(count(&watch.frames, words), 1, "{case}: {words}");
        }
        assert!(servers.lines("refusals") <= 3, "{case}");
    }
}
