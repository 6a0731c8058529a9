//! Why a probe gave no usable output.

use lltop_model::observation::{DoctorAdvice, DoctorDetail, ProbeFailure};
use lltop_transport::denial;

/// The cause, one node's own detail, and the next step. Boxed to keep each `Result` small.
#[derive(Debug, Clone, PartialEq)]
pub struct ProbeError(Box<(ProbeFailure, Option<DoctorDetail>, DoctorAdvice)>);

impl ProbeError {
    /// A failure without a detail.
    pub fn new(cause: ProbeFailure, advice: DoctorAdvice) -> Self {
        Self(Box::new((cause, None, advice)))
    }

    /// The output of the probe with this name could not be parsed.
    pub fn unreadable(probe: &str) -> Self {
        let probe = probe.to_owned();
        Self::new(
            ProbeFailure::OutputUnreadable { probe },
            DoctorAdvice::RunByHand,
        )
    }

    /// Kernel lockdown hid the parameters.
    pub fn lockdown() -> Self {
        let remedy = denial::LOCKDOWN_REMEDY.to_owned();
        Self::new(ProbeFailure::Lockdown, DoctorAdvice::FixAccess { remedy })
    }

    /// Adds what differs from node to node.
    pub fn with_detail(mut self, detail: DoctorDetail) -> Self {
        self.0.1 = Some(detail);
        self
    }

    /// Adds the error that ssh, sudo or the probe gave, unless it is empty.
    pub fn with_error(self, text: impl Into<String>) -> Self {
        match text.into() {
            text if text.is_empty() => self,
            text => self.with_detail(DoctorDetail::ErrorText { text }),
        }
    }

    /// The cause, by which nodes are grouped.
    pub fn cause(&self) -> &ProbeFailure {
        &self.0.0
    }

    /// What differs from node to node.
    pub fn detail(&self) -> Option<DoctorDetail> {
        self.0.1.clone()
    }

    /// The next step.
    pub fn advice(&self) -> &DoctorAdvice {
        &self.0.2
    }
}
