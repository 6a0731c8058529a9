//! The result of `lltop why`.

use std::sync::Arc;

use crate::candidate::FileReport;
use crate::frame::Frame;
use crate::host_role::HostRole;
use crate::names::Names;
use crate::node::Column;
use crate::observation::{Observation, ObservationKind, Severity};
use crate::target::Kind;
use crate::when::Period;

/// What is wrong with a file system over one period.
#[derive(Debug, Clone)]
pub struct Explanation {
    /// The last frame, for the hosts and targets that were seen.
    pub frame: Arc<Frame>,
    /// The time that was looked at.
    pub period: Period,
    /// Most important first.
    pub findings: Vec<Observation>,
    /// Heavy or wasteful load that harms nobody.
    pub remarks: Vec<Observation>,
    /// The kinds that lacked data.
    pub unchecked: Vec<ObservationKind>,
    /// The names of the entities in the findings and remarks.
    pub names: Arc<Names>,
    /// What could not be seen, and why.
    pub notices: Vec<Observation>,
    /// Whether every host and target was seen for nearly the whole period.
    pub is_complete: bool,
    /// What the explanation leaves out, beyond `notices`.
    pub omissions: Vec<Omission>,
    /// A closer look at the hosts that the findings point to.
    pub inspections: Vec<Inspection>,
    /// The files and processes behind the first finding that load causes. Only a live run has them.
    pub lead: Option<Lead>,
}

/// The files and processes behind one finding.
#[derive(Debug, Clone)]
pub struct Lead {
    /// The position of the finding.
    pub finding: usize,
    /// The candidates, with the processes of the busiest clients.
    pub report: FileReport,
}

/// Something that an explanation does not cover.
#[derive(Debug, Clone, Copy, PartialEq)]
pub enum Omission {
    /// The targets have connections from this many servers, which is more than were read.
    OtherServers(u64),
    /// Only this share of the period that was asked for is in the recording.
    Unrecorded(f64),
    /// This many shorter findings are not listed.
    MoreFindings(u64),
}

/// The system metrics of one suspect host.
#[derive(Debug, Clone)]
pub struct Inspection {
    /// The position of the finding that points to it.
    pub finding: usize,
    /// The host.
    pub host: Arc<str>,
    /// The devices or interfaces that matter, or why the host could not be read.
    pub items: Result<Vec<InspectedItem>, String>,
}

/// One block device or network interface, or the host's CPUs.
#[derive(Debug, Clone)]
pub struct InspectedItem {
    /// Empty for the whole host.
    pub name: String,
    /// The metrics that are known.
    pub values: Vec<(Column, f64)>,
}

impl Explanation {
    /// The severity of the worst finding. Without one it is `Info`, which means healthy, only if
    /// slow requests would have been seen.
    pub fn status(&self) -> Severity {
        let is_earned = self.is_complete
            && self.omissions.is_empty()
            && would_see_slow_requests(&self.frame, &self.unchecked);
        status(&self.findings, is_earned)
    }
}

impl Frame {
    /// The status of this frame alone, by the rule of [`Explanation::status`].
    pub fn status(&self) -> Severity {
        let is_earned = self.is_complete()
            && !self.clients.deltas.is_empty()
            && would_see_slow_requests(self, &self.results.unchecked);
        status(&self.results.findings, is_earned)
    }
}

fn would_see_slow_requests(frame: &Frame, unchecked: &[ObservationKind]) -> bool {
    use ObservationKind::{MetadataStorm, Queueing, SlowTarget};
    let has_mdt = (frame.targets.iter()).any(|it| it.target.kind() == Kind::Mdt);
    !unchecked.iter().any(|kind| match kind {
        SlowTarget => true,
        MetadataStorm => has_mdt,
        // A client's round trips include the wait for a thread.
        Queueing => frame.measured_on == HostRole::Servers,
        _ => false,
    })
}

fn status(findings: &[Observation], is_healthy_without: bool) -> Severity {
    let worst = findings.iter().map(|it| it.severity).max();
    worst.unwrap_or(match is_healthy_without {
        true => Severity::Info,
        false => Severity::Unknown,
    })
}
