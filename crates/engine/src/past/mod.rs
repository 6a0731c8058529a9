//! Frames from recordings and from saved `lctl get_param` text.

mod history;
mod paths;
mod recorded;
mod saved;

pub use history::History;
pub use paths::Past;
pub use recorded::{Recorded, Replayed, newest_live_frame, progress_bar};
pub use saved::{SavedFrames, SavedTextOptions};
