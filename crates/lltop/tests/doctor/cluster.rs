//! Stand-in nodes, and a run of the real binary on them.

use std::fs;
use std::os::unix::fs::symlink;
use std::path::{Path, PathBuf};
use std::process::Command;

use lltop_testkit::run::{labels, list, lltop};
use serde_json::Value;

const PROGRAMS: [&str; 14] = [
    "lctl", "lfs", "lnetctl", "dmesg", "sudo", "id", "cat", "date", "ps", "uname", "modinfo",
    "ethtool", "grubby", "getconf",
];

pub const INSTANCE: &str = "ffff888005b7c000";

pub struct Cluster {
    folder: tempfile::TempDir,
}

pub struct Node(pub PathBuf);

pub struct Run {
    pub code: i32,
    pub stdout: String,
    pub stderr: String,
}

impl Cluster {
    pub fn new() -> Self {
        let folder = tempfile::tempdir().unwrap();
        let root = folder.path();
        let scripts = Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/doctor");

        fs::create_dir(root.join("bin")).unwrap();
        for program in PROGRAMS {
            symlink(scripts.join("program.sh"), root.join("bin").join(program)).unwrap();
        }
        symlink(scripts.join("remote-shell.sh"), root.join("remote-shell")).unwrap();
        fs::write(root.join("config.toml"), "").unwrap();
        Self { folder }
    }

    pub fn path(&self, name: &str) -> PathBuf {
        self.folder.path().join(name)
    }

    pub fn node(&self, name: &str) -> Node {
        let node = Node(self.path("nodes").join(name));
        fs::create_dir_all(&node.0).unwrap();
        node.params("");
        node
    }

    pub fn configure(&self, toml: &str) {
        fs::write(self.path("config.toml"), toml).unwrap();
    }

    pub fn command(&self, words: &str) -> Command {
        let mut command = lltop("doctor --remote-shell");
        command.arg(self.path("remote-shell"));
        command.env("LLTOP_CONFIG", self.path("config.toml"));
        for (flag, value) in [("--wait", "0.01"), ("--timeout", "60")] {
            if !words.contains(flag) {
                command.args([flag, value]);
            }
        }
        command.args(words.split_whitespace());
        command
    }

    pub fn run(&self, words: &str) -> Run {
        Run::of(&mut self.command(words))
    }

    pub fn json(&self, words: &str) -> Run {
        self.run(&format!("--format json {words}"))
    }
}

impl Node {
    pub fn params(&self, text: &str) -> &Self {
        let path = self.0.join("params");
        fs::write(
            &path,
            fs::read_to_string(&path).unwrap_or_default() + text + "\n",
        )
        .unwrap();
        self
    }

    /// `ending` is one of those that `program.sh` knows.
    pub fn file(&self, command: &str, ending: &str, text: &str) -> &Self {
        fs::write(
            self.0
                .join(format!("{}.{ending}", command.replace([' ', '/'], "_"))),
            text,
        )
        .unwrap();
        self
    }

    pub fn answers(&self, command: &str, stdout: &str) -> &Self {
        self.file(command, "out", stdout)
    }

    /// Makes it a client of `fs`.
    pub fn mounts(&self, fs: &str) -> &Self {
        self.params(&format!("llite.{fs}-{INSTANCE}.statahead_max=32"))
    }

    pub fn calls(&self) -> Vec<String> {
        fs::read_to_string(self.0.join("calls"))
            .unwrap_or_default()
            .lines()
            .map(String::from)
            .collect()
    }
}

impl Run {
    pub fn of(command: &mut Command) -> Self {
        let output = command.output().unwrap();
        Self {
            code: output.status.code().unwrap(),
            stdout: String::from_utf8(output.stdout).unwrap(),
            stderr: String::from_utf8(output.stderr).unwrap(),
        }
    }

    pub fn list(&self, key: &str) -> Vec<Value> {
        let document: Value = serde_json::from_str(&self.stdout).expect(&self.stderr);
        list(&document, key).to_vec()
    }

    /// `severity check nodes subject` of each finding, sorted.
    pub fn findings(&self) -> Vec<String> {
        let keys = ["severity", "check", "nodes", "subject"];
        let mut lines = labels(&self.list("findings"), &keys);
        lines.sort();
        lines
    }

    /// The findings that are not `unknown`.
    pub fn alarms(&self) -> Vec<String> {
        self.findings()
            .into_iter()
            .filter(|line| !line.starts_with("unknown"))
            .collect()
    }

    #[track_caller]
    pub fn says(&self, words: &str) -> &Self {
        assert!(
            self.stdout.contains(words),
            "no {words:?} in {}{}",
            self.stdout,
            self.stderr
        );
        self
    }
}

pub const NONE: [&str; 0] = [];
