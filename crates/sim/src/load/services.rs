//! The request queues of a server, which all its targets share.

use super::flow::Wave;
use super::stats::Text;
use super::tally::{Counter, Tally};
use super::{Cluster, Op, Version};

/// The lines below the `req_*` ones, in Lustre's order.
type Opcodes = &'static [(&'static str, Op)];

pub(super) struct Service {
    pub name: &'static str,
    opcodes: Opcodes,
}

const fn service(name: &'static str, opcodes: Opcodes) -> Service {
    Service { name, opcodes }
}

pub(super) const OF_OSS: &[Service] = &[
    service(
        "ost.OSS.ost.stats",
        &[
            ("ldlm_extent_enqueue", Op::Enqueue),
            ("ost_getattr", Op::Getattr),
            ("ost_setattr", Op::Setattr),
            ("ost_create", Op::Create),
            ("ost_destroy", Op::Destroy),
            ("ost_get_info", Op::GetInfo),
            ("ost_sync", Op::Sync),
            ("ost_set_info", Op::SetInfo),
            ("ost_quotactl", Op::Quotactl),
        ],
    ),
    service("ost.OSS.ost_create.stats", &[("ost_statfs", Op::Statfs)]),
    service(
        "ost.OSS.ost_io.stats",
        &[
            ("ost_read", Op::Read),
            ("ost_write", Op::Write),
            ("ost_punch", Op::Punch),
        ],
    ),
    service("ost.OSS.ost_out.stats", &[]),
    service("ost.OSS.ost_seq.stats", &[]),
];

pub(super) const OF_MDS: &[Service] = &[
    service(
        "mds.MDS.mdt.stats",
        &[
            ("ldlm_ibits_enqueue", Op::Enqueue),
            ("mds_reint_setattr", Op::Setattr),
            ("mds_reint_create", Op::Mkdir),
            ("mds_reint_unlink", Op::Unlink),
            ("mds_reint_rename", Op::Rename),
            ("mds_reint_open", Op::Open),
            ("mds_statfs", Op::Statfs),
            ("mds_sync", Op::Sync),
        ],
    ),
    service("mds.MDS.mdt_fld.stats", &[]),
    service("mds.MDS.mdt_io.stats", &[]),
    service("mds.MDS.mdt_out.stats", &[]),
    service("mds.MDS.mdt_readpage.stats", &[("mds_close", Op::Close)]),
    service("mds.MDS.mdt_seqm.stats", &[]),
    service("mds.MDS.mdt_seqs.stats", &[]),
];

impl Cluster {
    /// All that the server's targets have done while they were on it.
    pub(super) fn served_by(&self, server: usize, now: f64) -> Tally {
        let mut tally = Tally::default();
        for (target, about) in self.targets.iter().enumerate() {
            let mut stays = self.stays(target);
            stays.retain(|stay| stay.server == server);
            for flow in about.flows.iter().filter(|_| !stays.is_empty()) {
                self.work(target, flow, &stays, &(Self::BOOT..now), |work| {
                    tally.add(work)
                });
            }
        }
        tally
    }

    pub(super) fn service_stats(
        &self,
        server: usize,
        service: &Service,
        served: &Tally,
        text: &mut Text,
    ) {
        // An open travels inside an enqueue, so it is no request of its own.
        let own_requests = service.opcodes.iter().filter(|(_, op)| *op != Op::Open);
        let requests: u64 = own_requests.map(|&(_, op)| served.of(op).count).sum();
        let wait_us = self.servers[server].wait_us;
        let drift = Wave {
            depth: 0.3,
            speed: 0.2,
            phase: server as f64,
        };
        let wave = if self.spec.scenario.waves() {
            drift
        } else {
            Wave::FLAT
        };
        let waited = wave.total_usecs(requests, wait_us, 5000.0);
        let old = text.version == Version::V2_12;
        let (usecs, secs) = if old {
            ("usec", "sec")
        } else {
            ("usecs", "secs")
        };

        text.counter(
            "req_waittime",
            usecs,
            Counter::scattered(requests, wait_us, waited),
            4,
        );
        text.counter(
            "req_qdepth",
            "reqs",
            Counter::exact(requests, wait_us / 1000),
            4,
        );
        text.counter(
            "req_active",
            "reqs",
            Counter::exact(requests, 2 + wait_us / 1000),
            4,
        );
        text.counter("req_timeout", secs, Counter::exact(requests, 1), 4);
        text.counter("reqbuf_avail", "bufs", Counter::exact(requests * 2, 64), 4);
        for &(name, op) in service.opcodes {
            if op == Op::Enqueue || name.starts_with("mds_reint_") {
                text.counter(name, "reqs", Counter::exact(served.of(op).count, 1), 4);
            } else {
                text.counter(name, usecs, served.whole(op), 4);
            }
        }
    }
}
