//! Probes as sources of the driver, which gives them root, a time limit and a size limit.

use std::time::Duration;

use lltop_collect::driver::{
    Emit, ErrorCause, HostCommand, HostError, HostKind, HostShell, Privilege, ReadFuture,
    ReadSource, ReadTimeout, Remedy, Source, SourceReader, SourceSpec,
};
use lltop_collect::sources::kernel_log::{KernelLogSource, LogSample};
use lltop_transport::Sink;

use super::data::Probe;
use super::output::Output;

/// The ring buffer, with the node's uptime. It is read by the same source as in `lltop logs`.
pub const KERNEL_LOG: Probe = Probe::new("`dmesg`", "dmesg", &[]).root();

/// The most that one probe may print.
const MAX_OUTPUT_BYTES: u64 = 64 << 20;

/// What a probe printed, even if it then failed.
#[derive(Default)]
pub(super) struct Printed {
    pub stdout: Output,
    /// Only [`KERNEL_LOG`] has it.
    pub uptime_s: Option<f64>,
}

impl Probe {
    /// What it runs on a node.
    pub fn commands(&self) -> Vec<HostCommand> {
        if self.name == KERNEL_LOG.name {
            return kernel_log(Duration::ZERO).commands();
        }
        let privilege = match self.as_root {
            true => Privilege::RootThenUser,
            false => Privilege::User,
        };
        vec![HostCommand::new("probe", self.program, self.args).privilege(privilege)]
    }

    /// Runs it once. The node kills it after `timeout`.
    pub(super) async fn read(
        self,
        shell: &mut HostShell,
        timeout: Duration,
    ) -> (Printed, Result<(), HostError>) {
        let mut printed = Printed::default();
        let result = if self.name == KERNEL_LOG.name {
            let mut take = |sample| match sample {
                LogSample::Uptime(seconds) => printed.uptime_s = Some(seconds),
                LogSample::Lines(lines) => printed.stdout.lines(&lines),
            };
            let mut reader = SourceReader::new(Box::new(kernel_log(timeout)));
            reader.read(shell, &mut take).await
        } else {
            let source = ProbeSource {
                probe: self,
                timeout,
            };
            let mut take = |stdout| printed.stdout = stdout;
            SourceReader::new(Box::new(source))
                .read(shell, &mut take)
                .await
        };
        printed.stdout.compact();
        (printed, result)
    }
}

fn kernel_log(timeout: Duration) -> KernelLogSource {
    KernelLogSource::whole(timeout, MAX_OUTPUT_BYTES).root_first()
}

struct ProbeSource {
    probe: Probe,
    timeout: Duration,
}

impl Source for ProbeSource {
    fn spec(&self) -> SourceSpec {
        SourceSpec {
            timeout: ReadTimeout::Fixed(self.timeout),
            max_bytes: MAX_OUTPUT_BYTES,
            ..SourceSpec::optional(self.probe.name, self.probe.name)
        }
    }

    fn commands(&self) -> Vec<HostCommand> {
        self.probe.commands()
    }
}

impl ReadSource for ProbeSource {
    type Sample = Output;

    fn read<'a>(&'a mut self, shell: &'a mut HostShell, emit: Emit<'a, Output>) -> ReadFuture<'a> {
        Box::pin(async move {
            let (commands, mut stdout) = (self.commands(), Output::default());
            let result = shell.run(&commands, |_, lines| stdout.lines(lines)).await;
            emit(stdout);
            match result? {
                reply if reply.status == 0 => Ok(()),
                reply => Err(HostError::new(
                    ErrorCause::CommandFailed(reply.into()),
                    Remedy::RunByHand(HostKind::Node),
                )),
            }
        })
    }
}
