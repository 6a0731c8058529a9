//! Sorts the text of `lctl get_param` into a ledger's staged answer, in chunks of whole lines.

use std::sync::Arc;

use lltop_lustre::jobstats;
use lltop_lustre::param::{self, ServerParam};
use lltop_lustre::recovery::RecoveryStatus;
use lltop_lustre::stats::{Record, Scanner, Unit};
use lltop_model::jobid;
use lltop_model::status::Recovery;
use lltop_model::target::Target;

use super::book::Book;
use super::{Ledger, MAX_EXPORTS, MAX_JOBS, MAX_NIDS, MAX_TARGETS, Unusable};

/// A status value is a few lines, and a job id 31 bytes.
const MAX_VALUE_BYTES: usize = 16 << 10;
const MAX_SHORT_BODY_BYTES: usize = 512;
const MAX_JOB_ID_BYTES: usize = 256;

#[derive(Debug, Default)]
pub(super) struct State {
    block: Block,
    record: Record,
    value: Vec<u8>,
    scratch: Vec<u8>,
    /// `obdfilter.fs-OST0000.exports.` and its book: the next name most likely starts the same.
    prefix: (Vec<u8>, usize),
    /// By counter name: whether it starts with `ldlm_`.
    is_lock: Vec<bool>,
}

impl State {
    pub fn reset(&mut self) {
        self.block = Block::Unneeded;
        self.prefix.0.clear();
        self.value.clear();
    }
}

/// The parameter that the text is in.
#[derive(Debug, Default)]
enum Block {
    #[default]
    Unneeded,
    Export {
        book: usize,
        nid: usize,
        is_locks: bool,
    },
    Jobs {
        book: usize,
        job: Option<usize>,
    },
    TargetStats {
        book: usize,
    },
    Service(Arc<str>),
    Status {
        book: usize,
        file: StatusFile,
    },
    Uuids(Arc<str>),
    Health,
    Version,
}

#[derive(Debug, Clone, Copy)]
enum StatusFile {
    TotalKib,
    FreeKib,
    AvailableKib,
    TotalInodes,
    FreeInodes,
    Exports,
    Evictions,
    Recovery,
}

impl Ledger {
    /// `text` is whole lines.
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

    /// A file's last line, which had no newline: either an editor dropped it, or the file was cut.
    pub fn feed_unterminated(&mut self, line: &[u8]) {
        self.feed(line);
        let (Block::Export { book, .. } | Block::Jobs { book, .. }) = self.reader.block else {
            return;
        };
        let record = &mut self.reader.record;
        let numbers: Vec<u64> = line
            .rsplit(|&b| b == b']')
            .next()
            .map_or_else(Vec::new, |tail| {
                String::from_utf8_lossy(tail)
                    .split_whitespace()
                    .filter_map(|word| word.parse().ok())
                    .collect()
            });
        let sum_is_cut = record
            .counters
            .last()
            .zip(numbers.first_chunk())
            .is_some_and(|(counter, &[least, most, sum])| {
                // Versions that print a `start_time` also print a sum of squares.
                let lacks_squares = numbers.len() == 3 && record.start_ns != 0;
                counter.unit == Unit::Bytes
                    && (lacks_squares || sum < most || sum < counter.count.saturating_mul(least))
            });
        let is_part_of_a_name = !line.contains(&b' ') && !line.trim_ascii().ends_with(b":");
        let has_lost_lines =
            record.snapshot_ns.is_none() && matches!(self.reader.block, Block::Export { .. });
        if sum_is_cut || is_part_of_a_name || has_lost_lines || record.damaged_lines > 0 {
            record.damaged_lines = record.damaged_lines.max(1);
            record.snapshot_ns.get_or_insert(0);
            self.books[book].draft.is_cut = true;
            self.draft.is_cut = true;
        }
    }

    /// A line that is no counter.
    #[inline]
    fn line(&mut self, line: &[u8]) {
        if let Some((nid, is_locks)) = self.next_export(line) {
            self.end_block();
            self.reader.block = Block::Export {
                book: self.reader.prefix.1,
                nid,
                is_locks,
            };
            return;
        }
        if let Block::Jobs { book, .. } = self.reader.block
            && let Some(id) = jobstats::job_id(line)
        {
            self.end_block();
            self.reader.block = Block::Jobs {
                book,
                job: self.job(book, &id),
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
            self.reader.block = self.begin_block(name).unwrap_or_default();
            // Lustre puts a body of one short line beside the name.
            if (1..MAX_SHORT_BODY_BYTES).contains(&body.len()) {
                self.feed(&[body, b"\n"].concat());
            }
            return;
        }
        match self.reader.block {
            Block::Status { .. } | Block::Uuids(_) | Block::Health | Block::Version
                if self.reader.value.len() < MAX_VALUE_BYTES =>
            {
                self.reader.value.extend_from_slice(line);
                self.reader.value.push(b'\n');
            }
            // A second time stamp: the name or id above it was lost, and its counters are not ours.
            Block::Jobs { book, job: Some(_) } if Scanner::is_snapshot_line(line) => {
                self.end_block();
                self.reader.block = Block::Jobs { book, job: None };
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

    fn begin_block(&mut self, name: &str) -> Option<Block> {
        Some(match ServerParam::parse(name)? {
            ServerParam::Export {
                target,
                nid,
                file: file @ ("stats" | "ldlm_stats"),
            } => {
                let book = self.book(target);
                self.draft.contents.has_other_targets |= book.is_none();
                let prefix = &name[..name.len() - nid.len() - file.len() - 1];
                self.reader.prefix.1 = book?;
                self.reader.prefix.0.clear();
                self.reader.prefix.0.extend_from_slice(prefix.as_bytes());
                self.limit(self.nids.len(), MAX_NIDS, "client NIDs");
                Block::Export {
                    book: book?,
                    nid: self.nids.intern(nid),
                    is_locks: file != "stats",
                }
            }
            ServerParam::Export {
                nid, file: "uuid", ..
            } => Block::Uuids(nid.into()),
            ServerParam::Export { .. } => return None,
            ServerParam::Target { target, file } => {
                let file = match file {
                    "job_stats" => {
                        let book = self.book(target)?;
                        self.books[book].draft.has_job_stats = true;
                        return Some(Block::Jobs { book, job: None });
                    }
                    "stats" | "md_stats" => {
                        return Some(Block::TargetStats {
                            book: self.book(target)?,
                        });
                    }
                    "kbytestotal" => StatusFile::TotalKib,
                    "kbytesfree" => StatusFile::FreeKib,
                    "kbytesavail" => StatusFile::AvailableKib,
                    "filestotal" => StatusFile::TotalInodes,
                    "filesfree" => StatusFile::FreeInodes,
                    "num_exports" => StatusFile::Exports,
                    "eviction_count" => StatusFile::Evictions,
                    "recovery_status" => StatusFile::Recovery,
                    _ => return None,
                };
                Block::Status {
                    book: self.book(target)?,
                    file,
                }
            }
            ServerParam::Service(name) => Block::Service(name.into()),
            ServerParam::Health => Block::Health,
            ServerParam::Version => Block::Version,
        })
    }

    fn book(&mut self, name: &str) -> Option<usize> {
        self.draft.contents.is_server = true;
        if let Some(book) = self.books.get_index_of(name) {
            return Some(book);
        }
        let target = Some(Target::new(name)).filter(|target| self.selection.keeps(target))?;
        self.limit(self.books.len(), MAX_TARGETS, "targets");
        Some(
            self.books
                .insert_full(name.into(), Book::new(target, &self.server))
                .0,
        )
    }

    fn job(&mut self, book: usize, id: &[u8]) -> Option<usize> {
        self.limit(self.draft.jobs, MAX_JOBS, "job records");
        self.draft.jobs += 1;
        if id.len() > MAX_JOB_ID_BYTES {
            self.draft.skipped_lines += 1;
            return None;
        }
        let ids = &mut self.books[book].job_ids;
        Some(match std::str::from_utf8(id) {
            Ok(text) if !id.contains(&b'\\') => ids.predict(id).unwrap_or_else(|| ids.intern(text)),
            _ => ids.intern(&jobid::to_text(id)),
        })
    }

    fn limit(&mut self, count: usize, limit: usize, what: &'static str) {
        if count >= limit {
            self.draft.unusable = Some(Unusable::TooMany { what, limit });
        }
    }

    /// Call it at the end of each file, so that the next starts afresh.
    #[inline]
    pub fn end_block(&mut self) {
        match std::mem::take(&mut self.reader.block) {
            Block::Unneeded | Block::Jobs { job: None, .. } => {}
            Block::Export {
                book,
                nid,
                is_locks,
            } => self.end_export(book, nid, is_locks),
            Block::Jobs {
                book,
                job: Some(job),
            } => {
                let record = &self.reader.record;
                self.draft.skipped_lines += u64::from(record.damaged_lines);
                self.books[book].jobs.stage(
                    job,
                    record,
                    record.snapshot_ns,
                    &mut self.reader.scratch,
                );
            }
            other => self.end_status(other),
        }
        self.reader.record.clear();
    }

    #[inline]
    fn end_export(&mut self, book: usize, nid: usize, is_locks: bool) {
        let record = &self.reader.record;
        // A name with no time below it is no reading, such as the echo of a `set_param`.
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
        let book = &mut self.books[book];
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
            &mut book.locks
        } else {
            if snapshot_ns != 0 {
                book.draft.exports_clock_ns.get_or_insert(snapshot_ns);
                self.draft.clock_ns.get_or_insert(snapshot_ns);
            }
            &mut book.stats
        };
        // Rows are laid out by NID, so a new one costs the room of all before it.
        self.draft.export_rows += (nid + 1).saturating_sub(baseline.rows());
        baseline.stage(nid, record, None, &mut self.reader.scratch);
        self.limit(self.draft.export_rows / 2, MAX_EXPORTS, "exports");
    }

    #[cold]
    fn end_status(&mut self, block: Block) {
        let record = &self.reader.record;
        let value = String::from_utf8_lossy(&self.reader.value);
        let mut lines = value.lines().map(str::trim).filter(|line| !line.is_empty());
        match block {
            Block::TargetStats { book } => {
                let clock_ns = &mut self.books[book].draft.target_clock_ns;
                *clock_ns = clock_ns.or(record.snapshot_ns);
            }
            Block::Service(name) if !record.is_garbled() => self.services.stage(name, record),
            Block::Status { book, file } => {
                let status = &mut self.books[book].draft.status;
                let number = lines.next().and_then(|line| line.parse().ok());
                match file {
                    StatusFile::TotalKib => status.total_kib = number,
                    StatusFile::FreeKib => status.free_kib = number,
                    StatusFile::AvailableKib => status.available_kib = number,
                    StatusFile::TotalInodes => status.total_inodes = number,
                    StatusFile::FreeInodes => status.free_inodes = number,
                    StatusFile::Exports => status.exports = number,
                    StatusFile::Evictions => status.evictions = number,
                    StatusFile::Recovery => {
                        status.recovery = RecoveryStatus::parse(&value).map(recovery)
                    }
                }
                self.draft.contents.lacks_exports |=
                    status.exports.is_some_and(|exports| exports > 0) && !status.is_recovering();
            }
            // A client's uuid is 36 random characters; a server's ends in `_UUID`.
            Block::Uuids(nid)
                if self.draft.client_nids.len() + self.draft.server_nids.len() < MAX_NIDS =>
            {
                for uuid in lines {
                    if uuid.ends_with("_UUID") {
                        self.draft.server_nids.insert(nid.clone());
                    } else if uuid.len() == 36 {
                        self.draft.client_nids.insert(nid.clone());
                    }
                }
            }
            Block::Health => {
                let is_sick = lines
                    .clone()
                    .any(|line| matches!(line, "NOT HEALTHY" | "LBUG"));
                let healthy = if is_sick {
                    Some(false)
                } else {
                    lines.any(|line| line == "healthy").then_some(true)
                };
                self.draft.healthy = self.draft.healthy.or(healthy);
            }
            Block::Version => self.draft.contents.version = lines.next().map(str::to_owned),
            _ => {}
        }
        self.reader.value.clear();
    }
}

/// A parameter's name and what stands beside it, even behind a banner that lacked its newline.
fn header(line: &[u8]) -> Option<(&str, &[u8])> {
    let name_end = memchr::memchr(b'=', line)?;
    let starts = [&b"obdfilter."[..], b"mdt."]
        .into_iter()
        .filter_map(|kind| memchr::memmem::rfind(&line[..name_end], kind));
    let mut candidates = [0]
        .into_iter()
        .chain(starts)
        .filter_map(|start| param::header(&line[start..]));
    candidates
        .find(|(name, _)| ServerParam::parse(name).is_some())
        .or_else(|| param::header(line))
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
