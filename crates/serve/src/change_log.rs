//! Chooses what the exporter logs. It runs for months, so a problem is logged when it starts and ends.

use std::collections::{BTreeSet, HashMap};
use std::mem::{Discriminant, discriminant};
use std::sync::Arc;

use lltop_engine::NoData;
use lltop_model::frame::Frame;
use lltop_model::notice::{by_reason, limited_sources};
use lltop_model::observation::{CollectionEvidence, CoverageEvidence, Evidence, Observation};
use lltop_model::source_status::SourceCondition;
use lltop_output::prometheus::is_up;
use lltop_output::wording::{self, Wording};

/// Notes come and go with the servers' load, so each topic is logged at most this often.
const NOTE_PERIOD_S: u64 = 3600;

/// Remembers what has been logged.
#[derive(Debug, Default)]
pub struct ChangeLog {
    /// The servers that are down, each with the errors that have been logged for it.
    down: BTreeSet<(String, TextKey)>,
    diagnosis: Option<TextKey>,
    /// When each topic was last logged, in epoch seconds.
    logged_s: HashMap<Topic, i64>,
}

/// What a note is about, whichever hosts and values it has.
#[derive(Debug, PartialEq, Eq, Hash)]
enum Topic {
    /// A source, by name, and its kind of condition.
    Source(Arc<str>, Discriminant<SourceCondition>),
    Collection(Discriminant<CollectionEvidence>),
    Other,
}

impl Topic {
    fn of(notice: &Observation) -> Self {
        match &notice.evidence {
            Evidence::Coverage(CoverageEvidence::SourceLimited {
                source, condition, ..
            }) => Self::Source(source.clone(), discriminant(condition)),
            Evidence::Collection(evidence) => Self::Collection(discriminant(evidence)),
            _ => Self::Other,
        }
    }
}

/// A text without its digits. Errors quote ssh and the hosts, where a duration, a port or a pid
/// may change while the cause stays the same.
#[derive(Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
struct TextKey(String);

impl TextKey {
    fn of(text: &str) -> Self {
        Self(text.replace(|c: char| c.is_ascii_digit(), ""))
    }
}

impl ChangeLog {
    /// The lines to log for this frame. `diagnosis` explains a frame that has no load at all.
    pub fn messages(&mut self, frame: &Frame, diagnosis: Option<NoData>) -> Vec<String> {
        let mut messages = self.host_changes(frame);
        let diagnosis = diagnosis.map(|error| error.to_string());
        let before = std::mem::replace(&mut self.diagnosis, diagnosis.as_deref().map(TextKey::of));
        if let Some(diagnosis) = diagnosis.filter(|_| before != self.diagnosis) {
            // It names the same causes, with their remedies.
            messages = vec![diagnosis];
        }
        let now_s = frame.time.map_or(0, |time| time.as_second());
        self.logged_s
            .retain(|_, then_s| now_s.abs_diff(*then_s) < NOTE_PERIOD_S);
        for notice in limited_sources(frame).iter().chain(&frame.notices) {
            self.logged_s.entry(Topic::of(notice)).or_insert_with(|| {
                messages.push(Wording::new(&frame.names).line(notice));
                now_s
            });
        }
        let events = frame.events.iter().filter(|it| it.period.to == frame.time);
        messages.extend(events.map(wording::event));
        messages
    }

    fn host_changes(&mut self, frame: &Frame) -> Vec<String> {
        let mut changes = Vec::new();
        for server in &frame.hosts {
            let name = &*server.name;
            if is_up(server) {
                let before = self.down.len();
                self.down.retain(|(down, _)| down != name);
                if self.down.len() < before {
                    changes.push((name, "responds again"));
                }
            } else {
                let cause = server.error.as_deref().unwrap_or("no response");
                if self.down.insert((name.to_owned(), TextKey::of(cause))) {
                    changes.push((name, cause));
                }
            }
        }
        by_reason(changes)
    }
}

#[cfg(test)]
mod tests {
    use lltop_model::source_status::SourceStatus;
    use lltop_model::status::{HostStatus, State};

    use super::*;

    #[test]
    fn a_cause_is_logged_once_and_so_is_its_end() {
        let mut change_log = ChangeLog::default();
        let mut messages = |state, error: &str| {
            let mut server = HostStatus::new("oss1".into(), state);
            server.error = Some(error.to_owned());
            let frame = Frame {
                hosts: vec![server],
                ..Frame::default()
            };
            change_log.messages(&frame, None).join("\n")
        };
        assert_eq!(messages(State::Ok, ""), "");
        assert_eq!(
            messages(State::Missing, "silent for 9s"),
            "oss1: silent for 9s"
        );
        assert_eq!(messages(State::Missing, "silent for 19s"), "");
        assert_eq!(messages(State::Missing, "refused"), "oss1: refused");
        assert_eq!(messages(State::Missing, "silent for 9s"), "");
        assert_eq!(messages(State::Ok, ""), "oss1: responds again");
        assert_eq!(messages(State::Ok, ""), "");
    }

    #[test]
    fn a_condition_is_logged_once_an_hour_whichever_servers_have_it() {
        use SourceCondition::{Overdue, Throttled};
        let mut change_log = ChangeLog::default();
        let mut is_logged = |second, host: &str, condition| {
            let status = SourceStatus {
                host: host.into(),
                source: "job_stats".into(),
                subject: "jobs".into(),
                condition,
                is_new: true,
            };
            let frame = Frame {
                time: jiff::Timestamp::from_second(second).ok(),
                sources: vec![status],
                ..Frame::default()
            };
            matches!(&change_log.messages(&frame, None)[..], [line] if line.starts_with(host))
        };
        assert!(is_logged(0, "oss1", Throttled { period_s: 4 }));
        assert!(!is_logged(10, "mds", Throttled { period_s: 600 }));
        assert!(is_logged(20, "oss1", Overdue { waited_s: 9 }));
        assert!(is_logged(3600, "oss2", Throttled { period_s: 4 }));
    }
}
