//! The bytes that identify a file as an lltop recording.

pub const PROFILE: &str = "lltop-recording";
pub const LIBRARY: &str = "lltop";
/// MCAP's magic number and header record, with which every recording starts.
pub const HEADER: &[u8] =
    b"\x89MCAP0\r\n\x01\x1c\0\0\0\0\0\0\0\x0f\0\0\0lltop-recording\x05\0\0\0lltop";
