//! One run: every node is visited and judged, and then one client of each file system.
//!
//! A node's answers are dropped as soon as it is judged, so memory follows the findings and not
//! the number of nodes times the number of targets.

use std::collections::BTreeSet;
use std::sync::Arc;

use lltop_model::check::{Checkup, Status};
use lltop_transport::Connector;
use tokio::sync::Semaphore;
use tokio::task::JoinSet;
use tokio::time::Instant;

use crate::checks::Judge;
use crate::evidence::{Evidence, Role, Timing, Unread, visit};
use crate::file_system::{FileSystems, SERVED};
use crate::findings::Findings;
use crate::{Plan, fold};

/// Each holds a connection, and its answers until they are judged.
pub const MAX_NODES_AT_ONCE: usize = 256;
/// The most that one probe may print.
const MAX_ANSWER_BYTES: u64 = 64 << 20;
const NOTHING: Judge = |_, _, _| Ok(());

#[derive(Debug, Clone)]
pub struct Node {
    /// What findings call it.
    pub name: String,
    /// What the transport calls it.
    pub host: String,
}

struct Visited {
    node: Node,
    role: Role,
    unreachable: Option<Unread>,
    judged: Vec<Findings>,
    served: FileSystems,
    /// Why `served` is empty, if it is.
    no_sizes: Unread,
}

/// `on_progress` is called once for each node that is done.
pub async fn run(
    connector: &Connector,
    nodes: &[Node],
    plan: &Plan,
    on_progress: impl Fn(),
) -> Checkup {
    let connector = connector.with_answer_limit(MAX_ANSWER_BYTES);
    let plan = Arc::new(plan.clone());
    let start = Instant::now();
    let timing = |end| Timing {
        probe: plan.timeout,
        wait: plan.wait,
        end,
    };
    let asks_clients = !plan.file_system_probes().is_empty();
    // Nodes that hang must not use up the time of the file systems.
    let share = if asks_clients {
        plan.deadline * 3 / 5
    } else {
        plan.deadline
    };

    let slots = Arc::new(Semaphore::new(MAX_NODES_AT_ONCE));
    let mut tasks = JoinSet::new();
    for (position, node) in nodes.iter().enumerate() {
        let (connector, plan, slots) = (connector.clone(), plan.clone(), slots.clone());
        let (node, timing) = (node.clone(), timing(start + share));
        tasks.spawn(async move {
            let _slot = slots.acquire().await;
            let evidence = visit(
                &connector,
                &node.host,
                Evidence::of(&node.name, &plan),
                timing,
                |so_far| plan.node_probes(so_far),
            )
            .await;
            (position, judge_node(node, evidence, &plan))
        });
    }
    let visited = in_order(tasks, on_progress).await;

    let mut tasks = JoinSet::new();
    for (position, client) in choose_clients(&visited)
        .into_iter()
        .enumerate()
        .filter(|_| asks_clients)
    {
        let (connector, plan) = (connector.clone(), plan.clone());
        let (host, timing) = (client.node.host.clone(), timing(start + plan.deadline));
        let mut blank = Evidence::of(&client.node.name, &plan);
        blank.role = client.role.clone();
        tasks.spawn(async move {
            (
                position,
                visit(&connector, &host, blank, timing, |_| {
                    plan.file_system_probes()
                })
                .await,
            )
        });
    }
    let clients = in_order(tasks, || ()).await;

    let mut judged = judge_file_systems(&visited, &clients, &plan);
    judged.extend(visited.into_iter().flat_map(|node| node.judged));
    fold::checkup(judged, nodes.len(), &plan.thresholds.accept)
}

async fn in_order<T: 'static>(mut tasks: JoinSet<(usize, T)>, on_each: impl Fn()) -> Vec<T> {
    let mut results = Vec::new();
    while let Some(result) = tasks.join_next().await {
        // A node must never drop out in silence, and no task is ever cancelled.
        results.push(result.unwrap_or_else(|error| std::panic::resume_unwind(error.into_panic())));
        on_each();
    }
    results.sort_by_key(|&(position, _)| position);
    results.into_iter().map(|(_, result)| result).collect()
}

fn apply(check: &'static str, judge: Judge, evidence: &Evidence, plan: &Plan) -> Findings {
    let mut findings = Findings::new(check, &evidence.node);
    findings.is_server = evidence.role.is_server();
    findings.insists = evidence.insists;
    let outcome = match &evidence.unreachable {
        Some(unread) => Err(unread.clone()),
        None => judge(evidence, &plan.thresholds, &mut findings),
    };
    if let Err(unread) = outcome {
        findings.unknown(&unread);
    }
    findings
}

fn judge_node(node: Node, evidence: Evidence, plan: &Plan) -> Visited {
    let judged = plan.checks_for(&evidence).filter_map(|check| {
        // A node that gives no answer may be the only client of a file system.
        let judge = check
            .judge_node
            .or(evidence.unreachable.as_ref().map(|_| NOTHING))?;
        Some(apply(check.name, judge, &evidence, plan))
    });
    Visited {
        judged: judged.collect(),
        served: FileSystems::served_by(&evidence),
        no_sizes: evidence
            .params(&SERVED)
            .err()
            .unwrap_or_else(|| Unread::garbled(&SERVED)),
        node,
        role: evidence.role,
        unreachable: evidence.unreachable,
    }
}

/// Enough clients to cover every file system, the healthiest first. If no node is known to be a
/// client or a server, the first that answers is tried.
fn choose_clients(visited: &[Visited]) -> Vec<&Visited> {
    let mut candidates = Vec::from_iter(visited.iter().filter(|node| node.unreachable.is_none()));
    candidates.sort_by_cached_key(|node| {
        let findings = node.judged.iter().flat_map(|findings| &findings.list);
        let about_targets = findings.filter(|finding| ["imports", "hang"].contains(&finding.check));
        // Notes count too: a client sees nothing of a target that it has deactivated.
        about_targets.fold((0, 0), |(critical, all), finding| {
            (
                critical + usize::from(finding.status == Status::Critical),
                all + 1,
            )
        })
    });
    if !candidates
        .iter()
        .any(|node| node.role.is_known() || !node.served.is_empty())
    {
        candidates.truncate(1);
        return candidates;
    }
    let mut covered = BTreeSet::new();
    candidates.retain(|node| {
        let before = covered.len();
        covered.extend(&node.role.mounted);
        covered.len() > before
    });
    candidates
}

fn judge_file_systems(visited: &[Visited], clients: &[Evidence], plan: &Plan) -> Vec<Findings> {
    let mut judged = Vec::new();
    for check in plan.checks() {
        if let Some(judge) = check.judge_client {
            judged.extend(
                clients
                    .iter()
                    .map(|client| apply(check.name, judge, client, plan)),
            );
        }
        let Some((unit, judge)) = check.judge_file_system else {
            continue;
        };
        let mut all = FileSystems::default();
        let mut findings = Findings::new(check.name, "");
        findings.insists = !plan.only.is_empty();
        for client in clients {
            findings.node.clone_from(&client.node);
            match FileSystems::seen_by(client, unit) {
                Ok(seen) => all.merge(&seen),
                Err(unread) => _ = findings.unknown(&unread),
            }
        }
        for node in visited {
            all.merge(&node.served);
        }
        for (name, file_system) in all.iter() {
            judge(name, file_system, &plan.thresholds, &mut findings);
        }
        for node in visited
            .iter()
            .filter(|node| hides_targets(node, clients, &all))
        {
            findings.node.clone_from(&node.node.name);
            findings.unknown(&node.no_sizes);
        }
        judged.push(findings);
    }
    judged
}

/// Whether a node may have targets, or a file system, that no other answer covers.
fn hides_targets(node: &Visited, clients: &[Evidence], seen: &FileSystems) -> bool {
    let is_covered = match node.role.is_known() {
        true => !clients.is_empty() || (!node.role.has_targets() && !seen.is_empty()),
        false => clients.iter().any(|client| !client.role.is_known()),
    };
    node.unreachable.is_none() && node.served.is_empty() && !is_covered
}
