//! What the screen's history needs to know about a frame: its totals and its size in memory.

use std::sync::Arc;

use crate::delta::{Cell, OpCount};
use crate::frame::Frame;
use crate::observation::Observation;
use crate::query::{self, Query};
use crate::timeline::{HistoryItem, Mark};
use crate::traffic::Folded;

impl HistoryItem for Frame {
    fn mark(&self) -> Mark {
        let total = query::run(self, &Query::by([])).total.load;
        Mark {
            bytes_per_s: total.per_s(total.bytes()),
            req_per_s: total.per_s(total.requests()),
            complete: self.is_complete(),
            ..self.timing()
        }
    }

    fn size_bytes(&self) -> usize {
        /// Allocator overhead, plus an id that may not be shared with any other frame.
        const OVERHEAD: usize = 48;
        let deltas = self.clients.deltas.iter().chain(&self.jobs.deltas);
        let cells = deltas.flat_map(|entry| &entry.delta.cells);
        let traffic: usize = cells
            .map(|cell| {
                let ops = cell.ops.capacity() * size_of::<OpCount>();
                size_of::<Cell>() + ops + size_of_val(cell.sizes.buckets()) + OVERHEAD
            })
            .sum();
        let folded = self.clients.folded.iter().chain(&self.jobs.folded);
        let folded: usize = folded
            .map(|folded| size_of::<Folded>() + size_of_val(&*folded.load.ops) + OVERHEAD)
            .sum();
        let mounts: usize = self
            .mounts
            .iter()
            .map(|entry| entry.mount.size_bytes())
            .sum();
        let findings = self.results.observations().map(Observation::size_bytes);
        let findings: usize = findings.sum();
        let details = self.log.size_bytes() + size_of_val(self.sources.as_slice());
        let details = details + self.usage.as_ref().map_or(0, |it| it.entries() * OVERHEAD);
        let services = self.hosts.iter().flat_map(|server| &server.services);
        let services = services.map(|it| size_of_val(it) + it.series.size_bytes());
        let targets = (self.targets.iter()).map(|it| size_of_val(it) + it.series.size_bytes());
        traffic + folded + mounts + findings + details + targets.chain(services).sum::<usize>()
    }

    fn size_after(&self, earlier: &Self) -> usize {
        match Arc::ptr_eq(&self.names, &earlier.names) {
            true => self.size_bytes(),
            false => self.size_bytes() + self.names.size_bytes(),
        }
    }
}
