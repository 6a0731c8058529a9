//! Answers that list only the records that changed, each with what it was before.

use lltop_lustre::jobstats;
use lltop_lustre::param::{self, ServerParam};
use lltop_lustre::stats::Record;
use lltop_model::jobid;

use super::{Ledger, Scope};

impl Ledger {
    /// Takes one export's or job's text, below its parameter's name, as that of the last answer.
    pub(crate) fn recall(&mut self, text: &[u8]) -> Option<()> {
        let (name, body) = split_line(text)?;
        let mut record = Record::default();
        let (baseline, row) = match ServerParam::parse(param::header(name)?.0)? {
            ServerParam::Export { target, nid, file } => {
                let book = self.books.get_mut(target)?;
                read_all(body, |text| self.scanner.scan(text, &mut record));
                let baseline = match file {
                    "stats" => &mut book.stats,
                    _ => &mut book.locks,
                };
                (baseline, self.nids.intern(nid))
            }
            ServerParam::Target { target, .. } => {
                let book = self.books.get_mut(target)?;
                let (id, body) = split_line(body)?;
                let id = jobid::to_text(&jobstats::job_id(id)?);
                read_all(body, |text| self.scanner.scan_job(text, &mut record));
                (&mut book.jobs, book.job_ids.intern(&id))
            }
            _ => return None,
        };
        baseline.recall(row, &record, &mut Vec::new());
        Some(())
    }

    /// Takes a `snapshot_time` line, below the name of a target's `job_stats`, as a job's.
    pub(crate) fn note_newest_job(&mut self, text: &[u8]) -> Option<()> {
        let (name, line) = split_line(text)?;
        let ServerParam::Target { target, .. } = ServerParam::parse(param::header(name)?.0)? else {
            return None;
        };
        let mut record = Record::default();
        self.scanner.scan_job(line, &mut record);
        let newest_ns = &mut self.books.get_mut(target)?.draft.newest_job_ns;
        *newest_ns = record.snapshot_ns.max(*newest_ns);
        Some(())
    }

    /// The records that the staged answer has not listed are as they were, unless recalled later.
    pub(crate) fn release_unlisted(&mut self, scope: Scope) {
        self.end_block();
        for book in self.books.values_mut() {
            if scope == Scope::Jobs {
                book.jobs.release_unlisted();
            } else {
                book.stats.release_unlisted();
                book.locks.release_unlisted();
            }
        }
    }

    /// Nothing more can be recalled, so a record without a baseline need not be a new one.
    pub(crate) fn lose_unlisted(&mut self, scope: Scope) {
        for book in self.books.values_mut() {
            let exports = book.exports_read.as_mut().filter(|_| scope != Scope::Jobs);
            let jobs = book.jobs_read.as_mut().filter(|_| scope != Scope::Clients);
            for reading in exports.into_iter().chain(jobs) {
                reading.is_whole = false;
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
