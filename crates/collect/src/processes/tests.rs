//! Samples in the kernel's formats, of processes whose behaviour is known.

use lltop_model::process::{Process, ProcessGap};

use super::response::Response;
use super::usage::{NodeProcesses, Scope, processes};

const MOUNT: &str =
    "7/mountinfo:27 1 288:12822 / /mnt/lab\\040fs rw - lustre 192.0.2.10@tcp:/labfs rw\n";
const AS_ROOT: &str = "self/stack:[<0>] proc_pid_stack+0xa4/0x100\n";

/// Process 7 over two seconds, in which it sleeps 2,000 times and writes 8 MiB.
fn node(header: &str, samples: &str, first: &str, last: &str) -> NodeProcesses {
    node_with_children(0, header, samples, first, last)
}

/// The same, and the children that it reaps meanwhile have had so many page `faults`.
fn node_with_children(
    faults: u64,
    header: &str,
    samples: &str,
    first: &str,
    last: &str,
) -> NodeProcesses {
    let counters = |at: u64| {
        format!(
            "uptime:{}.00 0.00\n7/stat:7 (a) b\n7/stat:c) S 1 1 1 0 -1 4194304 0 {} 0 0 0 0 0 0 20 0 1 0 500 0\n\
             7/io:rchar: 10\n7/io:wchar: {}\n7/task/7/status:Uid:\t1001\t0\t0\t0\n\
             7/task/7/status:voluntary_ctxt_switches:\t{}\n",
            100 + 2 * at,
            faults * at,
            at << 23,
            5 + 2000 * at
        )
    };
    let text = format!(
        "Welcome\n=node\nx86_64\n{header}{MOUNT}=first\n{}{first}{samples}=last\n{}{last}=commands\n7/cmdline:find\0.\0\n=end\n",
        counters(0),
        counters(1)
    );
    let mut response = Response::default();
    response.add(text.as_bytes());
    assert!(response.has_counters());
    processes(&response, &"c1".into(), &Scope::default())
}

fn only(node: NodeProcesses) -> Process {
    let [process] = node.processes.try_into().expect("one process");
    process
}

fn samples(lines: &[&str], count: usize) -> String {
    String::from_iter(lines.iter().flat_map(|line| ["7/task/7/", line, "\n"])).repeat(count)
}

#[test]
fn a_storm_without_files_is_found_by_its_stack() {
    let samples = samples(&["wchan:wait_woken", "stack:[ptlrpc]"], 6) + &samples(&["wchan:0"], 4);
    let process = only(node(AS_ROOT, &samples, "", ""));
    let waits = process.waits.unwrap();
    assert_eq!((waits.share, waits.per_s), (0.6, 1000.0));
    assert_eq!(
        (process.uid.as_deref(), process.command.as_deref()),
        (Some("1001"), Some("find ."))
    );
    // Its bytes went elsewhere, since it has no file open on Lustre.
    assert_eq!(
        (process.write_bytes_per_s, process.lustre_bytes_per_s()),
        (Some(4_194_304.0), 0.0)
    );
}

#[test]
fn a_wait_for_a_terminal_or_socket_is_not_a_wait_in_lustre() {
    let reading_stdin = samples(&["wchan:wait_woken", "syscall:0 0x0"], 10);
    for header in [AS_ROOT, ""] {
        assert_eq!(node(header, &reading_stdin, "", "").processes, []);
    }
}

#[test]
fn without_root_the_system_call_decides_and_without_that_the_wait_is_unknown() {
    let found = node(
        "",
        &samples(&["wchan:wait_woken", "syscall:332 0xffffff9c"], 10),
        "",
        "",
    );
    assert_eq!(found.gaps, [ProcessGap::NotRoot]);
    assert_eq!(only(found).waits.map(|it| it.share), Some(1.0));
    let process = only(node("", &samples(&["wchan:wait_woken"], 10), "", ""));
    assert_eq!((process.waits, process.is_active()), (None, false));
}

#[test]
fn a_file_is_on_lustre_by_its_mount_id_and_in_use_by_its_position_or_calls() {
    let links = "7/fd/3:/mnt/lab fs/idle\n7/fd/4:/mnt/lab fs/two\u{1}lines\n7/fd/5:/mnt/lab fs/tmpfs/x\n7/fd/6:/mnt/lab fs/pread\n";
    let info =
        |position: u64| {
            let fds = [(3, 0, 27), (4, position, 27), (5, position, 99), (6, 0, 27)];
            String::from_iter(fds.map(|(fd, at, id)| {
                format!("7/fdinfo/{fd}:pos:\t{at}\n7/fdinfo/{fd}:mnt_id:\t{id}\n")
            }))
        };
    let calls = samples(&["wchan:cl_sync_io_wait", "syscall:17 0x6"], 3);
    let process = only(node(links, &calls, &info(0), &info(4 << 20)));
    let files = Vec::from_iter(
        process
            .files
            .iter()
            .map(|it| (it.path.as_str(), it.use_share)),
    );
    assert_eq!(
        files,
        [
            ("/mnt/lab fs/pread", 1.0),
            ("/mnt/lab fs/two\nlines", 0.5),
            ("/mnt/lab fs/idle", 0.0)
        ]
    );
}

const ONE_FILE: &str = "7/fd/3:/mnt/lab fs/out\n";

fn position(at: u64) -> String {
    format!("7/fdinfo/3:pos:\t{at}\n7/fdinfo/3:mnt_id:\t27\n")
}

#[test]
fn a_log_on_lustre_does_not_make_other_bytes_count() {
    let running = samples(&["wchan:0"], 20);
    let caught_once = samples(&["wchan:cl_sync_io_wait", "syscall:1 0x3"], 1) + &running;
    for samples in [running, caught_once] {
        let process = only(node(ONE_FILE, &samples, &position(0), &position(128)));
        assert_eq!(process.lustre_bytes_per_s(), 64.0);
    }
}

#[test]
fn a_writer_that_reaps_a_child_is_still_at_work() {
    let process = only(node_with_children(
        9,
        ONE_FILE,
        "",
        &position(0),
        &position(6 << 20),
    ));
    assert!(process.is_active() && process.write_bytes_per_s.is_none());
    assert_eq!(process.lustre_bytes_per_s(), f64::from(3 << 20));
}
