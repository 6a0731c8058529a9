//! Names from the user database, from a site's own command, and from real Slurm.

use std::fs;
use std::os::unix::fs::PermissionsExt;
use std::path::Path;
use std::process::Command;

use lltop_testkit::run::stdout;
use lltop_testkit::slurm::Slurm;
use lltop_testkit::sshd::{TEST_LCTL, TEST_USER};
use lltop_testkit::{Watch, skip};
use serde_json::{Value, json};

use crate::row;
use crate::servers::Servers;

/// Servers on which each of these job ids opens a file every round.
fn with_jobs(ids: &[&str]) -> Servers {
    let servers = Servers::with(&format!(
        r#"case "$*" in *job_stats*)
            printf 'obdfilter.fs-OST0002.job_stats=\njob_stats:\n'
            for id in {}; do printf -- '- job_id: %s\n  open: {{ samples: %d, unit: reqs }}\n' "$id" "$(cat "$folder/oss2.round")"; done
        esac"#,
        ids.join(" ")
    ));
    servers.put("hosts", "192.0.2.1@tcp n1-ib0\n");
    servers
}

/// The map names the only client, so its address is never looked up.
fn command(servers: &Servers, flags: &str) -> Command {
    let mut command = servers.command(&format!("-t 0 oss2 {flags}"));
    command.arg("--nid-map").arg(servers.path("hosts"));
    command
}

fn has_names(key: &'static str) -> impl Fn(&Value) -> bool {
    move |frame| {
        row(frame, key)["names"]
            .as_object()
            .is_some_and(|names| !names.is_empty())
    }
}

#[test]
fn users_and_hosts_get_their_names() {
    let servers = with_jobs(&["dd.0"]);
    let mut users = Watch::start(&mut command(&servers, "--by user --scheduler none"));
    assert_eq!(
        row(users.until(has_names("0")), "0")["names"],
        json!({"user": "root"})
    );
    let mut clients = Watch::start(&mut command(&servers, "--scheduler none"));
    assert_eq!(
        row(clients.until(has_names("192.0.2.1@tcp")), "192.0.2.1@tcp")["names"],
        json!({"client": "n1-ib0"})
    );
}

#[test]
fn without_job_statistics_a_sites_command_gives_jobs_and_shared_nodes() {
    let servers = Servers::with("");
    servers.put("hosts", "192.0.2.1@tcp n1-ib0\n");
    let watch = |lines: &str| {
        Watch::start(
            command(&servers, "--by job")
                .arg("--scheduler")
                .arg(format!("printf '{lines}'")),
        )
    };
    let mut alone = watch("n1 7.pbs root\\n");
    let job = row(alone.until(has_names("7.pbs")), "7.pbs");
    assert_eq!(
        (
            &job["names"],
            job["write_bytes_per_s"].as_f64().map(f64::round)
        ),
        (&json!({"user": "root", "nodes": "n1"}), Some(104_857_600.0))
    );
    let mut shared = watch("n1 7 root\\nn1 8 root\\n");
    assert_eq!(
        crate::rows(shared.until(|frame| row(frame, ())["label"] == "shared")).len(),
        1
    );
}

#[test]
fn a_scheduler_that_hangs_or_fails_costs_only_the_names() {
    let servers = with_jobs(&["7"]);
    let mut hung = Watch::start(command(&servers, "--by job").args(["--scheduler", "sleep 600"]));
    let notices = hung.until(|frame| row(frame, "7").is_object())["notices"].to_string();
    assert!(!notices.contains("scheduler"), "{notices}");
    let mut failed = Watch::start(command(&servers, "--by job").args(["--scheduler", "false"]));
    failed.until(|frame| {
        row(frame, "7").is_object() && frame["notices"].to_string().contains("scheduler")
    });
}

/// The job that a frame gives the only client's traffic to.
fn job_of(frame: &Value) -> Option<&str> {
    crate::rows(frame).first()?["key"]["job"].as_str()
}

fn time_of(frame: &Value) -> jiff::Timestamp {
    frame["time"].as_str().unwrap().parse().unwrap()
}

/// Watches until `new` is named. `change` moves n1 from `old` to `new`, and returns a time at
/// which `old` had ended and `new` had not started.
fn assert_handover(
    watch: &mut Watch,
    old: &str,
    change: impl FnOnce() -> jiff::Timestamp,
    new: &str,
) {
    assert_eq!(job_of(watch.until(|_| true)), Some(old));
    let changed = change();
    watch.until(|frame| job_of(frame) == Some(new));
    for pair in watch.frames.windows(2) {
        match job_of(&pair[1]) {
            Some(job) if job == old => assert!(time_of(&pair[1]) <= changed, "{}", pair[1]),
            Some(_) => assert!(time_of(&pair[0]) >= changed, "{}", pair[1]),
            None => {}
        }
    }
}

#[test]
fn traffic_after_a_change_of_jobs_never_goes_to_the_old_job_live_or_recorded() {
    let servers = Servers::with("");
    servers.put("hosts", "192.0.2.1@tcp n1\n");
    servers.put("jobs", "n1 7 root\n");
    (servers.0).add("scheduler", r#"echo >>"$0.calls"; cat "${0%/*}/jobs""#);
    let mut command = command(&servers, "--by job");
    command.arg("--scheduler").arg(servers.path("scheduler"));
    let started = std::time::Instant::now();
    let mut watch = Watch::start(command.arg("--record").arg(servers.path("past")));
    let change = || {
        servers.put("jobs", "");
        let between = jiff::Timestamp::now();
        servers.put("jobs", "n1 8 root\n");
        between
    };
    assert_handover(&mut watch, "7", change, "8");
    let calls = fs::read(servers.path("scheduler.calls")).unwrap().len() as u64;
    assert!(calls <= 2 + started.elapsed().as_secs() / 5, "{calls}");

    let live = std::mem::take(&mut watch.frames);
    watch.close_pipe();
    let recorded = lltop_testkit::run::frames(
        lltop_testkit::run::lltop("replay --by job -n0 -t0").arg(servers.path("past")),
    );
    let jobs =
        |frames: &[Value]| Vec::from_iter(frames.iter().map(|it| job_of(it).map(String::from)));
    assert_eq!(jobs(&recorded[..live.len()]), jobs(&live));
}

#[test]
fn a_scheduler_that_stops_answering_confirms_no_job() {
    for fault in ["exit 1", "exec sleep 600"] {
        let servers = Servers::with("");
        servers.put("hosts", "192.0.2.1@tcp n1\n");
        let script = format!(r#"[ ! -e "$0.asked" ] || {fault}; : >"$0.asked"; echo n1 7 root"#);
        servers.0.add("scheduler", &script);
        let mut command = command(&servers, "--by job");
        let mut watch = Watch::start(command.arg("--scheduler").arg(servers.path("scheduler")));
        let frame = watch.until(|_| true);
        assert_eq!((crate::rows(frame).len(), job_of(frame)), (1, None));
        assert!(
            frame["notices"].to_string().contains("scheduler"),
            "{frame}"
        );
    }
}

#[test]
fn real_slurm_gives_a_node_to_its_next_job() {
    let Some(slurm) = Slurm::start("n1") else {
        return;
    };
    let old = slurm.submit(&["--exclusive"]).to_string();
    slurm.wait_until_running(1);
    let servers = Servers::with("");
    servers.put("hosts", "192.0.2.1@tcp n1\n");
    let mut command = command(&servers, "--by job --scheduler slurm");
    let mut watch = Watch::start(command.env("SLURM_CONF", slurm.configuration()));
    let change = || {
        run_client(&slurm, "scancel", &[&old]);
        lltop_testkit::wait_until("the job has left", || {
            let mut squeue = Command::new("squeue");
            stdout(squeue.arg("-h").env("SLURM_CONF", slurm.configuration())).is_empty()
        });
        let between = jiff::Timestamp::now();
        assert_eq!(slurm.submit(&["--exclusive"]), 2);
        between
    };
    assert_handover(&mut watch, &old, change, "2");
}

fn run_client(slurm: &Slurm, program: &str, args: &[&str]) {
    let mut client = Command::new(program);
    stdout(client.env("SLURM_CONF", slurm.configuration()).args(args));
}

#[test]
fn a_user_from_whom_slurm_hides_jobs_is_charged_no_nodes_traffic() {
    let is_prepared = Path::new(TEST_LCTL).exists() && nix::unistd::getuid().is_root();
    let slurm = is_prepared.then(|| Slurm::start("n1"));
    let Some(slurm) = slurm.unwrap_or_else(|| skip("it needs root and `.ci/run setup`")) else {
        return;
    };
    let configuration = slurm.configuration();
    let lines = fs::read_to_string(&configuration).unwrap();
    fs::write(&configuration, lines + "PrivateData=jobs\n").unwrap();
    run_client(&slurm, "scontrol", &["reconfigure"]);
    let servers = Servers::with("");
    servers.put("hosts", "192.0.2.1@tcp n1\n");
    for (file, mode) in [(&configuration, 0o755), (&servers.path("hosts"), 0o777)] {
        fs::set_permissions(file.parent().unwrap(), PermissionsExt::from_mode(mode)).unwrap();
    }
    slurm.submit(&[]);
    let own = slurm
        .submit(&["--uid", TEST_USER, "--chdir", "/"])
        .to_string();
    slurm.wait_until_running(2);

    // By a descriptor, since the user may not be let into the checkout.
    let as_user = format!(r#"exec setpriv --reuid {TEST_USER} /proc/self/fd/9 "$@" 9<"$0""#);
    let lltop = command(&servers, "--by job --scheduler slurm");
    let mut command = Command::new("sh");
    command.args(["-c", &as_user]).arg(lltop.get_program());
    command.args(lltop.get_args()).current_dir("/");
    command.env("LLTOP_CONFIG", "/dev/null");
    let mut watch = Watch::start(command.env("SLURM_CONF", &configuration));
    watch.until(|frame| frame["notices"].to_string().contains("PrivateData"));
    let frame = watch.until_complete();
    assert!(row(frame, &*own).is_null(), "{frame}");
}

#[test]
fn real_slurm_names_a_plain_job_and_an_array() {
    let Some(slurm) = Slurm::start("n1") else {
        return;
    };
    let plain = slurm.submit(&[
        "--job-name",
        "plain|one\n1|1|forged|0|x|RUNNING|n1|x",
        "--account",
        "physics|running|n[1-9]|x\n",
    ]);
    let array = slurm.submit(&["--job-name", "sweep", "--array", "1-2"]);
    slurm.wait_until_running(3);
    // The last task keeps the array's number, and the first gets the next.
    assert_eq!((plain, array), (1, 2));
    // Its state becomes STOPPED, though its batch script runs on.
    run_client(&slurm, "scancel", &["--signal=STOP", "1"]);
    slurm.wait_until_running(2);
    let servers = with_jobs(&["1", "2", "3"]);
    let mut command = command(&servers, "--by job --scheduler slurm");
    let mut watch = Watch::start(
        command
            .env("SLURM_CONF", slurm.configuration())
            .env("SQUEUE_PARTITION", "none"),
    );
    let frame = watch.until(has_names("1"));
    let user = stdout(Command::new("id").arg("-un"));
    assert_eq!(
        row(frame, "1")["names"],
        json!({"user": user.trim(), "account": "physics|running|n[1-9]|x", "nodes": "n1", "job": "plain|one"})
    );
    for (id, alias) in [("3", "2_1"), ("2", "2_2")] {
        assert_eq!(
            (
                &row(frame, id)["names"]["alias"],
                &row(frame, id)["names"]["job"]
            ),
            (&json!(alias), &json!("sweep"))
        );
    }
}

#[test]
fn a_filter_on_what_no_job_id_holds_says_so() {
    let folder = tempfile::tempdir().unwrap();
    let notices = |id: &str| {
        let path = folder.path().join("reading");
        let text = format!(
            "mdt.fs-MDT0000.job_stats=\njob_stats:\n- job_id: {id}\n  snapshot_time: 1800000000\n  \
             open: {{ samples: 5, unit: reqs }}\n"
        );
        std::fs::write(&path, text).unwrap();
        crate::replay(&[path], "--by job --filter user=1000")[0]["notices"].to_string()
    };
    assert!(notices("42").contains("No user was found in job ids such as '42'"));
    assert!(!notices("dd.1001").contains("tell no"));
}

#[test]
fn the_printed_commands_suspend_and_resume_a_real_slurm_job() {
    let Some(slurm) = Slurm::start("n1") else {
        return;
    };
    let job = slurm.submit(&["--exclusive"]).to_string();
    slurm.wait_until_running(1);
    // The job's node writes 1,000 MiB/s and another node 10 MiB/s. Each request waits 50 ms.
    let servers = Servers::with(
        r#"answer() {
            [ "$round" != 0 ] || return 0
            now_ns=$(date +%s%N); n=$((now_ns / 1000000 - born * 10))
            time=$(printf 'snapshot_time %d.%09d secs.nsecs' $((now_ns / 1000000000)) $((now_ns % 1000000000)))
            printf '%s\n' obdfilter.fs-OST0002.exports.192.0.2.1@tcp.stats= "$time" \
                "write_bytes $n samples [bytes] 1048576 1048576 $((n * 1048576))" \
                obdfilter.fs-OST0002.exports.192.0.2.2@tcp.stats= "$time" \
                "write_bytes $((n / 100)) samples [bytes] 1048576 1048576 $((n / 100 * 1048576))" \
                ost.OSS.ost_io.stats= "$time" "req_waittime $n samples [usecs] 1 1 $((n * 50000))"
        }"#,
    );
    servers.put("hosts", "192.0.2.1@tcp n1\n");
    let mut command = command(&servers, "--scheduler slurm");
    let mut watch = Watch::start(command.env("SLURM_CONF", slurm.configuration()));
    let advice = |frame: &Value| frame["findings"][0]["advice"].to_string();
    let advice = advice(watch.until(|frame| advice(frame).contains("suspend")));

    let run = |command: &str| {
        let mut shell = Command::new("sh");
        stdout(
            shell
                .env("SLURM_CONF", slurm.configuration())
                .args(["-c", command]),
        )
    };
    let commands = Vec::from_iter(advice.split('`').skip(1).step_by(2));
    let [show, suspend, resume] = commands[..] else {
        panic!("{advice}")
    };
    assert!(run(show).starts_with(&format!("JobId={job} ")));
    for (command, state) in [(suspend, "SUSPENDED\n"), (resume, "RUNNING\n")] {
        run(command);
        assert_eq!(run("squeue -h -o %T"), state);
    }
}
