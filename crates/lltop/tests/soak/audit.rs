//! Holds the recording against the truth, and the exporter against the recording.
//!
//! A delta must be, in every figure of every client or job, the truth between two readings of its
//! target, and begin where the one before it ended. Only a reported gap excuses either, and what
//! is counted around a gap must stay within the truth.

use lltop_sim::Op;

use crate::lustre::{Story, View};
use crate::metrics::Metrics;
use crate::recorded::{Amounts, Recording, TargetDelta, add};

/// A frame's date and the story's clock are set apart.
const CLOCK_SLACK_S: f64 = 1.0;

/// One view of one target, followed through the frames.
struct Account<'a> {
    story: &'a Story,
    target: usize,
    view: View,
    /// When a server that held it was read.
    readings: Vec<f64>,
    /// Where the last exact delta ended.
    checked_s: f64,
    has_gap: bool,
    /// What has been counted since then.
    inexact: Amounts,
}

#[derive(Debug, Default)]
struct Score {
    exact_deltas: u64,
    gaps: u64,
    true_requests: u64,
    exact_requests: u64,
    inexact_requests: u64,
    untagged_requests: u64,
}

fn requests(amounts: &Amounts) -> u64 {
    let counts = amounts
        .iter()
        .filter(|((_, it), _)| !it.ends_with("_bytes"));
    counts.map(|(_, count)| count).sum()
}

/// Adds `more`, under the names that `rename` gives.
fn merge<'a>(sum: &mut Amounts, more: &'a Amounts, rename: impl Fn(&'a str) -> &'a str) {
    for ((who, figure), &amount) in more {
        add(sum, rename(who), figure, amount);
    }
}

#[track_caller]
fn assert_within(part: &Amounts, whole: &Amounts, context: &str) {
    for (key, amount) in part {
        let most = whole.get(key).unwrap_or(&0);
        assert!(
            amount <= most,
            "{context}: {key:?} is {amount}, over {most}"
        );
    }
}

impl<'a> Account<'a> {
    fn new(story: &'a Story, target: usize, view: View) -> Self {
        let mut readings = Vec::new();
        for (place, server) in story.servers.iter().enumerate() {
            let holds = |at_s| story.cluster.holder(target, at_s) == Some(place);
            let of_target = server
                .readings
                .iter()
                .filter(|it| it.0 == view && holds(it.1));
            readings.extend(of_target.map(|&(_, at_s)| at_s));
        }
        readings.sort_by(f64::total_cmp);
        Self {
            story,
            target,
            view,
            checked_s: readings[0],
            readings,
            // A run starts at whichever answer first gets through.
            has_gap: true,
            inexact: Amounts::new(),
        }
    }

    fn truth(&self, from_s: f64, to_s: f64) -> Amounts {
        let (cluster, mut amounts) = (&self.story.cluster, Amounts::new());
        for traffic in cluster.truth_on(self.target, from_s, to_s) {
            let who = match self.view {
                View::Clients => cluster.clients[traffic.client].nid.clone(),
                View::Jobs if traffic.op.is_lock() => continue,
                View::Jobs => {
                    let id = traffic
                        .job
                        .and_then(|job| cluster.job_id(job, traffic.client));
                    String::from_utf8(id.expect("a job")).expect("ASCII")
                }
            };
            add(&mut amounts, &who, traffic.op.name(), traffic.count);
            let is_read = traffic.op == Op::Read;
            let bytes = if is_read { "read_bytes" } else { "write_bytes" };
            add(&mut amounts, &who, bytes, traffic.bytes);
        }
        amounts
    }

    /// The two readings between which just this happened.
    fn explain(&self, delta: &TargetDelta, until_s: f64) -> Option<(f64, f64)> {
        let first = self.readings.partition_point(|&at_s| at_s < self.checked_s);
        let open = &self.readings[first..self.readings.partition_point(|&at_s| at_s <= until_s)];
        let ends = |&from_s: &f64| open.iter().map(move |&to_s| (from_s, to_s));
        let mut pairs = Vec::from_iter(open.iter().flat_map(ends).filter(|it| it.0 < it.1));
        let misfit = |(from_s, to_s): &(f64, f64)| (to_s - from_s - delta.span_s).abs();
        pairs.sort_by(|a, b| misfit(a).total_cmp(&misfit(b)));
        pairs
            .into_iter()
            .find(|it| self.truth(it.0, it.1) == delta.amounts)
    }

    fn context(&self, until_s: f64) -> String {
        let name = &self.story.cluster.targets[self.target].name;
        format!(
            "{:?} of {name} from {} to {until_s} s",
            self.view, self.checked_s
        )
    }

    fn take(&mut self, delta: &TargetDelta, is_gap: bool, until_s: f64, score: &mut Score) {
        self.has_gap |= is_gap;
        score.gaps += u64::from(is_gap);
        score.untagged_requests += requests(&delta.untagged);
        if delta.amounts.is_empty() {
            return;
        }
        let Some((from_s, to_s)) = self.explain(delta, until_s) else {
            let context = self.context(until_s);
            assert!(
                is_gap,
                "{context}: no gap, and not the truth: {:?}",
                delta.amounts
            );
            merge(&mut self.inexact, &delta.amounts, |who| who);
            score.inexact_requests += requests(&delta.amounts);
            return;
        };
        // After a gap the span may include the time in which the target was down.
        let excess_s = delta.span_s - (to_s - from_s);
        let is_timed = excess_s > -1e-3 && (self.has_gap || excess_s < 1e-3);
        assert!(
            is_timed,
            "{}: a span of {} s",
            self.context(until_s),
            delta.span_s
        );
        self.skip_to(from_s);
        (self.checked_s, self.has_gap) = (to_s, is_gap);
        score.exact_deltas += 1;
        score.exact_requests += requests(&delta.amounts);
    }

    /// Passes over a time that no exact delta covers.
    fn skip_to(&mut self, until_s: f64) {
        let (truth, context) = (self.truth(self.checked_s, until_s), self.context(until_s));
        assert!(
            self.has_gap || truth.is_empty(),
            "{context}: lost, and no gap"
        );
        assert_within(&std::mem::take(&mut self.inexact), &truth, &context);
    }
}

/// Stalls of a busy machine lower each share, and only a long run averages them out.
#[track_caller]
fn assert_share(part: u64, whole: u64, least: f64, is_long: bool) {
    let least = if is_long { whole as f64 * least } else { 0.0 };
    assert!(part as f64 > least, "only {part} of {whole}");
}

pub fn recording(recording: &Recording, story: &Story, is_long: bool) {
    let end_s = story.now_s();
    for (&view, frames) in &recording.0 {
        let mut score = Score::default();
        for (place, target) in story.cluster.targets.iter().enumerate() {
            let mut account = Account::new(story, place, view);
            score.true_requests += requests(&account.truth(account.checked_s, end_s));
            for frame in frames {
                let time_s = frame.time_ms() as f64 / 1e3 - story.cluster.epoch;
                let (delta, is_gap) =
                    (frame.delta(&target.name), frame.gaps.contains(&target.name));
                account.take(&delta, is_gap, time_s + CLOCK_SLACK_S, &mut score);
            }
            account.skip_to(end_s);
        }
        println!("{view:?}: {score:?}");
        assert!(
            score.gaps > 0 && score.inexact_requests > 0,
            "nothing was reset"
        );
        let (exact, truth) = (score.exact_requests, score.true_requests);
        assert_share(exact, truth, 1.0 / 3.0, is_long);
        assert_share(exact + score.inexact_requests, truth, 0.5, is_long);
    }
}

pub fn exporter(metrics: &Metrics, recording: &Recording, is_long: bool) {
    let (mut targets, mut clients, mut jobs) = <(Amounts, Amounts, Amounts)>::default();
    let (mut scrapes, mut equal) = (metrics.frames.iter().peekable(), 0);
    for frame in &recording.0[&View::Clients] {
        for target in frame.targets() {
            let delta = frame.delta(target);
            merge(&mut targets, &delta.amounts, |_| target);
            merge(&mut clients, &delta.amounts, |client| client);
        }
        // New series hold their first traffic back for one scrape interval.
        if let Some((_, scraped)) = scrapes.next_if(|scrape| scrape.0 == frame.time_ms()) {
            assert_within(scraped, &targets, "a scrape");
            equal += u64::from(*scraped == targets);
        }
    }
    assert!(scrapes.next().is_none(), "a scraped frame was not recorded");
    println!(
        "{equal} of {} scraped frames equal the recording",
        metrics.frames.len()
    );
    assert_share(equal, metrics.frames.len() as u64, 0.5, is_long);
    assert_eq!(metrics.gained["target"], targets);

    for frame in &recording.0[&View::Jobs] {
        for delta in frame.targets().into_iter().map(|it| frame.delta(it)) {
            merge(&mut jobs, &delta.amounts, |id| {
                id.split(':').next().unwrap_or(id)
            });
            merge(&mut jobs, &delta.untagged, |nobody| nobody);
        }
    }
    for (label, recorded) in [("client", clients), ("jobid", jobs)] {
        let mut own = metrics.gained[label].clone();
        let sums = [&own, &recorded].map(|amounts| {
            let mut sum = Amounts::new();
            merge(&mut sum, amounts, |_| "");
            sum
        });
        assert_eq!(sums[0], sums[1], "the sum over each {label}");
        own.retain(|(who, _), _| !who.is_empty());
        assert!(!own.is_empty(), "no {label} had series");
        assert_within(&own, &recorded, label);
    }
}
