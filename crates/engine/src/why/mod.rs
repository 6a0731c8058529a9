//! `lltop why`: one explanation, from live hosts or from the past.

mod connections;
mod inspect;
mod live;
mod of_frame;
mod past;
mod weeks;

pub use self::live::{WhyOptions, live};
pub(crate) use self::live::{measure, with_feed};
pub use self::of_frame::unreadable;
pub use self::past::{of_recording, of_saved_text};
