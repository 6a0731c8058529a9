//! Frames from the clients' saved `lctl get_param` text.

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};
use std::sync::Arc;

use indexmap::IndexMap;
use jiff::Timestamp;
use lltop_lustre::stats::is_date;
use lltop_model::frame::Frame;
use lltop_model::notice::by_reason;

use super::book::{Answer, Book};
use super::roster::Roster;
use super::trouble;
use crate::ledger::{Selection, Unusable};
use crate::nid_map::NidMap;
use crate::replay::{Error, file, layout};

pub struct Replay {
    readings: Vec<PathBuf>,
    next: usize,
    selection: Selection,
    is_one_node: bool,
    books: IndexMap<Arc<str>, Book>,
    /// Each node's clock at its last reading.
    clocks: BTreeMap<Arc<str>, u64>,
    roster: Roster,
}

impl Replay {
    /// A single reading gives one frame of lifetime totals.
    pub fn new(readings: Vec<PathBuf>, selection: Selection, nid_map: NidMap) -> Self {
        Self {
            readings,
            next: 0,
            selection,
            is_one_node: false,
            books: IndexMap::new(),
            clocks: BTreeMap::new(),
            roster: Roster::new(None, nid_map),
        }
    }

    fn take_reading(&mut self) -> Result<Frame, Error> {
        let path = self.readings[self.next].clone();
        let has_folders = self.stage(&path)?;
        if self.next == 0 && !has_folders && self.holds_parts_of_one_answer() {
            (self.is_one_node, self.books) = (true, IndexMap::new());
            self.stage(&path)?;
        }
        let (mut answers, mut troubles) = (Vec::new(), Vec::new());
        for (node, book) in &mut self.books {
            let is_known = self.clocks.contains_key(node);
            match trouble::of_reading(&book.reading, is_known) {
                None => answers.push((node.clone(), book.commit(None))),
                // A server, or a file of something else.
                Some(_) if book.reading.mounts.is_empty() => {}
                Some(trouble) => troubles.push((node.clone(), trouble.what)),
            }
            book.abandon();
        }
        if answers.is_empty() && (self.next == 0 || path.is_file() || !troubles.is_empty()) {
            let reasons = by_reason(troubles.iter().map(|(node, why)| (node.as_ref(), why)));
            let why = reasons.into_iter().next();
            let why = why.unwrap_or_else(|| {
                "it is empty or holds no osc or mdc stats of a client".to_owned()
            });
            return Err(Error::NoClientCounters(path, why));
        }
        self.check_order(&answers)?;
        self.next += 1;
        let absent = |node: &Arc<str>| (node.clone(), "not in this reading".to_owned());
        for (node, why) in self.clocks.keys().map(absent).chain(troubles) {
            self.roster.failed(&node, why);
        }
        let clocks = answers.iter().filter_map(|(_, answer)| answer.clock_ns);
        let date_ns = clocks.filter(|&clock_ns| is_date(clock_ns)).max();
        for (node, answer) in answers {
            self.clocks
                .insert(node.clone(), answer.clock_ns.unwrap_or(0));
            self.roster.answered(&node, answer, None, 0.0);
        }
        let time = date_ns.and_then(|date_ns| Timestamp::from_nanosecond(date_ns.into()).ok());
        Ok(self.roster.frame(0.0, time))
    }

    /// Backwards, every counter would look reset and its lifetime total would pass for a rate.
    fn check_order(&self, answers: &[(Arc<str>, Answer)]) -> Result<(), Error> {
        let went_back = |(node, answer): &(Arc<str>, Answer)| {
            let (before, now) = (*self.clocks.get(node)?, answer.clock_ns?);
            (is_date(before) && is_date(now)).then_some(now < before)
        };
        match answers.iter().filter_map(went_back).reduce(|a, b| a && b) {
            Some(true) => Err(Error::OutOfOrder {
                earlier: self.readings[self.next - 1].clone(),
                later: self.readings[self.next].clone(),
            }),
            _ => Ok(()),
        }
    }

    /// `osc_stats.txt` beside `llite_stats.txt`: one node's folder was given as the reading. Two
    /// nodes may have a mount of one name, but then they have the same counter files too.
    fn holds_parts_of_one_answer(&self) -> bool {
        let readings = || self.books.values().map(|book| &book.reading);
        let (mut mounts, mut files) = (BTreeSet::new(), BTreeSet::new());
        let mut counter_files = readings()
            .flat_map(|reading| &reading.names)
            .filter(|name| name.ends_with(".stats") && !name.starts_with("ldlm."));
        let mut instances = readings().flat_map(|reading| reading.mounts.keys());
        counter_files.all(|name| files.insert(name)) && instances.any(|it| !mounts.insert(it))
    }

    /// Tells whether the reading has folders.
    fn stage(&mut self, reading: &Path) -> Result<bool, Error> {
        let sources = layout::sources(reading, self.is_one_node)?;
        for source in &sources {
            for file in &source.files {
                self.read_file(file, &source.server, reading)?;
            }
        }
        Ok(sources.iter().any(|source| source.is_folder))
    }

    fn read_file(&mut self, file: &Path, entry: &str, reading: &Path) -> Result<(), Error> {
        let mut fed = BTreeSet::new();
        file::read(file, reading, |piece| {
            let node = Arc::<str>::from(piece.host.unwrap_or(entry));
            let place = self.books.entry(node.clone());
            fed.insert(place.index());
            let is_lifetime = self.readings.len() == 1;
            let book =
                place.or_insert_with(|| Book::new(node, self.selection.clone(), is_lifetime));
            if piece.is_unterminated {
                book.feed_unterminated(piece.lines);
            } else {
                book.feed(piece.lines);
            }
            match &book.reading.unusable {
                Some(too_many @ Unusable::TooMany { .. }) => Err(too_many.clone()),
                _ => Ok(()),
            }
        })?;
        fed.into_iter().for_each(|at| self.books[at].end_block());
        Ok(())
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
