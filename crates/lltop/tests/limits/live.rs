//! A server past a limit costs only its own answer.

use lltop_testkit::Watch;

use crate::{Desk, JOB_STATS, export, limit};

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

/// A server on which job `n` is run by user `1000 + n % 2`. Each job truncates
/// three files between two readings.
fn serve_busy_jobs(desk: &Desk, jobs: usize) {
    desk.0.add("rsh", r#"exec sh -c "$2""#);
    desk.put("export", export(0));
    let job_stats = format!(
        r#"echo >> readings; printf '{JOB_STATS}'
        awk -v n="$(wc -l < readings)" 'BEGIN {{ for (j = 0; j < {jobs}; j++)
            printf "- job_id: %d:%d:n1\n  snapshot_time: %d\n  punch: {{ samples: %d, unit: reqs }}\n",
                j, 1000 + j % 2, 1798174409 + n, 3 * n }}'"#
    );
    desk.0.add(
        "lctl",
        &format!("case $* in *job_stats*) {job_stats} ;; *exports*) cat export ;; esac"),
    );
}

const BUSY_VIEW: &str =
    "lltop --numeric --no-sudo --remote-shell rsh --reduce never -i 1 --timeout 300 --by user";

#[test]
fn two_hundred_thousand_busy_jobs_have_exact_totals() {
    let desk = Desk::default();
    serve_busy_jobs(&desk, 200_000);
    let mut watch = Watch::start(&mut desk.command(&format!("{BUSY_VIEW} --format json oss1")));
    let frame = watch.until(|frame| frame["total"]["delta"]["req"].as_u64() > Some(0));
    let requests = [0, 1].map(|at| frame["rows"][at]["delta"]["req"].as_u64().unwrap());
    // A frame may cover several readings.
    assert_eq!((requests[0] % 300_000, requests[0]), (0, requests[1]));
    assert_eq!(frame["total"]["delta"]["req"], 2 * requests[0]);
}

#[test]
fn too_many_busy_jobs_for_the_memory_are_refused() {
    let desk = Desk::default();
    let most = limit("Busy job ids in a live view, with 512 MiB of memory");
    serve_busy_jobs(&desk, most + 1);
    let output = desk.run(&format!("{BUSY_VIEW} -c 300 oss1"), 1);
    let message = String::from_utf8_lossy(&output.stderr);
    assert!(
        message.contains("more memory than the limit of 512 MiB"),
        "{message}"
    );
}

#[test]
fn doctor_fits_two_thousand_nodes_whose_output_together_would_not() {
    let desk = Desk::default();
    let line =
        "[  100.000000] eth0: the link has changed its speed, and nothing else has happened\n";
    desk.put("log", line.repeat((300 << 10) / line.len()));
    // Functions in place of programs, so that a node costs few processes.
    desk.0.add(
        "rsh",
        r#"{ echo 'command() { echo "$2"; }; timeout() { case $* in
            *dmesg*) cat log ;; *uptime*) echo 100000.00 1.00 ;;
            *"id -u"*) echo uid 0 ;; *date*) echo 1800000000 ;;
        esac; }'; exec cat; } | sh"#,
    );
    let report = desk.json(
        "lltop doctor --check kernel-log --timeout 10m --deadline 10m --remote-shell rsh 'n[1-2000]'",
    );
    assert_eq!(report["status"], "ok", "{report}");
}
