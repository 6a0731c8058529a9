//! Which server has each target, and which hosts are up, at a given time.

use crate::site::description::{Host, Site};
use crate::site::fault::{Fault, FaultKind};

/// How long a target recovers after its server has rebooted.
const REBOOT_RECOVERY_S: f64 = 30.0;

/// Whether a command can be run on a host.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Reach {
    /// Commands run normally.
    Up,
    /// No connection can be made.
    Down,
    /// Commands do not return for now.
    Hung {
        /// When the host continues.
        until: f64,
    },
}

/// A period for which a target is mounted on one server.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Mount {
    pub server: usize,
    pub mounted: f64,
    /// When it starts to serve requests.
    pub recovered: f64,
    pub unmounted: f64,
    /// Whether it began with a recovery, which all but the first mount do.
    pub has_recovery: bool,
    /// The client that the recovery gave up on.
    pub evicted: Option<usize>,
}

/// The mounts of `target` under `faults`, in order of time.
pub(crate) fn mounts<'a>(
    site: &Site,
    faults: impl IntoIterator<Item = &'a Fault>,
    target: usize,
) -> Vec<Mount> {
    let may_move_it = |fault: &&Fault| match fault.kind {
        FaultKind::Failover { target: moved, .. } => moved == target,
        kind => matches!(kind, FaultKind::DeadServer { .. }),
    };
    let mut faults = Vec::from_iter(faults.into_iter().filter(may_move_it));
    faults.sort_by(|a, b| a.during.start.total_cmp(&b.during.start));
    let mut mounts = Vec::new();
    let mut last = Mount {
        server: site.targets[target].server,
        mounted: site.boot,
        recovered: site.boot,
        unmounted: f64::INFINITY,
        has_recovery: false,
        evicted: None,
    };
    for Fault { kind, during } in faults {
        let (server, mounted, recovered, evicted) = match *kind {
            FaultKind::Failover {
                to,
                mounted,
                evicted,
                ..
            } => (to, mounted, during.end, evicted),
            FaultKind::DeadServer { server }
                if server == last.server && during.end > last.mounted =>
            {
                (server, during.end, during.end + REBOOT_RECOVERY_S, None)
            }
            _ => continue,
        };
        // A mount that was still to come is replaced by the new one.
        if last.mounted <= during.start {
            mounts.push(Mount {
                unmounted: during.start,
                ..last
            });
        }
        last = Mount {
            server,
            mounted,
            recovered,
            evicted,
            has_recovery: true,
            ..last
        };
    }
    mounts.push(last);
    mounts
}

/// The one of `mounts` that is in place at the time `at`.
pub(crate) fn mount_at(mounts: &[Mount], at: f64) -> Option<Mount> {
    let is_in_place = |mount: &&Mount| (mount.mounted..mount.unmounted).contains(&at);
    mounts.iter().find(is_in_place).copied()
}

impl Site {
    /// Whether a command can be run on `host` at `now`. An unknown host is down.
    pub fn reach(&self, host: &str, now: f64) -> Reach {
        self.host(host)
            .map_or(Reach::Down, |host| self.reach_of(host, now))
    }

    pub(crate) fn reach_of(&self, host: Host, now: f64) -> Reach {
        let mut reach = Reach::Up;
        for fault in self.faults.iter().filter(|fault| fault.is_active(now)) {
            let hung = Reach::Hung {
                until: fault.during.end,
            };
            match fault.kind {
                kind if kind == powered_off(host) => return Reach::Down,
                FaultKind::HungServer { server } if host == Host::Server(server) => reach = hung,
                FaultKind::FrozenClient { client, .. } if host == Host::Node(client) => {
                    reach = hung
                }
                _ => {}
            }
        }
        reach
    }

    /// Every time at which `host` boots, past or future.
    pub(crate) fn boots(&self, host: Host) -> impl Iterator<Item = f64> {
        let outages = self
            .faults
            .iter()
            .filter(move |it| it.kind == powered_off(host));
        outages.map(|fault| fault.during.end).chain([self.boot])
    }

    /// When `host` last booted, as of `now`.
    pub(crate) fn booted(&self, host: Host, now: f64) -> f64 {
        self.boots(host)
            .filter(|&at| at <= now)
            .fold(self.boot, f64::max)
    }
}

fn powered_off(host: Host) -> FaultKind {
    match host {
        Host::Server(server) => FaultKind::DeadServer { server },
        Host::Node(client) => FaultKind::DeadClient { client },
    }
}
