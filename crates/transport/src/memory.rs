//! Keeping within `ulimit -v`, as login nodes set it. A failed allocation aborts, so whatever
//! grows with its input asks here first. Without such a cap, nothing is refused.

mod limit;

use std::io;

use nix::sys::resource::{RLIM_INFINITY, Resource, getrlimit};

pub use self::limit::Limit;

/// The program itself, its libraries and its stacks.
const FIXED_BYTES: u64 = 64 << 20;
/// glibc reserves 64 MiB for each thread's heap, and twice that while it makes one.
const BYTES_PER_THREAD: u64 = 256 << 20;
/// A login node has hundreds of cores, and other users.
const MAX_THREADS: usize = 8;

fn cap() -> Option<u64> {
    let (soft, _) = getrlimit(Resource::RLIMIT_AS).ok()?;
    (soft != RLIM_INFINITY).then_some(soft)
}

fn status_bytes(field: &str) -> Option<u64> {
    let status = std::fs::read_to_string("/proc/self/status").ok()?;
    let (_, line) = status.split_once(field)?;
    Some(line.split_whitespace().next()?.parse::<u64>().ok()? << 10)
}

fn in_use() -> Option<u64> {
    status_bytes("VmData:")
}

/// Whether this process holds less than `bytes` in memory, and less than a quarter of any cap.
pub fn uses_less_than(bytes: u64) -> bool {
    let limit = cap().map_or(bytes, |cap| bytes.min(cap / 4));
    status_bytes("VmRSS:").unwrap_or(0) < limit
}

/// Fails unless the bytes that `more` estimates would fit. It is given the bytes in use.
fn ensure_room(more: impl FnOnce(u64) -> u64) -> io::Result<()> {
    match cap().and_then(|cap| Some((cap, in_use()?))) {
        Some((cap, used)) if FIXED_BYTES + used + more(used) > cap => Err(io::Error::new(
            io::ErrorKind::OutOfMemory,
            format!(
                "it needs more memory than the limit of {} MiB; raise `ulimit -v`, or give less at a time",
                cap >> 20
            ),
        )),
        _ => Ok(()),
    }
}

/// Fails unless the tables of this process can double, as they do one by one while they grow.
pub fn ensure_room_to_grow() -> io::Result<()> {
    ensure_room(|used| used / 2)
}

/// `bytes` is called only under a cap.
pub fn ensure_room_for(bytes: impl FnOnce() -> usize) -> io::Result<()> {
    ensure_room(|_| bytes() as u64)
}

/// How many threads may work side by side.
pub fn threads() -> usize {
    let cores = std::thread::available_parallelism().map_or(1, usize::from);
    let fitting = cap().map_or(u64::MAX, |cap| cap / BYTES_PER_THREAD);
    cores.min(fitting.clamp(1, MAX_THREADS as u64) as usize)
}
