//! Describes an overload: who causes it, and who suffers from it.

use std::collections::BTreeSet;

use lltop_model::entity::Entity;
use lltop_model::frame::Frame;
use lltop_model::load::Load;
use lltop_model::median;
use lltop_model::observation::{
    Detail, HarmEvidence, LoadAdvice, Observation, ObservationKind, RequestMix, Severity,
};
use lltop_model::target::{Kind, Target};

use super::cause::Diagnosis;
use super::queue::{self, Queue};
use super::usual::UsualTimes;
use super::victims;
use crate::load::blame::{Blame, Party};
use crate::load::frame_load::{FrameLoad, Scope};
use crate::load::heavy::uncounted_lookups;
use crate::load::measures::{self, SMALL_BYTES};
use crate::load::rule::stale_if;

/// From this slowdown, work has all but stopped.
pub(super) const CRITICAL_SLOWDOWN: f64 = 30.0;

/// Where the usual load is unknown, culprits need this share: they may be part of it.
const MIN_SHARE_WITHOUT_PAST: f64 = 0.7;

/// One observation for the overloaded targets of one kind and file system. It is a remark if nobody
/// but the culprit is slowed.
pub(super) fn describe(
    group: &[&Diagnosis],
    queues: &[Queue],
    load: &FrameLoad,
    usual_times: &UsualTimes,
    before: Option<&Frame>,
) -> Option<Observation> {
    let factor = |it: &&&Diagnosis| it.suspect.symptom.slowdown.factor();
    let mut by_factor = Vec::from_iter(group);
    by_factor.sort_by(|a, b| factor(a).total_cmp(&factor(b)));
    let suspect = &by_factor.get(by_factor.len() / 2)?.suspect;
    let (kind, is_from_clients) = (suspect.kind, load.is_from_clients());
    let targets = group.iter().flat_map(|it| &it.suspect.targets);
    let scope = load.scope(targets);
    let mut total = Load::default();
    (load.within(&scope).iter()).for_each(|it| total.add(&it.load, |_| true));

    let measure = measures::work(kind, is_from_clients);
    let work: f64 = group.iter().map(|it| it.work).sum();
    let usual: Option<f64> = group.iter().map(|it| it.usual_work).sum();
    // Where overhead is most of the cost, a few large requests must not look like a large share.
    let is_small = |bytes| kind == Kind::Ost && bytes < measures::REQUEST_COST_BYTES / 2.0;
    let share_by = match total.mean_request_bytes().is_some_and(is_small) {
        true => measures::io_requests,
        false => measure,
    };
    let usual_amount = usual.map(|usual| usual * share_by(&total) / measure(&total));
    let mut blame = Blame::of_rise(load, &scope, share_by, usual_amount, before);
    let hidden = group.iter().filter(|_| kind == Kind::Mdt);
    let hidden = hidden.filter_map(|it| uncounted_lookups(load, &it.suspect.server));
    let hidden_per_s = hidden.reduce(f64::max);
    let is_stale = blame.is_stale() || group.iter().any(|it| it.is_stale);
    // Shares come from the newest frame, so the load must still be there.
    let has_ended = measure(&total) < 0.6 * work;
    let is_guess = usual.is_none() && blame.amount() < MIN_SHARE_WITHOUT_PAST * blame.total;
    let has_no_evidence = is_stale || has_ended || is_guess || hidden_per_s.is_some();
    let is_on = |server: &str, kind| group.iter().any(|it| it.suspect.is_on(server, kind));
    let queue = queue::longest(queues, is_on);
    let is_slowed = |party: &&Party| {
        queue.is_some()
            || victims::is_slowed(party, suspect, usual_times)
                && victims::has_slow_transfers(party, suspect, usual_times)
    };
    let is_harmful = hidden_per_s.is_some() || is_harmful(&blame, is_slowed);
    if has_no_evidence {
        blame.others.append(&mut blame.culprits);
    }

    let own = match blame.culprits.is_empty() {
        true => total,
        false => blame.load(),
    };
    let evidence = HarmEvidence::Overload {
        slowdown: suspect.symptom.slowdown,
        load_factor: usual
            .filter(|&it| it > 0.0 && hidden_per_s.is_none())
            .map(|it| work / it),
        requests_per_s: measures::requests(kind, is_from_clients)(&own)
            + hidden_per_s.unwrap_or(0.0),
        bytes_per_s: measures::bytes(&own),
        mostly: (kind == Kind::Mdt).then(|| match hidden_per_s {
            Some(_) => RequestMix::FailedLookups,
            None => measures::request_mix(&own, is_from_clients),
        }),
    };
    let places = match blame.culprits.is_empty() {
        true => Vec::from_iter(scope.targets.iter().map(|&target| Entity::from(target))),
        false => blame.places(load, &scope, share_by),
    };
    let slowdown = victims::slowdown(suspect, queue);
    let severity = match slowdown {
        _ if !is_harmful => Severity::Info,
        Some(factor) if factor >= CRITICAL_SLOWDOWN => Severity::Critical,
        _ => Severity::Warning,
    };
    let observed = kind_of(&own, &places, load, kind);
    let mut finding = Observation::new(observed, severity, evidence)
        .at(places)
        .caused_by(blame.named())
        .with_details(queue.filter(|_| !suspect.is_queue()).map(Queue::detail))
        .with_details(stale_if(is_stale))
        .with_details(hidden_per_s.map(|_| Detail::LocksNotByClient));
    if is_harmful {
        let victims = blame.others.iter().filter(is_slowed);
        victims::add(&mut finding, &Vec::from_iter(victims), slowdown);
    }
    finding.advice = (advice(&finding, &scope, hidden_per_s.is_some()).into_iter())
        .map(Into::into)
        .collect();
    Some(finding)
}

/// Whether anyone is slowed by somebody else's load.
fn is_harmful(blame: &Blame, is_slowed: impl Fn(&&Party) -> bool) -> bool {
    let slowed = blame.others.iter().filter(&is_slowed).count();
    let is_shared = slowed > 0 && slowed * 2 >= blame.others.len();
    // Clients without a job may all belong to one job, which slows only itself.
    let owners = |parties: &[Party]| {
        let known = parties.iter().filter(|it| !it.is_only_a_client());
        let owner = |it: &Party| it.who.user.clone().or(it.who.job.clone());
        BTreeSet::from_iter(known.map(owner)).len()
    };
    match blame.culprits.is_empty() {
        true => is_shared && (owners(&blame.others) > 1 || are_unlike(&blame.others)),
        false => is_shared || (blame.others.is_empty() && owners(&blame.culprits) > 1),
    }
}

/// Whether the loads differ too much to be those of one job's nodes.
fn are_unlike(parties: &[Party]) -> bool {
    let amounts = parties.iter().map(|it| it.amount);
    let least = amounts.clone().fold(f64::MAX, f64::min);
    median::upper(amounts).is_some_and(|usual| usual >= 3.0 * least)
}

fn kind_of(own: &Load, places: &[Entity], load: &FrameLoad, kind: Kind) -> ObservationKind {
    if kind == Kind::Mdt {
        return ObservationKind::MetadataStorm;
    }
    let is_place = |target: &Target| places.iter().any(|it| it.as_target() == Some(target));
    let fs = places.first().and_then(Entity::as_target).map(Target::fs);
    let osts = load.of_kind(kind).filter(|it| Some(it.target.fs()) == fs);
    let work = |wanted: bool| {
        let osts = osts.clone().filter(|it| is_place(it.target) == wanted);
        median::upper(osts.map(|it| measures::work(kind, false)(&it.load)))
    };
    let is_few = places.len() == 1 || places.len() * 4 <= osts.clone().count();
    let is_uneven = work(true)
        .zip(work(false))
        .is_some_and(|(hot, others)| hot >= 1.5 * others);
    if is_few && is_uneven {
        ObservationKind::HotTarget
    } else if own.mean_request_bytes().is_some_and(|it| it < SMALL_BYTES) {
        ObservationKind::SmallIo
    } else {
        ObservationKind::BandwidthHog
    }
}

/// The gentlest step first. A remark gets no step that would stop or slow the job.
fn advice(finding: &Observation, scope: &Scope, has_hidden_lookups: bool) -> Vec<LoadAdvice> {
    use LoadAdvice::*;
    let is_harmful = finding.severity != Severity::Info;
    let mut steps = match finding.culprits.is_empty() {
        true if has_hidden_lookups => return vec![CountLookupsOnClient, CheckSearchPaths],
        true => vec![ShowUsersOfPlaces],
        false if is_harmful => vec![ContactOwner],
        false => Vec::new(),
    };
    match finding.kind {
        ObservationKind::HotTarget => {
            let target = finding.places.iter().find_map(Entity::as_target);
            let target = target.or(scope.targets.first().copied()).cloned();
            let user = finding.culprit().and_then(|it| it.user.clone());
            steps.extend(target.map(|target| ListFiles { target, user }));
            steps.push(StripeWider);
        }
        ObservationKind::SmallIo => steps.push(UseLargerRequests),
        _ if !is_harmful || finding.culprits.is_empty() => {}
        ObservationKind::MetadataStorm => steps.push(ReduceMetadataLoad),
        _ => steps.push(ReduceBandwidth),
    }
    if is_harmful && finding.culprits.iter().any(|it| it.job.is_some()) {
        steps.push(SuspendJob);
    }
    steps
}
