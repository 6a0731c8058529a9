//! Maps a parameter's name or a job id to its target and row.

use lltop_lustre::param::ServerParam;
use lltop_model::jobid;
use lltop_model::series::Owner;
use lltop_model::target::Target;

use super::block::Block;
use super::status::RECOVERY_STATUS;
use crate::banner;
use crate::counters::series::known_file;
use crate::counters::target_counters::TargetCounters;
use crate::counters::{MAX_JOB_ID_TEXT, MAX_JOBS, MAX_NIDS, MAX_TARGETS, ServerCounters};

/// A real job id has at most 31 bytes.
const MAX_JOB_ID_BYTES: usize = 256;

impl ServerCounters {
    pub(super) fn begin_block(&mut self, name: &str) -> Option<Block> {
        self.end_job_list();
        Some(match ServerParam::parse(name)? {
            ServerParam::Export {
                target,
                nid,
                file: file @ ("stats" | "ldlm_stats"),
            } => {
                let target_counters = self.target_counters(target);
                self.draft.contents.has_other_targets |= target_counters.is_none();
                let prefix = &name[..name.len() - nid.len() - file.len() - 1];
                self.reader.prefix.1 = target_counters?;
                self.reader.prefix.0.clear();
                self.reader.prefix.0.extend_from_slice(prefix.as_bytes());
                let nid = self.nids.intern(nid);
                self.limit(nid, MAX_NIDS, "client NIDs");
                Block::Export {
                    target_counters: target_counters?,
                    nid,
                    is_locks: file != "stats",
                }
            }
            ServerParam::Export {
                target,
                nid,
                file: "uuid",
            } => Block::Uuids(Target::new(target), nid.into()),
            ServerParam::Export { .. } => return None,
            ServerParam::Target { target, file } => {
                let file = match file {
                    "job_stats" => {
                        let target_counters = self.target_counters(target)?;
                        self.targets[target_counters].draft.has_job_stats = true;
                        self.draft.open_job_list = Some(target_counters);
                        return Some(Block::Jobs {
                            target_counters,
                            job: None,
                        });
                    }
                    "stats" | "md_stats" => {
                        return Some(Block::TargetStats {
                            target_counters: self.target_counters(target)?,
                        });
                    }
                    RECOVERY_STATUS => RECOVERY_STATUS,
                    _ => known_file(Owner::Target, file)?,
                };
                Block::TargetFile {
                    target_counters: self.target_counters(target)?,
                    file,
                }
            }
            ServerParam::Service {
                name,
                file: "stats",
            } => Block::Service(name.into()),
            ServerParam::Service { name, file } => {
                Block::ServiceFile(name.into(), known_file(Owner::Service, file)?)
            }
            ServerParam::Health => Block::Health,
            ServerParam::Version => Block::Version,
        })
    }

    fn target_counters(&mut self, name: &str) -> Option<usize> {
        self.draft.contents.is_server = true;
        if let Some(target_counters) = self.targets.get_index_of(name) {
            return Some(target_counters);
        }
        let target = Some(Target::new(name)).filter(|target| self.selection.keeps(target))?;
        self.limit(self.targets.len(), MAX_TARGETS, "targets");
        Some(
            self.targets
                .insert_full(name.into(), TargetCounters::new(target, &self.server))
                .0,
        )
    }

    pub(super) fn job(&mut self, target_counters: usize, id: &[u8]) -> Option<usize> {
        self.limit(self.draft.jobs, MAX_JOBS, "job records");
        self.draft.jobs += 1;
        if id.len() > MAX_JOB_ID_BYTES {
            self.draft.skipped_lines += 1;
            return None;
        }
        self.limit(self.draft.job_id_bytes, MAX_JOB_ID_TEXT, "bytes of job ids");
        self.draft.job_id_bytes += id.len();
        let ids = &mut self.targets[target_counters].job_ids;
        Some(match std::str::from_utf8(id) {
            Ok(text) if !id.contains(&b'\\') => ids.predict(id).unwrap_or_else(|| ids.intern(text)),
            _ => ids.intern(&jobid::to_text(id)),
        })
    }
}

pub(super) fn header(line: &[u8]) -> Option<(&str, &[u8])> {
    banner::header(line, &["obdfilter.", "mdt."], |name| {
        ServerParam::parse(name).is_some()
    })
}
