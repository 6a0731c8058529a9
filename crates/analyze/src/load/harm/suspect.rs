//! Works out from the slow timers where the time goes: a disk, a target, a server or its network.

use std::collections::{BTreeMap, BTreeSet};

use lltop_model::observation::{Reference, RequestClass, SlowPart, Timer};
use lltop_model::op::Op;
use lltop_model::target::{Kind, Target};

use super::queue::Queue;
use super::sample::Meter;
use super::symptom::{Symptom, Symptoms};
use super::window::Window;
use crate::load::frame_load::{FrameLoad, TargetLoad};
use crate::load::measures;

/// A part that has this share of a request's time is taken to be where the time goes.
const MAIN_SHARE: f64 = 0.4;

/// Targets whose slowdowns differ more than this do not share one cause.
const MAX_SPREAD: f64 = 8.0;

/// Something that is slow, whatever the reason.
pub(super) struct Suspect {
    /// One target, or the busy targets of one server.
    pub targets: Vec<Target>,
    /// Empty if it is unknown.
    pub server: String,
    pub kind: Kind,
    pub part: SlowPart,
    /// The one with the most time lost.
    pub symptom: Symptom,
}

impl Suspect {
    pub fn is_on(&self, server: &str, kind: Kind) -> bool {
        self.server == server && self.kind == kind
    }

    pub fn is_queue(&self) -> bool {
        self.symptom.slowdown.timer == Timer::Queue
    }

    /// The server of a queue that no slow target explains.
    pub fn of_queue(queue: &Queue, load: &FrameLoad) -> Self {
        let targets = busy_targets(load, &queue.server, queue.kind);
        Self {
            targets: targets.map(|it| it.target.clone()).collect(),
            server: queue.server.to_string(),
            kind: queue.kind,
            part: SlowPart::Server,
            symptom: Symptom {
                meter: queue.meter(),
                slowdown: queue.wait,
                frames: queue.frames,
                has_changed: queue.wait.compared_with != Reference::Limit,
                needs_witnesses: false,
                is_beyond_doubt: true,
            },
        }
    }
}

fn busy_targets<'s, 'a>(
    load: &'s FrameLoad<'a>,
    server: &'s str,
    kind: Kind,
) -> impl Iterator<Item = &'s TargetLoad<'a>> + Clone {
    let requests = measures::requests(kind, load.is_from_clients());
    (load.of_kind(kind)).filter(move |it| it.server == server && requests(&it.load) > 0.0)
}

fn worst<'a>(symptoms: impl IntoIterator<Item = &'a Symptom>) -> Option<Symptom> {
    let lost_us =
        |it: &Symptom| (it.slowdown.mean_us - it.slowdown.usual_us) * it.slowdown.samples as f64;
    let order = |a: &&Symptom, b: &&Symptom| {
        (a.is_beyond_doubt.cmp(&b.is_beyond_doubt)).then(lost_us(a).total_cmp(&lost_us(b)))
    };
    symptoms.into_iter().max_by(order).cloned()
}

/// Each slow disk, target and server, once.
pub(super) fn locate(load: &FrameLoad, window: &Window, symptoms: &Symptoms) -> Vec<Suspect> {
    let mut by_server: BTreeMap<(&str, Kind), Vec<&Symptom>> = BTreeMap::new();
    for symptom in &symptoms.slow {
        let key = match &symptom.meter {
            Meter::Disk(target) | Meter::Handler(target) => {
                load.target(target).map(|it| (it.server, target.kind()))
            }
            Meter::Service(server) | Meter::Queue(server, _) => Some((&**server, Kind::Ost)),
        };
        key.inspect(|&key| by_server.entry(key).or_default().push(symptom));
    }
    let locate = |((server, kind), slow): ((&str, Kind), Vec<&Symptom>)| {
        let locator = ServerSymptoms {
            load,
            window,
            elevated: &symptoms.elevated,
            server,
            kind,
            slow,
        };
        locator.suspects()
    };
    by_server.into_iter().flat_map(locate).collect()
}

/// The slow timers of one server and its targets of one kind.
struct ServerSymptoms<'s, 'a> {
    load: &'s FrameLoad<'a>,
    window: &'s Window,
    elevated: &'s BTreeSet<Meter>,
    server: &'s str,
    kind: Kind,
    slow: Vec<&'s Symptom>,
}

impl ServerSymptoms<'_, '_> {
    fn of(&self, meter: &Meter) -> impl Iterator<Item = &Symptom> {
        self.slow
            .iter()
            .copied()
            .filter(move |it| it.meter == *meter)
    }

    fn suspect(&self, targets: Vec<Target>, part: SlowPart, symptom: Symptom) -> Suspect {
        Suspect {
            targets,
            server: self.server.to_owned(),
            kind: self.kind,
            part,
            symptom,
        }
    }

    fn busy(&self) -> impl Iterator<Item = &Target> + Clone {
        busy_targets(self.load, self.server, self.kind).map(|it| it.target)
    }

    /// The share of a symptom's time that some other timers have.
    fn share(&self, symptom: &Symptom, parts: impl Iterator<Item = Meter>) -> f64 {
        let op = match symptom.slowdown.requests {
            RequestClass::Reads => Op::READ,
            _ => Op::WRITE,
        };
        let micros = |meter: &Meter| {
            let times = self.window.sum(meter, symptom.frames);
            times.get(op).map_or(0.0, |it| it.micros)
        };
        parts.map(|meter| micros(&meter)).sum::<f64>() / micros(&symptom.meter).max(1.0)
    }

    fn suspects(&self) -> Vec<Suspect> {
        let (mut suspects, mut elsewhere) = (Vec::new(), Vec::new());
        for target in self.busy() {
            let (disk, handler) = (Meter::Disk(target.clone()), Meter::Handler(target.clone()));
            // Reads whose time is on a disk of the usual speed have only missed the cache.
            let is_not_disk = |it: &&Symptom| {
                it.slowdown.requests != RequestClass::Reads
                    || self.elevated.contains(&disk)
                    || self.share(it, [disk.clone()].into_iter()) < MAIN_SHARE
            };
            if let Some(symptom) = worst(self.of(&disk)) {
                suspects.push(self.suspect(vec![target.clone()], SlowPart::Disk, symptom));
            } else if let Some(symptom) = worst(self.of(&handler).filter(is_not_disk)) {
                elsewhere.push((target, symptom));
            }
        }
        let is_elevated = |target: &Target| self.elevated.contains(&Meter::Handler(target.clone()));
        let factors = elsewhere.iter().map(|it| it.1.slowdown.factor());
        let is_whole_server = !self.server.is_empty()
            && elsewhere.len() > 1
            && factors.clone().fold(0.0, f64::max) <= MAX_SPREAD * factors.fold(f64::MAX, f64::min)
            && self.busy().filter(|it| is_elevated(it)).count() * 4 >= self.busy().count() * 3;
        if is_whole_server && let Some(symptom) = worst(elsewhere.iter().map(|it| &it.1)) {
            let part = self.part_of(&symptom).unwrap_or(SlowPart::Server);
            suspects.push(self.suspect(self.busy().cloned().collect(), part, symptom));
        } else {
            for (target, symptom) in elsewhere {
                let part = self.part_of(&symptom).filter(|_| self.busy().count() == 1);
                let part = part.unwrap_or(SlowPart::Target);
                suspects.push(self.suspect(vec![target.clone()], part, symptom));
            }
        }
        if suspects.is_empty() {
            suspects.extend(self.slow_service());
        }
        suspects
    }

    /// The network, if a handler's time cannot be that of the disk.
    fn part_of(&self, symptom: &Symptom) -> Option<SlowPart> {
        let Meter::Handler(target) = &symptom.meter else {
            return None;
        };
        let disk = Meter::Disk(target.clone());
        let is_transfer = match (symptom.slowdown.timer, symptom.slowdown.requests) {
            (Timer::Handler, RequestClass::Writes) => true,
            (Timer::Handler, RequestClass::Reads) => {
                self.window.meters().any(|it| *it == disk) && !self.elevated.contains(&disk)
            }
            _ => false,
        };
        is_transfer.then_some(SlowPart::Network)
    }

    /// Whole requests are slow, and no target's own timers say why. That is how a slow journal
    /// looks, and a slow disk where `brw_stats` has no times.
    fn slow_service(&self) -> Option<Suspect> {
        let meter = Meter::Service(self.server.into());
        let disks = || self.busy().cloned().map(Meter::Disk);
        let has_slow_disks = disks().any(|disk| self.elevated.contains(&disk));
        let is_new = |it: &&Symptom| {
            let handlers = self.busy().cloned().map(Meter::Handler);
            let is_known = match it.slowdown.requests {
                RequestClass::Reads => self.share(it, handlers) > 0.0,
                _ => false,
            };
            !is_known && (has_slow_disks || self.share(it, disks()) < MAIN_SHARE)
        };
        let symptom = worst(self.of(&meter).filter(is_new))?;
        let op = match symptom.slowdown.requests {
            RequestClass::Reads => Op::READ,
            _ => Op::WRITE,
        };
        let targets = busy_targets(self.load, self.server, self.kind);
        let targets = targets.filter(|it| it.load.count(op).rate > 0.0);
        let mut targets = Vec::from_iter(targets.map(|it| it.target.clone()));
        if has_slow_disks {
            targets.retain(|it| self.elevated.contains(&Meter::Disk(it.clone())));
        }
        (!targets.is_empty()).then(|| self.suspect(targets, SlowPart::Server, symptom))
    }
}
