//! Keeps the traffic from just before each overload, which shows whose load has changed.

use std::collections::BTreeMap;
use std::sync::Arc;

use lltop_model::frame::Frame;
use lltop_model::target::Kind;

/// A larger frame is not kept, to bound the memory. Culprits are then chosen by their shares alone.
const MAX_CELLS: usize = 50_000;

/// The targets of one kind in one file system.
pub(super) type OverloadKey = (Kind, String);

/// The traffic of earlier frames.
#[derive(Default)]
pub(super) struct EarlierTraffic {
    /// From between one and two windows ago, and from less than one window ago.
    snapshots: [Option<Arc<Frame>>; 2],
    /// The time since the newer snapshot.
    elapsed_s: f64,
    /// For each overload that is under way.
    pinned: BTreeMap<OverloadKey, Option<Arc<Frame>>>,
}

impl EarlierTraffic {
    /// Takes the next frame.
    pub fn advance(&mut self, frame: &Frame, window_s: f64) {
        self.elapsed_s += frame.span_s.unwrap_or(0.0);
        if self.snapshots[1].is_some() && self.elapsed_s < 0.9 * window_s {
            return;
        }
        let is_small = frame.clients.cell_count() + frame.jobs.cell_count() <= MAX_CELLS;
        let traffic = is_small.then(|| Frame {
            span_s: frame.span_s,
            measured_on: frame.measured_on,
            clients: frame.clients.clone(),
            jobs: frame.jobs.clone(),
            job_stats: frame.job_stats,
            late_jobs: frame.late_jobs.clone(),
            server_nids: frame.server_nids.clone(),
            names: frame.names.clone(),
            ..Frame::default()
        });
        self.snapshots = [self.snapshots[1].take(), traffic.map(Arc::new)];
        self.elapsed_s = 0.0;
    }

    /// Sets which overloads are under way, or may be about to show.
    pub fn follow(&mut self, overloads: impl Iterator<Item = OverloadKey>) {
        let with_frame = |key| {
            let before = self.pinned.get(&key).unwrap_or(&self.snapshots[0]).clone();
            (key, before)
        };
        self.pinned = overloads.map(with_frame).collect();
    }

    /// The traffic from before an overload was first seen.
    pub fn before(&self, key: &OverloadKey) -> Option<&Frame> {
        self.pinned.get(key)?.as_deref()
    }
}
