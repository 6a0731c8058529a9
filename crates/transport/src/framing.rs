//! Decodes one response from a stream that arrives in chunks of any size. [`crate::script`]
//! describes the format.

use std::time::Instant;

use memchr::{memchr, memmem, memrchr};

use super::fault::Fault;
use super::limits::MAX_LINE_BYTES;
use super::reply::{Reply, Sink};
use crate::reply::Tail;
use crate::script::WHOLE;

/// Finds the markers in a shell's output, and passes the lines between them to a [`Sink`].
pub struct Decoder {
    mark: memmem::Finder<'static>,
    max_bytes: u64,
    bytes: u64,
    /// The start of a line whose end has not arrived yet.
    partial: Vec<u8>,
    requested_at: Instant,
    /// Whether the response has started. Anything before it is a login banner.
    began: bool,
    /// The output passes through a terminal, which turns each `\n` into `\r\n`.
    has_terminal: bool,
    section: Option<(String, Instant)>,
    unterminated: bool,
    /// The exit status. It is set while the standard error is being read.
    status: Option<i32>,
    stderr: Tail,
}

impl Decoder {
    /// Creates a decoder for responses framed by `mark`, of up to `max_bytes` each.
    pub fn new(mark: &str, max_bytes: u64) -> Self {
        Self {
            mark: memmem::Finder::new(mark).into_owned(),
            max_bytes,
            bytes: 0,
            partial: Vec::new(),
            requested_at: Instant::now(),
            began: false,
            has_terminal: false,
            section: None,
            unterminated: false,
            status: None,
            stderr: Tail::default(),
        }
    }

    /// Changes the size limit of a response.
    pub fn set_limit(&mut self, max_bytes: u64) {
        self.max_bytes = max_bytes;
    }

    /// Whether the start of the response has arrived.
    pub fn began(&self) -> bool {
        self.began
    }

    /// Prepares for the next response. A paused script continues without a new `begin` marker.
    pub fn restart(&mut self, paused: bool) {
        self.began = paused;
        self.bytes = 0;
        self.requested_at = Instant::now();
    }

    /// Decodes a chunk, and returns the reply once the response is complete. The shell prints
    /// nothing more until the next request.
    pub fn push<S: Sink + ?Sized>(
        &mut self,
        mut chunk: &[u8],
        sink: &mut S,
    ) -> Result<Option<Reply>, Fault> {
        self.bytes += chunk.len() as u64;
        if self.bytes > self.max_bytes {
            return Err(Fault::ResponseTooLong(self.max_bytes));
        }
        if !self.partial.is_empty() {
            let newline = memchr(b'\n', chunk);
            let (rest_of_line, after) = chunk.split_at(newline.map_or(chunk.len(), |at| at + 1));
            self.partial.extend_from_slice(rest_of_line);
            if self.partial.len() > MAX_LINE_BYTES {
                return Err(Fault::LineTooLong);
            }
            if newline.is_none() {
                return Ok(None);
            }
            let line = std::mem::take(&mut self.partial);
            if let Some(reply) = self.scan(&line, sink) {
                return Ok(Some(reply));
            }
            chunk = after;
        }
        let (lines, rest) = chunk.split_at(memrchr(b'\n', chunk).map_or(0, |at| at + 1));
        let reply = self.scan(lines, sink);
        if reply.is_none() {
            self.partial.extend_from_slice(rest);
        }
        Ok(reply)
    }

    fn scan<S: Sink + ?Sized>(&mut self, mut lines: &[u8], sink: &mut S) -> Option<Reply> {
        let mut from = 0;
        while let Some(found) = self.mark.find(&lines[from..]) {
            let start = from + found;
            from = start + self.mark.needle().len();
            let end = from + memchr(b'\n', &lines[from..])?;
            let Some(marker) = Marker::parse(&lines[from..end]) else {
                continue;
            };
            self.deliver(&lines[..start], sink);
            self.has_terminal = lines[..end].ends_with(b"\r");
            if let Some(reply) = self.handle_marker(marker, sink) {
                return Some(reply);
            }
            (lines, from) = (&lines[end + 1..], 0);
        }
        self.deliver(lines, sink);
        None
    }

    fn deliver<S: Sink + ?Sized>(&mut self, text: &[u8], sink: &mut S) {
        if text.is_empty() || !self.began {
            return;
        }
        if self.status.is_some() {
            return self.stderr.push(text);
        }
        self.unterminated = !text.ends_with(b"\n");
        if !self.has_terminal && !self.unterminated {
            return sink.lines(text);
        }
        let mut cleaned = text.to_vec();
        if self.has_terminal {
            // On a terminal, `lctl` 2.17 prints a colour code directly after each value's last
            // digit.
            let length = crate::saved::drop_terminal_codes(&mut cleaned, &mut false);
            cleaned.truncate(length);
        }
        if self.unterminated {
            cleaned.push(b'\n');
        }
        sink.lines(&cleaned);
    }

    fn handle_marker<S: Sink + ?Sized>(&mut self, marker: Marker, sink: &mut S) -> Option<Reply> {
        match marker {
            Marker::Begin(WHOLE) => self.began = true,
            _ if !self.began => {}
            Marker::Begin(name) => {
                self.unterminated = false;
                self.section = Some((name.to_owned(), Instant::now()));
                sink.section_began(name);
            }
            Marker::Status(status) => self.status = Some(status),
            Marker::Pause => {
                return Some(Reply {
                    paused: true,
                    ..self.reply(0, self.requested_at)
                });
            }
            Marker::End => {
                let status = self.status.take()?;
                match self.section.take() {
                    Some((name, since)) => sink.section_ended(&name, self.reply(status, since)),
                    None => return Some(self.reply(status, self.requested_at)),
                }
            }
        }
        None
    }

    fn reply(&mut self, status: i32, since: Instant) -> Reply {
        let text = self.stderr.take();
        let (stderr, sudo_attempt) = crate::sudo::split_attempt(&text);
        Reply {
            status,
            stderr,
            unterminated: std::mem::take(&mut self.unterminated),
            paused: false,
            elapsed: since.elapsed(),
            sudo_attempt,
            tried_root: text.lines().any(|line| line == crate::sudo::TRIED_ROOT),
        }
    }
}

enum Marker<'a> {
    Begin(&'a str),
    Status(i32),
    Pause,
    End,
}

impl<'a> Marker<'a> {
    fn parse(after_mark: &'a [u8]) -> Option<Self> {
        let words = str::from_utf8(after_mark).ok()?.trim();
        match words.split_once(' ').unwrap_or((words, "")) {
            ("begin", name) => Some(Self::Begin(name)),
            ("status", status) => status.parse().ok().map(Self::Status),
            ("pause", "") => Some(Self::Pause),
            ("end", "") => Some(Self::End),
            _ => None,
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::Sections;

    #[test]
    fn every_chunk_size_gives_the_same_reply_and_only_at_the_end() {
        let plain = "motd M end\nno newlineM begin -\nM begin a\none\nM says\ntwM status 2\noops\nM end\nM status 0\n\nM end\n";
        for stream in [plain.to_owned(), plain.replace('\n', "\r\n")] {
            for size in 1..=stream.len() {
                let (mut decoder, mut sink) = (Decoder::new("M", u64::MAX), Sections::default());
                let mut replies: Vec<_> = stream
                    .as_bytes()
                    .chunks(size)
                    .map(|chunk| decoder.push(chunk, &mut sink).unwrap())
                    .collect();
                assert_eq!(replies.pop().flatten().map(|reply| reply.status), Some(0));
                assert!(replies.iter().all(Option::is_none));
                let section = sink.get("a").unwrap();
                assert_eq!(section.stdout, b"one\nM says\ntw\n");
                assert_eq!(
                    (
                        section.reply.status,
                        &*section.reply.stderr,
                        section.reply.unterminated
                    ),
                    (2, "oops", true)
                );
            }
        }
    }
}
