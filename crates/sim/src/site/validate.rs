//! Checks a site that a caller has composed, so that solving it cannot panic.

use super::description::Site;
use super::fault::{Fault, FaultKind};
use super::hardware::{Link, Role};

/// Why a site cannot be solved.
#[derive(Clone, Debug, PartialEq, thiserror::Error)]
pub enum SiteError {
    /// Something refers to an entry that its list does not have.
    #[error("there is no {list} with index {index}; use an index below {len}")]
    NoSuchIndex {
        /// What the list holds, such as `target`.
        list: &'static str,
        /// The index that was given.
        index: usize,
        /// The length of the list.
        len: usize,
    },
    /// A number is outside its range, or is not a number.
    #[error("{what} is {value}; it must be {expected}")]
    OutOfRange {
        /// What the number is.
        what: &'static str,
        /// The value that was given.
        value: f64,
        /// The values that are allowed.
        expected: &'static str,
    },
}

type Checked = Result<(), SiteError>;

fn index<T>(list: &'static str, entries: &[T], index: usize) -> Checked {
    let len = entries.len();
    (index < len)
        .then_some(())
        .ok_or(SiteError::NoSuchIndex { list, index, len })
}

fn require(holds: bool, what: &'static str, value: f64, expected: &'static str) -> Checked {
    holds.then_some(()).ok_or(SiteError::OutOfRange {
        what,
        value,
        expected,
    })
}

fn positive(what: &'static str, value: impl Into<f64>) -> Checked {
    let value = value.into();
    require(
        value > 0.0 && value.is_finite(),
        what,
        value,
        "above 0 and finite",
    )
}

fn not_negative(what: &'static str, value: f64) -> Checked {
    require(
        value >= 0.0 && value.is_finite(),
        what,
        value,
        "0 or more and finite",
    )
}

fn link(link: &Link) -> Checked {
    positive("a link's bandwidth", link.bytes_per_s)?;
    not_negative("a link's latency", link.latency_us)
}

impl Site {
    pub(crate) fn validate(&self) -> Checked {
        require(self.boot.is_finite(), "the boot time", self.boot, "finite")?;
        positive("the solve interval", self.solve_interval_s.unwrap_or(1.0))?;
        self.validate_hardware()?;
        self.validate_demand()?;
        (self.faults.iter()).try_for_each(|fault| self.validate_fault(fault))
    }

    fn validate_hardware(&self) -> Checked {
        index("server", &self.servers, 0)?;
        for server in &self.servers {
            positive("a number of CPUs", server.cpus)?;
            positive("a CPU's slowness", server.cpu_slowness)?;
            positive("a number of threads", server.threads.min(server.io_threads))?;
            link(&server.link)?;
        }
        for target in &self.targets {
            index("server", &self.servers, target.server)?;
            positive("a disk's bandwidth", target.disk.bytes_per_s)?;
            positive("a disk's parallelism", target.disk.parallelism)?;
            not_negative("a disk's access time", target.disk.access_us)?;
            not_negative("a number of journal writes", target.disk.journal_writes)?;
        }
        for client in &self.clients {
            positive("max_rpcs_in_flight", client.max_rpcs_in_flight)?;
            link(&client.link)?;
            if let Role::Server(server) = client.role {
                index("server", &self.servers, server)?;
            }
        }
        Ok(())
    }

    fn validate_demand(&self) -> Checked {
        for job in &self.jobs {
            require(
                job.end >= job.start,
                "a job's end",
                job.end,
                "its start or later",
            )?;
            (job.nodes.iter()).try_for_each(|&node| index("client", &self.clients, node))?;
        }
        for mix in &self.mixes {
            positive("a mix's concurrency", mix.concurrency)?;
            (mix.steps.iter()).try_for_each(|step| not_negative("a rate", step.per_s))?;
        }
        for flow in &self.flows {
            index("target", &self.targets, flow.target)?;
            index("client", &self.clients, flow.client)?;
            index("mix", &self.mixes, flow.mix)?;
            (flow.job).map_or(Ok(()), |job| index("job", &self.jobs, job))?;
            positive("a flow's scale", flow.scale)?;
            positive("a wave's speed", flow.wave.speed)?;
            let depth = flow.wave.depth;
            require(
                (0.0..0.75).contains(&depth),
                "a wave's depth",
                depth,
                "from 0 to below 0.75",
            )?;
        }
        Ok(())
    }

    pub(crate) fn validate_fault(&self, fault: &Fault) -> Checked {
        use FaultKind::*;
        let (start, end) = (fault.during.start, fault.during.end);
        let is_after_boot = start >= self.boot && start.is_finite();
        require(
            is_after_boot,
            "a fault's start",
            start,
            "the boot time or later",
        )?;
        require(end >= start, "a fault's end", end, "its start or later")?;
        let is_target = |target| index("target", &self.targets, target);
        let is_server = |server| index("server", &self.servers, server);
        let is_client = |client| index("client", &self.clients, client);
        let is_factor = |factor: f64| positive("a fault's factor", factor);
        match fault.kind {
            SlowDisk {
                target,
                reads,
                writes,
            } => is_target(target)
                .and(is_factor(reads))
                .and(is_factor(writes)),
            SlowClientLink { client, factor } => is_client(client).and(is_factor(factor)),
            SlowServerLink { server, factor } => is_server(server).and(is_factor(factor)),
            FewThreads {
                server, threads, ..
            } => is_server(server).and(positive("a number of threads", threads)),
            DeadServer { server } | HungServer { server } => is_server(server),
            Failover {
                target,
                to,
                mounted,
                evicted,
            } => {
                let is_within = (start..=end).contains(&mounted);
                require(
                    is_within,
                    "a failover's mount time",
                    mounted,
                    "within the failover",
                )?;
                is_target(target)
                    .and(is_server(to))
                    .and(evicted.map_or(Ok(()), is_client))
            }
            Eviction { client, target } | FrozenClient { client, target } => {
                is_client(client).and(is_target(target))
            }
            LockContention {
                job,
                target,
                handoff_us,
            } => index("job", &self.jobs, job)
                .and(is_target(target))
                .and(positive("a lock's handoff time", handoff_us)),
            FullTarget { target }
            | Filling { target, .. }
            | NoInodes { target }
            | FailedHealthCheck { target }
            | ClearedCounters { target }
            | DrainedTarget { target }
            | StalledChangelog { target } => is_target(target),
            FlakyLink { client }
            | LinkDown { client }
            | DeadClient { client }
            | SlabLeak { client, .. }
            | Overheating { client, .. } => is_client(client),
            OverQuota { .. } => Ok(()),
        }
    }
}
