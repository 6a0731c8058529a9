//! The selection among findings, and a finding that was opened: its evidence and its rows.

use std::sync::Arc;

use jiff::Timestamp;
use lltop_model::entity::Entity;
use lltop_model::frame::Frame;
use lltop_model::names::Names;
use lltop_model::observation::{
    Advice, Evidence, HarmEvidence, LoadAdvice, Observation, ObservationKind, RequestClass,
};
use lltop_model::query::{Filter, Key, Sort};
use lltop_output::wording::{self, ScreenKeys, Wording};

use super::concern;
use crate::keys::Movement;
use crate::page::Paragraph;
use crate::style::{ACCENT, FAINT, PLAIN, STRONG};

/// Whether two frames' findings are the same incident. Its places may grow or shrink.
pub(super) fn is_same(a: &Observation, b: &Observation) -> bool {
    a.kind == b.kind && (a.places == b.places || a.places.iter().any(|it| b.places.contains(it)))
}

/// The selection while it is on the findings above a table.
#[derive(Debug, Default)]
pub(super) struct FindingCursor {
    place: Place,
    /// How many findings the last draw showed.
    pub shown: usize,
}

#[derive(Debug, Default)]
enum Place {
    #[default]
    Rows,
    /// On whichever finding is first, or on the rows while there is none.
    First,
    Finding(Box<Observation>),
}

impl FindingCursor {
    pub fn on_first() -> Self {
        Self {
            place: Place::First,
            shown: 0,
        }
    }

    /// The position of the selected finding. `None` if the selection is on the rows.
    pub fn index(&self, frame: &Frame) -> Option<usize> {
        let mut shown = frame.results.findings.iter().take(self.shown);
        match &self.place {
            Place::Rows => None,
            Place::First => shown.next().map(|_| 0),
            Place::Finding(own) => (shown.clone().position(|it| it == &**own))
                .or_else(|| shown.position(|it| is_same(it, own))),
        }
    }

    /// Moves among the findings, and between them and the top row. Returns whether that used up the
    /// movement.
    pub fn go(&mut self, movement: Movement, frame: &Frame, is_on_top_row: bool) -> bool {
        let shown = self.shown.min(frame.results.findings.len());
        let from = self.index(frame).or(is_on_top_row.then_some(shown));
        let to = match (movement, from) {
            (Movement::Lines(by), Some(from)) => from.saturating_add_signed(by),
            _ => usize::MAX,
        };
        let finding = frame.results.findings[..shown].get(to);
        self.place = finding.map_or(Place::Rows, |it| Place::Finding(Box::new(it.clone())));
        to <= shown
    }
}

/// A finding as it was last seen.
#[derive(Debug)]
pub(super) struct Opened {
    pub finding: Observation,
    names: Arc<Names>,
    seen: Option<Timestamp>,
    is_current: bool,
    /// The order of the rows before it was opened, which `Esc` restores.
    pub outer_order: (Sort, bool),
}

impl Opened {
    pub fn new(finding: &Observation, frame: &Frame, outer_order: (Sort, bool)) -> Self {
        Self {
            finding: finding.clone(),
            names: frame.names.clone(),
            seen: frame.time,
            is_current: true,
            outer_order,
        }
    }

    /// Takes the values that `frame` has for the finding, if it still has any.
    pub fn follow(&mut self, frame: &Frame) {
        let same = || {
            frame
                .results
                .observations()
                .filter(|it| is_same(it, &self.finding))
        };
        match same()
            .find(|it| it.has_same_culprits(&self.finding))
            .or_else(|| same().next())
        {
            Some(finding) => *self = Self::new(finding, frame, self.outer_order),
            None => self.is_current = false,
        }
    }

    /// The key and the filters of the rows behind it. `who` is the best key for culprits.
    pub fn rows(&self, who: Key) -> (Key, Vec<Filter>) {
        use ObservationKind::*;
        let finding = &self.finding;
        let any_of = |key, ids: Vec<Arc<str>>| (!ids.is_empty()).then(|| Filter::any_of(key, ids));
        let places = |is_wanted: fn(&Entity) -> bool| {
            let wanted = finding.places.iter().filter(|it| is_wanted(it));
            Vec::from_iter(wanted.map(|it| Arc::from(it.id())))
        };
        let place = any_of(Key::Target, places(|it| it.as_target().is_some()))
            .or_else(|| any_of(Key::Server, places(|it| matches!(it, Entity::Host(_)))));
        let clients = finding.culprits.iter().filter_map(|it| it.client.clone());
        let (key, filter) = match (finding.kind, finding.culprits.first()) {
            // These are seen beside their peers.
            (SlowTarget, _) => (Key::Target, None),
            (ServerUnreachable | Unhealthy, _) => (Key::Server, None),
            (TargetMissing | TargetFull | InodesFull | Recovery, _) => (Key::Target, place),
            (SlowClient | Eviction, _) => match any_of(Key::Client, clients.collect()) {
                Some(clients) => (Key::Target, Some(clients)),
                None => (Key::Client, place),
            },
            // Only clients count locks.
            _ if self.sort() == Sort::Lock => (Key::Client, place),
            (_, Some(culprit)) if culprit.job.is_some() => (Key::Job, place),
            (_, Some(culprit)) if culprit.user.is_some() => (Key::User, place),
            (_, Some(_)) => (Key::Client, place),
            (_, None) => (who, place),
        };
        (key, Vec::from_iter(filter))
    }

    /// The order that puts the rows behind it first.
    pub fn sort(&self) -> Sort {
        use ObservationKind::*;
        let locking_clients = Advice::Load(LoadAdvice::ShowLockingClients);
        match (self.finding.kind, &self.finding.evidence) {
            (LockContention, _) => Sort::Lock,
            _ if self.finding.advice.contains(&locking_clients) => Sort::Lock,
            (SlowTarget | SlowClient, _) => Sort::Latency,
            (Filling | TargetFull, _) => Sort::Write,
            (HotTarget, Evidence::Harm(HarmEvidence::Overload { slowdown, .. }))
                if matches!(
                    slowdown.requests,
                    RequestClass::Lookups | RequestClass::Changes
                ) =>
            {
                Sort::Req
            }
            (BandwidthHog | HotTarget, _) => Sort::Rw,
            _ => Sort::Req,
        }
    }

    /// Its title, its evidence and its next steps. `clock` shows a time.
    pub fn evidence(
        &self,
        keys: ScreenKeys,
        clock: impl Fn(Timestamp) -> String,
    ) -> Vec<Paragraph> {
        let (finding, wording) = (&self.finding, Wording::new(&self.names).on_screen(keys));
        let mut title = format!(
            "{} ({})",
            wording::title(finding.kind),
            finding.severity.name()
        );
        title.extend(
            finding
                .since()
                .map(|time| format!(", since {}", clock(time))),
        );
        let mark = concern::marked(" ", finding.severity);
        let mut paragraphs =
            vec![Paragraph::new(title, STRONG).with_prefix(mark.content, mark.style)];
        if !self.is_current {
            let when = self.seen.map_or("another frame".to_owned(), clock);
            let text =
                format!("Not found in this frame. The evidence is from {when}; the rows are not.");
            paragraphs.push(Paragraph::new(text, FAINT));
        }
        let labels = std::iter::once("Next:").chain(std::iter::repeat(""));
        let parts = wording
            .sections(finding)
            .into_iter()
            .chain(labels.zip(wording.steps(finding)));
        paragraphs.extend(parts.map(|(label, text)| {
            Paragraph::new(text, PLAIN).with_prefix(format!("{label:<13}"), ACCENT)
        }));
        paragraphs
    }
}
