//! A server's request queues: true RPC counts, and how long requests wait.

use std::collections::BTreeMap;
use std::sync::Arc;

use lltop_lustre::stats::{Record, Scanner};
use lltop_model::status::Service;

use super::increase::{Earlier, Gain, increase};
use super::span::{Moment, Window};

/// Lustre has about a dozen.
const MAX_SERVICES: usize = 64;

#[derive(Debug, Default)]
pub(super) struct Services {
    staged: BTreeMap<Arc<str>, Record>,
    last: BTreeMap<Arc<str>, Record>,
    last_window: Option<Window>,
}

impl Services {
    pub fn stage(&mut self, name: Arc<str>, record: &Record) {
        if record.damaged_lines == 0 && self.staged.len() < MAX_SERVICES {
            self.staged.entry(name).or_insert_with(|| record.clone());
        }
    }

    pub fn is_staged(&self) -> bool {
        !self.staged.is_empty()
    }

    pub fn abandon(&mut self) {
        self.staged.clear();
    }

    /// `is_shared`: the queues also serve targets that were not selected.
    pub fn commit(
        &mut self,
        window: Option<Window>,
        scanner: &Scanner,
        is_shared: bool,
    ) -> Vec<Service> {
        let earlier = std::mem::replace(&mut self.last, std::mem::take(&mut self.staged));
        let earlier_window = std::mem::replace(&mut self.last_window, window);
        let gained = |(name, new): (&Arc<str>, &Record)| {
            let old = earlier.get(name)?;
            let span_s = Moment {
                clock_ns: new.snapshot_ns,
                window,
            }
            .since(Moment {
                clock_ns: old.snapshot_ns,
                window: earlier_window,
            });
            let mut gained = new.clone();
            let gain = increase(
                Some(old),
                &mut gained,
                None,
                Earlier {
                    clock_ns: None,
                    was_whole: true,
                    seems_cut: false,
                },
            );
            let counter = |wanted: &str| {
                let found = gained
                    .counters
                    .iter()
                    .find(|counter| scanner.name(counter.name) == wanted);
                found.map_or((0, 0), |counter| (counter.count, counter.sum))
            };
            let (requests, wait_us) = counter("req_waittime");
            (gain == Gain::Unbroken && wait_us.cast_signed() >= 0).then(|| Service {
                name: name.clone(),
                span_s,
                requests,
                wait_us,
                extent_enqueues: counter("ldlm_extent_enqueue").0,
                inode_enqueues: (!is_shared).then(|| counter("ldlm_ibits_enqueue").0),
                writes: counter("ost_write").0,
            })
        };
        self.last.iter().filter_map(gained).collect()
    }
}
