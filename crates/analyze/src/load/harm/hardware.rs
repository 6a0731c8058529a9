//! Describes the targets and servers that are slow although their load is not too high.

use std::collections::BTreeMap;
use std::sync::Arc;

use lltop_model::entity::Entity;
use lltop_model::observation::{
    Advice, Detail, FailureAdvice, HarmEvidence, LoadAdvice, Observation, ObservationKind,
    Severity, SlowPart,
};
use lltop_model::series::Series;
use lltop_model::target::Kind;

use super::cause::Diagnosis;
use super::overload::CRITICAL_SLOWDOWN;
use super::queue::{self, Queue};
use super::usual::UsualTimes;
use super::victims;
use crate::load::blame::{Blame, Party};
use crate::load::frame_load::FrameLoad;
use crate::load::measures;
use crate::load::rule::stale_if;

const MIN_WITNESSES: usize = 3;

/// One finding for each kind of target and slow part, with the values of the slowest.
pub(super) fn findings<'a>(
    slow: impl Iterator<Item = &'a Diagnosis>,
    queues: &[Queue],
    load: &FrameLoad,
    usual_times: &UsualTimes,
) -> Vec<Observation> {
    let mut groups: BTreeMap<(SlowPart, Kind), Vec<&Diagnosis>> = BTreeMap::new();
    for it in slow {
        let key = (it.suspect.part, it.suspect.kind);
        groups.entry(key).or_default().push(it);
    }
    let describe = |group: Vec<_>| describe(&group, queues, load, usual_times);
    groups.into_values().filter_map(describe).collect()
}

fn describe(
    group: &[&Diagnosis],
    queues: &[Queue],
    load: &FrameLoad,
    usual_times: &UsualTimes,
) -> Option<Observation> {
    let factor = |it: &Diagnosis| it.suspect.symptom.slowdown.factor();
    let worst = group
        .iter()
        .max_by(|a, b| factor(a).total_cmp(&factor(b)))?;
    let suspect = &worst.suspect;
    let scope = load.scope(group.iter().flat_map(|it| &it.suspect.targets));
    let measure = measures::requests(suspect.kind, load.is_from_clients());
    let Blame {
        culprits, others, ..
    } = Blame::of(load, &scope, measure);
    let users = Vec::from_iter(culprits.iter().chain(&others));
    let is_slowed = |party: &&Party| victims::is_slowed(party, suspect, usual_times);
    let slowed = Vec::from_iter(users.iter().copied().filter(is_slowed));
    // Slow hardware is slow for everyone.
    let has_few_witnesses = suspect.symptom.needs_witnesses && slowed.len() < MIN_WITNESSES;
    if has_few_witnesses || (slowed.len() * 2 <= users.len() && !users.is_empty()) {
        return None;
    }

    let server = Some(Arc::from(&*suspect.server)).filter(|it: &Arc<str>| !it.is_empty());
    let device = match suspect.targets.as_slice() {
        [only] => (load.frame.status_of(only)).and_then(|it| it.series.text(Series::Device)),
        _ => None,
    };
    let evidence = HarmEvidence::SlowHardware {
        slowdown: suspect.symptom.slowdown,
        load_factor: worst.load_factor(),
        load_level: worst.load_level,
        part: suspect.part,
        targets: suspect.targets.iter().map(|it| it.name().into()).collect(),
        server: server.clone(),
        device: device.map(Arc::from),
    };
    let advice: Advice = match (suspect.part, server, suspect.targets.first()) {
        // Someone who reads clients may have no login on the servers.
        _ if load.is_from_clients() => LoadAdvice::ReportSlowTarget.into(),
        (SlowPart::Network, Some(server), _) => FailureAdvice::InspectServerLink { server }.into(),
        (SlowPart::Disk, server, Some(target)) => {
            let target = target.clone();
            LoadAdvice::CheckDisks { target, server }.into()
        }
        (_, Some(server), _) => FailureAdvice::InspectSlowServer { server }.into(),
        _ => LoadAdvice::ReportSlowTarget.into(),
    };
    let queue = queue::longest(queues, |server, kind| suspect.is_on(server, kind));
    let slowdown = victims::slowdown(suspect, queue);
    let severity = match slowdown {
        Some(factor) if factor >= CRITICAL_SLOWDOWN => Severity::Critical,
        _ => Severity::Warning,
    };
    let elsewhere = (scope.targets.iter()).filter(|it| !suspect.targets.contains(it));
    let places = Vec::from_iter(elsewhere.map(|&target| Entity::from(target)));
    let mut finding = Observation::new(ObservationKind::SlowTarget, severity, evidence)
        .at(scope.targets.iter().map(|&target| target.into()))
        .with_details(queue.map(Queue::detail))
        .with_details((!places.is_empty()).then_some(Detail::AlsoAt { places }))
        .with_details(stale_if(worst.is_stale))
        .with_advice([advice]);
    victims::add(&mut finding, &slowed, slowdown);
    Some(finding)
}
