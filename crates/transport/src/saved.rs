//! Saved text, as people save it: compressed, with a byte order mark, CRLF or colour codes.

use std::fs::File;
use std::io::{self, Cursor, Read};
use std::path::Path;

use encoding_rs_io::DecodeReaderBytesBuilder;
use liblzma::read::XzDecoder;
use memchr::{memchr, memchr2, memrchr2};
use niffler::send::compression::Format;

use crate::MAX_LINE_BYTES;

const BUFFER_BYTES: usize = 128 << 10;
const ESCAPE: u8 = 0x1b;
/// niffler refuses anything shorter than its longest magic number.
const MAGIC_BYTES: usize = 5;

/// Hands out a file in large chunks of whole lines. Errors do not name the file.
pub struct Reader {
    source: Box<dyn Read + Send>,
    buffer: Vec<u8>,
    /// `buffer[start..end]` has been read and not handed out.
    start: usize,
    end: usize,
    after_return: bool,
    finished: bool,
    unterminated: bool,
}

impl Reader {
    /// `-` is standard input.
    pub fn open(path: &Path) -> io::Result<Self> {
        if path == Path::new("-") {
            Self::new(io::stdin())
        } else {
            Self::new(File::open(path)?)
        }
    }

    pub fn new(mut source: impl Read + Send + 'static) -> io::Result<Self> {
        let mut magic = Vec::new();
        source
            .by_ref()
            .take(MAGIC_BYTES as u64)
            .read_to_end(&mut magic)?;
        let bytes: Box<dyn Read + Send> = if magic.len() < MAGIC_BYTES {
            Box::new(Cursor::new(magic))
        } else {
            decompress(Cursor::new(magic).chain(source)).map_err(io::Error::other)?
        };
        let text = DecodeReaderBytesBuilder::new()
            .utf8_passthru(true)
            .strip_bom(true)
            .build(bytes);
        Ok(Self {
            source: Box::new(text),
            buffer: vec![0; BUFFER_BYTES],
            start: 0,
            end: 0,
            after_return: false,
            finished: false,
            unterminated: false,
        })
    }

    /// One or more lines, each ending in `\n`. A last line that had none comes alone, with one
    /// added, and [`Reader::unterminated`] is true from then on.
    pub fn next_lines(&mut self) -> io::Result<Option<&[u8]>> {
        Ok(self.next_chunk()?.map(|(lines, _)| lines))
    }

    /// As [`Reader::next_lines`], and whether they are that last line.
    pub fn next_chunk(&mut self) -> io::Result<Option<(&[u8], bool)>> {
        while !self.finished {
            let length = self.fill()?;
            let lines = &mut self.buffer[..length];
            let mut length = clean(lines, &mut self.after_return);
            if self.finished {
                // A colour code after the last newline is no line.
                self.unterminated = length > 1;
                length = if self.unterminated { length } else { 0 };
            }
            if length > 0 {
                return Ok(Some((&self.buffer[..length], self.unterminated)));
            }
        }
        Ok(None)
    }

    /// Whether the last line lacked its newline, and so may have been cut short.
    pub fn unterminated(&self) -> bool {
        self.unterminated
    }

    /// Reads until the buffer starts with whole lines, and gives their length.
    fn fill(&mut self) -> io::Result<usize> {
        self.buffer.copy_within(self.start..self.end, 0);
        (self.start, self.end) = (0, self.end - self.start);
        loop {
            if self.end == self.buffer.len() {
                if self.end >= MAX_LINE_BYTES {
                    let limit = MAX_LINE_BYTES >> 20;
                    let message =
                        format!("a line is over the limit of {limit} MiB; is this a text file?");
                    return Err(io::Error::new(io::ErrorKind::InvalidData, message));
                }
                self.buffer.resize(self.end * 2, 0);
            }
            let old_end = self.end;
            match self.source.read(&mut self.buffer[old_end..]) {
                Ok(0) => {
                    self.finished = true;
                    self.buffer[old_end] = b'\n';
                    return Ok(old_end + 1);
                }
                Ok(read) => self.end += read,
                Err(error) if error.kind() == io::ErrorKind::Interrupted => continue,
                Err(error) => return Err(error),
            }
            if let Some(at) = memrchr2(b'\n', b'\r', &self.buffer[old_end..self.end]) {
                self.start = old_end + at + 1;
                return Ok(self.start);
            }
        }
    }
}

fn decompress(source: impl Read + Send + 'static) -> Result<Box<dyn Read + Send>, niffler::Error> {
    Ok(match niffler::send::sniff(Box::new(source))? {
        // niffler stops in silence after the first stream of a file that `xz >>` has added to.
        (source, Format::Lzma) => Box::new(XzDecoder::new_multi_decoder(source)),
        (source, _) => niffler::send::get_reader(source)?.0,
    })
}

/// Drops terminal codes and makes every line end one `\n`, in place. Gives the new length.
/// `after_return` carries a CRLF that is split between two chunks.
fn clean(text: &mut [u8], after_return: &mut bool) -> usize {
    let (mut from, mut to) = (0, 0);
    loop {
        if *after_return && text.get(from) == Some(&b'\n') {
            from += 1;
            *after_return = false;
        }
        let plain = memchr2(b'\r', ESCAPE, &text[from..]).unwrap_or(text.len() - from);
        if from != to {
            text.copy_within(from..from + plain, to);
        }
        *after_return &= plain == 0;
        (from, to) = (from + plain, to + plain);
        match text.get(from) {
            None => return to,
            Some(&ESCAPE) => from += escape_length(&text[from..]),
            Some(_) => {
                if !*after_return {
                    text[to] = b'\n';
                    to += 1;
                }
                *after_return = true;
                from += 1;
            }
        }
    }
}

/// The length of the ECMA-48 sequence that starts `text`. Unlike a terminal's parser, this never
/// takes a tab, a line end or a byte of a job id that is not UTF-8.
fn escape_length(text: &[u8]) -> usize {
    let up_to_final = |from: usize, lowest_final: u8| {
        let end = from
            + text[from..]
                .iter()
                .take_while(|byte| (0x20..lowest_final).contains(byte))
                .count();
        end + usize::from(
            text.get(end)
                .is_some_and(|byte| (lowest_final..0x7f).contains(byte)),
        )
    };
    match text.get(1) {
        Some(b'[') => up_to_final(2, 0x40),
        // A window title, as prompts set it: up to BEL, or to the ESC of a terminator.
        Some(b']') => {
            let end = 2 + text[2..].iter().take_while(|&&byte| byte >= 0x20).count();
            end + usize::from(text.get(end) == Some(&0x07))
        }
        _ => up_to_final(1, 0x30),
    }
}

/// Splits the `host: ` of clush and pdsh off a line that has no newline. Many plain lines, such as
/// `job_stats:`, have the same shape: whether a file has prefixes is for the caller to judge.
pub fn split_host_prefix(line: &[u8]) -> Option<(&str, &[u8])> {
    let (word, rest) = match memchr(b' ', line) {
        Some(blank) => (&line[..blank], &line[blank + 1..]),
        None => (line, &line[line.len()..]),
    };
    let host = word.strip_suffix(b":")?;
    let is_host = host.first().is_some_and(u8::is_ascii_alphanumeric)
        && host.iter().all(|&byte| crate::hosts::is_name_byte(byte));
    is_host.then_some((str::from_utf8(host).ok()?, rest))
}

/// Whether a line is one of the rules above and below a heading of `clush -b` or `dshbak`.
pub fn is_rule(line: &[u8]) -> bool {
    let line = line.trim_ascii_end();
    line.len() >= 5 && line.iter().all(|&byte| byte == b'-')
}

/// The node set that a line between two rules names: `oss1`, or `oss[1-3] (3)`.
pub fn heading_hosts(line: &[u8]) -> Option<&str> {
    let line = str::from_utf8(line).ok()?.trim();
    let hosts = match line.split_once(" (") {
        Some((hosts, count)) => count
            .strip_suffix(')')?
            .parse::<u32>()
            .ok()
            .map(|_| hosts)?,
        None => line,
    };
    let is_set = hosts.starts_with(|first: char| first.is_ascii_alphanumeric())
        && hosts
            .bytes()
            .all(|byte| crate::hosts::is_name_byte(byte) || b"[],/".contains(&byte));
    is_set.then_some(hosts)
}

/// Follows the headings of `clush -b` and `dshbak` through a file, a line at a time.
#[derive(Debug, Default)]
pub struct Headings {
    after_rule: bool,
    candidate: Option<String>,
}

impl Headings {
    /// Gives the heading's node set at the rule that closes it.
    pub fn feed(&mut self, line: &[u8]) -> Option<String> {
        if is_rule(line) {
            self.after_rule = self.candidate.is_none();
            return self.candidate.take();
        }
        let after_rule = std::mem::take(&mut self.after_rule);
        self.candidate = after_rule
            .then(|| heading_hosts(line))
            .flatten()
            .map(String::from);
        None
    }
}
