//! One run: every node is visited and judged, and then one client of each file system.
//!
//! Only a fixed number of nodes are in work at once. A node's answers are dropped as soon as it is
//! judged, and its findings are folded into those of the others.

use std::collections::BTreeSet;
use std::sync::Arc;

use lltop_model::check::{Checkup, Status};
use lltop_transport::Connector;
use tokio::sync::Semaphore;
use tokio::task::JoinSet;
use tokio::time::{Instant, timeout_at};

use crate::Plan;
use crate::checks::{JUDGED_FIRST, Judge};
use crate::evidence::{Evidence, IDENTITY, LUSTRE_CLOCK, Probe, Role, Timing, Unread, Visit};
use crate::file_system::{FileSystems, SERVED};
use crate::findings::Findings;
use crate::fold::Folder;

/// Each holds a connection, and its answers until they are judged.
pub const MAX_NODES_AT_ONCE: usize = 256;
/// How many of those may hold a kernel log.
const MAX_LOGS_AT_ONCE: usize = 48;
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
    /// Its critical findings about targets, and all of them.
    target_findings: (usize, usize),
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
    let log_slots = Arc::new(Semaphore::new(MAX_LOGS_AT_ONCE));
    let mut tasks = JoinSet::new();
    for (position, node) in nodes.iter().enumerate() {
        let (connector, plan, slots) = (connector.clone(), plan.clone(), slots.clone());
        let (node, timing) = (node.clone(), timing(start + share));
        let log_slots = log_slots.clone();
        tasks.spawn(async move {
            let _slot = slots.acquire().await;
            // Boxed, so that a node that waits for its turn takes little room.
            let visited = Box::pin(visit_node(&connector, node, &plan, timing, &log_slots));
            (position, visited.await)
        });
    }
    let mut folder = Folder::default();
    let visited = in_order(tasks, |node: &mut Visited| {
        std::mem::take(&mut node.judged)
            .into_iter()
            .for_each(|findings| folder.add(findings));
        on_progress();
    })
    .await;

    let mut tasks = JoinSet::new();
    for (position, client) in choose_clients(&visited)
        .into_iter()
        .enumerate()
        .filter(|_| asks_clients)
    {
        let (connector, plan) = (connector.clone(), plan.clone());
        let (host, timing) = (client.node.host.clone(), timing(start + plan.deadline));
        let mut evidence = Evidence::of(&client.node.name, &plan);
        evidence.role = client.role.clone();
        tasks.spawn(async move {
            let mut visit = Visit::open(&connector, &host, timing, &mut evidence).await;
            visit
                .gather(&mut evidence, |_| plan.file_system_probes())
                .await;
            (position, evidence)
        });
    }
    let clients = in_order(tasks, |_| ()).await;

    let judged = judge_file_systems(&visited, &clients, &plan);
    judged.into_iter().for_each(|findings| folder.add(findings));
    folder.checkup(nodes.len(), &plan.thresholds.accept)
}

async fn visit_node(
    connector: &Connector,
    node: Node,
    plan: &Plan,
    timing: Timing,
    log_slots: &Semaphore,
) -> Visited {
    let mut evidence = Evidence::of(&node.name, plan);
    let mut visit = Visit::open(connector, &node.host, timing, &mut evidence).await;
    let mut judged = Vec::new();
    if let Some(check) = plan.checks().find(|check| check.name == JUDGED_FIRST)
        && let Some(judge) = check.judge_node
    {
        let _slot = timeout_at(timing.end, log_slots.acquire()).await;
        visit
            .gather(&mut evidence, |_| check.node_probes.to_vec())
            .await;
        judged.push(apply(check.name, check.node_probes, judge, &evidence, plan));
        check
            .node_probes
            .iter()
            .for_each(|probe| evidence.forget(probe));
    }
    visit
        .gather(&mut evidence, |so_far| plan.node_probes(so_far))
        .await;
    judge_node(node, evidence, judged, plan)
}

async fn in_order<T: 'static>(
    mut tasks: JoinSet<(usize, T)>,
    mut on_each: impl FnMut(&mut T),
) -> Vec<T> {
    let mut results = Vec::new();
    while let Some(result) = tasks.join_next().await {
        // A node must never drop out in silence, and no task is ever cancelled.
        let mut result =
            result.unwrap_or_else(|error| std::panic::resume_unwind(error.into_panic()));
        on_each(&mut result.1);
        results.push(result);
    }
    results.sort_by_key(|&(position, _)| position);
    results.into_iter().map(|(_, result)| result).collect()
}

fn apply(
    check: &'static str,
    probes: &[Probe],
    judge: Judge,
    evidence: &Evidence,
    plan: &Plan,
) -> Findings {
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
    // What lockdown hid must not pass for healthy. The role and the clock have other sources.
    let mut needed =
        (probes.iter()).filter(|probe| ![IDENTITY.name, LUSTRE_CLOCK.name].contains(&probe.name));
    let lockdown = Unread::lockdown();
    if needed.any(|probe| evidence.answer(probe).is_some_and(|it| it.met_lockdown))
        && !findings.list.iter().any(|it| it.message == lockdown.cause)
    {
        findings.unknown(&lockdown);
    }
    findings
}

fn judge_node(node: Node, evidence: Evidence, mut judged: Vec<Findings>, plan: &Plan) -> Visited {
    let checks = plan
        .checks_for(&evidence)
        .filter(|check| check.name != JUDGED_FIRST);
    judged.extend(checks.filter_map(|check| {
        // A node that gives no answer may be the only client of a file system.
        let judge = check
            .judge_node
            .or(evidence.unreachable.as_ref().map(|_| NOTHING))?;
        Some(apply(check.name, check.node_probes, judge, &evidence, plan))
    }));
    let findings = judged.iter().flat_map(|findings| &findings.list);
    // Notes count too: a client sees nothing of a target that it has deactivated.
    let about_targets = findings.filter(|finding| ["imports", "hang"].contains(&finding.check));
    let critical = about_targets
        .clone()
        .filter(|finding| finding.status == Status::Critical);
    Visited {
        target_findings: (critical.count(), about_targets.count()),
        judged,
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
    candidates.sort_by_key(|node| node.target_findings);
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
                    .map(|client| apply(check.name, &[], judge, client, plan)),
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
