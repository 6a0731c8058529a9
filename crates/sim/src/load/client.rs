//! `lctl get_param` on a simulated client: the same load, as those who make it count it.

use std::fmt::Write;

use super::get_param::Exit;
use super::pattern::{Pattern, components};
use super::stats::Text;
use super::tally::{Counter, Tally};
use super::{Client, Cluster, Op, Role};

/// Two trips over the network.
const NETWORK_US: u64 = 90;
const PAGE_BYTES: u64 = 4096;
const MOST_IN_FLIGHT: u64 = 8;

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
const CHANGES: [(&str, &[Op]); 5] = [
    ("close", &[Op::Close]),
    ("create", &[Op::Mknod, Op::Mkdir]),
    ("rename", &[Op::Rename]),
    ("setattr", &[Op::Setattr]),
    ("unlink", &[Op::Unlink, Op::Rmdir]),
];
/// Changes that no lock request carries.
const REINTS: [Op; 5] = [Op::Mkdir, Op::Rename, Op::Setattr, Op::Unlink, Op::Rmdir];

struct Node<'a> {
    cluster: &'a Cluster,
    client: usize,
    now: f64,
    params: Vec<(String, Vec<u8>)>,
}

impl Cluster {
    /// The clients that are no servers.
    pub fn nodes(&self) -> impl Iterator<Item = &Client> {
        self.clients.iter().filter(|it| it.role == Role::Node)
    }

    /// A node's line of `/proc/mounts`.
    pub fn mount_line(&self) -> String {
        let (nid, fs) = (&self.servers[0].nid, Self::FILE_SYSTEM);
        format!("{nid}:/{fs} /mnt/{fs} lustre rw,flock,lazystatfs 0 0\n")
    }

    /// What `lctl get_param PATTERNS` prints on the node `host` at `now`, if there is that node.
    pub fn client_get_param(
        &self,
        host: &str,
        patterns: &[impl AsRef<str>],
        now: f64,
    ) -> Option<(Vec<u8>, Exit)> {
        let is_it = |it: &Client| it.host == host && it.role == Role::Node;
        let mut node = Node {
            cluster: self,
            client: self.clients.iter().position(is_it)?,
            now,
            params: Vec::new(),
        };
        node.fill();
        let paths = Vec::from_iter(node.params.iter().map(|(name, _)| components(name)));
        let (mut out, mut exit) = (Vec::new(), Exit::default());
        for argument in patterns {
            let (patterns, before) = (Pattern::alternatives(argument.as_ref()), out.len());
            for ((name, body), path) in node.params.iter().zip(&paths) {
                if patterns.iter().any(|it| it.matches(path)) {
                    out.extend([name.as_bytes(), b"=", body].concat());
                }
            }
            if out.len() == before {
                exit.note_missing(argument.as_ref());
            }
        }
        Some((out, exit))
    }
}

impl Node<'_> {
    fn value(&mut self, name: String, value: impl std::fmt::Display) {
        self.params.push((name, format!("{value}\n").into()));
    }

    fn stats(&mut self, name: String, counters: impl FnOnce(&mut Text)) {
        let cluster = self.cluster;
        let mut text = Text {
            bytes: b"\n".into(),
            version: cluster.spec.version,
        };
        text.header(cluster.date(Cluster::BOOT), cluster.date(self.now));
        counters(&mut text);
        self.params.push((name, text.bytes));
    }

    fn tally(&self, target: usize, since: f64) -> Tally {
        let (cluster, mut tally) = (self.cluster, Tally::default());
        let (flows, stays) = (&cluster.targets[target].flows, cluster.stays(target));
        for flow in flows.iter().filter(|flow| flow.client == self.client) {
            cluster.work(target, flow, &stays, &(since..self.now), |it| tally.add(it));
        }
        tally
    }

    fn fill(&mut self) {
        let instance = format!("ffff8880{:05x}000", 0x5b7b + self.client);
        let (mut bytes, mut waits) = ([Counter::default(); 2], 0);
        for target in 0..self.cluster.targets.len() {
            let tally = self.tally(target, Cluster::BOOT);
            self.device(target, &instance, &tally);
            (0..2).for_each(|side| bytes[side].add(tally.bytes[side]));
            waits += tally.of(Op::CompletionCallback).count;
        }
        let llite = format!("llite.{}-{instance}", Cluster::FILE_SYSTEM);
        // Programs read a third of their data twice.
        let reads = Counter {
            count: bytes[0].count + bytes[0].count / 3,
            sum: bytes[0].sum + bytes[0].sum / 3,
            ..bytes[0]
        };
        self.stats(format!("{llite}.stats"), |text| {
            text.counter("read_bytes", "bytes", reads, 4);
            text.counter("write_bytes", "bytes", bytes[1], 4);
        });
        self.stats(format!("{llite}.read_ahead_stats"), |text| {
            let misses = bytes[0].count;
            let hits = (bytes[0].sum / PAGE_BYTES).saturating_sub(misses);
            text.counter("hits", "pages", Counter::exact(hits, 1), 0);
            text.counter("misses", "pages", Counter::exact(misses, 1), 0);
        });
        self.stats("ldlm.services.ldlm_cbd.stats".to_owned(), |text| {
            text.counter("ldlm_cp_callback", "usecs", Counter::exact(waits, 20), 4);
        });
        self.value("version".to_owned(), self.cluster.spec.version.release());
    }

    fn device(&mut self, target: usize, instance: &str, tally: &Tally) {
        let (cluster, about) = (self.cluster, &self.cluster.targets[target]);
        let (module, peer, rpcs, enqueue) = match about.is_mdt {
            true => ("mdc", "mds", MDT_RPCS, "ldlm_ibits_enqueue"),
            false => ("osc", "ost", OST_RPCS, "ldlm_extent_enqueue"),
        };
        let device = format!("{module}.{}-{module}-{instance}", about.name);
        let holder = cluster.holder(target, self.now);
        let beyond_handler_us = NETWORK_US + cluster.servers[about.server].wait_us;
        let round_trips = |op| {
            let served = tally.whole(op);
            let sum = served.sum + served.count * beyond_handler_us;
            Counter::scattered(served.count, sum / served.count.max(1), sum)
        };
        let reints = REINTS.into_iter().filter(|_| about.is_mdt);
        let ops = rpcs.map(|(_, op)| op).into_iter().chain(reints);
        let mut all = round_trips(Op::Enqueue);
        ops.for_each(|op| all.add(round_trips(op)));
        self.stats(format!("{device}.stats"), |text| {
            text.counter("req_waittime", "usecs", all, 4);
            let enqueues = Counter::exact(tally.of(Op::Enqueue).count, 1);
            text.counter(enqueue, "reqs", enqueues, 4);
            text.counter("read_bytes", "bytes", tally.bytes[0], 4);
            text.counter("write_bytes", "bytes", tally.bytes[1], 4);
            for (name, op) in rpcs {
                text.counter(name, "usecs", round_trips(op), 4);
            }
        });
        let server = &cluster.servers[holder.unwrap_or(about.server)];
        self.value(format!("{device}.{peer}_conn_uuid"), &server.nid);
        let state = holder.map_or("DISCONN", |_| "FULL");
        let uuid = format!("{}_UUID\t{state}", about.name);
        self.value(format!("{device}.{peer}_server_uuid"), uuid);

        // Little's law, over the last second.
        let recent = self.tally(target, self.now - 1.0);
        let in_flight = |op| recent.of(op).sum.div_ceil(1_000_000);
        if about.is_mdt {
            self.stats(format!("{device}.md_stats"), |text| {
                for (name, ops) in CHANGES {
                    let count = ops.iter().map(|&op| tally.of(op).count).sum();
                    text.counter(name, "reqs", Counter::exact(count, 1), 0);
                }
            });
            let changes = in_flight(Op::Close).min(MOST_IN_FLIGHT - 1);
            let gauge = format!("\nmodify_RPCs_in_flight:  {changes}");
            self.value(format!("{device}.rpc_stats"), gauge);
            let limit = format!("{device}.max_mod_rpcs_in_flight");
            return self.value(limit, MOST_IN_FLIGHT - 1);
        }
        let writes = in_flight(Op::Write).min(MOST_IN_FLIGHT);
        let reads = in_flight(Op::Read).min(MOST_IN_FLIGHT - writes);
        self.value(
            format!("{device}.rpc_stats"),
            rpc_stats(reads, writes, tally),
        );
        self.value(format!("{device}.max_rpcs_in_flight"), MOST_IN_FLIGHT);
        self.value(format!("{device}.cur_dirty_bytes"), recent.bytes[1].sum / 4);
    }
}

/// Every RPC is put in the bucket of the mean size.
fn rpc_stats(reads: u64, writes: u64, tally: &Tally) -> String {
    let mut text = format!(
        "\nread RPCs in flight:  {reads}\nwrite RPCs in flight: {writes}\n\n\t\t\tread\t\t\twrite\n\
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
