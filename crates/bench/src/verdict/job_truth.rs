//! Which verdicts are right for each job of a random site, by what the simulator knows.

use std::ops::Range;

use lltop_model::job::Verdict;
use lltop_sim::{Cause, Contributor, FaultKind, Harm, Op, Traffic};

use super::score::CLEAR_SLOWDOWN;
use super::story::Case;

/// The truth about one job.
#[derive(Clone)]
pub struct JobTruth {
    /// The verdicts that are right, in the order of [`Verdict`]. There are several where the harm is
    /// mild, or a pattern is near its documented threshold.
    pub right: Vec<Verdict>,
    /// It has a part in no overload, however mild.
    pub is_innocent: bool,
}

/// What the simulator knows of the time that was observed.
pub struct SiteTruth<'a> {
    case: &'a Case,
    /// Before the story, and at the end.
    harm: Vec<Harm>,
    traffic: Vec<Traffic>,
    time: Range<f64>,
}

impl<'a> SiteTruth<'a> {
    pub fn new(case: &'a Case, time: Range<f64>) -> Self {
        let mut harm = case.cluster.harm(time.end - 1.0);
        if case.onset > time.start {
            harm.extend(case.cluster.harm(case.onset - 1.0));
        }
        // Load is judged on the site without its faults. But a job whose nodes wait for each other
        // never sends the load that it would send without that wait.
        let is_contended = |it: &Contributor| {
            let mut kinds = case.cluster.faults.iter().map(|it| it.kind);
            kinds.any(|kind| matches!(kind, FaultKind::LockContention { job, .. } if job == it.job))
        };
        harm.retain(
            |it| !matches!(&it.cause, Cause::Load { jobs, .. } if jobs.iter().any(is_contended)),
        );
        Self {
            case,
            harm,
            traffic: case.cluster.truth(time.start, time.end),
            time,
        }
    }

    pub fn of(&self, job: usize) -> JobTruth {
        let (mut caused, mut suffered, mut is_contended) = (0.0_f64, 0.0_f64, false);
        for Harm { cause, victims } in &self.harm {
            match cause {
                Cause::Load { jobs, .. } if jobs.iter().any(|it| it.job == job) => {
                    let others = victims.iter().filter(|it| it.job != job);
                    caused = others.map(|it| it.slowdown).fold(caused, f64::max);
                }
                Cause::Fault(fault)
                    if matches!(self.case.cluster.faults[*fault].kind,
                        FaultKind::LockContention { job: own, .. } if own == job) =>
                {
                    is_contended = true;
                }
                _ => {
                    let own = victims.iter().filter(|it| it.job == job);
                    suffered = own.map(|it| it.slowdown).fold(suffered, f64::max);
                }
            }
        }
        let pattern = if is_contended {
            f64::INFINITY
        } else {
            self.pattern(job)
        };
        // Each verdict with whether it may hold, and whether it must.
        let verdicts = [
            (Verdict::Cause, caused > 0.0, caused >= CLEAR_SLOWDOWN),
            (Verdict::Victim, suffered > 0.0, suffered >= CLEAR_SLOWDOWN),
            (Verdict::OwnPattern, pattern >= 0.8, pattern >= 1.25),
            (Verdict::Unaffected, true, true),
        ];
        let last = verdicts.iter().position(|it| it.2).unwrap_or(3);
        JobTruth {
            right: verdicts[..=last]
                .iter()
                .filter(|it| it.1)
                .map(|it| it.0)
                .collect(),
            is_innocent: caused == 0.0,
        }
    }

    /// The job's worst pattern by its true traffic, as a multiple of the threshold in `docs/reference/job.md`.
    fn pattern(&self, job: usize) -> f64 {
        let site = &self.case.cluster;
        let span_s = self.time.end - site.jobs[job].start.max(self.time.start);
        let own = Vec::from_iter(self.traffic.iter().filter(|it| it.job == Some(job)));
        let per_s = |keep: &dyn Fn(&Traffic) -> bool| {
            own.iter()
                .filter(|it| keep(it))
                .map(|it| it.count as f64)
                .sum::<f64>()
                / span_s
        };
        let on_mdt = |it: &Traffic| site.targets[it.target].is_mdt;
        let bytes_per_s = own.iter().map(|it| it.bytes as f64).sum::<f64>() / span_s;
        let metadata = per_s(&|it| on_mdt(it) && !matches!(it.op, Op::Close | Op::Enqueue));
        let metadata = match metadata > 0.0 {
            true => metadata,
            false => per_s(&on_mdt),
        };
        let many_requests = (metadata / 150.0).min(metadata * 262_144.0 / bytes_per_s.max(1.0));
        let small = per_s(&|it| it.bytes > 0 && it.bytes <= 65_536 * it.count);
        let mut osts = own.iter().filter(|it| it.bytes > 0).map(|it| it.target);
        let first = osts.next();
        let has_one_ost = osts.all(|it| Some(it) == first) && site.jobs[job].nodes.len() > 1;
        let one_stripe = f64::from(has_one_ost) * bytes_per_s / (50.0 * 1_048_576.0);
        many_requests
            .max((small / 10.0).min(small * span_s / 500.0))
            .max(one_stripe)
    }
}
