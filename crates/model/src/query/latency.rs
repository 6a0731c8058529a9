//! Which latency a view shows. Only Lustre's handler time is known by client and job. Every other
//! row gets a time that includes the disk, or none.

use super::{Key, LatencySource, Query, Row, View};
use crate::frame::Frame;
use crate::host_role::HostRole;
use crate::latency::CommitTimes;
use crate::load::{Amount, Load, Weight};
use crate::observation::{CoverageEvidence, LatencyGap, Observation, Severity};
use crate::op::Op;
use crate::series::{Scale, Series};
use crate::status::TargetStatus;
use crate::table::Value;
use crate::target::Kind;
use crate::traffic::FrameDelta;
use crate::units;

/// The smallest share of a row's writes that must be timed for their mean to represent the row. It
/// is not 1, because `brw_stats` is read a moment before the counters and can miss a nearly idle
/// target's only write.
const MIN_TIMED_SHARE: f64 = 0.95;

impl LatencySource {
    pub(super) fn of(frame: &Frame, query: &Query) -> Self {
        if query.uses(Key::is_who) || frame.measured_on == HostRole::Clients {
            Self::Handler
        } else if query.by.contains(&Key::Server) && !query.uses(|key| key == Key::Target) {
            Self::Service
        } else {
            Self::Disk
        }
    }

    /// Its name in JSON.
    pub fn name(self) -> &'static str {
        self.into()
    }

    /// All of a target's traffic, with this source's times in place of the handler's.
    pub fn total(self, frame: &Frame, entry: &FrameDelta, commits: &CommitTimes) -> Load {
        let (delta, mut load) = (&entry.delta, Load::default());
        for cell in &delta.cells {
            load.add_cell(cell, Weight::of(cell, delta.span_s, entry.fresh), |_| true);
        }
        let times = match self {
            Self::Handler => return load,
            Self::Disk => frame
                .status_of(&delta.target)
                .and_then(TargetStatus::disk_times),
            Self::Service => frame.service_times(&delta.server, delta.target.kind()),
        };
        for op_load in &mut load.ops {
            let mean_us = times.and_then(|times| times.of(op_load.op).mean_us());
            let is_replaced = op_load.op == Op::WRITE
                || (op_load.op == Op::READ && self == Self::Service && mean_us.is_some());
            if is_replaced {
                let mean_us = mean_us.and_then(|us| match self {
                    Self::Disk => Some(
                        op_load.mean_us().unwrap_or(0.0) + commits.with_journal_wait(us, delta)?,
                    ),
                    _ => Some(us),
                });
                op_load.timed = mean_us.map_or(Amount::default(), |_| op_load.count);
                op_load.micros = op_load.count.times(mean_us.unwrap_or(0.0));
            }
        }
        load
    }

    /// Drops the write time if too few writes were timed, so that in a sum over targets the timed
    /// ones are not taken to represent the rest.
    pub(super) fn drop_partial_write_time(self, load: &mut Load) {
        let writes = load.ops.iter_mut().find(|op_load| op_load.op == Op::WRITE);
        if let Some(writes) = writes
            && self != Self::Handler
            && writes.timed.rate < MIN_TIMED_SHARE * writes.count.rate
        {
            (writes.timed, writes.micros) = Default::default();
        }
    }
}

impl View {
    /// Where the latency column comes from. `None` on clients, which have round trips instead.
    pub fn server_latency(&self) -> Option<LatencySource> {
        (self.measured_on == HostRole::Servers).then_some(self.latency)
    }

    pub(super) fn latency_cell(&self, row: &Row) -> Value {
        let is_estimate = self.latency == LatencySource::Disk && row.has(Op::WRITE);
        match row.mean_us() {
            Some(us) if is_estimate && row.has_osts => Scale::show_time(us).into(),
            Some(us) if is_estimate => format!("~{}", units::micros(us)).into(),
            mean_us => mean_us.into(),
        }
    }

    /// Why a row that is not a client's or job's has reads or writes but no time for them.
    pub fn unknown_latency(&self, frame: &Frame) -> Option<Observation> {
        if self.latency == LatencySource::Handler {
            return None;
        }
        let lacking = |op| {
            let mut rows = self.rows.iter().chain([&self.total]);
            rows.find(|row| row.lacks_time(op))
        };
        let Some(row) = lacking(Op::WRITE) else {
            let evidence = CoverageEvidence::ReadLatencyUnknown;
            return lacking(Op::READ).map(|_| Observation::coverage(Severity::Info, evidence));
        };
        let disk_writes = self
            .series_owners(frame, row)
            .increase(Series::DiskWriteTime);
        let is_unread = match self.value_of(row, Key::Target) {
            Some(_) => disk_writes.is_none(),
            None => (frame.targets.iter())
                .any(|status| status.target.kind() == Kind::Ost && status.disk_times().is_none()),
        };
        let cause = match self.latency {
            LatencySource::Service => LatencyGap::ServiceStats,
            _ if is_unread => LatencyGap::DiskStats,
            _ if disk_writes.is_some_and(|it| it.count > 0) => LatencyGap::SharedServer,
            _ => LatencyGap::UntimedWrites,
        };
        let evidence = CoverageEvidence::WriteLatencyUnknown { cause };
        Some(Observation::coverage(Severity::Info, evidence))
    }
}
