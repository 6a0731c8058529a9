//! A running exporter, and any other server that logs to stderr.

use std::process::{Child, Command, ExitStatus};

use nix::sys::signal::{Signal, kill};
use nix::unistd::Pid;
use tempfile::NamedTempFile;

use crate::{LLTOP, eventually, http};

pub struct Daemon {
    child: Child,
    log: NamedTempFile,
}

impl Daemon {
    pub fn start(command: &mut Command) -> Self {
        let log = NamedTempFile::new().expect("a temporary file");
        let stderr = log.reopen().expect("our own file");
        let child = command.stderr(stderr).spawn().expect("a program");
        Self { child, log }
    }

    pub fn log(&self) -> String {
        std::fs::read_to_string(self.log.path()).expect("our own file")
    }

    /// The loopback address that follows `prefix` in the log.
    pub fn address_after(&self, prefix: &str) -> String {
        eventually(|| {
            let log = self.log();
            let port = log
                .split_once(&format!("{prefix}127.0.0.1:"))
                .and_then(|(_, rest)| rest.split_once(|c: char| !c.is_ascii_digit()));
            port.map(|(port, _)| format!("127.0.0.1:{port}"))
                .ok_or(format!("no address in: {log}"))
        })
    }

    pub fn stop(&mut self) -> ExitStatus {
        if let Ok(None) = self.child.try_wait() {
            let _ = kill(Pid::from_raw(self.child.id() as i32), Signal::SIGTERM);
        }
        self.child.wait().expect("our own child")
    }
}

impl Drop for Daemon {
    fn drop(&mut self) {
        self.stop();
    }
}

pub fn lltop(args: &[&str]) -> Command {
    let mut command = Command::new(LLTOP);
    command.args(args).env("LLTOP_CONFIG", "/dev/null");
    command
}

pub struct Exporter {
    pub daemon: Daemon,
    pub address: String,
}

impl Exporter {
    pub fn start(args: &[&str]) -> Self {
        let daemon = Daemon::start(lltop(args).args(["--listen", "127.0.0.1:0"]));
        let address = daemon.address_after("listening on http://");
        Self { daemon, address }
    }

    /// The first scrape for which `test` holds.
    #[track_caller]
    pub fn scrape_until(&self, test: impl Fn(&str) -> bool) -> String {
        eventually(|| {
            let text = http::get(&self.address, "/metrics", &[]).text();
            if test(&text) { Ok(text) } else { Err(text) }
        })
    }
}

/// The values on the lines that start with `prefix`.
pub fn values(text: &str, prefix: &str) -> Vec<f64> {
    let lines = text.lines().filter(|line| line.starts_with(prefix));
    lines
        .filter_map(|line| line.rsplit(' ').next()?.parse().ok())
        .collect()
}
