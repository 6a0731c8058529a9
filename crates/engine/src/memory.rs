//! Keeps a live view within a memory limit. A failed allocation aborts, and a cgroup kills, so the
//! view has to give up detail or stop before either happens. Without a limit, nothing changes.

use std::os::unix::process::CommandExt;
use std::process::Command;
use std::sync::Arc;
use std::time::Duration;

use lltop_model::frame::Frame;
use lltop_model::observation::{CollectionEvidence, Observation};
use lltop_transport::memory::Limit;

use crate::error::Error;

/// The memory that a busy job needs while its frame is analyzed and printed.
const BYTES_PER_JOB: u64 = 2 << 10;
/// The same for each job and cell of a frame that is kept for the screen, the recorder and later
/// findings. Several such frames and their views exist at a time.
const BYTES_PER_KEPT_JOB: u64 = 16 << 10;
const BYTES_PER_KEPT_CELL: u64 = 4 << 10;
/// A large table can use this fraction of the limit in one step.
const HEADROOM_PART: u64 = 8;
const ARENA_VARIABLE: &str = "MALLOC_ARENA_MAX";

/// glibc reserves 64 MiB of address space for the heap of each thread, which would use up most of
/// a small `ulimit -v`. It takes the number of heaps from the environment at start, so this starts
/// the program again. It returns only if that is not needed or not possible.
pub fn restart_with_fewer_heaps() {
    let Some(limit) = Limit::on_address_space() else {
        return;
    };
    let heaps = (limit.bytes >> 30).max(1);
    let mut words = std::env::args_os();
    if heaps < 8
        && std::env::var_os(ARENA_VARIABLE).is_none()
        && let (Ok(program), Some(name)) = (std::env::current_exe(), words.next())
    {
        let mut again = Command::new(program);
        again.arg0(name).args(words);
        let _ = again.env(ARENA_VARIABLE, heaps.to_string()).exec();
    }
}

/// Refuses a frame with more busy jobs than the limit has room for.
pub(crate) fn check_jobs(frame: &Frame) -> Result<(), Error> {
    let Some(limit) = Limit::lowest() else {
        return Ok(());
    };
    let most = (limit.bytes / BYTES_PER_JOB) as usize;
    if frame.jobs.cell_count() > most && frame.jobs.id_count() > most {
        return Err(Error::TooManyJobs(most, *limit));
    }
    Ok(())
}

/// The frame itself, or a smaller one with the same totals if several of its size would not fit.
pub(crate) fn reduced(frame: &Arc<Frame>) -> Arc<Frame> {
    let smaller = Limit::lowest().and_then(|limit| {
        let [cells, jobs] = [BYTES_PER_KEPT_CELL, BYTES_PER_KEPT_JOB].map(|it| limit.bytes / it);
        let mut smaller = frame.reduced(cells as usize, jobs as usize)?;
        let evidence = CollectionEvidence::MemoryLimited {
            limit_bytes: limit.bytes,
        };
        smaller.notices.push(Observation::collection(evidence));
        Some(smaller)
    });
    smaller.map_or_else(|| frame.clone(), Arc::new)
}

/// Ready when the process is about to reach a limit.
pub(crate) async fn exhausted() -> Error {
    if Limit::all().is_empty() {
        return std::future::pending().await;
    }
    loop {
        let mut pause = Duration::from_millis(200);
        for limit in Limit::all() {
            let used = limit.used_bytes().unwrap_or(0);
            if used > limit.bytes - limit.bytes / HEADROOM_PART {
                return Error::MemoryExhausted(*limit);
            }
            if used > limit.bytes / 3 {
                pause = Duration::from_millis(10);
            }
        }
        tokio::time::sleep(pause).await;
    }
}
