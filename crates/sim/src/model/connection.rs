//! When a client's connection to a target breaks, and when a target evicts a client.
//!
//! Imports, kernel logs, `lfs df` and eviction counts all come from these, so they agree.

use super::cluster::Cluster;
use crate::site::fault::{Fault, FaultKind};

/// How long a target waits to hear from a client before it evicts the client.
pub(crate) const SILENCE_TIMEOUT_S: f64 = 154.0;
/// How long a client waits for a reply.
pub(crate) const REPLY_TIMEOUT_S: f64 = 7.0;
/// A flaky link breaks one connection in each such period, for a third of it.
const FLAP_PERIOD_S: f64 = 60.0;

/// How a client notices that it has lost a target.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Symptom {
    /// A request could not be sent.
    NetworkError,
    /// A request was sent, and got no reply.
    SlowReply,
    /// It notices nothing until the target tells it of its eviction.
    Silent,
}

/// A period in which a client cannot use a target.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Outage {
    pub began: f64,
    pub noticed: f64,
    /// When the client reaches the target again, which may then still be in recovery.
    pub reconnected: f64,
    pub restored: f64,
    pub symptom: Symptom,
    pub is_evicted: bool,
}

/// Why a target evicts a client.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum EvictionReason {
    LockTimeout,
    Silence,
    MissedRecovery,
}

#[derive(Clone, Copy, Debug)]
pub(crate) struct Eviction {
    pub at: f64,
    pub client: usize,
    pub reason: EvictionReason,
}

/// Clients do not all notice a fault in the same instant. This is from 0 to 3 seconds.
pub(crate) fn reaction_s(client: usize) -> f64 {
    3.0 * fastrand::Rng::with_seed(client as u64).f64()
}

impl Cluster {
    /// Every eviction by `target`, past or future.
    pub(crate) fn evictions(&self, target: usize) -> Vec<Eviction> {
        let by_recovery = self.mounts(target).iter().filter_map(|mount| {
            let (at, reason) = (mount.recovered, EvictionReason::MissedRecovery);
            mount.evicted.map(|client| Eviction { at, client, reason })
        });
        let by_faults = self
            .faults
            .iter()
            .filter_map(|it| self.eviction_by(it, target));
        by_recovery.chain(by_faults).collect()
    }

    fn eviction_by(&self, fault: &Fault, evicting: usize) -> Option<Eviction> {
        use FaultKind::*;
        let (client, delay_s, reason) = match fault.kind {
            Eviction { client, target } if target == evicting => {
                (client, 0.0, EvictionReason::LockTimeout)
            }
            FrozenClient { client, target } if target == evicting => {
                (client, Fault::LOCK_TIMEOUT_S, EvictionReason::LockTimeout)
            }
            FrozenClient { client, .. } | DeadClient { client } | LinkDown { client } => {
                (client, SILENCE_TIMEOUT_S, EvictionReason::Silence)
            }
            _ => return None,
        };
        let at = fault.during.start + delay_s;
        let takes_place = at <= fault.during.end && self.holder(evicting, at).is_some();
        takes_place.then_some(self::Eviction { at, client, reason })
    }

    /// The outages between `client` and `target` that have begun by `now`, in order of time.
    pub(crate) fn outages(&self, client: usize, target: usize, now: f64) -> Vec<Outage> {
        let outage = |symptom, began: f64, restored: f64| Outage {
            began,
            noticed: match symptom {
                Symptom::NetworkError => began + reaction_s(client),
                Symptom::SlowReply => began + reaction_s(client) + REPLY_TIMEOUT_S,
                Symptom::Silent => restored,
            },
            reconnected: restored,
            restored,
            symptom,
            is_evicted: false,
        };
        let mut outages = Vec::new();
        for (old, new) in self.mounts(target).iter().zip(&self.mounts(target)[1..]) {
            let is_dead =
                self.has_fault(FaultKind::DeadServer { server: old.server }, old.unmounted);
            let symptom = if is_dead {
                Symptom::NetworkError
            } else {
                Symptom::SlowReply
            };
            let mut moved = outage(symptom, old.unmounted, new.recovered);
            moved.is_evicted = new.evicted == Some(client);
            if !moved.is_evicted {
                moved.reconnected = new.mounted.max(moved.noticed).min(new.recovered);
            }
            outages.push(moved);
        }
        for fault in &self.faults {
            let (start, end) = (fault.during.start, fault.during.end);
            let is_evicted = self
                .eviction_by(fault, target)
                .is_some_and(|it| it.client == client);
            let symptom = match fault.kind {
                FaultKind::HungServer { server } if self.holder(target, start) == Some(server) => {
                    Symptom::SlowReply
                }
                kind if kind == FaultKind::LinkDown { client } => Symptom::NetworkError,
                kind if kind == FaultKind::FlakyLink { client } => {
                    // The connections break in turn.
                    let turns = (target..).step_by(self.targets.len());
                    let starts = turns.map(|turn| start + turn as f64 * FLAP_PERIOD_S);
                    let flap = |at| outage(Symptom::NetworkError, at, at + FLAP_PERIOD_S / 3.0);
                    outages.extend(starts.take_while(|&at| at < end && at <= now).map(flap));
                    continue;
                }
                // A client that has rebooted has no memory of its old connections.
                FaultKind::DeadClient { .. } => continue,
                _ if is_evicted => Symptom::Silent,
                _ => continue,
            };
            outages.push(Outage {
                is_evicted,
                ..outage(symptom, start, end)
            });
        }
        outages.retain(|outage| outage.began <= now);
        outages.sort_by(|a, b| a.began.total_cmp(&b.began));
        outages.dedup_by(|later, earlier| {
            let overlaps = later.began < earlier.restored;
            if overlaps {
                earlier.is_evicted |= later.is_evicted;
                earlier.reconnected = earlier.reconnected.max(later.reconnected);
                earlier.restored = earlier.restored.max(later.restored);
            }
            overlaps
        });
        outages
    }

    /// Whether a request from `client` to `target` would block at `now`.
    pub(crate) fn is_cut_off(&self, client: usize, target: usize, now: f64) -> bool {
        let outages = self.outages(client, target, now);
        (outages.iter()).any(|it| it.symptom != Symptom::Silent && now < it.restored)
    }

    /// The NID of the server that had `target` most recently, as of `now`.
    pub(crate) fn nid_of_target(&self, target: usize, now: f64) -> &str {
        let last = self
            .mounts(target)
            .iter()
            .rfind(|mount| mount.mounted <= now);
        &self.servers[last.map_or(self.targets[target].server, |it| it.server)].nid
    }
}

impl Outage {
    /// Whether the client declares the connection lost. It does not if the outage ends first.
    pub fn is_noticed(&self) -> bool {
        self.symptom != Symptom::Silent && self.noticed < self.restored
    }
}
