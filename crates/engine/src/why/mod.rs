//! `lltop why`: one explanation, from live hosts or from the past.

mod inspect;
mod live;
mod past;
mod weeks;

use std::sync::Arc;

use lltop_model::explanation::Explanation;
use lltop_model::frame::Frame;
use lltop_model::notice::notices;
use lltop_model::observation::{
    CoverageEvidence, Evidence, Observation, ObservationKind, Severity,
};
use lltop_model::query::{self, Query};
use lltop_model::when::Period;

pub use self::live::{WhyOptions, live};
pub use self::past::{of_recording, of_saved_text};

/// The explanation that one frame gives. LNet is not in a frame, so it starts as unchecked.
fn explain(frame: Arc<Frame>, period: Period) -> Explanation {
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
        inspections: Vec::new(),
        frame,
    }
}
