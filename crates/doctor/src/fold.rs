//! From the judgements of every node to one checkup: like findings fold into a line, and nodes
//! whose settings differ from the rest are named.

use std::cmp::Reverse;
use std::collections::BTreeMap;

use lltop_model::check::{Check, Checkup, Status};
use lltop_model::hostlist;
use lltop_model::text::natural_order;
use wildmatch::WildMatch;

use crate::findings::{Finding, Findings, Setting};

pub fn checkup(judged: Vec<Findings>, node_count: usize, accept: &[String]) -> Checkup {
    let ran = Vec::from_iter(crate::names().filter(|name| {
        let mut own = judged.iter().filter(|findings| findings.check == *name);
        own.any(|findings| {
            findings.applies
                || findings
                    .list
                    .iter()
                    .any(|finding| finding.status != Status::Ok)
        })
    }));
    let differences = differences(&judged);
    let (mut findings, mut measurements) = (differences, Vec::new());
    for judgement in judged {
        findings.extend(judgement.list);
        measurements.extend(judgement.measurements);
    }
    measurements.sort_by(|a, b| (a.metric.name, &a.labels).cmp(&(b.metric.name, &b.labels)));
    measurements.dedup_by(|a, b| a.metric == b.metric && a.labels == b.labels);

    let mut checks = fold(&findings);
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
    Checkup {
        time: jiff::Timestamp::now(),
        node_count,
        statuses: ran.into_iter().map(worst).collect(),
        checks,
        measurements,
    }
}

fn fold(findings: &[Finding]) -> Vec<Check> {
    let mut groups: BTreeMap<_, Vec<&Finding>> = BTreeMap::new();
    for finding in findings {
        let Finding {
            check,
            status,
            subject,
            message,
            advice,
            ..
        } = finding;
        groups
            .entry((*check, *status, subject, message, advice))
            .or_default()
            .push(finding);
    }
    let fold_group = |group: &Vec<&Finding>| {
        let first = group
            .iter()
            .min_by(|a, b| natural_order(&a.node, &b.node))?;
        let all_agree = group.iter().all(|other| other.detail == first.detail);
        let message = match &first.detail {
            None => first.message.clone(),
            Some(detail) if all_agree => format!("{} ({detail})", first.message),
            Some(detail) => format!("{} (on {}: {detail})", first.message, first.node),
        };
        Some(Check {
            name: first.check,
            status: first.status,
            nodes: hostlist::fold(group.iter().map(|finding| &finding.node)),
            subject: first.subject.clone(),
            message,
            advice: first.advice.clone(),
        })
    };
    groups.values().filter_map(fold_group).collect()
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

/// Clients are held against clients, and servers against servers.
fn differences(judged: &[Findings]) -> Vec<Finding> {
    let mut settings: BTreeMap<_, BTreeMap<&str, Vec<&Setting>>> = BTreeMap::new();
    for judgement in judged {
        for setting in &judgement.settings {
            let key = (
                judgement.is_server,
                setting.check,
                &setting.subject,
                &setting.scope,
            );
            settings
                .entry(key)
                .or_default()
                .entry(&setting.value)
                .or_default()
                .push(setting);
        }
    }
    let mut findings = Vec::new();
    for ((_, check, subject, scope), values) in settings {
        let Some((usual, majority)) = values.iter().max_by_key(|(_, nodes)| nodes.len()) else {
            continue;
        };
        let odd: Vec<_> = values
            .values()
            .flatten()
            .filter(|odd| odd.value != *usual)
            .collect();
        if odd.is_empty() {
            continue;
        }
        let majority = hostlist::fold(majority.iter().map(|setting| &setting.node));
        let scope = scope
            .as_ref()
            .map(|fs| format!(" for {fs}"))
            .unwrap_or_default();
        findings.extend(odd.iter().map(|odd| {
            Finding {
                check,
                status: Status::Warning,
                node: odd.node.clone(),
                subject: Some(subject.clone()),
                message: format!("is {}{scope}, but {usual} on {majority}", odd.value),
                detail: None,
                advice:
                    "bring these nodes in line or, if the difference is meant, add CHECK:SUBJECT \
                     to `accept` under [doctor] in the configuration"
                        .to_owned(),
            }
        }));
    }
    findings
}
