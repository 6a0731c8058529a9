//! The simulated clients: on the screen, in recordings and as metrics.

use lltop_testkit::run::lltop;
use lltop_testkit::tmux::Tmux;
use lltop_testkit::{Daemon, eventually};

use crate::{MIB, frames, row};

const DEMO: &str = "--source clients --scenario steady -i 1";

#[test]
fn a_recording_replays_what_was_shown() {
    let folder = tempfile::tempdir().unwrap();
    let view = "--by job,mount --details";
    let shown = frames(lltop(&format!("demo {DEMO} -c 2 {view} --record")).arg(folder.path()));
    let replayed = frames(lltop(&format!("replay {view}")).arg(folder.path()));
    assert_eq!(replayed[..2], shown);
    // Job 1001 writes 100 MiB/s from each of four nodes.
    let summary = frames(lltop("replay --summary --by job").arg(folder.path()));
    let job = row(&shown[1], "job", "1001");
    let rate = job["write_bytes_per_s"].as_f64().unwrap();
    assert!((360.0..440.0).contains(&(rate / MIB as f64)), "{rate}");
    let written = |frame| row(frame, "job", "1001")["delta"]["write_bytes"].as_u64();
    assert_eq!(written(&summary[0]), replayed.iter().map(written).sum());
}

#[test]
fn metrics_have_mounts_jobs_and_round_trips_and_no_handler_times() {
    let folder = tempfile::tempdir().unwrap();
    let file = folder.path().join("lltop.prom");
    let mut command = lltop(&format!("demo export {DEMO} --textfile"));
    let _exporter = Daemon::start(command.arg(&file));
    let text = eventually(
        || match std::fs::read_to_string(&file).unwrap_or_default() {
            text if text.contains("lustre_mount_") => Ok(text),
            text => Err(text),
        },
    );
    for series in [
        r#"lustre_mount_app_write_bytes_total{client="n01",fs="demo",mount="/mnt/demo""#,
        "lustre_round_trip_seconds_total{",
        r#"jobid="1001""#,
    ] {
        assert!(text.contains(series), "{series}");
    }
    assert!(!text.contains("latency"));
}

#[test]
fn the_screen_has_mounts_and_their_details() {
    let Some(tmux) = Tmux::start(80, 24) else {
        return;
    };
    tmux.enter(&format!("'{}' demo {DEMO}", env!("CARGO_BIN_EXE_lltop")));
    tmux.wait_for("Clients: ");
    tmux.press(&["f"]);
    tmux.wait_for("Only the monitored clients are shown");
    tmux.press(&["q"]);
    tmux.wait_for("Clients: ");
    tmux.press(&["d"]);
    tmux.wait_for("RPCs to all OSTs by pages per rpc");
    tmux.press(&["q"]);
    tmux.wait_for("Clients: ");
    tmux.press(&["Tab"]);
    tmux.wait_until("a row by mount", |screen| screen.contains("\n/mnt/demo "));
}

#[test]
fn advice_on_lock_contention_needs_no_server() {
    let mut why =
        lltop_testkit::run::lltop("demo why --source clients --scenario lock-fight --duration 4");
    let advice = lltop_testkit::run::json(&mut why)["findings"][0]["advice"].to_string();
    assert!(
        advice.contains("`lltop ps`") && !advice.contains("lltop files"),
        "{advice}"
    );
}
