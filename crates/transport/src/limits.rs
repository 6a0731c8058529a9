//! Limits on how much a host may send, and on how many connections this process can keep open.

use nix::sys::resource::{Resource, getrlimit, setrlimit};

/// The longest allowed line in a response or a saved file.
pub const MAX_LINE_BYTES: usize = 1 << 20;

/// The default limit on the size of one response.
pub const MAX_RESPONSE_BYTES: u64 = 2 << 30;

/// Three pipes, and the descriptor that the runtime uses to wait for the child.
const DESCRIPTORS_PER_CHILD: u64 = 4;
const SPARE: u64 = 64;

/// The resource limits of this process are too low for the number of hosts.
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
pub(crate) fn raise_limits(children: usize) -> Result<(), TooManyHosts> {
    let children = children as u64;
    let raise = |resource, each: u64, what, flag| {
        let needed = children.saturating_mul(each).saturating_add(SPARE);
        let Ok((soft, hard)) = getrlimit(resource) else {
            return Ok(());
        };
        // Ask for twice as much, to allow for children that are still exiting and for HTTP clients.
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
    // The limit on processes does not apply to root.
    if nix::unistd::getuid().is_root() {
        return Ok(());
    }
    raise(Resource::RLIMIT_NPROC, 1, "processes", "-u")
}
