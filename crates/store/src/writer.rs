//! Appends frames to files, and starts a new file when it is time or the last one failed.
//! A file is never opened twice for writing.

use std::collections::BTreeMap;
use std::fs::{self, DirBuilder, File, Permissions};
use std::io::{self, BufWriter, Seek};
use std::marker::PhantomData;
use std::os::unix::fs::{DirBuilderExt, MetadataExt, OpenOptionsExt, PermissionsExt};
use std::path::{Path, PathBuf};
use std::time::Duration;

use jiff::Timestamp;
use mcap::records::MessageHeader;
use mcap::{Compression, McapError, WriteOptions};

use crate::limits::{FRAME_TOO_LARGE, MAX_FRAME_BYTES};
use crate::seal::{self, Seal};
use crate::space::{Budget, DEFAULT_DAILY_BYTES, DiskSpace};
use crate::{Subject, census, chunk, files, retention};

/// Recordings name users and jobs.
const FILE_MODE: u32 = 0o640;
/// MCAP's writer keeps an index of the open file in memory.
const MAX_FRAMES_IN_FILE: u32 = 20_000;
/// That index is written when the file is closed.
const SUMMARY_BYTES_PER_FRAME: u64 = 100;

#[derive(Debug, Clone)]
pub struct Options {
    pub directory: PathBuf,
    /// Files start at multiples of this since 1970.
    pub rotate: Duration,
    pub keep: Option<Duration>,
    /// For all of the subject's files in the directory.
    pub max_bytes: Option<u64>,
    /// Frames give up detail to stay within about this size a day.
    pub daily_bytes: u64,
    /// The memory for frames that wait for a slow disk.
    pub max_queued_bytes: usize,
    /// Measures the file system that holds a directory.
    pub disk_space: fn(&Path) -> Option<DiskSpace>,
}

impl Options {
    /// A file an hour, and nothing is ever deleted.
    pub fn new(directory: impl Into<PathBuf>) -> Self {
        Self {
            directory: directory.into(),
            rotate: Duration::from_secs(3600),
            keep: None,
            max_bytes: None,
            daily_bytes: DEFAULT_DAILY_BYTES,
            max_queued_bytes: 256 << 20,
            disk_space: DiskSpace::at,
        }
    }

    /// Expiry deletes whole files, so none may take much of the room.
    pub(crate) fn max_file_bytes(&self) -> u64 {
        self.max_bytes.map_or(u64::MAX, |most| most / 8)
    }
}

/// It blocks on the disk; a live view uses a [`crate::Recorder`].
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

    /// `sequence` rises with each frame; readers report the numbers that are left out.
    /// After an error the frame is lost, and the next one starts a new file.
    pub fn write(&mut self, sequence: u32, frame: &F) -> io::Result<()> {
        let mark = frame.mark();
        let mut payload = vec![F::VERSION];
        let body = frame.encode_within(self.budget.allow(&mark));
        payload.extend(body.map_err(io::Error::other)?);
        if payload.len() > MAX_FRAME_BYTES - (256 << 10) {
            return Err(io::Error::other(FRAME_TOO_LARGE));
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
            Some(file) if file.takes(time, &self.options) => file,
            // Dropping a file closes it. Its frames can be read even if that fails.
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
        // No file is started while the disk is full, but files still reach their age limit.
        self.expiry_due |= checked.is_err();
        checked
    }

    /// Waits until what was written would outlast a power cut.
    pub fn sync(&mut self) -> io::Result<()> {
        let synced = self.open.as_ref().map(|open| open.file.sync_data());
        if let Some(Err(error)) = synced {
            self.open.take().into_iter().for_each(OpenFile::abandon);
            return Err(error);
        }
        Ok(())
    }

    /// Deletes what has expired, if a file was started since the last success.
    pub fn expire(&mut self) -> io::Result<()> {
        if self.expiry_due {
            let current = self.open.as_ref().map(|open| open.path.as_path());
            retention::expire(&self.options, F::TOPIC, current)?;
            self.expiry_due = false;
        }
        Ok(())
    }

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
        // The umask may have kept the group out. Not every file system has modes, or syncs
        // directories.
        let _ = file.set_permissions(Permissions::from_mode(FILE_MODE));
        let _ = File::open(directory).and_then(|directory| directory.sync_all());
        let mcap = WriteOptions::new()
            .profile(files::PROFILE)
            .library(files::LIBRARY)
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
    /// Times never fall within a file, so that a reader can pass over a file by its ends.
    fn takes(&self, time: Timestamp, options: &Options) -> bool {
        let period = |time| u128::from(seal::nanoseconds(time)) / options.rotate.as_nanos().max(1);
        // Writes to a deleted file succeed, and are lost.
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

    /// Writes nothing more. A full disk would otherwise collect an empty file for each frame.
    fn abandon(self) {
        drop(self.mcap.into_inner().into_parts());
        if self.frames == 0 {
            let _ = fs::remove_file(self.path);
        }
    }
}
