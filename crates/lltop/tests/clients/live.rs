//! Live reading, of stand-ins for `lctl`, `lfs`, `sudo` and the remote shell.

use std::process::Command;

use lltop_testkit::run::{lltop, refusal, stdout};
use lltop_testkit::sshd::{TEST_LCTL, TEST_USER};
use lltop_testkit::sudoers::Sudoers;
use lltop_testkit::{Programs, lab_capture};

use crate::{MIB, frames, row};

const POD_PATH: &str = "/var/lib/kubelet/pods/5c1e-77/volumes/kubernetes.io~csi/pv/mount";

/// Nodes with two mounts, which write 1 and 2 MiB between any two readings.
fn nodes() -> Programs {
    let programs = Programs::default();
    programs.add(
        "rsh",
        r#"NODE=$1; export NODE; shift; [ "$NODE" != dead ] || exit 255; exec sh -c "$*""#,
    );
    programs.add("sudo", r#"shift; exec "$@""#);
    programs.add(
        "lfs",
        &format!("echo fsx-ffff888000000001 /fsx; echo fsx-ffff888000000002 {POD_PATH}"),
    );
    programs.add(
        "lctl",
        r#"echo >>"$0.$NODE"; n=$(wc -l <"$0.$NODE")
        for mount in 1 2; do
            device=osc.fsx-OST0000-osc-ffff88800000000$mount
            echo "$device.stats="; echo "snapshot_time $(date +%s.%N) secs.nsecs"
            echo "write_bytes $n samples [bytes] 1 1 $((n * mount * 1048576)) 1"
            echo "$device.ost_conn_uuid=192.0.2.21@tcp"
            printf '%s.ost_server_uuid=fsx-OST0000_UUID\t%s\n' "$device" "${STATE:-FULL}"
            echo "llite.fsx-ffff88800000000$mount.pcc="; echo "/cache:"
        done; echo version=2.15.8"#,
    );
    programs
}

fn live(programs: &Programs, words: &str) -> Command {
    let mut command = lltop(&format!("{words} --source clients --numeric -i 0.3 -c 1"));
    command.env("PATH", programs.path());
    command
}

#[test]
fn named_nodes_give_rows_by_mount_and_server_and_a_dead_one_is_missing() {
    let programs = nodes();
    let words = "c[1-2] dead --remote-shell rsh --by mount,server --details";
    let frame = &frames(live(&programs, words).env("STATE", "DISCONN"))[0];
    let (plain, pod) = (row(frame, "mount", "/fsx"), row(frame, "mount", POD_PATH));
    let written = |row: &serde_json::Value| row["delta"]["write_bytes"].as_u64().unwrap();
    let requests = plain["delta"]["req"].as_u64().unwrap();
    assert!(requests >= 2);
    assert_eq!(
        [written(plain), written(pod)],
        [requests * MIB, requests * 2 * MIB]
    );
    assert_eq!(pod["names"]["mount"], "5c1e-77");
    assert_eq!(pod["key"]["server"], "192.0.2.21");
    assert_eq!(frame["servers"][2]["name"], "dead");
    assert_eq!(frame["servers"][2]["state"], "missing");
    assert_eq!(frame["complete"], false);
    assert_eq!(frame["mounts"][0]["pcc"]["paths"][0], "/cache");
    assert!(
        frame["notices"]
            .to_string()
            .contains("c[1-2]: not connected to fsx-OST0000")
    );
}

#[test]
fn a_pod_is_named_from_the_kubelets_directories_with_root_if_need_be() {
    let programs = nodes();
    programs.add("id", "echo 1000");
    programs.add("sudo", r#"shift; AS_ROOT=1 exec "$@""#);
    programs.add("ls", r#"[ -n "$AS_ROOT" ] || { echo 'Permission denied' >&2; exit 2; }; echo web_api_77; echo ml_train-0_5c1e-77"#);
    let by = |words: &str| {
        frames(&mut live(
            &programs,
            &format!("c1 --remote-shell rsh {words}"),
        ))
        .remove(0)
    };
    let frame = by("--by namespace,pod");
    let pod = row(&frame, "pod", "ml/train-0");
    assert_eq!(pod["key"]["namespace"], "ml");
    assert_eq!(
        pod["delta"]["write_bytes"].as_u64(),
        pod["delta"]["req"].as_u64().map(|it| it * 2 * MIB)
    );
    assert_eq!(frame["rows"].as_array().unwrap().len(), 2);
    let filtered = by("--by mount --filter pod=train-0");
    assert_eq!(filtered["rows"][0]["key"]["mount"], POD_PATH);
    assert_eq!(filtered["rows"].as_array().unwrap().len(), 1);
    programs.add("sudo", r#"shift; exec "$@""#);
    assert!(row(&by("--by pod,namespace"), "pod", "5c1e-77")["key"]["namespace"].is_null());
}

#[test]
fn an_answer_that_is_held_up_on_its_way_is_timed_by_the_nodes_clock() {
    let programs = nodes();
    programs.add(
        "slow-rsh",
        r#"rsh "$@" | while IFS= read -r line; do
            case $line in *"begin counters") answers=$((answers + 1))
                [ "$answers" != 2 ] || sleep 2
            esac
            printf '%s\n' "$line"
        done"#,
    );
    programs.add("date", r#"command -p date "$@" | tee -a "$0.log""#);
    let frame = &frames(&mut live(&programs, "c1 --remote-shell slow-rsh"))[0];
    let log = std::fs::read_to_string(programs.file("date.log")).unwrap();
    let times = Vec::from_iter(log.lines().map(|time| time.parse::<f64>().unwrap()));
    let span_s = frame["span_s"].as_f64().unwrap();
    let is_true = |mount: usize| (times[2 + mount] - times[mount] - span_s).abs() < 0.002;
    assert!(is_true(0) || is_true(1), "{span_s} of {times:?}");
}

#[test]
fn this_machine_is_the_default_and_a_getname_that_hangs_costs_only_the_paths() {
    let programs = nodes();
    programs.add("lfs", r#"echo >>"$0.runs"; exec sleep 600"#);
    let frame = &frames(&mut live(&programs, "--by mount"))[0];
    assert!(row(frame, "mount", "fsx-ffff888000000002")["delta"]["write_bytes"].as_u64() > Some(0));
    let runs = std::fs::read(programs.folder().join("lfs.runs")).unwrap_or_default();
    assert!(runs.len() <= 1);
}

#[test]
fn the_configurations_clients_are_read_without_a_lasting_shell_too() {
    let programs = nodes();
    let config = programs.folder().join("config.toml");
    std::fs::write(&config, "clients = 'c[4-5]'\nremote_shell = 'rsh'\n").unwrap();
    let frame = &frames(live(&programs, "--no-persist").env("LLTOP_CONFIG", config))[0];
    let delta = &row(frame, "client", "c5")["delta"];
    assert_eq!(
        delta["write_bytes"],
        delta["req"].as_u64().unwrap() / 2 * 3 * MIB
    );
}

#[test]
fn without_root_it_says_so() {
    for version in ["2.15.8", "2.17.0"] {
        let Some(lab) = lab_capture(&format!("{version}/12-client-healthy/02/c1")) else {
            return;
        };
        let programs = nodes();
        programs.add(
            "lctl",
            r#"cd "$LAB" && cat ./*_stats.txt conn_uuid.txt; exit 2"#,
        );
        programs.add("id", "echo 1000");
        let said = refusal(live(&programs, "--no-sudo").env("LAB", lab), 1);
        assert!(said.contains("need root"), "{said}");
    }
}

#[test]
fn servers_that_refuse_ssh_lead_to_this_source() {
    let Some(lab) = lab_capture("2.15.8/12-client-healthy/01/c1") else {
        return;
    };
    let programs = Programs::lab_client(&lab);
    programs.add("rsh", "echo 'ssh: Connection refused' >&2; exit 255");
    let mut command = lltop("/mnt/labfs --remote-shell rsh --numeric -c 1");
    let said = refusal(command.env("PATH", programs.path()), 1);
    assert!(said.contains("lltop --source clients /mnt/labfs"), "{said}");
}

#[test]
fn the_printed_rule_allows_what_is_run_and_no_more() {
    let programs = nodes();
    programs.add("lctl", r#"printf '%s\n' "$@" >"$0.arguments""#);
    refusal(&mut live(&programs, "c1 --remote-shell rsh"), 1);
    let arguments = std::fs::read_to_string(programs.folder().join("lctl.arguments")).unwrap();
    let described = stdout(&mut lltop(&format!(
        "--source clients c1 --dry-run -l {TEST_USER}"
    )));
    let rule = described
        .lines()
        .filter(|line| line.starts_with(TEST_USER))
        .map(|line| format!("{line}\n"))
        .collect::<String>()
        .replace("/usr/sbin/lctl", TEST_LCTL);
    let Some(sudoers) = Sudoers::check(&rule) else {
        return;
    };
    assert!(sudoers.allows(TEST_LCTL, &Vec::from_iter(arguments.lines())));
    assert!(!sudoers.allows(TEST_LCTL, &["set_param", "osc.*.stats=0"]));
}

#[test]
fn a_client_under_several_names_counts_once_even_without_start_times() {
    let programs = nodes();
    programs.add(
        "lctl",
        r#"case $NODE in c2) uuid=two ;; *) uuid=one ;; esac
        [ "$2" != 'llite.*.uuid' ] || { echo "llite.fsx-ffff888000000001.uuid=$uuid"; exit; }
        echo >>"$0.$NODE"; n=$(wc -l <"$0.$NODE")
        echo osc.fsx-OST0000-osc-ffff888000000001.stats=
        echo "snapshot_time $(date +%s.%N) secs.nsecs"
        echo "write_bytes $n samples [bytes] 1 1 $((n * 1048576)) 1"; echo version=2.12.9"#,
    );
    let words = "c1 c2 root@c1 c1.example.org 192.0.2.1 localhost --remote-shell rsh";
    let frame = &frames(&mut live(&programs, words))[0];
    let rows = frame["rows"].as_array().unwrap().iter();
    let mut clients = Vec::from_iter(rows.map(|row| row["key"]["client"].as_str().unwrap()));
    clients.sort_unstable();
    assert_eq!(clients, ["c1", "c2"]);
}
