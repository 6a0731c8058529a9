//! Which NIDs are one server, and which server holds which target.

use std::collections::{BTreeMap, HashMap};

use lltop_lustre::import::{Health, Import};
use lltop_lustre::name::TargetKind;
use lltop_lustre::nid::Nid;
use lltop_model::hostlist;
use lltop_model::text::natural_order;

use super::error::Error;
use super::file_system::FileSystem;
use crate::nid_map::NidMap;

const LOOPBACK: &str = "0@lo";

/// The servers and targets of a file system, as this client sees them.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Topology {
    /// The file system's name.
    pub fs: String,
    /// In the natural order of their names.
    pub servers: Vec<Server>,
    /// MDTs, then OSTs, by index.
    pub targets: Vec<Target>,
}

/// One machine, which may have several NIDs.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Server {
    /// The host or, where there is none, the first NID.
    pub name: String,
    /// Where ssh reaches it; `None` if no NID is an IP address and the map has no entry.
    pub host: Option<String>,
    /// Those in use come first.
    pub nids: Vec<String>,
    /// It holds no active target now, so no data is missing if it does not respond.
    pub standby: bool,
}

/// An OST or MDT, and this client's connection to it.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Target {
    /// Such as `fs-OST0000`.
    pub name: String,
    /// Whether it is an OST or an MDT.
    pub kind: TargetKind,
    /// The number in its name.
    pub index: u16,
    /// The client's device, as parameters name it.
    pub device: String,
    /// The name of its server. While it is disconnected, that is only the one being tried.
    pub server: Option<String>,
    /// The other servers that may take it over; `None` where they cannot be read.
    pub partners: Option<Vec<String>>,
    /// The import's state, such as `FULL`; `None` where it cannot be read.
    pub state: Option<String>,
    /// An administrator has deactivated it, so no server need report it.
    pub deactivated: bool,
}

impl Topology {
    /// `imports` are those that [`FileSystem::devices`] kept.
    pub fn new(fs: &FileSystem, imports: &[Import], nid_map: &NidMap) -> Self {
        let mut servers = servers(fs, imports, nid_map);
        let names: HashMap<&str, &str> = servers
            .iter()
            .flat_map(|server| {
                server
                    .nids
                    .iter()
                    .map(|nid| (nid.as_str(), server.name.as_str()))
            })
            .collect();
        let name_of = |nid: &str| names.get(nid).map(|name| (*name).to_owned());

        // A file system mounted twice has two devices for each target. The better one comes last, and is kept.
        let mut imports: Vec<_> = imports.iter().collect();
        imports
            .sort_by_key(|import| (!import.deactivated, import.state.as_deref() == Some("FULL")));
        let mut targets = BTreeMap::new();
        for (import, device) in imports
            .into_iter()
            .filter_map(|import| Some((import, import.name()?)))
        {
            let server = import.nid().and_then(name_of);
            let mut partners: Vec<_> = import
                .failover_nids
                .iter()
                .filter_map(|nid| name_of(nid))
                .collect();
            partners.retain(|partner| Some(partner) != server.as_ref());
            partners.sort_by(|a, b| natural_order(a, b));
            partners.dedup();
            let target = Target {
                name: device.target.to_owned(),
                kind: device.name.kind,
                index: device.name.index,
                device: import.device.clone(),
                server,
                partners: (!import.failover_nids.is_empty()).then_some(partners),
                state: import.state.clone(),
                deactivated: import.deactivated,
            };
            targets.insert((target.kind, target.index), target);
        }
        for server in &mut servers {
            server.standby = !targets
                .values()
                .any(|target| !target.deactivated && target.is_on(server));
        }
        Self {
            fs: fs.name.clone(),
            servers,
            targets: targets.into_values().collect(),
        }
    }

    /// The targets that some server should report.
    pub fn expected_targets(&self) -> impl Iterator<Item = &Target> {
        self.targets.iter().filter(|target| !target.deactivated)
    }

    /// The ssh host of every server, standby ones too. It fails if one that holds a target has none.
    pub fn hosts(&self) -> Result<Vec<String>, Error> {
        let unmapped: Vec<_> = self
            .servers
            .iter()
            .filter(|server| server.host.is_none() && !server.standby)
            .collect();
        match unmapped.first() {
            None => Ok(self
                .servers
                .iter()
                .filter_map(|server| server.host.clone())
                .collect()),
            Some(first) => Err(Error::Unmapped {
                nids: hostlist::fold(unmapped.iter().map(|server| &server.name)),
                example: first.name.clone(),
            }),
        }
    }
}

impl Target {
    /// Whether the client's import of this target points to `server`.
    pub fn is_on(&self, server: &Server) -> bool {
        self.server.as_ref() == Some(&server.name)
    }

    /// The state of the connection, or `None` if the import's state is missing or not recognized.
    pub fn health(&self) -> Option<Health> {
        Health::of(self.state.as_deref()?)
    }
}

fn servers(fs: &FileSystem, imports: &[Import], nid_map: &NidMap) -> Vec<Server> {
    let mut rails = Rails::default();
    let (connected, others): (Vec<_>, Vec<_>) = imports
        .iter()
        .partition(|import| import.state.as_deref() == Some("FULL"));
    for nid in connected
        .iter()
        .chain(&others)
        .filter_map(|import| import.nid())
    {
        rails.place(nid);
    }
    for import in imports {
        for nid in &import.failover_nids {
            rails.place(nid);
        }
        // Both describe one connection. On one network they differ only if it moved between the reads.
        if let (Some(current), Some(label)) = (&import.current_connection, &import.conn_uuid)
            && network(current) != network(label)
        {
            rails.join(current, label);
        }
    }
    for node in &fs.mgs {
        if let Some(known) = node
            .iter()
            .find(|nid| rails.places.contains_key(nid.as_str()))
        {
            node.iter().for_each(|nid| rails.join(known, nid));
        }
    }
    let mut by_host = HashMap::new();
    for nid in rails.nids.clone() {
        if let Some(host) = nid_map
            .host_of(nid)
            .map(String::from)
            .or_else(|| own_address(nid))
        {
            rails.join(by_host.entry(host).or_insert(nid), nid);
        }
    }

    let server = |nids: Vec<String>| {
        let mapped = nids
            .iter()
            .find_map(|nid| nid_map.host_of(nid))
            .map(String::from);
        let host = mapped.or_else(|| nids.iter().find_map(|nid| own_address(nid)));
        let name = host.as_ref().or(nids.first()).cloned().unwrap_or_default();
        Server {
            name,
            host,
            nids,
            standby: true,
        }
    };
    let mut servers: Vec<_> = rails.groups().map(server).collect();
    servers.sort_by(|a, b| natural_order(&a.name, &b.name));
    servers
}

fn network(nid: &str) -> Option<&str> {
    Nid::parse(nid).map(|nid| nid.network)
}

fn own_address(nid: &str) -> Option<String> {
    if nid == LOOPBACK {
        Some("localhost".to_owned())
    } else {
        Some(Nid::parse(nid)?.ip()?.to_string())
    }
}

/// NIDs in groups, each group in the order first seen.
#[derive(Default)]
struct Rails<'a> {
    nids: Vec<&'a str>,
    places: HashMap<&'a str, usize>,
    /// For each NID, the place of its group's first.
    leaders: Vec<usize>,
}

impl<'a> Rails<'a> {
    fn place(&mut self, nid: &'a str) -> usize {
        *self.places.entry(nid).or_insert_with(|| {
            self.leaders.push(self.nids.len());
            self.nids.push(nid);
            self.nids.len() - 1
        })
    }

    fn join(&mut self, a: &'a str, b: &'a str) {
        let (a, b) = (self.place(a), self.place(b));
        let (a, b) = (self.leaders[a], self.leaders[b]);
        if a != b {
            self.leaders
                .iter_mut()
                .filter(|leader| **leader == a.max(b))
                .for_each(|leader| *leader = a.min(b));
        }
    }

    fn groups(&self) -> impl Iterator<Item = Vec<String>> {
        let mut groups: BTreeMap<usize, Vec<String>> = BTreeMap::new();
        for (nid, leader) in self.nids.iter().zip(&self.leaders) {
            groups.entry(*leader).or_default().push((*nid).to_owned());
        }
        groups.into_values()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// OSTs from their label, current connection and failover NIDs.
    fn topology(osts: &[(&str, &str, &[&str])], map: &[(&str, &str)]) -> Topology {
        let import =
            |(index, (label, current, failover)): (usize, &(&str, &str, &[&str]))| Import {
                device: format!("fs-OST{index:04x}-osc-ffff000000000001"),
                conn_uuid: Some((*label).to_owned()),
                current_connection: Some((*current).to_owned()),
                failover_nids: failover.iter().map(|nid| (*nid).to_owned()).collect(),
                ..Import::default()
            };
        let mut nid_map = NidMap::default();
        map.iter()
            .for_each(|(nids, hosts)| nid_map.insert(nids, hosts).unwrap());
        let mgs = vec![vec!["192.0.2.9@o2ib".to_owned(), "9@kfi".to_owned()]];
        let fs = FileSystem {
            name: "fs".into(),
            mount: "/fs".into(),
            instance: None,
            mgs,
        };
        Topology::new(
            &fs,
            &osts.iter().enumerate().map(import).collect::<Vec<_>>(),
            &nid_map,
        )
    }

    #[test]
    fn a_partner_is_a_standby_even_if_the_target_moved_between_two_reads() {
        let pair = ["192.0.2.1@tcp", "192.0.2.2@tcp"];
        let found = topology(&[(pair[0], pair[1], &pair)], &[]);
        let servers: Vec<_> = found
            .servers
            .iter()
            .map(|server| (server.name.as_str(), server.standby))
            .collect();
        assert_eq!(servers, [("192.0.2.1", true), ("192.0.2.2", false)]);
        assert_eq!(
            found.targets[0].partners.as_deref(),
            Some(&["192.0.2.1".to_owned()][..])
        );
    }

    #[test]
    fn rails_merge_by_label_address_map_and_mount_source() {
        let found = topology(
            &[
                ("192.0.2.1@tcp", "192.0.2.129@tcp1", &[]),
                ("192.0.2.1@tcp", "192.0.2.1@tcp", &["192.0.2.1@o2ib"]),
                ("7@kfi", "7@kfi", &["8@kfi"]),
                ("9@kfi", "9@kfi", &[]),
                ("192.0.2.5@tcp", "0@lo", &[]),
            ],
            &[("[7-8]@kfi", "oss7")],
        );
        assert_eq!(
            found.hosts().unwrap(),
            ["192.0.2.9", "192.0.2.129", "localhost", "oss7"]
        );
    }

    #[test]
    fn an_address_that_only_looks_like_one_needs_the_map() {
        let error = topology(&[("192.0.2.1@efa", "192.0.2.1@efa", &[])], &[])
            .hosts()
            .unwrap_err()
            .to_string();
        assert!(
            error.contains("`192.0.2.1@efa HOST`") && error.contains("--nid-map"),
            "{error}"
        );
    }
}
