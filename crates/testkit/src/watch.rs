//! A running lltop whose JSON is read as it comes.

use std::io::{BufRead, BufReader};
use std::process::{Command, ExitStatus, Stdio};
use std::sync::mpsc::{self, Receiver};
use std::time::Instant;

use serde_json::Value;

use crate::{Daemon, PATIENCE};

pub struct Watch {
    lines: Receiver<String>,
    pub lltop: Daemon,
    /// All that have been waited for or passed over.
    pub frames: Vec<Value>,
}

impl Watch {
    /// `command` has `--format json`.
    pub fn start(command: &mut Command) -> Self {
        let mut lltop = Daemon::start(command.stdout(Stdio::piped()));
        let stdout = BufReader::new(lltop.child.stdout.take().expect("a pipe"));
        let (sender, lines) = mpsc::channel();
        // On a thread, so that waiting for an lltop that falls silent can time out.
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

    /// The next frame for which `holds` does.
    #[track_caller]
    pub fn until(&mut self, holds: impl Fn(&Value) -> bool) -> &Value {
        self.until_all(|frames| frames.last().is_some_and(&holds))
    }

    /// The next frame with which `holds` does for all so far.
    #[track_caller]
    pub fn until_all(&mut self, holds: impl Fn(&[Value]) -> bool) -> &Value {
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
            if holds(&self.frames) {
                return &self.frames[self.frames.len() - 1];
            }
        }
    }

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
