//! What goes wrong with a server, how lltop's notice of it shows, and how it is mended.

use std::time::Duration;

use lltop_sim::{Fault as SimFault, FaultKind};
use lltop_testkit::sshd::Sshd;

use crate::lustre::{Health, Story, View};
use crate::site::{SERVERS, Site};

/// By server: the one that takes over its targets. The MDS mounts its own again.
const PARTNERS: [usize; 3] = [0, 2, 1];
const RECOVERY_S: f64 = 0.7;

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Fault {
    Lctl(Health),
    /// sshd dies, and Lustre goes on.
    Disconnect,
    /// Both die, and the targets come back with fresh counters.
    Restart,
    /// One target moves to the partner.
    Failover,
    /// Someone zeroes a target's counters.
    Clear,
}

impl Fault {
    pub fn shuffled(random: &mut fastrand::Rng) -> [Self; 8] {
        let mut all = [
            Self::Lctl(Health::Hangs(View::Clients)),
            Self::Lctl(Health::Hangs(View::Jobs)),
            Self::Lctl(Health::Cuts(View::Clients)),
            Self::Lctl(Health::Cuts(View::Jobs)),
            Self::Disconnect,
            Self::Restart,
            Self::Failover,
            Self::Clear,
        ];
        random.shuffle(&mut all);
        all
    }

    fn begin(self, site: &mut Site, server: usize) {
        match self {
            Self::Lctl(health) => site.lustre.set_health(server, health),
            Self::Disconnect | Self::Restart => site.sshds[server].kill(),
            Self::Failover | Self::Clear => {}
        }
        let mut story = site.lustre.story();
        let at = story.now_s();
        let cluster = &mut story.cluster;
        let held = (0..cluster.targets.len()).filter(|&it| cluster.holder(it, at) == Some(server));
        let unmount =
            |target, to| SimFault::failover(target, to, [at, f64::INFINITY, f64::INFINITY]);
        let events: Vec<_> = match self {
            Self::Restart => held.map(|target| unmount(target, server)).collect(),
            Self::Failover => held
                .take(1)
                .map(|target| unmount(target, PARTNERS[server]))
                .collect(),
            Self::Clear => held
                .take(1)
                .map(|target| SimFault::clear(target, at))
                .collect(),
            Self::Lctl(_) | Self::Disconnect => Vec::new(),
        };
        for fault in events {
            cluster.add_fault(fault).expect("a valid fault");
        }
    }

    /// `earlier_logins`: how many the server had before the fault.
    fn is_noticed(self, site: &Site, server: usize, earlier_logins: usize) -> bool {
        let is_met = site.lustre.story().servers[server].troubled_reads > 0;
        let flag = |name| site.metrics.of_server(name, SERVERS[server]);
        let is_down = flag("lltop_server_up") == Some(0);
        match self {
            Self::Lctl(Health::Hangs(View::Jobs)) => {
                is_met && site.metrics.sum("lltop_job_stats_late") > 0.0
            }
            // It is shown as down long before the read times out.
            Self::Lctl(Health::Hangs(View::Clients)) => {
                is_met && logins(&site.sshds[server]) > earlier_logins
            }
            Self::Lctl(Health::Cuts(View::Clients)) => is_met && is_down,
            Self::Lctl(_) => is_met,
            Self::Disconnect | Self::Restart => is_down,
            Self::Failover | Self::Clear => true,
        }
    }

    fn end(self, site: &mut Site, server: usize) {
        if let Self::Lctl(Health::Hangs(_)) = self {
            let hung = site.lustre.story().servers[server].troubled_reads;
            assert!(hung <= 2, "{hung} reads piled up on {}", SERVERS[server]);
        }
        match self {
            Self::Lctl(_) => site.lustre.set_health(server, Health::Sound),
            Self::Disconnect | Self::Restart => site.sshds[server].restart(),
            Self::Failover | Self::Clear => {}
        }
    }
}

/// Gives each server its fault until lltop has met them all, and for `linger` more.
pub fn inflict(site: &mut Site, faults: &[(usize, Fault)], linger: Duration) {
    println!("{:.1?}: {faults:?}", site.elapsed());
    let logins = site.sshds.each_ref().map(logins);
    for &(server, fault) in faults {
        fault.begin(site, server);
    }
    for &(server, fault) in faults {
        let what = format!("lltop meets {fault:?} on {}", SERVERS[server]);
        site.until(&what, |site| fault.is_noticed(site, server, logins[server]));
    }
    let end = site.elapsed() + linger;
    site.until("the faults have lasted", |site| site.elapsed() >= end);
    mount_all(&mut site.lustre.story());
    for &(server, fault) in faults {
        fault.end(site, server);
    }
    site.settle();
}

fn logins(sshd: &Sshd) -> usize {
    sshd.log().matches("Accepted publickey").count()
}

fn mount_all(story: &mut Story) {
    let now_s = story.now_s();
    let mut faults = story.cluster.faults.clone();
    for SimFault { kind, during } in &mut faults {
        if let FaultKind::Failover { mounted, .. } = kind
            && mounted.is_infinite()
        {
            (*mounted, during.end) = (now_s, now_s + RECOVERY_S);
        }
    }
    story.cluster.set_faults(faults).expect("valid faults");
}
