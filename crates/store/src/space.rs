//! Limits how much a recorder writes each day, and how much free space it leaves.

use std::io;
use std::path::Path;

use jiff::Timestamp;
use lltop_model::timeline::Mark;
use lltop_model::units;

pub const DEFAULT_DAILY_BYTES: u64 = 3_000_000_000;
/// One frame's share of the default daily size, at the default interval.
pub const DEFAULT_FRAME_BYTES: usize =
    (DEFAULT_DAILY_BYTES as f64 * DEFAULT_SPAN_S / DAY_S) as usize;

const DAY_S: f64 = 86_400.0;
const DEFAULT_SPAN_S: f64 = 10.0;
/// Unused budget accumulates for up to this many seconds.
const SAVED_S: f64 = 3600.0;

/// A recorder leaves one twentieth of its file system free, within the two bounds below.
const RESERVED_DIVISOR: u64 = 20;
const MIN_RESERVED_BYTES: u64 = 64 << 10;
const MAX_RESERVED_BYTES: u64 = 2 << 30;

/// Divides the daily size among frames. While there is accumulated budget, frames at a short
/// interval get as much as those at the default interval, so a brief, detailed recording loses
/// nothing.
pub struct Budget {
    bytes_per_s: f64,
    saved_bytes: f64,
    last_time: Option<Timestamp>,
}

impl Budget {
    pub fn new(daily_bytes: u64) -> Self {
        let bytes_per_s = daily_bytes as f64 / DAY_S;
        Self {
            bytes_per_s,
            saved_bytes: bytes_per_s * SAVED_S,
            last_time: None,
        }
    }

    /// The number of bytes that the next frame may use.
    pub fn allow(&mut self, mark: &Mark) -> usize {
        let last_time = std::mem::replace(&mut self.last_time, mark.time);
        let passed = mark
            .time
            .zip(last_time)
            .map(|(now, last)| now.duration_since(last));
        // The span of a slow server is longer than the time between two frames.
        let span_s = mark.span_s.unwrap_or(DEFAULT_SPAN_S);
        let seconds = passed.map_or(span_s, |passed| span_s.min(passed.as_secs_f64().abs()));
        let share = self.bytes_per_s * seconds;
        self.saved_bytes = (self.saved_bytes + share).min(self.bytes_per_s * SAVED_S);
        share.max(self.saved_bytes.min(self.bytes_per_s * DEFAULT_SPAN_S)) as usize
    }

    pub fn spend(&mut self, bytes: u64) {
        self.saved_bytes = (self.saved_bytes - bytes as f64).max(0.0);
    }
}

/// The size and free space of a file system.
#[derive(Debug, Clone, Copy)]
pub struct DiskSpace {
    /// The file system's size.
    pub total_bytes: u64,
    /// The space that an ordinary user can still write.
    pub available_bytes: u64,
}

impl DiskSpace {
    /// Measures the file system that contains `path`. Returns `None` if it does not report its
    /// size.
    pub fn at(path: &Path) -> Option<Self> {
        let stats = nix::sys::statvfs::statvfs(path).ok()?;
        let bytes = |blocks: u64| blocks.saturating_mul(stats.fragment_size());
        (stats.blocks() > 0).then(|| Self {
            total_bytes: bytes(stats.blocks()),
            available_bytes: bytes(stats.blocks_available()),
        })
    }

    /// Fails if writing `bytes` would use up the reserve.
    pub(crate) fn check(self, bytes: u64) -> io::Result<()> {
        let reserved =
            (self.total_bytes / RESERVED_DIVISOR).clamp(MIN_RESERVED_BYTES, MAX_RESERVED_BYTES);
        if self.available_bytes >= reserved.saturating_add(bytes) {
            return Ok(());
        }
        Err(io::Error::new(
            io::ErrorKind::StorageFull,
            format!(
                "the disk is almost full ({} free, and lltop leaves {} free); recording resumes when there is space, and --keep or --max-size deletes old recordings",
                units::bytes(self.available_bytes as f64),
                units::bytes(reserved as f64),
            ),
        ))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// Returns the first frame's allowance, and the bytes in a day if every frame uses its whole
    /// allowance.
    fn day(interval_s: i64) -> (usize, usize) {
        let mut budget = Budget::new(DEFAULT_DAILY_BYTES);
        let sizes = Vec::from_iter((0..86_400 / interval_s).map(|number| {
            let bytes = budget.allow(&Mark {
                time: Timestamp::from_second(number * interval_s).ok(),
                span_s: Some(interval_s as f64),
                ..Mark::default()
            });
            budget.spend(bytes as u64);
            bytes
        }));
        (sizes[0], sizes.iter().sum())
    }

    #[test]
    fn a_day_takes_the_daily_size_at_any_interval() {
        for (interval_s, first) in [(1, 347_222), (10, 347_222), (60, 2_083_333)] {
            let day = day(interval_s);
            assert_eq!(day.0, first);
            assert!((2_999_000_000..=3_125_000_000).contains(&day.1), "{day:?}");
        }
    }
}
