//! The map as JSON has it. The tables are drawn from the same document.

use lltop_collect::discover::{FileSystem, Pools, Space, Target, Topology};
use lltop_lustre::df::Answer;
use lltop_lustre::import::Health;
use lltop_lustre::name::TargetKind;
use serde::Serialize;

#[derive(Debug, Serialize)]
pub struct Document<'a> {
    schema: u32,
    pub fs: &'a str,
    pub mount: String,
    pub servers: Vec<ServerEntry<'a>>,
    pub targets: Vec<TargetEntry<'a>>,
}

#[derive(Debug, Serialize)]
pub struct ServerEntry<'a> {
    pub name: &'a str,
    host: Option<&'a str>,
    pub nids: &'a [String],
    standby: bool,
    pub targets: Vec<&'a str>,
}

#[derive(Debug, Serialize)]
pub struct TargetEntry<'a> {
    pub name: &'a str,
    pub kind: &'static str,
    pub index: u16,
    pub server: Option<&'a str>,
    pub partners: Option<&'a [String]>,
    pub state: Option<&'static str>,
    pub import_state: Option<&'a str>,
    #[serde(skip)]
    pub deactivated: bool,
    pub pools: Option<Vec<&'a str>>,
    pub total_bytes: Option<u64>,
    pub used_bytes: Option<u64>,
    pub available_bytes: Option<u64>,
    pub fill: Option<f64>,
}

impl<'a> Document<'a> {
    pub fn new(
        fs: &'a FileSystem,
        topology: &'a Topology,
        space: &Space,
        pools: Option<&'a Pools>,
    ) -> Self {
        let servers = topology.servers.iter().map(|server| ServerEntry {
            name: &server.name,
            host: server.host.as_deref(),
            nids: &server.nids,
            standby: server.standby,
            targets: topology
                .targets
                .iter()
                .filter(|target| target.is_on(server))
                .map(|target| target.name.as_str())
                .collect(),
        });
        Self {
            schema: lltop_output::json::SCHEMA,
            fs: &fs.name,
            mount: fs.mount.to_string_lossy().into_owned(),
            servers: servers.collect(),
            targets: topology
                .targets
                .iter()
                .map(|target| TargetEntry::new(target, space.answers.get(&target.name), pools))
                .collect(),
        }
    }
}

impl<'a> TargetEntry<'a> {
    fn new(target: &'a Target, answer: Option<&Answer>, pools: Option<&'a Pools>) -> Self {
        let usage = match answer {
            Some(Answer::Usage(usage, _)) => Some(usage),
            _ => None,
        };
        Self {
            name: &target.name,
            kind: match target.kind {
                TargetKind::Mdt => "mdt",
                TargetKind::Ost => "ost",
            },
            index: target.index,
            server: target.server.as_deref(),
            partners: target.partners.as_deref(),
            state: state(target, answer),
            import_state: target.state.as_deref(),
            deactivated: target.deactivated,
            pools: pools.map(|pools| {
                pools
                    .get(&target.name)
                    .into_iter()
                    .flatten()
                    .map(String::as_str)
                    .collect()
            }),
            total_bytes: usage.map(|usage| usage.total),
            used_bytes: usage.map(|usage| usage.used),
            available_bytes: usage.map(|usage| usage.available),
            fill: usage.and_then(|usage| usage.fill()),
        }
    }
}

/// An import can say `FULL` of a server that has just frozen, so only an answer makes it `up`.
fn state(target: &Target, answer: Option<&Answer>) -> Option<&'static str> {
    Some(match (target.health(), answer) {
        _ if target.deactivated => "deactivated",
        (Some(Health::Recovering | Health::Evicted), _) => "recovering",
        (Some(Health::Disconnected | Health::Closed), _) | (_, Some(Answer::Failed(_))) => "down",
        (_, Some(Answer::Inactive)) => "deactivated",
        (_, Some(Answer::Usage(..))) => "up",
        (Some(Health::Connected), None) => "connected",
        (None, None) => return None,
    })
}
