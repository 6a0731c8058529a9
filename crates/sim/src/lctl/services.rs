//! The statistics and thread counts of a server's services.

use std::cell::LazyCell;
use std::rc::Rc;

use strum::{EnumCount, VariantArray};

use super::params::Params;
use super::tally::{Counter, Tally};
use super::text::Text;
use crate::model::cluster::Cluster;
use crate::model::resource::Resource;
use crate::model::work::Work;
use crate::site::description::Host;
use crate::site::op::{Op, Service};

/// Lustre starts another thread when fewer than this many are idle.
const SPARE_THREADS: f64 = 2.0;
/// The most threads that are ever busy, as a multiple of their mean number.
const PEAK_FACTOR: f64 = 2.0;

/// The counters of one service.
#[derive(Clone, Default)]
struct ServiceStats {
    wait_us: Counter,
    queued: Counter,
    active: Counter,
    /// The time for which each operation held a thread.
    ops: Tally,
}

/// The lines below the `req_*` ones, in Lustre's order.
fn opcodes(service: Service) -> &'static [(&'static str, &'static [Op])] {
    use Op::*;
    match service {
        Service::Ost => &[
            ("ldlm_extent_enqueue", &[Enqueue]),
            ("ost_getattr", &[Getattr]),
            ("ost_setattr", &[Setattr]),
            ("ost_create", &[Create]),
            ("ost_destroy", &[Destroy]),
            ("ost_get_info", &[GetInfo]),
            ("ost_sync", &[Sync]),
            ("ost_set_info", &[SetInfo]),
            ("ost_quotactl", &[Quotactl]),
        ],
        Service::OstCreate => &[("ost_statfs", &[Statfs])],
        Service::OstIo | Service::MdtIo => &[
            ("ost_read", &[Read]),
            ("ost_write", &[Write]),
            ("ost_punch", &[Punch]),
        ],
        Service::Mdt => &[
            ("ldlm_ibits_enqueue", &[Enqueue]),
            ("mds_reint_setattr", &[Setattr]),
            ("mds_reint_create", &[Mkdir]),
            ("mds_reint_unlink", &[Unlink, Rmdir]),
            ("mds_reint_rename", &[Rename]),
            ("mds_reint_open", &[Open]),
            ("mds_statfs", &[Statfs]),
            ("mds_sync", &[Sync]),
        ],
        Service::MdtOut => &[("mds_statfs", &[Statfs])],
        Service::MdtReadpage => &[("mds_close", &[Close]), ("mds_getxattr", &[Getxattr])],
        Service::LdlmCanceld => &[("ldlm_cancel", &[Cancel])],
        Service::OstOut
        | Service::OstSeq
        | Service::MdtFld
        | Service::MdtSeqm
        | Service::MdtSeqs => &[],
    }
}

fn threads_min(service: Service) -> u32 {
    use Service::*;
    if matches!(service, Ost | OstIo | Mdt | MdtIo | LdlmCanceld) {
        3
    } else {
        2
    }
}

impl Cluster {
    pub(super) fn add_service_params<'a>(
        &'a self,
        server: usize,
        now: f64,
        params: &mut Params<'a>,
    ) {
        let period = self.booted(Host::Server(server), now)..now;
        let all_stats = Rc::new(LazyCell::new(move || {
            let mut all = vec![ServiceStats::default(); Service::COUNT];
            self.work_of(Host::Server(server), now, |work| {
                self.add_served(work, &mut all)
            });
            all
        }));
        for &service in Service::VARIANTS {
            let module = match (service.name().get(..3), self.servers[server].is_mds) {
                (Some("ost"), false) => "ost.OSS",
                (Some("mdt"), true) => "mds.MDS",
                _ if service == Service::LdlmCanceld => "ldlm.services",
                _ => continue,
            };
            let name = |file| format!("{module}.{}.{file}", service.name());
            let all_stats = all_stats.clone();
            params.stats(name("stats"), &period, move |text| {
                all_stats[service as usize].print(service, text)
            });

            let threads = Resource::Threads(server, service);
            let max = move || self.solution_at(now).conditions.capacity(self, threads);
            params.computed(name("threads_max"), max);
            params.computed(name("threads_min"), move || threads_min(service).min(max()));
            let period = period.clone();
            // Threads start when they are needed, and stop only when the limit is lowered.
            params.computed(name("threads_started"), move || {
                let busy = self
                    .phases(period.clone())
                    .map(|(_, it)| it.queue(self, threads).in_progress);
                let needed = busy.fold(0.0, f64::max) * PEAK_FACTOR + SPARE_THREADS;
                (needed as u32).max(threads_min(service)).min(max())
            });
        }
        params.stats("ldlm.services.ldlm_cbd.stats", &period, |_| {});
    }

    fn add_served(&self, work: &Work, all: &mut [ServiceStats]) {
        let Some(service) = work.request.service else {
            return;
        };
        let stats = &mut all[service as usize];
        stats.ops.add(work, work.latency.service_us());
        if work.request.is_rpc {
            let threads = Resource::Threads(work.server, service);
            let queue = work.solution.queue(self, threads);
            let capacity = work.solution.conditions.capacity(self, threads);
            let gauge = |mean: f64| Counter {
                min: mean as u64,
                max: mean.ceil() as u64,
                ..Counter::scattered(work.count(), 0, work.total(mean))
            };
            stats
                .wait_us
                .add(Counter::timed(work, work.latency.wait_us));
            stats
                .queued
                .add(gauge(queue.requests_per_s * queue.wait_us / 1e6));
            stats
                .active
                .add(gauge((1.0 + queue.in_progress).min(capacity.into())));
        }
    }
}

impl ServiceStats {
    fn print(&self, service: Service, text: &mut Text) {
        let (requests, usecs) = (self.wait_us.count, text.time_unit());
        text.counter("req_waittime", usecs, self.wait_us, 4);
        text.counter("req_qdepth", "reqs", self.queued, 4);
        text.counter("req_active", "reqs", self.active, 4);
        text.counter("req_timeout", &usecs[1..], Counter::exact(requests, 5), 4);
        text.counter("reqbuf_avail", "bufs", Counter::exact(requests * 2, 64), 4);
        for &(name, ops) in opcodes(service) {
            if ops == [Op::Enqueue] || name.starts_with("mds_reint_") {
                text.counter(name, "reqs", Counter::exact(self.ops.count(ops), 1), 4);
            } else {
                text.counter(name, usecs, self.ops.of(ops[0]), 4);
            }
        }
    }
}
