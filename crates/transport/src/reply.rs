//! The results of a script: its streamed output, and how it ended.

use std::time::Duration;

/// How a script, or one section of it, ended.
#[derive(Debug, Clone, Default, PartialEq, Eq)]
pub struct Reply {
    /// The exit status.
    pub status: i32,
    /// The last 4 KiB of its standard error. This is untrusted text.
    pub stderr: String,
    /// The last line had no newline, so it may be truncated. The sink received it with a newline
    /// added.
    pub unterminated: bool,
    /// The script printed [`crate::script::PAUSE`] and is waiting for
    /// [`crate::Session::send_line`].
    pub paused: bool,
    /// How long it ran, not counting any wait for a connection slot.
    pub elapsed: Duration,
    /// The user and the program, if `sudo` exited with status 1.
    pub sudo_attempt: Option<Attempt>,
    /// The login user is root, or sudo was called. See [`Reply::ran_as_root`].
    pub tried_root: bool,
}

/// A command that sudo may have refused, with the details that a sudoers rule needs.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Attempt {
    /// The login user's name on the host.
    pub user: String,
    /// The program's full path on the host.
    pub path: String,
}

impl Reply {
    /// Exit statuses from this one up come from `timeout`, the shell or a signal. Lower ones may be
    /// an errno: `lctl` continues after an error, and exits with the first one that it met.
    pub const FIRST_FATAL_STATUS: i32 = 124;

    /// Whether the output may be truncated.
    pub fn was_cut(&self) -> bool {
        self.unterminated || self.status >= Self::FIRST_FATAL_STATUS
    }

    /// A one-line error message: the last line of standard error, or else the exit status.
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

/// Receives a script's output as it arrives. If the script ends in a [`crate::Fault`], the output
/// received so far is incomplete.
pub trait Sink {
    /// Receives one or more whole lines, each ending in `\n`.
    fn lines(&mut self, lines: &[u8]);

    /// Called when a section starts. The following lines belong to it.
    fn section_began(&mut self, _name: &str) {}

    /// Called when a section is complete. It stays valid even if the rest of the script fails.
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

/// A complete section and its output.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Section {
    /// The name given to [`Script::section`](crate::Script::section).
    pub name: String,
    /// Its standard output.
    pub stdout: Vec<u8>,
    /// Its exit status and standard error.
    pub reply: Reply,
}

/// A sink that keeps every section in memory.
#[derive(Debug, Default)]
pub struct Sections {
    /// The complete sections, in order.
    pub ended: Vec<Section>,
    /// The section that started but did not end. After a timeout, this is the one that hung.
    pub unfinished: Option<String>,
    stdout: Vec<u8>,
}

impl Sections {
    /// Looks up a complete section by name.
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
