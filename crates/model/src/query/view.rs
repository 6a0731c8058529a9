//! The result of a query, with look-ups of each row's names and status in the frame.

use super::key::Key;
use super::latency_source::LatencySource;
use super::row::{Label, Row, Sort};
use crate::frame::Frame;
use crate::host_role::HostRole;
use crate::load::{Amount, OpLoad};
use crate::mount;
use crate::names::Job;
use crate::status::TargetStatus;
use crate::traffic::Origin;
use crate::units;

/// The rows that a query selected from a frame, and their total.
#[derive(Debug, Clone, PartialEq)]
pub struct View {
    /// The keys that rows are grouped by, in the order of [`Row::key`].
    pub by: Vec<Key>,
    /// The value that rows are sorted by.
    pub sort: Sort,
    /// The rows that remain after the threshold and the limit.
    pub rows: Vec<Row>,
    /// The sum of all rows, including hidden ones.
    pub total: Row,
    /// The number of rows that the threshold or the limit removed.
    pub hidden_rows: usize,
    /// The lowest rate per second at which an operation is listed.
    pub threshold_rate: f64,
    /// The counters that the rows were made from.
    pub origin: Origin,
    /// The counters that the times of reads and writes come from.
    pub latency: LatencySource,
    /// Whose counters were read.
    pub measured_on: HostRole,
    /// Rows may be too low: cells that the query needs were summed, or not read.
    pub partial: bool,
    /// The total may be too low as well, since a filter cannot be applied to summed cells.
    pub total_is_partial: bool,
}

impl View {
    /// A row's share of the total, from 0 to 1, in the value that rows are sorted by.
    pub fn share(&self, row: &Row) -> Option<f64> {
        let measure = self.sort.share_basis();
        let total = self
            .total
            .sort_value(measure)
            .filter(|_| !self.total_is_partial);
        crate::load::ratio(row.sort_value(measure)?, total?)
    }

    /// No time was measured, so tables show counts in place of rates.
    pub fn counts_only(&self) -> bool {
        self.total.load.has_no_span && !self.total.unmeasured
    }

    /// The rate, or the count where the view has counts only.
    pub fn shown(&self, row: &Row, amount: Amount) -> Option<f64> {
        match self.counts_only() {
            _ if row.unmeasured => None,
            true => Some(amount.delta as f64),
            false => row.load.per_s(amount),
        }
    }

    /// The busiest lock operation, or the three busiest others, if they reach the threshold.
    pub fn busiest_ops<'r>(&self, row: &'r Row, locks: bool) -> Vec<&'r OpLoad> {
        let mut ops = row.load.busiest(locks);
        ops.retain(|op| op.count.rate >= self.threshold_rate);
        ops.truncate(if locks { 1 } else { 3 });
        ops
    }

    /// The busiest operations with their rates, such as `w:90,r:40`.
    pub(super) fn top_ops(&self, row: &Row) -> String {
        let named = self.busiest_ops(row, false).into_iter();
        let named = named.filter_map(|op| {
            Some(format!(
                "{}:{}",
                op.op.abbreviation(),
                units::rate(self.shown(row, op.count)?)
            ))
        });
        Vec::from_iter(named).join(",")
    }

    /// The row's value for `key`. `None` if it is unknown or the view is not grouped by that key.
    pub fn value_of<'r>(&self, row: &'r Row, key: Key) -> Option<&'r str> {
        row.key
            .get(self.by.iter().position(|&other| other == key)?)?
            .as_deref()
    }

    /// The row's key at position `at` for display, with a placeholder such as `(unknown)` if it has
    /// no value.
    pub fn key_text(&self, row: &Row, at: usize) -> String {
        match (row.key.get(at).and_then(Option::as_deref), self.by.get(at)) {
            (Some(id), _) if id.trim().is_empty() => "(blank id)".to_owned(),
            (Some(value), _) => value.to_owned(),
            (None, Some(key)) if key.is_of_job() && row.label == Some(Label::Shared) => {
                "(shared)".to_owned()
            }
            (None, _) if row.label == Some(Label::Summed) => "(others)".to_owned(),
            (None, Some(Key::Job | Key::JobId)) if row.estimated => "(no job id)".to_owned(),
            (None, _) => "(unknown)".to_owned(),
        }
    }

    /// The host name, user name, job name or pod uid for the row's key at position `at`.
    pub fn name<'f>(&self, frame: &'f Frame, row: &'f Row, at: usize) -> Option<&'f str> {
        match self.by.get(at)? {
            Key::Mount => mount::pod(row.key.get(at)?.as_deref()?),
            Key::Job => self.scheduled_job(frame, row)?.name.as_deref(),
            key => key.name_of(row.key.get(at)?.as_deref()?, &frame.names),
        }
    }

    /// The scheduler's record of a row's job, unless the job's ids name another user.
    pub fn scheduled_job<'f>(&self, frame: &'f Frame, row: &Row) -> Option<&'f Job> {
        let job = frame.names.jobs.get(self.value_of(row, Key::Job)?)?;
        (job.uid.is_none() || job.uid == row.uid).then_some(job)
    }

    /// The name of the user of a row's job, else the uid.
    pub fn job_user<'a>(&self, frame: &'a Frame, row: &'a Row) -> Option<&'a str> {
        let scheduled = self
            .scheduled_job(frame, row)
            .and_then(|job| job.user.as_deref());
        let uid = row.uid.as_deref();
        scheduled
            .or_else(|| Key::User.name_of(uid?, &frame.names))
            .or(uid)
    }

    /// The targets of a row by target or by server.
    pub fn targets<'f>(
        &self,
        frame: &'f Frame,
        row: &Row,
    ) -> impl Iterator<Item = &'f TargetStatus> {
        let (target, server) = (
            self.value_of(row, Key::Target),
            self.value_of(row, Key::Server),
        );
        let candidates = match target {
            Some(name) => {
                let found = frame
                    .targets
                    .binary_search_by(|status| status.target.name().cmp(name));
                found.map_or(&[][..], |at| &frame.targets[at..=at])
            }
            None => &frame.targets,
        };
        candidates
            .iter()
            .filter(move |status| target.is_some() || Some(status.server.as_ref()) == server)
    }

    pub(super) fn state(&self, frame: &Frame, row: &Row) -> Option<String> {
        let targets: Vec<_> = self.targets(frame, row).collect();
        let worst = targets
            .iter()
            .find(|status| status.is_recovering())
            .or(targets.first());
        match worst {
            None => Some("missing".to_owned()),
            Some(_) if row.is_stale => Some("late".to_owned()),
            Some(status) => status.recovery.as_ref().map(ToString::to_string),
        }
    }
}
