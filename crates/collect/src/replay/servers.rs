//! Makes frames from the servers' saved text, and rejects readings that would give wrong numbers.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::sync::atomic::{AtomicUsize, Ordering};
use std::sync::{Arc, Mutex};

use jiff::Timestamp;
use lltop_model::frame::Frame;
use lltop_model::observation::CollectionEvidence;
use lltop_model::target::Target;
use lltop_transport::memory;

use super::error::Error;
use super::layout::{self, SavedHost};
use super::series::{Hosts, ReadingPosition, ReadingSequence};
use super::{file, logs};
use crate::assemble::ServerAssembler;
use crate::counters::{Contents, Scope, Selection, ServerCounters};

/// What a changed record takes in a frame, with a few operations.
const CELL_BYTES: usize = 256;
/// Each file or directory has its own map, so that they can be read in parallel.
type CountersByServer = BTreeMap<Arc<str>, ServerCounters>;

/// The baselines of the servers in saved text.
pub struct Servers {
    selection: Selection,
    is_one_server: bool,
    servers: BTreeMap<Arc<str>, CountersByServer>,
    assembler: ServerAssembler,
    /// The time of each server's last log event that a frame has had.
    logged_until: BTreeMap<Arc<str>, Timestamp>,
}

impl ReadingSequence<Servers> {
    /// `readings` are files or directories, oldest first.
    pub fn new(readings: Vec<PathBuf>, selection: Selection) -> Self {
        let servers = Servers {
            selection,
            is_one_server: false,
            servers: BTreeMap::new(),
            assembler: ServerAssembler::new(None),
            logged_until: BTreeMap::new(),
        };
        Self::of(servers, readings)
    }
}

impl Hosts for Servers {
    fn take(&mut self, place: &mut ReadingPosition) -> Result<Frame, Error> {
        let path = place.path().to_owned();
        let mut staged = self.stage(place)?;
        if place.is_first() && holds_parts_of_one_response(&staged) {
            (self.is_one_server, self.servers) = (true, BTreeMap::new());
            staged = self.stage(place)?;
        }
        refuse_repeats(&path, &staged)?;
        if !staged.iter().any(|server| server.contents.has_params) {
            return Err(Error::NoLustreData(path));
        }
        if !place.is_first() || place.is_alone() {
            let servers = self.servers.values().flat_map(BTreeMap::values);
            memory::ensure_room_for(|| {
                servers.map(ServerCounters::changed_records).sum::<usize>() * CELL_BYTES
            })
            .map_err(|cause| Error::Unreadable(path.clone(), cause))?;
        }
        let (mut entries, mut illegible) = (Vec::new(), 0);
        for server in &staged {
            let Some(counters) = self
                .servers
                .get_mut(&server.source)
                .and_then(|servers| servers.get_mut(&server.name))
            else {
                continue;
            };
            let is_silent =
                server.contents.with_exports.is_empty() && server.contents.with_jobs.is_empty();
            // A server that has lost its last target is still present.
            if is_silent
                && !(server.contents.has_params
                    && place.knows(&server.name)
                    && !server.contents.lacks_exports)
            {
                counters.abandon();
            } else {
                let entry = counters
                    .commit(Scope::Anything, None)
                    .map_err(|why| Error::Unusable(path.clone(), why))?;
                let has_exports = !server.contents.with_exports.is_empty();
                if has_exports && entry.clock_ns.is_none() && entry.clients.skipped_lines > 0 {
                    illegible += 1;
                }
                if server.contents.has_later_copies {
                    place.note(CollectionEvidence::RepeatedReading {
                        path: path.display().to_string(),
                        host: server.name.clone(),
                    });
                }
                entries.push((server.name.clone(), entry));
            }
        }
        if illegible > 0 && illegible == entries.len() && place.is_first() {
            return Err(Error::Illegible(path));
        }
        let has_targets = entries
            .iter()
            .any(|(_, entry)| !entry.clients.targets.is_empty());
        if !has_targets && (place.is_first() || path.is_file()) {
            return Err(Error::NoCounters(path));
        }
        let time = place.note_clocks(
            entries
                .iter()
                .map(|(server, entry)| (server, entry.clock_ns)),
        )?;
        let now_s = time.map_or(60.0 * place.number() as f64, |time| {
            time.as_duration().as_secs_f64()
        });
        for (server, why) in place.absences() {
            self.assembler.failed(&server, why);
        }
        for (server, entry) in entries {
            self.assembler.add_exports(&server, entry.clients, now_s);
            self.assembler.add_jobs(&server, entry.jobs, now_s);
        }
        let mut frame = self.assembler.frame(now_s, time);
        if let Some(now) = time.filter(|_| !place.is_first() || place.is_alone()) {
            for host in layout::sources(&path, self.is_one_server)? {
                let seen = self.logged_until.get(&host.server).copied();
                let events = logs::recent_events(&host.server, &host.files, now, seen);
                (self.logged_until).extend(events.last().map(|it| (host.server, it.time)));
                frame.log.extend(events);
            }
        }
        Ok(frame)
    }
}

impl Servers {
    /// Parses a reading's files and directories in parallel.
    fn stage(&mut self, place: &ReadingPosition) -> Result<Vec<Staged>, Error> {
        let path = place.path();
        let sources = layout::sources(path, self.is_one_server)?;
        let work: Vec<_> = sources
            .iter()
            .map(|source| Mutex::new(self.servers.remove(&source.server).unwrap_or_default()))
            .collect();
        let new_counters = |server: &str| {
            let counters = ServerCounters::new(server.into(), self.selection.clone());
            if place.is_alone() {
                counters.for_lifetime()
            } else {
                counters
            }
        };
        let next = AtomicUsize::new(0);
        let worker = || loop {
            let at = next.fetch_add(1, Ordering::Relaxed);
            let Some((source, Ok(mut servers))) =
                sources.get(at).zip(work.get(at).map(Mutex::lock))
            else {
                return Ok(());
            };
            source
                .files
                .iter()
                .try_for_each(|file| read_file(file, source, place, &mut servers, &new_counters))?;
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
        for (source, servers) in sources.iter().zip(work) {
            let mut servers = servers.into_inner().unwrap_or_default();
            staged.extend(servers.iter_mut().map(|(name, counters)| Staged {
                source: source.server.clone(),
                name: name.clone(),
                is_bare_file: !source.is_folder && *name == source.server,
                contents: counters.contents(),
            }));
            self.servers.insert(source.server.clone(), servers);
        }
        Ok(staged)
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
    source: &SavedHost,
    place: &ReadingPosition,
    servers: &mut CountersByServer,
    new_counters: &impl Fn(&str) -> ServerCounters,
) -> Result<(), Error> {
    file::read(file, place, |piece| {
        let server = piece.host.unwrap_or(&source.server);
        let counters = match servers.get_mut(server) {
            Some(counters) => counters,
            None => servers.entry(server.into()).or_insert(new_counters(server)),
        };
        if piece.is_unterminated {
            counters.feed_unterminated(piece.lines);
        } else {
            counters.feed(piece.lines);
        }
        counters.unusable().cloned().map_or(Ok(()), Err)
    })?;
    servers.values_mut().for_each(ServerCounters::end_file);
    Ok(())
}

/// `exports.txt` beside `job_stats.txt`: one server's folder was given as the reading.
fn holds_parts_of_one_response(staged: &[Staged]) -> bool {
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
