//! Command lines that between them make lltop print every kind of output.

use std::fs;
use std::path::PathBuf;
use std::process::Command;

use lltop_testkit::Programs;
use tempfile::TempDir;

use crate::lltop;

const CLIENT_WITH_CACHE: &str = "\
llite.fs-ffff888000000001.stats=
snapshot_time 1800000000.0 secs.nsecs
open 1 samples [usec] 1 1 1
osc.fs-OST0000-osc-ffff888000000001.stats=
snapshot_time 1800000000.0 secs.nsecs
req_waittime 1 samples [usec] 1 1 1
llite.fs-ffff888000000001.pcc=
/cache:
";

pub struct Samples {
    folder: TempDir,
    programs: Programs,
}

impl Samples {
    pub fn new() -> Self {
        Self {
            folder: TempDir::new().expect("a temporary folder"),
            programs: Programs::default(),
        }
    }

    /// The commands that print `output`, which is named as its schema is. They lack `--format`.
    pub fn commands(&self, output: &str) -> Vec<Command> {
        let lines = match output {
            "load" => return self.load(),
            "why" => vec![
                "demo why --duration 2",
                "demo why --duration 2 --scenario many-faults",
                "demo why --duration 2 --scenario lone-job",
                "demo why --duration 2 --scenario hot-target",
            ],
            "compare" => vec![
                "compare recordings/load-format-1.mcap --from 2026-12-24T03:00:25Z --against 20s",
                "compare recordings/load-format-3.mcap --from 2026-12-31T07:00:50Z --by client,job",
            ],
            "files" => vec![
                "demo files --duration 2",
                "demo files --duration 2 --numeric",
            ],
            "usage" => vec![
                "demo usage --duration 1 --by user,target",
                "usage --replay usage/sick",
                "usage --by group --replay usage/sick",
                "usage --numeric --by project --replay usage/sick",
            ],
            "ps" => vec!["demo ps"],
            "job" => vec![
                "demo job --duration 2",
                "demo job --duration 2 --admin",
                "demo job --duration 2 --admin --scenario slow-target",
                "job 9301 --numeric lab/2.16.1/21-hog-and-victim/01 lab/2.16.1/21-hog-and-victim/02",
                "job 9302 --numeric lab/2.16.1/21-hog-and-victim/01",
            ],
            "doctor" => vec!["demo doctor"],
            "logs" => self.logs(),
            "nodes" => vec![
                "demo nodes -c 3 -i 0.2 --show all -n 40",
                "demo nodes -c 3 -i 0.2 --outliers",
            ],
            "stripe" => self.stripe(),
            "map" => self.map(),
            _ => panic!("docs/schema/{output}.json has no samples"),
        };
        let with_programs = |words| {
            let mut command = lltop(words);
            command.env("PATH", self.programs.path());
            command
        };
        lines.into_iter().map(with_programs).collect()
    }

    fn load(&self) -> Vec<Command> {
        let mut commands = Vec::from_iter(
            [
                "replay --numeric -t 0 readings/2.15.8/00 readings/2.15.8/01",
                "replay --numeric -t 0 readings/2.17.0/00 readings/2.17.0/01",
                "replay --numeric readings/2.17.0/00",
                "replay recordings/load-format-1.mcap --by job,mount",
                "replay recordings/load-format-1.mcap",
                "demo -c 3 -i 0.2 --scenario steady --by job",
                "demo -c 3 -i 0.2 --scenario steady --by client",
                "demo -c 3 -i 0.2 --scenario steady --source clients --by client,mount",
                "demo -c 3 -i 0.2 --scenario steady --source clients --by target",
                "demo -c 2 -i 0.2 --scenario steady --source clients --filter client=n01 --details",
            ]
            .map(lltop),
        );
        for (scenario, seconds, by) in [
            ("failover", &[2, 5, 20, 50][..], "target"),
            ("metadata-storm", &[10, 20], "job"),
            ("no-jobstats", &[10, 20], "server"),
            ("awkward-ids", &[10, 20], "jobid,user,program,fs,op"),
        ] {
            let mut command = lltop("replay --numeric -n 20 --by");
            let readings = seconds.iter().map(|&at| self.reading(scenario, at));
            command.arg(by).args(readings);
            commands.push(command);
        }
        let client = self.folder.path().join("c1");
        fs::write(&client, CLIENT_WITH_CACHE).expect("our own folder");
        let mut command = lltop("replay --numeric --source clients --details");
        command.arg(client);
        commands.push(command);
        commands
    }

    /// What the simulated servers say at a second of a story, which no clock can change.
    fn reading(&self, scenario: &str, second: u32) -> PathBuf {
        let folder = self.folder.path().join(format!("{scenario}-{second}"));
        fs::create_dir_all(&folder).expect("our own folder");
        for host in ["mds1", "mds2", "oss1", "oss2", "oss3", "oss4"] {
            let mut lctl = lltop_testkit::stand_in::lctl(&format!(
                "--scenario {scenario} --epoch 1800000000 --at {second} --host {host} \
                 get_param *.*.exports.*.stats *.*.exports.*.ldlm_stats *.*.exports.*.uuid \
                 *.*.job_stats *.*.recovery_status osd-*.*.kbytes* *.*.*.stats version"
            ));
            let text = lctl.output().expect("lltop").stdout;
            if !text.is_empty() {
                fs::write(folder.join(host), text).expect("our own folder");
            }
        }
        folder
    }

    fn logs(&self) -> Vec<&'static str> {
        self.programs.add(
            "one-node-answers",
            r#"[ "$1" = c1 ] || exit 255; shift; exec sh -c "$*""#,
        );
        self.programs.add("journalctl", "exit 1");
        self.programs.add(
            "dmesg",
            "echo '[  12.500000] LustreError: 1:0:(file.c:1:read()) something else'",
        );
        vec![
            "demo logs",
            "logs --no-sudo --remote-shell one-node-answers --nodes c[1-2]",
        ]
    }

    fn stripe(&self) -> Vec<&'static str> {
        self.programs.add(
            "lfs",
            "case $1 in getstripe) cat layouts/dpfl.txt ;; getdirstripe) cat layouts/dstriped.txt ;; esac",
        );
        vec![
            "stripe --size 1M --count 16 --offset 1K",
            "stripe --size 1T --count 1",
            "stripe --layout layouts/mirror.txt --size 8M --offset 1M",
            "stripe --layout layouts/sel.txt",
            "stripe --layout layouts/dom.txt --size 8M --offset 1",
            "stripe layouts",
        ]
    }

    fn map(&self) -> Vec<&'static str> {
        self.programs.add(
            "lctl",
            "printf '%s\\n' osc.labfs-OST0000-osc-ffff888005b7b000.import= import: \
             '    state: FULL' '    connection:' \
             '       failover_nids: [ 192.0.2.21@tcp, 192.0.2.22@tcp ]' \
             '       current_connection: 192.0.2.21@tcp'",
        );
        self.programs.add(
            "lfs",
            "case $1 in
                getname) echo labfs-ffff888005b7b000 /mnt/labfs ;;
                df) echo 'labfs-OST0000_UUID 100000 30000 70000 30% /mnt/labfs[OST:0]' ;;
            esac",
        );
        vec!["map /mnt/labfs"]
    }
}
