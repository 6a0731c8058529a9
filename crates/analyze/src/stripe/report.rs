//! One layout with all that is known and worked out about it.

use std::collections::{BTreeMap, BTreeSet};

use lltop_lustre::layout::dirstripe::DirStripes;
use lltop_lustre::layout::{Layout, Location, Spread};

use super::advice::{Advice, Case, Room, advise};
use super::ceiling::{Bandwidth, Ceiling};

/// What was read or planned.
#[derive(Debug, Default)]
pub struct LayoutFacts {
    pub layout: Layout,
    /// Its OSTs are lltop's guess at the MDS's choice.
    pub planned: bool,
    /// The components' fields whose values are neither given nor read from a file system.
    pub assumed: BTreeSet<&'static str>,
    pub size: Option<u64>,
    pub ost_count: Option<u32>,
    pub directory: Option<DirStripes>,
    pub hsm: Option<String>,
    pub cache: Option<String>,
    pub room: BTreeMap<u32, Room>,
    pub notes: Vec<String>,
    /// What could not be read, and why.
    pub gaps: Vec<String>,
}

#[derive(Debug, Clone, Copy)]
pub struct LayoutQuestion {
    pub bandwidth: Bandwidth,
    pub offset: Option<u64>,
    pub transfer_size: Option<u64>,
}

#[derive(Debug)]
pub struct LayoutReport {
    pub subject: LayoutFacts,
    pub question: LayoutQuestion,
    /// `None` without a size, and for a directory's default whose OSTs cannot be planned.
    pub spread: Option<Spread>,
    pub ceiling: Option<Ceiling>,
    /// Of the byte at the offset. Empty past the end of the file.
    pub locations: Vec<Location>,
    pub advice: Vec<Advice>,
}

impl LayoutReport {
    pub fn new(subject: LayoutFacts, question: LayoutQuestion) -> Self {
        let layout = &subject.layout;
        let exists = !subject.planned && !layout.is_default;
        let size = subject.size.filter(|_| exists || subject.planned);
        let offset = question
            .offset
            .filter(|&at| size.is_none_or(|size| at < size));
        Self {
            spread: size.map(|size| Spread::of(&layout.components, size)),
            ceiling: size.and_then(|size| Ceiling::of(layout, size, question.bandwidth)),
            locations: offset.map(|at| layout.locate(at)).unwrap_or_default(),
            advice: advise(&Case {
                layout,
                exists,
                size,
                transfer_size: question.transfer_size,
                ost_count: subject.ost_count,
                room: &subject.room,
            }),
            subject,
            question,
        }
    }

    pub fn kind(&self) -> &'static str {
        match (self.subject.layout.is_default, self.subject.planned) {
            (true, _) => "directory",
            (false, true) => "plan",
            (false, false) => "file",
        }
    }

    /// The OSTs that hold bytes; without a size, those that have objects.
    pub fn osts(&self) -> BTreeMap<u32, Option<u64>> {
        match &self.spread {
            Some(spread) => (spread.bytes_by_ost.iter())
                .map(|(&ost, &bytes)| (ost, Some(bytes)))
                .collect(),
            None => (self.subject.layout.current())
                .flat_map(|component| component.osts.iter().map(|&ost| (ost, None)))
                .collect(),
        }
    }
}
