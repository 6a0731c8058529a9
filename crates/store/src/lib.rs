//! Recordings. A [`Recorder`] writes frames of one [`Subject`] to MCAP files, and a [`Recording`]
//! reads them back. A [`History`] reads long periods of load from roll-ups.
//!
//! Files are only appended to, and every frame can be decoded by itself, so damage affects only the
//! frames that it touches. `docs/reference/recording-format.md` describes the format.

#![warn(missing_docs)]

mod census;
mod chunk;
mod files;
mod frame_error;
mod header;
mod history;
mod index;
mod limits;
mod load;
mod nodes;
mod options;
mod problem;
mod recorder;
mod recording;
mod retention;
mod scan;
mod seal;
mod space;
mod subject;
mod writer;

pub use files::{is_recording, topic_in_name, topics};
pub use frame_error::FrameError;
pub use history::{Event, History, HistoryOptions, Upkeep, has_rollups, update_rollups};
pub use options::Options;
pub use problem::{ProblemId, RecordingProblem};
pub use recorder::{FramesLost, Recorder, check_directory};
pub use recording::{Error, Reading, Recording};
pub use space::DiskSpace;
pub use subject::{Subject, pack, unpack};
pub use writer::Writer;
