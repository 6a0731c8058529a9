//! What the rules on failures remember of earlier frames.

use std::collections::{BTreeMap, BTreeSet, VecDeque};
use std::sync::Arc;

use jiff::{SignedDuration, Timestamp};
use lltop_model::frame::Frame;
use lltop_model::log_event::{LogEvent, LogEventKind, LogEvents, LogHint};
use lltop_model::series::Series;
use lltop_model::status::HostStatus;
use lltop_model::target::Target;
use lltop_model::usage::{Owner, TargetUsage};

/// Free space is kept for this long, with at least this time between two readings.
const SPACE_HISTORY: SignedDuration = SignedDuration::from_mins(30);
const SPACE_STEP: SignedDuration = SignedDuration::from_mins(1);

/// A time, and the KiB that were available then.
pub(super) type SpaceReading = (Timestamp, u64);

#[derive(Default)]
pub(super) struct Recent {
    /// The log events that some rule needs, oldest first.
    pub(super) log: VecDeque<LogEvent>,
    pub(super) last_servers: BTreeMap<Target, Arc<str>>,
    /// The servers that have had a target.
    seen_servers: BTreeSet<Arc<str>>,
    /// Oldest first.
    pub(super) space: BTreeMap<Target, VecDeque<SpaceReading>>,
    /// Each target's last two samples of usage by user, oldest first.
    pub(super) usage: BTreeMap<Target, [Option<TargetUsage>; 2]>,
    /// Each target's free space when the last of those samples arrived.
    pub(super) space_at_sample: BTreeMap<Target, SpaceReading>,
    /// The time between those samples, as it was configured.
    pub(super) usage_interval_s: f64,
}

impl Recent {
    /// Whether it is unknown which targets one of these servers has.
    pub(super) fn has_unseen<'a>(&self, mut servers: impl Iterator<Item = &'a HostStatus>) -> bool {
        servers.any(|server| !self.seen_servers.contains(&server.name))
    }

    pub fn add(&mut self, frame: &Frame) {
        let is_needed = |it: &&LogEvent| {
            use LogEventKind::*;
            let is_fault = matches!(
                it.kind,
                Evicting
                    | Lbug
                    | Assertion
                    | Panic
                    | Watchdog
                    | Checksum
                    | StorageFailed
                    | StorageError
            );
            is_fault
                || matches!(
                    it.hint,
                    Some(LogHint::LockCallback | LogHint::ServerThread | LogHint::NotLustre)
                )
        };
        (self.log).extend(frame.log.events.iter().filter(is_needed).cloned());
        (self.log).drain(..self.log.len().saturating_sub(LogEvents::MAX_EVENTS));
        for status in &frame.targets {
            (self.last_servers).insert(status.target.clone(), status.server.clone());
            self.seen_servers.insert(status.server.clone());
        }
        if let Some(sample) = &frame.usage {
            self.usage_interval_s = sample.interval_s;
            for (target, usage) in sample.of(Owner::User).iter().flat_map(|it| &it.targets) {
                let pair = self.usage.entry(target.clone()).or_default();
                *pair = [pair[1].take(), Some(usage.clone())];
                self.space_at_sample.remove(target);
            }
        }
        let Some(now) = frame.time else { return };
        (self.log).retain(|event| now.duration_since(event.time) < LogEvents::RECENT);
        for status in &frame.targets {
            let Some(available) = status.series.gauge(Series::AvailableKib) else {
                continue;
            };
            if !self.space_at_sample.contains_key(&status.target) {
                (self.space_at_sample).insert(status.target.clone(), (now, available));
            }
            let readings = self.space.entry(status.target.clone()).or_default();
            let age = |reading: &SpaceReading| now.duration_since(reading.0);
            if readings.back().is_none_or(|it| age(it) >= SPACE_STEP) {
                readings.push_back((now, available));
            }
            while readings.get(1).is_some_and(|it| age(it) >= SPACE_HISTORY) {
                readings.pop_front();
            }
        }
    }
}
