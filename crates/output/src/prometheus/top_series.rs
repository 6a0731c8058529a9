//! Chooses which clients, jobs or users have their own series, within a limit.
//!
//! A member's series count all of its traffic. They stay constant for five minutes before they are
//! removed, and count against the limit until then. All other traffic goes to the `rest` series, so
//! each byte is in exactly one series, where `rate()` sees it.

use std::collections::BTreeMap;

use foldhash::HashMap;
use lltop_model::load::Load;
use lltop_model::target::Kind;
use lltop_model::units::MIB;

use super::limits::LINGER_S;
use super::load::LoadMetrics;
use super::snapshot::{Labels, Snapshot};
use super::totals::{LoadTotals, Tick};

/// A slot takes five minutes to free, so one in this many is reserved for a sudden heavy user.
const RESERVE_ONE_IN: usize = 10;

/// The shares of the load that are needed for the first reserved slot, and for the last.
const HEAVY_SHARE: f64 = 0.02;
const HOG_SHARE: f64 = 0.3;

/// How many times busier than a member a candidate must be to replace it.
const DISPLACING_FACTOR: f64 = 2.0;

/// At most one member in this many is leaving at a time.
const LEAVING_ONE_IN: usize = 4;

/// The time constant of the moving average of a member's share, in seconds.
const WEIGHT_DECAY_S: f64 = 60.0;

/// Bytes, requests and locks per second. Shares are relative to at least these totals, because a
/// large share of very little load does not matter.
const MIN_TOTALS: [f64; 3] = [10.0 * MIB, 100.0, 100.0];

/// Where traffic went, in as much detail as the labels have.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub(super) struct Place<'a> {
    pub fs: &'a str,
    pub kind: Kind,
    pub target: Option<&'a str>,
    pub server: Option<&'a str>,
}

impl Place<'_> {
    fn labels(self) -> Labels {
        Labels::of_fs(self.fs, self.kind)
            .with_known("target", self.target)
            .with_known("server", self.server)
    }

    fn rest_labels(self) -> Labels {
        let server = self.target.and(self.server);
        Self { server, ..self }.labels().with("rest", "true")
    }
}

/// One frame's load, by id and place. Traffic that has no id is under `None`.
pub(super) type Loads<'a> = HashMap<(Option<&'a str>, Place<'a>), Load>;

#[derive(Debug)]
pub(super) struct TopSeries {
    label: &'static str,
    metrics: &'static LoadMetrics,
    limit: usize,
    members: BTreeMap<Box<str>, Member>,
    /// Removed members, each with the time until which a scraper may not have noticed the removal.
    /// If one returned at 0 before then, its counters would seem to decrease.
    gone: BTreeMap<Box<str>, (f64, BTreeMap<Labels, LoadTotals>)>,
    rest: BTreeMap<Labels, LoadTotals>,
    last_frame_s: f64,
}

#[derive(Debug)]
struct Member {
    totals_by_labels: BTreeMap<Labels, LoadTotals>,
    last_change_s: f64,
    /// Its recent share of the load; while it is leaving, the share that it had then.
    weight: f64,
    is_leaving: bool,
}

impl TopSeries {
    pub fn new(label: &'static str, metrics: &'static LoadMetrics, limit: usize) -> Self {
        Self {
            label,
            metrics,
            limit,
            members: BTreeMap::new(),
            gone: BTreeMap::new(),
            rest: BTreeMap::new(),
            last_frame_s: 0.0,
        }
    }

    pub fn add(&mut self, loads: &Loads, tick: Tick) {
        let shares = shares(loads);
        self.update_weights(&shares, tick);
        self.gone.retain(|_, (until_s, _)| tick.now_s < *until_s);
        let waiting = self.admit(&shares, tick);
        self.make_room(&waiting);
        self.count(loads, tick);
        for totals in self.rest.values_mut() {
            totals.end_frame(tick);
        }
        self.members.retain(|id, member| {
            for totals in member.totals_by_labels.values_mut() {
                if totals.end_frame(tick) {
                    member.last_change_s = tick.now_s;
                }
            }
            let stays = tick.now_s - member.last_change_s <= LINGER_S;
            if !stays {
                let totals_by_labels = std::mem::take(&mut member.totals_by_labels);
                self.gone
                    .insert(id.clone(), (tick.now_s + tick.delay_s, totals_by_labels));
            }
            stays
        });
    }

    fn update_weights(&mut self, shares: &HashMap<&str, f64>, tick: Tick) {
        let kept = ((self.last_frame_s - tick.now_s) / WEIGHT_DECAY_S).exp();
        self.last_frame_s = tick.now_s;
        for (id, member) in &mut self.members {
            let share = shares.get(&**id).copied().unwrap_or(0.0);
            if !member.is_leaving {
                member.weight = kept * member.weight + (1.0 - kept) * share;
            } else if share >= HEAVY_SHARE.max(DISPLACING_FACTOR * member.weight) {
                (member.is_leaving, member.weight) = (false, share);
            }
        }
    }

    fn reserve(&self) -> usize {
        self.limit / RESERVE_ONE_IN
    }

    /// Admits the busiest candidates, and returns the shares of the others, largest first.
    fn admit(&mut self, shares: &HashMap<&str, f64>, tick: Tick) -> Vec<f64> {
        let mut candidates: Vec<_> = shares
            .iter()
            .filter(|&(id, &share)| share > 0.0 && !self.has(id))
            .collect();
        candidates.sort_unstable_by(|a, b| b.1.total_cmp(a.1).then(a.0.cmp(b.0)));
        let mut waiting = Vec::new();
        for (&id, &share) in candidates {
            if self.has_slot_for(share) {
                let (_, mut totals_by_labels) = self.gone.remove(id).unwrap_or_default();
                totals_by_labels
                    .values_mut()
                    .for_each(|totals| totals.reappear(tick));
                let member = Member {
                    totals_by_labels,
                    last_change_s: tick.now_s,
                    weight: share,
                    is_leaving: false,
                };
                self.members.insert(id.into(), member);
            } else {
                waiting.push(share);
            }
        }
        waiting
    }

    fn has_slot_for(&self, share: f64) -> bool {
        let (free, reserve) = (self.limit - self.members.len(), self.reserve());
        if free == 0 || free > reserve {
            return free > 0;
        }
        let used = (reserve - free) as f64 / reserve as f64;
        share >= HEAVY_SHARE + used * (HOG_SHARE - HEAVY_SHARE)
    }

    /// Marks the least busy members as leaving: first to refill the reserve, then for busier
    /// candidates.
    fn make_room(&mut self, waiting: &[f64]) {
        let reserve_shortfall = (self.members.len() + self.reserve()).saturating_sub(self.limit);
        let (leaving, mut staying): (Vec<_>, Vec<_>) = self
            .members
            .values_mut()
            .partition(|member| member.is_leaving);
        staying.sort_by(|a, b| a.weight.total_cmp(&b.weight));
        let turns = leaving.len()..self.limit.div_ceil(LEAVING_ONE_IN);
        for (turn, member) in turns.zip(staying) {
            let candidate = waiting.get(turn.saturating_sub(reserve_shortfall));
            member.is_leaving = turn < reserve_shortfall && member.weight < HEAVY_SHARE
                || candidate.is_some_and(|&share| share > DISPLACING_FACTOR * member.weight);
        }
    }

    fn count(&mut self, loads: &Loads, tick: Tick) {
        let mut rest: HashMap<Place, Load> = HashMap::default();
        for (&(id, place), load) in loads {
            let staying = id
                .and_then(|id| Some(id).zip(self.members.get_mut(id)))
                .filter(|(_, member)| !member.is_leaving);
            if let Some((id, member)) = staying {
                let labels = place.labels().with(self.label, id);
                let totals = member.totals_by_labels.entry(labels).or_default();
                self.metrics.count(load, place.kind, totals, tick);
            } else {
                rest.entry(place).or_default().add(load, |_| true);
            }
        }
        for (place, load) in rest {
            let totals = self.rest.entry(place.rest_labels()).or_default();
            self.metrics.count(&load, place.kind, totals, tick);
        }
    }

    pub fn has(&self, id: &str) -> bool {
        self.members.contains_key(id)
    }

    pub fn ids(&self) -> impl Iterator<Item = &str> {
        self.members.keys().map(|id| &**id)
    }

    pub fn publish(&self, snapshot: &mut Snapshot) {
        let own = self
            .members
            .values()
            .flat_map(|member| &member.totals_by_labels);
        for (labels, totals) in own.chain(&self.rest) {
            totals.publish(labels, snapshot);
        }
    }
}

/// Each id's largest share of the bytes, the requests or the locks.
fn shares<'a>(loads: &Loads<'a>) -> HashMap<&'a str, f64> {
    let mut totals = [0.0; 3];
    let mut by_id: HashMap<&str, [f64; 3]> = HashMap::default();
    for (&(id, _), load) in loads {
        let rates = [load.bytes(), load.requests(), load.locks()].map(|amount| amount.rate);
        let own = id.map(|id| by_id.entry(id).or_default());
        for sums in own.into_iter().chain([&mut totals]) {
            *sums = std::array::from_fn(|at| sums[at] + rates[at]);
        }
    }
    let largest = |rates: [f64; 3]| {
        (0..3)
            .map(|at| rates[at] / totals[at].max(MIN_TOTALS[at]))
            .fold(0.0, f64::max)
    };
    by_id
        .into_iter()
        .map(|(id, rates)| (id, largest(rates)))
        .collect()
}
