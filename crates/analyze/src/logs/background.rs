//! The slow replies that every target has, against which one target must stand out.

use std::collections::BTreeMap;

use lltop_lustre::klog::Kind;

use super::Tally;
use super::outbreak::{Outbreak, Shape};

/// Slow replies from fewer targets than this are faults of their own, and no background.
const FEWEST_TARGETS: usize = 3;
const FACTOR: f64 = 3.0;
/// Stray lines fall into clumps, whose size scatters by the root of its mean.
const DEVIATIONS: f64 = 5.0;

pub(super) struct Background<'a> {
    /// Slow replies by target, outside spikes and outages.
    by_target: BTreeMap<&'a str, u64>,
    /// Of all targets, spikes and outages included.
    pub slow_replies: u64,
    /// The first and last date of the logs.
    pub span: Option<(i64, i64)>,
}

impl<'a> Background<'a> {
    pub fn of(tally: &'a Tally, outbreaks: &[Outbreak<'a>]) -> Self {
        let mut by_target = BTreeMap::<&str, u64>::new();
        for (key, count) in &tally.rows {
            if let (Kind::SlowReply, Some(target)) = (key.kind, key.target) {
                *by_target.entry(tally.name_of(target)).or_default() += count.lines;
            }
        }
        let slow_replies = by_target.values().sum();
        for outbreak in outbreaks {
            if let Some(Shape::Down | Shape::Spike) = outbreak.shape(tally.nodes.len())
                && let Some(lines) = by_target.get_mut(outbreak.subject)
            {
                *lines = lines.saturating_sub(outbreak.seen.slow);
            }
        }
        let spans = tally.rows.values().filter_map(|count| count.span);
        Self {
            by_target,
            slow_replies,
            span: spans.reduce(|a, b| (a.0.min(b.0), a.1.max(b.1))),
        }
    }

    /// The slow replies of the median target, of those that `suspects` are not about.
    pub fn usual(&self, suspects: &[Outbreak<'_>]) -> u64 {
        let mut others = self.by_target.clone();
        for suspect in suspects {
            others.remove(suspect.subject);
        }
        let mut counts = Vec::from_iter(others.into_values());
        if counts.len() < FEWEST_TARGETS {
            return 0;
        }
        let middle = (counts.len() - 1) / 2;
        *counts.select_nth_unstable(middle).1
    }

    /// Whether `outbreak` is far more than a target with `usual` lines in all has in that time.
    pub fn is_passed_by(&self, outbreak: &Outbreak<'_>, usual: u64) -> bool {
        let share = match outbreak.span.and(self.span) {
            Some((first, last)) if last > first => outbreak.length_s as f64 / (last - first) as f64,
            _ => 1.0,
        };
        let expected = usual as f64 * share.min(1.0);
        outbreak.seen.lines as f64 >= FACTOR * expected + DEVIATIONS * expected.sqrt()
    }
}
