//! Scenarios in which one thing fails on a busy file system.

use super::draft::{Draft, INCIDENT_START};
use crate::site::description::ExpectedFinding;
use crate::site::fault::{Fault, FaultKind};
use crate::site::op::Service;

impl Draft {
    pub(super) fn slow_down(&mut self, target: usize, factor: f64, start: f64) {
        let kind = FaultKind::SlowDisk {
            target,
            reads: factor,
            writes: factor,
        };
        self.site.faults.push(Fault::since(kind, start));
        self.expect("slow_target", None, target..target + 1);
    }

    pub(super) fn slow_target(&mut self) {
        self.busy();
        let (ost, factor) = (self.random.usize(self.site.osts()), self.between(8.0, 30.0));
        self.slow_down(ost, factor, INCIDENT_START);
    }

    pub(super) fn queueing(&mut self) {
        let intensity = self.between(3.0, 4.0);
        self.fill_with_jobs(intensity);
        let server = self.site.targets[self.random.usize(self.site.osts())].server;
        self.fault(FaultKind::FewThreads {
            server,
            service: Service::OstIo,
            threads: 3,
        });
        self.expect_at_server("queueing", server);
    }

    pub(super) fn failover(&mut self) {
        self.busy();
        let oss = self.site.servers.partition_point(|it| it.is_mds)..self.site.servers.len();
        let server = self.random.usize(oss.clone());
        let partner = if server + 1 == oss.end {
            oss.start
        } else {
            server + 1
        };
        self.site
            .faults
            .push(Fault::new(FaultKind::DeadServer { server }, 6.0..60.0));
        for target in self.site.osts() {
            if self.site.targets[target].server == server {
                self.site
                    .faults
                    .push(Fault::failover(target, partner, [6.0, 14.0, 44.0]));
            }
        }
    }

    fn expect_at_server(&mut self, kind: &'static str, server: usize) {
        let places = vec![self.site.servers[server].name.clone()];
        self.site.expected_finding = Some(ExpectedFinding {
            kind,
            job: None,
            places,
        });
    }

    /// Fills the nodes with jobs, and picks an OST.
    fn busy_ost(&mut self) -> usize {
        self.busy();
        self.random.usize(self.site.osts())
    }

    pub(super) fn slow_mdt(&mut self) {
        self.busy();
        let (mdt, factor) = (
            self.random.usize(self.site.mdts()),
            self.between(500.0, 1000.0),
        );
        self.slow_down(mdt, factor, INCIDENT_START);
    }

    pub(super) fn slow_client(&mut self) {
        self.busy();
        let (client, factor) = (self.random.usize(..self.login), self.between(200.0, 400.0));
        self.fault(FaultKind::SlowClientLink { client, factor });
        self.expect("slow_client", None, self.site.osts());
    }

    pub(super) fn slow_server(&mut self) {
        let ost = self.busy_ost();
        let (server, factor) = (self.site.targets[ost].server, self.between(30.0, 60.0));
        self.fault(FaultKind::SlowServerLink { server, factor });
        let targets = self.site.targets.iter().filter(|it| it.server == server);
        self.site.expected_finding = Some(ExpectedFinding {
            kind: "slow_target",
            job: None,
            places: targets.map(|it| it.name.clone()).collect(),
        });
    }

    pub(super) fn dead_server(&mut self) {
        let ost = self.busy_ost();
        let server = self.site.targets[ost].server;
        (self.site.faults).push(Fault::since(FaultKind::DeadServer { server }, -240.0));
        self.expect_at_server("server_unreachable", server);
    }

    pub(super) fn recovery(&mut self) {
        let ost = self.busy_ost();
        let server = self.site.targets[ost].server;
        (self.site.faults).push(Fault::failover(ost, server, [-90.0, -30.0, 270.0]));
        self.expect("recovery", None, ost..ost + 1);
    }

    pub(super) fn target_full(&mut self) {
        let target = self.busy_ost();
        self.fault(FaultKind::FullTarget { target });
        self.expect("target_full", None, target..target + 1);
    }

    pub(super) fn inodes_full(&mut self) {
        self.busy();
        let target = self.random.usize(self.site.mdts());
        self.fault(FaultKind::NoInodes { target });
        self.expect("inodes_full", None, target..target + 1);
    }

    pub(super) fn unhealthy(&mut self) {
        let target = self.busy_ost();
        (self.site.faults).push(Fault::since(
            FaultKind::FailedHealthCheck { target },
            -240.0,
        ));
        self.expect_at_server("unhealthy", self.site.targets[target].server);
    }

    /// The target evicts the client shortly before second 0.
    pub(super) fn frozen_client(&mut self) {
        let target = self.busy_ost();
        let client = self.random.usize(..self.login);
        let start = -Fault::LOCK_TIMEOUT_S - 20.0;
        (self.site.faults).push(Fault::since(
            FaultKind::FrozenClient { client, target },
            start,
        ));
        self.expect("eviction", None, target..target + 1);
    }
}
