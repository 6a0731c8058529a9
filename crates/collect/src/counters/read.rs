//! Parses the text of `lctl get_param` into the staged response, in chunks of whole lines.

mod block;
mod file_end;
mod names;
mod status;

use lltop_lustre::jobstats;
use lltop_lustre::stats::{Record, Scanner};

use self::block::Block;
use self::names::header;
use super::{MAX_EXPORTS, ServerCounters, Unusable};

/// A status value is a few lines.
const MAX_VALUE_BYTES: usize = 16 << 10;
const MAX_SHORT_BODY_BYTES: usize = 512;
const SECOND_NS: u64 = 1_000_000_000;

#[derive(Debug, Default)]
pub(super) struct State {
    block: Block,
    record: Record,
    value: Vec<u8>,
    scratch: Vec<u8>,
    /// `obdfilter.fs-OST0000.exports.` and its target: the next name most likely starts the same.
    prefix: (Vec<u8>, usize),
    /// By counter name: whether it starts with `ldlm_`.
    is_lock: Vec<bool>,
    /// The number of counter lines of the previous job in this parameter.
    job_lines: usize,
    /// When the current text arrived, by our clock. `None` for saved text.
    pub arrived_s: Option<f64>,
    /// When the open record's `snapshot_time` arrived, if that was earlier.
    stamp_arrived_s: Option<f64>,
}

impl State {
    pub fn reset(&mut self) {
        self.block = Block::Unneeded;
        self.prefix.0.clear();
        self.value.clear();
        self.record.clear();
        (self.arrived_s, self.stamp_arrived_s) = (None, None);
    }

    fn record_arrived_s(&self) -> Option<f64> {
        self.stamp_arrived_s.or(self.arrived_s)
    }
}

impl ServerCounters {
    /// Records that the text fed from now on arrived at `now_s`, on the clock of [`super::Window`].
    pub fn note_arrival(&mut self, now_s: f64) {
        let reader = &mut self.reader;
        if reader.record.snapshot_ns.is_some() || !reader.record.counters.is_empty() {
            reader.stamp_arrived_s = reader.record_arrived_s();
        }
        reader.arrived_s = Some(now_s);
    }

    /// Parses and stages the next part of a response. `text` must be whole lines.
    pub fn feed(&mut self, mut text: &[u8]) {
        while !text.is_empty() && self.draft.unusable.is_none() {
            let record = &mut self.reader.record;
            text = match self.reader.block {
                Block::Export { .. } | Block::TargetStats { .. } | Block::Service(_) => {
                    self.scanner.scan(text, record)
                }
                Block::Jobs { job: Some(_), .. } => self.scanner.scan_job(text, record),
                _ => text,
            };
            let Some(end) = memchr::memchr(b'\n', text) else {
                return;
            };
            self.line(&text[..end]);
            text = &text[end + 1..];
        }
    }

    /// Handles a line that is not a counter.
    #[inline]
    fn line(&mut self, line: &[u8]) {
        if let Some((nid, is_locks)) = self.next_export(line) {
            self.end_block();
            self.reader.block = Block::Export {
                target_counters: self.reader.prefix.1,
                nid,
                is_locks,
            };
            return;
        }
        if let Block::Jobs {
            target_counters, ..
        } = self.reader.block
            && let Some(id) = jobstats::job_id(line)
        {
            self.end_block();
            self.reader.block = Block::Jobs {
                target_counters,
                job: self.job(target_counters, &id),
            };
            return;
        }
        self.other_line(line);
    }

    #[inline]
    fn next_export(&mut self, line: &[u8]) -> Option<(usize, bool)> {
        let rest = line
            .strip_prefix(self.reader.prefix.0.as_slice())
            .filter(|rest| rest.len() < line.len())?;
        let rest = rest.strip_suffix(b"stats=")?;
        let (nid, is_locks) = match rest.strip_suffix(b".") {
            Some(nid) => (nid, false),
            None => (rest.strip_suffix(b".ldlm_")?, true),
        };
        Some((self.nids.predict(nid)?, is_locks))
    }

    fn other_line(&mut self, line: &[u8]) {
        if let Some((name, body)) = header(line) {
            self.end_block();
            self.draft.contents.has_params = true;
            self.reader.job_lines = 0;
            self.reader.block = self.begin_block(name).unwrap_or_default();
            // Lustre puts a body of one short line beside the name.
            if (1..MAX_SHORT_BODY_BYTES).contains(&body.len()) {
                self.feed(&[body, b"\n"].concat());
            }
            return;
        }
        match self.reader.block {
            Block::TargetFile { .. }
            | Block::ServiceFile(..)
            | Block::Uuids(..)
            | Block::Health
            | Block::Version
                if self.reader.value.len() < MAX_VALUE_BYTES =>
            {
                self.reader.value.extend_from_slice(line);
                self.reader.value.push(b'\n');
            }
            // Other text precedes the job id, so neither the id nor its counters can be read.
            Block::Jobs {
                target_counters, ..
            } if memchr::memmem::find(line, b"job_id:").is_some() => {
                self.end_block();
                self.reader.block = Block::Jobs {
                    target_counters,
                    job: None,
                };
                self.draft.jobs += 1;
                self.draft.skipped_lines += 1;
            }
            // A second timestamp: the name or id above it was lost, so its counters belong to
            // another record.
            Block::Jobs {
                target_counters,
                job: Some(_),
            } if Scanner::is_snapshot_line(line) => {
                self.end_block();
                self.reader.block = Block::Jobs {
                    target_counters,
                    job: None,
                };
                self.draft.skipped_lines += 1;
            }
            Block::Export { .. } | Block::TargetStats { .. } | Block::Service(_)
                if Scanner::is_snapshot_line(line) =>
            {
                self.end_block()
            }
            _ => {}
        }
    }

    fn limit(&mut self, count: usize, limit: usize, what: &'static str) {
        if count >= limit {
            self.draft.unusable = Some(Unusable::TooMany { what, limit });
        }
    }

    /// Stages the record or value that is being read, because no more of its lines follow.
    #[inline]
    pub fn end_block(&mut self) {
        match std::mem::take(&mut self.reader.block) {
            Block::Unneeded | Block::Jobs { job: None, .. } => {}
            Block::Export {
                target_counters,
                nid,
                is_locks,
            } => self.end_export(target_counters, nid, is_locks),
            Block::Jobs {
                target_counters,
                job: Some(job),
            } => self.end_job(target_counters, job),
            Block::TargetStats { target_counters } => self.end_target_stats(target_counters),
            other => self.end_status(other),
        }
        self.reader.record.clear();
        self.reader.stamp_arrived_s = None;
    }

    /// The jobs of the last `job_stats` have all been read.
    pub(super) fn end_job_list(&mut self) {
        if let Some(target_counters) = self.draft.open_job_list.take() {
            self.targets[target_counters].draft.jobs_end = Some(self.draft.timeline.latest());
        }
    }

    #[inline]
    fn end_job(&mut self, target_counters: usize, job: usize) {
        let (record, arrived_s) = (&self.reader.record, self.reader.record_arrived_s());
        self.reader.job_lines = record.counter_lines();
        self.draft.skipped_lines += u64::from(record.damaged_lines);
        self.draft.newest_job_ns = record.snapshot_ns.max(self.draft.newest_job_ns);
        let newest_ns = &mut self.targets[target_counters].draft.newest_job_ns;
        *newest_ns = record.snapshot_ns.max(*newest_ns);
        let active_ns = record.snapshot_ns.unwrap_or(0);
        let is_coarse = record.start_ns == 0 && active_ns.is_multiple_of(SECOND_NS);
        let mark = (self.draft.timeline).note_activity(active_ns, is_coarse, arrived_s);
        let scratch = &mut self.reader.scratch;
        (self.targets[target_counters].jobs).stage(job, record, record.snapshot_ns, mark, scratch);
    }

    fn end_target_stats(&mut self, target_counters: usize) {
        let (record, target_counters) = (&self.reader.record, &mut self.targets[target_counters]);
        target_counters.totals.stage(record);
        if let Some(time_ns) = record.snapshot_ns {
            let arrived_s = self.reader.record_arrived_s();
            let mark = self.draft.timeline.note_read(time_ns, arrived_s, true);
            target_counters
                .draft
                .target_clock
                .get_or_insert((time_ns, mark));
        }
    }

    #[inline]
    fn end_export(&mut self, target_counters: usize, nid: usize, is_locks: bool) {
        let record = &self.reader.record;
        // A name without a time below it is not a reading; it may be the echo of a `set_param`.
        let Some(snapshot_ns) = record
            .snapshot_ns
            .or((record.damaged_lines > 0).then_some(0))
        else {
            return;
        };
        if record.is_garbled() {
            self.draft.unusable = Some(Unusable::Garbled);
        }
        self.draft.skipped_lines += u64::from(record.damaged_lines);
        let target_counters = &mut self.targets[target_counters];
        let is_base =
            !is_locks && snapshot_ns != 0 && target_counters.draft.exports_clock.is_none();
        let arrived_s = self.reader.record_arrived_s();
        let mark = (self.draft.timeline).note_read(snapshot_ns, arrived_s, is_base);
        let baseline = if is_locks {
            let is_lock = &mut self.reader.is_lock;
            for name in record.counters.iter().map(|counter| counter.name) {
                while is_lock.len() <= usize::from(name) {
                    is_lock.push(self.scanner.name(is_lock.len() as u8).starts_with("ldlm_"));
                }
                self.locks_are_copies |= !is_lock[usize::from(name)];
            }
            if self.locks_are_copies {
                return;
            }
            &mut target_counters.locks
        } else {
            if is_base {
                target_counters.draft.exports_clock = Some((snapshot_ns, mark));
                self.draft.clock_ns.get_or_insert(snapshot_ns);
            }
            &mut target_counters.stats
        };
        if baseline.has_seen(nid) {
            let first_ns = self.draft.clock_ns.unwrap_or(snapshot_ns);
            self.draft.contents.has_later_copies |= snapshot_ns.abs_diff(first_ns) > SECOND_NS;
        }
        // Rows are indexed by NID, so a new one also allocates all rows before it.
        let rows = &mut self.draft.export_rows[usize::from(is_locks)];
        let earlier_rows = *rows;
        *rows += (nid + 1).saturating_sub(baseline.rows());
        baseline.stage(nid, record, None, mark, &mut self.reader.scratch);
        self.limit(earlier_rows, MAX_EXPORTS, "exports");
    }
}
