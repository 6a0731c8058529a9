//! Clients that stand out from the others, in their own logs or in the servers'.

use std::cmp::Reverse;
use std::collections::{BTreeMap, BTreeSet};

use lltop_lustre::klog::Kind;

use super::nodes::Nodes;
use super::verdict::list;
use super::{Tally, Verdict, VerdictKind};

const CLIENT_LINES: u64 = 15;
/// How many times the next node's trouble a faulty client has.
const CLIENT_FACTOR: u64 = 5;
const EVICTIONS: u64 = 5;

/// Up to a tenth of the nodes, with far more trouble than all the others.
pub(super) fn faulty_clients(tally: &Tally) -> (Nodes, Vec<Verdict>) {
    let mut ranked = Vec::from_iter(tally.nodes.iter().enumerate());
    ranked.sort_by_key(|(_, node)| Reverse(node.trouble));
    let most = (ranked.len() / 10).max(1);
    let gap = ranked.windows(2).take(most).position(|pair| {
        pair[0].1.trouble >= CLIENT_LINES.max(pair[1].1.trouble.saturating_mul(CLIENT_FACTOR))
    });
    let (mut faulty, mut verdicts) = (Nodes::default(), Vec::new());
    let Some(gap) = gap else {
        return (faulty, verdicts);
    };
    let (worst, others) = ranked.split_at(gap + 1);
    let mut targets = BTreeMap::from_iter(worst.iter().map(|&(index, _)| (index, BTreeSet::new())));
    for key in tally.rows.keys().filter(|key| key.kind != Kind::Other) {
        if let Some(named) = key.node.and_then(|node| targets.get_mut(&(node as usize))) {
            named.extend(key.target);
        }
    }
    // Several nodes with trouble on the same few targets are a job at a hot spot.
    let shared = BTreeSet::from_iter(targets.values().flatten());
    let has_peer = others.iter().any(|(_, node)| !node.is_server);
    if worst.len() > 1 && shared.len() <= 2 || !has_peer {
        return (faulty, verdicts);
    }
    for &(index, node) in worst.iter().filter(|(_, node)| !node.is_server) {
        faulty.insert(index);
        verdicts.push(Verdict {
            kind: VerdictKind::ClientFault,
            subject: node.is_named.then(|| node.label.clone()),
            message: format!(
                "{} logged {} timeouts, failures and lost connections, with {}; the worst of the other {} logged {}.",
                node.label,
                node.trouble,
                list(targets[&index].iter().map(|&target| tally.name_of(target))),
                others.len(),
                others[0].1.trouble,
            ),
            advice: "Check this client's network link, memory and load, and drain it if it goes on.",
            span: None,
        });
    }
    (faulty, verdicts)
}

/// The servers' view: one NID that they keep evicting.
pub(super) fn evicted_client(tally: &Tally) -> Option<Verdict> {
    let mut by_nid = BTreeMap::<u32, u64>::new();
    for (key, count) in &tally.rows {
        if let (Kind::Evicting, None, Some(nid)) = (key.kind, key.hint, key.nid) {
            *by_nid.entry(nid).or_default() += count.lines;
        }
    }
    let all: u64 = by_nid.values().sum();
    let (nid, lines) = by_nid.into_iter().max_by_key(|&(_, lines)| lines)?;
    let nid = tally.name_of(nid);
    (lines >= EVICTIONS && lines * 5 >= all * 4).then(|| Verdict {
        kind: VerdictKind::ClientFault,
        subject: Some(nid.to_owned()),
        message: format!("{lines} of the servers' {all} eviction messages are for {nid}."),
        advice: "Read that client's own log: it may have crashed, hung or lost its link.",
        span: None,
    })
}

pub(super) fn targets_troubled_mostly_for<'a>(
    tally: &'a Tally,
    faulty: &Nodes,
) -> BTreeSet<&'a str> {
    let faulty = BTreeSet::from_iter(faulty.iter().map(|node| Some(node as u32)));
    let mut shares = BTreeMap::<u32, [u64; 2]>::new();
    for (key, count) in tally
        .rows
        .iter()
        .filter(|(key, _)| key.kind <= Kind::ConnectionLost)
    {
        if let Some(target) = key.target {
            shares.entry(target).or_default()[usize::from(faulty.contains(&key.node))] +=
                count.lines;
        }
    }
    let theirs = shares
        .into_iter()
        .filter(|(_, [others, theirs])| theirs > others);
    theirs.map(|(target, _)| tally.name_of(target)).collect()
}
