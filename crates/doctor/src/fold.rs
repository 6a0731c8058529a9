//! From the judgements of every node to one checkup: like findings fold into a line, and nodes
//! whose settings differ from the rest are named.

use std::cmp::Reverse;
use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;

use lltop_model::check::{Check, Checkup, Measurement, Status};
use lltop_model::hostlist;
use lltop_model::text::natural_order;
use wildmatch::WildMatch;

use crate::findings::{Finding, Findings};

/// Takes each node's judgements as they come, and keeps little more than its name for each.
#[derive(Default)]
pub struct Folder {
    ran: BTreeSet<&'static str>,
    groups: BTreeMap<Statement, Group>,
    /// The nodes that have each value.
    settings: BTreeMap<SettingKey, BTreeMap<String, Vec<Arc<str>>>>,
    measurements: Vec<Measurement>,
}

/// Check, status, subject, message and advice.
type Statement = (&'static str, Status, Option<String>, String, String);
/// Whether it is of servers, then check, subject and scope.
type SettingKey = (bool, &'static str, String, Option<String>);

struct Group {
    nodes: Vec<Arc<str>>,
    /// The first node by name, and its detail.
    example: (Arc<str>, Option<String>),
    details_agree: bool,
}

impl Folder {
    pub fn add(&mut self, findings: Findings) {
        if findings.applies || findings.list.iter().any(|it| it.status != Status::Ok) {
            self.ran.insert(findings.check);
        }
        let usual = Arc::<str>::from(findings.node);
        let shared = |node: &str| {
            if *usual == *node {
                usual.clone()
            } else {
                node.into()
            }
        };
        for finding in findings.list {
            self.add_finding(shared(&finding.node), finding);
        }
        for setting in findings.settings {
            let key = (
                findings.is_server,
                setting.check,
                setting.subject,
                setting.scope,
            );
            let values = self.settings.entry(key).or_default();
            values
                .entry(setting.value)
                .or_default()
                .push(shared(&setting.node));
        }
        self.measurements.extend(findings.measurements);
    }

    fn add_finding(&mut self, node: Arc<str>, finding: Finding) {
        let key = (
            finding.check,
            finding.status,
            finding.subject,
            finding.message,
            finding.advice,
        );
        let group = self.groups.entry(key).or_insert_with(|| Group {
            nodes: Vec::new(),
            example: (node.clone(), finding.detail.clone()),
            details_agree: true,
        });
        group.details_agree &= group.example.1 == finding.detail;
        if natural_order(&node, &group.example.0).is_lt() {
            group.example = (node.clone(), finding.detail);
        }
        group.nodes.push(node);
    }

    pub fn checkup(mut self, node_count: usize, accept: &[String]) -> Checkup {
        let measurements = &mut self.measurements;
        measurements.sort_by(|a, b| (a.metric.name, &a.labels).cmp(&(b.metric.name, &b.labels)));
        measurements.dedup_by(|a, b| a.metric == b.metric && a.labels == b.labels);

        self.add_differences();
        let mut checks = Vec::from_iter(self.groups.into_iter().map(line));
        turn_into_notes(&mut checks, accept);
        checks.sort_by_cached_key(|check| {
            let position = crate::names().position(|name| name == check.name);
            (Reverse(check.status), position, check.advice.clone())
        });
        let worst = |name| {
            let statuses = checks
                .iter()
                .filter(|check| check.name == name)
                .map(|check| check.status);
            (name, statuses.max().unwrap_or(Status::Ok))
        };
        let ran = crate::names().filter(|name| self.ran.contains(name));
        Checkup {
            time: jiff::Timestamp::now(),
            node_count,
            statuses: ran.map(worst).collect(),
            checks,
            measurements: self.measurements,
        }
    }

    /// Clients are held against clients, and servers against servers.
    fn add_differences(&mut self) {
        for ((_, check, subject, scope), values) in std::mem::take(&mut self.settings) {
            let Some((usual, majority)) = values.iter().max_by_key(|(_, nodes)| nodes.len()) else {
                continue;
            };
            let majority = hostlist::fold(majority);
            let scope = scope.map(|fs| format!(" for {fs}")).unwrap_or_default();
            for (value, nodes) in values.iter().filter(|(value, _)| *value != usual) {
                for node in nodes {
                    let finding = Finding {
                        check,
                        status: Status::Warning,
                        node: node.to_string(),
                        subject: Some(subject.clone()),
                        message: format!("is {value}{scope}, but {usual} on {majority}"),
                        detail: None,
                        advice: "bring these nodes in line or, if the difference is meant, add \
                                 CHECK:SUBJECT to `accept` under [doctor] in the configuration"
                            .to_owned(),
                    };
                    self.add_finding(node.clone(), finding);
                }
            }
        }
    }
}

fn line(((name, status, subject, message, advice), group): (Statement, Group)) -> Check {
    let message = match group.example {
        (_, None) => message,
        (_, Some(detail)) if group.details_agree => format!("{message} ({detail})"),
        (node, Some(detail)) => format!("{message} (on {node}: {detail})"),
    };
    Check {
        name,
        status,
        nodes: hostlist::fold(&group.nodes),
        subject,
        message,
        advice,
    }
}

/// What could not be read is never accepted: it would turn into an ok.
fn turn_into_notes(checks: &mut [Check], accept: &[String]) {
    let patterns = Vec::from_iter(accept.iter().map(|pattern| WildMatch::new(pattern)));
    for check in checks
        .iter_mut()
        .filter(|check| check.status > Status::Unknown)
    {
        let name = format!("{}:{}", check.name, check.subject.as_deref().unwrap_or(""));
        if patterns.iter().any(|pattern| pattern.matches(&name)) {
            check.status = Status::Ok;
            check.message.push_str("; accepted in the configuration");
            check.advice.clear();
        }
    }
}
