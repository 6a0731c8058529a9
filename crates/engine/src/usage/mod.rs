//! `lltop usage`: space and inodes by owner, from servers, the demo, saved text or a recording.

mod error;
mod live;
mod names;
mod past;
mod request;

pub use self::error::UsageError;
pub use self::live::{LiveUsage, dry_run, of_demo, of_servers};
pub use self::names::Directory;
pub use self::past::{of_recording, of_saved_text};
pub use self::request::Request;
