//! The parameters other than client and job counters: space, recovery, queues, disk times, health
//! and UUIDs.

use lltop_lustre::health;
use lltop_lustre::recovery::RecoveryStatus;
use lltop_model::series::Series;
use lltop_model::status::{Recovery, ServerConnection};

use super::block::Block;
use crate::counters::{MAX_NIDS, MAX_TARGETS, ServerCounters};

const MAX_UUID_BYTES: usize = 40;
pub(super) const RECOVERY_STATUS: &str = "recovery_status";

impl ServerCounters {
    #[cold]
    pub(super) fn end_status(&mut self, block: Block) {
        let record = &self.reader.record;
        let value = String::from_utf8_lossy(&self.reader.value);
        let mut lines = value.lines().map(str::trim).filter(|line| !line.is_empty());
        match block {
            Block::Service(name) if !record.is_garbled() => {
                let (timeline, arrived_s) =
                    (&mut self.draft.timeline, self.reader.record_arrived_s());
                let time_ns = record.snapshot_ns.filter(|&it| it != 0);
                let mark = time_ns.map(|it| timeline.note_read(it, arrived_s, true));
                self.series.stage_service_stats(name, record, mark);
            }
            Block::ServiceFile(name, file) => self.series.stage_service_file(name, file, &value),
            Block::TargetFile {
                target_counters,
                file,
            } => {
                let status = &mut self.targets[target_counters].draft.status;
                match file {
                    RECOVERY_STATUS => {
                        status.recovery = RecoveryStatus::parse(&value).map(recovery)
                    }
                    _ => self.series.stage_target_file(status, file, &value),
                }
                self.draft.contents.lacks_exports |= status
                    .series
                    .gauge(Series::Exports)
                    .is_some_and(|exports| exports > 0)
                    && !status.is_recovering();
            }
            // A client's uuid is 36 random characters; a server's ends in `_UUID`.
            Block::Uuids(target, nid)
                if self.draft.client_nids.len() + self.draft.server_uuids < MAX_NIDS
                    && self.draft.server_connections.len() <= MAX_TARGETS =>
            {
                let connections = self.draft.server_connections.entry(target).or_default();
                for uuid in lines {
                    if uuid.ends_with("_UUID") && uuid.len() <= MAX_UUID_BYTES {
                        self.draft.server_nids.insert(nid.clone());
                        let (nid, uuid) = (nid.clone(), uuid.into());
                        let is_new = connections.insert(ServerConnection { nid, uuid });
                        self.draft.server_uuids += usize::from(is_new);
                    } else if uuid.len() == 36 {
                        self.draft.client_nids.insert(nid.clone());
                    }
                }
            }
            Block::Health => {
                let health = health::parse(&value);
                let is_unhealthy = health.says_unhealthy || health.lbug;
                let healthy = (is_unhealthy || health.says_healthy).then_some(!is_unhealthy);
                self.draft.healthy = self.draft.healthy.or(healthy);
            }
            Block::Version => self.draft.contents.version = lines.next().map(str::to_owned),
            _ => {}
        }
        self.reader.value.clear();
    }
}

fn recovery(read: RecoveryStatus) -> Recovery {
    Recovery {
        status: read.status,
        connected_clients: read.connected_clients,
        completed_clients: read.completed_clients,
        expected_clients: read.expected_clients,
        evicted_clients: read.evicted_clients,
        remaining_s: read.remaining_s,
    }
}
