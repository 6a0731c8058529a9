//! Recordings: frames of one [`Subject`], written by a [`Recorder`] and read as a [`Recording`].
//!
//! Files are only ever appended to, and every frame stands alone, so damage costs the frames that
//! it touches and no others. `docs/recording-format.md` describes the bytes.

mod census;
mod chunk;
mod files;
mod index;
mod limits;
mod load;
mod nodes;
mod recorder;
mod recording;
mod retention;
mod scan;
mod seal;
mod space;
mod subject;
mod writer;

pub use files::{is_recording, topic_in_name, topics};
pub use recorder::{Recorder, check_directory};
pub use recording::{Error, Reading, Recording};
pub use space::DiskSpace;
pub use subject::{Subject, pack, unpack};
pub use writer::{Options, Writer};
