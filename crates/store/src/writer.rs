//! Appends frames to files. It starts a new file at each rotation and after each failure, and never
//! reopens a file for writing.

use std::collections::BTreeMap;
use std::fs::{self, DirBuilder, File, Permissions};
use std::io::{self, BufWriter, Seek};
use std::marker::PhantomData;
use std::os::unix::fs::{DirBuilderExt, MetadataExt, OpenOptionsExt, PermissionsExt};
use std::path::{Path, PathBuf};

use jiff::Timestamp;
use mcap::records::MessageHeader;
use mcap::{Compression, McapError, WriteOptions};

use super::frame_error::FrameError;
use super::subject::Subject;
use crate::limits::MAX_FRAME_BYTES;
use crate::options::Options;
use crate::seal::{self, Seal};
use crate::space::Budget;
use crate::{census, chunk, files, header, retention};

/// Recordings contain user and job names, so they are not world-readable.
const FILE_MODE: u32 = 0o640;
/// Limits the index that MCAP's writer keeps in memory for the open file.
const MAX_FRAMES_IN_FILE: u32 = 20_000;
/// The disk space to reserve for that index, which is written when the file is closed.
const SUMMARY_BYTES_PER_FRAME: u64 = 100;

/// Writes frames to disk, and blocks while it does. A live view should use a [`crate::Recorder`]
/// instead.
pub struct Writer<F> {
    options: Options,
    budget: Budget,
    run: u64,
    files_started: u32,
    open: Option<OpenFile>,
    expiry_due: bool,
    subject: PhantomData<fn(&F)>,
}

impl<F: Subject> Writer<F> {
    /// Creates a writer. No file is opened until the first frame.
    pub fn new(options: Options) -> Self {
        Self {
            budget: Budget::new(options.daily_bytes),
            options,
            run: fastrand::u64(..),
            files_started: 0,
            open: None,
            expiry_due: true,
            subject: PhantomData,
        }
    }

    /// Appends a frame. `sequence` must increase with each frame, and readers report skipped
    /// numbers as lost frames. After an error the frame is lost, and the next one starts a new
    /// file.
    pub fn write(&mut self, sequence: u32, frame: &F) -> io::Result<()> {
        let mark = frame.mark();
        let mut payload = vec![F::VERSION];
        let body = frame.encode_within(self.budget.allow(&mark));
        payload.extend(body.map_err(io::Error::other)?);
        if payload.len() > MAX_FRAME_BYTES - (256 << 10) {
            return Err(io::Error::other(FrameError::TooLarge));
        }
        census::check(&payload[1..]).map_err(io::Error::other)?;
        self.check_space(payload.len())?;
        let time = mark.time.unwrap_or_else(Timestamp::now);
        let seal = Seal {
            version: F::VERSION,
            topic: F::TOPIC.to_owned(),
            run: self.run,
            sequence,
            frame_bytes: 0,
            time,
            mark,
        };
        let mut file = match self.open.take() {
            Some(file) if file.can_append(time, &self.options) => file,
            // Dropping the old file closes it. Its frames stay readable even if that fails.
            _ => self.start_file(time)?,
        };
        match file.append(seal, &payload) {
            Ok(bytes) => {
                self.budget.spend(bytes);
                self.open = Some(file);
            }
            Err(error) => {
                file.abandon();
                return Err(to_io(error));
            }
        }
        Ok(())
    }

    fn check_space(&mut self, payload_bytes: usize) -> io::Result<()> {
        create_directory(&self.options.directory)?;
        let Some(space) = (self.options.disk_space)(&self.options.directory) else {
            return Ok(());
        };
        let frames = self.open.as_ref().map_or(0, |open| open.frames);
        let checked =
            space.check(payload_bytes as u64 + u64::from(frames) * SUMMARY_BYTES_PER_FRAME);
        // No new file is started while the disk is full, but old files must still expire.
        self.expiry_due |= checked.is_err();
        checked
    }

    /// Waits until everything written so far would survive a power failure.
    pub fn sync(&mut self) -> io::Result<()> {
        let synced = self.open.as_ref().map(|open| open.file.sync_data());
        if let Some(Err(error)) = synced {
            self.open.take().into_iter().for_each(OpenFile::abandon);
            return Err(error);
        }
        Ok(())
    }

    /// Deletes expired files, if a new file was started since this last succeeded. While roll-ups
    /// are being made, that is left to a later call.
    pub fn expire(&mut self) -> io::Result<()> {
        if self.expiry_due && !self.options.waits_for_rollups() {
            let current = self.open.as_ref().map(|open| open.path.as_path());
            retention::expire(&self.options, F::TOPIC, current)?;
            self.expiry_due = false;
        }
        Ok(())
    }

    /// Whether files may have expired that wait for their roll-ups.
    pub(crate) fn is_expiry_held(&self) -> bool {
        let has_limit = self.options.keep.is_some() || self.options.max_bytes.is_some();
        self.expiry_due && has_limit && self.options.waits_for_rollups()
    }

    /// Writes MCAP's summary and closes the current file.
    pub fn close(&mut self) -> io::Result<()> {
        let Some(mut open) = self.open.take() else {
            return Ok(());
        };
        open.mcap.finish().map_err(to_io)?;
        io::Write::flush(&mut open.mcap.into_inner())?;
        open.file.sync_data()
    }

    fn start_file(&mut self, time: Timestamp) -> io::Result<OpenFile> {
        self.expiry_due = true;
        self.files_started = self.files_started.wrapping_add(1);
        let directory = &self.options.directory;
        let path = directory.join(files::name(F::TOPIC, time, self.run, self.files_started));
        let file = File::options()
            .write(true)
            .create_new(true)
            .mode(FILE_MODE)
            .open(&path)?;
        // The umask may have removed the group's permission. Errors are ignored, because some file
        // systems do not support modes or syncing a directory.
        let _ = file.set_permissions(Permissions::from_mode(FILE_MODE));
        let _ = File::open(directory).and_then(|directory| directory.sync_all());
        // Readers take a file without an end for a truncated one, unless it is locked.
        let _ = file.try_lock();
        let mcap = WriteOptions::new()
            .profile(header::PROFILE)
            .library(header::LIBRARY)
            .compression(Some(Compression::Zstd))
            .compression_level(chunk::ZSTD_LEVEL.into())
            .compression_threads(0)
            .chunk_size(None)
            .disable_seeking(true)
            .create(BufWriter::new(file.try_clone()?));
        match mcap {
            Ok(mcap) => Ok(OpenFile {
                path,
                file,
                mcap,
                last_time: time,
                frames: 0,
            }),
            Err(error) => {
                let _ = fs::remove_file(path);
                Err(to_io(error))
            }
        }
    }
}

pub(crate) fn create_directory(path: &Path) -> io::Result<()> {
    DirBuilder::new().recursive(true).mode(0o750).create(path)
}

fn to_io(error: McapError) -> io::Error {
    match error {
        McapError::Io(error) => error,
        other => io::Error::other(other),
    }
}

struct OpenFile {
    path: PathBuf,
    /// Shares its position with the copy inside `mcap`.
    file: File,
    mcap: mcap::Writer<BufWriter<File>>,
    last_time: Timestamp,
    frames: u32,
}

impl OpenFile {
    /// Whether a frame at `time` can be appended to this file. Times never decrease within a file,
    /// so a reader can skip a file by looking at its first and last frames.
    fn can_append(&self, time: Timestamp, options: &Options) -> bool {
        let period = |time| u128::from(seal::nanoseconds(time)) / options.rotate.as_nanos().max(1);
        // Check that the file is still there, because writes to a deleted file succeed but are
        // lost.
        let in_place = match (self.file.metadata(), fs::metadata(&self.path)) {
            (Ok(open), Ok(named)) => {
                (open.dev(), open.ino()) == (named.dev(), named.ino())
                    && open.len() < options.max_file_bytes()
                    && (&self.file).stream_position().ok() == Some(open.len())
            }
            _ => false,
        };
        in_place
            && time >= self.last_time
            && period(time) == period(self.last_time)
            && self.frames < MAX_FRAMES_IN_FILE
    }

    /// Returns the number of bytes written.
    fn append(&mut self, mut seal: Seal, payload: &[u8]) -> Result<u64, McapError> {
        self.mcap.flush()?;
        let start = self.file.stream_position()?;
        let metadata = BTreeMap::new();
        let header = MessageHeader {
            channel_id: self.mcap.add_channel(0, &seal.topic, "lltop", &metadata)?,
            sequence: seal.sequence,
            log_time: seal::nanoseconds(seal.time),
            publish_time: seal::nanoseconds(seal.time),
        };
        self.mcap.write_to_known_channel(&header, payload)?;
        self.mcap.flush()?;
        seal.frame_bytes = self.file.stream_position()? - start;
        self.mcap
            .write_private_record(seal::OPCODE, &seal.body(), Default::default())?;
        self.mcap.flush()?;
        self.last_time = seal.time;
        self.frames += 1;
        Ok(self.file.stream_position()? - start)
    }

    /// Closes the file without writing more, and deletes it if it has no frames. Otherwise a full
    /// disk would collect one empty file for each frame.
    fn abandon(self) {
        drop(self.mcap.into_inner().into_parts());
        if self.frames == 0 {
            let _ = fs::remove_file(self.path);
        }
    }
}
