//! Runs a program in the background.

use std::process::{Child, Command, ExitStatus};

use nix::sys::signal::Signal;
use tempfile::NamedTempFile;

use super::wait::eventually;
use crate::process;

/// A background process. It is terminated when dropped, so a failing test does not leave it
/// running.
pub struct Daemon {
    pub(crate) child: Child,
    log: NamedTempFile,
}

impl Daemon {
    /// Starts `command`, with its standard error going to a temporary log.
    pub fn start(command: &mut Command) -> Self {
        let log = NamedTempFile::new().expect("a temporary file");
        let stderr = log.reopen().expect("our own file");
        let child = command.stderr(stderr).spawn().expect("a program");
        Self { child, log }
    }

    /// Its process ID.
    pub fn pid(&self) -> u32 {
        self.child.id()
    }

    /// Its standard error so far.
    pub fn log(&self) -> String {
        let bytes = std::fs::read(self.log.path()).expect("our own file");
        String::from_utf8_lossy(&bytes).into_owned()
    }

    /// Waits until the log has a loopback address after `prefix`, and returns that address.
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

    /// Its exit status, or `None` while it is running.
    pub fn status(&mut self) -> Option<ExitStatus> {
        self.child.try_wait().expect("our own child")
    }

    /// Waits for it to exit by itself.
    #[track_caller]
    pub fn wait(&mut self) -> ExitStatus {
        eventually(|| self.status().ok_or_else(|| "it never ended".to_owned()))
    }

    /// Sends `signal` if it is still running, and waits for it to exit.
    pub fn stop(&mut self, signal: Signal) -> ExitStatus {
        if self.status().is_none() {
            process::signal(self.pid(), signal);
        }
        self.child.wait().expect("our own child")
    }

    /// Stops it with SIGTERM.
    pub fn terminate(&mut self) -> ExitStatus {
        self.stop(Signal::SIGTERM)
    }
}

impl Drop for Daemon {
    fn drop(&mut self) {
        self.terminate();
    }
}
