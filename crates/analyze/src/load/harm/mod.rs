//! Finds slow requests, and tells an overload from slow hardware.
//!
//! The steps are: [`sample`] takes the timers of a frame, [`usual`] knows their usual values,
//! [`symptom`] compares the two, [`suspect`] locates the time, [`cause`] decides whether the load
//! explains it, and [`overload`], [`hardware`] and [`slow_client`] make the observations.

mod before;
mod cause;
mod client_times;
mod ended;
mod hardware;
mod overload;
mod queue;
mod sample;
mod slow_client;
mod suspect;
mod symptom;
mod times;
mod untimed;
mod usual;
mod victims;
mod window;

use std::collections::{BTreeMap, BTreeSet};

use lltop_model::entity::Entity;
use lltop_model::frame::Frame;
use lltop_model::lifetime::Lifetimes;
use lltop_model::observation::{Observation, ObservationKind, Severity};

use self::before::EarlierTraffic;
use self::cause::{Cause, Context, Diagnosis};
use self::ended::RecentOverloads;
use self::queue::Queue;
use self::sample::{Meter, Sample};
use self::slow_client::RecentOutliers;
use self::suspect::Suspect;
use self::symptom::Symptoms;
use self::usual::UsualTimes;
use self::window::Window;
use super::frame_load::FrameLoad;

/// Follows the latencies of a file system from frame to frame.
pub(super) struct HarmDetector {
    window: Window,
    usual_times: UsualTimes,
    traffic: EarlierTraffic,
    outliers: RecentOutliers,
    overloads: RecentOverloads,
    /// The timers that were slow in the last frame. They need less to stay so.
    slow: BTreeSet<Meter>,
    /// The timers that were above their usual values in the last frame. They teach no baseline.
    elevated: BTreeSet<Meter>,
    /// The same for the frame before that.
    were_elevated: BTreeSet<Meter>,
    slowdown: f64,
}

/// What the timers show in one frame.
pub(super) struct Harm {
    /// Findings, and remarks on overloads that harm nobody else.
    pub observations: Vec<Observation>,
    pub unchecked: Vec<ObservationKind>,
}

impl HarmDetector {
    pub fn new(slowdown: f64, window_s: f64) -> Self {
        Self {
            window: Window::new(window_s),
            usual_times: UsualTimes::default(),
            traffic: EarlierTraffic::default(),
            outliers: RecentOutliers::default(),
            overloads: RecentOverloads::default(),
            slow: BTreeSet::new(),
            elevated: BTreeSet::new(),
            were_elevated: BTreeSet::new(),
            slowdown,
        }
    }

    /// Takes the totals from before the run as the usual values.
    pub fn add_lifetimes(&mut self, lifetimes: &Lifetimes, frame: &Frame) {
        self.usual_times
            .add_lifetimes(sample::of_lifetimes(lifetimes, frame));
    }

    /// Takes a frame from the same time of an earlier week.
    pub fn add_earlier_week(&mut self, load: &FrameLoad) {
        self.usual_times.add_earlier_week(&Sample::of(load));
    }

    /// Takes the next frame.
    pub fn advance(&mut self, load: &FrameLoad) {
        let sample = Sample::of(load);
        self.outliers.add(&sample);
        for old in self.window.push(sample) {
            self.usual_times.learn(&old, &self.elevated);
        }
        self.overloads.advance(&self.window);
        self.traffic.advance(load.frame, self.window.length_s);
        self.were_elevated = std::mem::take(&mut self.elevated);
    }

    /// Evaluates the window that ends with the newest frame, which is `load`.
    pub fn evaluate(&mut self, load: &FrameLoad) -> Harm {
        let (window, usual_times) = (&self.window, &self.usual_times);
        let symptoms = Symptoms::find(load, window, usual_times, self.slowdown, &self.slow);
        let slow_clients = slow_client::finding(load, window, &self.outliers, self.slowdown);
        let queues = queue::long_queues(load, window, usual_times, self.slowdown);
        let context = Context {
            load,
            window,
            usual_times,
            symptoms: &symptoms,
            were_elevated: &self.were_elevated,
            overloads: &self.overloads,
            queues: &queues,
        };
        let mut diagnoses = context.decide(suspect::locate(load, window, &symptoms));
        let mut unchecked = untimed::unchecked_kinds(load);
        let of_cause = |cause| move |it: &&Diagnosis| it.cause == cause;
        let slow = diagnoses.iter().filter(of_cause(Cause::Supply));
        let mut observations = hardware::findings(slow, &queues, load, usual_times);
        observations.extend(slow_clients);

        // Whatever is slow holds threads, so a queue on its server needs no other cause.
        let is_explained = |queue: &Queue, diagnoses: &[Diagnosis]| {
            let places = observations.iter().flat_map(|it| &it.places);
            let mut targets = places.filter_map(|it| load.target(it.as_target()?));
            let mut others = diagnoses.iter().filter(|it| it.cause != Cause::Supply);
            targets.any(|it| it.server == &*queue.server && it.target.kind() == queue.kind)
                || others.any(|it| it.suspect.is_on(&queue.server, queue.kind))
        };
        let mut plain_queues = Vec::new();
        for queue in &queues {
            if !is_explained(queue, &diagnoses) {
                let diagnosis = context.decide(vec![Suspect::of_queue(queue, load)]).pop();
                match diagnosis.filter(|it| it.cause != Cause::Supply) {
                    Some(diagnosis) => diagnoses.push(diagnosis),
                    None => plain_queues.push(queue),
                }
            }
        }
        let key_of = |it: &Diagnosis| {
            let target = it.suspect.targets.first()?;
            Some((target.kind(), target.fs().to_owned()))
        };
        let possible = diagnoses.iter().filter(|it| it.cause != Cause::Supply);
        self.traffic.follow(possible.filter_map(key_of));
        let mut overloads = BTreeMap::<_, Vec<_>>::new();
        for it in diagnoses.iter().filter(of_cause(Cause::Demand)) {
            overloads.entry(key_of(it)).or_default().push(it);
        }
        for (key, group) in &overloads {
            let before = key.as_ref().and_then(|key| self.traffic.before(key));
            let overload = overload::describe(group, &queues, load, usual_times, before);
            // Anyone who came to a server with very few threads would wait, so that is a finding
            // even while only one job uses it.
            if overload
                .as_ref()
                .is_none_or(|it| it.severity == Severity::Info)
            {
                let is_on = |queue: &&Queue| {
                    let mut suspects = group.iter().map(|it| &it.suspect);
                    queue.has_few_threads && suspects.any(|it| it.is_on(&queue.server, queue.kind))
                };
                plain_queues.extend(queues.iter().filter(is_on));
            }
            // Without job ids, one job that slows only itself looks like many that slow each other.
            let is_unattributed = |it: &&Observation| {
                it.severity == Severity::Info
                    && it
                        .culprits
                        .iter()
                        .all(|it| it.job.is_none() && it.user.is_none())
                    && it.culprits.len() != 1
            };
            if let Some(remark) = overload.as_ref().filter(is_unattributed) {
                unchecked.extend([remark.kind, ObservationKind::SlowTarget]);
            }
            observations.extend(overload);
        }
        observations.extend(queue::finding(&plain_queues));
        let lasted = symptoms
            .slow
            .iter()
            .map(|it| it.frames)
            .chain(queues.iter().map(|it| it.frames));
        let began = lasted.max().and_then(|frames| window.start_of(frames));
        observations
            .iter_mut()
            .for_each(|it| it.period.from = began);
        // Hardware that is clearly slow may have had too few witnesses for a finding.
        let is_unreported = |it: &Diagnosis| {
            let is_place = |target| {
                observations
                    .iter()
                    .any(|it| it.places.contains(&Entity::from(target)))
            };
            it.cause == Cause::Supply
                && !it.suspect.symptom.needs_witnesses
                && !it.suspect.targets.iter().any(is_place)
        };
        if symptoms.is_in_doubt
            || untimed::may_be_stuck(load, window)
            || diagnoses.iter().any(is_unreported)
            || diagnoses.iter().any(|it| it.cause == Cause::Undecided)
        {
            unchecked.push(ObservationKind::SlowTarget);
        }

        self.slow = symptoms.slow.iter().map(|it| it.meter.clone()).collect();
        self.elevated = symptoms.elevated;
        let overloaded = diagnoses.iter().filter(of_cause(Cause::Demand));
        for target in overloaded.flat_map(|it| &it.suspect.targets) {
            self.overloads.add(target, window);
        }
        // The load that comes with a slowdown is not the usual load either.
        for diagnosis in &diagnoses {
            let targets = diagnosis.suspect.targets.iter().cloned();
            self.elevated.extend(targets.map(Meter::Handler));
            let services = load.services(&diagnosis.suspect.server, diagnosis.suspect.kind);
            let server = diagnosis.suspect.server.as_str();
            (self.elevated).extend(services.map(|it| Meter::Queue(server.into(), it.name.clone())));
        }
        self.elevated.extend(queues.iter().map(|it| it.meter()));
        Harm {
            observations,
            unchecked,
        }
    }
}
