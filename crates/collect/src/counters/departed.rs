//! Forgets the clients that no target lists any more. In a cloud, new addresses keep appearing.

use super::{MAX_NIDS, ServerCounters};

impl ServerCounters {
    /// Call it with nothing staged. It scans only after many new NIDs, so the cost per NID is
    /// small.
    pub(super) fn forget_departed_clients(&mut self) {
        if self.nids.len() < (self.nids_swept + self.nids_swept / 4 + 64).min(MAX_NIDS) {
            return;
        }
        let mut kept = vec![false; self.nids.len()];
        for target_counters in self.targets.values() {
            target_counters.stats.mark_in_use(&mut kept);
            target_counters.locks.mark_in_use(&mut kept);
        }
        if kept.contains(&false) {
            for target_counters in self.targets.values_mut() {
                target_counters.stats.retain(&kept);
                target_counters.locks.retain(&kept);
            }
            self.nids.retain(&kept);
            self.nids_reported = kept[..self.nids_reported].iter().filter(|&&it| it).count();
        }
        self.nids_swept = self.nids.len();
    }
}

#[cfg(test)]
mod tests {
    use std::fmt::Write;

    use crate::counters::{Scope, Selection, ServerCounters};

    /// Ten clients come and ten go in each round. Client 0 stays, and is unreadable until the end.
    #[test]
    fn clients_that_come_and_go_take_bounded_room_and_count_exactly() {
        const ROUNDS: u64 = 200;
        let mut counters = ServerCounters::new("oss".into(), Selection::default());
        let mut reported = 0;
        for round in 0..=ROUNDS {
            let mut text = String::new();
            for client in (10 * round + 1..=10 * round + 30).chain([0]) {
                let count = match client {
                    0 if round < ROUNDS => "many".to_owned(),
                    0 => "9000".to_owned(),
                    _ => (round + 3 - (client - 1) / 10).to_string(),
                };
                let name = format!("obdfilter.fs-OST0000.exports.{client}@kfi.stats");
                let body = format!(
                    "snapshot_time {}.0\npunch {count} samples [reqs]",
                    round + 1
                );
                writeln!(text, "{name}=\n{body}").unwrap();
            }
            counters.feed(text.as_bytes());
            let response = counters.commit(Scope::Clients, None).unwrap().clients;
            let cells = response.deltas.iter().flat_map(|delta| &delta.cells);
            let counts = Vec::from_iter(cells.map(|cell| cell.ops[0].count));
            assert_eq!(counts, vec![1; if round == 0 { 0 } else { 30 }]);
            assert!(counters.nids.len() < 200);
            reported += counters.take_new_nids().len() as u64;
        }
        assert_eq!(reported, 10 * ROUNDS + 31);
    }
}
