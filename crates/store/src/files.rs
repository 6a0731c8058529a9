//! Which files are recordings, and what the recorder calls its own.

use std::collections::BTreeSet;
use std::fs::{self, File};
use std::io::{self, Read};
use std::path::{Path, PathBuf};

use jiff::Timestamp;

use crate::scan::Scanner;

pub const PROFILE: &str = "lltop-recording";
pub const LIBRARY: &str = "lltop";
/// MCAP's magic and its header record: how every recording starts.
pub const HEADER: &[u8] =
    b"\x89MCAP0\r\n\x01\x1c\0\0\0\0\0\0\0\x0f\0\0\0lltop-recording\x05\0\0\0lltop";

pub fn name(topic: &str, time: Timestamp, run: u64, number: u32) -> String {
    let time = time.strftime("%Y%m%dT%H%M%SZ");
    format!("lltop-{topic}-{time}-{:08x}-{number}.mcap", run as u32)
}

/// The topic in a name that [`name`] could have given.
pub fn topic_in_name(path: &Path) -> Option<&str> {
    let stem = path.file_name()?.to_str()?.strip_suffix(".mcap")?;
    let ["lltop", topic, time, run, number] = stem.split('-').collect::<Vec<_>>()[..] else {
        return None;
    };
    let fits = time.len() == 16 && u32::from_str_radix(run, 16).is_ok();
    (fits && number.parse::<u32>().is_ok()).then_some(topic)
}

/// Whether the content is a recording's, allowing for one damaged byte or an early cut.
pub fn starts_as_recording(path: &Path) -> io::Result<bool> {
    let mut start = Vec::new();
    File::open(path)?
        .take(HEADER.len() as u64)
        .read_to_end(&mut start)?;
    let wrong = start.iter().zip(HEADER).filter(|(a, b)| a != b).count();
    Ok(match start.len() {
        0 => topic_in_name(path).is_some(),
        length => wrong <= usize::from(length == HEADER.len()),
    })
}

/// The command that restores a recording which was compressed as a whole, as by logrotate.
pub fn unpacker(path: &Path) -> Option<&'static str> {
    match path.file_name()?.to_str()?.rsplit_once(".mcap.")?.1 {
        "gz" => Some("gunzip"),
        "bz2" => Some("bunzip2"),
        "xz" => Some("unxz"),
        "zst" => Some("unzstd"),
        _ => None,
    }
}

/// The name speaks for a file whose start is destroyed or may not be read, so that it is reported.
fn is_recording_file(path: &Path) -> bool {
    // Reading the start of a pipe would take it away from whoever reads it as text.
    let is_named = topic_in_name(path).is_some() || unpacker(path).is_some();
    path.is_file() && (is_named || starts_as_recording(path).unwrap_or(false))
}

/// The recordings at `path`, a file or a directory, less those that are `known`.
pub fn find(path: &Path, known: impl Fn(&Path) -> bool) -> io::Result<Vec<PathBuf>> {
    let mut paths = if fs::metadata(path)?.is_dir() {
        let entries = fs::read_dir(path)?.map(|entry| Ok(entry?.path()));
        entries.collect::<io::Result<_>>()?
    } else {
        vec![path.to_owned()]
    };
    paths.retain(|path| !known(path) && is_recording_file(path));
    paths.sort();
    Ok(paths)
}

/// Whether `path` is a recording, or a directory that holds one.
pub fn is_recording(path: &Path) -> bool {
    find(path, |_| false).is_ok_and(|found| !found.is_empty())
}

/// The [`crate::Subject::TOPIC`]s of the recordings at `paths`.
pub fn topics(paths: &[PathBuf]) -> BTreeSet<String> {
    let files = paths.iter().flat_map(|path| find(path, |_| false));
    files
        .flatten()
        .filter_map(|path| Some(Scanner::open(&path, 0).ok()?.next_frame().ok()??.seal.topic))
        .collect()
}
