//! Chooses what the exporter logs. It runs for months, so a problem is logged when it starts and ends.

use std::collections::{BTreeMap, BTreeSet};

use lltop_engine::NoData;
use lltop_model::frame::Frame;
use lltop_model::notice::{by_reason, limited_sources};
use lltop_output::prometheus::is_up;
use lltop_output::wording::Wording;

/// Notes come and go with the servers' load, so each kind is logged only this often.
const NOTE_PERIOD_S: u64 = 3600;

/// Remembers what has been logged, so that only changes are logged.
#[derive(Debug, Default)]
pub struct ChangeLog {
    /// Servers that are down, each with a cause that has been logged, without its numbers.
    down: BTreeSet<(String, String)>,
    diagnosis: Option<String>,
    /// When each kind of note was last logged.
    notes: BTreeMap<String, i64>,
}

/// Removes the numbers, so that a rising count of seconds does not make a message new.
fn without_numbers(message: &str) -> String {
    message.replace(|c: char| c.is_ascii_digit(), "")
}

impl ChangeLog {
    /// `diagnosis` explains a frame that has no load at all.
    pub fn messages(&mut self, frame: &Frame, diagnosis: Option<NoData>) -> Vec<String> {
        let mut changes = Vec::new();
        for server in &frame.hosts {
            let name = &*server.name;
            if is_up(server) {
                let before = self.down.len();
                self.down.retain(|logged| logged.0 != name);
                if self.down.len() < before {
                    changes.push((name, "responds again"));
                }
            } else {
                let cause = server.error.as_deref().unwrap_or("no response");
                if self.down.insert((name.to_owned(), without_numbers(cause))) {
                    changes.push((name, cause));
                }
            }
        }
        let mut messages = by_reason(changes);
        let diagnosis = diagnosis.map(|error| error.to_string());
        let logged = std::mem::replace(
            &mut self.diagnosis,
            diagnosis.as_deref().map(without_numbers),
        );
        if let Some(diagnosis) = diagnosis.filter(|_| logged != self.diagnosis) {
            // It names the same causes, with their remedies.
            messages = vec![diagnosis];
        }
        let now_s = frame.time.map_or(0, |time| time.as_second());
        self.notes
            .retain(|_, logged_s| now_s.abs_diff(*logged_s) < NOTE_PERIOD_S);
        let sources = limited_sources(frame).into_iter();
        let sources = Vec::from_iter(sources.map(|it| Wording::new(&frame.names).line(&it)));
        for note in sources.iter().chain(&frame.notes) {
            let without_servers = note.split_once(": ").map_or(note.as_str(), |it| it.1);
            self.notes
                .entry(without_numbers(without_servers))
                .or_insert_with(|| {
                    messages.push(note.clone());
                    now_s
                });
        }
        let events = frame.events.iter().filter(|it| it.period.to == frame.time);
        messages.extend(events.map(lltop_output::wording::event));
        messages
    }
}

#[cfg(test)]
mod tests {
    use lltop_model::status::{Server, State};

    use super::*;

    #[test]
    fn a_cause_is_logged_once_and_so_is_its_end() {
        let mut change_log = ChangeLog::default();
        let mut messages = |state, error: &str| {
            let mut server = Server::new("oss1".into(), state);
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
    fn a_note_is_logged_once_an_hour_whichever_servers_it_names() {
        let mut change_log = ChangeLog::default();
        let mut is_logged = |second, note: &str| {
            let frame = Frame {
                time: jiff::Timestamp::from_second(second).ok(),
                notes: vec![note.to_owned()],
                ..Frame::default()
            };
            change_log.messages(&frame, None) == [note]
        };
        assert!(is_logged(0, "oss1: jobs are read only every 4s"));
        assert!(!is_logged(10, "oss[1,3]: jobs are read only every 6s"));
        assert!(is_logged(20, "oss1: no job statistics"));
        assert!(is_logged(3600, "oss2: jobs are read only every 4s"));
    }
}
