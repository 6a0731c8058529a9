//! Counts lines as they stream by. Every table here has a limit.

use std::hash::{Hash, Hasher};

use foldhash::HashMap;
use foldhash::fast::RandomState;
use indexmap::{IndexMap, IndexSet};
use jiff::Timestamp;
use jiff::tz::TimeZone;
use lltop_lustre::klog::{Hint, Kind, Line, Message, Recent, Stamp, Wall};
use lltop_model::when::Period;

use super::calendar::Calendar;
use super::deactivated::Deactivated;
use super::episode::{Clock, Episodes, Sign, is_trouble};
use super::histogram::Histogram;
use super::overlap::{Overlap, Sighting};
use super::summary::Count;

const MAX_NODES: usize = 50_000;
/// Targets and NIDs.
const MAX_NAMES: usize = 100_000;
const MAX_ROWS: usize = 400_000;
const BATCH: usize = 512;
const MAX_JOBS: usize = 20_000;
/// Lustre's own limit is 32 bytes, each of which `/dev/kmsg` may write as four.
const MAX_JOB_BYTES: usize = 128;
/// How long a log that names no node is searched for a line that tells whose it is.
const MAX_WAITING_LINES: usize = 8192;

/// What is known of a log from outside.
#[derive(Debug, Clone)]
pub struct Origin {
    /// For people: a path, or a host.
    pub name: String,
    /// The node that it was read from, whatever its lines say.
    pub node: Option<String>,
    /// When it was last written, which gives the year to dates without one.
    pub written: Timestamp,
    /// The node's boot in epoch seconds, which gives a date to times since boot.
    pub boot_s: Option<i64>,
}

/// A log that is being read.
#[derive(Debug)]
pub struct Log {
    pub origin: Origin,
    id: u32,
    calendar: Calendar,
    /// Who wrote the lines that name no node.
    author: Option<usize>,
    waiting: Vec<(Stamp, u64, String)>,
}

impl Log {
    /// For a log that grows while it is read.
    pub fn was_written(&mut self, written: Timestamp) {
        self.calendar.extend_to(written);
    }
}

#[derive(Debug, Default)]
pub(super) struct Node {
    /// Its name, or that of its log.
    pub label: String,
    pub is_named: bool,
    pub is_server: bool,
    pub trouble: u64,
    deactivated: Deactivated,
    /// The rows of its last messages; `None` for one outside the period.
    recent: Recent<Option<Place>>,
}

#[derive(Debug, Clone, Copy)]
struct Place {
    key: Key,
    job: Option<usize>,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(super) struct Key {
    pub kind: Kind,
    pub hint: Option<Hint>,
    pub node: Option<u32>,
    pub target: Option<u32>,
    pub nid: Option<u32>,
}

/// One write, where the derived hash makes nine.
impl Hash for Key {
    fn hash<H: Hasher>(&self, state: &mut H) {
        let parts = [Some(self.kind as u32), self.node, self.target, self.nid];
        state.write_u128(parts.iter().fold(0, |all, part| {
            all << 32 | u128::from(part.unwrap_or(u32::MAX))
        }));
    }
}

/// Lines that were not counted as they stood, by cause.
#[derive(Debug, Default)]
pub(super) struct Caveats {
    pub repeats: u64,
    pub same_text: u64,
    pub unchecked: u64,
    pub undated: u64,
    pub outside_period: u64,
    pub yearless: u64,
    pub over_limit: u64,
}

#[derive(Debug)]
pub struct Tally {
    pub(super) period: Period,
    pub(super) zone: TimeZone,
    pub(super) nodes: Vec<Node>,
    node_by_name: HashMap<String, usize>,
    pub(super) names: IndexSet<String, RandomState>,
    pub(super) rows: HashMap<Key, Count>,
    /// Additions to `rows`. Made together, their cache misses overlap.
    batch: Vec<(Key, Count)>,
    pub(super) jobs: IndexMap<String, Count, RandomState>,
    pub(super) episodes: Episodes,
    pub(super) dated: Histogram,
    /// That of the first node whose lines have only the time since boot.
    pub(super) since_boot: Option<Histogram>,
    pub(super) caveats: Caveats,
    overlap: Option<Overlap>,
    logs: u32,
}

impl Tally {
    /// `may_overlap` spends time and memory on finding the lines that two logs share.
    pub fn new(period: Period, zone: TimeZone, may_overlap: bool) -> Self {
        Self {
            period,
            zone,
            nodes: Vec::new(),
            node_by_name: HashMap::default(),
            names: IndexSet::default(),
            rows: HashMap::default(),
            batch: Vec::new(),
            jobs: IndexMap::default(),
            episodes: Episodes::default(),
            dated: Histogram::new(Clock::Wall),
            since_boot: None,
            caveats: Caveats::default(),
            overlap: may_overlap.then(Overlap::default),
            logs: 0,
        }
    }

    pub fn open(&mut self, origin: Origin) -> Log {
        self.logs += 1;
        Log {
            id: self.logs,
            calendar: Calendar::new(self.zone.clone(), origin.written),
            origin,
            author: None,
            waiting: Vec::new(),
        }
    }

    /// A node whose log was read, even if it holds nothing: others stand out against it.
    pub fn know_node(&mut self, name: &str) -> Option<usize> {
        if let Some(&node) = self.node_by_name.get(name) {
            return Some(node);
        }
        let node = self.new_node(name, true)?;
        self.node_by_name.insert(name.to_owned(), node);
        Some(node)
    }

    pub fn add(&mut self, log: &mut Log, line: &Line<'_>) {
        if let Some(name) = log.origin.node.as_deref().or(line.node) {
            let node = self.know_node(name);
            return self.count(log, node, line);
        }
        if log.author.is_none() {
            log.author = self.overlap.as_ref().and_then(|seen| seen.author(line));
            log.waiting
                .push((line.stamp, line.copies, line.message.text.to_owned()));
            if log.author.is_some()
                || self.nodes.is_empty()
                || log.waiting.len() >= MAX_WAITING_LINES
            {
                self.settle(log);
            }
        } else {
            self.count(log, log.author, line);
        }
    }

    /// Counts what was held back. Call it at the end of a log, and whenever the log is idle.
    pub fn settle(&mut self, log: &mut Log) {
        for (stamp, copies, text) in std::mem::take(&mut log.waiting) {
            if log.author.is_none() {
                log.author = self.new_node(&log.origin.name, false);
            }
            if let Some(message) = Message::parse(&text) {
                let line = Line {
                    node: None,
                    stamp,
                    copies,
                    message,
                };
                self.count(log, log.author, &line);
            }
        }
    }

    fn new_node(&mut self, label: &str, is_named: bool) -> Option<usize> {
        (self.nodes.len() < MAX_NODES).then(|| {
            self.nodes.push(Node {
                label: label.to_owned(),
                is_named,
                ..Node::default()
            });
            self.nodes.len() - 1
        })
    }

    fn count(&mut self, log: &mut Log, node: Option<usize>, line: &Line<'_>) {
        let uptime_s = line.stamp.uptime_us.map(|us| (us / 1_000_000) as i64);
        let date = match line.stamp.wall {
            Some(wall) => log.calendar.resolve(wall),
            None => (log.origin.boot_s.zip(uptime_s))
                .and_then(|(boot, up)| Timestamp::from_second(boot.checked_add(up)?).ok()),
        };
        self.caveats.yearless += u64::from(matches!(line.stamp.wall, Some(Wall::Yearless { .. })));
        let is_event = line.message.skipped.is_none();
        if self.period.is_limited() && !date.is_some_and(|date| self.period.contains(date)) {
            self.caveats.undated += u64::from(is_event && date.is_none());
            self.caveats.outside_period += u64::from(is_event && date.is_some());
            if let Some(node) = node.filter(|_| is_event) {
                self.nodes[node].recent.remember(line, None);
            }
            return;
        }
        let date = date.map(Timestamp::as_second);
        let is_new = node.is_none_or(|node| self.is_new(log.id, node, date, line));
        if let Some(skipped) = line.message.skipped {
            let place = match node.and_then(|node| self.nodes[node].recent.take(line)) {
                Some(place) => place,
                None => is_new.then(|| self.place(node, &line.message)),
            };
            if let Some(place) = place.filter(|_| is_new) {
                let skipped = skipped.saturating_mul(line.copies);
                self.update(place, |count| {
                    count.skipped = count.skipped.saturating_add(skipped)
                });
            }
            return;
        }
        let place = self.place(node, &line.message);
        if let Some(node) = node {
            self.nodes[node].recent.remember(line, Some(place));
        }
        if is_new {
            self.update(place, |count| count.add_lines(line.copies, date));
            let time = match (date, uptime_s, node) {
                (Some(date), ..) => Some((Clock::Wall, date)),
                (_, Some(uptime), Some(node)) => Some((Clock::Boot(node), uptime)),
                _ => None,
            };
            self.draw(time, line);
            if let Some(node) = node {
                self.gather_evidence(node, place, time, line);
            }
        }
    }

    fn is_new(&mut self, log: u32, node: usize, date: Option<i64>, line: &Line<'_>) -> bool {
        let Some(overlap) = &mut self.overlap else {
            return true;
        };
        let sighting = overlap.see(log, node, date, line);
        match sighting {
            Sighting::First => {}
            Sighting::Repeat => self.caveats.repeats += 1,
            Sighting::SameText => self.caveats.same_text += 1,
            Sighting::Unchecked => self.caveats.unchecked += 1,
        }
        matches!(sighting, Sighting::First | Sighting::Unchecked)
    }

    fn name(&mut self, name: Option<&str>) -> Option<u32> {
        let index = self.names.get_index_of(name?).or_else(|| {
            (self.names.len() < MAX_NAMES).then_some(())?;
            Some(self.names.insert_full(name?.to_owned()).0)
        });
        self.caveats.over_limit += u64::from(index.is_none());
        index.map(|index| index as u32)
    }

    /// Past a limit, a line still counts, under its kind and node.
    fn place(&mut self, node: Option<usize>, message: &Message<'_>) -> Place {
        let key = Key {
            kind: message.kind,
            hint: message.hint,
            node: node.map(|node| node as u32),
            target: self.name(message.target),
            nid: self.name(message.nid),
        };

        let job = message.job.and_then(|job| {
            self.jobs.get_index_of(job).or_else(|| {
                let fits = self.jobs.len() < MAX_JOBS && job.len() <= MAX_JOB_BYTES;
                self.caveats.over_limit += u64::from(!fits);
                fits.then(|| self.jobs.insert_full(job.to_owned(), Count::default()).0)
            })
        });
        self.caveats.over_limit += u64::from(node.is_none());
        Place { key, job }
    }

    fn update(&mut self, place: Place, change: impl Fn(&mut Count)) {
        let mut addition = Count::default();
        change(&mut addition);
        if let Some(job) = place.job {
            self.jobs[job].add(&addition);
        }
        self.batch.push((place.key, addition));
        if self.batch.len() >= BATCH {
            self.commit();
        }
    }

    pub(super) fn commit(&mut self) {
        for (mut key, addition) in self.batch.drain(..) {
            if self.rows.len() >= MAX_ROWS && !self.rows.contains_key(&key) {
                (key.target, key.nid) = (None, None);
                self.caveats.over_limit += 1;
            }
            self.rows.entry(key).or_default().add(&addition);
        }
    }

    fn draw(&mut self, time: Option<(Clock, i64)>, line: &Line<'_>) {
        let Some((clock, second)) = time else { return };
        let histogram = match clock {
            Clock::Wall => &mut self.dated,
            Clock::Boot(_) => self.since_boot.get_or_insert_with(|| Histogram::new(clock)),
        };
        if histogram.clock == clock {
            histogram.add(second, line.message.kind, line.copies);
        }
    }

    fn gather_evidence(
        &mut self,
        index: usize,
        place: Place,
        time: Option<(Clock, i64)>,
        line: &Line<'_>,
    ) {
        let key = place.key;
        let node = &mut self.nodes[index];
        node.is_server |= matches!(key.hint, Some(Hint::BetweenServers | Hint::Unmounted))
            || matches!(
                key.kind,
                Kind::Evicting | Kind::RecoveryStarted | Kind::RecoveryFinished
            );
        if key
            .target
            .is_some_and(|target| node.deactivated.excuses(target, &line.message))
        {
            return;
        }
        if is_trouble(&line.message) {
            node.trouble += line.copies;
        }
        if let (Some(subject), Some((clock, second))) = (key.target.or(key.nid), time) {
            let sign = Sign {
                message: &line.message,
                node: index,
                nid: key.nid,
                second,
                lines: line.copies,
            };
            self.episodes.add(subject, clock, &sign);
        }
    }
}
