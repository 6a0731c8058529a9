//! Groups findings over many frames into episodes: the periods for which each finding lasted.

mod intensity;

use jiff::Timestamp;
use serde::{Deserialize, Serialize};

use self::intensity::intensity;
use crate::frame::Frame;
use crate::names::Names;
use crate::observation::{Detail, Evidence, Observation, ObservationKind};
use crate::when::Period;

/// A finding that returns within this many spans continues the same episode.
const MAX_GAP_SPANS: f64 = 6.5;
const MAX_EPISODES: usize = 1000;

/// One finding over the frames in which it was reported.
#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct Episode {
    /// The finding from the frame in which it was worst.
    pub finding: Observation,
    /// The names of its entities in that frame. Later, a job may have other nodes or none.
    #[serde(skip)]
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
    /// The end and the span of its first frame.
    began: (Option<Timestamp>, Option<f64>),
    /// Whether `finding` has measured a slowdown or named who fills a target, its intensity, and
    /// its share to break a tie.
    worst: (bool, f64, Option<f64>),
    /// How many separate episodes it stands for.
    times: u64,
}

/// Whether it stays the same problem when its culprits change.
fn is_of_place(finding: &Observation) -> bool {
    finding.kind == ObservationKind::Filling
}

impl Episode {
    /// Whether `next` is the same finding, and follows soon enough.
    fn is_continued_by(&self, next: &Self) -> bool {
        let gap_spans = match (self.to, next.began) {
            (Some(to), (Some(time), Some(span_s))) => {
                time.duration_since(to).as_secs_f64() / span_s
            }
            _ => next.first as f64 - self.last as f64,
        };
        let (own, other) = (&self.finding, &next.finding);
        own.kind == other.kind
            && (0.0..=MAX_GAP_SPANS).contains(&gap_spans)
            && (is_of_place(own) || own.has_same_culprits(other))
            && ((!other.culprits.is_empty() && !is_of_place(own))
                || other.places == own.places
                || other.places.iter().any(|it| own.places.contains(it)))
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
#[derive(Debug, Clone, Default)]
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
            let is_explained = matches!(finding.evidence, Evidence::Harm(_))
                || (is_of_place(finding) && !finding.culprits.is_empty());
            let worst = (
                is_explained,
                intensity(finding, rule_input),
                finding.share(),
            );
            self.push(Episode {
                finding: finding.clone(),
                names: frame.names.subset(finding.entities()),
                from: (finding.period.from)
                    .or(frame.timing().start())
                    .or(frame.time),
                to: frame.time,
                first: number,
                last: number,
                frames: 1,
                began: (frame.time, frame.span_s),
                times: 1,
                worst,
            });
        }
    }

    /// Takes the episodes of the frames that follow. Those that continue an earlier one are joined
    /// with it.
    pub fn append(&mut self, later: &Self) {
        let mut in_order = Vec::from_iter(&later.kept);
        in_order.sort_by_key(|it| it.first);
        for episode in in_order {
            self.push(Episode {
                first: episode.first.saturating_add(self.frames),
                last: episode.last.saturating_add(self.frames),
                ..episode.clone()
            });
        }
        self.frames = self.frames.saturating_add(later.frames);
        self.dropped = self.dropped.saturating_add(later.dropped);
    }

    /// Restores the `kept` episodes of so many `frames`, of which `dropped` others were left out.
    pub fn from_parts(kept: Vec<Episode>, dropped: usize, frames: u64) -> Self {
        Self {
            kept,
            dropped,
            frames,
        }
    }

    /// The episodes that are kept, in no particular order.
    pub fn iter(&self) -> impl Iterator<Item = &Episode> {
        self.kept.iter()
    }

    /// The number of short episodes that were left out to save memory.
    pub fn dropped(&self) -> usize {
        self.dropped
    }

    pub(crate) fn forget_names(&mut self) {
        self.kept
            .iter_mut()
            .for_each(|it| it.names = Names::default());
    }

    fn push(&mut self, next: Episode) {
        match self
            .kept
            .iter_mut()
            .rev()
            .find(|it| it.is_continued_by(&next))
        {
            Some(episode) => {
                let shared = u64::from(episode.last == next.first);
                episode.frames = episode
                    .frames
                    .saturating_add(next.frames.saturating_sub(shared));
                (episode.to, episode.last) = (next.to, next.last);
                if next.worst > episode.worst {
                    (episode.worst, episode.finding, episode.names) =
                        (next.worst, next.finding, next.names);
                }
            }
            None => self.kept.push(next),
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
                own.kind == other.kind
                    && own.places == other.places
                    && (is_of_place(own) || own.has_same_culprits(other))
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
