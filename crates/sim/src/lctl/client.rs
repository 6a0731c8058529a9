//! The parameters of a node. Its times are round trips, which include everything.

use std::cell::LazyCell;
use std::fmt::Write;
use std::ops::Range;
use std::rc::Rc;

use super::params::Params;
use super::tally::{Counter, Tally};
use crate::model::cluster::Cluster;
use crate::site::demand::JobIds;
use crate::site::description::{Host, Site};
use crate::site::names::{client_uuid, mount_instance, mount_name};
use crate::site::op::Op;

const PAGE_BYTES: u64 = 4096;

/// The RPCs that have a counter of their own, besides lock requests.
const OST_RPCS: [(&str, Op); 7] = [
    ("ost_setattr", Op::Setattr),
    ("ost_read", Op::Read),
    ("ost_write", Op::Write),
    ("ost_punch", Op::Punch),
    ("ost_statfs", Op::Statfs),
    ("ost_sync", Op::Sync),
    ("ldlm_cancel", Op::Cancel),
];
const MDT_RPCS: [(&str, Op); 7] = [
    ("ost_read", Op::Read),
    ("ost_write", Op::Write),
    ("mds_close", Op::Close),
    ("mds_statfs", Op::Statfs),
    ("mds_sync", Op::Sync),
    ("mds_getxattr", Op::Getxattr),
    ("ldlm_cancel", Op::Cancel),
];
/// The lines of an MDC's `md_stats`.
const CHANGES: [(&str, &[Op]); 5] = [
    ("close", &[Op::Close]),
    ("create", &[Op::Mknod, Op::Mkdir]),
    ("rename", &[Op::Rename]),
    ("setattr", &[Op::Setattr]),
    ("unlink", &[Op::Unlink, Op::Rmdir]),
];

/// What a node has sent to one target.
#[derive(Clone, Default)]
struct Sent {
    ops: Tally,
    /// All requests together, which a client calls `req_waittime`.
    round_trips: Counter,
}

/// What a node has sent to each target, computed when a parameter first needs it.
type SentByTarget<'a> = Rc<LazyCell<Vec<Sent>, Box<dyn FnOnce() -> Vec<Sent> + 'a>>>;

/// The counters of one node.
#[derive(Clone)]
struct NodeCounters<'a> {
    node: usize,
    /// From its boot until now.
    period: Range<f64>,
    total: SentByTarget<'a>,
    last_second: SentByTarget<'a>,
}

impl Cluster {
    pub(super) fn add_client_params<'a>(&'a self, node: usize, now: f64, params: &mut Params<'a>) {
        let period = self.booted(Host::Node(node), now)..now;
        let counters = NodeCounters {
            node,
            total: self.sent(node, period.clone()),
            last_second: self.sent(node, now - 1.0..now),
            period,
        };
        let mut devices = vec![format!(
            "lov {}-clilov-{}",
            Site::FILE_SYSTEM,
            mount_instance(node)
        )];
        for (index, target) in self.targets.iter().enumerate() {
            let (module, device) = (target.client_module(), target.client_device(node));
            devices.push(format!("{module} {device}"));
            let device = format!("{module}.{device}");
            self.add_connection(&device, node, index, now, params);
            self.add_rpc_counters(&device, index, &counters, params);
            if target.is_mdt {
                self.add_mdc_params(&device, index, &counters, params);
            } else {
                self.add_osc_params(&device, index, &counters, params);
            }
        }
        params.add_devices(devices);
        add_mount_params(&counters, params);
        params.value(
            "jobid_var",
            if self.job_ids == JobIds::Off {
                "disable"
            } else {
                "SLURM_JOB_ID"
            },
        );
        params.value(
            "jobid_name",
            if self.job_ids == JobIds::Compound {
                "%j:%u:%H"
            } else {
                "%e.%u"
            },
        );
    }

    fn sent(&self, node: usize, period: Range<f64>) -> SentByTarget<'_> {
        Rc::new(LazyCell::new(Box::new(move || {
            let mut by_target = vec![Sent::default(); self.targets.len()];
            for flow in self.flows_from(node) {
                let sent = &mut by_target[flow.target];
                self.work(flow, &period, |work| {
                    let round_trip_us = work.latency.round_trip_us();
                    sent.ops.add(work, round_trip_us);
                    if work.request.is_rpc {
                        sent.round_trips.add(Counter::timed(work, round_trip_us));
                    } else {
                        // It lengthens the lock request that carries it.
                        sent.round_trips.sum += work.total_us(round_trip_us);
                    }
                });
            }
            by_target
        })))
    }

    fn add_rpc_counters<'a>(
        &'a self,
        device: &str,
        target: usize,
        counters: &NodeCounters<'a>,
        params: &mut Params<'a>,
    ) {
        let (peer, rpcs, enqueue) = match self.targets[target].is_mdt {
            true => ("mds", MDT_RPCS, "ldlm_ibits_enqueue"),
            false => ("ost", OST_RPCS, "ldlm_extent_enqueue"),
        };
        let (node, now, total) = (counters.node, counters.period.end, counters.total.clone());
        params.stats(format!("{device}.stats"), &counters.period, move |text| {
            let (Sent { ops, round_trips }, usecs) = (&total[target], text.time_unit());
            text.counter("req_waittime", usecs, *round_trips, 4);
            text.counter(
                enqueue,
                "reqs",
                Counter::exact(ops.of(Op::Enqueue).count, 1),
                4,
            );
            text.counter("read_bytes", "bytes", ops.bytes[0], 4);
            text.counter("write_bytes", "bytes", ops.bytes[1], 4);
            for (name, op) in rpcs {
                text.counter(name, usecs, ops.of(op), 4);
            }
        });
        params.value(
            format!("{device}.{peer}_conn_uuid"),
            self.nid_of_target(target, now),
        );
        params.computed(format!("{device}.{peer}_server_uuid"), move || {
            format!(
                "{}_UUID\t{}",
                self.targets[target].name,
                self.import_state(node, target, now)
            )
        });
        params.value(
            format!("{device}.max_rpcs_in_flight"),
            self.clients[node].max_rpcs_in_flight,
        );
    }

    fn add_mdc_params<'a>(
        &'a self,
        device: &str,
        target: usize,
        counters: &NodeCounters<'a>,
        params: &mut Params<'a>,
    ) {
        let NodeCounters {
            node,
            period,
            total,
            last_second,
        } = counters.clone();
        params.stats(format!("{device}.md_stats"), &period, move |text| {
            for (name, ops) in CHANGES {
                text.counter(
                    name,
                    "reqs",
                    Counter::exact(total[target].ops.count(ops), 1),
                    0,
                );
            }
        });
        let limit = u64::from(self.clients[node].max_rpcs_in_flight)
            .saturating_sub(1)
            .max(1);
        params.value(format!("{device}.max_mod_rpcs_in_flight"), limit);
        params.file(format!("{device}.rpc_stats"), move |text| {
            let changes = CHANGES.iter().flat_map(|(_, ops)| ops.iter().copied());
            let changes = in_flight(&last_second[target], changes).min(limit);
            // The first line keeps the gauge off the line with the parameter's name.
            text.time("snapshot_time:            ", self.date_ns(period.end));
            text.put(&format!("modify_RPCs_in_flight:  {changes}\n"));
        });
    }

    fn add_osc_params<'a>(
        &'a self,
        device: &str,
        target: usize,
        counters: &NodeCounters<'a>,
        params: &mut Params<'a>,
    ) {
        let NodeCounters {
            node,
            total,
            last_second,
            ..
        } = counters.clone();
        let client = &self.clients[node];
        params.value(format!("{device}.max_pages_per_rpc"), 1024);
        params.value(format!("{device}.max_dirty_mb"), client.max_dirty_mb);
        let recent = last_second.clone();
        params.computed(format!("{device}.cur_dirty_bytes"), move || {
            (recent[target].ops.bytes[1].sum / 4).min(u64::from(client.max_dirty_mb) << 20)
        });
        params.computed(format!("{device}.rpc_stats"), move || {
            let limit = u64::from(client.max_rpcs_in_flight);
            let writes = in_flight(&last_second[target], [Op::Write]).min(limit);
            let reads = in_flight(&last_second[target], [Op::Read]).min(limit - writes);
            rpc_stats(reads, writes, &total[target].ops)
        });
    }
}

fn add_mount_params<'a>(counters: &NodeCounters<'a>, params: &mut Params<'a>) {
    let NodeCounters {
        node,
        period,
        total,
        ..
    } = counters.clone();
    let name = |file| format!("llite.{}.{file}", mount_name(node));
    let sum = move |counter: fn(&Tally) -> Counter| {
        let mut sum = Counter::default();
        total.iter().for_each(|sent| sum.add(counter(&sent.ops)));
        sum
    };
    let all = sum.clone();
    params.stats(name("stats"), &period, move |text| {
        // Programs read a third of their data a second time, from the cache.
        let fetched = all(|ops| ops.bytes[0]);
        let reads = Counter {
            count: fetched.count * 4 / 3,
            sum: fetched.sum + fetched.sum / 3,
            ..fetched
        };
        text.counter("read_bytes", "bytes", reads, 4);
        text.counter("write_bytes", "bytes", all(|ops| ops.bytes[1]), 4);
        text.counter("open", text.time_unit(), all(|ops| ops.of(Op::Open)), 4);
        text.counter(
            "getattr",
            text.time_unit(),
            all(|ops| ops.of(Op::Getattr)),
            4,
        );
    });
    let all = sum.clone();
    params.stats(name("read_ahead_stats"), &period, move |text| {
        let reads = all(|ops| ops.bytes[0]);
        let hits = (reads.sum / PAGE_BYTES).saturating_sub(reads.count);
        text.counter("hits", "pages", Counter::exact(hits, 1), 0);
        text.counter("misses", "pages", Counter::exact(reads.count, 1), 0);
    });
    params.stats("ldlm.services.ldlm_cbd.stats", &period, move |text| {
        let waits = sum(|ops| ops.of(Op::CompletionCallback)).count;
        text.counter(
            "ldlm_cp_callback",
            text.time_unit(),
            Counter::exact(waits, 20),
            4,
        );
    });
    params.value(name("uuid"), client_uuid(node));
    params.value(name("statahead_max"), 32);
    params.value(name("max_read_ahead_mb"), 1024);
    params.value(name("max_read_ahead_per_file_mb"), 256);
}

/// The mean number of `ops` in flight, by Little's law, from what was sent in one second.
fn in_flight(one_second: &Sent, ops: impl IntoIterator<Item = Op>) -> u64 {
    let times_us = ops.into_iter().map(|op| one_second.ops.of(op).sum);
    times_us.sum::<u64>().div_ceil(1_000_000)
}

/// An OSC's `rpc_stats`, with every RPC in the bucket of the mean size.
fn rpc_stats(reads: u64, writes: u64, tally: &Tally) -> String {
    let mut text = format!(
        "read RPCs in flight:  {reads}\nwrite RPCs in flight: {writes}\n\n\t\t\tread\t\t\twrite\n\
         pages per rpc         rpcs   % cum % |       rpcs   % cum %"
    );
    for pages in (0..=10).map(|power| 1u64 << power) {
        let [read, write] = tally.bytes.map(|bytes| {
            let mean = (bytes.sum / bytes.count.max(1)).div_ceil(PAGE_BYTES);
            let bucket = mean.next_power_of_two().min(1024);
            let count = if bucket == pages { bytes.count } else { 0 };
            let percent = |is_all: bool| u32::from(is_all && bytes.count > 0) * 100;
            let (share, so_far) = (percent(bucket == pages), percent(bucket <= pages));
            format!("{count:10} {share:3} {so_far:3}")
        });
        let _ = write!(text, "\n{pages}:\t\t{read}   | {write}");
    }
    text
}
