//! The input of the rules on logs: every disruption, sorted by the pattern that it shows.
//!
//! A disruption belongs to at most one pattern, so no two rules explain the same lines.

use std::collections::{BTreeMap, BTreeSet};

use jiff::Timestamp;
use lltop_model::entity::Entity;
use lltop_model::observation::Observation;
use lltop_model::when::Period;

use super::background::Background;
use super::counter::LogCounter;
use super::disruption::{self, Disruption, Pattern, concurrent, merged};
use super::faulty::{FaultyClient, faulty_clients, targets_mostly_logged_by};
use super::node_set::NodeSet;

const MIN_NETWORK_ERRORS: u64 = 10;
/// This many servers do not fail independently within minutes of each other.
const MIN_SERVERS_LOST: usize = 3;
const SAME_TIME_S: u64 = 5 * 60;
/// The size of a small set of targets.
pub(super) const FEW_TARGETS: usize = 4;

/// Disruptions that overlap in time.
pub(super) type Group<'a> = Vec<Disruption<'a>>;

/// What the counted logs show.
pub(super) struct LogAnalysis<'a> {
    pub counter: &'a LogCounter,
    pub background: Background<'a>,
    /// Their lines do not count as evidence against a server.
    pub faulty_clients: Vec<FaultyClient<'a>>,
    /// In each, several nodes could not send to several servers.
    pub unreachable: Vec<Group<'a>>,
    /// In each, several servers were lost together. There is one disruption for each server.
    pub joint_outages: Vec<Group<'a>>,
    /// Each is the outage of one server.
    pub outages: Vec<Group<'a>>,
    /// Slow replies that go on for a long time.
    pub persistent: Vec<Group<'a>>,
    /// Errors for some minutes.
    pub spikes: Vec<Group<'a>>,
}

impl<'a> LogAnalysis<'a> {
    pub fn of(counter: &'a LogCounter) -> Self {
        let faulty_clients = faulty_clients(counter);
        let disruptions = not_explained_by(counter, &faulty_clients);
        let mut analysis = Self {
            counter,
            background: Background::of(counter, &disruptions),
            faulty_clients,
            unreachable: Vec::new(),
            joint_outages: Vec::new(),
            outages: Vec::new(),
            persistent: Vec::new(),
            spikes: Vec::new(),
        };
        let (unsent, mut rest): (Vec<_>, Vec<_>) = disruptions.into_iter().partition(|it| {
            it.seen.unsent > it.seen.slow && !it.seen.restarted && it.seen.nodes.len() > 0
        });
        for group in concurrent(unsent) {
            match spans_servers(&group) {
                true => analysis.unreachable.push(group),
                false => rest.extend(group),
            }
        }
        analysis.sort_by_pattern(rest);
        analysis
    }

    fn sort_by_pattern(&mut self, disruptions: Vec<Disruption<'a>>) {
        let log_count = self.counter.nodes.len();
        let mut by_pattern = BTreeMap::<_, Vec<_>>::new();
        for it in disruptions {
            // A target that only one node logged as lost still adds to its server's outage.
            let was_lost = (it.seen.lost > 0).then_some(Pattern::Down);
            if let Some(pattern) = it.pattern(log_count).or(was_lost) {
                let server = (pattern == Pattern::Down).then(|| it.nid.unwrap_or(it.subject));
                by_pattern.entry((pattern, server)).or_default().push(it);
            }
        }
        let mut outages = Vec::new();
        for ((pattern, _), disruptions) in by_pattern {
            let groups = concurrent(disruptions).into_iter();
            match pattern {
                Pattern::Down => outages.extend(
                    groups
                        .filter(|group| group.iter().any(|it| it.pattern(log_count).is_some()))
                        .filter_map(|group| Some((merged(&group)?, group))),
                ),
                Pattern::Persistent => self.persistent.extend(groups),
                Pattern::Spike => self.spikes.extend(groups),
            }
        }
        self.sort_outages(outages);
    }

    /// Sorts outages into joint ones and those of one server. Each is given both merged and by
    /// target.
    fn sort_outages(&mut self, mut outages: Vec<(Disruption<'a>, Group<'a>)>) {
        outages.sort_by_key(|(outage, _)| outage.disconnected_s);
        let runs = outages.chunk_by(|(a, _), (b, _)| {
            (a.disconnected_s.zip(b.disconnected_s))
                .is_some_and(|(a, b)| a.abs_diff(b) <= SAME_TIME_S)
        });
        for run in runs {
            let (servers, by_target): (Vec<_>, Vec<_>) = run.iter().cloned().unzip();
            if nids(&servers).len() >= MIN_SERVERS_LOST
                && !servers.iter().any(|it| it.seen.restarted)
            {
                self.joint_outages.push(servers);
            } else {
                self.outages.extend(by_target);
            }
        }
    }

    /// Gives `verdict` its witnesses, and the period of `disruption`.
    pub fn seen_by(
        &self,
        nodes: &NodeSet,
        disruption: &Disruption,
        verdict: Observation,
    ) -> Observation {
        let time = |second: Option<i64>| Timestamp::from_second(second?).ok();
        let (first, last) = disruption.span.unzip();
        Observation {
            witnesses: nodes
                .iter()
                .map(|node| self.counter.nodes[node].entity())
                .collect(),
            period: Period {
                from: time(first),
                to: time(last),
            },
            ..verdict
        }
    }
}

/// A target or a NID, by the name that a log line gives it.
pub(super) fn entity(name: &str) -> Entity {
    match name.contains('@') {
        true => Entity::Nid(name.into()),
        false => Entity::target(name),
    }
}

/// The distinct subjects of a group, by name.
pub(super) fn subjects(group: &[Disruption]) -> Vec<Entity> {
    let names = BTreeSet::from_iter(group.iter().map(|it| it.subject));
    names.into_iter().map(entity).collect()
}

/// The distinct server NIDs of a group, by name.
pub(super) fn nids(group: &[Disruption]) -> Vec<Entity> {
    let names = BTreeSet::from_iter(group.iter().filter_map(|it| it.nid));
    names
        .into_iter()
        .map(|nid| Entity::Nid(nid.into()))
        .collect()
}

fn not_explained_by<'a>(counter: &'a LogCounter, clients: &[FaultyClient]) -> Vec<Disruption<'a>> {
    let mut faulty = NodeSet::default();
    clients
        .iter()
        .for_each(|client| faulty.insert(client.index));
    let theirs = targets_mostly_logged_by(counter, &faulty);
    let mut disruptions = disruption::all(counter, &faulty);
    disruptions.retain(|it| {
        let others_could_send = it.seen.unsent > it.seen.slow && it.seen.disconnected.len() == 0;
        !(it.has_faulty && (others_could_send || theirs.contains(it.subject)))
    });
    disruptions
}

/// Whether several nodes failed to send to several servers. A stray error beside an outage does
/// not count as a second server.
fn spans_servers(group: &[Disruption]) -> bool {
    let mut by_nid = BTreeMap::<&str, u64>::new();
    for it in group {
        if let Some(nid) = it.nid {
            *by_nid.entry(nid).or_default() += it.seen.unsent;
        }
    }
    merged(group).is_some_and(|all| {
        by_nid.len() >= 2
            && by_nid
                .values()
                .all(|unsent| unsent * 5 <= all.seen.unsent * 4)
            && all.seen.disconnected.len() >= 2
            && all.seen.unsent >= MIN_NETWORK_ERRORS
    })
}
