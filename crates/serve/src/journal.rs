//! What a service that runs for months says on stderr: each trouble once, and its end.

use std::collections::{BTreeMap, BTreeSet};

use lltop_engine::NoData;
use lltop_model::frame::Frame;
use lltop_model::notice::{by_reason, limited_sources};
use lltop_output::prometheus::is_up;
use lltop_output::wording::Wording;

/// Notes come and go with the servers' load, so each kind is told this seldom.
const NOTE_PERIOD_S: u64 = 3600;

#[derive(Debug, Default)]
pub struct Journal {
    /// Servers that are down, each with the gist of a cause that has been told.
    down: BTreeSet<(String, String)>,
    diagnosis: Option<String>,
    /// When each kind was told.
    notes: BTreeMap<String, i64>,
}

/// A message less its figures, so that a rising count of seconds is no news.
fn gist(message: &str) -> String {
    message.replace(|c: char| c.is_ascii_digit(), "")
}

impl Journal {
    /// `diagnosis` explains a frame that has no load at all.
    pub fn news(&mut self, frame: &Frame, diagnosis: Option<NoData>) -> Vec<String> {
        let mut changes = Vec::new();
        for server in &frame.hosts {
            let name = &*server.name;
            if is_up(server) {
                let before = self.down.len();
                self.down.retain(|told| told.0 != name);
                if self.down.len() < before {
                    changes.push((name, "answers again"));
                }
            } else {
                let cause = server.error.as_deref().unwrap_or("no answer");
                if self.down.insert((name.to_owned(), gist(cause))) {
                    changes.push((name, cause));
                }
            }
        }
        let mut news = by_reason(changes);
        let diagnosis = diagnosis.map(|error| error.to_string());
        let told = std::mem::replace(&mut self.diagnosis, diagnosis.as_deref().map(gist));
        if let Some(diagnosis) = diagnosis.filter(|_| told != self.diagnosis) {
            // It names the same causes, with their remedies.
            news = vec![diagnosis];
        }
        let now_s = frame.time.map_or(0, |time| time.as_second());
        self.notes
            .retain(|_, told_s| now_s.abs_diff(*told_s) < NOTE_PERIOD_S);
        let sources = limited_sources(frame).into_iter();
        let sources = Vec::from_iter(sources.map(|it| Wording::new(&frame.names).line(&it)));
        for note in sources.iter().chain(&frame.notes) {
            let without_servers = note.split_once(": ").map_or(note.as_str(), |it| it.1);
            self.notes.entry(gist(without_servers)).or_insert_with(|| {
                news.push(note.clone());
                now_s
            });
        }
        let events = frame.events.iter().filter(|it| it.period.to == frame.time);
        news.extend(events.map(lltop_output::wording::event));
        news
    }
}

#[cfg(test)]
mod tests {
    use lltop_model::status::{Server, State};

    use super::*;

    #[test]
    fn a_cause_is_told_once_and_so_is_its_end() {
        let mut journal = Journal::default();
        let mut news = |state, error: &str| {
            let mut server = Server::new("oss1".into(), state);
            server.error = Some(error.to_owned());
            let frame = Frame {
                hosts: vec![server],
                ..Frame::default()
            };
            journal.news(&frame, None).join("\n")
        };
        assert_eq!(news(State::Ok, ""), "");
        assert_eq!(news(State::Missing, "silent for 9s"), "oss1: silent for 9s");
        assert_eq!(news(State::Missing, "silent for 19s"), "");
        assert_eq!(news(State::Missing, "refused"), "oss1: refused");
        assert_eq!(news(State::Missing, "silent for 9s"), "");
        assert_eq!(news(State::Ok, ""), "oss1: answers again");
        assert_eq!(news(State::Ok, ""), "");
    }

    #[test]
    fn a_note_is_told_once_an_hour_whichever_servers_it_names() {
        let mut journal = Journal::default();
        let mut is_told = |second, note: &str| {
            let frame = Frame {
                time: jiff::Timestamp::from_second(second).ok(),
                notes: vec![note.to_owned()],
                ..Frame::default()
            };
            journal.news(&frame, None) == [note]
        };
        assert!(is_told(0, "oss1: jobs are read only every 4s"));
        assert!(!is_told(10, "oss[1,3]: jobs are read only every 6s"));
        assert!(is_told(20, "oss1: no job statistics"));
        assert!(is_told(3600, "oss2: jobs are read only every 4s"));
    }
}
