//! Checks whether more memory can be used.

use std::io;

use super::limit::{address_space_limit, status_bytes};

/// The address space for the program itself, its libraries and its stacks.
const FIXED_BYTES: u64 = 64 << 20;
/// glibc reserves 64 MiB for each thread's heap, and twice that while it creates one.
const BYTES_PER_THREAD: u64 = 256 << 20;
/// A login node may have hundreds of cores, but they are shared with other users.
const MAX_THREADS: usize = 8;

fn in_use() -> Option<u64> {
    status_bytes("VmData:")
}

/// Whether this process's resident memory is less than `bytes`, and less than a quarter of any
/// `ulimit -v`.
pub fn uses_less_than(bytes: u64) -> bool {
    let limit = address_space_limit().map_or(bytes, |cap| bytes.min(cap / 4));
    status_bytes("VmRSS:").unwrap_or(0) < limit
}

/// Fails if the additional bytes that `more` estimates would exceed the limit. `more` receives the
/// bytes in use.
fn ensure_room(more: impl FnOnce(u64) -> u64) -> io::Result<()> {
    match address_space_limit().and_then(|cap| Some((cap, in_use()?))) {
        Some((cap, used)) if FIXED_BYTES + used + more(used) > cap => Err(io::Error::new(
            io::ErrorKind::OutOfMemory,
            format!(
                "it needs more memory than the limit of {} MiB; raise `ulimit -v`, or read less data at a time",
                cap >> 20
            ),
        )),
        _ => Ok(()),
    }
}

/// Fails unless memory use can grow by half, which allows for one large table to double.
pub fn ensure_room_to_grow() -> io::Result<()> {
    ensure_room(|used| used / 2)
}

/// Fails unless `bytes` more would fit. `bytes` is called only if there is a limit.
pub fn ensure_room_for(bytes: impl FnOnce() -> usize) -> io::Result<()> {
    ensure_room(|_| bytes() as u64)
}

/// How many worker threads to use, given the cores and the memory limit.
pub fn threads() -> usize {
    let cores = std::thread::available_parallelism().map_or(1, usize::from);
    let fitting = address_space_limit().map_or(u64::MAX, |cap| cap / BYTES_PER_THREAD);
    cores.min(fitting.clamp(1, MAX_THREADS as u64) as usize)
}
