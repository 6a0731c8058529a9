//! Frames from the clients' saved `lctl get_param` text.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use indexmap::IndexMap;
use lltop_model::frame::Frame;
use lltop_model::notice::by_reason;

use super::book::Book;
use super::roster::Roster;
use super::trouble;
use crate::ledger::{Selection, Unusable};
use crate::nid_map::NidMap;
use crate::replay::series::{Hosts, Place, Series};
use crate::replay::{Error, file, layout};

pub type Replay = Series<Clients>;

pub struct Clients {
    selection: Selection,
    is_one_node: bool,
    books: IndexMap<Arc<str>, Book>,
    roster: Roster,
}

impl Replay {
    pub fn new(readings: Vec<PathBuf>, selection: Selection, nid_map: NidMap) -> Self {
        let clients = Clients {
            selection,
            is_one_node: false,
            books: IndexMap::new(),
            roster: Roster::new(None, nid_map),
        };
        Self::of(clients, readings)
    }
}

impl Hosts for Clients {
    fn take(&mut self, place: &mut Place) -> Result<Frame, Error> {
        let path = place.path().to_owned();
        let has_folders = self.stage(place)?;
        if place.is_first() && !has_folders && self.holds_parts_of_one_answer() {
            (self.is_one_node, self.books) = (true, IndexMap::new());
            self.stage(place)?;
        }
        let has_params = self.books.values().any(|book| book.reading.has_params);
        let (mut answers, mut troubles) = (Vec::new(), Vec::new());
        for (node, book) in &mut self.books {
            let is_known = place.knows(node);
            match trouble::of_reading(&book.reading, is_known, None) {
                None => answers.push((node.clone(), book.commit(None))),
                // A server, or a file of something else.
                Some(_) if book.reading.mounts.is_empty() && !book.reading.shows_lockdown => {}
                Some(trouble) => troubles.push((node.clone(), trouble.what)),
            }
            book.abandon();
        }
        let needs_answers = place.is_first() || path.is_file() || !has_params;
        if answers.is_empty() && (needs_answers || !troubles.is_empty()) {
            let reasons = by_reason(troubles.iter().map(|(node, why)| (node.as_ref(), why)));
            let why = reasons.into_iter().next();
            let why = why.unwrap_or_else(|| {
                "it is empty or holds no osc or mdc stats of a client".to_owned()
            });
            return Err(Error::NoClientCounters(path, why));
        }
        let time =
            place.note_clocks(answers.iter().map(|(node, answer)| (node, answer.clock_ns)))?;
        for (node, why) in place.absences().chain(troubles) {
            self.roster.failed(&node, why);
        }
        for (node, answer) in answers {
            self.roster.answered(&node, answer, None, 0.0);
        }
        Ok(self.roster.frame(0.0, time))
    }
}

impl Clients {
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
    fn stage(&mut self, place: &Place) -> Result<bool, Error> {
        let sources = layout::sources(place.path(), self.is_one_node)?;
        for source in &sources {
            for file in &source.files {
                self.read_file(file, &source.server, place)?;
            }
        }
        Ok(sources.iter().any(|source| source.is_folder))
    }

    fn read_file(&mut self, file: &Path, entry: &str, place: &Place) -> Result<(), Error> {
        let mut fed = BTreeSet::new();
        file::read(file, place, |piece| {
            let node = Arc::<str>::from(piece.host.unwrap_or(entry));
            let slot = self.books.entry(node.clone());
            fed.insert(slot.index());
            let book =
                slot.or_insert_with(|| Book::new(node, self.selection.clone(), place.is_alone()));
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
        fed.into_iter().for_each(|at| self.books[at].end_file());
        Ok(())
    }
}
