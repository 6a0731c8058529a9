//! The lltop under test.

use std::io::{Read, Write};
use std::net::TcpStream;
use std::path::Path;
use std::process::{Child, ExitStatus};

use lltop_testkit::Programs;
use lltop_testkit::sshd::TEST_USER;
use nix::sys::signal::{Signal, kill};
use nix::unistd::Pid;
use tempfile::NamedTempFile;

use crate::lltop;
use crate::site::SERVERS;

/// How many jobs have series at once.
pub const TOP: usize = 50;

pub struct Daemon {
    child: Child,
    log: NamedTempFile,
}

impl Daemon {
    /// `programs` has its `ssh`.
    pub fn start(programs: &Programs, recording: &Path) -> Self {
        let log = NamedTempFile::new().expect("a temporary file");
        let child = lltop()
            .env("PATH", programs.path())
            .args(["export", "--listen=127.0.0.1:0", &format!("--top={TOP}")])
            .args(["--numeric", "-i0.5", "--timeout=3", "--reduce=always"])
            .args(["--user", TEST_USER, "--rotate=20s", "--record"])
            .arg(recording)
            .args(SERVERS)
            .stderr(log.reopen().expect("our own file"))
            .spawn();
        let child = child.expect("lltop");
        Self { child, log }
    }

    pub fn pid(&self) -> u32 {
        self.child.id()
    }

    pub fn log(&self) -> String {
        std::fs::read_to_string(self.log.path()).expect("our own file")
    }

    /// `None` until it listens, and for a request that took us too long to send.
    pub fn scrape(&mut self) -> Option<String> {
        let ended = self.child.try_wait().expect("our own child");
        assert_eq!(ended, None, "{}", self.log());
        let log = self.log();
        let (address, _) = log.split_once("http://")?.1.split_once("/metrics")?;
        let mut stream = TcpStream::connect(address).expect("a listener");
        stream.write_all(b"GET /metrics HTTP/1.0\r\n\r\n").ok()?;
        let mut reply = String::new();
        stream.read_to_string(&mut reply).ok()?;
        Some(reply.split_once("\r\n\r\n")?.1.to_owned())
    }

    pub fn terminate(&mut self) -> ExitStatus {
        if let Ok(None) = self.child.try_wait() {
            let _ = kill(Pid::from_raw(self.pid().cast_signed()), Signal::SIGTERM);
        }
        self.child.wait().expect("our own child")
    }
}

impl Drop for Daemon {
    fn drop(&mut self) {
        self.terminate();
    }
}
