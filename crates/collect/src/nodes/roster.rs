//! The latest word from each node, and the frames made of it.

use std::sync::Arc;

use jiff::Timestamp;
use lltop_model::node::{Node, NodeFrame, Sample, Source};
use lltop_model::status::{Hold, State};

pub struct Roster {
    sources: Vec<Source>,
    interval_s: f64,
    entries: Vec<Entry>,
}

struct Entry {
    name: Arc<str>,
    held: Option<(Arc<Sample>, Hold)>,
    /// Whether no frame has shown the held sample yet.
    fresh: bool,
    fault: Option<String>,
}

impl Roster {
    pub fn new(hosts: &[String], sources: &[Source], interval_s: f64) -> Self {
        let entry = |host: &String| Entry {
            name: host.as_str().into(),
            held: None,
            fresh: false,
            fault: None,
        };
        Self {
            sources: sources.to_vec(),
            interval_s,
            entries: hosts.iter().map(entry).collect(),
        }
    }

    pub fn note(&mut self, host: usize, outcome: Result<Sample, String>, now_s: f64) {
        let Some(entry) = self.entries.get_mut(host) else {
            return;
        };
        match outcome {
            Ok(sample) => {
                let hold = Hold::new(now_s, self.interval_s, sample.span_s.unwrap_or(0.0));
                entry.held = Some((Arc::new(sample), hold));
                (entry.fresh, entry.fault) = (true, None);
            }
            Err(fault) => (entry.fresh, entry.fault) = (false, Some(fault)),
        }
    }

    pub fn frame(&mut self, time: Timestamp, now_s: f64) -> NodeFrame {
        let node = |entry: &mut Entry| {
            let fresh = std::mem::take(&mut entry.fresh);
            entry.held.take_if(|(_, hold)| !fresh && !hold.lasts(now_s));
            let state = match entry.held {
                Some(_) if fresh => State::Ok,
                Some(_) => State::Late,
                None => State::Missing,
            };
            let why = || {
                entry
                    .fault
                    .clone()
                    .unwrap_or_else(|| "no answer yet".to_owned())
            };
            Node {
                name: entry.name.clone(),
                state,
                error: (state != State::Ok).then(why),
                sample: entry.held.as_ref().map(|(sample, _)| sample.clone()),
            }
        };
        NodeFrame {
            time,
            interval_s: self.interval_s,
            sources: self.sources.clone(),
            nodes: self.entries.iter_mut().map(node).collect(),
            trouble: None,
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_silent_node_is_held_for_three_intervals_and_then_missing() {
        let mut roster = Roster::new(&["c1".to_owned()], &[Source::Cpu], 10.0);
        roster.note(0, Ok(Sample::default()), 0.0);
        let seen = [1.0, 11.0, 29.0, 31.0].map(|now_s| {
            let node = roster.frame(Timestamp::UNIX_EPOCH, now_s).nodes.remove(0);
            (
                node.state.name(),
                node.sample.is_some(),
                node.error.is_some(),
            )
        });
        let late = ("late", true, true);
        assert_eq!(
            seen,
            [("ok", true, false), late, late, ("missing", false, true)]
        );
    }
}
