//! A private log file of bounded size.
//!
//! A thread of its own writes it, because the file may be on the file system that hangs.

use std::fs::{self, File};
use std::io::{self, IsTerminal, Write};
use std::os::unix::fs::{MetadataExt, OpenOptionsExt};
use std::path::{Path, PathBuf};
use std::sync::atomic::{AtomicU64, Ordering};
use std::sync::mpsc::{self, Receiver, Sender, SyncSender};
use std::time::Duration;

use anyhow::{Context, bail, ensure};

/// At this size the file is renamed to `PATH.1`, and a new one is started.
const MAX_BYTES: u64 = 16 << 20;
const MAX_QUEUED_LINES: usize = 8192;
const FLUSH_TIMEOUT: Duration = Duration::from_secs(2);

/// An open log, and the queue to the thread that writes it.
pub struct LogFile {
    path: PathBuf,
    queue: SyncSender<WriterTask>,
    dropped_lines: AtomicU64,
}

enum WriterTask {
    Append(String),
    /// Report the last error, if there was one.
    Flush(Sender<Option<io::Error>>),
}

impl LogFile {
    /// Opens the file for appending. With a screen, a terminal is refused.
    pub fn open(path: PathBuf, has_screen: bool) -> anyhow::Result<Self> {
        let file = open(&path).with_context(|| {
            format!(
                "cannot write the log to {} (use --log-file to choose another path)",
                path.display()
            )
        })?;
        ensure!(
            !(has_screen && file.is_terminal()),
            "--log-file {} is a terminal, so the log would draw over the screen; name a file, or add --batch",
            path.display()
        );
        let (queue, tasks) = mpsc::sync_channel(MAX_QUEUED_LINES);
        let (thread, thread_path) = (std::thread::Builder::new(), path.clone());
        thread
            .name("log".into())
            .spawn(move || write_all(file, &thread_path, tasks))?;
        Ok(Self {
            path,
            queue,
            dropped_lines: AtomicU64::new(0),
        })
    }

    pub fn path(&self) -> &Path {
        &self.path
    }

    /// Never waits. A line that finds the queue full is dropped and counted.
    pub fn append(&self, line: String) {
        if self.queue.try_send(WriterTask::Append(line)).is_err() {
            self.dropped_lines.fetch_add(1, Ordering::Relaxed);
        }
    }

    /// Waits briefly for the queued lines. It fails if any line of the run is missing.
    pub fn flush(&self) -> anyhow::Result<()> {
        let (sender, outcome) = mpsc::channel();
        let _ = self.queue.try_send(WriterTask::Flush(sender));
        match (
            outcome.recv_timeout(FLUSH_TIMEOUT),
            self.dropped_lines.load(Ordering::Relaxed),
        ) {
            (Ok(Some(error)), _) => Err(error.into()),
            (Ok(None), 0) => Ok(()),
            (Ok(None), lines) => bail!("{lines} lines were dropped because the disk was too slow"),
            (Err(_), _) => bail!("the disk is too slow or does not respond"),
        }
    }
}

fn open(path: &Path) -> io::Result<File> {
    File::options()
        .append(true)
        .create(true)
        .mode(0o600)
        .open(path)
}

fn write_all(mut file: File, path: &Path, tasks: Receiver<WriterTask>) {
    let mut last_error = None;
    for task in tasks {
        match task {
            WriterTask::Append(line) => {
                let written =
                    rotate(&mut file, path).and_then(|()| file.write_all(line.as_bytes()));
                last_error = written.err().or(last_error);
            }
            WriterTask::Flush(sender) => _ = sender.send(last_error.take()),
        }
    }
}

/// Starts a new file if this one is full.
fn rotate(file: &mut File, path: &Path) -> io::Result<()> {
    let current = file.metadata()?;
    if current.len() < MAX_BYTES {
        return Ok(());
    }
    // Another lltop may have renamed it already, and a link such as /dev/stderr must stay.
    if path
        .symlink_metadata()
        .is_ok_and(|named| named.is_file() && named.ino() == current.ino())
    {
        let mut older = path.as_os_str().to_owned();
        older.push(".1");
        fs::rename(path, older)?;
    }
    *file = open(path)?;
    Ok(())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn two_runs_that_share_a_full_file_rotate_it_once() {
        let directory = tempfile::tempdir().unwrap();
        let path = directory.path().join("lltop.log");
        File::create(&path).unwrap().set_len(MAX_BYTES).unwrap();
        let runs = ["first\n", "second\n"].map(|line| (LogFile::open(path.clone(), false), line));
        for (log, line) in runs {
            let log = log.unwrap();
            log.append(line.to_owned());
            log.flush().unwrap();
        }
        assert_eq!(fs::read_to_string(&path).unwrap(), "first\nsecond\n");
        assert_eq!(path.metadata().unwrap().mode() & 0o777, 0o600);
        let older = directory.path().join("lltop.log.1");
        assert_eq!(older.metadata().unwrap().len(), MAX_BYTES);
    }
}
