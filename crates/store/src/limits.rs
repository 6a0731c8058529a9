//! How large the parts of a recording may be. The writer keeps to the same limits, so that it
//! never records what cannot be read.

/// One frame, packed or not.
pub const MAX_FRAME_BYTES: usize = 32 << 20;
pub const FRAME_TOO_LARGE: &str = "it is larger than the limit of 32 MiB a frame";

/// A value of one byte takes dozens in memory, so the limit on bytes is not enough.
pub const MAX_NUMBERS: usize = 5_000_000;
pub const MAX_TEXTS_AND_LISTS: usize = 1_500_000;
/// Most keys name a field, and take no memory. 32 MiB of clients' connections have 2.5 million.
pub const MAX_KEYS: usize = 3_000_000;

/// In one table of traffic.
pub const MAX_ROWS: usize = 200_000;
pub const MAX_OP_COUNTS: usize = 1_000_000;
pub const MAX_OPS: usize = 256;
/// A job id of 256 bytes, each written as four.
pub const MAX_ID_BYTES: usize = 1024;
pub const MAX_JOBID_FORMATS: usize = 256;

/// Open at once: 460 days at 10 s, and 57 years of hourly files.
pub const MAX_FRAMES: usize = 4_000_000;
pub const MAX_FILES: usize = 500_000;

/// How far the next frame is searched for. A sparse file can claim terabytes.
pub const MAX_DAMAGED_BYTES: u64 = 256 << 20;
/// A file is given up after this many of its frames failed and none could be read.
pub const MAX_FAILED_FRAMES: usize = 16;

pub fn check(count: usize, limit: usize, what: &str) -> Result<(), String> {
    if count > limit {
        return Err(format!("it has more than the limit of {limit} {what}"));
    }
    Ok(())
}
