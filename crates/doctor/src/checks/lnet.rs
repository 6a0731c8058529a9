//! LNet's interfaces, rails, routes and health values, and its error counters by their growth.
//! `lnetctl ping` is never run: it changes the peer table.

use std::collections::BTreeMap;

use lltop_lustre::lnetctl::{self, FULL_HEALTH, Interface, Route};
use lltop_lustre::nid::Nid;
use lltop_model::check::Status;
use lltop_model::units::{bytes, duration};

use super::Definition;
use crate::Thresholds;
use crate::evidence::{DEVICE_LIST, Evidence, IDENTITY, Probe, Unread};
use crate::findings::{Findings, sample};

pub const CHECK: Definition = Definition::of_nodes(
    "lnet",
    |_| true,
    &[
        IDENTITY,
        DEVICE_LIST,
        NETS,
        PLAIN_NETS,
        ROUTES,
        PEERS,
        COUNTERS,
    ],
    judge,
);

const NETS: Probe = Probe::new(
    "`lnetctl net show -v 3`",
    "lnetctl",
    &["net", "show", "-v", "3"],
)
.root()
.again_when(answers);
/// For 2.10, which has no levels of `-v` and no health values.
const PLAIN_NETS: Probe = Probe::new("`lnetctl net show -v`", "lnetctl", &["net", "show", "-v"])
    .root()
    .when(|evidence| evidence.text(&NETS).is_err())
    .again_when(answers);
const ROUTES: Probe = Probe::new(
    "`lnetctl route show -v`",
    "lnetctl",
    &["route", "show", "-v"],
)
.root()
.when(answers);
/// A server's peers are its clients, which come and go by the thousand.
const PEERS: Probe = Probe::new(
    "`lnetctl peer show -v 3`",
    "lnetctl",
    &["peer", "show", "-v", "3"],
)
.root()
.when(|evidence| !evidence.role.is_server() && evidence.text(&NETS).is_ok());
const COUNTERS: Probe = Probe::new("`lnetctl stats show`", "lnetctl", &["stats", "show"])
    .root()
    .when(answers)
    .again_when(|_| true);

/// Traffic below these is pings and metadata, which may well keep to one interface.
const BULK_BYTES_PER_S: f64 = 10.0 * 1_048_576.0;
const BUSY_MESSAGES_PER_S: f64 = 100.0;

fn answers(evidence: &Evidence) -> bool {
    evidence.text(&NETS).is_ok() || evidence.text(&PLAIN_NETS).is_ok()
}

fn judge(evidence: &Evidence, limits: &Thresholds, findings: &mut Findings) -> Result<(), Unread> {
    let nets = if evidence.text(&PLAIN_NETS).is_ok() {
        PLAIN_NETS
    } else {
        NETS
    };
    let interfaces = read(evidence.text(&nets), &nets, lnetctl::parse_interfaces)?;
    judge_interfaces(&interfaces, findings);
    if let Some(routes) = findings.optional(
        "routes",
        read(evidence.text(&ROUTES), &ROUTES, lnetctl::parse_routes),
    ) {
        judge_routes(&routes, findings);
    }
    if evidence.answer(&PEERS).is_some() {
        let peers = findings.optional(
            "peers",
            read(evidence.text(&PEERS), &PEERS, lnetctl::parse_peers),
        );
        for interface in peers.iter().flatten().flat_map(|peer| &peer.interfaces) {
            judge_peer(interface, findings);
        }
    }

    let before = read(evidence.text(&COUNTERS), &COUNTERS, lnetctl::parse_counters)?;
    let after = read(
        evidence.later_text(&COUNTERS),
        &COUNTERS,
        lnetctl::parse_counters,
    )?;
    // A counter that fell was reset, and tells nothing.
    let growth = |name: &str| u64::try_from(after.get(name)?.checked_sub(*before.get(name)?)?).ok();
    let failures = after
        .keys()
        .filter(|name| counts_failures(name))
        .filter_map(|name| {
            let growth = growth(name).filter(|&growth| growth >= limits.lnet_errors.max(1))?;
            Some(format!("{name} +{growth}"))
        });
    let failures = sample(failures);
    let waited = evidence.waited.as_secs_f64();
    if !failures.is_empty() {
        findings
            .warning("LNet is dropping, resending or timing out messages")
            .detail(format!("{failures} in {}", duration(waited)))
            .advise("check the links and the switch ports; `lnetctl peer show -v 3` tells to which peers");
    }
    let moved = ["send_length", "recv_length"]
        .into_iter()
        .filter_map(growth)
        .map(|bytes| bytes as f64)
        .sum();
    let later = read(evidence.later_text(&nets), &nets, lnetctl::parse_interfaces)?;
    judge_idle_rails(&interfaces, &later, moved, waited, findings);
    Ok(())
}

fn read<T>(
    text: Result<&str, Unread>,
    probe: &Probe,
    parse: fn(&str) -> Option<T>,
) -> Result<T, Unread> {
    parse(text?).ok_or_else(|| Unread::garbled(probe))
}

fn counts_failures(name: &str) -> bool {
    ["errors", "drop_count", "resend_count"].contains(&name)
        || ["local_", "remote_", "network_", "response_"]
            .iter()
            .any(|start| name.starts_with(start))
}

fn network(interface: &Interface) -> &str {
    Nid::parse(&interface.nid).map_or(&interface.nid, |nid| nid.network)
}

fn is_down(interface: &Interface) -> bool {
    interface.status.as_deref() == Some("down")
        || interface.health.and_then(|health| health.fatal_error) > Some(0)
}

fn judge_interfaces(interfaces: &[Interface], findings: &mut Findings) {
    if interfaces.is_empty() {
        findings
            .critical("LNet has no interface but the loopback")
            .advise("check `networks=` in /etc/modprobe.d, or /etc/lnet.conf");
    }
    let status = if interfaces.iter().all(is_down) {
        Status::Critical
    } else {
        Status::Warning
    };
    for interface in interfaces {
        if is_down(interface) {
            findings
                .add(status, "an interface on this network is down")
                .about(network(interface))
                .detail(&interface.nid)
                .advise("check its link with `ip link` or `ibstat`");
        } else if let Some(value) = lowered_health(interface) {
            findings
                .warning("an interface on this network has failed to send lately")
                .about(network(interface))
                .detail(format!(
                    "{}, health {value} of {FULL_HEALTH}",
                    interface.nid
                ))
                .advise("check its link and its switch port");
        }
    }
}

fn lowered_health(interface: &Interface) -> Option<i64> {
    interface
        .health?
        .value
        .filter(|&value| value < FULL_HEALTH && interface.nid != "0@lo")
}

fn judge_peer(interface: &Interface, findings: &mut Findings) {
    if let Some(value) = lowered_health(interface) {
        findings
            .warning("messages to this peer have failed lately")
            .about(&interface.nid)
            .detail(format!("health {value} of {FULL_HEALTH}"))
            .advise("see whether that node is up, and the network to it");
    }
}

fn judge_routes(routes: &[Route], findings: &mut Findings) {
    let mut by_network: BTreeMap<&str, Vec<&Route>> = BTreeMap::new();
    for route in routes {
        by_network.entry(&route.net).or_default().push(route);
    }
    for (network, routes) in by_network {
        let down = Vec::from_iter(
            routes
                .iter()
                .filter(|route| route.state.as_deref() == Some("down")),
        );
        let finding = match down.len() {
            0 => continue,
            down if down == routes.len() => {
                findings.critical("every route to this network is down")
            }
            down => findings.warning(format!(
                "{down} of {} routes to this network are down",
                routes.len()
            )),
        };
        finding
            .about(network)
            .detail(sample(down.iter().map(|route| route.gateway.clone())))
            .advise("check those routers, and both of their networks");
    }
}

fn judge_idle_rails(
    before: &[Interface],
    after: &[Interface],
    moved_bytes: f64,
    waited_s: f64,
    findings: &mut Findings,
) {
    let messages = |interface: &Interface| {
        let earlier = before
            .iter()
            .find(|earlier| earlier.nid == interface.nid)?
            .statistics?;
        let now = interface.statistics?;
        Some(
            (now.send_count as f64 - earlier.send_count as f64)
                + (now.recv_count as f64 - earlier.recv_count as f64),
        )
    };
    for idle in after
        .iter()
        .filter(|interface| !is_down(interface) && messages(interface) == Some(0.0))
    {
        let net = network(idle);
        let busiest = after
            .iter()
            .filter(|other| network(other) == net)
            .filter_map(messages)
            .fold(0.0, f64::max);
        if busiest > BUSY_MESSAGES_PER_S * waited_s {
            findings
                .warning("a rail stands idle while another on this network is busy")
                .about(net)
                .detail(format!("{} carried nothing in {}", idle.nid, duration(waited_s)))
                .advise("see whether the peers are Multi-Rail, with `lnetctl peer show`, and whether discovery is on");
        } else if busiest == 0.0
            && net.starts_with("efa")
            && moved_bytes > BULK_BYTES_PER_S * waited_s
        {
            findings
                .warning("bulk I/O goes past the EFA interface, which stands idle")
                .about(net)
                .detail(format!("{} in {}", bytes(moved_bytes), duration(waited_s)))
                .advise("check that the file system has EFA enabled, and that `lnetctl udsp show` prefers the efa network");
        }
    }
}
