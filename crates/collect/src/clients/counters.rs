//! Turns one client's responses into the deltas of its mounts.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;

use lltop_lustre::stats::Scanner;
use lltop_model::delta::{Cell, Who};
use lltop_model::lifetime::TargetLifetime;
use lltop_model::mount::{Application, Connection, Mount};
use lltop_model::op::Op;
use lltop_model::target::{Kind, Target};

use super::baselines::{Baselines, FileIncrease};
use super::identity::{Identity, MountInstance};
use super::meaning::{self, find};
use super::response::{ClientResponse, DeviceText, MountText};
use crate::counters::{Selection, Window};

#[derive(Debug, Default)]
pub(crate) struct ClientDeltas {
    pub mounts: Vec<Mount>,
    pub instances: Vec<MountInstance>,
    pub identities: Vec<Identity>,
    /// The targets that it has counters for, with the server's NID.
    pub targets: BTreeMap<Target, Option<String>>,
    pub gaps: BTreeSet<Target>,
    /// Connections that were down in this response and the last, with the import's state.
    pub outages: BTreeMap<Target, String>,
    pub is_baseline: bool,
    /// The totals of a baseline.
    pub lifetimes: Vec<TargetLifetime>,
    pub skipped_lines: u64,
    pub clock_ns: Option<u64>,
}

#[derive(Debug)]
pub(crate) struct ClientCounters {
    node: Arc<str>,
    selection: Selection,
    scanner: Scanner,
    pub response: ClientResponse,
    baselines: Baselines,
    /// The last response's mounts and their targets. `None` if it may have had more.
    listed: Option<BTreeMap<Arc<str>, BTreeSet<Target>>>,
    were_down: BTreeSet<Target>,
}

impl ClientCounters {
    pub fn new(node: Arc<str>, selection: Selection, is_lifetime: bool) -> Self {
        let mut baselines = Baselines::default();
        baselines.is_lifetime = is_lifetime;
        Self {
            node,
            selection,
            scanner: Scanner::default(),
            response: ClientResponse::default(),
            baselines,
            listed: None,
            were_down: BTreeSet::new(),
        }
    }

    pub fn feed(&mut self, lines: &[u8]) {
        self.response.feed(lines, &mut self.scanner);
    }

    /// A file's last line, which lacked its newline. If it is truncated, a counter would
    /// seem to be gone or to have fallen, and so to have been reset.
    pub fn feed_unterminated(&mut self, line: &[u8]) {
        self.feed(line);
        let line = String::from_utf8_lossy(line);
        let numbers = line
            .rsplit_once(']')
            .filter(|(name, _)| name.contains(" samples ["));
        let ends_in_sum = numbers.is_some_and(|(_, it)| it.split_whitespace().count() == 3);
        let is_part_of_a_name = !line.trim().contains([' ', '=']);
        if ends_in_sum || is_part_of_a_name {
            self.response.cut();
        }
    }

    pub fn end_block(&mut self) {
        self.response.end_block(&mut self.scanner);
    }

    /// Call it at the end of each saved file, in place of [`ClientCounters::end_block`].
    pub fn end_file(&mut self) {
        self.response.end_file(&mut self.scanner);
    }

    /// Forgets the text since the last commit: a truncated response changes no baseline.
    pub fn abandon(&mut self) {
        self.response = ClientResponse::default();
    }

    /// Takes the text since the last commit as a whole response.
    pub fn commit(&mut self, window: Option<Window>) -> ClientDeltas {
        let response = std::mem::take(&mut self.response);
        self.baselines.begin(window, self.last_seems_cut(&response));
        let mut deltas = ClientDeltas {
            is_baseline: self.baselines.is_first(),
            ..ClientDeltas::default()
        };
        let mut listed = BTreeMap::new();
        for (instance, text) in response.mounts {
            let counted = text.devices.iter().filter(|(_, it)| it.rpcs.is_some());
            let targets = BTreeSet::from_iter(counted.map(|(target, _)| target.clone()));
            listed.insert(instance.clone(), targets);
            let mount = self.mount(instance, text, &mut deltas);
            deltas.mounts.push(mount);
        }
        // What a connection did between the last response and its end is lost.
        for (instance, targets) in self.listed.take().into_iter().flatten() {
            let present = listed.get(&instance);
            let is_gone = |target: &Target| present.is_none_or(|it| !it.contains(target));
            deltas.gaps.extend(targets.into_iter().filter(is_gone));
        }
        self.listed = (!response.is_cut).then_some(listed);

        let callbacks = response.callbacks;
        // With a gap, some of the waits may be those of requests that were not counted.
        if let Some(gained) = callbacks.and_then(|it| self.baselines.advance(it, false))
            && gained.missed_responses == 0
            && deltas.gaps.is_empty()
        {
            let waits = find(&gained.record, "ldlm_cp_callback", &self.scanner);
            share_out_waits(&mut deltas.mounts, waits.map_or(0, |it| it.count));
        }

        let down = deltas.outages.keys().cloned().collect();
        let were_down = std::mem::replace(&mut self.were_down, down);
        deltas.outages.retain(|it, _| were_down.contains(it));
        deltas.skipped_lines = self.baselines.damaged_lines;
        deltas.clock_ns = self.baselines.end();
        self.select(&mut deltas);
        deltas
    }

    /// A mount of the last response has counter files now that it lacked then.
    fn last_seems_cut(&self, response: &ClientResponse) -> bool {
        let instances = self.listed.iter().flat_map(BTreeMap::keys);
        let mounts = instances.filter_map(|instance| response.mounts.get(instance));
        (mounts.flat_map(MountText::counter_files)).any(|file| !self.baselines.knows(file))
    }

    fn select(&self, deltas: &mut ClientDeltas) {
        let keeps = |target: &Target| self.selection.keeps(target);
        let fs = self.selection.fs.as_deref();
        deltas.mounts.retain_mut(|mount| {
            mount.connections.retain(|it| keeps(&it.target));
            let is_measured = mount.application.is_some() || !mount.connections.is_empty();
            is_measured && fs.is_none_or(|fs| fs == mount.fs())
        });
        deltas.targets.retain(|target, _| keeps(target));
        deltas.outages.retain(|target, _| keeps(target));
        deltas.gaps.retain(|it| keeps(it) && !deltas.is_baseline);
    }

    fn mount(&mut self, instance: Arc<str>, text: MountText, deltas: &mut ClientDeltas) -> Mount {
        let listed = self.listed.as_ref();
        let is_new = listed.is_some_and(|listed| !listed.contains_key(&instance));
        let start_ns = text.calls.as_ref().map_or(0, |it| it.record.start_ns);
        deltas.instances.push((instance.clone(), start_ns));
        deltas
            .identities
            .push(Identity::of(instance.clone(), &text));

        let mut connections = Vec::new();
        let mut is_wire_whole = text.devices.keys().any(|it| it.kind() == Kind::Ost);
        for (target, mut device) in text.devices {
            if device.rpcs.is_none() {
                is_wire_whole = false;
                continue;
            }
            let server = deltas.targets.entry(target.clone()).or_default();
            *server = server.take().or(device.server_nid.take());
            let outage = device.outage.take();
            deltas.outages.extend(outage.map(|it| (target.clone(), it)));
            if deltas.is_baseline && self.selection.keeps(&target) {
                deltas.lifetimes.extend(self.lifetime(&target, &device));
            }
            let measured = self.connection(target.clone(), device, is_new);
            if measured.as_ref().is_none_or(|(_, is_whole)| !is_whole) {
                deltas.gaps.insert(target);
                is_wire_whole = false;
            }
            connections.extend(measured.map(|(connection, _)| connection));
        }

        let wire = connections.iter().map(|it| it.cell.read_bytes);
        let wire_read_bytes = is_wire_whole.then(|| wire.fold(0, u64::saturating_add));
        let [calls, read_ahead] =
            [text.calls, text.read_ahead].map(|it| self.baselines.advance(it?, is_new));
        Mount {
            node: self.node.clone(),
            instance,
            path: None,
            pod: None,
            application: calls.map(|calls| self.application(&calls, read_ahead, wire_read_bytes)),
            connections,
            caches: text.caches,
            histograms: text.histograms,
        }
    }

    fn idle_connection(&self, target: Target) -> Connection {
        Connection {
            target,
            span_s: None,
            cell: Cell::new(Who::Client(self.node.clone())),
            round_trips: Vec::new(),
            rpcs: 0,
            rpc_micros: 0,
            lock_waits: None,
            in_flight: None,
            dirty_bytes: None,
        }
    }

    fn lifetime(&self, target: &Target, device: &DeviceText) -> Option<TargetLifetime> {
        let rpcs = &device.rpcs.as_ref()?.record;
        let mut connection = self.idle_connection(target.clone());
        meaning::add_rpcs(&mut connection, rpcs, &self.scanner);
        if let Some(changes) = &device.changes {
            meaning::add_changes(&mut connection, &changes.record, &self.scanner);
        }
        Some(TargetLifetime {
            target: target.clone(),
            span_s: rpcs.age_s(rpcs.snapshot_ns),
            traffic: connection.with_times_and_waits(),
            series: Default::default(),
        })
    }

    /// Also returns whether it covers exactly the time since the last response.
    fn connection(
        &mut self,
        target: Target,
        device: DeviceText,
        is_new: bool,
    ) -> Option<(Connection, bool)> {
        let changes = device.changes.map(|it| self.baselines.advance(it, is_new));
        let rpcs = self.baselines.advance(device.rpcs?, is_new)?;
        let mut connection = Connection {
            span_s: rpcs.span_s,
            in_flight: device.in_flight.zip(device.most_in_flight).map(Into::into),
            dirty_bytes: device.dirty_bytes,
            ..self.idle_connection(target)
        };
        let unnamed = meaning::add_rpcs(&mut connection, &rpcs.record, &self.scanner);
        let mut is_whole = rpcs.is_whole();
        match changes {
            Some(Some(changes)) if changes.missed_responses == rpcs.missed_responses => {
                meaning::add_changes(&mut connection, &changes.record, &self.scanner);
                is_whole &= !changes.is_short;
            }
            _ if connection.target.kind() == Kind::Mdt => {
                meaning::add_unnamed_changes(&mut connection, unnamed);
            }
            _ => {}
        }
        Some((connection, is_whole))
    }

    fn application(
        &self,
        calls: &FileIncrease,
        read_ahead: Option<FileIncrease>,
        wire_read_bytes: Option<u64>,
    ) -> Application {
        let sum = |name| find(&calls.record, name, &self.scanner).map(|it| it.sum);
        let count = |of: &FileIncrease, name| {
            find(&of.record, name, &self.scanner).map_or(0, |it| it.count)
        };
        let read_bytes = sum("read_bytes").unwrap_or(0);
        Application {
            span_s: calls.span_s,
            read_bytes,
            write_bytes: sum("write_bytes").unwrap_or(0),
            cached_bytes: wire_read_bytes
                .filter(|_| calls.is_whole())
                .map(|wire| read_bytes.saturating_sub(wire)),
            read_ahead: read_ahead.map(|pages| ["hits", "misses"].map(|name| count(&pages, name))),
            pcc_attaches: count(calls, "pcc_attach"),
            pcc_opened_bytes: sum("pcc_hit_bytes"),
        }
    }
}

/// Each wait ends one lock request, so those that the other connections' requests cannot explain
/// are this connection's.
fn share_out_waits(mounts: &mut [Mount], waits: u64) {
    let enqueues = |connection: &Connection| connection.cell.count(Op::ENQUEUE);
    let connections = mounts.iter().flat_map(|mount| &mount.connections);
    let all = connections.map(enqueues).fold(0, u64::saturating_add);
    for connection in mounts.iter_mut().flat_map(|mount| &mut mount.connections) {
        let own = enqueues(connection);
        connection.lock_waits = Some(waits.saturating_sub(all - own).min(own));
    }
}
