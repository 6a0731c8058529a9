//! Live frames of the nodes' system values.

use std::sync::Arc;
use std::time::Duration;

use foldhash::HashMap;
use jiff::Timestamp;
use lltop_model::node::{self, Node, NodeFrame, Sample};
use lltop_model::status::State;
use lltop_transport::Connector;

use crate::driver::error::HostError;
use crate::driver::hosts::{HostData, HostTable, ResponseTiming};
use crate::driver::periodic::{Driver, FrameBuilder};
use crate::driver::plan::CommandPlan;
use crate::driver::remedy::HostKind;
use crate::driver::sampler::SingleSource;
use crate::driver::scheduler::FirstFrame;
use crate::driver::shell::HostShell;
use crate::sources::node::NodeSource;

/// What is read from which nodes.
pub struct NodeOptions {
    /// The nodes, in the order in which frames list them.
    pub hosts: Vec<String>,
    /// The groups of values to read.
    pub sources: Vec<node::Subsystem>,
    /// The time between frames.
    pub interval: Duration,
    /// The longest silence of a node.
    pub timeout: Duration,
}

/// Starts reading the nodes.
pub fn nodes(
    connector: &Connector,
    options: &NodeOptions,
    first_frame: FirstFrame,
) -> Driver<NodeFrame> {
    let source = || NodeSource::new(&options.sources, options.timeout);
    let plan = Arc::new(CommandPlan::new(HostKind::Node, Vec::new()));
    let samplers = options.hosts.iter().map(|host| {
        let shell = HostShell::new(connector, host, plan.clone());
        (host.as_str().into(), SingleSource::new(source(), shell))
    });
    let builder = NodeFrames::new(&options.sources, options.interval.as_secs_f64());
    Driver::start(builder, samplers.collect(), options.interval, first_frame)
}

struct NodeFrames {
    sources: Vec<node::Subsystem>,
    interval_s: f64,
    hosts: HostTable,
    samples: HashMap<Arc<str>, Arc<Sample>>,
}

impl NodeFrames {
    fn new(sources: &[node::Subsystem], interval_s: f64) -> Self {
        Self {
            sources: sources.to_vec(),
            interval_s,
            hosts: HostTable::new(Some(interval_s)),
            samples: HashMap::default(),
        }
    }
}

impl FrameBuilder for NodeFrames {
    const KIND: HostKind = HostKind::Node;
    type Sample = Sample;
    type Sampler = SingleSource<NodeSource>;
    type Frame = NodeFrame;

    fn hosts(&self) -> &HostTable {
        &self.hosts
    }

    fn hosts_mut(&mut self) -> &mut HostTable {
        &mut self.hosts
    }

    fn add(&mut self, host: &Arc<str>, sample: Sample, now_s: f64) -> Vec<Arc<str>> {
        let timing = ResponseTiming {
            span_s: sample.span_s.unwrap_or(0.0),
            ..ResponseTiming::default()
        };
        self.hosts.responded(host, timing, now_s);
        self.samples.insert(host.clone(), Arc::new(sample));
        Vec::new()
    }

    fn frame(&mut self, now_s: f64, time: Timestamp) -> NodeFrame {
        let nodes = self.hosts.iter().map(|(name, health)| {
            // A first sample has values that need no rate, but it must not hide a later error.
            let is_first = self.samples.get(name).is_some_and(|it| it.span_s.is_none());
            let data = match is_first && health.error().is_some() {
                true => HostData::BaselineOnly,
                false => HostData::Values,
            };
            let status = health.status(name, data, now_s);
            if status.state == State::Missing {
                self.samples.remove(name);
            }
            let fault = health.error().and_then(HostError::fault);
            Node {
                name: name.clone(),
                state: status.state,
                error: status.error.map(|error| match fault {
                    Some(_) => without_host(&error, name),
                    None => error,
                }),
                sample: self.samples.get(name).cloned(),
            }
        });
        let nodes = nodes.collect();
        self.hosts.end_frame();
        NodeFrame {
            time,
            interval_s: self.interval_s,
            sources: self.sources.clone(),
            nodes,
            problem: None,
        }
    }
}

/// Without the node's name, one error reads the same on all nodes, and they fold into one line.
fn without_host(fault: &str, destination: &str) -> String {
    let host = destination.rsplit('@').next().unwrap_or(destination);
    let words = fault
        .split(' ')
        .map(|word| match word.trim_end_matches(':').rsplit('@').next() {
            Some(name) if name == host => word.replace(host, "NODE"),
            _ => word.to_owned(),
        });
    Vec::from_iter(words).join(" ")
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_whole_host_names_are_taken_out_of_a_fault() {
        let refused = without_host(
            "ssh: connect to host c port 22: Connection refused",
            "root@c",
        );
        assert_eq!(
            refused,
            "ssh: connect to host NODE port 22: Connection refused"
        );
        assert_eq!(
            without_host("root@c1: Permission denied", "c1"),
            "root@NODE: Permission denied"
        );
    }

    #[test]
    fn a_silent_node_is_stale_for_three_intervals_and_then_missing() {
        let mut frames = NodeFrames::new(&[node::Subsystem::Cpu], 10.0);
        frames.add(&"c1".into(), Sample::default(), 0.0);
        let seen = [1.0, 11.0, 29.0, 31.0].map(|now_s| {
            let node = frames.frame(now_s, Timestamp::UNIX_EPOCH).nodes.remove(0);
            (
                node.state.name(),
                node.sample.is_some(),
                node.error.is_some(),
            )
        });
        let late = ("late", true, true);
        assert_eq!(
            seen,
            [("ok", true, false), late, late, ("missing", false, true)]
        );
    }
}
