//! Deletes old recordings. A file is deleted only if both its name and its content show that it is
//! a recording.

use std::fs;
use std::io;
use std::path::Path;
use std::time::SystemTime;

use crate::files;
use crate::options::Options;

/// Deletes the oldest files of `topic`, leaving room for `current` to grow to its full size.
pub fn expire(options: &Options, topic: &str, current: Option<&Path>) -> io::Result<()> {
    if options.keep.is_none() && options.max_bytes.is_none() {
        return Ok(());
    }
    let mut own = Vec::new();
    for entry in fs::read_dir(&options.directory)? {
        let path = entry?.path();
        if files::topic_in_name(&path) == Some(topic)
            && Some(path.as_path()) != current
            && let Ok(metadata) = fs::symlink_metadata(&path)
            && metadata.is_file()
        {
            own.push((metadata.modified()?, path, metadata.len()));
        }
    }
    own.sort();

    let now = SystemTime::now();
    let room = options
        .max_bytes
        .map_or(u64::MAX, |max| max - options.max_file_bytes());
    let mut total: u64 = 0;
    let mut outcome = Ok(());
    for (modified, path, size) in own.into_iter().rev() {
        total = total.saturating_add(size);
        let age = now.duration_since(modified).unwrap_or_default();
        let expired = total > room || options.keep.is_some_and(|keep| age > keep);
        if expired
            && files::starts_as_recording(&path).unwrap_or(false)
            && let Err(error) = fs::remove_file(&path)
            // Another recorder may have deleted it first.
            && error.kind() != io::ErrorKind::NotFound
        {
            outcome = Err(error);
        }
    }
    outcome
}
