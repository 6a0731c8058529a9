//! A node's system values from `/proc` and `/sys`.
//!
//! All groups of values are read by one script, so that a node starts as few processes as possible.
//! A group that cannot be read has its cause in the sample, and the others are still given.

use std::time::Duration;

use lltop_model::node::{self, Sample};
use lltop_transport::Script;
use tokio::time::Instant;

use crate::driver::command::HostCommand;
use crate::driver::error::{ErrorCause, HostError};
use crate::driver::remedy::{HostKind, Remedy};
use crate::driver::shell::HostShell;
use crate::driver::source::{Emit, ReadFuture, ReadSource, ReadTimeout, Source, SourceSpec};
use crate::nodes::NodeReader;

/// A response is kept in memory. That of 30,000 processes has 15 MiB.
const MAX_RESPONSE_BYTES: u64 = 64 << 20;

pub(crate) struct NodeSource {
    reader: NodeReader,
    /// The first script, which is repeated where the command must never change.
    fixed_script: Option<Script>,
    timeout: Duration,
    origin: Instant,
    has_rates: bool,
}

impl NodeSource {
    pub fn new(groups: &[node::Subsystem], timeout: Duration) -> Self {
        Self {
            reader: NodeReader::new(groups),
            fixed_script: None,
            timeout,
            origin: Instant::now(),
            has_rates: false,
        }
    }

    async fn sample(&mut self, shell: &mut HostShell) -> Result<Sample, HostError> {
        let script = match shell.is_persistent() {
            true => self.reader.script(),
            false => (self
                .fixed_script
                .get_or_insert_with(|| self.reader.script()))
            .clone(),
        };
        let mut output = Vec::new();
        let reply = shell.send(&script, &mut output).await?;
        let sample = (self.reader).take(&output, self.origin.elapsed().as_secs_f64());
        sample.ok_or_else(|| {
            let remedy = Remedy::RunByHand(HostKind::Node);
            HostError::new(ErrorCause::NoUptime(reply.complaint()), remedy)
        })
    }
}

impl Source for NodeSource {
    fn spec(&self) -> SourceSpec {
        SourceSpec {
            max_bytes: MAX_RESPONSE_BYTES,
            ..SourceSpec::required("node", "system load", ReadTimeout::Fixed(self.timeout))
        }
    }

    /// The node's script is not a list of commands. `lltop nodes --dry-run` prints it.
    fn commands(&self) -> Vec<HostCommand> {
        Vec::new()
    }
}

impl ReadSource for NodeSource {
    type Sample = Sample;

    fn read<'a>(&'a mut self, shell: &'a mut HostShell, emit: Emit<'a, Sample>) -> ReadFuture<'a> {
        Box::pin(async move {
            let sample = self
                .sample(shell)
                .await
                .inspect_err(|_| self.reader.forget())?;
            self.has_rates = sample.span_s.is_some();
            emit(sample);
            Ok(())
        })
    }

    fn has_rates(&self) -> bool {
        self.has_rates
    }
}
