//! The bounds on the number of series, and on how long they stay.

/// Seconds for which an idle series is still published, so that every scraper sees its last value.
pub const LINGER_S: f64 = 300.0;

/// The settings that bound the number of series and the delay of new ones.
#[derive(Debug, Clone, Copy)]
pub struct Limits {
    /// The maximum number of clients that have their own series; the same for jobs, users and
    /// mounts.
    pub top: usize,
    /// Whether their series are split by target.
    pub per_target: bool,
    /// The longest time between two scrapes, in seconds. `None` derives it from the interval.
    pub scrape_interval_s: Option<f64>,
}

impl Default for Limits {
    fn default() -> Self {
        Self {
            top: 200,
            per_target: false,
            scrape_interval_s: None,
        }
    }
}
