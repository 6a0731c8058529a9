//! The explanation that one frame gives.

use std::sync::Arc;

use lltop_model::delta::LOOPBACK_NID;
use lltop_model::explanation::{Explanation, Omission};
use lltop_model::frame::Frame;
use lltop_model::host_role::HostRole;
use lltop_model::notice::notices;
use lltop_model::observation::{
    CoverageEvidence, Evidence, Observation, ObservationKind, Severity,
};
use lltop_model::query::{self, Query};
use lltop_model::target::Kind;
use lltop_model::when::Period;

/// The explanation of the file system `name`, of which nothing could be read.
pub fn unreadable(name: &str, cause: String) -> Explanation {
    Explanation {
        unchecked: ObservationKind::FINDINGS.into(),
        ..explain(Arc::new(Frame::unreadable(name, cause)), Period::default())
    }
}

/// LNet is not in a frame, so it starts as unchecked.
pub(super) fn explain(frame: Arc<Frame>, period: Period) -> Explanation {
    let query = Query::by([]);
    let mut notices = notices(&frame, &query, &query::run(&frame, &query));
    let has_outage = |kind| frame.results.findings.iter().any(|it| it.kind == kind);
    let is_reported = |notice: &Observation| match notice.evidence {
        Evidence::Coverage(CoverageEvidence::HostsMissing { .. }) => {
            frame
                .hosts
                .iter()
                .all(|it| it.error.is_none() || it.is_down)
                && has_outage(ObservationKind::ServerUnreachable)
        }
        Evidence::Coverage(CoverageEvidence::TargetsMissing) => {
            has_outage(ObservationKind::ServerUnreachable)
                || has_outage(ObservationKind::TargetMissing)
        }
        Evidence::Coverage(CoverageEvidence::SourceLimited { .. }) => false,
        Evidence::Coverage(_) => notice.severity == Severity::Info,
        _ => notice.kind != ObservationKind::Coverage,
    };
    notices.retain(|notice| !is_reported(notice));
    Explanation {
        period,
        findings: frame.results.findings.clone(),
        remarks: frame.results.remarks.clone(),
        unchecked: [&frame.results.unchecked[..], &[ObservationKind::Lnet]].concat(),
        names: frame.names.clone(),
        notices,
        is_complete: frame.is_complete(),
        omissions: Vec::from_iter(other_servers(&frame)),
        inspections: Vec::new(),
        lead: None,
        frame,
    }
}

/// Someone who names the servers may have left some out. With only one kind of target in view, that
/// is intended, and the headline says so.
fn other_servers(frame: &Frame) -> Option<Omission> {
    let has = |kind| frame.targets.iter().any(|it| it.target.kind() == kind);
    let servers = (frame.server_nids.iter())
        .filter(|nid| &***nid != LOOPBACK_NID)
        .count();
    let is_partial = frame.measured_on == HostRole::Servers && servers > frame.hosts.len();
    (is_partial && has(Kind::Mdt) && has(Kind::Ost))
        .then_some(Omission::OtherServers(servers as u64))
}
