//! Reads a set of hosts at every interval, and makes a frame from each round.

use std::pin::Pin;
use std::sync::Arc;
use std::time::Duration;

use jiff::Timestamp;
use lltop_model::notice::by_reason;

use super::error::HostError;
use super::hosts::HostTable;
use super::remedy::HostKind;
use super::sampler::HostReport;
use super::scheduler::{FirstFrame, PollScheduler, Sampler, SchedulerStep};

/// What happened since the last call of [`Driver::next`].
pub enum DriverUpdate<F> {
    /// A new frame. It has no names and no findings yet.
    Frame(Box<F>),
    /// A host responded or failed. These NIDs are new to it.
    Response(Vec<Arc<str>>),
}

/// Turns the samples of one kind of host into frames.
pub(crate) trait FrameBuilder: Send + 'static {
    const KIND: HostKind;
    type Sample: Send + 'static;
    type Sampler: Sampler<Report = HostReport<Self::Sample>>;
    type Frame;

    fn hosts(&self) -> &HostTable;

    fn hosts_mut(&mut self) -> &mut HostTable;

    /// Takes a sample, and returns the NIDs that are new to the host.
    fn add(&mut self, host: &Arc<str>, sample: Self::Sample, now_s: f64) -> Vec<Arc<str>>;

    /// `now_s` is monotonic, and `time` is the date that the frame carries.
    fn frame(&mut self, now_s: f64, time: Timestamp) -> Self::Frame;

    /// Waits for hosts that join during the run. It must be safe to cancel.
    fn new_hosts(&mut self) -> impl Future<Output = Vec<(Arc<str>, Self::Sampler)>> + Send {
        std::future::pending()
    }
}

/// Live frames of type `F`. It needs a runtime, and dropping it ends every connection.
pub struct Driver<F>(Box<dyn Run<F>>);

impl<F> Driver<F> {
    /// Starts reading `hosts` at once.
    pub(crate) fn start<B: FrameBuilder<Frame = F>>(
        builder: B,
        hosts: Vec<(Arc<str>, B::Sampler)>,
        interval: Duration,
        first_frame: FirstFrame,
    ) -> Self {
        let mut run = Running {
            scheduler: PollScheduler::new(interval, first_frame),
            builder,
        };
        run.add_hosts(hosts);
        Self(Box::new(run))
    }

    /// Waits for the next response or frame. Safe to cancel.
    pub async fn next(&mut self) -> DriverUpdate<F> {
        self.0.next().await
    }

    /// Waits for the next frame. Safe to cancel.
    pub async fn next_frame(&mut self) -> F {
        loop {
            if let DriverUpdate::Frame(frame) = self.next().await {
                return *frame;
            }
        }
    }

    /// The hosts whose last read failed, with the error.
    pub fn errors(&self) -> impl Iterator<Item = (&Arc<str>, &HostError)> {
        let hosts = self.0.hosts().iter();
        hosts.filter_map(|(name, health)| Some((name, health.error()?)))
    }

    /// What a screen shows before the first frame.
    pub fn progress(&self) -> String {
        let hosts = self.0.hosts().iter();
        let (total, kind) = (hosts.len(), self.0.kind().plural());
        let responding = hosts.filter(|(_, health)| health.is_responding()).count();
        let count = format!("Reading the baseline: {responding} of {total} {kind} have responded");
        let errors = self
            .errors()
            .map(|(host, error)| (&**host, error.to_string()));
        [vec![count], by_reason(errors)].concat().join("\n")
    }
}

/// Hides the types of the sources, so that servers and clients both give a `Driver<Frame>`.
trait Run<F>: Send {
    fn next(&mut self) -> Pin<Box<dyn Future<Output = DriverUpdate<F>> + Send + '_>>;

    fn hosts(&self) -> &HostTable;

    fn kind(&self) -> HostKind;
}

struct Running<B: FrameBuilder> {
    scheduler: PollScheduler<B::Sampler>,
    builder: B,
}

impl<B: FrameBuilder> Running<B> {
    fn add_hosts(&mut self, hosts: Vec<(Arc<str>, B::Sampler)>) {
        for (name, sampler) in hosts {
            self.builder.hosts_mut().entry(&name);
            self.scheduler.add(name, sampler);
        }
    }

    /// `None` for a report that is no response.
    fn take(&mut self, host: &Arc<str>, report: HostReport<B::Sample>) -> Option<Vec<Arc<str>>> {
        let health = self.builder.hosts_mut().entry(host);
        health.blocked_by = None;
        match report {
            HostReport::Sample(sample) => {
                Some(self.builder.add(host, sample, self.scheduler.now_s()))
            }
            HostReport::Failed(error) => {
                health.failed(error);
                Some(Vec::new())
            }
            HostReport::Source(report) => {
                health.set_conditions(report);
                None
            }
        }
    }

    fn frame(&mut self) -> B::Frame {
        for (host, waited) in self.scheduler.outstanding() {
            (self.builder.hosts_mut().entry(host)).waiting(waited.as_secs_f64());
        }
        self.builder.frame(self.scheduler.now_s(), Timestamp::now())
    }
}

impl<B: FrameBuilder> Run<B::Frame> for Running<B> {
    fn next(&mut self) -> Pin<Box<dyn Future<Output = DriverUpdate<B::Frame>> + Send + '_>> {
        Box::pin(async move {
            loop {
                tokio::select! {
                    hosts = self.builder.new_hosts() => self.add_hosts(hosts),
                    step = self.scheduler.next() => match step {
                        SchedulerStep::Frame => return DriverUpdate::Frame(Box::new(self.frame())),
                        SchedulerStep::Report { host, report } => {
                            if let Some(nids) = self.take(&host, report) {
                                return DriverUpdate::Response(nids);
                            }
                        }
                    },
                }
            }
        })
    }

    fn hosts(&self) -> &HostTable {
        self.builder.hosts()
    }

    fn kind(&self) -> HostKind {
        B::KIND
    }
}
