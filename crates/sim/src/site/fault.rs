//! What goes wrong, and when.

use std::ops::Range;

use super::op::Service;

/// A fault and the time for which it lasts.
#[derive(Clone, Debug, PartialEq)]
pub struct Fault {
    /// What is wrong, and where.
    pub kind: FaultKind,
    /// When it begins and ends. The end may be infinite.
    pub during: Range<f64>,
}

/// The kinds of fault. Hosts, targets and jobs are given by their index in the site.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum FaultKind {
    /// The disk of an OST or MDT takes longer for each access.
    SlowDisk {
        /// Whose disk it is.
        target: usize,
        /// The factor on the time of a read; 1 leaves reads alone.
        reads: f64,
        /// The factor on the time of a write; 1 leaves writes alone.
        writes: f64,
    },
    /// A client's link has less bandwidth and more delay.
    SlowClientLink {
        /// Whose link it is.
        client: usize,
        /// How many times slower it is.
        factor: f64,
    },
    /// A server's link has less bandwidth and more delay.
    SlowServerLink {
        /// Whose link it is.
        server: usize,
        /// How many times slower it is.
        factor: f64,
    },
    /// A client's link drops messages. It is slow, and one connection breaks each minute.
    FlakyLink {
        /// Whose link it is.
        client: usize,
    },
    /// A client cannot reach any server, but still accepts logins.
    LinkDown {
        /// Whose link it is.
        client: usize,
    },
    /// A service has a lower `threads_max`.
    FewThreads {
        /// The server that runs the service.
        server: usize,
        /// The service that is limited.
        service: Service,
        /// The new limit.
        threads: u32,
    },
    /// A server loses power. At the end it boots, and recovers the targets that did not fail over.
    DeadServer {
        /// The server that is off.
        server: usize,
    },
    /// A server answers neither requests nor commands. At the end it continues where it stopped.
    HungServer {
        /// The server that hangs.
        server: usize,
    },
    /// A target is unmounted when the fault begins, and has recovered on another server at its end.
    Failover {
        /// The target that moves.
        target: usize,
        /// The server that takes it over, and keeps it afterwards.
        to: usize,
        /// When it is mounted there, with all counters at zero.
        mounted: f64,
        /// A client that misses the recovery and is evicted.
        evicted: Option<usize>,
    },
    /// A target has no free space, so writes fail.
    FullTarget {
        /// The target that is full.
        target: usize,
    },
    /// A user's files on a target keep growing. A job of that user must send the writes.
    Filling {
        /// The target that loses space.
        target: usize,
        /// The owner of the files.
        uid: u32,
        /// How fast they grow.
        bytes_per_s: f64,
    },
    /// A target has no free inodes, so nothing can be created on it.
    NoInodes {
        /// The target that has none.
        target: usize,
    },
    /// A target's file system turns read-only after a disk error, and `health_check` reports it.
    FailedHealthCheck {
        /// The target that has failed.
        target: usize,
    },
    /// A target evicts a client when the fault begins. The client notices and reconnects at the end.
    Eviction {
        /// The client that is evicted.
        client: usize,
        /// The target that evicts it.
        target: usize,
    },
    /// A client stops while it holds a lock. The other nodes of its jobs wait for that lock until
    /// the target evicts the client.
    FrozenClient {
        /// The client that stops.
        client: usize,
        /// The target on which it holds the lock.
        target: usize,
    },
    /// A client is switched off, and the targets evict it.
    DeadClient {
        /// The client that is off.
        client: usize,
    },
    /// The nodes of a job change the same file or directory, so each change needs the lock back.
    LockContention {
        /// The job whose nodes contend.
        job: usize,
        /// The target that holds the file or directory.
        target: usize,
        /// The time to pass the lock from one node to the next, in microseconds.
        handoff_us: f64,
    },
    /// Someone sets the counters of a target, its exports and its jobs to zero when the fault begins.
    ClearedCounters {
        /// Whose counters are cleared.
        target: usize,
    },
    /// An administrator has stopped the MDS from creating objects on an OST.
    DrainedTarget {
        /// The OST that gets no new objects.
        target: usize,
    },
    /// A changelog reader has stopped, so its backlog grows.
    StalledChangelog {
        /// The MDT that keeps the records.
        target: usize,
    },
    /// A user is over the soft limit of the block quota.
    OverQuota {
        /// The user's numeric id.
        uid: u32,
    },
    /// A client's kernel leaks memory in the slab cache `ll_async_page`.
    SlabLeak {
        /// The client that leaks.
        client: usize,
        /// How fast the cache grows.
        bytes_per_s: f64,
    },
    /// The first CPU socket of a client runs hot.
    Overheating {
        /// The client that is hot.
        client: usize,
        /// The socket's temperature.
        celsius: f64,
    },
}

impl Fault {
    /// How long a target waits for a client to give up a lock before it evicts the client.
    pub(crate) const LOCK_TIMEOUT_S: f64 = 100.0;

    /// A fault of `kind` that lasts for `during`.
    pub fn new(kind: FaultKind, during: Range<f64>) -> Self {
        Self { kind, during }
    }

    /// A fault that begins at `start` and never ends.
    pub fn since(kind: FaultKind, start: f64) -> Self {
        Self::new(kind, start..f64::INFINITY)
    }

    /// The counters of `target` are cleared at the time `at`.
    pub fn clear(target: usize, at: f64) -> Self {
        Self::new(FaultKind::ClearedCounters { target }, at..at)
    }

    /// `target` moves to the server `to`, and its recovery evicts the first client.
    pub fn failover(target: usize, to: usize, [left, mounted, recovered]: [f64; 3]) -> Self {
        let kind = FaultKind::Failover {
            target,
            to,
            mounted,
            evicted: Some(0),
        };
        Self::new(kind, left..recovered)
    }

    /// Whether the fault is present at the time `at`.
    pub fn is_active(&self, at: f64) -> bool {
        self.during.contains(&at)
    }
}
