//! The clients' mounts, added up over frames.

use std::collections::BTreeMap;
use std::sync::Arc;

use crate::frame::Frame;
use crate::host_role::HostRole;
use crate::median;
use crate::mount::{FrameMount, Mount, Pod};
use crate::status::State;
use crate::traffic::Traffic;

/// Limits memory when pods keep creating mounts. Past this, a node's further mounts of a file
/// system count as one.
const MAX_MOUNTS: usize = 50_000;

/// Node, instance, path and pod.
type MountKey = (Arc<str>, Arc<str>, Option<Arc<str>>, Option<Pod>);

#[derive(Default)]
pub(super) struct MountSum {
    mounts: BTreeMap<MountKey, Mount>,
    /// The seconds for which each node was measured. A mount's mean rate is over its node's whole
    /// span, so that the means add up.
    spans: BTreeMap<Arc<str>, Option<f64>>,
    /// The last frame's mounts, which are the result if no mount was ever fresh.
    last_mounts: Option<Vec<FrameMount>>,
    has_server_frames: bool,
}

/// Sets the span of all fresh deltas. A frame's delta has the shortest of its nodes' spans, so the
/// sum over many frames would be too short.
pub(super) fn set_span(traffic: &mut Traffic, span_s: f64) {
    for entry in traffic.deltas.iter_mut().filter(|entry| entry.fresh) {
        let delta = Arc::make_mut(&mut entry.delta);
        delta.span_s = Some(span_s);
        delta.cells.iter_mut().for_each(|it| it.extra_span_s = 0.0);
    }
}

impl MountSum {
    /// In a merged frame, a node has its worst state, but its mounts have their measured spans.
    pub fn add(&mut self, frame: &Frame, is_merged: bool) {
        if frame.measured_on == HostRole::Servers {
            self.has_server_frames = true;
            return;
        }
        let mounts = &frame.mounts;
        let mut spans: BTreeMap<&str, f64> = BTreeMap::new();
        for FrameMount { mount, .. } in mounts.iter().filter(|entry| entry.fresh) {
            let own = mount.connections.iter().map(|it| it.span_s);
            for span_s in own.chain(mount.application.map(|it| it.span_s)).flatten() {
                let least = spans.entry(&mount.node).or_insert(span_s);
                *least = least.min(span_s);
            }
            self.add_mount(Mount::clone(mount));
        }
        for node in &frame.hosts {
            let span_s = spans.get(&*node.name).copied();
            if node.state != State::Ok && !(is_merged && span_s.is_some()) {
                continue;
            }
            let more = span_s.or(frame.span_s).or(frame.interval_s);
            let sum = self.spans.entry(node.name.clone()).or_default();
            *sum = sum.iter().copied().chain(more).reduce(|a, b| a + b);
        }
        self.last_mounts = Some(mounts.clone());
    }

    fn add_mount(&mut self, mut mount: Mount) {
        let key = |it: &Mount| {
            (
                it.node.clone(),
                it.instance.clone(),
                it.path.clone(),
                it.pod.clone(),
            )
        };
        if self.mounts.len() >= MAX_MOUNTS && !self.mounts.contains_key(&key(&mount)) {
            (mount.instance, mount.path) = (format!("{}-others", mount.fs()).into(), None);
            mount.pod = None;
            mount.histograms.clear();
        }
        if let Some(earlier) = self.mounts.get(&key(&mount)) {
            mount.prepend(earlier);
        }
        self.mounts.insert(key(&mount), mount);
    }

    /// The median of the nodes' spans, if every frame was measured on clients.
    pub fn median_span_s(&self) -> Option<f64> {
        median::upper(self.spans.values().flatten().copied()).filter(|_| !self.has_server_frames)
    }

    /// The summed mounts. `None` unless every frame was measured on clients.
    pub fn finish(self) -> Option<Vec<FrameMount>> {
        let last_mounts = self.last_mounts.filter(|_| !self.has_server_frames)?;
        if self.mounts.is_empty() {
            return Some(last_mounts);
        }
        let entry = |mut mount: Mount| {
            let span_s = self.spans.get(&mount.node).copied().flatten();
            if let Some(application) = &mut mount.application {
                application.span_s = span_s;
            }
            // Gauges cannot be summed over time.
            for it in &mut mount.connections {
                (it.span_s, it.in_flight, it.dirty_bytes) = (span_s, None, None);
            }
            FrameMount {
                mount: Arc::new(mount),
                fresh: true,
            }
        };
        Some(self.mounts.into_values().map(entry).collect())
    }
}
