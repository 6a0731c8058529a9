//! What a host's task reports, and the task of a host that has a single source.

use super::error::HostError;
use super::hosts::SourceReport;
use super::reader::SourceReader;
use super::scheduler::{Reporter, RoundOutcome, Sampler};
use super::shell::HostShell;
use super::source::ReadSource;

/// One message from a host's task to the driver.
pub(crate) enum HostReport<S> {
    /// Data for the next frame.
    Sample(S),
    /// The host's counters could not be read.
    Failed(HostError),
    /// The conditions of one source.
    Source(SourceReport),
}

/// Reads one source at every tick. The host fails when the source does.
pub(crate) struct SingleSource<S> {
    pub reader: SourceReader<S>,
    pub shell: HostShell,
}

impl<S: ReadSource> SingleSource<S> {
    pub fn new(source: S, shell: HostShell) -> Self {
        Self {
            reader: SourceReader::new(Box::new(source)),
            shell,
        }
    }
}

impl<S: ReadSource> Sampler for SingleSource<S> {
    type Report = HostReport<S::Sample>;

    async fn sample(&mut self, report: Reporter<'_, Self::Report>) -> RoundOutcome {
        let mut emit = |sample| report(HostReport::Sample(sample));
        let result = self.reader.read(&mut self.shell, &mut emit).await;
        let source = &self.reader.source;
        match result {
            Ok(()) if source.has_rates() => RoundOutcome::Rates {
                period: source.spec().period,
            },
            Ok(()) => RoundOutcome::Baseline,
            Err(error) => {
                report(HostReport::Failed(error));
                RoundOutcome::Failed
            }
        }
    }
}
