//! Makes frames from the nodes' answers, which arrive at different times or not at all.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;

use indexmap::IndexMap;
use jiff::Timestamp;
use lltop_lustre::nid::Nid;
use lltop_model::frame::Frame;
use lltop_model::hostlist;
use lltop_model::median;
use lltop_model::mount::{self, Mount, ShownMount};
use lltop_model::notice::{by_reason, list_targets};
use lltop_model::status::{Hold, Server, State, TargetStatus};
use lltop_model::target::Target;

use super::book::Answer;
use super::identity::{Identity, name_rank};
use crate::nid_map::NidMap;

/// Of one kind, so that a thousand nodes make no thousand lines.
const MAX_NOTES: usize = 3;

#[derive(Debug)]
pub(super) struct Roster {
    /// `None` for saved text, where nothing is held.
    interval_s: Option<f64>,
    nid_map: NidMap,
    nodes: IndexMap<Arc<str>, Node>,
    gaps: BTreeSet<Target>,
}

#[derive(Debug, Default)]
struct Node {
    /// Its last answer, without the mounts.
    answer: Answer,
    mounts: Vec<Arc<Mount>>,
    fetch_s: Option<f64>,
    /// Why it has no new answer.
    silence: Option<String>,
    has_failed: bool,
    /// No frame has shown its last answer yet.
    is_fresh: bool,
    hold: Option<Hold>,
    /// The last frame had a new answer from it.
    was_fresh: bool,
    /// Its mounts that the last frame counted under another name.
    repeated: BTreeSet<Arc<str>>,
    /// The last frame counted some mount under this name.
    was_counted: bool,
}

impl Roster {
    pub fn new(interval_s: Option<f64>, nid_map: NidMap) -> Self {
        Self {
            interval_s,
            nid_map,
            nodes: IndexMap::new(),
            gaps: BTreeSet::new(),
        }
    }

    pub fn add(&mut self, node: &Arc<str>) {
        self.node(node);
    }

    fn node(&mut self, name: &Arc<str>) -> &mut Node {
        self.nodes.entry(name.clone()).or_default()
    }

    pub fn failed(&mut self, name: &Arc<str>, why: String) {
        let node = self.node(name);
        (node.silence, node.has_failed) = (Some(why), true);
    }

    pub fn overdue(&mut self, name: &Arc<str>, seconds: f64) {
        let node = self.node(name);
        if !node.is_fresh && !node.has_failed {
            node.fetch_s = Some(seconds);
            node.silence = Some(format!("no answer for {seconds:.1}s"));
        }
    }

    pub fn answered(
        &mut self,
        name: &Arc<str>,
        mut answer: Answer,
        fetch_s: Option<f64>,
        now_s: f64,
    ) {
        self.gaps.append(&mut answer.gaps);
        let mut mounts = std::mem::take(&mut answer.mounts);
        let connections = mounts.iter().flat_map(|mount| &mount.connections);
        let span_s = connections.filter_map(|it| it.span_s).fold(0.0, f64::max);
        let hold = self.interval_s.map(|it| Hold::new(now_s, it, span_s));
        let node = self.node(name);
        answer.skipped_lines += node.answer.skipped_lines;
        for unshown in node.mounts.iter().filter(|_| node.is_fresh) {
            match mounts.iter_mut().find(|it| it.instance == unshown.instance) {
                Some(mount) => mount.prepend(unshown),
                None => mounts.push(Mount::clone(unshown)),
            }
        }
        *node = Node {
            answer,
            mounts: mounts.into_iter().map(Arc::new).collect(),
            fetch_s,
            silence: None,
            has_failed: false,
            is_fresh: true,
            hold,
            repeated: std::mem::take(&mut node.repeated),
            ..*node
        };
    }

    /// `now_s` is monotonic; `time` is the date that the frame carries.
    pub fn frame(&mut self, now_s: f64, time: Option<Timestamp>) -> Frame {
        let (mut servers, mut mounts) = (Vec::new(), Vec::new());
        let mut seen: BTreeMap<&Target, Option<&str>> = BTreeMap::new();
        let (mut unseen, mut present) = (BTreeSet::new(), Vec::new());
        let (mut repeated, repeat_notes) = self.find_repeats(now_s);
        for ((name, node), repeated) in self.nodes.iter().zip(&repeated) {
            let server = node.status(name, now_s);
            if server.state != State::Missing {
                for mount in node
                    .mounts
                    .iter()
                    .filter(|it| !repeated.contains(&it.instance))
                {
                    // Another name counted it until now. What that name missed is lost, and an
                    // increase over several frames may include what it counted.
                    let takes_over = node.repeated.contains(&mount.instance);
                    if takes_over && (self.interval_s.is_some() || !node.was_fresh) {
                        self.gaps
                            .extend(mount.connections.iter().map(|it| it.target.clone()));
                    }
                    mounts.push(ShownMount {
                        mount: mount.clone(),
                        fresh: node.is_fresh && (node.was_fresh || !takes_over),
                    });
                }
                present.push((name.as_ref(), &node.answer));
            }
            for (target, nid) in &node.answer.targets {
                if server.state != State::Missing || node.is_fresh {
                    let known = seen.entry(target).or_default();
                    *known = known.or(nid.as_deref());
                } else {
                    unseen.insert(target);
                }
            }
            if server.state == State::Missing && node.is_fresh {
                self.gaps.extend(node.answer.targets.keys().cloned());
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
            interval_s: self.interval_s.or(span_s),
            servers,
            missing_targets: unseen.into_iter().cloned().collect(),
            gaps: std::mem::take(&mut self.gaps).into_iter().collect(),
            clients: mount::traffic(&mounts, &targets),
            targets,
            mounts: Some(mounts),
            notes: [outages(&present), repeat_notes].concat(),
            ..Frame::default()
        };
        let states = frame.servers.iter().map(|server| server.state);
        for ((node, repeated), state) in self.nodes.values_mut().zip(&mut repeated).zip(states) {
            node.was_fresh = node.is_fresh;
            node.was_counted = state != State::Missing && repeated.len() < node.mounts.len();
            if state != State::Missing {
                node.repeated = std::mem::take(repeated);
            }
            (node.is_fresh, node.answer.skipped_lines) = (false, 0);
        }
        frame
    }

    /// For each node, the mounts that another node already shows; and notes that say so. A mount
    /// stays with one name while that answers, since two names' spans overlap.
    fn find_repeats(&self, now_s: f64) -> (Vec<BTreeSet<Arc<str>>>, Vec<String>) {
        let mut order = Vec::from_iter(self.nodes.iter().enumerate());
        order.retain(|(_, (name, node))| node.status(name, now_s).state != State::Missing);
        order.sort_by_cached_key(|(_, (name, node))| (!node.was_counted, name_rank(name)));
        let mut repeated = vec![BTreeSet::new(); self.nodes.len()];
        let mut counted: BTreeMap<&str, Vec<(&str, &Identity)>> = BTreeMap::new();
        let mut aliases: BTreeMap<&str, BTreeSet<&str>> = BTreeMap::new();
        for (at, (name, node)) in order {
            for identity in &node.answer.identities {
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
        let note = |(owner, names)| {
            let names = hostlist::fold(names);
            format!("{names}: same mounts as {owner}, so they are counted once, under that name")
        };
        (
            repeated,
            aliases.into_iter().take(MAX_NOTES).map(note).collect(),
        )
    }
}

impl Node {
    fn status(&self, name: &Arc<str>, now_s: f64) -> Server {
        let is_held = self.hold.is_some_and(|hold| hold.lasts(now_s)) && !self.answer.is_baseline;
        let silence = || Some(self.silence.as_deref().unwrap_or("no answer yet"));
        let (state, error) = match (self.is_fresh, self.answer.is_baseline) {
            (true, true) => (State::Missing, Some("its first answer is only a baseline")),
            (true, false) => (State::Ok, None),
            (false, _) if is_held => (State::Late, silence()),
            (false, _) => (State::Missing, silence()),
        };
        Server {
            fetch_s: self.fetch_s.filter(|_| self.is_fresh || !self.has_failed),
            error: error.map(str::to_owned),
            skipped_lines: self.answer.skipped_lines,
            ..Server::new(name.clone(), state)
        }
    }
}

fn server_name(nid: &str, nid_map: &NidMap) -> String {
    let address = || Some(Nid::parse(nid)?.ip()?.to_string());
    let mapped = nid_map.host_of(nid).map(str::to_owned);
    mapped.or_else(address).unwrap_or_else(|| nid.to_owned())
}

fn median_span(mounts: &[ShownMount]) -> Option<f64> {
    let connections = mounts.iter().flat_map(|shown| &shown.mount.connections);
    median::lower(connections.filter_map(|it| it.span_s))
}

/// A target that is down has no traffic, which must not pass for calm.
fn outages(nodes: &[(&str, &Answer)]) -> Vec<String> {
    let cut_off = nodes.iter().filter(|(_, it)| !it.outages.is_empty());
    let reasons = cut_off.map(|(node, answer)| {
        let targets = list_targets(answer.outages.keys());
        (*node, format!("not connected to {targets}"))
    });
    by_reason(reasons).into_iter().take(MAX_NOTES).collect()
}
