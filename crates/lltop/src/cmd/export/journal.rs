//! What a service that runs for months says on stderr: each trouble once, and its end.

use std::collections::BTreeSet;

use lltop_model::frame::Frame;
use lltop_model::notice::by_reason;
use lltop_output::prometheus::is_up;

#[derive(Debug, Default)]
pub struct Journal {
    /// Servers that are down, each with the gist of a cause that has been told.
    down: BTreeSet<(String, String)>,
    notes: BTreeSet<String>,
}

/// A message less its figures, so that a rising count of seconds is no news.
fn gist(message: &str) -> String {
    message.replace(|c: char| c.is_ascii_digit(), "")
}

impl Journal {
    /// `diagnosis` explains a frame that has no load at all.
    pub fn news(&mut self, frame: &Frame, diagnosis: Option<anyhow::Error>) -> Vec<String> {
        let mut changes = Vec::new();
        for server in &frame.servers {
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
        let told = std::mem::take(&mut self.notes);
        if diagnosis
            .as_ref()
            .is_some_and(|it| !told.contains(&gist(it)))
        {
            // It names the same causes, with their remedies.
            news.clear();
        }
        for note in diagnosis.iter().chain(&frame.notes) {
            if !told.contains(&gist(note)) {
                news.push(note.clone());
            }
            self.notes.insert(gist(note));
        }
        let events = frame.events.iter().filter(|it| it.time == frame.time);
        news.extend(events.map(|event| format!("{} {}", event.target, event.change)));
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
                servers: vec![server],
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
}
