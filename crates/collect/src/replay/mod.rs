//! Frames from saved `lctl get_param` text: one for each pair of neighbouring readings.

pub(crate) mod file;
mod hosts;
pub(crate) mod layout;

use std::collections::BTreeMap;
use std::io;
use std::path::{Path, PathBuf};
use std::sync::atomic::{AtomicUsize, Ordering};
use std::sync::{Arc, Mutex};

use jiff::Timestamp;
use lltop_lustre::stats::is_date;
use lltop_model::assemble::Assembler;
use lltop_model::frame::Frame;
use lltop_model::target::Target;
use lltop_transport::{MAX_ANSWER_BYTES, memory};

use self::file::{MAX_HOSTS, MAX_PREAMBLE_BYTES};
use self::layout::{MAX_ENTRIES, Source};
use crate::ledger::{Contents, Entry, Ledger, Scope, Selection, Unusable};

/// What a changed record takes in a frame, with a few operations.
const CELL_BYTES: usize = 256;
const HOW_TO_SAVE: &str = "save the output of `lctl get_param '*.*.exports.*.stats' '*.*.exports.*.ldlm_stats' '*.*.job_stats'` as root on each server";

#[derive(Debug, thiserror::Error)]
pub enum Error {
    #[error("{}: {}", .0.display(), .1)]
    Unreadable(PathBuf, io::Error),
    #[error("{}: {}", .0.display(), .1)]
    Unusable(PathBuf, Unusable),
    #[error("{}: it is empty or holds no Lustre parameters; {HOW_TO_SAVE}", .0.display())]
    NoLustreData(PathBuf),
    #[error("{}: over the limit of {MAX_HOSTS} hosts in one file; give each host a file in a directory", .0.display())]
    TooManyHosts(PathBuf),
    #[error("{}: over the limit of {MAX_ENTRIES} entries in a directory", .0.display())]
    TooManyEntries(PathBuf),
    #[error("{}: over the limit of {} GiB of text for each host", .0.display(), MAX_ANSWER_BYTES >> 30)]
    TooLong(PathBuf),
    #[error("{}: no Lustre parameter within the limit of {} MiB from its start", .0.display(), MAX_PREAMBLE_BYTES >> 20)]
    LongPreamble(PathBuf),
    #[error("{}: no export or job counters of the chosen targets; {HOW_TO_SAVE}, or give --source clients for text from clients", .0.display())]
    NoCounters(PathBuf),
    #[error("{}: {}; save the output of `lctl get_param 'llite.*.stats' 'osc.*.stats' 'mdc.*.stats' 'mdc.*.md_stats'` as root on each client", .0.display(), .1)]
    NoClientCounters(PathBuf, String),
    #[error("{}: its entries are themselves readings; give them one by one, as {}", .0.display(), .0.join("*").display())]
    Nested(PathBuf),
    #[error("{}: {first} and {second} both hold counters of {target}; if they are readings at different times, give them one by one, as {}", .path.display(), .path.join("*").display())]
    Twice {
        path: PathBuf,
        target: Target,
        first: Arc<str>,
        second: Arc<str>,
    },
    #[error("{} was read before {}; give readings from the oldest to the newest", .later.display(), .earlier.display())]
    OutOfOrder { earlier: PathBuf, later: PathBuf },
}

impl Error {
    /// The readings are sound, and were named wrongly.
    pub fn is_usage(&self) -> bool {
        matches!(
            self,
            Self::Nested(_) | Self::Twice { .. } | Self::OutOfOrder { .. }
        )
    }
}

/// Ledgers by server. A source has its own, so that sources can be read side by side.
type Ledgers = BTreeMap<Arc<str>, Ledger>;

pub struct Replay {
    readings: Vec<PathBuf>,
    next: usize,
    selection: Selection,
    is_one_server: bool,
    ledgers: BTreeMap<Arc<str>, Ledgers>,
    /// Each server's clock at its last reading.
    clocks: BTreeMap<Arc<str>, u64>,
    assembler: Assembler,
}

impl Replay {
    /// A single reading gives one frame of lifetime totals.
    pub fn new(readings: Vec<PathBuf>, selection: Selection) -> Self {
        Self {
            readings,
            next: 0,
            selection,
            is_one_server: false,
            ledgers: BTreeMap::new(),
            clocks: BTreeMap::new(),
            assembler: Assembler::new(None),
        }
    }

    fn take_reading(&mut self) -> Result<Frame, Error> {
        let path = self.readings[self.next].clone();
        let mut staged = self.stage(&path)?;
        if self.next == 0 && holds_parts_of_one_answer(&staged) {
            (self.is_one_server, self.ledgers) = (true, BTreeMap::new());
            staged = self.stage(&path)?;
        }
        refuse_repeats(&path, &staged)?;
        if !staged.iter().any(|server| server.contents.has_params) {
            return Err(Error::NoLustreData(path));
        }
        if self.next > 0 || self.readings.len() == 1 {
            let ledgers = self.ledgers.values().flat_map(BTreeMap::values);
            memory::ensure_room_for(|| {
                ledgers.map(Ledger::changed_records).sum::<usize>() * CELL_BYTES
            })
            .map_err(|cause| Error::Unreadable(path.clone(), cause))?;
        }
        let mut entries = Vec::new();
        for server in &staged {
            let Some(ledger) = self
                .ledgers
                .get_mut(&server.source)
                .and_then(|ledgers| ledgers.get_mut(&server.name))
            else {
                continue;
            };
            let is_silent =
                server.contents.with_exports.is_empty() && server.contents.with_jobs.is_empty();
            // One that has given up its last target still answers.
            if is_silent
                && !(server.contents.has_params
                    && self.clocks.contains_key(&server.name)
                    && !server.contents.lacks_exports)
            {
                ledger.abandon();
            } else {
                let entry = ledger
                    .commit(Scope::Anything, None)
                    .map_err(|why| Error::Unusable(path.clone(), why))?;
                entries.push((server.name.clone(), entry));
            }
        }
        let has_targets = entries
            .iter()
            .any(|(_, entry)| !entry.clients.targets.is_empty());
        if !has_targets && (self.next == 0 || path.is_file()) {
            return Err(Error::NoCounters(path));
        }
        self.check_order(&entries)?;
        self.next += 1;
        Ok(self.assemble(entries))
    }

    fn assemble(&mut self, entries: Vec<(Arc<str>, Entry)>) -> Frame {
        let date_ns = entries
            .iter()
            .filter_map(|(_, entry)| entry.clock_ns)
            .filter(|&clock_ns| is_date(clock_ns))
            .max();
        let time = date_ns.and_then(|date_ns| Timestamp::from_nanosecond(date_ns.into()).ok());
        let now_s = date_ns.map_or(60.0 * self.next as f64, |date_ns| date_ns as f64 / 1e9);
        for server in self.clocks.keys() {
            self.assembler
                .failed(server, "not in this reading".to_owned());
        }
        for (server, entry) in entries {
            self.clocks
                .insert(server.clone(), entry.clock_ns.unwrap_or(0));
            self.assembler.answered(&server, entry.clients, now_s);
            self.assembler.jobs_answered(&server, entry.jobs, now_s);
        }
        self.assembler.frame(now_s, time)
    }

    /// Backwards, every counter would look reset and its lifetime total would pass for a rate.
    fn check_order(&self, entries: &[(Arc<str>, Entry)]) -> Result<(), Error> {
        let went_back = |(server, entry): &(Arc<str>, Entry)| {
            let (before, now) = (*self.clocks.get(server)?, entry.clock_ns?);
            (is_date(before) && is_date(now)).then_some(now < before)
        };
        match entries.iter().filter_map(went_back).reduce(|a, b| a && b) {
            Some(true) => Err(Error::OutOfOrder {
                earlier: self.readings[self.next - 1].clone(),
                later: self.readings[self.next].clone(),
            }),
            _ => Ok(()),
        }
    }

    /// Reads a reading's sources side by side.
    fn stage(&mut self, path: &Path) -> Result<Vec<Staged>, Error> {
        let sources = layout::sources(path, self.is_one_server)?;
        let work: Vec<_> = sources
            .iter()
            .map(|source| Mutex::new(self.ledgers.remove(&source.server).unwrap_or_default()))
            .collect();
        let new_ledger = |server: &str| {
            let ledger = Ledger::new(server.into(), self.selection.clone());
            if self.readings.len() == 1 {
                ledger.for_lifetime()
            } else {
                ledger
            }
        };
        let next = AtomicUsize::new(0);
        let worker = || loop {
            let at = next.fetch_add(1, Ordering::Relaxed);
            let Some((source, Ok(mut ledgers))) =
                sources.get(at).zip(work.get(at).map(Mutex::lock))
            else {
                return Ok(());
            };
            source
                .files
                .iter()
                .try_for_each(|file| read_file(file, source, path, &mut ledgers, &new_ledger))?;
        };
        let threads = memory::threads().min(sources.len());
        std::thread::scope(|scope| {
            let others: Vec<_> = (1..threads).map(|_| scope.spawn(worker)).collect();
            let results = others.into_iter().filter_map(|thread| thread.join().ok());
            [worker()]
                .into_iter()
                .chain(results)
                .collect::<Result<(), Error>>()
        })?;
        let mut staged = Vec::new();
        for (source, ledgers) in sources.iter().zip(work) {
            let mut ledgers = ledgers.into_inner().unwrap_or_default();
            staged.extend(ledgers.iter_mut().map(|(name, ledger)| Staged {
                source: source.server.clone(),
                name: name.clone(),
                is_bare_file: !source.is_folder && *name == source.server,
                contents: ledger.contents(),
            }));
            self.ledgers.insert(source.server.clone(), ledgers);
        }
        Ok(staged)
    }
}

impl Iterator for Replay {
    type Item = Result<Frame, Error>;

    fn next(&mut self) -> Option<Self::Item> {
        let mut frame = (self.next < self.readings.len()).then(|| self.take_reading())?;
        if frame.is_ok() && self.next == 1 && self.readings.len() > 1 {
            frame = self.take_reading();
        }
        if frame.is_err() {
            self.next = self.readings.len();
        }
        Some(frame)
    }
}

/// One server's part of a reading, read and not yet committed.
struct Staged {
    source: Arc<str>,
    name: Arc<str>,
    is_bare_file: bool,
    contents: Contents,
}

fn read_file(
    file: &Path,
    source: &Source,
    reading: &Path,
    ledgers: &mut Ledgers,
    new_ledger: &impl Fn(&str) -> Ledger,
) -> Result<(), Error> {
    file::read(file, reading, |piece| {
        let server = piece.host.unwrap_or(&source.server);
        let ledger = match ledgers.get_mut(server) {
            Some(ledger) => ledger,
            None => ledgers.entry(server.into()).or_insert(new_ledger(server)),
        };
        if piece.is_unterminated {
            ledger.feed_unterminated(piece.lines);
        } else {
            ledger.feed(piece.lines);
        }
        ledger.unusable().cloned().map_or(Ok(()), Err)
    })?;
    ledgers.values_mut().for_each(Ledger::end_block);
    Ok(())
}

/// `exports.txt` beside `job_stats.txt`: one server's folder was given as the reading.
fn holds_parts_of_one_answer(staged: &[Staged]) -> bool {
    let servers = || staged.iter().filter(|server| server.contents.is_server);
    let has_exports = |target: &Target| {
        servers()
            .filter(|server| server.contents.with_exports.contains(target))
            .count()
            == 1
    };
    let is_part = |server: &Staged| {
        server.contents.with_exports.is_empty() && server.contents.named.iter().any(has_exports)
    };
    servers().all(|server| server.is_bare_file) && servers().any(is_part)
}

fn refuse_repeats(path: &Path, staged: &[Staged]) -> Result<(), Error> {
    let mut holders: BTreeMap<(bool, &Target), &Staged> = BTreeMap::new();
    for server in staged {
        let exports = server
            .contents
            .with_exports
            .iter()
            .map(|target| (false, target));
        for (is_jobs, target) in exports.chain(
            server
                .contents
                .with_jobs
                .iter()
                .map(|target| (true, target)),
        ) {
            if let Some(first) = holders.insert((is_jobs, target), server) {
                let name = |server: &Staged| {
                    if first.name == server.name {
                        server.source.clone()
                    } else {
                        server.name.clone()
                    }
                };
                return Err(Error::Twice {
                    path: path.to_owned(),
                    target: target.clone(),
                    first: name(first),
                    second: name(server),
                });
            }
        }
    }
    Ok(())
}
