//! Findings over many frames: each stretch in which one held is an episode.

mod intensity;

use jiff::Timestamp;

use self::intensity::intensity;
use crate::finding::Finding;
use crate::frame::Frame;
use crate::mount;

/// A finding that lapses for this many spans is still the same episode.
const LAPSE_SPANS: f64 = 6.5;
const MAX_EPISODES: usize = 1000;

#[derive(Debug, Clone)]
pub struct Episode {
    /// As it stood in the frame where it was worst.
    pub finding: Finding,
    /// `None` for text that has no date.
    pub from: Option<Timestamp>,
    pub to: Option<Timestamp>,
    /// The numbers of its first and last frames, from 1.
    pub first: u64,
    pub last: u64,
    frames: u64,
    /// The intensity of `finding`, and its share to break a tie.
    worst: (f64, Option<f64>),
}

impl Episode {
    /// For how many spans it has lapsed by this frame.
    fn lapse(&self, frame: &Frame, number: u64) -> f64 {
        match (self.to, frame.time, frame.span_s) {
            (Some(to), Some(time), Some(span_s)) => time.duration_since(to).as_secs_f64() / span_s,
            _ => (number - self.last) as f64,
        }
    }

    /// `Frames 2 to 5`, for where there are no dates.
    pub fn frame_numbers(&self) -> String {
        match (self.first, self.last) {
            (first, last) if first == last => format!("Frame {first}"),
            (first, last) => format!("Frames {first} to {last}"),
        }
    }
}

#[derive(Debug, Default)]
pub struct Episodes {
    kept: Vec<Episode>,
    dropped: usize,
    frames: u64,
}

impl Episodes {
    pub fn add(&mut self, frame: &Frame) {
        self.frames += 1;
        let number = self.frames;
        let findings = &frame.judgement.findings;
        let as_judged = findings.first().and_then(|_| mount::for_findings(frame));
        for finding in findings {
            let judged = as_judged.as_ref().unwrap_or(frame);
            let worst = (intensity(finding, judged), finding.share);
            let has_culprit = finding.who != Default::default();
            let goes_on = |episode: &&mut Episode| {
                episode.finding.kind == finding.kind
                    && episode.finding.who == finding.who
                    && (has_culprit || episode.finding.places == finding.places)
                    && (0.0..=LAPSE_SPANS).contains(&episode.lapse(frame, number))
            };
            match self.kept.iter_mut().rev().find(goes_on) {
                Some(episode) => {
                    episode.frames += u64::from(episode.last != number);
                    (episode.to, episode.last) = (frame.time, number);
                    if worst > episode.worst {
                        episode.worst = worst;
                        episode.finding = finding.clone();
                    }
                }
                None => self.kept.push(Episode {
                    finding: finding.clone(),
                    from: frame.timing().start().or(frame.time),
                    to: frame.time,
                    first: number,
                    last: number,
                    frames: 1,
                    worst,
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
