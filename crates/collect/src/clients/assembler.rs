//! Makes frames from the nodes' responses, which arrive at different times or not at all.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;

use jiff::Timestamp;
use lltop_lustre::nid::Nid;
use lltop_model::entity::Entity;
use lltop_model::frame::Frame;
use lltop_model::host_role::HostRole;
use lltop_model::lifetime::Lifetimes;
use lltop_model::median;
use lltop_model::mount::{self, FrameMount, Mount};
use lltop_model::observation::{CollectionEvidence, Observation};
use lltop_model::status::{State, TargetStatus};
use lltop_model::target::Target;

use super::counters::ClientDeltas;
use super::identity::{Identity, name_rank};
use crate::driver::hosts::{HostData, HostTable, ResponseTiming};
use crate::nid_map::NidMap;

/// The limit for each kind, so that a thousand nodes do not give a thousand lines.
const MAX_NOTICES: usize = 3;

#[derive(Debug)]
pub(crate) struct ClientAssembler {
    pub hosts: HostTable,
    nid_map: NidMap,
    nodes: BTreeMap<Arc<str>, Node>,
    gaps: BTreeSet<Target>,
    lifetimes: Lifetimes,
}

#[derive(Debug, Default)]
struct Node {
    /// Its last response, without the mounts.
    deltas: ClientDeltas,
    mounts: Vec<Arc<Mount>>,
    /// The last frame had a new response from it.
    was_fresh: bool,
    /// Its mounts that the last frame counted under another name.
    repeated: BTreeSet<Arc<str>>,
    /// The last frame counted some mount under this name.
    was_counted: bool,
}

impl ClientAssembler {
    pub fn new(interval_s: Option<f64>, nid_map: NidMap) -> Self {
        Self {
            hosts: HostTable::new(interval_s),
            nid_map,
            nodes: BTreeMap::new(),
            gaps: BTreeSet::new(),
            lifetimes: Lifetimes::default(),
        }
    }

    pub fn add(
        &mut self,
        name: &Arc<str>,
        mut deltas: ClientDeltas,
        fetch_s: Option<f64>,
        now_s: f64,
    ) {
        self.gaps.append(&mut deltas.gaps);
        self.lifetimes.targets.append(&mut deltas.lifetimes);
        let mut mounts = std::mem::take(&mut deltas.mounts);
        let connections = mounts.iter().flat_map(|mount| &mount.connections);
        let span_s = connections.filter_map(|it| it.span_s).fold(0.0, f64::max);
        let is_unshown = self.hosts.entry(name).is_fresh();
        let timing = ResponseTiming {
            span_s,
            fetch_s,
            period_s: 0.0,
        };
        self.hosts.responded(name, timing, now_s);
        let node = self.nodes.entry(name.clone()).or_default();
        deltas.skipped_lines += node.deltas.skipped_lines;
        for unshown in node.mounts.iter().filter(|_| is_unshown) {
            match mounts.iter_mut().find(|it| it.instance == unshown.instance) {
                Some(mount) => mount.prepend(unshown),
                None => mounts.push(Mount::clone(unshown)),
            }
        }
        (node.deltas, node.mounts) = (deltas, mounts.into_iter().map(Arc::new).collect());
    }

    /// `now_s` is monotonic; `time` is the date that the frame carries.
    pub fn frame(&mut self, now_s: f64, time: Option<Timestamp>) -> Frame {
        for (name, _) in self.hosts.iter() {
            self.nodes.entry(name.clone()).or_default();
        }
        let (mut servers, mut mounts) = (Vec::new(), Vec::new());
        let mut seen: BTreeMap<&Target, Option<&str>> = BTreeMap::new();
        let (mut unseen, mut present) = (BTreeSet::new(), Vec::new());
        let (mut repeated, repeat_notices) = self.find_repeats(now_s);
        for ((name, health), repeated) in self.hosts.iter().zip(&repeated) {
            let (node, is_fresh) = (&self.nodes[name], health.is_fresh());
            let mut server = health.status(name, node.data(), now_s);
            server.skipped_lines = node.deltas.skipped_lines;
            if server.state != State::Missing {
                for mount in node
                    .mounts
                    .iter()
                    .filter(|it| !repeated.contains(&it.instance))
                {
                    // Another name counted it until now. What that name missed is lost, and an
                    // increase over several frames may include what it counted.
                    let takes_over = node.repeated.contains(&mount.instance);
                    if takes_over && (self.hosts.interval_s.is_some() || !node.was_fresh) {
                        self.gaps
                            .extend(mount.connections.iter().map(|it| it.target.clone()));
                    }
                    mounts.push(FrameMount {
                        mount: mount.clone(),
                        fresh: is_fresh && (node.was_fresh || !takes_over),
                    });
                }
                present.push((name.as_ref(), &node.deltas));
            }
            for (target, nid) in &node.deltas.targets {
                if server.state != State::Missing || is_fresh {
                    let known = seen.entry(target).or_default();
                    *known = known.or(nid.as_deref());
                } else {
                    unseen.insert(target);
                }
            }
            if server.state == State::Missing && is_fresh {
                self.gaps.extend(node.deltas.targets.keys().cloned());
            }
            servers.push(server);
        }
        let status = |(target, nid): (&&Target, &Option<&str>)| {
            let server = nid.map_or(String::new(), |nid| server_name(nid, &self.nid_map));
            TargetStatus::new((*target).clone(), server.into())
        };
        let targets: Vec<_> = seen.iter().map(status).collect();
        let span_s = median_span(&mounts);
        unseen.retain(|target| !seen.contains_key(target));
        let frame = Frame {
            time,
            span_s,
            interval_s: self.hosts.interval_s.or(span_s),
            measured_on: HostRole::Clients,
            hosts: servers,
            missing_targets: unseen.into_iter().cloned().collect(),
            gaps: std::mem::take(&mut self.gaps).into_iter().collect(),
            // The first frame of saved text has no rates, and is not shown.
            lifetimes: span_s
                .map_or_else(Lifetimes::default, |_| std::mem::take(&mut self.lifetimes)),
            clients: mount::traffic(&mounts, &targets),
            targets,
            mounts,
            notices: [outages(&present), repeat_notices].concat(),
            ..Frame::default()
        };
        let states = frame.hosts.iter().map(|server| server.state);
        for (((name, health), repeated), state) in self.hosts.iter().zip(&mut repeated).zip(states)
        {
            let node = self.nodes.entry(name.clone()).or_default();
            node.was_fresh = health.is_fresh();
            node.was_counted = state != State::Missing && repeated.len() < node.mounts.len();
            if state != State::Missing {
                node.repeated = std::mem::take(repeated);
            }
            node.deltas.skipped_lines = 0;
        }
        self.hosts.end_frame();
        frame
    }

    /// For each node, the mounts that another node already shows, and notices that say so. A mount
    /// stays with one name while that responds, since two names' spans overlap.
    fn find_repeats(&self, now_s: f64) -> (Vec<BTreeSet<Arc<str>>>, Vec<Observation>) {
        let hosts = self.hosts.iter().enumerate();
        let mut order = Vec::from_iter(hosts.filter_map(|(at, (name, health))| {
            let node = self.nodes.get(name)?;
            (health.state(node.data(), now_s) != State::Missing).then_some((at, (name, node)))
        }));
        order.sort_by_cached_key(|(_, (name, node))| (!node.was_counted, name_rank(name)));
        let mut repeated = vec![BTreeSet::new(); self.nodes.len()];
        let mut counted: BTreeMap<&str, Vec<(&str, &Identity)>> = BTreeMap::new();
        let mut aliases: BTreeMap<&str, BTreeSet<&str>> = BTreeMap::new();
        for (at, (name, node)) in order {
            for identity in &node.deltas.identities {
                let namesakes = counted.entry(&identity.instance).or_default();
                let mut owners = namesakes.iter();
                match owners.find(|(owner, theirs)| identity.is_same(theirs, [name, owner])) {
                    Some((owner, _)) => {
                        aliases.entry(owner).or_default().insert(name);
                        repeated[at].insert(identity.instance.clone());
                    }
                    None => namesakes.push((name, identity)),
                }
            }
        }
        let notice = |(owner, names): (&str, BTreeSet<&str>)| {
            let counted_as = owner.into();
            Observation::collection(CollectionEvidence::SameMounts { counted_as })
                .at(hosts_named(names))
        };
        (
            repeated,
            aliases.into_iter().take(MAX_NOTICES).map(notice).collect(),
        )
    }
}

impl Node {
    fn data(&self) -> HostData {
        match self.deltas.is_baseline {
            true => HostData::BaselineOnly,
            false => HostData::Values,
        }
    }
}

fn server_name(nid: &str, nid_map: &NidMap) -> String {
    let address = || Some(Nid::parse(nid)?.ip()?.to_string());
    let mapped = nid_map.host_of(nid).map(str::to_owned);
    mapped.or_else(address).unwrap_or_else(|| nid.to_owned())
}

fn median_span(mounts: &[FrameMount]) -> Option<f64> {
    let connections = mounts.iter().flat_map(|entry| &entry.mount.connections);
    median::lower(connections.filter_map(|it| it.span_s))
}

/// A target that is down has no traffic, and must not look idle.
fn outages(nodes: &[(&str, &ClientDeltas)]) -> Vec<Observation> {
    let mut groups: BTreeMap<Vec<&Target>, Vec<&str>> = BTreeMap::new();
    for (node, deltas) in nodes.iter().filter(|(_, it)| !it.outages.is_empty()) {
        groups
            .entry(deltas.outages.keys().collect())
            .or_default()
            .push(node);
    }
    let notices = groups
        .into_iter()
        .take(MAX_NOTICES)
        .map(|(targets, names)| {
            let targets = targets.into_iter().cloned().collect();
            Observation::collection(CollectionEvidence::ClientsNotConnected { targets })
                .at(hosts_named(names))
        });
    notices.collect()
}

fn hosts_named<'a>(names: impl IntoIterator<Item = &'a str>) -> impl Iterator<Item = Entity> {
    names.into_iter().map(|name| Entity::Host(name.into()))
}
