//! The batch table and CSV, on the workload of the Python lltop's own description.

use std::fs;

use lltop_testkit::run::{lltop, refusal, stdout};

use crate::replay_command;

fn printed(flags: &str) -> String {
    let folder = tempfile::tempdir().unwrap();
    let record = |nid: &str, file: &str, time: u64, lines: &[(&str, u64, u64)]| {
        let line = |&(name, count, bytes): &(&str, u64, u64)| match bytes {
            0 => format!("{name} {count} samples [reqs]\n"),
            _ => format!("{name} {count} samples [bytes] 1 {bytes} {bytes}\n"),
        };
        let lines: String = lines.iter().filter(|_| time > 0).map(line).collect();
        format!(
            "obdfilter.fs-OST0000.exports.{nid}.{file}=\nsnapshot_time {}.0 secs.nsecs\n{lines}",
            500 + time
        )
    };
    let readings = [0, 10].map(|time| {
        let busy = [
            ("write_bytes", 900, 1050 << 20),
            ("read_bytes", 400, 200_000_000),
            ("statfs", 141, 0),
            ("sync", 9, 0),
        ];
        let text = [
            record("198.18.0.2@tcp", "stats", time, &busy),
            record(
                "198.18.0.2@tcp",
                "ldlm_stats",
                time,
                &[("ldlm_enqueue", 150, 0), ("ldlm_cancel", 50, 0)],
            ),
            record(
                "198.18.0.14@tcp",
                "stats",
                time,
                &[("statfs", 500, 0), ("open", 20, 0)],
            ),
            record(
                "198.18.0.14@o2ib1",
                "stats",
                time,
                &[("rename", 100, 0), ("samedir_rename", 100, 0)],
            ),
            record("2049@kfi", "stats", time, &[("open", 10, 0)]),
            record(
                "198.18.0.9@tcp",
                "stats",
                time,
                &[("open", 9, 0), ("close", 9, 0)],
            ),
        ];
        let path = folder.path().join(time.to_string());
        fs::write(&path, text.concat()).unwrap();
        path
    });
    stdout(&mut replay_command(&readings, flags))
}

#[test]
fn the_table_by_client_is_the_python_lltops() {
    let expected = "\
Servers: 1 | Max Fetch Time: ? | Interval: 10s | Sort: req
CLIENT_IP          WRITE(MBps)  READ(MBps)   LOCK(ops)              REQ(ops)
198.18.0.2         105.0        19.1         20 (enq:15)            145 (write:90,read:40,statfs:14)
198.18.0.14@tcp    0.0          0.0          -                      52 (statfs:50,open:2)
198.18.0.14@o2ib1  0.0          0.0          -                      10 (rename:10)
2049@kfi           0.0          0.0          -                      1 (open:1)
";
    assert_eq!(printed(""), expected);
    assert_eq!(
        printed("--no-header -n 1 -s lock"),
        format!("{}\n", expected.lines().nth(2).unwrap())
    );
    assert!(printed("--color always").contains("\x1b[92m198.18.0.2\x1b[0m"));
}

#[test]
fn csv_has_unscaled_rates_and_deltas() {
    let text = printed("--format csv -n 1");
    let [heading, values] =
        [0, 1].map(|at| Vec::from_iter(text.lines().nth(at).unwrap().split(',')));
    let value = |name| values[heading.iter().position(|column| *column == name).unwrap()];
    assert_eq!(
        ["client", "read_bytes_per_s", "lock_per_s", "complete"].map(value),
        ["198.18.0.2@tcp", "20000000", "20", "true"]
    );
    assert!(text.ends_with(",1101004800,200000000,1450,200\n"), "{text}");
}

#[test]
fn help_lists_the_abbreviations_and_wrong_command_lines_exit_2() {
    assert!(stdout(&mut lltop("--help")).contains("blc : ldlm_bl_callback"));
    for (line, cause) in [
        ("", "name a mount point"),
        ("/mnt/a /mnt/b", "one mount point"),
        ("-i 0 oss1", "from 1 ms to a century"),
        ("--by colour oss1", "unknown key"),
        ("--filter job oss1", "KEY=GLOB"),
        ("oss[5-1]", "5-1"),
        ("-i 1 demo", "command first"),
    ] {
        assert!(refusal(&mut lltop(line), 2).contains(cause), "{line}");
    }
}
