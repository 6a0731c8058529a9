//! Responses that list only the records that changed, each with what it was before.

use lltop_lustre::jobstats;
use lltop_lustre::param::{self, ServerParam};
use lltop_lustre::stats::Record;
use lltop_model::jobid;

use super::filter_hints::FilterHints;
use super::timeline::Position;
use super::{MAX_EXPORTS, MAX_NIDS, Scope, ServerCounters};

impl ServerCounters {
    /// Sets the baseline of one export or job. `text` is its parameter's name, then its text in the
    /// last response.
    pub(crate) fn recall(&mut self, text: &[u8], recalled: FilterHints) -> Option<()> {
        let (name, body) = split_line(text)?;
        let mut record = Record::default();
        let (baseline, row, reading, scope) = match ServerParam::parse(param::header(name)?.0)? {
            ServerParam::Export { target, nid, file } => {
                let target_counters = self.targets.get_mut(target)?;
                read_all(body, |text| self.scanner.scan(text, &mut record));
                let baseline = match file {
                    "stats" => &mut target_counters.stats,
                    _ => &mut target_counters.locks,
                };
                let rows = &mut self.draft.export_rows[usize::from(file != "stats")];
                (self.nids.len() < MAX_NIDS && *rows < MAX_EXPORTS).then_some(())?;
                let row = self.nids.intern(nid);
                *rows += (row + 1).saturating_sub(baseline.rows());
                (baseline, row, target_counters.exports_read, Scope::Clients)
            }
            ServerParam::Target { target, .. } => {
                let target_counters = self.targets.get_mut(target)?;
                let (id, body) = split_line(body)?;
                let id = jobid::to_text(&jobstats::job_id(id)?);
                read_all(body, |text| self.scanner.scan_job(text, &mut record));
                let row = target_counters.job_ids.intern(&id);
                (
                    &mut target_counters.jobs,
                    row,
                    target_counters.jobs_read,
                    Scope::Jobs,
                )
            }
            _ => return None,
        };
        let times = &self.history[scope.index()].times;
        let delay =
            (recalled.mark).map(|mark| times.delay(mark, reading.and_then(|it| it.base_ns)));
        baseline.recall(row, &record, delay, &mut Vec::new());
        if recalled.is_gone {
            baseline.note_gone(row);
        }
        Some(())
    }

    /// Uses the value of a `snapshot_time` line as the time of the following records, and returns
    /// their position. An empty value changes nothing.
    pub(crate) fn note_time(&mut self, value: &str, scope: Scope) -> Position {
        let mut record = Record::default();
        (self.scanner).scan(format!("snapshot_time {value}\n").as_bytes(), &mut record);
        let (timeline, arrived_s) = (&mut self.draft.timeline, self.reader.arrived_s);
        match (record.snapshot_ns, scope) {
            (None, _) => timeline.latest(),
            (Some(time_ns), Scope::Jobs) => {
                timeline.note_activity(time_ns, !value.contains('.'), arrived_s)
            }
            (Some(time_ns), _) => timeline.note_read(time_ns, arrived_s, false),
        }
    }

    /// Ends the staged response; the records that it did not list are unchanged. Unless
    /// `keeps_idle` is set, their counters are freed, and only the filter has them.
    pub(crate) fn end_changes(&mut self, scope: Scope, keeps_idle: bool) {
        self.end_block();
        for target_counters in self.targets.values_mut() {
            let baselines = match scope {
                Scope::Jobs => vec![&mut target_counters.jobs],
                _ => vec![&mut target_counters.stats, &mut target_counters.locks],
            };
            for baseline in baselines {
                baseline.keep_unlisted();
                if !keeps_idle {
                    baseline.release_unlisted();
                }
            }
        }
    }

    /// Notes whether only the filter has the counters of some records.
    pub(crate) fn set_lacks_idle(&mut self, scope: Scope, lacks_idle: bool) {
        self.history[scope.index()].lacks_idle = lacks_idle;
    }

    /// Call it when the filter is lost. If only the filter had some counters, a record without a
    /// baseline may be old.
    pub(crate) fn lose_unlisted(&mut self, scope: Scope) {
        let [lost_exports, lost_jobs] = [Scope::Clients, Scope::Jobs].map(|own| {
            (scope == own || scope == Scope::Anything)
                && std::mem::take(&mut self.history[own.index()].lacks_idle)
        });
        for target_counters in self.targets.values_mut() {
            let exports = target_counters
                .exports_read
                .as_mut()
                .filter(|_| lost_exports);
            let jobs = target_counters.jobs_read.as_mut().filter(|_| lost_jobs);
            for reading in exports.into_iter().chain(jobs) {
                (reading.is_whole, reading.whole_responses) = (false, 0);
            }
        }
    }
}

fn split_line(text: &[u8]) -> Option<(&[u8], &[u8])> {
    let end = memchr::memchr(b'\n', text)?;
    Some((&text[..end], &text[end + 1..]))
}

/// Skips each line at which `scan` stops.
fn read_all<'a>(mut text: &'a [u8], mut scan: impl FnMut(&'a [u8]) -> &'a [u8]) {
    while let Some((_, rest)) = split_line(scan(text)) {
        text = rest;
    }
}
