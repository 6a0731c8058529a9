//! Adds up the frames of one run of a job, and gives its verdict.

use std::collections::BTreeSet;
use std::ops::Range;
use std::sync::Arc;

use jiff::{SignedDuration, Timestamp};
use lltop_model::delta::Who;
use lltop_model::frame::Frame;
use lltop_model::host_role::HostRole;
use lltop_model::job::{JobAdvice, JobEpisode, JobLimit, JobRun, JobSummary, Part, Role, Verdict};
use lltop_model::load::ratio;
use lltop_model::observation::{Detail, ObservationKind, Severity};
use lltop_model::query::Key;
use lltop_model::status::{HostStatus, State};
use lltop_model::target::{Kind, Target};
use lltop_model::traffic::Origin;
use lltop_model::when::Period;

use super::episodes::Episodes;
use super::exposure::{History, Scene, out_of_service};
use super::pattern::Totals;
use super::selector::Activity;
use super::steps::{OwnTime, Step, combine, rates};
use super::untagged::UntaggedLookups;
use super::usage::Usage;

/// Less unrecorded time than this share is only the jitter of the readings.
const JITTER_SHARE: f64 = 0.02;

/// A frame waits up to half an interval for a late server. After a longer time, a frame was lost.
const MAX_SPANS_WITHOUT_HOLE: f64 = 1.6;

#[derive(Default)]
pub(super) struct Run {
    history: History,
    user_name: Option<Arc<str>>,
    name: Option<String>,
    /// By job statistics, and by the counters of its nodes. The two are never added.
    usage: [Usage; 2],
    steps: Vec<Step>,
    episodes: Episodes,
    /// The end of the last frame in which it was busy or listed by the scheduler.
    pub last_seen: Option<Timestamp>,
    /// The first frame of the input is its first.
    began_at_once: bool,
    all_nodes: BTreeSet<Arc<str>>,
    most_nodes: usize,
    osts: BTreeSet<Target>,
    kept_busy: BTreeSet<Target>,
    untagged: UntaggedLookups,
    has_counter_gaps: bool,
}

impl Run {
    pub fn new(began_at_once: bool) -> Self {
        Self {
            began_at_once,
            ..Self::default()
        }
    }

    pub fn uid(&self) -> Option<&Arc<str>> {
        self.history.uid.as_ref()
    }

    /// Takes the next frame, also one in which the job does nothing.
    pub fn add(&mut self, frame: &Frame, uid: Option<Arc<str>>, activity: &Activity) {
        self.history.uid = self.history.uid.take().or(uid);
        self.learn_names(frame, activity);
        let mut step = self.next_step(frame, activity);
        self.history.advance(activity, step.end_s);
        self.usage[0].add(&activity.tagged);
        self.usage[1].add(&activity.of_nodes);
        self.all_nodes.extend(activity.nodes.iter().cloned());
        self.most_nodes = self.most_nodes.max(activity.nodes.len());
        self.has_counter_gaps |= frame
            .gaps
            .iter()
            .any(|it| self.history.last_use.contains_key(it));
        if step.is_busy || step.is_running {
            self.last_seen = frame.time;
        }
        // A merged frame does not show whether a job and a finding were there at the same time.
        if frame.span_s.is_some() && !step.is_merged {
            self.judge(frame, activity, &mut step);
        }
        self.steps.push(step);
    }

    fn learn_names(&mut self, frame: &Frame, activity: &Activity) {
        let scheduled = activity.scheduled.as_deref();
        let of_uid = self.uid().and_then(|uid| frame.names.users.get(uid));
        let user_name = of_uid.or(scheduled.and_then(|it| it.user.as_ref()));
        self.user_name = self.user_name.take().or(user_name.cloned());
        self.name = self.name.take().or_else(|| scheduled?.name.clone());
    }

    fn next_step(&self, frame: &Frame, activity: &Activity) -> Step {
        let (previous, is_merged) = (self.steps.last(), frame.is_merged());
        let frame_s = frame.span_s.unwrap_or(0.0);
        let seconds_since = |step: Option<&Step>| {
            let elapsed = frame.time?.duration_since(step?.period.to?);
            Some(elapsed.as_secs_f64()).filter(|&it| it > 0.0)
        };
        let span_s = match previous {
            _ if is_merged => frame_s,
            None => activity.tagged.span_s.unwrap_or(0.0).max(frame_s),
            // The frames' own spans overlap around a late response, so they cannot be added up.
            Some(_) => seconds_since(self.steps.iter().rfind(|it| it.span_s > 0.0))
                .filter(|&it| it <= MAX_SPANS_WITHOUT_HOLE * frame_s)
                .unwrap_or(frame_s),
        };
        let span = SignedDuration::try_from_secs_f64(span_s)
            .ok()
            .filter(|_| span_s > 0.0);
        let is_summed = |who: &Who| match who {
            Who::Group(group) if !group.is_folded && who.is_summed_over(Key::Job) => {
                group.uid.is_none() || self.uid().is_none() || group.uid.as_ref() == self.uid()
            }
            _ => false,
        };
        let cells = frame.jobs.deltas.iter().flat_map(|it| &it.delta.cells);
        let mut whos = (cells.map(|it| &it.who)).chain(frame.jobs.folded.iter().map(|it| &it.who));
        Step {
            period: Period {
                from: frame
                    .time
                    .zip(span)
                    .and_then(|(time, span)| time.checked_sub(span).ok()),
                to: frame.time,
            },
            end_s: previous.map_or(0.0, |it| it.end_s) + seconds_since(previous).unwrap_or(span_s),
            span_s,
            rates: [&activity.tagged, &activity.of_nodes]
                .map(|it| rates(&it.total(), is_merged.then_some(span_s))),
            is_merged,
            is_busy: activity.is_busy(),
            is_running: activity.is_running,
            lacks_nodes: activity.lacks_nodes,
            is_incomplete: has_unexplained_gap(frame),
            may_be_summed: activity.tagged.total().ops.is_empty() && whos.any(is_summed),
            ..Step::default()
        }
    }

    fn judge(&mut self, frame: &Frame, activity: &Activity, step: &mut Step) {
        let scene = Scene {
            frame,
            activity,
            history: &self.history,
        };
        // The configuration's `mute` silences alerts. It does not make a job any faster.
        let remarks = frame.results.remarks.iter();
        let muted = remarks.filter(|it| it.details.contains(&Detail::Accepted));
        let (mut waited_for, mut is_explained) = (Vec::new(), false);
        for finding in frame.results.findings.iter().chain(muted) {
            let Some(exposure) = scene.exposure(finding) else {
                continue;
            };
            if exposure.role == Role::Victim && !out_of_service(finding).is_empty() {
                waited_for.extend(exposure.targets.iter().cloned());
            }
            is_explained = true;
            (self.episodes).add(finding, exposure, frame, (self.steps.len(), step.end_s));
        }
        for it in frame.results.observations() {
            if it.culprits.iter().any(|it| scene.is_named(it)) {
                is_explained = true;
                if matches!(
                    it.kind,
                    ObservationKind::HotTarget | ObservationKind::BandwidthHog
                ) {
                    (self.kept_busy)
                        .extend(it.places.iter().filter_map(|it| it.as_target().cloned()));
                }
            }
        }
        let used = Vec::from_iter(activity.usage().targets.keys().cloned());
        step.is_slower_than_others = !is_explained && scene.is_slower_than_others(&used);
        self.untagged.add(&scene, step.span_s);
        step.saturates = !scene.saturated().is_empty();
        step.is_untimed = scene.is_untimed();
        self.episodes
            .note_use(activity.usage(), step.end_s - step.span_s);

        let history = &mut self.history;
        (history.last_use).extend(waited_for.into_iter().map(|it| (it, step.end_s)));
        for status in frame.targets.iter().filter(|it| !it.is_recovering()) {
            if history.seen_in_service.insert(status.target.clone())
                && status.target.kind() == Kind::Ost
            {
                self.osts.insert(status.target.clone());
            }
        }
    }

    /// From its first request to its last or, without any, the time for which it was listed.
    fn own_steps(&self) -> Range<usize> {
        let range = |keep: fn(&Step) -> bool| {
            Some(self.steps.iter().position(keep)?..self.steps.iter().rposition(keep)? + 1)
        };
        let own = range(|it| it.is_busy).or_else(|| range(|it| it.is_running));
        own.unwrap_or(0..self.steps.len())
    }

    pub fn has_requests(&self) -> bool {
        self.steps.iter().any(|it| it.is_busy)
    }

    pub fn outline(&self) -> JobRun {
        let own = &self.steps[self.own_steps()];
        JobRun {
            uid: self.history.uid.clone(),
            period: Period {
                from: own.first().and_then(|it| it.period.from),
                to: own.last().and_then(|it| it.period.to),
            },
        }
    }

    /// `reaches_end` means that it has taken the last frame of the input.
    pub fn finish(mut self, id: Arc<str>, reaches_end: bool) -> JobSummary {
        let (own, tracked) = (self.own_steps(), std::mem::take(&mut self.episodes));
        let is_tagged = self.usage[0].total().requests().delta > 0;
        let view = usize::from(!is_tagged);
        let (usage, steps) = (&self.usage[view], &self.steps[own.clone()]);
        let time = OwnTime { steps, view };
        let span_s = Some(time.seconds(|_| true)).filter(|&it| it > 0.0);
        let episodes = tracked.finish(&self.steps, &own, usage);
        let advice = span_s.map_or_else(Vec::new, |span_s| {
            let totals = Totals {
                usage,
                span_s,
                nodes: self.most_nodes,
                osts: &self.osts,
                kept_busy: &self.kept_busy,
                untagged: &self.untagged,
            };
            totals.advice(&episodes)
        });
        let has_rates = span_s.is_some();
        let recorded = span_s.and_then(|span_s| ratio(span_s, time.length_s()));
        let lacks_nodes = time.share(|it| it.lacks_nodes || !it.is_running) > Some(0.5);
        let limits = [
            (!has_rates).then_some(JobLimit::LifetimeTotals),
            (!self.has_requests()).then_some(JobLimit::NoRequests),
            (recorded.map(|it| 1.0 - it).filter(|&it| it > JITTER_SHARE)).map(JobLimit::Unrecorded),
            time.share(|it| it.is_merged).map(JobLimit::RolledUp),
            time.share(|it| it.is_incomplete).map(JobLimit::Incomplete),
            time.share(|it| it.is_untimed).map(JobLimit::Untimed),
            time.share(|it| it.is_slower_than_others)
                .map(JobLimit::SlowerThanOthers),
            time.share(|it| it.may_be_summed && is_tagged)
                .map(JobLimit::Summed),
            (!is_tagged && time.share(|it| it.lacks_nodes) > Some(0.2))
                .then_some(JobLimit::SharedNodes),
            time.share(|it| it.saturates).map(JobLimit::Saturated),
            self.has_counter_gaps.then_some(JobLimit::CounterGaps),
            (is_tagged && lacks_nodes).then_some(JobLimit::LookupsUnknown),
            (has_rates && self.began_at_once && !time.steps[0].is_merged && own.start == 0)
                .then_some(JobLimit::BeganEarlier),
            (has_rates
                && reaches_end
                && self
                    .steps
                    .last()
                    .is_some_and(|it| !it.is_merged && (it.is_busy || it.is_running)))
            .then_some(JobLimit::Continues),
        ];
        let limits = Vec::from_iter(limits.into_iter().flatten());
        let mut summary = JobSummary {
            id,
            run: self.outline(),
            user_name: self.user_name.clone(),
            name: self.name.clone(),
            tasks: self.history.tasks.iter().cloned().collect(),
            span_s,
            busy_s: span_s.map(|_| time.seconds(|it| it.is_busy)),
            origin: if is_tagged {
                Origin::JobStats
            } else {
                Origin::Scheduler
            },
            total: usage.total(),
            sizes: usage.sizes.clone(),
            peak: time.peak(),
            timeline: time.timeline(&episodes),
            osts: targets(usage, Kind::Ost),
            mdts: targets(usage, Kind::Mdt),
            nodes: self.nodes(view),
            verdict: verdict(&episodes, &advice, &limits),
            episodes,
            advice,
            limits,
        };
        // A frame's rates are over each counter's own time, which differs a little from the frame's.
        if let Some((peak, mean)) = summary.peak.zip(summary.mean()) {
            summary.peak = Some(combine(peak, mean, f64::max));
        }
        summary
    }

    /// Its traffic by node, from the first view that knows the node of nearly all of it.
    fn nodes(&self, view: usize) -> Vec<Part> {
        let requests = self.usage[view].total().requests().delta as f64;
        let is_whole = |usage: &&Usage| {
            let known: f64 = usage.nodes.values().map(|it| it[1] as f64).sum();
            known > 0.0 && known >= 0.95 * requests
        };
        let Some(usage) = self.usage[view..].iter().find(is_whole) else {
            return Vec::new();
        };
        let names = BTreeSet::from_iter(self.all_nodes.iter().chain(usage.nodes.keys()));
        let part = |name: &Arc<str>| {
            let [bytes, requests] = usage.nodes.get(name).copied().unwrap_or_default();
            Part {
                name: name.clone(),
                bytes,
                requests,
            }
        };
        largest_first(names.into_iter().map(part))
    }
}

/// Whether a host or target was not read, other than in an outage whose targets are known.
fn has_unexplained_gap(frame: &Frame) -> bool {
    let findings = || frame.results.findings.iter();
    let down = BTreeSet::from_iter(findings().flat_map(out_of_service));
    let has_unknown_targets = findings().any(|it| {
        let is_needed = it.severity == Severity::Critical;
        it.kind == ObservationKind::ServerUnreachable && is_needed && out_of_service(it).is_empty()
    });
    let is_explained = |host: &HostStatus| host.is_down && frame.measured_on == HostRole::Servers;
    has_unknown_targets
        || !frame.hosts_in(State::Missing).all(is_explained)
        || !frame.missing_targets.iter().all(|it| down.contains(it))
}

fn targets(usage: &Usage, kind: Kind) -> Vec<Part> {
    let used = usage.targets.iter();
    let used = used.filter(|(it, _)| it.kind() == kind && usage.demand_on(it).delta > 0);
    largest_first(used.map(|(target, load)| Part {
        name: target.name().into(),
        bytes: load.bytes().delta,
        requests: load.requests().delta,
    }))
}

fn largest_first(parts: impl Iterator<Item = Part>) -> Vec<Part> {
    let mut parts = Vec::from_iter(parts);
    parts.sort_by_key(|it| std::cmp::Reverse((it.bytes, it.requests)));
    parts
}

fn verdict(episodes: &[JobEpisode], advice: &[JobAdvice], limits: &[JobLimit]) -> Verdict {
    let has = |role: Role| episodes.iter().any(|it| it.role == role);
    let is_in_doubt = episodes
        .iter()
        .any(|it| matches!(it.role, Role::Unclear(_)))
        || limits.iter().any(|it| it.rules_out_all_clear());
    if has(Role::Cause) {
        Verdict::Cause
    } else if has(Role::Victim) {
        Verdict::Victim
    } else if is_in_doubt {
        Verdict::Unknown
    } else if has(Role::Own) || !advice.is_empty() {
        Verdict::OwnPattern
    } else {
        Verdict::Unaffected
    }
}
