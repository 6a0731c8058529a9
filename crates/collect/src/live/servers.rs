//! Live frames of load from servers.

use std::collections::BTreeMap;
use std::sync::Arc;

use jiff::Timestamp;
use lltop_model::frame::Frame;
use lltop_model::log_event::{LogEvent, LogEvents};
use lltop_model::status::State;
use lltop_model::target::Target;

use super::options::LoadOptions;
use super::sampler::ServerSampler;
use super::topology::{Rediscovery, hosts_of};
use crate::assemble::ServerAssembler;
use crate::discover::{FileSystem, Topology};
use crate::driver::hosts::HostTable;
use crate::driver::periodic::{Driver, FrameBuilder};
use crate::driver::plan::CommandPlan;
use crate::driver::remedy::HostKind;
use crate::driver::scheduler::FirstFrame;
use crate::nid_map::NidMap;
use crate::sources::sample::ServerSample;
use crate::sources::{health, jobs, list};
use crate::usage::Gatherer;

/// How long a screen shows a notice that other views print once.
const SCREEN_NOTICE_S: f64 = 60.0;

/// Starts reading the named servers.
pub fn servers(hosts: &[String], options: LoadOptions) -> Driver<Frame> {
    let mut builder = ServerFrames::new(options);
    let samplers = hosts
        .iter()
        .filter_map(|host| builder.add_server(host, false));
    let samplers = samplers.collect();
    builder.start(samplers)
}

/// Starts reading one file system, and follows its targets from server to server.
pub fn mount(
    fs: FileSystem,
    topology: &Topology,
    nid_map: NidMap,
    mut options: LoadOptions,
) -> Driver<Frame> {
    options.selection.fs = Some(fs.name.clone());
    let mut builder = ServerFrames::new(options);
    builder.rediscovery = Some(Rediscovery::start(fs, nid_map, builder.options.interval));
    let samplers = builder.follow(topology);
    builder.start(samplers)
}

struct ServerFrames {
    options: LoadOptions,
    plan: Arc<CommandPlan>,
    assembler: ServerAssembler,
    health_checks: BTreeMap<Arc<str>, HealthCheck>,
    /// The events since the last frame.
    log: LogEvents,
    usage: Gatherer,
    rediscovery: Option<Rediscovery>,
}

/// The last result of a server's `health_check`.
struct HealthCheck {
    is_healthy: bool,
    /// The time at which the next result is overdue.
    valid_until_s: f64,
}

type NamedSampler = (Arc<str>, ServerSampler);

impl ServerFrames {
    fn new(options: LoadOptions) -> Self {
        Self {
            assembler: ServerAssembler::new(Some(options.interval.as_secs_f64())),
            plan: Arc::new(list::server_plan(options.reduce)),
            options,
            health_checks: BTreeMap::new(),
            log: LogEvents::default(),
            usage: Gatherer::default(),
            rediscovery: None,
        }
    }

    fn start(self, samplers: Vec<NamedSampler>) -> Driver<Frame> {
        let (interval, first_frame) = (self.options.interval, self.options.first_frame);
        Driver::start(self, samplers, interval, first_frame)
    }

    /// Returns a sampler if the server is new.
    fn add_server(&mut self, host: &str, is_standby: bool) -> Option<NamedSampler> {
        let (name, is_new) = (Arc::from(host), self.hosts().get(host).is_none());
        self.assembler.add_server(&name, is_standby);
        is_new.then(|| {
            (
                name.clone(),
                ServerSampler::new(&name, &self.options, &self.plan),
            )
        })
    }

    fn follow(&mut self, topology: &Topology) -> Vec<NamedSampler> {
        // A server that discovery no longer names is still read, and matters only if it serves.
        for name in Vec::from_iter(self.hosts().iter().map(|(name, _)| name.clone())) {
            self.assembler.add_server(&name, true);
        }
        let selection = &self.options.selection;
        let expected = topology.expected_targets();
        let expected = expected.map(|target| Target::new(target.name.as_str()));
        (self.assembler).expect(expected.filter(|target| selection.keeps(target)));
        let hosts = hosts_of(topology, selection).into_iter();
        let samplers = hosts.filter_map(|(host, is_standby)| self.add_server(&host, is_standby));
        samplers.collect()
    }

    /// "Healthy" holds only while the checks succeed. "Not healthy" holds until the server says
    /// otherwise.
    fn is_healthy(&self, server: &str, now_s: f64) -> Option<bool> {
        let check = self.health_checks.get(server)?;
        let has_failed = self.hosts().get(server)?.has_condition(health::NAME);
        let is_current = now_s <= check.valid_until_s && !has_failed;
        (is_current || !check.is_healthy).then_some(check.is_healthy)
    }
}

impl FrameBuilder for ServerFrames {
    const KIND: HostKind = HostKind::Server;
    type Sample = ServerSample;
    type Sampler = ServerSampler;
    type Frame = Frame;

    fn hosts(&self) -> &HostTable {
        &self.assembler.hosts
    }

    fn hosts_mut(&mut self) -> &mut HostTable {
        &mut self.assembler.hosts
    }

    fn add(&mut self, host: &Arc<str>, sample: ServerSample, now_s: f64) -> Vec<Arc<str>> {
        match sample {
            ServerSample::Exports(sample, new_nids) => {
                self.assembler.add_exports(host, *sample, now_s);
                return new_nids;
            }
            ServerSample::JobsStarted => self.hosts_mut().entry(host).blocked_by = Some(jobs::NAME),
            ServerSample::Jobs(sample) => self.assembler.add_jobs(host, sample, now_s),
            ServerSample::Health { is_healthy, period } => {
                let slack = (self.options.interval * 2).max(health::SLOW);
                let throttle_s = self.hosts_mut().entry(host).period_s();
                let check = HealthCheck {
                    is_healthy,
                    valid_until_s: now_s + throttle_s + (period + slack).as_secs_f64(),
                };
                self.health_checks.insert(host.clone(), check);
            }
            ServerSample::Usage(readings) => self.usage.add(readings, now_s),
            ServerSample::LogEvents(events) => {
                // A machine that was named twice has one log.
                if !self.assembler.is_alias(host) {
                    let selection = &self.options.selection;
                    let is_selected =
                        |it: &LogEvent| it.target().is_none_or(|it| selection.keeps(it));
                    self.log.extend(events.into_iter().filter(is_selected));
                }
            }
        }
        Vec::new()
    }

    fn frame(&mut self, now_s: f64, time: Timestamp) -> Frame {
        let mut frame = self.assembler.frame(now_s, Some(time));
        for server in frame
            .hosts
            .iter_mut()
            .filter(|it| it.state != State::Missing)
        {
            server.healthy = server.healthy.or(self.is_healthy(&server.name, now_s));
        }
        let notice_s = match self.options.first_frame {
            FirstFrame::Early => SCREEN_NOTICE_S,
            FirstFrame::Complete => 0.0,
        };
        frame.sources = self.hosts_mut().source_statuses(now_s, notice_s);
        frame.log = std::mem::take(&mut self.log);
        if let Some(interval) = self.options.usage_interval {
            frame.usage = self.usage.take(&frame, interval, now_s);
        }
        frame
    }

    async fn new_hosts(&mut self) -> Vec<NamedSampler> {
        if let Some(rediscovery) = &mut self.rediscovery
            && let Some(topology) = rediscovery.next().await
        {
            return self.follow(&topology);
        }
        std::future::pending().await
    }
}
