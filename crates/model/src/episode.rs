//! Groups findings over many frames into episodes: the periods for which each finding lasted.

mod intensity;

use jiff::Timestamp;

use self::intensity::intensity;
use crate::frame::Frame;
use crate::names::Names;
use crate::observation::{Detail, Evidence, Observation};
use crate::when::Period;

/// A finding that returns within this many spans continues the same episode.
const MAX_GAP_SPANS: f64 = 6.5;
const MAX_EPISODES: usize = 1000;

/// One finding over the frames in which it was reported.
#[derive(Debug, Clone)]
pub struct Episode {
    /// The finding from the frame in which it was worst.
    pub finding: Observation,
    /// The names of its entities in that frame. Later, a job may have other nodes or none.
    pub names: Names,
    /// The start of its first frame. `None` for text that has no date.
    pub from: Option<Timestamp>,
    /// The end of its last frame.
    pub to: Option<Timestamp>,
    /// The number of its first frame, from 1.
    pub first: u64,
    /// The number of its last frame.
    pub last: u64,
    frames: u64,
    /// Whether `finding` has measured a slowdown, its intensity, and its share to break a tie.
    worst: (bool, f64, Option<f64>),
    /// How many separate episodes it stands for.
    times: u64,
}

impl Episode {
    /// The number of spans from the episode's last frame to this frame.
    fn gap_spans(&self, frame: &Frame, number: u64) -> f64 {
        match (self.to, frame.time, frame.span_s) {
            (Some(to), Some(time), Some(span_s)) => time.duration_since(to).as_secs_f64() / span_s,
            _ => (number - self.last) as f64,
        }
    }

    /// The worst finding, as an observation about the whole episode.
    pub fn into_observation(self) -> Observation {
        let (first, last, times) = (self.first, self.last, self.times);
        let period = Period {
            from: self.from,
            to: self.to,
        };
        Observation {
            period,
            ..self.finding
        }
        .with_details([Detail::WorstFrame { first, last }])
        .with_details((times > 1).then_some(Detail::Recurred { times }))
    }
}

/// Collects the episodes of a sequence of frames, in bounded memory.
#[derive(Debug, Default)]
pub struct Episodes {
    kept: Vec<Episode>,
    dropped: usize,
    frames: u64,
}

impl Episodes {
    /// Takes the next frame, with its findings or its remarks.
    pub fn add(&mut self, frame: &Frame, findings: &[Observation]) {
        self.frames += 1;
        let number = self.frames;
        let client_frame = findings.first().and_then(|_| frame.with_round_trips());
        for finding in findings {
            let rule_input = client_frame.as_ref().unwrap_or(frame);
            let is_measured = matches!(finding.evidence, Evidence::Harm(_));
            let worst = (is_measured, intensity(finding, rule_input), finding.share());
            let has_culprit = !finding.culprits.is_empty();
            let is_continued = |episode: &&mut Episode| {
                episode.finding.kind == finding.kind
                    && episode.finding.has_same_culprits(finding)
                    && (has_culprit
                        || finding.places == episode.finding.places
                        || finding
                            .places
                            .iter()
                            .any(|it| episode.finding.places.contains(it)))
                    && (0.0..=MAX_GAP_SPANS).contains(&episode.gap_spans(frame, number))
            };
            match self.kept.iter_mut().rev().find(is_continued) {
                Some(episode) => {
                    episode.frames += u64::from(episode.last != number);
                    (episode.to, episode.last) = (frame.time, number);
                    if worst > episode.worst {
                        episode.worst = worst;
                        episode.finding = finding.clone();
                        episode.names = frame.names.subset(finding.entities());
                    }
                }
                None => self.kept.push(Episode {
                    finding: finding.clone(),
                    names: frame.names.subset(finding.entities()),
                    from: (finding.period.from)
                        .or(frame.timing().start())
                        .or(frame.time),
                    to: frame.time,
                    first: number,
                    last: number,
                    frames: 1,
                    times: 1,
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

    /// Returns up to `most` episodes, the longest first, and the number that were left out.
    pub fn longest(mut self, most: usize) -> (Vec<Episode>, usize) {
        self.keep_longest(most);
        (self.kept, self.dropped)
    }

    /// Joins the episodes that have the same kind, places and culprits, however far apart they are.
    pub fn join_recurrences(&mut self) {
        self.kept.sort_by_key(|it| it.first);
        for next in std::mem::take(&mut self.kept) {
            let is_same = |it: &&mut Episode| {
                let (own, other) = (&it.finding, &next.finding);
                own.kind == other.kind && own.places == other.places && own.has_same_culprits(other)
            };
            let Some(episode) = self.kept.iter_mut().find(is_same) else {
                self.kept.push(next);
                continue;
            };
            (episode.to, episode.last) = (next.to, next.last);
            episode.frames += next.frames;
            episode.times += next.times;
            if next.worst > episode.worst {
                (episode.worst, episode.finding, episode.names) =
                    (next.worst, next.finding, next.names);
            }
        }
    }

    fn keep_longest(&mut self, most: usize) {
        self.kept
            .sort_by_key(|episode| (episode.finding.is_load(), std::cmp::Reverse(episode.frames)));
        self.dropped += self.kept.len().saturating_sub(most);
        self.kept.truncate(most);
    }
}
