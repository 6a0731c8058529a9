//! Distinguishes evicted clients from dropped connections of other servers.
//!
//! `eviction_count` rises for every connection that a target drops by force. That includes the old
//! connection of an MDT or OST that failed over, restarted or stopped responding. So only the part
//! of a rise that other servers cannot account for is reported as evicted clients.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;

use lltop_model::frame::Frame;
use lltop_model::observation::Change;
use lltop_model::series::Series;
use lltop_model::status::{ServerConnection, State, TargetStatus};
use lltop_model::target::{Kind, Target};

/// How long after a target's outage its connections may still be replaced.
const SETTLING_S: f64 = 120.0;

/// How many frames a rise may wait for the server's uuids to be read again.
const MAX_WAIT_FRAMES: u8 = 2;

type Connections = Arc<BTreeSet<ServerConnection>>;

#[derive(Debug, Default)]
pub(super) struct Evictions {
    /// Each target's connections from servers, as last read.
    connections: BTreeMap<Target, Connections>,
    /// Every target seen so far, and when it was last missing or in recovery.
    outages_s: BTreeMap<Target, Option<f64>>,
    /// Targets that were remounted since the last frame. No frame may have seen them down.
    remounted: BTreeSet<Target>,
    rises: Vec<Rise>,
}

#[derive(Debug)]
struct Rise {
    target: Target,
    in_recovery: u64,
    otherwise: u64,
    /// The fall in `num_exports` at the same time.
    lost_exports: u64,
    before: Option<Connections>,
    after: Option<Connections>,
    waited_frames: u8,
}

/// What a frame says of a target that connects to another.
#[derive(Clone, Copy, PartialEq)]
enum Peer {
    Steady,
    Disturbed,
    Unseen,
}

impl Evictions {
    /// Takes two reports of a target in a row. `has_moved`: they come from different machines.
    pub fn compare(&mut self, before: &TargetStatus, after: &TargetStatus, has_moved: bool) {
        let gauges = |series| before.series.gauge(series).zip(after.series.gauge(series));
        let has_fallen = gauges(Series::Evictions).is_some_and(|(before, after)| after < before);
        let recovers_again =
            after.is_recovering() && before.recovery.is_some() && !before.is_recovering();
        let earlier = if has_moved || has_fallen || recovers_again {
            self.remounted.insert(after.target.clone());
            [Some(0); 2]
        } else {
            counts(before)
        };
        let now = counts(after);
        let [in_recovery, otherwise] = [0, 1].map(|at| {
            now[at]
                .zip(earlier[at])
                .map_or(0, |(a, b)| a.saturating_sub(b))
        });
        if in_recovery > 0 || otherwise > 0 {
            let exports = gauges(Series::Exports);
            self.rises.push(Rise {
                target: after.target.clone(),
                in_recovery,
                otherwise,
                lost_exports: exports.map_or(0, |(before, after)| before.saturating_sub(after)),
                before: self.connections.get(&after.target).cloned(),
                after: None,
                waited_frames: 0,
            });
        }
    }

    /// Takes the connections in a response, after its targets were compared.
    pub fn note_connections(&mut self, read: BTreeMap<Target, BTreeSet<ServerConnection>>) {
        for (target, connections) in read {
            let connections = Arc::new(connections);
            for rise in self.rises.iter_mut().filter(|rise| rise.target == target) {
                rise.after.get_or_insert_with(|| connections.clone());
            }
            self.connections.insert(target, connections);
        }
    }

    /// The events of this frame. `may_wait`: more frames will follow soon.
    pub fn changes(&mut self, frame: &Frame, now_s: f64, may_wait: bool) -> Vec<(Target, Change)> {
        for status in &frame.targets {
            let outage_s = self.outages_s.entry(status.target.clone()).or_default();
            *outage_s = status.is_recovering().then_some(now_s).or(*outage_s);
        }
        let remounted = std::mem::take(&mut self.remounted);
        for target in frame.missing_targets.iter().chain(&remounted) {
            if let Some(outage_s) = self.outages_s.get_mut(target) {
                *outage_s = Some(now_s);
            }
        }
        let mut changes = Vec::new();
        for mut rise in std::mem::take(&mut self.rises) {
            let (disturbed, unseen) = self.doubtful_connections(&rise, frame, now_s);
            let possible = rise.otherwise.saturating_sub(disturbed);
            let mut clients = possible.saturating_sub(unseen);
            // Where the unseen servers are still connected, the lost exports were clients'.
            let gone = possible.min(rise.lost_exports);
            if gone > clients && rise.before.is_some() {
                if rise.after.is_some() {
                    clients = gone;
                } else if may_wait && rise.waited_frames < MAX_WAIT_FRAMES {
                    rise.waited_frames += 1;
                    self.rises.push(rise);
                    continue;
                }
            }
            // A recovery also waits for the MDTs, and gives up on those that are down.
            let missing = frame.missing_targets.iter();
            let absent =
                missing.filter(|it| it.kind() == Kind::Mdt && it.connects_to(&rise.target));
            let clients =
                clients.saturating_add(rise.in_recovery.saturating_sub(absent.count() as u64));
            let connections = rise.in_recovery.saturating_add(rise.otherwise) - clients;
            let found = [
                (connections > 0).then_some(Change::Dropped { connections }),
                (clients > 0).then_some(Change::Evicted { clients }),
            ];
            changes.extend(
                found
                    .into_iter()
                    .flatten()
                    .map(|it| (rise.target.clone(), it)),
            );
        }
        changes
    }

    /// How many connections to the target are from disturbed servers, and from unseen ones.
    fn doubtful_connections(&self, rise: &Rise, frame: &Frame, now_s: f64) -> (u64, u64) {
        let state = |peer: &Target| self.state_of(peer, frame, now_s);
        let mut peers = Vec::new();
        if let Some(before) = &rise.before {
            peers.extend(before.iter().map(|connection| match &rise.after {
                Some(after) if !after.contains(connection) => Peer::Disturbed,
                // An MDT's connection to itself ends only with the MDT.
                _ if connection.peer() == rise.target => Peer::Steady,
                _ => state(&connection.peer()),
            }));
        } else {
            // Without the uuids, assume that the known targets are all there are.
            let known = self.outages_s.keys();
            let known = Vec::from_iter(known.filter(|it| it.connects_to(&rise.target)));
            if known.iter().all(|peer| peer.kind() == rise.target.kind()) {
                return (0, u64::MAX);
            }
            for peer in known {
                // An MDT has two connections to every other MDT.
                let connections = if peer.kind() == rise.target.kind() {
                    2
                } else {
                    1
                };
                peers.extend(std::iter::repeat_n(state(peer), connections));
            }
        }
        let count = |wanted| peers.iter().filter(|&&peer| peer == wanted).count() as u64;
        (count(Peer::Disturbed), count(Peer::Unseen))
    }

    fn state_of(&self, peer: &Target, frame: &Frame, now_s: f64) -> Peer {
        let outage_s = self.outages_s.get(peer).copied().flatten();
        let is_responding = |status: &TargetStatus| {
            let mut responding = frame.hosts_in(State::Ok);
            responding.any(|server| server.name == status.server)
        };
        if outage_s.is_some_and(|at_s| now_s - at_s < SETTLING_S) || frame.gaps.contains(peer) {
            Peer::Disturbed
        } else if frame.status_of(peer).is_some_and(is_responding) {
            Peer::Steady
        } else {
            Peer::Unseen
        }
    }
}

/// The connections that the last recovery dropped, and the others since the target was mounted.
fn counts(status: &TargetStatus) -> [Option<u64>; 2] {
    let recovery = status.recovery.as_ref();
    let in_recovery = recovery.map(|recovery| recovery.evicted_clients.unwrap_or(0));
    // Both files count a recovery's evictions, and are not read at the same moment.
    let otherwise = |all: u64| match status.is_recovering() {
        true => 0,
        false => all.saturating_sub(in_recovery.unwrap_or(0)),
    };
    [
        in_recovery,
        status.series.gauge(Series::Evictions).map(otherwise),
    ]
}

#[cfg(test)]
mod tests;
