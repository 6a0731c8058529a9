//! Two stand-in servers. One client writes 100 MiB/s to each, and `oss2` has a fault.

use std::fs;
use std::io::{BufRead, BufReader, Lines};
use std::os::unix::fs::PermissionsExt;
use std::path::PathBuf;
use std::process::{Child, ChildStdout, Command, Stdio};
use std::time::{Duration, Instant, SystemTime};

use serde_json::Value;

use crate::lltop;

const REMOTE_SHELL: &str = r#"#!/bin/sh
folder=$(dirname "$0")
HOST=$1 PATH=$folder:$PATH
export HOST PATH
echo $$ >>"$folder/pids"
[ ! -e "$folder/$HOST.login" ] || . "$folder/$HOST.login"
shift
exec sh -c "$*"
"#;

pub struct Servers {
    folder: tempfile::TempDir,
}

impl Servers {
    /// `fault` is shell text; see `lctl.sh`.
    pub fn with(fault: &str) -> Self {
        let servers = Self {
            folder: tempfile::tempdir().unwrap(),
        };
        let born = SystemTime::UNIX_EPOCH.elapsed().unwrap().as_millis() / 10 - 100_000;
        servers.put("born", &born.to_string());
        servers.put("fault", fault);
        servers.put("lctl", include_str!("lctl.sh"));
        servers.put("sudo", "#!/bin/sh\nshift\nexec \"$@\"\n");
        servers.put("remote-shell", REMOTE_SHELL);
        servers
    }

    pub fn path(&self, name: &str) -> PathBuf {
        self.folder.path().join(name)
    }

    pub fn put(&self, name: &str, text: &str) {
        fs::write(self.path(name), text).unwrap();
        fs::set_permissions(self.path(name), PermissionsExt::from_mode(0o755)).unwrap();
    }

    /// `sh` reads the remote shell, which a thread that forks may still hold open for writing.
    pub fn command(&self, flags: &str) -> Command {
        let mut command = lltop();
        command
            .args(["--format", "json", "-i", "0.4", "--remote-shell"])
            .arg(format!("sh {}", self.path("remote-shell").display()));
        command.args(flags.split_whitespace());
        command
    }

    pub fn watch(&self, flags: &str) -> Watch {
        Watch::start(&mut self.command(&format!("--numeric {flags}")))
    }

    /// The processes that are left in the groups of all remote shells so far.
    pub fn processes(&self) -> usize {
        let groups = fs::read_to_string(self.path("pids")).unwrap();
        let stats = fs::read_dir("/proc")
            .unwrap()
            .filter_map(|entry| fs::read_to_string(entry.ok()?.path().join("stat")).ok());
        let is_ours = |stat: &String| {
            let fields: Vec<_> = stat.rsplit(") ").next().unwrap().split(' ').collect();
            fields[0] != "Z" && groups.lines().any(|group| group == fields[2])
        };
        stats.filter(is_ours).count()
    }
}

/// A running lltop, and the frames that it has printed.
pub struct Watch {
    pub child: Child,
    pub lines: Option<Lines<BufReader<ChildStdout>>>,
    pub frames: Vec<Value>,
}

impl Watch {
    pub fn start(command: &mut Command) -> Self {
        let mut child = command.stdout(Stdio::piped()).spawn().unwrap();
        let lines = Some(BufReader::new(child.stdout.take().unwrap()).lines());
        Self {
            child,
            lines,
            frames: Vec::new(),
        }
    }

    pub fn until(&mut self, is_reached: impl Fn(&Value) -> bool) -> &Value {
        let deadline = Instant::now() + Duration::from_secs(60);
        loop {
            let line = self
                .lines
                .as_mut()
                .unwrap()
                .next()
                .expect("lltop ended")
                .unwrap();
            self.frames.push(serde_json::from_str(&line).unwrap());
            assert!(
                Instant::now() < deadline,
                "never reached; the last frame is {line}"
            );
            if is_reached(&self.frames[self.frames.len() - 1]) {
                return &self.frames[self.frames.len() - 1];
            }
        }
    }

    pub fn signal(&self, name: &str) {
        let line = format!("kill -s {name} {}", self.child.id());
        assert!(
            Command::new("sh")
                .args(["-c", &line])
                .status()
                .unwrap()
                .success()
        );
    }
}

impl Drop for Watch {
    fn drop(&mut self) {
        if matches!(self.child.try_wait(), Ok(None)) {
            self.signal("TERM");
            let _ = self.child.wait();
        }
    }
}
