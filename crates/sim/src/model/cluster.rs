//! A site together with its solution over time.

use std::ops::{Deref, Range};
use std::sync::OnceLock;

use super::placement::{Mount, mount_at, mounts};
use super::route::Conditions;
use super::solver::Solution;
use crate::site::demand::Flow;
use crate::site::description::Site;
use crate::site::fault::{Fault, FaultKind};
use crate::site::hardware::Role;
use crate::site::validate::SiteError;

/// A solved [`Site`], to which it dereferences.
///
/// A phase is solved when it is first needed, and depends only on what happened before it. So a
/// fault can be added while a test runs, and the counters of the past stay as they were.
#[derive(Clone, Debug)]
pub struct Cluster {
    /// Its flows are sorted by target, job and client.
    site: Site,
    phases: Vec<Phase>,
    /// For each target.
    mounts: Vec<Vec<Mount>>,
    /// The indexes of the clients, in the order in which a glob lists their NIDs.
    clients_by_nid: Vec<usize>,
    /// The indexes of the flows, sorted by client and then by target.
    flows_by_client: OnceLock<Vec<usize>>,
}

/// A period in which demand and faults do not change.
#[derive(Clone, Debug)]
struct Phase {
    period: Range<f64>,
    solution: OnceLock<Solution>,
}

impl Deref for Cluster {
    type Target = Site;

    fn deref(&self) -> &Site {
        &self.site
    }
}

impl Cluster {
    /// Checks a site that the caller has composed, and makes it ready to be queried.
    pub fn from_site(site: Site) -> Result<Self, SiteError> {
        site.validate()?;
        Ok(Self::from_valid_site(site))
    }

    pub(crate) fn from_valid_site(mut site: Site) -> Self {
        site.flows.sort_by_key(|it| (it.target, it.job, it.client));
        let mut clients_by_nid = Vec::from_iter(0..site.clients.len());
        clients_by_nid.sort_by_key(|&client| &site.clients[client].nid);
        let mut cluster = Self {
            site,
            phases: Vec::new(),
            mounts: Vec::new(),
            clients_by_nid,
            flows_by_client: OnceLock::new(),
        };
        cluster.plan_phases();
        cluster
    }

    /// Replaces all faults. After an error, the cluster is unchanged.
    pub fn set_faults(&mut self, faults: Vec<Fault>) -> Result<(), SiteError> {
        faults.iter().try_for_each(|it| self.validate_fault(it))?;
        self.site.faults = faults;
        self.plan_phases();
        Ok(())
    }

    /// Adds one fault. After an error, the cluster is unchanged.
    pub fn add_fault(&mut self, fault: Fault) -> Result<(), SiteError> {
        self.set_faults([&self.faults[..], &[fault]].concat())
    }

    /// The server that has `target` mounted at `now`, whether or not it has recovered.
    pub fn holder(&self, target: usize, now: f64) -> Option<usize> {
        self.mount(target, now).map(|mount| mount.server)
    }

    fn plan_phases(&mut self) {
        let site = &self.site;
        self.mounts =
            Vec::from_iter((0..site.targets.len()).map(|it| mounts(site, &site.faults, it)));
        let round_up = |at: f64| {
            site.solve_interval_s
                .map_or(at, |step| (at / step).ceil() * step)
        };
        let mut changes = vec![site.boot];
        for at in site
            .jobs
            .iter()
            .flat_map(|job| [job.start, job.end])
            .map(round_up)
        {
            if at.is_finite() && changes.last() != Some(&at) {
                changes.push(at);
            }
        }
        for Fault { kind, during } in &site.faults {
            changes.extend([during.start, during.end]);
            if let FaultKind::FrozenClient { .. } = kind {
                changes.push(during.start + Fault::LOCK_TIMEOUT_S);
            }
        }
        changes.extend(self.mounts.iter().flatten().map(|mount| mount.recovered));
        changes.push(f64::INFINITY);
        changes.retain(|&at| at >= site.boot);
        changes.sort_by(f64::total_cmp);
        changes.dedup();
        let phase = |ends: &[f64]| Phase {
            period: ends[0]..ends[1],
            solution: OnceLock::new(),
        };
        self.phases = changes.windows(2).map(phase).collect();
    }

    /// The phases that overlap `period`, each cut to it.
    pub(crate) fn phases(
        &self,
        period: Range<f64>,
    ) -> impl Iterator<Item = (Range<f64>, &Solution)> {
        let first = self
            .phases
            .partition_point(|it| it.period.end <= period.start);
        self.phases[first..].iter().map_while(move |phase| {
            let part = phase.period.start.max(period.start)..phase.period.end.min(period.end);
            (!part.is_empty()).then(|| (part, self.solution(phase)))
        })
    }

    /// The solution that holds at `now`, or the first one for a time before the boot.
    pub(crate) fn solution_at(&self, now: f64) -> &Solution {
        let index = self.phases.partition_point(|it| it.period.start <= now);
        self.solution(&self.phases[index.saturating_sub(1)])
    }

    fn solution<'a>(&self, phase: &'a Phase) -> &'a Solution {
        phase.solution.get_or_init(|| {
            let at = phase.period.start;
            let conditions = Conditions::new(self, &Vec::from_iter(&self.faults), at);
            Solution::new(self, conditions, self.running_flows(at))
        })
    }

    pub(crate) fn running_flows(&self, at: f64) -> impl Iterator<Item = &Flow> {
        (self.flows.iter()).filter(move |flow| self.lifetime(flow).contains(&at))
    }

    /// The flows to `target`, sorted by job and client.
    pub(crate) fn flows_to(&self, target: usize) -> &[Flow] {
        let start_of = |target| self.flows.partition_point(|flow| flow.target < target);
        &self.flows[start_of(target)..start_of(target + 1)]
    }

    /// The flows from `client`, sorted by target.
    pub(crate) fn flows_from(&self, client: usize) -> impl Iterator<Item = &Flow> {
        let sorted = self.flows_by_client.get_or_init(|| {
            let mut indexes = Vec::from_iter(0..self.flows.len());
            indexes.sort_by_key(|&index| self.flows[index].client);
            indexes
        });
        let first = sorted.partition_point(|&index| self.flows[index].client < client);
        let flows = sorted[first..].iter().map(|&index| &self.flows[index]);
        flows.take_while(move |flow| flow.client == client)
    }

    pub(crate) fn mounts(&self, target: usize) -> &[Mount] {
        &self.mounts[target]
    }

    pub(crate) fn mount(&self, target: usize, now: f64) -> Option<Mount> {
        mount_at(&self.mounts[target], now)
    }

    /// The targets that `server` has mounted at `now`.
    pub(crate) fn targets_on(&self, server: usize, now: f64) -> Vec<usize> {
        let is_there = |target: &usize| self.holder(*target, now) == Some(server);
        (0..self.targets.len()).filter(is_there).collect()
    }

    /// The targets whose disks are attached to `server`, with their device names. Its own targets
    /// come first, and then those that it takes over at some time.
    pub(crate) fn devices(&self, server: usize) -> Vec<(usize, String)> {
        let is_attached =
            |target: &usize| self.mounts[*target].iter().any(|it| it.server == server);
        let mut targets = Vec::from_iter((0..self.targets.len()).filter(is_attached));
        targets.sort_by_key(|&target| self.targets[target].server != server);
        targets.into_iter().zip((0..).map(device_name)).collect()
    }

    /// The clients that have an export on `target`, in the order in which a glob lists them.
    pub(crate) fn exports(&self, target: usize) -> impl Iterator<Item = usize> {
        let target = &self.targets[target];
        let is_connected = move |&client: &usize| match self.clients[client].role {
            Role::Node => true,
            Role::Server(server) if target.is_mdt => server != target.server,
            Role::Server(server) => self.servers[server].is_mds,
            Role::Loopback => target.is_mdt,
        };
        self.clients_by_nid.iter().copied().filter(is_connected)
    }

    /// When the counters of `target` were last zero.
    pub(crate) fn counting_since(&self, target: usize, now: f64) -> f64 {
        let is_clear = |it: &&Fault| it.kind == FaultKind::ClearedCounters { target };
        let clears = self
            .faults
            .iter()
            .filter(is_clear)
            .map(|it| it.during.start);
        let resets = clears.chain(self.mounts[target].iter().map(|mount| mount.mounted));
        resets.filter(|&at| at <= now).fold(self.boot, f64::max)
    }
}

/// `sda` to `sdz`, then `sdaa` and so on.
fn device_name(index: usize) -> String {
    let stem = (index / 26)
        .checked_sub(1)
        .map_or("sd".to_owned(), device_name);
    format!("{stem}{}", char::from(b'a' + (index % 26) as u8))
}
