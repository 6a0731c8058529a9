//! A tally, put in order for people and programs.

use std::cmp::Reverse;
use std::collections::{BTreeMap, BTreeSet};

use lltop_lustre::klog::Kind;

use super::{Chart, Tally, Verdict, verdict};

#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub struct Count {
    pub lines: u64,
    /// What the kernel's rate limiter reported beside them.
    pub skipped: u64,
    /// The first and the last date, in epoch seconds.
    pub span: Option<(i64, i64)>,
}

impl Count {
    pub(super) fn add_lines(&mut self, lines: u64, date: Option<i64>) {
        self.add(&Self {
            lines,
            skipped: 0,
            span: date.map(|date| (date, date)),
        });
    }

    pub fn add(&mut self, other: &Self) {
        self.lines += other.lines;
        self.skipped = self.skipped.saturating_add(other.skipped);
        self.span = match (self.span, other.span) {
            (Some(a), Some(b)) => Some((a.0.min(b.0), a.1.max(b.1))),
            (a, b) => a.or(b),
        };
    }
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct Row<'a> {
    pub kind: Kind,
    pub node: Option<&'a str>,
    /// Stands for the node where none is named.
    pub log: Option<&'a str>,
    pub target: Option<&'a str>,
    pub nid: Option<&'a str>,
    pub count: Count,
}

#[derive(Debug)]
pub struct Summary<'a> {
    /// In no order, and not distinct: add them up with [`Summary::by`].
    pub rows: Vec<Row<'a>>,
    pub jobs: Vec<(&'a str, Count)>,
    pub total: Count,
    pub nodes: usize,
    pub chart: Option<Chart>,
    pub verdicts: Vec<Verdict>,
    /// What a reader of the counts must know.
    pub notes: Vec<String>,
    /// Lines that `--from` and `--to` could not place.
    pub undated: u64,
    /// Messages with a date before or after the period.
    pub outside_period: u64,
    /// False if a note says that a count may be wrong.
    pub is_complete: bool,
}

impl Summary<'_> {
    /// The rows added up by `key`, the largest first. `None` leaves a row out.
    pub fn by<'s, K: Ord>(&'s self, key: impl Fn(&Row<'s>) -> Option<K>) -> Vec<(K, Count)> {
        let mut sums = BTreeMap::<K, Count>::new();
        for row in &self.rows {
            if let Some(key) = key(row) {
                sums.entry(key).or_default().add(&row.count);
            }
        }
        let mut sums = Vec::from_iter(sums);
        sums.sort_by_key(|(_, count)| Reverse(count.lines));
        sums
    }
}

impl Tally {
    pub(super) fn name_of(&self, name: u32) -> &str {
        &self.names[name as usize]
    }

    /// `chart_steps` is the most that the chart may have.
    pub fn summary(&mut self, chart_steps: usize) -> Summary<'_> {
        self.commit();
        let rows: Vec<Row<'_>> = (self.rows.iter())
            .filter(|(_, count)| count.lines > 0 || count.skipped > 0)
            .map(|(key, &count)| {
                let node = key.node.map(|node| &self.nodes[node as usize]);
                let label = |named| {
                    node.filter(|n| n.is_named == named)
                        .map(|n| n.label.as_str())
                };
                Row {
                    kind: key.kind,
                    node: label(true),
                    log: label(false),
                    target: key.target.map(|name| self.name_of(name)),
                    nid: key.nid.map(|name| self.name_of(name)),
                    count,
                }
            })
            .collect();
        let mut total = Count::default();
        rows.iter().for_each(|row| total.add(&row.count));
        let mut jobs: Vec<_> = self
            .jobs
            .iter()
            .map(|(job, &count)| (&job[..], count))
            .collect();
        jobs.sort_by_key(|&(job, count)| (Reverse(count.lines), job));

        let kinds = BTreeSet::from_iter(rows.iter().map(|row| row.kind));
        let drawn = |chart: &Chart| chart.counts.values().flatten().sum::<u64>();
        let chart = self
            .dated
            .chart(kinds.iter().copied(), chart_steps)
            .or_else(|| {
                let chart = self
                    .since_boot
                    .as_ref()?
                    .chart(kinds.iter().copied(), chart_steps);
                chart.filter(|chart| drawn(chart) == total.lines)
            });
        let undrawn = total.lines.saturating_sub(chart.as_ref().map_or(0, drawn));

        let caveats = &self.caveats;
        let mut notes = Vec::new();
        let mut note = |count: u64, text: &str| {
            let lines = if count == 1 { "line" } else { "lines" };
            notes.extend((count > 0).then(|| format!("{count} {lines} {text}.")));
        };
        note(
            caveats.repeats,
            "found in more than one log, and counted once",
        );
        note(
            caveats.same_text,
            "counted once by text alone, as the logs share no clock",
        );
        note(
            caveats.unchecked,
            "perhaps counted twice, as logs this long overlap; give one log a node and time",
        );
        note(
            caveats.undated,
            "left out, as --from and --to need dates; save logs with `dmesg -T`",
        );
        note(caveats.outside_period, "outside --from and --to");
        note(
            undrawn,
            "not drawn over time, for lack of a date; save logs with `dmesg -T`",
        );
        note(
            caveats.yearless,
            "with no year, which is taken from when the log was last written",
        );
        note(
            caveats.over_limit,
            "past the limits on names, counted without target, NID or job",
        );
        if self.episodes.overflowed {
            notes.push(
                "The verdicts leave out the smallest episodes; narrow with --from and --to.".into(),
            );
        }
        Summary {
            rows,
            jobs,
            total,
            nodes: self.nodes.len(),
            chart,
            verdicts: verdict::judge(self),
            notes,
            undated: caveats.undated,
            outside_period: caveats.outside_period,
            is_complete: caveats.unchecked + caveats.undated + caveats.over_limit == 0,
        }
    }
}
