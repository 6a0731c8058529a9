//! What stands out in a file system's load, who causes it, and what to do next.
//!
//! People kill jobs on these words, so each kind needs a load that matters in itself as well as a
//! large share of it. Totals by target come first; cells are grouped only where those allow a
//! finding.

mod advice;
mod bandwidth_hog;
mod blame;
mod hot_target;
mod lock_fight;
mod metadata_storm;
mod queueing;
mod scene;
mod slow_target;
mod small_io;
#[cfg(test)]
mod tests;
mod words;

use std::sync::Arc;

use lltop_model::finding::{Culprit, Finding, FindingKind, Judgement};
use lltop_model::frame::Frame;
use lltop_model::mount;
use lltop_model::status::State;
use lltop_model::target::{Kind, Target};

use scene::{Scene, TargetLoad};

/// More than anyone reads.
const MAX_FINDINGS: usize = 8;

/// A finding before it is merged with its like, ranked, and told what it rests on.
struct Draft {
    who: Culprit,
    places: Vec<String>,
    share: Option<f64>,
    message: String,
    advice: String,
    /// Its figures come from a late server's last answer.
    held: bool,
}

/// `None` where the frame lacks the data to tell.
type Verdict = Option<Vec<Draft>>;

/// `earlier` holds a few frames from just before, oldest first.
pub fn judge(frame: &Frame, earlier: &[Arc<Frame>]) -> Judgement {
    if frame.span_s.is_none() {
        return Judgement {
            findings: Vec::new(),
            unchecked: FindingKind::ALL.into(),
        };
    }
    let as_clients_see_it = mount::for_findings(frame);
    let counts_waits = frame.mounts.as_ref().is_none_or(|mounts| {
        let mut connections = mounts.iter().flat_map(|shown| &shown.mount.connections);
        connections.any(|it| it.lock_waits.is_some())
    });
    let frame = as_clients_see_it.as_ref().unwrap_or(frame);
    let scene = Scene::new(frame);
    // Causes come before their symptoms.
    let verdicts = [
        (FindingKind::MetadataStorm, metadata_storm::check(&scene)),
        (FindingKind::SlowTarget, slow_target::check(&scene, earlier)),
        (
            FindingKind::LockFight,
            lock_fight::check(&scene).filter(|_| counts_waits),
        ),
        (FindingKind::SmallIo, small_io::check(&scene)),
        (FindingKind::HotTarget, hot_target::check(&scene)),
        (FindingKind::BandwidthHog, bandwidth_hog::check(&scene)),
        (FindingKind::Queueing, queueing::check(&scene)),
    ];
    let mut judgement = Judgement::default();
    for (kind, verdict) in verdicts {
        let Some(drafts) = verdict else {
            judgement.unchecked.push(kind);
            continue;
        };
        if drafts.is_empty() && may_miss_a_job(kind, frame) {
            judgement.unchecked.push(kind);
        }
        for draft in merge(drafts) {
            if !is_part_of_a_fight(kind, &draft, &judgement.findings) {
                judgement.findings.push(finish(kind, draft, frame));
            }
        }
    }
    judgement.unchecked.sort();
    stress_congestion(&mut judgement.findings, &scene);
    judgement.findings.truncate(MAX_FINDINGS);
    judgement
}

/// The targets whose job statistics cover another period than their load.
fn with_outdated_jobs(frame: &Frame) -> impl Iterator<Item = &Target> {
    let outdated = frame.jobs.slices.iter().filter(|it| !frame.is_current(it));
    outdated.map(|shown| &shown.slice.target)
}

/// These kinds need a culprit, and a job on many nodes shows only in job statistics.
fn may_miss_a_job(kind: FindingKind, frame: &Frame) -> bool {
    let place = match kind {
        FindingKind::MetadataStorm => Kind::Mdt,
        FindingKind::SmallIo | FindingKind::BandwidthHog => Kind::Ost,
        _ => return false,
    };
    with_outdated_jobs(frame).any(|target| target.kind() == place)
}

/// One culprit doing the same on several targets is one finding, with the figures of the first.
fn merge(drafts: Vec<Draft>) -> Vec<Draft> {
    let mut merged: Vec<(Draft, Vec<String>)> = Vec::new();
    for draft in drafts {
        let alike = |first: &Draft| first.who == draft.who && first.who != Culprit::default();
        match merged.iter_mut().find(|(first, _)| alike(first)) {
            Some((_, others)) => others.extend(draft.places),
            None => merged.push((draft, Vec::new())),
        }
    }
    let join = |(mut first, others): (Draft, Vec<String>)| {
        if !others.is_empty() {
            first.message += &format!("; likewise on {}", words::list(&others));
            first.places.extend(others);
            first.places.sort();
        }
        first
    };
    merged.into_iter().map(join).collect()
}

/// A fight over a lock forces many small requests onto one target, which is no further news.
fn is_part_of_a_fight(kind: FindingKind, draft: &Draft, found: &[Finding]) -> bool {
    matches!(kind, FindingKind::SmallIo | FindingKind::HotTarget)
        && found.iter().any(|fight| {
            fight.kind == FindingKind::LockFight
                && fight.who == draft.who
                && draft
                    .places
                    .iter()
                    .all(|place| fight.places.contains(place))
        })
}

fn finish(kind: FindingKind, draft: Draft, frame: &Frame) -> Finding {
    let Draft {
        who,
        places,
        share,
        mut message,
        advice,
        held,
    } = draft;
    if held || (frame.mounts.is_some() && frame.servers_in(State::Late).next().is_some()) {
        message += "; some figures are held from an earlier answer";
    }
    let is_its_place = |target: &Target| places.iter().any(|name| name == target.name());
    if who.job.is_none() && who.client.is_some() && with_outdated_jobs(frame).any(is_its_place) {
        message += "; no job is named, since the job statistics cover another period";
    }
    if frame.mounts.is_some() {
        message += "; of the asked clients only";
    }
    let mut unseen: Vec<&str> = frame
        .servers_in(State::Missing)
        .map(|it| &*it.name)
        .collect();
    if unseen.is_empty() {
        unseen.extend(frame.missing_targets.iter().map(|target| target.name()));
    }
    if !unseen.is_empty() {
        message += &format!(
            "; with {} missing, shares are of what was seen",
            words::list(&unseen)
        );
    }
    Finding {
        kind,
        who,
        places,
        share,
        message,
        advice,
    }
}

/// What happens on a server whose requests wait matters more than what hurts nobody yet. Only
/// there, and only on new figures, is a job to be suspended.
fn stress_congestion(findings: &mut [Finding], scene: &Scene) {
    let queues = findings
        .iter()
        .filter(|it| it.kind == FindingKind::Queueing);
    let mut congested: Vec<String> = queues.flat_map(|it| it.places.clone()).collect();
    let is_served = |it: &&TargetLoad| congested.iter().any(|name| name == it.server);
    let targets = Vec::from_iter(scene.targets.iter().filter(is_served));
    let are_new = !targets.iter().any(|it| it.is_held());
    congested.extend(targets.iter().map(|it| it.name()));
    let is_congested = |it: &Finding| it.places.iter().any(|place| congested.contains(place));
    findings.sort_by_cached_key(|it| !is_congested(it));
    for finding in findings.iter_mut().filter(|it| are_new && is_congested(it)) {
        finding
            .advice
            .extend(advice::suspend(&finding.who, &scene.frame.names));
    }
}
