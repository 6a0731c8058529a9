//! The counters that clients keep for each mount, as read by `--source clients`.

mod counters;
pub mod details;
mod load;

pub use self::counters::{
    Application, Connection, FrameMount, Histogram, Mount, Pod, pod, traffic,
};
pub(crate) use self::counters::{server_of, traffic_with_round_trips};
pub use self::load::{ApplicationLoad, ClientLoad};
