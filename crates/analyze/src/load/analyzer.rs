//! Runs the rules on one frame after another.

use lltop_model::entity::Entity;
use lltop_model::frame::Frame;
use lltop_model::observation::{
    Detail, Observation, ObservationKind, RuleResults, Severity, sort_by_importance,
};
use lltop_model::status::State;

use super::failure;
use super::frame_load::FrameLoad;
use super::harm::HarmDetector;
use super::incidents::Incidents;
use super::recent::Recent;
use super::rule::{LackedData, LoadRule, RuleInput};
use super::settings::Settings;
use super::{heavy, lock_contention};

/// The rules on one frame. Those on latency need several, and are in [`HarmDetector`].
const RULES: &[&LoadRule] = &[
    &failure::ServerUnreachable,
    &failure::TargetMissing,
    &failure::Unhealthy,
    &failure::Recovery,
    &failure::TargetFull,
    &failure::InodesFull,
    &failure::Filling,
    &failure::FrozenClient,
    &failure::Eviction,
    &lock_contention::LockContention,
];

/// These only describe load, and never measure harm.
const REMARK_RULES: &[&LoadRule] = &[
    &heavy::ManyRequests,
    &heavy::SmallRequests,
    &heavy::UnevenLoad,
    &heavy::MuchBandwidth,
];

/// A longer list would not be read.
const MAX_FINDINGS: usize = 12;
const MAX_REMARKS: usize = 8;

/// Frames that are shorter than this are evaluated together.
const DEFAULT_WINDOW_S: f64 = 5.0;

/// The rules, with what they remember of earlier frames.
pub struct Analyzer {
    settings: Settings,
    harm: HarmDetector,
    recent: Recent,
    incidents: Incidents,
}

impl Default for Analyzer {
    fn default() -> Self {
        Self::new(Settings::default())
    }
}

impl Analyzer {
    /// For a view that shows the results of every frame.
    pub fn new(settings: Settings) -> Self {
        Self::with_window(settings, DEFAULT_WINDOW_S)
    }

    /// Evaluates the latencies of the last `window_s` seconds together.
    pub fn with_window(settings: Settings, window_s: f64) -> Self {
        Self {
            harm: HarmDetector::new(settings.slowdown, window_s),
            recent: Recent::default(),
            incidents: Incidents::default(),
            settings,
        }
    }

    /// Takes a frame from the same time of an earlier week. The targets are compared with those
    /// frames, in place of their lifetime means.
    pub fn add_earlier_week(&mut self, frame: &Frame) {
        let with_round_trips = frame.with_round_trips();
        let load = FrameLoad::new(with_round_trips.as_ref().unwrap_or(frame));
        self.harm.add_earlier_week(&load);
    }

    /// Evaluates the next frame.
    pub fn evaluate(&mut self, frame: &Frame) -> RuleResults {
        self.run(frame, true)
    }

    /// Evaluates the last frame again, after its names have changed.
    pub fn evaluate_again(&mut self, frame: &Frame) -> RuleResults {
        self.run(frame, false)
    }

    fn run(&mut self, frame: &Frame, is_new: bool) -> RuleResults {
        let with_round_trips = frame.with_round_trips();
        let mut load = FrameLoad::new(with_round_trips.as_ref().unwrap_or(frame));
        let mut connections = frame.mounts.iter().flat_map(|it| &it.mount.connections);
        load.counts_lock_waits =
            !load.is_from_clients() || connections.any(|it| it.lock_waits.is_some());
        if is_new {
            self.recent.add(frame);
            self.harm.add_lifetimes(&frame.lifetimes, frame);
            self.harm.advance(&load);
        }
        let harm = self.harm.evaluate(&load);
        let (mut found, mut unchecked) = (harm.observations, harm.unchecked);
        let input = RuleInput {
            load,
            recent: &self.recent,
            settings: &self.settings,
        };
        for rule in RULES {
            match rule.check(&input) {
                Ok(observations) => found.extend(merge_by_culprit(observations)),
                Err(LackedData) => unchecked.push(rule.kind()),
            }
        }
        drop_symptoms_of_contention(&mut found);
        for rule in REMARK_RULES {
            for remark in merge_by_culprit(rule.check(&input).unwrap_or_default()) {
                if !found.iter().any(|other| covers(other, &remark)) {
                    found.push(remark);
                }
            }
        }
        for observation in &mut found {
            add_limits(observation, &input.load);
            if observation.severity != Severity::Info
                && self.settings.mutes(observation, &frame.names)
            {
                observation.severity = Severity::Info;
                observation.advice.clear();
                observation.details.push(Detail::Accepted);
            }
        }
        self.incidents.date(&mut found, frame, is_new);
        sort_by_importance(&mut found);
        let is_remark = |it: &Observation| it.severity == Severity::Info;
        let (mut remarks, mut findings): (Vec<_>, Vec<_>) = found.into_iter().partition(is_remark);
        findings.truncate(MAX_FINDINGS);
        remarks.truncate(MAX_REMARKS);
        unchecked.retain(|kind| !findings.iter().any(|it| it.kind == *kind));
        unchecked.sort();
        unchecked.dedup();
        RuleResults {
            findings,
            remarks,
            unchecked,
        }
    }
}

/// One culprit doing the same on several targets is one observation, with the values of the first.
fn merge_by_culprit(observations: Vec<Observation>) -> Vec<Observation> {
    let mut merged: Vec<(Observation, Vec<Entity>)> = Vec::new();
    for next in observations {
        let is_alike = |it: &Observation| !it.culprits.is_empty() && it.has_same_culprits(&next);
        match merged.iter_mut().find(|(first, _)| is_alike(first)) {
            Some((_, others)) => others.extend(next.places),
            None => merged.push((next, Vec::new())),
        }
    }
    let join = |(mut first, others): (Observation, Vec<Entity>)| {
        if !others.is_empty() {
            first.places.extend_from_slice(&others);
            first.places.sort();
            first.details.push(Detail::AlsoAt { places: others });
        }
        first
    };
    merged.into_iter().map(join).collect()
}

/// Lock contention forces many small requests onto one target, which need no finding of their own.
fn drop_symptoms_of_contention(found: &mut Vec<Observation>) {
    use ObservationKind::{HotTarget, LockContention, SmallIo};
    let causes = Vec::from_iter(found.iter().filter(|it| it.kind == LockContention).cloned());
    found.retain(|it| {
        let is_cause = |cause: &Observation| {
            (it.culprits.is_empty() || cause.has_same_culprits(it))
                && it.places.iter().all(|it| cause.places.contains(it))
        };
        !(matches!(it.kind, HotTarget | SmallIo) && causes.iter().any(is_cause))
    });
}

/// Whether a remark would only repeat an observation. Beside a slow target, it would also read as
/// an accusation.
fn covers(observation: &Observation, remark: &Observation) -> bool {
    use ObservationKind::*;
    let is_about_load = matches!(
        observation.kind,
        MetadataStorm | BandwidthHog | SmallIo | HotTarget | LockContention | SlowTarget
    );
    is_about_load
        && (observation.severity != Severity::Info || observation.kind == remark.kind)
        && (remark.places.iter()).any(|place| observation.places.contains(place))
}

/// Adds what the frame could not show about who is responsible.
fn add_limits(observation: &mut Observation, load: &FrameLoad) {
    if observation.share().is_none() && observation.kind != ObservationKind::LockContention {
        return;
    }
    let (frame, is_from_clients) = (load.frame, load.is_from_clients());
    let has_late_client = is_from_clients && frame.hosts_in(State::Late).next().is_some();
    if has_late_client && !observation.details.contains(&Detail::StaleValues) {
        observation.details.push(Detail::StaleValues);
    }
    let mut culprits = observation.culprits.iter();
    let names_only_a_client = culprits.any(|it| it.job.is_none() && it.user.is_none());
    if names_only_a_client && load.has_outdated_jobs(|it| observation.places.contains(&it.into())) {
        observation.details.push(Detail::JobsFromOtherPeriod);
    }
    if is_from_clients {
        observation.details.push(Detail::MonitoredClientsOnly);
    }
    let missing = frame.hosts_in(State::Missing);
    let mut missing = Vec::from_iter(missing.map(|it| Entity::Host(it.name.clone())));
    if missing.is_empty() {
        missing.extend(frame.missing_targets.iter().map(Entity::from));
    }
    if !missing.is_empty() {
        observation.details.push(Detail::SharesExclude { missing });
    }
}
