//! Saved text, as people save it: compressed, with a byte order mark, CRLF or colour codes.

mod clean;
mod labels;

use std::fs::File;
use std::io::{self, Cursor, Read};
use std::path::Path;

use bzip2::read::MultiBzDecoder;
use encoding_rs_io::DecodeReaderBytesBuilder;
use flate2::read::MultiGzDecoder;
use infer::archive;
use liblzma::read::XzDecoder;
use memchr::memrchr2;

use self::clean::clean;
pub(crate) use self::clean::drop_terminal_codes;
pub use self::labels::{Headings, is_rule, split_host_prefix};
use crate::{MAX_LINE_BYTES, memory};

const BUFFER_BYTES: usize = 128 << 10;
/// Enough to recognise each compression format. More would delay the first line of a pipe.
const HEAD_BYTES: u64 = 6;

/// The cause within an [`io::Error`] of a [`Reader`].
#[derive(Debug, thiserror::Error)]
#[error("a line is over the limit of {} MiB; is this a text file?", MAX_LINE_BYTES >> 20)]
pub struct LineTooLong;

/// A whole file of at most `max_bytes`, which is a number of MiB. Errors do not name the file.
pub fn read_text(path: &Path, max_bytes: usize) -> io::Result<String> {
    let mut reader = Reader::open(path)?;
    let mut text = String::new();
    while let Some(lines) = reader.next_lines()? {
        text.push_str(&String::from_utf8_lossy(lines));
        if text.len() > max_bytes {
            let message = format!("it is over the limit of {} MiB", max_bytes >> 20);
            return Err(io::Error::new(io::ErrorKind::FileTooLarge, message));
        }
    }
    Ok(text)
}

/// Hands out a file in large chunks of whole lines. Errors do not name the file.
pub struct Reader {
    source: Box<dyn Read + Send>,
    buffer: Vec<u8>,
    /// `buffer[start..end]` has been read and not handed out.
    start: usize,
    end: usize,
    after_return: bool,
    started: bool,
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

    pub fn new(source: impl Read + Send + 'static) -> io::Result<Self> {
        let text = DecodeReaderBytesBuilder::new()
            .utf8_passthru(true)
            .strip_bom(true)
            .build(decompress(source)?);
        Ok(Self {
            source: Box::new(text),
            buffer: vec![0; BUFFER_BYTES],
            start: 0,
            end: 0,
            after_return: false,
            started: false,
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
            memory::ensure_room_to_grow()?;
            let length = self.fill()?;
            if !std::mem::replace(&mut self.started, true) {
                refuse_other_than_text(&self.buffer[..self.end])?;
            }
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
                    return Err(io::Error::new(io::ErrorKind::InvalidData, LineTooLong));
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

/// Parts of these would pass for text: an archive's files would run together as those of one host.
fn refuse_other_than_text(start: &[u8]) -> io::Result<()> {
    let why = match start {
        _ if archive::is_zip(start) => "it is a zip archive; unpack it first",
        _ if archive::is_tar(start) => "it is a tar archive; unpack it first",
        [1..128, 0, 1..128, 0, 1..128, 0, ..] | [0, 1..128, 0, 1..128, 0, 1..128, ..] => {
            "it is UTF-32, or UTF-16 without a byte order mark; save it as UTF-8"
        }
        _ => return Ok(()),
    };
    Err(io::Error::new(io::ErrorKind::InvalidData, why))
}

/// Each decoder reads every stream of a file that was appended to, and fails on a truncated one.
/// The crates that choose a decoder in one call silently lose data in one of those two cases.
fn decompress(mut source: impl Read + Send + 'static) -> io::Result<Box<dyn Read + Send>> {
    let mut head = Vec::new();
    source.by_ref().take(HEAD_BYTES).read_to_end(&mut head)?;
    let whole = Cursor::new(head.clone()).chain(source);
    Ok(match &head {
        head if archive::is_gz(head) => Box::new(MultiGzDecoder::new(whole)),
        head if archive::is_bz2(head) => Box::new(MultiBzDecoder::new(whole)),
        head if archive::is_xz(head) => Box::new(XzDecoder::new_multi_decoder(whole)),
        head if archive::is_zst(head) => Box::new(zstd::Decoder::new(whole)?),
        _ => Box::new(whole),
    })
}
