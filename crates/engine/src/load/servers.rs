//! Real servers: those that are named, or those of a mount point.

use std::path::Path;

use lltop_analyze::load::Analyzer;
use lltop_collect::discover::{self, FileSystem, Topology};
use lltop_collect::live;
use lltop_collect::lookup::Polling;

use super::clients::Clients;
use super::feed::LoadFeed;
use super::finish::Naming;
use super::options::{LiveHosts, LiveOptions};
use crate::error::Error;
use crate::purpose::Purpose;

/// Finds the servers of a mount point without connecting to any.
pub async fn discover(
    mount: &Path,
    live_options: &LiveOptions,
) -> Result<(FileSystem, Topology), Error> {
    let fs = discover::find(mount).await?;
    let topology = discover::discover(&fs, &live_options.nid_map).await?;
    tracing::info!(
        fs = fs.name,
        servers = topology.servers.len(),
        targets = topology.targets.len(),
        "discovered the file system"
    );
    live_options
        .connector
        .make_room_for(topology.hosts()?.len())?;
    if live::hosts_of(&topology, &live_options.selection).is_empty() {
        return Err(Error::NoChosenServer(fs.name));
    }
    Ok((fs, topology))
}

/// Starts reading real hosts. Call it inside the runtime.
pub async fn open(live_options: LiveOptions, purpose: Purpose) -> Result<LoadFeed, Error> {
    tracing::info!(hosts = ?live_options.hosts, interval = ?live_options.interval, ?purpose, "reading load");
    let limits = purpose.scheduler_limits();
    let polling = Polling {
        interval: live_options.interval,
        min_gap: limits.min_gap,
    };
    let naming = Naming::of(&live_options.names, live_options.nid_map.clone(), polling);
    // The first frame can name a node's job only if the scheduler listed it before the baseline.
    if let Some(lookup) = naming.lookup().filter(|_| purpose.reads_jobs()) {
        lookup.wait_for_scheduler(limits.first_response).await;
    }
    let options = live::LoadOptions {
        connector: live_options.connector.clone(),
        interval: live_options.interval,
        timeout: live_options.timeout,
        first_frame: purpose.first_frame(),
        selection: live_options.selection.clone(),
        jobs: purpose.job_use(),
        reduce: live_options.reduce,
        reads_recent_log: purpose == Purpose::Diagnosis,
        usage_interval: live_options.usage_interval,
    };
    let mut feed = match &live_options.hosts {
        LiveHosts::Servers(hosts) => {
            let driver = live::servers(hosts, options);
            LoadFeed::new(
                live_options.title,
                driver,
                live_options.connector,
                naming,
                purpose,
            )
        }
        LiveHosts::ServersOfMount(mount) => {
            let (fs, topology) = discover(mount, &live_options).await?;
            let title = fs.name.clone();
            let driver = live::mount(fs.clone(), &topology, live_options.nid_map, options);
            let mut frames = LoadFeed::new(title, driver, live_options.connector, naming, purpose);
            frames.file_system = Some(fs);
            frames
        }
        LiveHosts::Clients(hosts) => {
            Clients::named(hosts).open(live_options.nid_map, options, naming, purpose)
        }
        LiveHosts::ThisClient(mount) => {
            let client = Clients::this_machine(mount.as_deref()).await?;
            client.open(live_options.nid_map, options, naming, purpose)
        }
    };
    // `lltop why` sets up rules of its own.
    if purpose != Purpose::Diagnosis {
        let settings = feed.with_pools_resolved(live_options.findings).await;
        feed.set_analyzer(Analyzer::new(settings));
    }
    Ok(feed)
}
