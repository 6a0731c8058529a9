//! Reads one file of saved text, splits it by host, and applies the limits.

use std::io;
use std::path::Path;

use foldhash::HashSet;
use lltop_model::observation::CollectionEvidence;
use lltop_transport::{MAX_RESPONSE_BYTES, saved};
use memchr::memmem;

use super::error::Error;
use super::hosts::Splitter;
use super::limits::{MAX_HOSTS, MAX_NOISE_BYTES};
use super::series::ReadingPosition;
use crate::counters::Unusable;

/// Whole lines of one host.
pub(crate) struct Piece<'a> {
    /// `None` unless the file names its hosts.
    pub host: Option<&'a str>,
    pub lines: &'a [u8],
    /// The file's last line, which lacked its newline.
    pub is_unterminated: bool,
}

/// `file` is the reading at `place`, or lies in it.
pub(crate) fn read(
    file: &Path,
    place: &ReadingPosition,
    take: impl FnMut(Piece<'_>) -> Result<(), Unusable>,
) -> Result<(), Error> {
    let on_skip = |cause| place.note(CollectionEvidence::FileNotRead { cause });
    read_part(file, place.path(), on_skip, take)
}

/// `file` is `reading`, or lies in it. If it is skipped, `on_skip` gets the reason.
pub(crate) fn read_part(
    file: &Path,
    reading: &Path,
    on_skip: impl FnOnce(String),
    mut take: impl FnMut(Piece<'_>) -> Result<(), Unusable>,
) -> Result<(), Error> {
    let unreadable = |cause| Error::Unreadable(file.to_owned(), cause);
    let skip = |why: Error| {
        on_skip(why.to_string());
        Ok(())
    };
    let mut reader = saved::Reader::open(file).map_err(unreadable)?;
    let mut splitter = Splitter::default();
    let mut hosts = HashSet::<String>::default();
    let (mut bytes, mut noise_bytes, mut is_lustre_text) = (0, 0, false);
    loop {
        // An archive, a log or a core file may lie among a host's files.
        let may_skip = file != reading && !is_lustre_text;
        let (text, is_unterminated) = match reader.next_chunk() {
            Ok(Some(chunk)) => chunk,
            Ok(None) => return Ok(()),
            Err(cause) if cause.kind() == io::ErrorKind::InvalidData && may_skip => {
                return skip(unreadable(cause));
            }
            Err(cause) => return Err(unreadable(cause)),
        };
        splitter.split(text, |host, lines| {
            if let Some(new) = host.filter(|host| !hosts.contains(*host)) {
                if hosts.len() == MAX_HOSTS {
                    return Err(Error::TooManyHosts(file.to_owned()));
                }
                hosts.insert(new.to_owned());
            }
            let piece = Piece {
                host,
                lines,
                is_unterminated,
            };
            take(piece).map_err(|why| Error::Unusable(file.to_owned(), why))
        })?;
        // A banner without its newline hides the first name from the splitter.
        let has_record = || memmem::find(text, b"snapshot_time").is_some();
        is_lustre_text = is_lustre_text || splitter.is_decided() || has_record();
        noise_bytes = match is_lustre_text && (has_record() || memchr::memchr(b'=', text).is_some())
        {
            true => 0,
            false => noise_bytes + text.len() as u64,
        };
        bytes += text.len() as u64;
        if bytes > MAX_RESPONSE_BYTES * hosts.len().max(1) as u64 {
            return Err(Error::TooLong(file.to_owned()));
        }
        match noise_bytes > MAX_NOISE_BYTES {
            true if may_skip => return skip(Error::Noise(file.to_owned())),
            true => return Err(Error::Noise(file.to_owned())),
            false => {}
        }
    }
}
