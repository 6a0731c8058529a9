//! Reads the whole kernel logs of hosts, once or continuously.

use std::sync::Arc;
use std::time::Duration;

use lltop_transport::{Connector, MAX_RESPONSE_BYTES, Options, hosts};

use crate::driver::error::HostError;
use crate::driver::once::for_each_host;
use crate::driver::plan::CommandPlan;
use crate::driver::reader::SourceReader;
use crate::driver::remedy::HostKind;
use crate::driver::scheduler::{FirstFrame, PollScheduler, Reporter, RoundOutcome, Sampler};
use crate::driver::shell::HostShell;
use crate::driver::source::Source;
use crate::sources::kernel_log::{KernelLogSource, LogSample};

const DEFAULT_TIMEOUT: Duration = Duration::from_secs(30);
const FOLLOW_INTERVAL: Duration = Duration::from_secs(5);
/// A log is parsed as it arrives, so a host in progress costs little more than its connection.
const MAX_HOSTS_AT_ONCE: usize = 1024;

/// Takes one host's log. It runs in that host's task, so logs are not queued in memory.
pub trait LogConsumer: Send + 'static {
    /// Takes the next part of a read.
    fn take(&mut self, sample: LogSample);

    /// A read has ended. The lines that it gave are valid even if it failed.
    fn end_read(&mut self, result: Result<(), HostError>);
}

/// Hosts whose logs are reached in the same way.
#[derive(Clone)]
pub struct LogHosts {
    /// The caller shuts it down at the end.
    pub connector: Connector,
    hosts: Vec<String>,
    timeout: Duration,
}

impl LogHosts {
    /// `timeout` is the longest silence of a host, by default 30 s.
    pub fn new(connector: Connector, hosts: Vec<String>, timeout: Option<Duration>) -> Self {
        Self {
            connector,
            hosts,
            timeout: timeout.unwrap_or(DEFAULT_TIMEOUT),
        }
    }

    /// This machine under its own name, reached without a remote shell.
    pub fn this_machine(sudo: bool, timeout: Option<Duration>) -> Self {
        let here = ["sh", "-c", r#"eval "$2""#, "sh"];
        let connector = Connector::new(Options {
            remote_shell: Some(here.map(String::from).into()),
            sudo,
            ..Options::default()
        });
        let name = nix::unistd::gethostname().ok();
        let name = name.and_then(|name| name.into_string().ok());
        let name = name.filter(|name| hosts::check(name).is_ok());
        Self::new(
            connector,
            vec![name.unwrap_or_else(|| "localhost".into())],
            timeout,
        )
    }

    /// Reads each log once. `open` makes the consumer for a host.
    pub async fn read<C: LogConsumer>(self, open: impl FnMut(&str) -> C) {
        let read = |mut sampler: LogSampler<C>| async move {
            sampler.read().await;
        };
        for_each_host(self.samplers(open), MAX_HOSTS_AT_ONCE, read, |()| ()).await;
    }

    /// Reads each log and then, every few seconds, its new lines. It never returns.
    pub async fn follow<C: LogConsumer>(self, open: impl FnMut(&str) -> C) {
        let mut scheduler = PollScheduler::new(FOLLOW_INTERVAL, FirstFrame::Complete);
        for sampler in self.samplers(open) {
            scheduler.add(sampler.host.clone(), sampler);
        }
        loop {
            scheduler.next().await;
        }
    }

    fn samplers<C>(self, mut open: impl FnMut(&str) -> C) -> Vec<LogSampler<C>> {
        let source = || KernelLogSource::whole(self.timeout, MAX_RESPONSE_BYTES);
        let plan = Arc::new(CommandPlan::new(HostKind::Node, source().commands()));
        let samplers = self.hosts.iter().map(|host| LogSampler {
            host: host.as_str().into(),
            shell: HostShell::new(&self.connector, host, plan.clone()),
            reader: SourceReader::new(Box::new(source())),
            consumer: open(host),
        });
        samplers.collect()
    }
}

struct LogSampler<C> {
    host: Arc<str>,
    shell: HostShell,
    reader: SourceReader<KernelLogSource>,
    consumer: C,
}

impl<C: LogConsumer> LogSampler<C> {
    async fn read(&mut self) -> RoundOutcome {
        let mut take = |sample| self.consumer.take(sample);
        let result = self.reader.read(&mut self.shell, &mut take).await;
        let outcome = match result {
            Ok(()) => RoundOutcome::Rates {
                period: Duration::ZERO,
            },
            Err(_) => RoundOutcome::Failed,
        };
        self.consumer.end_read(result);
        outcome
    }
}

impl<C: LogConsumer> Sampler for LogSampler<C> {
    type Report = ();

    async fn sample(&mut self, _: Reporter<'_, ()>) -> RoundOutcome {
        self.read().await
    }
}
