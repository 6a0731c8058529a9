//! Reads the JSON frames of a running lltop as they arrive.

use std::io::{BufRead, BufReader};
use std::process::{Command, ExitStatus, Stdio};
use std::sync::mpsc::{self, Receiver};
use std::time::Instant;

use serde_json::Value;

use super::daemon::Daemon;
use super::wait::PATIENCE;

/// A running lltop and its output.
pub struct Watch {
    lines: Receiver<String>,
    /// Its process.
    pub lltop: Daemon,
    /// All frames read so far.
    pub frames: Vec<Value>,
}

impl Watch {
    /// Starts `command`, which must include `--format json`.
    pub fn start(command: &mut Command) -> Self {
        let mut lltop = Daemon::start(command.stdout(Stdio::piped()));
        let stdout = BufReader::new(lltop.child.stdout.take().expect("a pipe"));
        let (sender, lines) = mpsc::channel();
        // Read on a separate thread, so that the wait can time out if lltop stops printing.
        std::thread::spawn(move || {
            let mut lines = stdout.lines().map_while(Result::ok);
            lines.try_for_each(|line| sender.send(line))
        });
        let frames = Vec::new();
        Self {
            lines,
            lltop,
            frames,
        }
    }

    /// Reads until a frame satisfies `condition`, and returns that frame.
    #[track_caller]
    pub fn until(&mut self, condition: impl Fn(&Value) -> bool) -> &Value {
        self.until_all(|frames| frames.last().is_some_and(&condition))
    }

    /// Reads until the frames so far satisfy `condition`, and returns the last one.
    #[track_caller]
    pub fn until_all(&mut self, condition: impl Fn(&[Value]) -> bool) -> &Value {
        let deadline = Instant::now() + PATIENCE;
        loop {
            let left = deadline.saturating_duration_since(Instant::now());
            match self.lines.recv_timeout(left) {
                Ok(line) => self.frames.push(line.parse().expect(&line)),
                Err(why) => {
                    let last = self.frames.last().unwrap_or(&Value::Null);
                    panic!("{why}; the last frame is {last}\n{}", self.lltop.log())
                }
            }
            if condition(&self.frames) {
                return &self.frames[self.frames.len() - 1];
            }
        }
    }

    /// Reads until a frame has data from every host.
    #[track_caller]
    pub fn until_complete(&mut self) -> &Value {
        self.until(|frame| frame["complete"] == true)
    }

    /// Stops reading, as `head` does, and waits for lltop to end.
    #[track_caller]
    pub fn close_pipe(mut self) -> ExitStatus {
        drop(self.lines);
        self.lltop.wait()
    }
}
