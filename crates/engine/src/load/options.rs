//! What to read load from, after the flags and the configuration have been combined.

use std::path::PathBuf;
use std::time::Duration;

use lltop_analyze::load::Settings;
use lltop_collect::counters::Selection;
use lltop_collect::lookup::Scheduler;
use lltop_collect::nid_map::NidMap;
use lltop_collect::reduce;
use lltop_model::jobid::Format;
use lltop_transport::Connector;

/// The hosts of a live run.
#[derive(Debug, Clone, PartialEq, Eq)]
pub enum LiveHosts {
    /// These servers.
    Servers(Vec<String>),
    /// The servers of the file system that is mounted at this path.
    ServersOfMount(PathBuf),
    /// These clients.
    Clients(Vec<String>),
    /// This machine as a client: the file system at this path, or all that it mounts.
    ThisClient(Option<PathBuf>),
}

/// How clients, users and jobs get their names.
#[derive(Debug, Clone, Default)]
pub struct NameOptions {
    /// The patterns by which job ids are split. If there are none, the usual ones apply.
    pub jobid_formats: Vec<Format>,
    /// Which scheduler knows the jobs.
    pub scheduler: Scheduler,
    /// Do not resolve host, user or job names.
    pub is_numeric: bool,
}

/// Everything that is needed to read load from real hosts.
pub struct LiveOptions {
    /// Which hosts are read.
    pub hosts: LiveHosts,
    /// The file system's name, for named servers. A mount point brings its own.
    pub title: String,
    /// How the hosts are reached.
    pub connector: Connector,
    /// The time between frames.
    pub interval: Duration,
    /// How long a host may stay silent. `None` derives it from the interval.
    pub timeout: Option<Duration>,
    /// How often usage by owner is read, if at all.
    pub usage_interval: Option<Duration>,
    /// Which targets are read.
    pub selection: Selection,
    /// When a server filters its own output.
    pub reduce: reduce::Mode,
    /// The hosts of NIDs that are not ssh addresses.
    pub nid_map: NidMap,
    /// How names are resolved.
    pub names: NameOptions,
    /// The site's settings for the rules.
    pub findings: Settings,
}
