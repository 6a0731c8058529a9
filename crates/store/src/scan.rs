//! Finds the frames in a file. It follows each chunk's length to the next [`Seal`], and searches
//! for a seal if the length is damaged.
//!
//! MCAP's own index is not used, because a file that is still growing or was truncated has none.

use std::fs::File;
use std::io;
use std::os::unix::fs::FileExt;
use std::path::Path;

use mcap::records::op;

use crate::header::HEADER;
use crate::limits::MAX_DAMAGED_BYTES;
use crate::seal::{self, PREFIX_BYTES, Seal, take};

/// The size of the index record that follows a chunk with one message.
const MESSAGE_INDEX_BYTES: u64 = 31;
const DATA_END: &[u8] = &[op::DATA_END, 4, 0, 0, 0, 0, 0, 0, 0];
const SEARCH_BYTES: usize = 4 << 10;

pub struct FoundFrame {
    /// Where the frame's chunk starts.
    pub offset: u64,
    pub seal: Seal,
    /// The number of damaged bytes before this frame.
    pub skipped_bytes: u64,
}

/// What follows a file's last frame.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum End {
    Closed,
    /// The file was closed, but this many damaged bytes follow its last valid frame.
    Damaged(u64),
    /// The file is still being written or was truncated. It has this many bytes of an incomplete
    /// frame.
    Open(u64),
}

pub struct Scanner {
    file: File,
    size: u64,
    /// The offset just after the last seal.
    offset: u64,
}

impl Scanner {
    /// Opens a file at an earlier scanner's [`Scanner::offset`], or at 0 to scan all of it.
    pub fn open(path: &Path, offset: u64) -> io::Result<Self> {
        let file = File::open(path)?;
        Ok(Self {
            size: file.metadata()?.len(),
            file,
            offset: offset.max(HEADER.len() as u64),
        })
    }

    pub fn offset(&self) -> u64 {
        self.offset
    }

    pub fn size(&self) -> u64 {
        self.size
    }

    pub fn next_frame(&mut self) -> io::Result<Option<FoundFrame>> {
        let prefix = self.read(self.offset, PREFIX_BYTES)?;
        if prefix == DATA_END && self.is_last_in_data()? {
            return Ok(None);
        }
        let found = match self.follow_length(&prefix)? {
            None => self.search()?,
            found => found,
        };
        Ok(found.map(|(at, seal)| {
            let offset = at.saturating_sub(seal.frame_bytes);
            let skipped_bytes = offset.saturating_sub(self.offset);
            self.offset = at + seal::RECORD_BYTES as u64;
            FoundFrame {
                offset,
                seal,
                skipped_bytes,
            }
        }))
    }

    /// How the file ends. Call this after [`Scanner::next_frame`] has returned `None`.
    pub fn end(&self) -> io::Result<End> {
        let left = self.size.saturating_sub(self.offset);
        Ok(if self.read(self.offset, PREFIX_BYTES)? == DATA_END {
            End::Closed
        } else if let Some(data_end) = self.data_end()? {
            End::Damaged(data_end.saturating_sub(self.offset))
        } else {
            End::Open(left)
        })
    }

    /// The last seal of a closed file, without a scan.
    pub fn last_seal(&self) -> io::Result<Option<Seal>> {
        let at = self.data_end()?;
        match at.and_then(|at| at.checked_sub(seal::RECORD_BYTES as u64)) {
            Some(at) => Ok(Seal::read(&self.read(at, seal::RECORD_BYTES)?)),
            None => Ok(None),
        }
    }

    /// Whether the current offset is the end of the file's frames. It is not if files were joined
    /// with `cat`.
    fn is_last_in_data(&self) -> io::Result<bool> {
        Ok(self.data_end()? == Some(self.offset))
    }

    /// Where the footer says that the frames end.
    fn data_end(&self) -> io::Result<Option<u64>> {
        const FOOTER_BYTES: usize = 20 + mcap::MAGIC.len();
        let footer = self.read(self.size.saturating_sub(FOOTER_BYTES as u64), FOOTER_BYTES)?;
        let summary = footer
            .strip_suffix(mcap::MAGIC)
            .and_then(|mut fields| take(&mut fields).map(u64::from_le_bytes));
        Ok(summary.and_then(|start| start.checked_sub(DATA_END.len() as u64 + 4)))
    }

    fn follow_length(&self, prefix: &[u8]) -> io::Result<Option<(u64, Seal)>> {
        let length = prefix.last_chunk().map_or(0, |&x| u64::from_le_bytes(x));
        let frame_bytes = length.saturating_add(PREFIX_BYTES as u64 + MESSAGE_INDEX_BYTES);
        let at = self.offset.saturating_add(frame_bytes);
        let seal = Seal::read(&self.read(at, seal::RECORD_BYTES)?);
        Ok(seal
            .filter(|seal| seal.frame_bytes == frame_bytes)
            .map(|seal| (at, seal)))
    }

    fn search(&self) -> io::Result<Option<(u64, Seal)>> {
        for start in (self.offset..self.size).step_by(SEARCH_BYTES) {
            if start - self.offset > MAX_DAMAGED_BYTES {
                return Err(io::Error::other(format!(
                    "the rest is left out: no frame follows byte {} within the limit of {} MiB",
                    self.offset,
                    MAX_DAMAGED_BYTES >> 20
                )));
            }
            let window = self.read(start, SEARCH_BYTES + seal::RECORD_BYTES)?;
            if let Some((at, seal)) = Seal::find(&window) {
                return Ok(Some((start + at as u64, seal)));
            }
        }
        Ok(None)
    }

    /// Reads up to `length` bytes, or fewer at the end of the file.
    fn read(&self, offset: u64, length: usize) -> io::Result<Vec<u8>> {
        let left = self.size.saturating_sub(offset);
        let mut bytes = vec![0; left.min(length as u64) as usize];
        self.file.read_exact_at(&mut bytes, offset)?;
        Ok(bytes)
    }
}
