//! Who suffers from a slowdown, and how much.

use std::collections::BTreeSet;

use lltop_model::entity::Entity;
use lltop_model::load::Load;
use lltop_model::observation::{Detail, Observation, RequestClass, Timer};
use lltop_model::op::Op;
use lltop_model::target::Kind;

use super::queue::Queue;
use super::sample::Meter;
use super::suspect::Suspect;
use super::times::{Timed, Times};
use super::usual::UsualTimes;
use crate::load::blame::Party;
use crate::load::measures::{bytes_of, class_of};

/// More are only counted.
const MAX_NAMED: usize = 20;

/// A sender whose own requests take less than this many times their usual time is not harmed.
const MIN_OWN_SLOWDOWN: f64 = 1.7;

/// Whether a sender's own requests show the slowdown, where they can. A job that is slow because of
/// its own locks or large directories raises an MDT's mean without slowing anyone else.
pub(super) fn is_slowed(party: &Party, suspect: &Suspect, usual_times: &UsualTimes) -> bool {
    let meter = &suspect.symptom.meter;
    if suspect.kind != Kind::Mdt || !matches!(meter, Meter::Handler(_)) {
        return true;
    }
    let times = times_of(&party.load);
    let factors = [RequestClass::Lookups, RequestClass::Changes].map(|class| {
        let keep = |op| class_of(op, Kind::Mdt) == Some(class);
        let slowdown = &suspect.symptom.slowdown;
        let against_history = usual_times
            .compare(meter, &times, keep)
            .map(|it| it.0.factor());
        let own = Some(times.total(keep)).filter(|it| it.count > 0.0 && class == slowdown.requests);
        let against_usual = own.map(|own| own.mean_us() / slowdown.usual_us);
        against_history
            .into_iter()
            .chain(against_usual)
            .reduce(f64::max)
    });
    let highest = factors.into_iter().flatten().reduce(f64::max);
    highest.is_none_or(|factor| factor >= MIN_OWN_SLOWDOWN)
}

/// How many times longer a whole request takes, with its wait for a thread.
pub(super) fn slowdown(suspect: &Suspect, queue: Option<&Queue>) -> Option<f64> {
    let slowdown = &suspect.symptom.slowdown;
    if slowdown.timer == Timer::Queue {
        let service_us = queue?.service_us?;
        return Some((slowdown.mean_us + service_us) / (slowdown.usual_us + service_us));
    }
    let [wait_us, usual_wait_us] = queue.map_or([0.0; 2], |it| [it.wait.mean_us, it.wait.usual_us]);
    Some((slowdown.mean_us + wait_us) / (slowdown.usual_us + usual_wait_us).max(1.0))
}

/// Whether a sender's own reads or writes are slow, where they are timed. A job that fills its own
/// nodes' links raises an OST's mean without slowing anyone else.
pub(super) fn has_slow_transfers(
    party: &Party,
    suspect: &Suspect,
    usual_times: &UsualTimes,
) -> bool {
    let meter = &suspect.symptom.meter;
    if suspect.kind != Kind::Ost || !matches!(meter, Meter::Handler(_)) {
        return true;
    }
    let comparison = usual_times.compare(meter, &times_of(&party.load), Op::is_io);
    !suspect.symptom.has_changed
        || comparison.is_none_or(|(own, _)| {
            own.factor() >= MIN_OWN_SLOWDOWN
                || own.mean_us >= suspect.symptom.slowdown.mean_us / 2.0
        })
}

fn times_of(load: &Load) -> Times {
    let mut times = Times::default();
    for op in &load.ops {
        let timed = Timed {
            count: op.timed.rate,
            micros: op.micros.rate,
            bytes: if op.op.is_io() {
                bytes_of(load, op.op)
            } else {
                0.0
            },
        };
        times.add_op(op.op, timed);
    }
    times
}

/// Names and counts the victims in a finding.
pub(super) fn add(finding: &mut Observation, victims: &[&Party], slowdown: Option<f64>) {
    if victims.is_empty() {
        return;
    }
    let entities = victims.iter().filter_map(|it| it.who.entities().next());
    finding.affected = entities.take(MAX_NAMED).collect();
    let users = victims.iter().filter_map(|it| it.who.user.clone());
    let users = BTreeSet::from_iter(users.map(Entity::User));
    let count = |keep: fn(&Party) -> bool| victims.iter().filter(|it| keep(it)).count() as u64;
    finding.details.push(Detail::Victims {
        jobs: count(|it| it.who.job.is_some()),
        users: users.len() as u64,
        clients: count(Party::is_only_a_client),
        slowdown,
    });
}
