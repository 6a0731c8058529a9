//! The file of one roll-up. Its sections are compressed separately, so that the head or the job
//! index can be read without the rest. `docs/reference/recording-format.md` describes it.
//!
//! Roll-ups outlive their samples, so every released version must stay readable.

use std::fs::File;
use std::io;
use std::os::unix::fs::FileExt;
use std::path::Path;
use std::sync::Arc;

use jiff::Timestamp;
use lltop_model::episode::{Episode, Episodes};
use lltop_model::frame::Frame;
use lltop_model::job_index::JobPeriod;
use lltop_model::merge::{Outline, Rollup};
use lltop_model::observation::stored;
use serde::{Deserialize, Serialize};

use super::catalog::Source;
use crate::frame_error::FrameError;
use crate::limits::MAX_FRAME_BYTES;
use crate::load::names::Names;
use crate::seal::take;
use crate::subject::{Subject, pack, unpack};
use crate::{census, chunk};

const SIGNATURE: &[u8; 13] = b"lltop-rollup\n";
const VERSION: u8 = 1;
const SECTIONS: usize = 4;
/// The signature, two versions, and each section's compressed size, size and checksum.
const PREFIX_BYTES: usize = SIGNATURE.len() + 2 + SECTIONS * 12;
/// A frame that compresses to more than this loses detail, as a sample does.
const FRAME_BYTES: usize = 8 << 20;
/// With more periods than this, a job is looked up in the roll-up's parts.
pub const MAX_JOB_PERIODS: usize = 200_000;

#[derive(Clone, Copy)]
enum Section {
    Head,
    Jobs,
    Outline,
    Frame,
}

/// Why a roll-up's file cannot be used.
#[derive(Debug, thiserror::Error)]
pub enum Unusable {
    #[error("it was written by a newer lltop")]
    Newer,
    #[error(transparent)]
    Content(#[from] FrameError),
    #[error(transparent)]
    Io(#[from] io::Error),
}

/// What is needed to decide whether a roll-up can be used.
#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct Head {
    /// Its own file name, so that a renamed file does not count for another time.
    pub name: String,
    /// The earliest and latest end of a frame.
    pub first: Timestamp,
    pub last: Timestamp,
    pub sources: Vec<Source>,
    /// How many windows of the next finer level have frames.
    pub parts: usize,
    /// What was missing from the samples.
    pub problems: Vec<String>,
    /// The state of the files, if frames could not be read. They may be repaired later.
    pub stamp: Option<u64>,
}

/// All that a file holds.
pub struct Content {
    pub head: Head,
    /// `None` if there were too many.
    pub jobs: Option<Vec<JobPeriod>>,
    pub rollup: Rollup,
}

#[derive(Default, Serialize, Deserialize)]
#[serde(default)]
struct JobColumns {
    job: Vec<Arc<str>>,
    alias: Vec<Option<Arc<str>>>,
    uid: Vec<Option<Arc<str>>>,
    from_ns: Vec<i64>,
    to_ns: Vec<i64>,
}

#[derive(Serialize, Deserialize)]
struct StoredOutline {
    outline: Outline,
    findings: StoredEpisodes,
    remarks: StoredEpisodes,
}

#[derive(Serialize, Deserialize)]
struct StoredEpisodes {
    #[serde(deserialize_with = "stored::known_items")]
    kept: Vec<(Episode, Names)>,
    dropped: usize,
}

impl StoredEpisodes {
    fn of(episodes: &Episodes) -> Self {
        let kept = episodes
            .iter()
            .map(|it| (it.clone(), it.names.clone().into()));
        Self {
            kept: kept.collect(),
            dropped: episodes.dropped(),
        }
    }

    fn into_episodes(self, frames: u64) -> Episodes {
        let kept = self.kept.into_iter().map(|(mut episode, names)| {
            episode.names = names.into();
            episode
        });
        Episodes::from_parts(kept.collect(), self.dropped, frames)
    }
}

pub fn encode(content: &Content) -> io::Result<Vec<u8>> {
    let Content { head, jobs, rollup } = content;
    let nanoseconds = |time: Timestamp| time.as_nanosecond().try_into().unwrap_or(i64::MAX);
    let jobs = jobs.as_ref().map(|jobs| JobColumns {
        job: jobs.iter().map(|it| it.job.clone()).collect(),
        alias: jobs.iter().map(|it| it.alias.clone()).collect(),
        uid: jobs.iter().map(|it| it.uid.clone()).collect(),
        from_ns: jobs.iter().map(|it| nanoseconds(it.from)).collect(),
        to_ns: jobs.iter().map(|it| nanoseconds(it.to)).collect(),
    });
    let outline = StoredOutline {
        outline: rollup.outline.clone(),
        findings: StoredEpisodes::of(&rollup.outline.findings),
        remarks: StoredEpisodes::of(&rollup.outline.remarks),
    };
    let frame = rollup.frame.encode_within(FRAME_BYTES);
    let (mut prefix, mut bodies) = (SIGNATURE.to_vec(), Vec::new());
    prefix.extend([VERSION, Frame::VERSION]);
    for section in [pack(head), pack(&jobs), pack(&outline), frame] {
        let section = section.map_err(io::Error::other)?;
        census::check(&section).map_err(io::Error::other)?;
        if section.len() > MAX_FRAME_BYTES {
            return Err(io::Error::other(FrameError::TooLarge));
        }
        let compressed = zstd::bulk::compress(&section, chunk::ZSTD_LEVEL.into())?;
        let crc = crc32fast::hash(&section);
        for number in [compressed.len() as u32, section.len() as u32, crc] {
            prefix.extend(number.to_le_bytes());
        }
        bodies.extend(compressed);
    }
    prefix.extend(bodies);
    Ok(prefix)
}

/// Whether a file starts like a roll-up, or is empty.
pub fn starts_as_rollup(path: &Path) -> bool {
    let mut start = [0; SIGNATURE.len()];
    let read = File::open(path).and_then(|file| file.read_at(&mut start, 0));
    read.is_ok_and(|length| start[..length] == SIGNATURE[..length])
}

pub struct RollupFile {
    file: File,
    frame_version: u8,
    /// The compressed size, the size and the checksum.
    sections: [[u32; 3]; SECTIONS],
}

impl RollupFile {
    pub fn open(path: &Path) -> Result<Self, Unusable> {
        // Opening a pipe would block.
        let metadata = path.metadata()?;
        if !metadata.is_file() || metadata.len() < PREFIX_BYTES as u64 {
            return Err(FrameError::Damaged.into());
        }
        let (file, mut prefix) = (File::open(path)?, [0; PREFIX_BYTES]);
        file.read_exact_at(&mut prefix, 0)?;
        let mut rest = prefix.strip_prefix(SIGNATURE).ok_or(FrameError::Damaged)?;
        let [version, frame_version] = take(&mut rest).ok_or(FrameError::Damaged)?;
        if version > VERSION || frame_version > Frame::VERSION {
            return Err(Unusable::Newer);
        }
        let mut sections = [[0; 3]; SECTIONS];
        for number in sections.as_flattened_mut() {
            *number = u32::from_le_bytes(take(&mut rest).ok_or(FrameError::Damaged)?);
        }
        let bytes: u64 = sections.iter().map(|it| u64::from(it[0])).sum();
        // The first roll-ups held frames of format 3.
        if version == 0 || frame_version < 3 || metadata.len() != PREFIX_BYTES as u64 + bytes {
            return Err(FrameError::Damaged.into());
        }
        Ok(Self {
            file,
            frame_version,
            sections,
        })
    }

    fn section(&self, section: Section) -> Result<Vec<u8>, Unusable> {
        let before = self.sections[..section as usize].iter();
        let offset = PREFIX_BYTES as u64 + before.map(|it| u64::from(it[0])).sum::<u64>();
        let [compressed_bytes, bytes, crc] = self.sections[section as usize];
        if compressed_bytes.max(bytes) as usize > MAX_FRAME_BYTES {
            return Err(FrameError::TooLarge.into());
        }
        let mut compressed = vec![0; compressed_bytes as usize];
        self.file.read_exact_at(&mut compressed, offset)?;
        let body = zstd::bulk::decompress(&compressed, bytes as usize).ok();
        Ok(body
            .filter(|body| crc32fast::hash(body) == crc)
            .ok_or(FrameError::Damaged)?)
    }

    pub fn head(&self) -> Result<Head, Unusable> {
        Ok(unpack(&self.section(Section::Head)?)?)
    }

    pub fn jobs(&self) -> Result<Option<Vec<JobPeriod>>, Unusable> {
        let columns: Option<JobColumns> = unpack(&self.section(Section::Jobs)?)?;
        let Some(columns) = columns else {
            return Ok(None);
        };
        let time =
            |column: &[i64], at: usize| Timestamp::from_nanosecond((*column.get(at)?).into()).ok();
        let periods = columns.job.iter().enumerate().map(|(at, job)| {
            Some(JobPeriod {
                job: job.clone(),
                alias: columns.alias.get(at)?.clone(),
                uid: columns.uid.get(at)?.clone(),
                from: time(&columns.from_ns, at)?,
                to: time(&columns.to_ns, at)?,
            })
        });
        let periods = periods.collect::<Option<_>>();
        Ok(Some(periods.ok_or(FrameError::InconsistentColumns)?))
    }

    pub fn rollup(&self) -> Result<Rollup, Unusable> {
        let stored: StoredOutline = unpack(&self.section(Section::Outline)?)?;
        let mut outline = stored.outline;
        outline.findings = stored.findings.into_episodes(outline.frames);
        outline.remarks = stored.remarks.into_episodes(outline.frames);
        Ok(Rollup {
            frame: Frame::decode(self.frame_version, &self.section(Section::Frame)?)?,
            outline,
            is_merged: true,
        })
    }
}
