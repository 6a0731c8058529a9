//! Real servers: those that are named, or those of a mount point.

use std::path::Path;

use lltop_collect::discover::{self, FileSystem, Topology};
use lltop_collect::live;
use lltop_collect::lookup::Polling;

use super::clients::Clients;
use super::finish::Naming;
use super::frames::Frames;
use super::options::{LiveHosts, LiveOptions};
use crate::error::Error;
use crate::purpose::Purpose;

/// Finds the servers of a mount point without connecting to any.
pub async fn discover(mount: &Path, site: &LiveOptions) -> Result<(FileSystem, Topology), Error> {
    let fs = discover::find(mount).await?;
    let topology = discover::discover(&fs, &site.nid_map).await?;
    tracing::info!(
        fs = fs.name,
        servers = topology.servers.len(),
        targets = topology.targets.len(),
        "discovered the file system"
    );
    site.connector.make_room_for(topology.hosts()?.len())?;
    if live::hosts_of(&topology, &site.selection).is_empty() {
        return Err(Error::NoChosenServer(fs.name));
    }
    Ok((fs, topology))
}

/// Starts reading real hosts. Call it inside the runtime.
pub async fn open(site: LiveOptions, purpose: Purpose) -> Result<Frames, Error> {
    tracing::info!(hosts = ?site.hosts, interval = ?site.interval, ?purpose, "reading load");
    let limits = purpose.scheduler_limits();
    let polling = Polling {
        interval: site.interval,
        min_gap: limits.min_gap,
    };
    let naming = Naming::of(&site.names, site.nid_map.clone(), polling);
    // The first frame can name a node's job only if the scheduler listed it before the baseline.
    if let Some(lookup) = naming.lookup().filter(|_| purpose.reads_jobs()) {
        lookup.wait_for_scheduler(limits.first_answer).await;
    }
    let options = live::LoadOptions {
        connector: site.connector.clone(),
        interval: site.interval,
        timeout: site.timeout,
        first_frame: purpose.first_frame(),
        selection: site.selection.clone(),
        jobs: purpose.job_use(),
        reduce: site.reduce,
    };
    Ok(match &site.hosts {
        LiveHosts::Servers(hosts) => {
            let driver = live::servers(hosts, options);
            Frames::new(site.title, driver, site.connector, naming, purpose)
        }
        LiveHosts::ServersOfMount(mount) => {
            let (fs, topology) = discover(mount, &site).await?;
            let (title, mount) = (fs.name.clone(), fs.mount.clone());
            let driver = live::mount(fs, &topology, site.nid_map, options);
            let mut frames = Frames::new(title, driver, site.connector, naming, purpose);
            frames.mount = Some(mount);
            frames
        }
        LiveHosts::Clients(hosts) => {
            Clients::named(hosts).open(site.nid_map, options, naming, purpose)
        }
        LiveHosts::ThisClient(mount) => {
            let client = Clients::this_machine(mount.as_deref()).await?;
            client.open(site.nid_map, options, naming, purpose)
        }
    })
}
