//! The trait of everything that turns data into observations.

use super::evidence::Evidence;
use super::kind::ObservationKind;
use super::record::Observation;
use super::severity::Severity;

/// Looks for one kind of observation. A rule is a pure function of its input.
///
/// Each area has its own `Input`: recent frames, counted log events, probe output, node values or
/// a file layout. An area sets `Output` if its rules report more than observations, such as that
/// they lacked data.
pub trait Rule<Input, Output = Vec<Observation>>: Sync {
    /// The kind of its observations.
    fn kind(&self) -> ObservationKind;

    /// Its observations, most important first.
    fn check(&self, input: &Input) -> Output;

    /// A new warning of this rule's kind.
    fn finding(&self, evidence: impl Into<Evidence>) -> Observation
    where
        Self: Sized,
    {
        Observation::new(self.kind(), Severity::Warning, evidence)
    }

    /// A new remark of this rule's kind.
    fn remark(&self, evidence: impl Into<Evidence>) -> Observation
    where
        Self: Sized,
    {
        Observation::new(self.kind(), Severity::Info, evidence)
    }
}
