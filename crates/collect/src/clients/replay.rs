//! Frames from the clients' saved `lctl get_param` text.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use indexmap::IndexMap;
use lltop_model::frame::Frame;
use lltop_model::notice::by_reason;

use super::assembler::ClientAssembler;
use super::counters::ClientCounters;
use super::errors;
use crate::counters::{Selection, Unusable};
use crate::nid_map::NidMap;
use crate::replay::series::{Hosts, ReadingPosition, ReadingSequence};
use crate::replay::{Error, file, layout};

/// An iterator over the frames of the clients' saved text.
pub type Replay = ReadingSequence<Clients>;

/// The baselines of the clients in saved text.
pub struct Clients {
    selection: Selection,
    is_one_node: bool,
    nodes: IndexMap<Arc<str>, ClientCounters>,
    assembler: ClientAssembler,
}

impl Replay {
    /// `readings` are files or directories, oldest first. `nid_map` names the servers.
    pub fn new(readings: Vec<PathBuf>, selection: Selection, nid_map: NidMap) -> Self {
        let clients = Clients {
            selection,
            is_one_node: false,
            nodes: IndexMap::new(),
            assembler: ClientAssembler::new(None, nid_map),
        };
        Self::of(clients, readings)
    }
}

impl Hosts for Clients {
    fn take(&mut self, place: &mut ReadingPosition) -> Result<Frame, Error> {
        let path = place.path().to_owned();
        let has_folders = self.stage(place)?;
        if place.is_first() && !has_folders && self.holds_parts_of_one_response() {
            (self.is_one_node, self.nodes) = (true, IndexMap::new());
            self.stage(place)?;
        }
        let has_params = self
            .nodes
            .values()
            .any(|counters| counters.response.has_params);
        let (mut responses, mut failures) = (Vec::new(), Vec::new());
        for (node, counters) in &mut self.nodes {
            let is_known = place.knows(node);
            match errors::check(&counters.response, is_known, None) {
                Ok(()) => responses.push((node.clone(), counters.commit(None))),
                // A server, or a file of something else.
                Err(_)
                    if counters.response.mounts.is_empty() && !counters.response.shows_lockdown => {
                }
                Err(error) => failures.push((node.clone(), error)),
            }
            counters.abandon();
        }
        let needs_responses = place.is_first() || path.is_file() || !has_params;
        if responses.is_empty() && (needs_responses || !failures.is_empty()) {
            let reasons = by_reason(
                failures
                    .iter()
                    .map(|(node, why)| (node.as_ref(), why.to_string())),
            );
            let why = reasons.into_iter().next();
            let why = why.unwrap_or_else(|| {
                "it is empty or holds no osc or mdc stats of a client".to_owned()
            });
            return Err(Error::NoClientCounters(path, why));
        }
        let time = place.note_clocks(
            responses
                .iter()
                .map(|(node, response)| (node, response.clock_ns)),
        )?;
        for (node, why) in place.absences().chain(failures) {
            self.assembler.hosts.entry(&node).failed(why);
        }
        for (node, response) in responses {
            self.assembler.add(&node, response, None, 0.0);
        }
        Ok(self.assembler.frame(0.0, time))
    }
}

impl Clients {
    /// `osc_stats.txt` beside `llite_stats.txt`: one node's folder was given as the reading. Two
    /// nodes may have a mount of one name, but then they have the same counter files too.
    fn holds_parts_of_one_response(&self) -> bool {
        let readings = || self.nodes.values().map(|counters| &counters.response);
        let (mut mounts, mut files) = (BTreeSet::new(), BTreeSet::new());
        let mut counter_files = readings()
            .flat_map(|reading| &reading.names)
            .filter(|name| name.ends_with(".stats") && !name.starts_with("ldlm."));
        let mut instances = readings().flat_map(|reading| reading.mounts.keys());
        counter_files.all(|name| files.insert(name)) && instances.any(|it| !mounts.insert(it))
    }

    /// Parses a reading, and returns whether it has directories.
    fn stage(&mut self, place: &ReadingPosition) -> Result<bool, Error> {
        let sources = layout::sources(place.path(), self.is_one_node)?;
        for source in &sources {
            for file in &source.files {
                self.read_file(file, &source.server, place)?;
            }
        }
        Ok(sources.iter().any(|source| source.is_folder))
    }

    fn read_file(
        &mut self,
        file: &Path,
        entry: &str,
        place: &ReadingPosition,
    ) -> Result<(), Error> {
        let mut fed = BTreeSet::new();
        file::read(file, place, |piece| {
            let node = Arc::<str>::from(piece.host.unwrap_or(entry));
            let slot = self.nodes.entry(node.clone());
            fed.insert(slot.index());
            let counters = slot.or_insert_with(|| {
                ClientCounters::new(node, self.selection.clone(), place.is_alone())
            });
            if piece.is_unterminated {
                counters.feed_unterminated(piece.lines);
            } else {
                counters.feed(piece.lines);
            }
            match &counters.response.unusable {
                Some(too_many @ Unusable::TooMany { .. }) => Err(too_many.clone()),
                _ => Ok(()),
            }
        })?;
        fed.into_iter().for_each(|at| self.nodes[at].end_file());
        Ok(())
    }
}
