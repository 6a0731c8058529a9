//! Findings over many frames: each stretch in which one held is an episode.

use jiff::Timestamp;

use crate::finding::Finding;
use crate::frame::Frame;
use crate::timeline::Mark;

/// A finding that lapses for this many spans is still the same episode.
const LAPSE_SPANS: f64 = 6.5;
const MAX_EPISODES: usize = 1000;

#[derive(Debug, Clone)]
pub struct Episode {
    /// As it stood in the frame where its share was highest.
    pub finding: Finding,
    pub from: Timestamp,
    pub to: Timestamp,
    pub frames: u64,
}

#[derive(Debug, Default)]
pub struct Episodes {
    kept: Vec<Episode>,
    dropped: usize,
}

impl Episodes {
    pub fn add(&mut self, frame: &Frame) {
        let Some(time) = frame.time else { return };
        let mark = Mark {
            time: frame.time,
            span_s: frame.span_s,
            ..Mark::default()
        };
        let lapse_s = LAPSE_SPANS * frame.span_s.unwrap_or(0.0);
        for finding in &frame.judgement.findings {
            let has_culprit = finding.who != Default::default();
            let goes_on = |episode: &&mut Episode| {
                episode.finding.kind == finding.kind
                    && episode.finding.who == finding.who
                    && (has_culprit || episode.finding.places == finding.places)
                    && (0.0..=lapse_s).contains(&time.duration_since(episode.to).as_secs_f64())
            };
            match self.kept.iter_mut().rev().find(goes_on) {
                Some(episode) => {
                    episode.frames += u64::from(episode.to != time);
                    episode.to = time;
                    if finding.share > episode.finding.share {
                        episode.finding = finding.clone();
                    }
                }
                None => self.kept.push(Episode {
                    finding: finding.clone(),
                    from: mark.start().unwrap_or(time),
                    to: time,
                    frames: 1,
                }),
            }
        }
        if self.kept.len() > MAX_EPISODES {
            // The newest may still grow.
            let newest = self.kept.split_off(self.kept.len() - MAX_EPISODES / 4);
            self.keep_longest(MAX_EPISODES / 4);
            self.kept.extend(newest);
        }
    }

    /// The longest first, and how many were left out.
    pub fn longest(mut self, most: usize) -> (Vec<Episode>, usize) {
        self.keep_longest(most);
        (self.kept, self.dropped)
    }

    fn keep_longest(&mut self, most: usize) {
        self.kept
            .sort_by_key(|episode| std::cmp::Reverse(episode.frames));
        self.dropped += self.kept.len().saturating_sub(most);
        self.kept.truncate(most);
    }
}
