//! Whose fault it is: one client's, one server's, or the network's. When in doubt, nothing.

use std::cmp::Reverse;
use std::collections::{BTreeMap, BTreeSet};

use jiff::Timestamp;
use lltop_model::{hostlist, text, units, when};

use super::Tally;
use super::background::Background;
use super::client::{evicted_client, faulty_clients, targets_troubled_mostly_for};
use super::nodes::Nodes;
use super::outbreak::{self, Outbreak, Shape, concurrent, merged};

const NETWORK_LINES: u64 = 10;
/// "A small set of targets".
const FEW_TARGETS: usize = 4;
const HOT_FACTOR: u64 = 3;
/// So many servers do not fail by themselves within minutes of each other.
const MANY_SERVERS: usize = 3;
const AT_ONCE_S: u64 = 5 * 60;

/// In order of importance.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum VerdictKind {
    Network,
    ServerDown,
    ClientFault,
    Hotspot,
    Maintenance,
}

impl VerdictKind {
    pub fn name(self) -> &'static str {
        match self {
            Self::Network => "network",
            Self::ServerDown => "server_down",
            Self::ClientFault => "client_fault",
            Self::Hotspot => "hotspot",
            Self::Maintenance => "maintenance",
        }
    }
}

#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Verdict {
    pub kind: VerdictKind,
    /// A node, target or NID.
    pub subject: Option<String>,
    /// The evidence. It holds other people's text.
    pub message: String,
    pub advice: &'static str,
    /// In epoch seconds.
    pub span: Option<(i64, i64)>,
}

pub(super) fn judge(tally: &Tally) -> Vec<Verdict> {
    let (faulty, mut verdicts) = faulty_clients(tally);
    if verdicts.is_empty() {
        verdicts.extend(evicted_client(tally));
    }
    let mut outbreaks = outbreak::all(tally, &faulty);
    let theirs = targets_troubled_mostly_for(tally, &faulty);
    outbreaks.retain(|outbreak| {
        let seen = &outbreak.seen;
        let others_got_through = seen.unsent > seen.slow && seen.cut_off.len() == 0;
        !(outbreak.has_faulty && (others_got_through || theirs.contains(outbreak.subject)))
    });
    let background = Background::of(tally, &outbreaks);

    let (unsent, mut rest): (Vec<_>, Vec<_>) = outbreaks
        .into_iter()
        .partition(|o| o.seen.unsent > o.seen.slow && !o.seen.restarted && o.seen.nodes.len() > 0);
    for group in concurrent(unsent) {
        match network(tally, &group) {
            Some(verdict) => verdicts.push(verdict),
            None => rest.extend(group),
        }
    }
    let mut by_shape = BTreeMap::<_, Vec<_>>::new();
    for outbreak in rest {
        // A target that only one node logged as lost still adds to its server's outage.
        let was_lost = (outbreak.seen.lost > 0).then_some(Shape::Down);
        if let Some(shape) = outbreak.shape(tally.nodes.len()).or(was_lost) {
            let server = outbreak
                .nid
                .or(Some(outbreak.subject))
                .filter(|_| shape == Shape::Down);
            by_shape.entry((shape, server)).or_default().push(outbreak);
        }
    }
    let log_end_s = background.span.map(|(_, last)| last);
    let mut outages = Vec::new();
    for ((shape, _), outbreaks) in by_shape {
        for mut group in concurrent(outbreaks) {
            match shape {
                Shape::Down => outages.extend(server_down(tally, &group).zip(merged(&group))),
                Shape::Lasting => verdicts.extend(hotspots(tally, &group, &background)),
                Shape::Spike => {
                    let usual = background.usual(&group);
                    group.retain(|spike| {
                        spike.seen.restarted || background.is_passed_by(spike, usual)
                    });
                    let each = if group.len() <= FEW_TARGETS {
                        1
                    } else {
                        group.len()
                    };
                    let spikes = group.chunks(each);
                    verdicts
                        .extend(spikes.filter_map(|spike| maintenance(tally, spike, log_end_s)));
                }
            }
        }
    }
    verdicts.extend(apart_or_at_once(tally, outages));
    verdicts.sort_by_key(|verdict| (verdict.kind, Reverse(verdict.span.map(|(_, last)| last))));
    verdicts
}

/// The verdict on each server, or one on the network where many were lost together.
fn apart_or_at_once(tally: &Tally, mut outages: Vec<(Verdict, Outbreak<'_>)>) -> Vec<Verdict> {
    outages.sort_by_key(|(_, outage)| outage.cut_off_s);
    let at_once = outages.chunk_by(|(_, a), (_, b)| {
        (a.cut_off_s.zip(b.cut_off_s)).is_some_and(|(a, b)| a.abs_diff(b) <= AT_ONCE_S)
    });
    let mut verdicts = Vec::new();
    for together in at_once {
        let (apart, outages): (Vec<_>, Vec<_>) = together.iter().cloned().unzip();
        let servers = BTreeSet::from_iter(outages.iter().filter_map(|outage| outage.nid));
        match merged(&outages).filter(|all| servers.len() >= MANY_SERVERS && !all.seen.restarted) {
            None => verdicts.extend(apart),
            Some(all) => verdicts.push(Verdict {
                kind: VerdictKind::Network,
                subject: None,
                message: format!(
                    "{} lost {} servers at once ({}): {} lines{}.",
                    witnesses(tally, &all.seen.cut_off),
                    servers.len(),
                    list(servers.iter().copied()),
                    all.seen.lines,
                    timing(tally, &all),
                ),
                advice: "Check what these servers share: switches, LNet routers, firewall rules, power.",
                span: all.span,
            }),
        }
    }
    verdicts
}

fn network(tally: &Tally, group: &[Outbreak<'_>]) -> Option<Verdict> {
    let all = merged(group)?;
    // A stray error beside an outage makes no second server.
    let mut by_nid = BTreeMap::<&str, u64>::new();
    for outbreak in group {
        by_nid
            .entry(outbreak.nid.unwrap_or_default())
            .and_modify(|n| *n += outbreak.seen.unsent)
            .or_insert(outbreak.seen.unsent);
    }
    by_nid.remove("");
    let spread = by_nid
        .values()
        .max()
        .is_some_and(|most| most * 5 <= all.seen.unsent * 4);
    let is_wide = by_nid.len() >= 2 && spread && all.seen.cut_off.len() >= 2;
    (is_wide && all.seen.unsent >= NETWORK_LINES).then(|| Verdict {
        kind: VerdictKind::Network,
        subject: None,
        message: format!(
            "{} could not get requests through to {} servers at once ({}): {} network errors and sent delays{}.",
            witnesses(tally, &all.seen.cut_off),
            by_nid.len(),
            list(by_nid.keys().copied()),
            all.seen.unsent,
            timing(tally, &all),
        ),
        advice: "Check what these paths share: switches, LNet routers, firewall rules.",
        span: all.span,
    })
}

fn server_down(tally: &Tally, group: &[Outbreak<'_>]) -> Option<Verdict> {
    let all = merged(group)?;
    group
        .iter()
        .find(|outbreak| outbreak.shape(tally.nodes.len()).is_some())?;
    // A server that still answers for other targets has only lost this one.
    let is_whole_server = group.len() > 1 || all.seen.unsent > 0;
    let (ending, advice) = if all.is_restored {
        ("It came back", "Read the server's own log for that time.")
    } else {
        (
            "The logs do not show it back",
            "Check that the server is up and has the target mounted.",
        )
    };
    Some(Verdict {
        kind: VerdictKind::ServerDown,
        subject: Some(
            all.nid
                .filter(|_| is_whole_server)
                .unwrap_or(all.subject)
                .to_owned(),
        ),
        message: format!(
            "{} lost {}{}: {} lines{}. {ending}.",
            witnesses(tally, &all.seen.cut_off),
            list(group.iter().map(|outbreak| outbreak.subject)),
            all.nid.map_or(String::new(), |nid| format!(" at {nid}")),
            all.seen.lines,
            timing(tally, &all),
        ),
        advice,
        span: all.span,
    })
}

fn hotspots(tally: &Tally, group: &[Outbreak<'_>], background: &Background<'_>) -> Vec<Verdict> {
    let is_one_server = group.iter().all(|outbreak| outbreak.nid == group[0].nid);
    let is_small_set = group.len() < FEW_TARGETS || is_one_server;
    let usual = background.usual(if is_small_set { group } else { &[] });
    let hot = group
        .iter()
        .filter(|outbreak| is_small_set || outbreak.seen.slow >= usual * HOT_FACTOR)
        .filter(|outbreak| background.is_passed_by(outbreak, usual));
    hot.map(|outbreak| Verdict {
        kind: VerdictKind::Hotspot,
        subject: Some(outbreak.subject.to_owned()),
        message: format!(
            "{} kept waiting for {}: {} of all {} slow replies{}.",
            witnesses(tally, &outbreak.seen.nodes),
            outbreak.subject,
            outbreak.seen.slow,
            background.slow_replies.max(outbreak.seen.slow),
            timing(tally, outbreak),
        ),
        advice: "Find who loads it with `lltop --by job,target`, then stripe wider or rebalance.",
        span: outbreak.span,
    })
    .collect()
}

fn maintenance(tally: &Tally, group: &[Outbreak<'_>], log_end_s: Option<i64>) -> Option<Verdict> {
    let all = merged(group)?;
    let (ending, advice) = if all.seen.restarted {
        (
            "The target was restarted or failed over, and is back",
            "Nothing to do, if it was planned.",
        )
    } else if all.is_over(log_end_s) {
        (
            "Then it stopped, as after maintenance or a failover",
            "Nothing to do, if it was planned.",
        )
    } else {
        (
            "That is the shape of maintenance, but no later message shows that it is over",
            "Look again in ten minutes.",
        )
    };
    Some(Verdict {
        kind: VerdictKind::Maintenance,
        subject: (group.len() == 1).then(|| all.subject.to_owned()),
        message: format!(
            "{} had a spike of trouble with {}: {} lines{}. {ending}.",
            witnesses(tally, &all.seen.nodes),
            list(group.iter().map(|outbreak| outbreak.subject)),
            all.seen.lines,
            timing(tally, &all),
        ),
        advice,
        span: all.span,
    })
}

fn witnesses(tally: &Tally, nodes: &Nodes) -> String {
    let names = hostlist::fold(nodes.iter().map(|node| &tally.nodes[node].label));
    match nodes.len() {
        1 => names,
        count if text::width(&names) > 60 => format!("{count} nodes"),
        count => format!("{count} nodes ({names})"),
    }
}

pub(super) fn list<'a>(names: impl Iterator<Item = &'a str>) -> String {
    let names = Vec::from_iter(BTreeSet::from_iter(names));
    match names.split_at_checked(FEW_TARGETS) {
        Some((first, more @ [_, ..])) => format!("{} and {} more", first.join(", "), more.len()),
        _ if names.is_empty() => "no target named".to_owned(),
        _ => names.join(", "),
    }
}

fn timing(tally: &Tally, outbreak: &Outbreak<'_>) -> String {
    let length = units::duration(outbreak.length_s as f64);
    match outbreak
        .span
        .and_then(|(first, _)| Timestamp::from_second(first).ok())
    {
        Some(first) => format!(" in {length} from {}", when::show(first, &tally.zone)),
        None => format!(" in {length} (the logs have no dates, so these may be separate events)"),
    }
}
