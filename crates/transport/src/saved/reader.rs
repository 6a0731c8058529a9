//! Decompresses and decodes a file, and splits it into chunks of whole lines.

use std::fs::File;
use std::io::{self, Cursor, Read};
use std::path::Path;

use bzip2::read::MultiBzDecoder;
use encoding_rs_io::DecodeReaderBytesBuilder;
use flate2::read::MultiGzDecoder;
use infer::archive;
use liblzma::read::XzDecoder;
use memchr::memrchr2;

use super::clean::clean;
use crate::limits::MAX_LINE_BYTES;
use crate::memory;

const BUFFER_BYTES: usize = 128 << 10;
/// Enough to recognise each compression format. More would delay the first line of a pipe.
const HEAD_BYTES: u64 = 6;

/// The cause inside the [`io::Error`] that a [`Reader`] returns for a line that is too long.
#[derive(Debug, thiserror::Error)]
#[error("a line is over the limit of {} MiB; is this a text file?", MAX_LINE_BYTES >> 20)]
pub struct LineTooLong;

/// Reads a whole file of up to `max_bytes`, which must be a multiple of 1 MiB. Errors do not
/// include the file's name.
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

/// Reads a file in large chunks of whole, cleaned lines. Errors do not include the file's name.
pub struct Reader {
    source: Box<dyn Read + Send>,
    buffer: Vec<u8>,
    /// `buffer[start..end]` has been read but not yet returned.
    start: usize,
    end: usize,
    after_return: bool,
    started: bool,
    finished: bool,
    unterminated: bool,
}

impl Reader {
    /// Opens a file, or standard input if `path` is `-`.
    pub fn open(path: &Path) -> io::Result<Self> {
        if path == Path::new("-") {
            Self::new(io::stdin())
        } else {
            Self::new(File::open(path)?)
        }
    }

    /// Reads from `source`, and detects its compression and encoding.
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

    /// Returns one or more lines, each ending in `\n`. A final line without a newline is returned
    /// by itself with one added, and [`Reader::unterminated`] is then true.
    pub fn next_lines(&mut self) -> io::Result<Option<&[u8]>> {
        Ok(self.next_chunk()?.map(|(lines, _)| lines))
    }

    /// Like [`Reader::next_lines`], but also returns whether this is a final line that had no
    /// newline.
    pub fn next_chunk(&mut self) -> io::Result<Option<(&[u8], bool)>> {
        while !self.finished {
            memory::ensure_room_to_grow()?;
            let length = self.fill()?;
            if !std::mem::replace(&mut self.started, true) {
                reject_non_text(&self.buffer[..self.end])?;
            }
            let lines = &mut self.buffer[..length];
            let mut length = clean(lines, &mut self.after_return);
            if self.finished {
                // A colour code after the last newline does not count as a line.
                self.unterminated = length > 1;
                length = if self.unterminated { length } else { 0 };
            }
            if length > 0 {
                return Ok(Some((&self.buffer[..length], self.unterminated)));
            }
        }
        Ok(None)
    }

    /// Whether the last line had no newline, and so may be truncated.
    pub fn unterminated(&self) -> bool {
        self.unterminated
    }

    /// Reads until the buffer starts with whole lines, and returns their length.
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

/// Rejects formats that would partly parse as text. For example, all files in an archive would
/// appear to come from one host.
fn reject_non_text(start: &[u8]) -> io::Result<()> {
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
