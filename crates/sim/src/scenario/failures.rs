//! Scenarios for `doctor`, `logs` and `nodes`, in which hardware fails or is set up wrongly.

use super::draft::{Draft, INCIDENT_START, KIB, MIB};
use crate::site::demand::{Step, User};
use crate::site::fault::{Fault, FaultKind};
use crate::site::hardware::{Disk, Role};
use crate::site::op::Op;
use crate::site::version::Version;

const MINUTE: f64 = 60.0;
const HOUR: f64 = 3600.0;

impl Draft {
    /// Six hours of an Ethernet cluster. `docs/reference/demo.md` lists the faults.
    pub(super) fn many_faults(&mut self) {
        use FaultKind::*;
        let node = |number: usize| number - 1;
        let ost = |number: usize| 2 + number;
        let (oss2, oss3) = (3, 4);
        self.site.boot = -6.0 * HOUR;
        self.job_start = self.site.boot + 10.0 * MINUTE;
        self.fill_with_jobs(1.0);
        self.tune_clients(64);
        self.slow_down(ost(1), 60.0, -3.0 * HOUR);

        let site = &mut self.site;
        let client_nids = site.clients.iter_mut().map(|it| &mut it.nid);
        for nid in client_nids.chain(site.servers.iter_mut().map(|it| &mut it.nid)) {
            *nid = nid.replace("@o2ib", "@tcp");
        }
        for (target, percent) in site.osts().zip([58, 61, 92, 60, 59, 62, 57, 60]) {
            site.targets[target].used_share = f64::from(percent) / 100.0;
        }
        site.clients[node(23)].has_flock = false;
        site.clients[node(40)].version = Some(Version::V2_12);
        site.clients[node(41)].version = Some(Version::V2_12);
        site.clients[node(52)].max_dirty_mb = 32;

        let restart = -5.0 * HOUR;
        let mounted = restart + 9.0 * MINUTE;
        let switch_failure = -4.0 * HOUR..-4.0 * HOUR + 2.0 * MINUTE;
        let cut_off = |number| {
            Fault::new(
                LinkDown {
                    client: node(number),
                },
                switch_failure.clone(),
            )
        };
        site.faults.extend((17..=24).map(cut_off));
        site.faults.extend([
            Fault::new(
                Failover {
                    target: ost(2),
                    to: oss2,
                    mounted,
                    evicted: None,
                },
                restart..mounted + MINUTE,
            ),
            Fault::since(StalledChangelog { target: 0 }, -5.5 * HOUR),
            Fault::since(DrainedTarget { target: ost(7) }, -5.5 * HOUR),
            Fault::since(
                OverQuota {
                    uid: User::ALL[0].uid,
                },
                -5.5 * HOUR,
            ),
            // The link is between two of its outages at second 0.
            Fault::since(FlakyLink { client: node(31) }, -2.0 * HOUR - 30.0),
            Fault::since(DeadServer { server: oss3 }, -8.0 * MINUTE),
            Fault::new(
                Eviction {
                    client: node(17),
                    target: 1,
                },
                -80.0..-75.0,
            ),
        ]);
    }

    /// Renames the nodes, and runs one job on all of them.
    fn even_load(&mut self, prefix: &str, intensity: f64) {
        let nodes = 0..self.login + 1;
        let digits = nodes.len().to_string().len();
        for node in nodes.clone() {
            self.site.clients[node].host = format!("{prefix}{:0digits$}", node + 1);
        }
        let job = self.job("xhpl", nodes);
        let io = [(Op::Read, 30.0), (Op::Write, 50.0)]
            .map(|(op, per_s)| Step::io(op, per_s * intensity, MIB));
        self.load(job, self.site.osts(), 8.0, &io);
        let metadata = [
            (Op::Open, 12.0),
            (Op::Close, 12.0),
            (Op::Getattr, 25.0),
            (Op::Enqueue, 37.0),
        ];
        self.load(
            job,
            self.site.mdts(),
            8.0,
            &metadata.map(|(op, per_s)| Step::new(op, per_s * intensity)),
        );
    }

    /// In ten days, `c07`, `c23` and `c41` have leaked 11, 18 and 7 GiB.
    pub(super) fn slab_leak(&mut self) {
        let boot = -240.0 * HOUR;
        self.site.boot = boot;
        self.even_load("c", 1.0);
        for (number, gib) in [(7, 11.0), (23, 18.0), (41, 7.0)] {
            let bytes_per_s = gib * f64::from(1 << 30) / -boot;
            self.site.faults.push(Fault::since(
                FaultKind::SlabLeak {
                    client: number - 1,
                    bytes_per_s,
                },
                boot,
            ));
        }
    }

    /// `n1342` runs at 94 degrees, and `n[0407-0409]` are off.
    pub(super) fn hot_node(&mut self) {
        self.even_load("n", 0.05);
        self.fault(FaultKind::Overheating {
            client: 1341,
            celsius: 94.0,
        });
        (406..409).for_each(|client| self.fault(FaultKind::DeadClient { client }));
    }

    /// A request takes each disk 5 to 7 ms, but `sdh` of `store17` is 30 times slower than 6 ms.
    pub(super) fn slow_disk(&mut self) {
        const BYTES: u64 = 64 * KIB;
        const SPINDLES: u32 = 64;
        let first_oss = self.site.servers.partition_point(|it| it.is_mds);
        for (index, server) in self.site.servers.iter_mut().enumerate().skip(first_oss) {
            server.name = format!("store{:02}", index - first_oss + 1);
            let as_client = self
                .site
                .clients
                .iter_mut()
                .filter(|it| it.role == Role::Server(index));
            as_client.for_each(|client| client.host.clone_from(&server.name));
        }
        let slow = self.site.osts().start + 16 * 12 + 7;
        for target in self.site.osts() {
            let access_us = if target == slow {
                5000.0
            } else {
                self.between(4000.0, 6000.0)
            };
            self.site.targets[target].disk = Disk {
                access_us,
                // The transfer takes 1 ms.
                bytes_per_s: BYTES as f64 * f64::from(SPINDLES) * 1000.0,
                parallelism: SPINDLES,
                journal_writes: 0.0,
                nonrotational: false,
            };
        }
        let job = self.job("archive", 0..self.login + 1);
        let per_s = 6.0 * self.site.osts().len() as f64;
        self.load(
            job,
            self.site.osts(),
            8.0,
            &[Op::Read, Op::Write].map(|op| Step::io(op, per_s, BYTES)),
        );
        self.slow_down(slow, 30.0, INCIDENT_START);
    }
}
