//! Sorts one client's response by mount and target as it arrives.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;

use lltop_lustre::client::{self, MountParam};
use lltop_lustre::import::Health;
use lltop_lustre::nid::Nid;
use lltop_lustre::stats::{Ending, Record, Scanner};
use lltop_model::mount::Histogram;
use lltop_model::target::Target;
use lltop_transport::denial;

use crate::banner;
use crate::counters::Unusable;

/// On one node: 8,192 devices, which was Lustre's limit, have about 60,000. Each takes 1 kB here.
const MAX_PARAMS: usize = 150_000;
/// The longest real one, of ten processes' extents, has about 15 kB.
const MAX_BODY_BYTES: usize = 1 << 20;
const MAX_HISTOGRAMS: usize = 32;

pub(crate) const CALLBACKS: &str = "ldlm.services.ldlm_cbd.stats";

/// A counter file.
#[derive(Debug)]
pub(crate) struct Counters {
    pub name: String,
    pub record: Record,
}

#[derive(Debug, Default)]
pub(crate) struct ClientResponse {
    pub mounts: BTreeMap<Arc<str>, MountText>,
    pub callbacks: Option<Counters>,
    /// The names of the mounts' parameters, and `version`.
    pub names: BTreeSet<String>,
    pub has_params: bool,
    pub is_cut: bool,
    /// Saved text may hold `lctl`'s errors too.
    pub shows_lockdown: bool,
    pub unusable: Option<Unusable>,
    block: Option<(String, Vec<u8>)>,
}

#[derive(Debug, Default)]
pub(crate) struct MountText {
    pub uuid: Option<Arc<str>>,
    pub calls: Option<Counters>,
    pub read_ahead: Option<Counters>,
    pub caches: Vec<String>,
    pub histograms: Vec<Histogram>,
    pub devices: BTreeMap<Target, DeviceText>,
}

#[derive(Debug, Default)]
pub(crate) struct DeviceText {
    pub rpcs: Option<Counters>,
    pub changes: Option<Counters>,
    pub server_nid: Option<String>,
    /// The state of a connection that is down and should not be.
    pub outage: Option<String>,
    pub in_flight: Option<u64>,
    pub most_in_flight: Option<u64>,
    pub dirty_bytes: Option<u64>,
}

impl ClientResponse {
    /// Takes whole lines.
    pub fn feed(&mut self, lines: &[u8], scanner: &mut Scanner) {
        for line in lines.split_inclusive(|&byte| byte == b'\n') {
            if line.starts_with(b"error:") {
                self.shows_lockdown |=
                    denial::shows_lockdown([&*String::from_utf8_lossy(line)], false);
            }
            let is_known = |name: &str| MountParam::parse(name).is_some();
            if let Some((name, body)) = banner::header(line, &["llite.", "osc.", "mdc."], is_known)
            {
                self.end_block(scanner);
                self.has_params = true;
                self.block = Some((name.to_owned(), body.to_vec()));
            } else if let Some((_, body)) = &mut self.block
                && body.len() < MAX_BODY_BYTES
            {
                body.extend_from_slice(line);
            }
        }
    }

    /// The text ends inside a line, so the open block cannot be trusted.
    pub fn cut(&mut self) {
        if let Some((_, body)) = &mut self.block {
            body.clear();
            self.is_cut = true;
        }
    }

    pub fn has_rpc_counters(&self) -> bool {
        let mut devices = self.mounts.values().flat_map(|it| it.devices.values());
        devices.any(|device| device.rpcs.is_some())
    }

    pub fn end_block(&mut self, scanner: &mut Scanner) {
        self.sort_block(scanner, Ending::Whole);
    }

    pub fn end_file(&mut self, scanner: &mut Scanner) {
        self.sort_block(scanner, Ending::Last);
    }

    fn sort_block(&mut self, scanner: &mut Scanner, ending: Ending) {
        let Some((name, body)) = self.block.take() else {
            return;
        };
        let param = MountParam::parse(&name);
        if self.names.len() == MAX_PARAMS {
            let (what, limit) = ("client parameters", MAX_PARAMS);
            self.unusable = Some(Unusable::TooMany { what, limit });
            return;
        }
        let is_wanted = param.is_some() || name == CALLBACKS || name == "version";
        if !is_wanted || !self.names.insert(name.clone()) {
            return;
        }
        let mut counters = || {
            let record = Record {
                ending,
                ..record(&body, scanner)
            };
            if record.is_garbled() {
                self.unusable = Some(Unusable::Garbled);
            }
            let name = name.clone();
            Some(Counters { name, record })
        };
        let Some(param) = param else {
            if name == CALLBACKS {
                self.callbacks = counters();
            }
            return;
        };
        let mount = self.mounts.entry(param.mount.into()).or_default();
        let text = String::from_utf8_lossy(&body);
        let Some(target) = param.target else {
            match param.file {
                "stats" => mount.calls = counters(),
                "read_ahead_stats" => mount.read_ahead = counters().map(forgiving),
                "uuid" => mount.uuid = text.split_whitespace().next().map(Arc::from),
                "pcc" => mount.caches = client::cache_folders(&text),
                "extents_stats" | "extents_stats_per_process" => mount.add_buckets(&text),
                _ => {}
            }
            return;
        };
        let is_ost = name.starts_with("osc.");
        if is_ost && param.file == "rpc_stats" {
            mount.add_buckets(&text);
        }
        let device = mount.devices.entry(Target::new(target)).or_default();
        match (param.file, is_ost) {
            ("stats", _) => device.rpcs = counters(),
            ("md_stats", false) => device.changes = counters(),
            ("rpc_stats", _) => device.in_flight = client::rpcs_in_flight(&text),
            ("max_rpcs_in_flight", true) | ("max_mod_rpcs_in_flight", false) => {
                device.most_in_flight = client::first_number(&text);
            }
            ("cur_dirty_bytes", true) => device.dirty_bytes = client::first_number(&text),
            ("ost_conn_uuid" | "mds_conn_uuid" | "conn_uuid", _) => {
                let word = text.split_whitespace().next();
                let nid = word.filter(|word| Nid::parse(word).is_some());
                device.server_nid = nid.map(str::to_owned);
            }
            ("ost_server_uuid" | "mds_server_uuid", _) if !text.contains("DEACTIVATED") => {
                let is_down =
                    |state: &&str| Health::of(state).is_some_and(|it| it != Health::Connected);
                let state = text.split_whitespace().nth(1);
                device.outage = state.filter(is_down).map(str::to_owned);
            }
            _ => {}
        }
    }
}

impl MountText {
    pub fn counter_files(&self) -> impl Iterator<Item = &Counters> {
        let of_devices = self.devices.values().flat_map(|it| [&it.rpcs, &it.changes]);
        of_devices.chain([&self.calls, &self.read_ahead]).flatten()
    }

    fn add_buckets(&mut self, text: &str) {
        for bucket in client::buckets(text) {
            let is_its = |it: &Histogram| it.title == bucket.table && it.pid == bucket.pid;
            if !self.histograms.iter().any(is_its) && self.histograms.len() < MAX_HISTOGRAMS {
                self.histograms.push(Histogram {
                    title: bucket.table.to_owned(),
                    pid: bucket.pid,
                    ..Histogram::default()
                });
            }
            if let Some(histogram) = self.histograms.iter_mut().find(|it| is_its(it)) {
                let sums = histogram.buckets.entry(bucket.label).or_default();
                *sums = [0, 1].map(|side| sums[side].saturating_add(bucket.counts[side]));
            }
        }
    }
}

fn record(mut body: &[u8], scanner: &mut Scanner) -> Record {
    let mut record = Record::default();
    loop {
        body = scanner.scan(body, &mut record);
        // A second snapshot belongs to a file whose name was not printed.
        match memchr::memchr(b'\n', body) {
            Some(end) if !Scanner::is_snapshot_line(body.split_at(end).0) => {
                body = &body[end + 1..]
            }
            _ => break,
        }
    }
    // Even a file without counters has its time.
    if record.snapshot_ns.is_none() && record.counters.is_empty() {
        record.damaged_lines += 1;
    }
    record
}

/// Through Lustre 2.14 the minor counters of read-ahead have blanks in their names.
fn forgiving(mut counters: Counters) -> Counters {
    if counters.record.snapshot_ns.is_some() {
        counters.record.damaged_lines = 0;
    }
    counters
}
