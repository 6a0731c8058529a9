//! An episode as all nodes saw it, and the shape that it has.

use std::collections::{BTreeMap, BTreeSet};

use super::Tally;
use super::episode::{Clock, Episode, Evidence, SILENCE_S};
use super::nodes::Nodes;

/// "About ten minutes".
const SPIKE_S: std::ops::RangeInclusive<i64> = 4 * 60..=20 * 60;
const LASTING_S: i64 = 30 * 60;
const SPIKE_LINES: u64 = 10;
const OUTAGE_LINES: u64 = 4;
/// This many bursts, of as many lines on average, are a stream.
const BURSTS: usize = 4;

#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Shape {
    Down,
    Lasting,
    Spike,
}

#[derive(Debug, Clone)]
pub(super) struct Outbreak<'a> {
    pub subject: &'a str,
    pub nid: Option<&'a str>,
    /// In epoch seconds. `None` where each node has only its own clock.
    pub span: Option<(i64, i64)>,
    pub length_s: i64,
    /// When the first node was cut off, in epoch seconds. Stray lines move `span`, and not this.
    pub cut_off_s: Option<i64>,
    /// From the last node's being cut off to the target's return, or to the last line.
    away_s: i64,
    pub is_restored: bool,
    /// Some of its lines are a faulty client's.
    pub has_faulty: bool,
    pub seen: Evidence,
}

impl<'a> Outbreak<'a> {
    fn of(tally: &'a Tally, subject: u32, clock: Clock, episode: &Episode) -> Self {
        let (first, mut last) = episode.core();
        let is_restored = episode.is_restored();
        if is_restored && episode.seen.lost > 0 && last == episode.last {
            last = last.max(episode.last_restored.unwrap_or(last));
        }
        Self {
            subject: tally.name_of(subject),
            nid: episode.nid.map(|(_, nid)| tally.name_of(nid)),
            span: (clock == Clock::Wall).then_some((first, last)),
            length_s: last - first,
            cut_off_s: episode.first_cut_off.filter(|_| clock == Clock::Wall),
            away_s: episode.last_cut_off.map_or(0, |cut_off| last - cut_off),
            is_restored,
            has_faulty: false,
            seen: episode.seen.clone(),
        }
    }

    pub fn absorb(&mut self, other: &Self) {
        self.nid = self.nid.or(other.nid);
        self.span = (self.span.zip(other.span)).map(|(a, b)| (a.0.min(b.0), a.1.max(b.1)));
        self.length_s = (self.span).map_or(self.length_s.max(other.length_s), |(a, b)| b - a);
        self.cut_off_s = self.cut_off_s.into_iter().chain(other.cut_off_s).min();
        self.away_s = self.away_s.max(other.away_s);
        self.is_restored |= other.is_restored;
        self.seen.add(&other.seen);
    }

    /// `log_count` is how many nodes the logs cover: with only one, it is the only witness.
    pub fn shape(&self, log_count: usize) -> Option<Shape> {
        let seen = &self.seen;
        let mostly_slow = seen.slow >= SPIKE_LINES && seen.slow >= 2 * seen.unsent;
        let keeps_answering = seen.lost < 2 || seen.restored > 0 && self.away_s <= *SPIKE_S.end();
        if self.length_s >= LASTING_S && mostly_slow && keeps_answering {
            return (seen.nodes.len() >= log_count.min(2)).then_some(Shape::Lasting);
        }
        let is_outage = seen.cut_off.len() >= 2
            && seen.lines >= OUTAGE_LINES
            && (seen.lost >= 2 || seen.unsent > seen.slow);
        let is_away = if self.is_restored {
            self.away_s > *SPIKE_S.end()
        } else {
            seen.waiting.len() >= 2
        };
        if is_outage && is_away {
            return Some(Shape::Down);
        }
        let is_spike = if seen.restarted {
            self.is_restored && self.length_s <= *SPIKE_S.end()
        } else {
            SPIKE_S.contains(&self.length_s)
                && seen.lines >= SPIKE_LINES
                && seen.evicted * 4 < seen.lines
        };
        if is_spike && seen.nodes.len() >= 2 {
            return Some(Shape::Spike);
        }
        let is_brief = self.length_s < *SPIKE_S.start();
        (is_outage && is_brief && self.is_restored && seen.timed_out.len() >= 2)
            .then_some(Shape::Down)
    }

    /// Whether the logs show what came after it.
    pub fn is_over(&self, log_end_s: Option<i64>) -> bool {
        let quiet_s = self.span.zip(log_end_s).map(|((_, last), end)| end - last);
        self.is_restored || quiet_s > Some(SILENCE_S)
    }
}

/// Every outbreak, less the testimony of `faulty` nodes.
pub(super) fn all<'a>(tally: &'a Tally, faulty: &Nodes) -> Vec<Outbreak<'a>> {
    let mut outbreaks = Vec::new();
    let mut undated = BTreeMap::<u32, Outbreak<'a>>::new();
    for &(subject, clock) in BTreeSet::from_iter(tally.episodes.by_subject.keys()) {
        let episodes = tally.episodes.settled(subject, clock);
        let outbreak = |episode| Outbreak::of(tally, subject, clock, episode);
        if clock == Clock::Wall {
            outbreaks.extend(join_bursts(&Vec::from_iter(episodes.iter().map(outbreak))));
        } else if let Some(busiest) = episodes.iter().max_by_key(|episode| episode.seen.lines) {
            let busiest = outbreak(busiest);
            undated
                .entry(subject)
                .and_modify(|all| all.absorb(&busiest))
                .or_insert(busiest);
        }
    }
    outbreaks.extend(undated.into_values());
    for Outbreak {
        seen, has_faulty, ..
    } in &mut outbreaks
    {
        let witnesses = seen.nodes.len();
        for nodes in [
            &mut seen.nodes,
            &mut seen.cut_off,
            &mut seen.waiting,
            &mut seen.timed_out,
        ] {
            nodes.remove(faulty);
        }
        *has_faulty = seen.nodes.len() < witnesses;
    }
    // The rate limiter hides most of the lines for a server's other targets.
    outbreaks.sort_by_key(|outbreak| (outbreak.nid, outbreak.span, outbreak.subject));
    let mut shared = Vec::new();
    for server in outbreaks.chunk_by(|a, b| a.nid == b.nid && a.nid.is_some()) {
        for mut together in concurrent(server.to_vec()) {
            let back = together.iter().filter(|outbreak| outbreak.is_restored);
            let back = back
                .map(|outbreak| outbreak.span.map(|(_, last)| last))
                .max();
            for outbreak in &mut together {
                let last = outbreak.span.map(|(_, last)| last - 60);
                outbreak.is_restored |= back.is_some_and(|back| back >= last);
            }
            shared.append(&mut together);
        }
    }
    shared
}

/// Slow replies that keep coming back, as with a job that writes every quarter of an hour, are
/// one outbreak. Takes those of one target, in order.
fn join_bursts<'a>(outbreaks: &[Outbreak<'a>]) -> Vec<Outbreak<'a>> {
    let is_burst = |o: &Outbreak<'_>| o.seen.slow == o.seen.lines && !o.seen.restarted;
    let runs = outbreaks.chunk_by(|a, b| {
        let is_near = (a.span.zip(b.span)).is_some_and(|(a, b)| b.0 - a.1 <= LASTING_S);
        is_near && is_burst(a) && is_burst(b)
    });
    let mut joined = Vec::new();
    for run in runs {
        let is_stream = |all: &Outbreak<'_>| {
            run.len() >= BURSTS
                && all.seen.lines >= (run.len() * BURSTS) as u64
                // A spike stays one, whatever stray lines are near it.
                && run.iter().all(|burst| burst.seen.lines * 2 <= all.seen.lines)
        };
        match merged(run).filter(is_stream) {
            Some(stream) => joined.push(stream),
            None => joined.extend_from_slice(run),
        }
    }
    joined
}

pub(super) fn merged<'a>(group: &[Outbreak<'a>]) -> Option<Outbreak<'a>> {
    let (first, rest) = group.split_first()?;
    let mut all = first.clone();
    rest.iter().for_each(|outbreak| all.absorb(outbreak));
    Some(all)
}

/// Groups those that overlap in time. Those without dates are one group.
pub(super) fn concurrent(mut outbreaks: Vec<Outbreak<'_>>) -> Vec<Vec<Outbreak<'_>>> {
    outbreaks.sort_by_key(|outbreak| (outbreak.span, outbreak.subject));
    let mut groups: Vec<Vec<Outbreak<'_>>> = Vec::new();
    let mut end = None;
    for outbreak in outbreaks {
        let (first, last) = outbreak.span.unzip();
        match groups.last_mut() {
            Some(group) if first <= end.map(|end| end + 60) => group.push(outbreak),
            _ => groups.push(vec![outbreak]),
        }
        end = end.max(last);
    }
    groups
}
