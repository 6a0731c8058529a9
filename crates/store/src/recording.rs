//! Reads the frames of one subject from any number of files, as a [`Timeline`].

use std::collections::BTreeSet;
use std::fs::{File, TryLockError};
use std::io;
use std::marker::PhantomData;
use std::ops::Range;
use std::os::unix::fs::FileExt;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use jiff::Timestamp;
use jiff::tz::TimeZone;
use lltop_model::timeline::{LoadError, Mark, Timeline};
use lltop_model::when::{self, Period};

use super::frame_error::FrameError;
use super::subject::Subject;
use crate::index::{Discontinuity, Entry, Index};
use crate::limits::{MAX_FAILED_FRAMES, MAX_FILES, MAX_FRAME_BYTES, MAX_FRAMES};
use crate::problem::RecordingProblem;
use crate::scan::{End, Scanner};
use crate::{chunk, files};

/// Why a recording cannot be opened.
#[derive(Debug, thiserror::Error)]
pub enum Error {
    /// A file or directory cannot be read.
    #[error("{}: {cause}", path.display())]
    Unreadable {
        /// The path that was given.
        path: PathBuf,
        /// The operating system's error.
        cause: io::Error,
    },
    /// The path is neither a recording nor a directory that contains one.
    #[error("{} is not a recording, or a directory of recordings", .0.display())]
    NoRecording(PathBuf),
    /// A file has a newer format than this version of lltop can read.
    #[error(
        "{} was written by a newer lltop, in format {version}; this one reads up to format {known}, so upgrade it",
        path.display()
    )]
    Newer {
        /// The file.
        path: PathBuf,
        /// The file's format version.
        version: u8,
        /// The highest version that can be read.
        known: u8,
    },
    /// There are too many files to index.
    #[error("the recording has more than the limit of {MAX_FILES} files; name fewer of them")]
    TooManyFiles,
    /// There are too many frames in the chosen period to index.
    #[error(
        "the recording has more than the limit of {MAX_FRAMES} frames; choose a shorter period with --from and --to"
    )]
    TooManyFrames,
}

/// Options for opening a [`Recording`].
#[derive(Debug, Clone)]
pub struct Reading {
    /// Only frames that end within this period are read.
    pub period: Period,
    /// Whether to look for new frames at each [`Timeline::refresh`]. A directory may then be empty
    /// at first.
    pub follow: bool,
    /// The time zone for times in messages.
    pub zone: TimeZone,
}

impl Default for Reading {
    fn default() -> Self {
        Self {
            period: Period::default(),
            follow: false,
            zone: TimeZone::UTC,
        }
    }
}

/// An index of the frames in a set of files. Frames are loaded on demand.
pub struct Recording<F> {
    roots: Vec<PathBuf>,
    reading: Reading,
    files: Vec<IndexedFile>,
    index: Index,
    /// The times of the earliest and latest frames found, including those outside the period.
    extent: Option<(Timestamp, Timestamp)>,
    subject: PhantomData<fn() -> F>,
}

struct IndexedFile {
    path: PathBuf,
    scanned_to: u64,
    /// The file's size at the last scan.
    size: Option<u64>,
    last_time: Option<Timestamp>,
    damaged_bytes: u64,
    end: End,
    failure: Option<String>,
    /// The offsets of the frames that failed to load, or `None` once any frame has loaded.
    failed_frames: Option<BTreeSet<u64>>,
}

impl<F: Subject> Recording<F> {
    /// Indexes the recordings at `paths`, which are files or directories. `progress` is called with
    /// the number of files done and the total.
    ///
    /// The result may have no frames, in which case [`Recording::why_empty`] gives the reason.
    pub fn open(
        paths: &[PathBuf],
        reading: Reading,
        mut progress: impl FnMut(usize, usize),
    ) -> Result<Self, Error> {
        let mut found = BTreeSet::new();
        for path in paths {
            let here = files::find(path, |_| false).map_err(|cause| Error::Unreadable {
                path: path.clone(),
                cause,
            })?;
            if here.is_empty() && !(reading.follow && path.is_dir()) {
                return Err(Error::NoRecording(path.clone()));
            }
            found.extend(here);
        }
        if found.len() > MAX_FILES {
            return Err(Error::TooManyFiles);
        }
        let mut recording = Self {
            roots: paths.to_vec(),
            reading,
            files: found.into_iter().map(IndexedFile::new).collect(),
            index: Index::default(),
            extent: None,
            subject: PhantomData,
        };
        let mut entries = Vec::new();
        for file in 0..recording.files.len() {
            progress(file, recording.files.len());
            recording.scan(file, &mut entries)?;
        }
        recording.index.extend(entries);
        Ok(recording)
    }

    /// One message for each part that is missing or was omitted. Damage inside a frame is found
    /// only when the frame is loaded.
    pub fn problems(&self) -> Vec<RecordingProblem> {
        let show = |time| when::show(time, &self.reading.zone);
        let file_problems = self.files.iter().flat_map(|it| it.problems(&self.reading));
        let order_problems = self.index.discontinuities.iter().map(|discontinuity| match *discontinuity {
            Discontinuity::Lost {
                frames,
                after,
                before,
            } => format!(
                "frames missing between {} and {}: {frames}",
                show(after),
                show(before)
            ),
            Discontinuity::ClockBack { from, to } => format!(
                "the recorder's clock stepped back from {} to {}; frames keep the order in which they were made",
                show(from),
                show(to)
            ),
        });
        let unlisted = Some(self.index.unlisted_discontinuities)
            .filter(|&count| count > 0)
            .map(|count| format!("further gaps and clock changes, not listed: {count}"));
        let overlap = self.index.overlap.map(|overlap| {
            let message = format!(
                "recordings overlap from {} to {}; frames left out so that nothing counts twice: {}",
                show(overlap.from),
                show(overlap.to),
                overlap.frames
            );
RecordingProblem::overlap(overlap.from, message)
        });
        file_problems
            .chain(order_problems.chain(unlisted).map(RecordingProblem::new))
            .chain(overlap)
            .collect()
    }

    /// Explains why a recording has no frames.
    pub fn why_empty(&self) -> String {
        match self.extent {
            Some((first, last)) => format!(
                "no frame lies between --from and --to; the recording runs from {} to {}",
                when::show(first, &self.reading.zone),
                when::show(last, &self.reading.zone)
            ),
            None => format!("the recording has no complete frame of {}", F::TOPIC),
        }
    }

    /// Indexes the new frames of one file. Only a newer format or too many frames is an error. Any
    /// other problem is stored with the file, and the other files stay readable.
    fn scan(&mut self, file: usize, entries: &mut Vec<Entry>) -> Result<(), Error> {
        let outcome = self.try_scan(file, entries);
        let indexed = &mut self.files[file];
        indexed.failure = None;
        match outcome {
            Ok(None) => {}
            Ok(Some(refusal)) => return Err(refusal),
            Err(error) => indexed.failure = Some(error.to_string()),
        }
        Ok(())
    }

    /// Returns `Some` if the whole recording must be rejected.
    fn try_scan(&mut self, file: usize, entries: &mut Vec<Entry>) -> io::Result<Option<Error>> {
        let indexed = &mut self.files[file];
        if let Some(command) = files::decompress_command(&indexed.path) {
            let why = format!("left out, since it is compressed; unpack it with {command}");
            return Err(io::Error::other(why));
        }
        let mut scanner = Scanner::open(&indexed.path, indexed.scanned_to)?;
        if indexed.size == Some(scanner.size()) {
            return Ok(None);
        }
        let period = self.reading.period;
        let mut note = |time: Timestamp| {
            let (first, last) = self.extent.unwrap_or((time, time));
            self.extent = Some((first.min(time), last.max(time)));
        };
        let last_time = scanner.last_seal()?.map(|seal| seal.time);
        while let Some(found) = scanner.next_frame()? {
            let time = found.seal.time;
            if found.seal.topic != F::TOPIC {
                indexed.end = End::Closed;
                return Ok(None);
            }
            if found.seal.version > F::VERSION {
                return Ok(Some(newer::<F>(&indexed.path, found.seal.version)));
            }
            note(time);
            indexed.scanned_to = scanner.offset();
            indexed.last_time = Some(time);
            indexed.damaged_bytes += found.skipped_bytes;
            if period.contains(time) {
                if entries.len() == MAX_FRAMES {
                    return Ok(Some(Error::TooManyFrames));
                }
                entries.push(Entry::new(file as u32, &found));
            } else if let Some(last) = last_time
                && (period.to.is_some_and(|to| to < time) || Some(last) < period.from)
            {
                note(last);
                indexed.end = End::Closed;
                return Ok(None);
            }
        }
        indexed.end = scanner.end()?;
        indexed.size = Some(scanner.size());
        Ok(None)
    }
}

fn newer<F: Subject>(path: &Path, version: u8) -> Error {
    Error::Newer {
        path: path.to_owned(),
        version,
        known: F::VERSION,
    }
}

impl IndexedFile {
    fn new(path: PathBuf) -> Self {
        Self {
            path,
            scanned_to: 0,
            size: None,
            last_time: None,
            damaged_bytes: 0,
            end: End::Open(0),
            failure: None,
            failed_frames: Some(BTreeSet::new()),
        }
    }

    /// Whether a recorder holds its lock on the file.
    fn is_being_written(&self) -> bool {
        let lock = File::open(&self.path).map(|file| file.try_lock_shared());
        matches!(lock, Ok(Err(TryLockError::WouldBlock)))
    }

    fn problems(&self, reading: &Reading) -> Vec<RecordingProblem> {
        let damaged_bytes = match self.end {
            End::Damaged(bytes) => self.damaged_bytes.saturating_add(bytes),
            _ => self.damaged_bytes,
        };
        let damage = (damaged_bytes > 0).then(|| {
            format!("{damaged_bytes} bytes are damaged, and the frames in them are missing")
        });
        let end = match (self.end, self.last_time) {
            _ if self.failure.is_some() => None,
            (End::Open(_), _) if reading.follow || self.is_being_written() => None,
            (End::Open(_), None) => {
                Some("truncated or still being written: it has no complete frame".into())
            }
            (End::Open(bytes), Some(last)) if reading.period.contains(last) => Some(format!(
                "truncated or still being written: {} after {} is missing",
                if bytes > 0 { "the frame" } else { "any data" },
                when::show(last, &reading.zone)
            )),
            _ => None,
        };
        let named = |problem: String| format!("{}: {problem}", self.path.display());
        let faults = damage.into_iter().chain(self.failure.clone());
        (faults.map(named).map(RecordingProblem::new))
            .chain(end.map(named).map(RecordingProblem::open_end))
            .collect()
    }
}

impl<F: Subject> Timeline<F> for Recording<F> {
    fn refresh(&mut self) -> bool {
        if !self.reading.follow {
            return false;
        }
        let known: BTreeSet<&Path> = self.files.iter().map(|indexed| &*indexed.path).collect();
        let roots = self.roots.iter();
        let new: BTreeSet<_> = roots
            .flat_map(|root| files::find(root, |path| known.contains(path)))
            .flatten()
            .collect();
        self.files.extend(new.into_iter().map(IndexedFile::new));
        let mut entries = Vec::new();
        for file in 0..self.files.len() {
            let indexed = &self.files[file];
            if matches!(indexed.end, End::Open(_))
                && indexed.path.exists()
                && let Err(error) = self.scan(file, &mut entries)
            {
                self.files[file].failure = Some(error.to_string());
            }
        }
        let end = self.index.positions().end;
        self.index.extend(entries);
        let expired =
            |entry: &Entry| self.files[entry.file as usize].path.try_exists().ok() == Some(false);
        self.index.drop_leading(expired);
        self.index.positions().end > end
    }

    fn is_stalled(&self) -> bool {
        let is_old = |mark: Mark| {
            let age = mark.time.map(|time| Timestamp::now().duration_since(time));
            age.is_some_and(|age| age.as_secs_f64() > 3.0 * mark.span_s.unwrap_or(10.0) + 5.0)
        };
        let newest = self.positions().next_back().and_then(|at| self.mark(at));
        self.reading.follow && newest.is_some_and(is_old)
    }

    fn positions(&self) -> Range<usize> {
        self.index.positions()
    }

    fn mark(&self, position: usize) -> Option<Mark> {
        self.index.get(position).map(Entry::mark)
    }

    fn load(&mut self, position: usize) -> Result<Arc<F>, LoadError> {
        let entry = self.index.get(position).ok_or(LoadError::Expired)?;
        let IndexedFile {
            path,
            failed_frames,
            ..
        } = &mut self.files[entry.file as usize];
        if failed_frames.as_ref().map(BTreeSet::len) == Some(MAX_FAILED_FRAMES) {
            return Err(LoadError::Unreadable(
                format!(
                    "{}: left out, since none of {MAX_FAILED_FRAMES} frames could be read",
                    path.display()
                )
                .into(),
            ));
        }
        let lost = |why: &dyn std::fmt::Display| {
            let time = when::show(entry.time(), &self.reading.zone);
            LoadError::Unreadable(
                format!("{}: the frame of {time} is missing: {why}", path.display()).into(),
            )
        };
        if entry.bytes as usize > MAX_FRAME_BYTES {
            return Err(lost(&FrameError::TooLarge));
        }
        let mut bytes = vec![0; entry.bytes as usize];
        File::open(&path)
            .and_then(|file| file.read_exact_at(&mut bytes, entry.offset))
            .map_err(|error| lost(&error))?;
        let frame = match chunk::payload(&bytes).as_deref() {
            Ok(&[version, ..]) if version > F::VERSION => {
                Err(LoadError::Unreadable(newer::<F>(path, version).into()))
            }
            Ok([version, body @ ..]) => F::decode(*version, body).map_err(|why| lost(&why)),
            Ok([]) => Err(lost(&"it is empty")),
            Err(why) => Err(lost(why)),
        };
        match (&frame, failed_frames.as_mut()) {
            (Err(_), Some(failed)) => _ = failed.insert(entry.offset),
            _ => *failed_frames = None,
        }
        frame.map(Arc::new)
    }
}
