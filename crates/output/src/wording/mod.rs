//! The only place where an observation becomes sentences.
//!
//! Everything returned from here is safe for a terminal. People paste the commands into a root
//! shell, so an id reaches one only through [`lltop_model::text::or_placeholder`] or a similar test,
//! and in advice, backquotes mark what the reader may type.

mod collection;
mod coverage;
mod culprit;
mod detail;
mod doctor;
mod failure;
mod harm;
pub(crate) mod job;
mod layout;
mod load;
mod load_advice;
mod log;
mod log_message;
mod measured;
mod node;
mod phrase;
mod screen;
mod source;
mod status;

use jiff::tz::TimeZone;
use lltop_model::entity::Entity;
use lltop_model::frame::Frame;
use lltop_model::host_role::HostRole;
use lltop_model::names::Names;
use lltop_model::observation::{
    Advice, Detail, Evidence, HarmEvidence, LoadLevel, Observation, ObservationKind,
    RecordedAdvice, RecordedEvidence, Severity,
};
use lltop_model::target::Kind;
use lltop_model::text::printable;
use lltop_model::when;

pub(crate) use self::detail::frame_numbers;
use self::layout::Step;
pub use self::log::note as log_note;
pub(crate) use self::log_message::{error_name, error_symbol};
pub(crate) use self::phrase::count;
pub use self::screen::ScreenKeys;

/// Turns observations into text, with the names that are known now.
#[derive(Debug, Clone, Copy)]
pub struct Wording<'a> {
    names: &'a Names,
    /// `None` is the system's zone, which is read only when a time is shown.
    zone: Option<&'a TimeZone>,
    /// Set if the text is for the interactive screen.
    screen: Option<ScreenKeys>,
}

impl<'a> Wording<'a> {
    /// Shows entities by these names, and times in the system's zone.
    pub fn new(names: &'a Names) -> Self {
        Self {
            names,
            zone: None,
            screen: None,
        }
    }

    /// Names the keys of the interactive screen in place of flags.
    #[must_use]
    pub fn on_screen(self, keys: ScreenKeys) -> Self {
        Self {
            screen: Some(keys),
            ..self
        }
    }

    /// Shows times in `zone`.
    #[must_use]
    pub fn in_zone(self, zone: &'a TimeZone) -> Self {
        Self {
            zone: Some(zone),
            ..self
        }
    }

    /// What was seen, with its values and details.
    pub fn message(&self, observation: &Observation) -> String {
        let episode = self.episode(observation).unwrap_or_default();
        let victims = detail::victims(observation).map(|it| format!("; this slows {it}"));
        episode + &self.cause(observation) + &victims.unwrap_or_default()
    }

    /// A finding's cause, culprits, victims and measured values, each with its label.
    pub fn sections(&self, finding: &Observation) -> Vec<(&'static str, String)> {
        let sections = [
            (
                "Cause:",
                Some(self.episode(finding).unwrap_or_default() + &self.cause(finding)),
            ),
            ("Responsible:", self.responsible(finding)),
            ("Affected:", self.affected(finding)),
            ("Measured:", measured::values(&finding.evidence)),
        ];
        let known = sections.into_iter();
        known
            .filter_map(|(label, text)| Some((label, text?)))
            .collect()
    }

    /// The message without its period and its victims.
    pub(crate) fn cause(&self, observation: &Observation) -> String {
        let details = &observation.details;
        let own_values = details.iter().filter_map(|detail| match detail {
            Detail::Doctor(detail) => Some(detail),
            _ => None,
        });
        let mut message = self.evidence(observation);
        message += &doctor::detail::in_brackets(own_values);
        let clauses = details.iter().filter_map(detail::clause);
        message.extend(clauses.map(|it| format!("; {it}")));
        printable(&message).into_owned()
    }

    /// Who is responsible for a finding about load, or that nobody is.
    pub(crate) fn responsible(&self, finding: &Observation) -> Option<String> {
        let text = match finding.kind {
            ObservationKind::SlowTarget
                if matches!(
                    finding.evidence,
                    Evidence::Harm(HarmEvidence::SlowHardware {
                        load_level: LoadLevel::Unclear,
                        ..
                    })
                ) =>
            {
                "unknown; the hardware is more likely than the load".to_owned()
            }
            ObservationKind::SlowTarget => "no job; the evidence points to the hardware".to_owned(),
            // The accounting knows a user, but not how many jobs wrote the files.
            ObservationKind::Filling
                if finding
                    .culprit()
                    .is_some_and(|it| matches!(it.ids(), [None, None, Some(_)])) =>
            {
                culprit::user(finding.culprit()?.user.as_deref()?, self.names)
            }
            _ if finding.share().is_some() => {
                culprit::describe_with_shares(&finding.culprits, self.names, 10)
            }
            _ => return None,
        };
        Some(printable(&text).into_owned())
    }

    /// How many are slowed and by how much, with the largest of them.
    pub(crate) fn affected(&self, finding: &Observation) -> Option<String> {
        use ObservationKind::*;
        let by_kind = match (finding.kind, finding.severity) {
            (ServerUnreachable | TargetMissing | Recovery, Severity::Critical) => {
                Some("every job that uses those targets waits until they are back")
            }
            (TargetFull, Severity::Critical) => {
                Some("every write to a file with a stripe there may fail")
            }
            (InodesFull, Severity::Critical) => Some("every creation of a file there may fail"),
            _ => None,
        };
        if let Some(text) = by_kind {
            return Some(text.to_owned());
        }
        let largest = finding.affected.iter().map(|it| match it {
            Entity::Job(id) => format!("job {id}"),
            _ => self.names.label(it).to_owned(),
        });
        let mut largest = Vec::from_iter(largest);
        let which = if largest.len() > 4 { "such as " } else { "" };
        largest.truncate(4);
        let text = format!(
            "{} ({which}{})",
            detail::victims(finding)?,
            largest.join(", ")
        );
        Some(printable(&text).into_owned())
    }

    /// The next steps, one text for each. A step that needs a tool the site lacks is left out.
    pub fn steps(&self, observation: &Observation) -> Vec<String> {
        let step = |advice: &Advice| match advice {
            Advice::Load(advice) => load_advice::step(advice, observation, self.names),
            Advice::Failure(advice) => Some(failure::step(advice, observation, self.names)),
            Advice::Coverage(advice) => Some(coverage::step(advice).to_owned()),
            Advice::Doctor(advice) => Some(doctor::advice::step(advice)),
            Advice::Log(advice) => Some(log::step(advice).to_owned()),
            Advice::Layout(advice) => Some(match layout::step(advice, observation) {
                Step::Command(command) => format!("Run `{command}`."),
                Step::Remark(remark) => remark,
            }),
            Advice::Recorded(RecordedAdvice::Text { message }) => Some(message.clone()),
        };
        let steps = observation.advice.iter().filter_map(|advice| {
            let with_keys = self.screen.and_then(|keys| keys.step(advice, observation));
            with_keys.or_else(|| step(advice))
        });
        steps.map(|step| printable(&step).into_owned()).collect()
    }

    /// All next steps as one text.
    pub fn advice(&self, observation: &Observation) -> String {
        self.steps(observation).join(" ")
    }

    /// The message and the advice in one line, for a notice.
    pub fn line(&self, observation: &Observation) -> String {
        match (self.message(observation), self.advice(observation)) {
            (message, advice) if advice.is_empty() => message,
            (message, advice) => format!("{message}. {advice}"),
        }
    }

    /// The start of the message of a finding that lasted for many frames.
    fn episode(&self, observation: &Observation) -> Option<String> {
        let (first, last) = observation.details.iter().find_map(|detail| match detail {
            Detail::WorstFrame { first, last } => Some((*first, *last)),
            _ => None,
        })?;
        let when = match observation.period.from.zip(observation.period.to) {
            Some((from, to)) => {
                let [from, to] = [from, to].map(|time| when::show(time, &self.zone()));
                format!("From {from} to {to}")
            }
            None => frame_numbers(first, last),
        };
        Some(format!("{when}, at its worst: "))
    }

    fn evidence(&self, observation: &Observation) -> String {
        match &observation.evidence {
            Evidence::Load(evidence) => load::message(evidence, observation, self.names),
            Evidence::Harm(evidence) => harm::message(evidence, observation, self.names),
            Evidence::Failure(evidence) => failure::message(evidence, observation, self.names),
            Evidence::Change(change) => status::change(change),
            Evidence::Status(evidence) => status::message(evidence, observation),
            Evidence::Collection(evidence) => {
                collection::message(evidence, observation, || self.zone())
            }
            Evidence::Coverage(evidence) => {
                coverage::message(evidence, observation, self.screen.is_some())
            }
            Evidence::Space(evidence) => doctor::space::message(evidence),
            Evidence::Connection(evidence) => doctor::connection::message(evidence),
            Evidence::Health(evidence) => doctor::health::message(evidence),
            Evidence::Settings(evidence) => doctor::settings::message(evidence, observation),
            Evidence::Probe(failure) => doctor::probe::message(failure),
            Evidence::Log(evidence) => log::message(evidence, observation, &self.zone()),
            Evidence::Node(evidence) => node::message(evidence, observation),
            Evidence::Layout(evidence) => layout::message(evidence),
            Evidence::Recorded(RecordedEvidence::Text { message }) => message.clone(),
            Evidence::Recorded(RecordedEvidence::Unknown) => format!(
                "{} on {}, recorded by a newer lltop; upgrade to see the details",
                title(observation.kind),
                phrase::entities(&observation.places, self.names),
            ),
        }
    }

    fn zone(&self) -> TimeZone {
        self.zone.cloned().unwrap_or_else(TimeZone::system)
    }
}

/// A finding about a layout, with its command separate so that it can be copied.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct LayoutText {
    /// What is wrong, and any advice other than the command.
    pub message: String,
    /// The `lfs` command line.
    pub command: String,
}

impl LayoutText {
    /// The text of a finding of `lltop stripe`.
    pub fn of(finding: &Observation) -> Self {
        let mut text = Self {
            message: Wording::new(&Names::default()).message(finding),
            command: String::new(),
        };
        for advice in &finding.advice {
            if let Advice::Layout(advice) = advice {
                match layout::step(advice, finding) {
                    Step::Command(command) => text.command = command,
                    Step::Remark(remark) => text.message += &format!(" {remark}"),
                }
            }
        }
        text
    }
}

/// An event with its target: `fs-OST0000 finished recovery`.
pub fn event(event: &Observation) -> String {
    let message = Wording::new(&Names::default()).message(event);
    format!(
        "{} {message}",
        printable(event.subject().unwrap_or_default())
    )
}

/// A kind in ordinary words: `lock contention`.
pub fn title(kind: ObservationKind) -> String {
    match kind {
        ObservationKind::LockContention => "lock contention".to_owned(),
        ObservationKind::Lnet => "LNet".to_owned(),
        ObservationKind::SmallIo => "small I/O".to_owned(),
        _ => kind.name().replace('_', " "),
    }
}

/// The text for a frame without findings. It makes no claim about what was not seen.
pub fn all_clear(frame: &Frame) -> &'static str {
    let lacks_space = frame.measured_on == HostRole::Clients
        || frame
            .results
            .unchecked
            .contains(&ObservationKind::TargetFull);
    match (frame.only_kind(), lacks_space) {
        _ if !frame.is_complete() => {
            "Part of the file system is not in view, so it may not be healthy."
        }
        (Some(Kind::Mdt), _) => "No OST was read. Nothing stands out on the MDTs.",
        (Some(Kind::Ost), false) => "No MDT was read. Nothing stands out on the OSTs.",
        (Some(Kind::Ost), true) => {
            "No MDT was read, and space is unknown. Nothing stands out on the OSTs."
        }
        (_, true) => "Nothing stands out, but space is unknown.",
        (_, false) => "Nothing stands out.",
    }
}

/// The kinds that were not checked in a frame, if there are any.
pub fn unchecked(frame: &Frame) -> Option<String> {
    let mut kinds = frame.results.unchecked.clone();
    // It is unknown in the first ten minutes of nearly every run.
    kinds.retain(|kind| *kind != ObservationKind::Filling);
    let kinds = Vec::from_iter(kinds.into_iter().map(title));
    (!kinds.is_empty()).then(|| format!("Not checked, for lack of data: {}.", kinds.join(", ")))
}
