//! How much a host may send, and how many hosts this process can carry.

use nix::sys::resource::{Resource, getrlimit, setrlimit};

/// The longest line of an answer or a saved file.
pub const MAX_LINE_BYTES: usize = 1 << 20;

/// The default limit on one answer.
pub const MAX_ANSWER_BYTES: u64 = 2 << 30;

/// Three pipes, and the descriptor by which the runtime waits for the child.
const DESCRIPTORS_PER_CHILD: u64 = 4;
const SPARE: u64 = 64;

#[derive(Debug, thiserror::Error)]
#[error(
    "{children} connections need {needed} {what}, but the limit is {limit}; \
     raise it (`ulimit {flag}`), name fewer hosts, or use --no-persist"
)]
pub struct TooManyHosts {
    children: u64,
    needed: u64,
    limit: u64,
    what: &'static str,
    flag: &'static str,
}

/// Raises the soft limits so that `children` can run at once.
pub(crate) fn make_room(children: usize) -> Result<(), TooManyHosts> {
    let children = children as u64;
    let raise = |resource, each: u64, what, flag| {
        let needed = children.saturating_mul(each).saturating_add(SPARE);
        let Ok((soft, hard)) = getrlimit(resource) else {
            return Ok(());
        };
        // Twice the need leaves room for children that are still dying, and for HTTP clients.
        let wanted = needed.saturating_mul(2).min(hard);
        let raised = wanted > soft && setrlimit(resource, wanted, hard).is_ok();
        let limit = if raised { wanted } else { soft };
        if limit >= needed {
            return Ok(());
        }
        Err(TooManyHosts {
            children,
            needed,
            limit,
            what,
            flag,
        })
    };
    raise(
        Resource::RLIMIT_NOFILE,
        DESCRIPTORS_PER_CHILD,
        "open files",
        "-n",
    )?;
    // The kernel does not hold root to the limit on processes.
    if nix::unistd::getuid().is_root() {
        return Ok(());
    }
    raise(Resource::RLIMIT_NPROC, 1, "processes", "-u")
}
