//! Size limits for the parts of a recording. The writer applies the same limits, so it never
//! records anything that cannot be read.

use super::frame_error::FrameError;

/// The limit on one frame, both compressed and uncompressed.
pub const MAX_FRAME_BYTES: usize = 32 << 20;

/// A value of one byte can take dozens in memory, so values are limited as well as bytes.
pub const MAX_NUMBERS: usize = 5_000_000;
pub const MAX_TEXTS_AND_LISTS: usize = 1_500_000;
/// Most keys are field names, which take no memory. A 32 MiB frame of client connections has 2.5
/// million.
pub const MAX_KEYS: usize = 3_000_000;

/// The limit on rows in one traffic table.
pub const MAX_ROWS: usize = 200_000;
pub const MAX_OP_COUNTS: usize = 1_000_000;
pub const MAX_OPS: usize = 256;
/// Enough for a job ID of 256 bytes in which every byte is escaped as four.
pub const MAX_ID_BYTES: usize = 1024;
pub const MAX_JOBID_FORMATS: usize = 256;

/// The limit on frames open at once: 460 days at an interval of 10 s.
pub const MAX_FRAMES: usize = 4_000_000;
/// The limit on files open at once: 57 years of hourly files.
pub const MAX_FILES: usize = 500_000;

/// How far to search for the next frame after damage. A sparse file can be terabytes long.
pub const MAX_DAMAGED_BYTES: u64 = 256 << 20;
/// A file is skipped once this many of its frames have failed to load and none has succeeded.
pub const MAX_FAILED_FRAMES: usize = 16;

pub fn check(count: usize, limit: usize, what: &'static str) -> Result<(), FrameError> {
    if count > limit {
        return Err(FrameError::TooMany { limit, what });
    }
    Ok(())
}
