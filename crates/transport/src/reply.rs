//! What a script gives back: its output as it comes, then how it ended.

use std::time::Duration;

/// How a script, or one section of it, ended.
#[derive(Debug, Clone, Default, PartialEq, Eq)]
pub struct Reply {
    pub status: i32,
    /// The last 4 KiB of its standard error. Other people's text.
    pub stderr: String,
    /// The last line lacked its newline, so it may be cut short. The sink got it with one added.
    pub unterminated: bool,
    /// The script printed [`crate::script::PAUSE`] and waits for [`crate::Session::send_line`].
    pub paused: bool,
    /// The time that it took, without any wait for a connection slot.
    pub elapsed: Duration,
    /// Who ran which program, where `sudo` ended with status 1.
    pub sudo_attempt: Option<crate::sudo::Attempt>,
    /// The login is root, or sudo was called; see [`Reply::ran_as_root`].
    pub tried_root: bool,
}

impl Reply {
    pub const FIRST_FATAL_STATUS: i32 = 124;

    /// Whether its output may lack its end. From 124 up a status is that of `timeout`, the shell or
    /// a signal. Below, it may be an errno: `lctl` exits with the first that it met, and reads on.
    pub fn was_cut(&self) -> bool {
        self.unterminated || self.status >= Self::FIRST_FATAL_STATUS
    }

    /// The last line of standard error, or else the status.
    pub fn complaint(&self) -> String {
        match self
            .stderr
            .lines()
            .map(str::trim)
            .rfind(|line| !line.is_empty())
        {
            Some(line) => line.chars().take(200).collect(),
            None => format!("exited with {}", self.status),
        }
    }
}

/// Takes a script's output. Whatever came before a [`crate::Fault`] is incomplete.
pub trait Sink {
    /// One or more whole lines, each ending in `\n`.
    fn lines(&mut self, lines: &[u8]);

    fn section_began(&mut self, _name: &str) {}

    /// The section is complete, whatever becomes of the rest of the script.
    fn section_ended(&mut self, _name: &str, _reply: Reply) {}
}

impl<F: FnMut(&[u8])> Sink for F {
    fn lines(&mut self, lines: &[u8]) {
        self(lines);
    }
}

impl Sink for Vec<u8> {
    fn lines(&mut self, lines: &[u8]) {
        self.extend_from_slice(lines);
    }
}

/// A section that ended, with all that it printed.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Section {
    pub name: String,
    pub stdout: Vec<u8>,
    pub reply: Reply,
}

/// A sink that keeps every section in memory.
#[derive(Debug, Default)]
pub struct Sections {
    pub ended: Vec<Section>,
    /// The section that began and did not end: after a time-out, the one that hung.
    pub unfinished: Option<String>,
    stdout: Vec<u8>,
}

impl Sections {
    pub fn get(&self, name: &str) -> Option<&Section> {
        self.ended.iter().find(|section| section.name == name)
    }
}

impl Sink for Sections {
    fn lines(&mut self, lines: &[u8]) {
        self.stdout.extend_from_slice(lines);
    }

    fn section_began(&mut self, name: &str) {
        self.stdout.clear();
        self.unfinished = Some(name.to_owned());
    }

    fn section_ended(&mut self, name: &str, reply: Reply) {
        self.unfinished = None;
        self.ended.push(Section {
            name: name.to_owned(),
            stdout: std::mem::take(&mut self.stdout),
            reply,
        });
    }
}

/// The last bytes of a stream.
#[derive(Debug, Default)]
pub(crate) struct Tail(Vec<u8>);

impl Tail {
    const BYTES: usize = 4096;

    pub fn push(&mut self, bytes: &[u8]) {
        self.0
            .extend_from_slice(&bytes[bytes.len().saturating_sub(Self::BYTES)..]);
        self.0.drain(..self.0.len().saturating_sub(Self::BYTES));
    }

    pub fn take(&mut self) -> String {
        String::from_utf8_lossy(&std::mem::take(&mut self.0))
            .trim()
            .to_owned()
    }
}
