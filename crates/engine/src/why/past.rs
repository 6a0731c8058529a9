//! Explains a period of a recording, or saved text.

use std::collections::BTreeMap;
use std::path::PathBuf;
use std::sync::Arc;

use jiff::{SignedDuration, Timestamp};
use lltop_analyze::load::{Analyzer, Settings};
use lltop_model::episode::{Episode, Episodes};
use lltop_model::explanation::{Explanation, Omission};
use lltop_model::frame::Frame;
use lltop_model::load::ratio;
use lltop_model::names::Names;
use lltop_model::observation::{Evidence, Observation, ObservationKind, RuleResults};
use lltop_model::timeline::Timeline;
use lltop_model::when::Period;

use super::of_frame::explain;
use super::weeks;
use crate::error::Error;
use crate::load::NameOptions;
use crate::past::{Recorded, SavedFrames, SavedTextOptions, progress_bar};

/// The frames of this time before the period show what was usual.
const LEAD_IN: SignedDuration = SignedDuration::from_mins(30);

/// What happened within this time of `--from` is listed first, since the user asked about that.
const NEAR_START: SignedDuration = SignedDuration::from_mins(15);

/// With less of the period recorded, it is not called healthy.
const MIN_RECORDED_SHARE: f64 = 0.8;

const MAX_FINDINGS: usize = 12;
const MAX_REMARKS: usize = 5;

/// Explains the samples, of which the first is the baseline.
pub fn of_saved_text(
    samples: Vec<PathBuf>,
    options: SavedTextOptions,
) -> Result<Explanation, Error> {
    let mut summary = Summary::default();
    for frame in SavedFrames::open(samples, options, &[])? {
        summary.add(frame?);
    }
    summary.finish(Period::default())
}

/// Explains `period` with today's rules, whichever lltop recorded it.
pub fn of_recording(
    paths: &[PathBuf],
    period: Period,
    names: &NameOptions,
    settings: Settings,
) -> Result<Explanation, Error> {
    // This reports a period that was not recorded.
    let asked = Recorded::<Frame>::open(paths, period, false)?;
    let first = asked.mark(asked.positions().start).and_then(|it| it.time);
    let mut analyzer = Analyzer::new(settings);
    first.inspect(|&time| weeks::learn(&mut analyzer, paths, time));
    let from = period.from.and_then(|from| from.checked_sub(LEAD_IN).ok());
    let recorded = match from {
        Some(_) => Recorded::open(paths, Period { from, ..period }, false)?,
        None => asked,
    };
    let mut recorded = recorded.named_by(names);
    let (mut summary, progress) = (Summary::default(), progress_bar(recorded.positions().len()));
    for position in progress.wrap_iter(recorded.positions()) {
        let Ok(frame) = recorded.load(position) else {
            summary.incomplete_frames += 1;
            continue;
        };
        let mut frame = Arc::unwrap_or_clone(frame);
        let results = analyzer.evaluate(&frame);
        frame.results = with_recorded(results, &frame.results);
        if frame.time >= first {
            summary.add(Arc::new(frame));
        }
    }
    progress.finish_and_clear();
    summary.finish(period)
}

/// The recorder also knew the counters' lifetime means and every job, which a recording lacks. So its
/// findings about latency take the place of those that are made from the recording.
fn with_recorded(mut results: RuleResults, recorded: &RuleResults) -> RuleResults {
    let is_about_latency = |it: &&Observation| matches!(it.evidence, Evidence::Harm(_));
    for finding in recorded.findings.iter().filter(is_about_latency) {
        let overlaps =
            |other: &Observation| other.places.iter().any(|it| finding.places.contains(it));
        (results.findings).retain(|it| !(is_about_latency(&it) && overlaps(it)));
        results.remarks.retain(|it| !overlaps(it));
        results.findings.push(finding.clone());
    }
    results
}

/// The results of many frames.
#[derive(Default)]
struct Summary {
    period: Period,
    last: Option<Arc<Frame>>,
    findings: Episodes,
    remarks: Episodes,
    frames: u64,
    /// The time that the frames cover.
    span_s: f64,
    incomplete_frames: u64,
    /// In how many frames each kind lacked data.
    unchecked: BTreeMap<ObservationKind, u64>,
}

impl Summary {
    fn add(&mut self, frame: Arc<Frame>) {
        self.period.from = self.period.from.or(frame.timing().start());
        self.period.to = frame.time;
        self.findings.add(&frame, &frame.results.findings);
        self.remarks.add(&frame, &frame.results.remarks);
        self.frames += 1;
        self.span_s += frame.span_s.unwrap_or(0.0);
        self.incomplete_frames += u64::from(!frame.is_complete());
        for kind in &frame.results.unchecked {
            *self.unchecked.entry(*kind).or_default() += 1;
        }
        self.last = Some(frame);
    }

    fn finish(mut self, asked: Period) -> Result<Explanation, Error> {
        let last = self.last.ok_or(Error::UnreadableFrames(None))?;
        self.findings.join_recurrences();
        self.remarks.join_recurrences();
        let (mut findings, left_out) = self.findings.longest(MAX_FINDINGS);
        let (remarks, _) = self.remarks.longest(MAX_REMARKS);
        let is_later = |it: &Episode| {
            let times = it.from.zip(asked.from);
            times.is_some_and(|(began, asked)| began.duration_since(asked) > NEAR_START)
        };
        findings.sort_by_key(|it| (is_later(it), it.finding.rank()));
        let mut names = Names::clone(&last.names);
        for episode in findings.iter().chain(&remarks).rev() {
            names.hosts.extend(episode.names.hosts.clone());
            names.users.extend(episode.names.users.clone());
            names.jobs.extend(episode.names.jobs.clone());
        }
        // A job number may belong to another job by now, so no command is offered for it.
        for job in names.jobs.values_mut() {
            Arc::make_mut(job).is_from_slurm = false;
        }
        let observations = |episodes: Vec<Episode>| {
            Vec::from_iter(episodes.into_iter().map(Episode::into_observation))
        };
        let findings = observations(findings);
        let is_unchecked = |&(kind, frames): &(ObservationKind, u64)| {
            frames * 2 >= self.frames && !findings.iter().any(|it| it.kind == kind)
        };
        let unchecked = self
            .unchecked
            .into_iter()
            .filter(is_unchecked)
            .map(|it| it.0);
        let mut of_last = explain(last, self.period);
        let to = asked
            .to
            .map(|to| to.min(Timestamp::now()))
            .or(self.period.to);
        let asked_s = (asked.from.or(self.period.from).zip(to))
            .map(|(from, to)| to.duration_since(from).as_secs_f64());
        let recorded = asked_s.and_then(|asked_s| ratio(self.span_s, asked_s));
        (of_last.omissions).extend(
            recorded
                .filter(|&it| it < MIN_RECORDED_SHARE)
                .map(Omission::Unrecorded),
        );
        (of_last.omissions)
            .extend((left_out > 0).then_some(Omission::MoreFindings(left_out as u64)));
        Ok(Explanation {
            unchecked: unchecked.chain([ObservationKind::Lnet]).collect(),
            findings,
            remarks: observations(remarks),
            names: Arc::new(names),
            is_complete: self.incomplete_frames * 10 < self.frames,
            ..of_last
        })
    }
}
