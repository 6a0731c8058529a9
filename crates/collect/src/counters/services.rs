//! A server's request queues: true RPC counts, how long requests wait, and how long I/O takes.

use std::collections::BTreeMap;
use std::sync::Arc;

use lltop_lustre::stats::{Record, Scanner};
use lltop_model::status::Service;

use super::increase::{Earlier, Gain, increase};
use super::timeline::{Mark, Times, seconds_between};

/// Lustre has about a dozen.
const MAX_SERVICES: usize = 64;

#[derive(Debug, Default)]
pub(super) struct Services {
    staged: BTreeMap<Arc<str>, (Record, Option<Mark>)>,
    /// With the time of reading, free of clock steps.
    last: BTreeMap<Arc<str>, (Record, Option<i128>)>,
}

impl Services {
    pub fn stage(&mut self, name: Arc<str>, record: &Record, mark: Option<Mark>) {
        if record.damaged_lines == 0 && self.staged.len() < MAX_SERVICES {
            (self.staged.entry(name)).or_insert_with(|| (record.clone(), mark));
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
        times: &Times,
        scanner: &Scanner,
        is_shared: bool,
        is_lifetime: bool,
    ) -> Vec<Service> {
        let staged = std::mem::take(&mut self.staged).into_iter();
        let timed = staged.map(|(name, (record, mark))| {
            (name, (record, mark.and_then(|mark| times.at_ns(mark))))
        });
        let earlier = std::mem::replace(&mut self.last, timed.collect());
        let gained = |(name, (new, now_ns)): (&Arc<str>, &(Record, Option<i128>))| {
            let Some((old, then_ns)) = earlier.get(name) else {
                return service(name, new, None, scanner, is_shared).filter(|_| is_lifetime);
            };
            let span_s = seconds_between(*then_ns, *now_ns);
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
            service(name, &gained, span_s, scanner, is_shared).filter(|_| gain == Gain::Unbroken)
        };
        self.last.iter().filter_map(gained).collect()
    }
}

fn service(
    name: &Arc<str>,
    record: &Record,
    span_s: Option<f64>,
    scanner: &Scanner,
    is_shared: bool,
) -> Option<Service> {
    let counter = |wanted: &str| {
        let mut counters = record.counters.iter();
        let found = counters.find(|counter| scanner.name(counter.name) == wanted);
        found.map_or((0, 0), |counter| (counter.count, counter.sum))
    };
    // A sum that is absent, or that fell, gives no time.
    let timed = |(count, micros): (u64, u64)| match micros.cast_signed() {
        1.. => (count, micros),
        _ => (0, 0),
    };
    let (requests, wait_us) = counter("req_waittime");
    (wait_us.cast_signed() >= 0).then(|| Service {
        name: name.clone(),
        span_s,
        requests,
        wait_us,
        extent_enqueues: counter("ldlm_extent_enqueue").0,
        inode_enqueues: (!is_shared).then(|| counter("ldlm_ibits_enqueue").0),
        writes: counter("ost_write").0,
        io: ["ost_read", "ost_write"].map(counter).map(timed).into(),
    })
}
