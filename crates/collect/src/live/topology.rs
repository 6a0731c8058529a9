//! Which servers to read for a mount point, now and after a failover.

use std::time::Duration;

use lltop_model::target::Target;
use tokio::sync::mpsc;
use tokio::task::JoinSet;

use crate::counters::Selection;
use crate::discover::{self, FileSystem, Topology};
use crate::nid_map::NidMap;

/// Discovery reads only this machine's memory, so it can be repeated often.
const LONGEST_PERIOD: Duration = Duration::from_secs(10);

/// Repeats the discovery of a file system until it is dropped.
pub(super) struct Rediscovery {
    topologies: mpsc::Receiver<Topology>,
    _task: JoinSet<()>,
}

impl Rediscovery {
    pub fn start(fs: FileSystem, nid_map: NidMap, interval: Duration) -> Self {
        let period = (interval * 2).clamp(Duration::from_secs(1), LONGEST_PERIOD);
        let (sender, topologies) = mpsc::channel(1);
        let mut task = JoinSet::new();
        task.spawn(async move {
            while !sender.is_closed() {
                tokio::time::sleep(period).await;
                if let Ok(topology) = discover::discover(&fs, &nid_map).await {
                    let _ = sender.send(topology).await;
                }
            }
        });
        Self {
            topologies,
            _task: task,
        }
    }

    /// Safe to cancel.
    pub async fn next(&mut self) -> Option<Topology> {
        self.topologies.recv().await
    }
}

/// The hosts that hold or may take over a selected target, and whether each is only a standby.
pub fn hosts_of(topology: &Topology, selection: &Selection) -> Vec<(String, bool)> {
    let selected: Vec<_> = topology
        .targets
        .iter()
        .filter(|target| selection.keeps(&Target::new(target.name.as_str())))
        .collect();
    let role = |server: &discover::Server| {
        let holds = selected
            .iter()
            .any(|target| !target.deactivated && target.server.as_ref() == Some(&server.name));
        let may_hold = || {
            selected.iter().any(|target| {
                target
                    .server
                    .iter()
                    .chain(target.partners.iter().flatten())
                    .any(|name| *name == server.name)
            })
        };
        Some((server.host.clone()?, !holds)).filter(|_| holds || may_hold())
    };
    topology.servers.iter().filter_map(role).collect()
}
