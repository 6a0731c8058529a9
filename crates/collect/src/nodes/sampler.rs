//! Asks every node on one tick, and gives frames.

use std::time::{Duration, Instant};

use jiff::Timestamp;
use lltop_model::node::{NodeFrame, Sample, Source};
use lltop_transport::{Connector, Script, Session};

use super::reader::NodeReader;
use super::roster::Roster;
use crate::pace::{Outcome, Pace, Sampler, Start, Step};

/// An answer is kept in memory. That of 30,000 processes has 15 MiB.
const MAX_ANSWER_BYTES: u64 = 64 << 20;

pub struct Plan {
    pub hosts: Vec<String>,
    pub sources: Vec<Source>,
    pub interval: Duration,
    pub timeout: Duration,
}

/// Needs a runtime. Dropping it ends every session.
pub struct NodeFeed {
    pace: Pace<NodeSampler>,
    roster: Roster,
}

impl NodeFeed {
    pub fn start(connector: &Connector, plan: &Plan, start: Start) -> Self {
        let connector = connector.with_answer_limit(MAX_ANSWER_BYTES);
        let mut pace = Pace::new(plan.interval, start);
        for (index, host) in plan.hosts.iter().enumerate() {
            let reader = NodeReader::new(&plan.sources);
            let sampler = NodeSampler {
                index,
                session: connector.session(host),
                fixed_script: (!connector.options().persist).then(|| reader.script()),
                reader,
                timeout: plan.timeout,
                origin: Instant::now(),
            };
            pace.add(host.as_str().into(), sampler);
        }
        let roster = Roster::new(&plan.hosts, &plan.sources, plan.interval.as_secs_f64());
        Self { pace, roster }
    }

    /// Safe to cancel.
    pub async fn next(&mut self) -> NodeFrame {
        while let Step::Report {
            report: (index, outcome),
            ..
        } = self.pace.next().await
        {
            self.roster.note(index, outcome, self.pace.now_s());
        }
        self.roster.frame(Timestamp::now(), self.pace.now_s())
    }
}

struct NodeSampler {
    index: usize,
    session: Session,
    reader: NodeReader,
    /// Where the command must never change, as for a key that allows only one.
    fixed_script: Option<Script>,
    timeout: Duration,
    origin: Instant,
}

impl NodeSampler {
    async fn read(&mut self) -> Result<Sample, String> {
        let script = self
            .fixed_script
            .clone()
            .unwrap_or_else(|| self.reader.script());
        let mut output = Vec::new();
        let reply = self.session.ask(&script, self.timeout, &mut output).await;
        // Without its name, one fault reads alike on all nodes, and they fold into one line.
        let reply = reply.map_err(|fault| without_host(&fault.to_string(), self.session.host()))?;
        let sample = self
            .reader
            .take(&output, self.origin.elapsed().as_secs_f64());
        sample.ok_or_else(|| format!("cannot read /proc/uptime: {}", reply.complaint()))
    }
}

impl Sampler for NodeSampler {
    type Report = (usize, Result<Sample, String>);

    async fn sample(&mut self, report: &(dyn Fn(Self::Report) + Sync)) -> Outcome {
        let read = self.read().await;
        let outcome = match &read {
            Ok(sample) if sample.span_s.is_some() => Outcome::Rates {
                rest: Duration::ZERO,
            },
            Ok(_) => Outcome::Baseline,
            Err(_) => {
                self.reader.forget();
                Outcome::Failed
            }
        };
        report((self.index, read));
        outcome
    }
}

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
    use super::without_host;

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
}
