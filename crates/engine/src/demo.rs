//! The simulated cluster, behind the same framing and parser as real servers.

use std::sync::Arc;
use std::time::Duration;

use jiff::Timestamp;
use lltop_collect::counters::Selection;
use lltop_collect::live::{self, NamedHost};
use lltop_collect::nid_map::NidMap;
use lltop_model::host_role::HostRole;
use lltop_model::jobid::Format;
use lltop_model::names::{Job, Names};
use lltop_sim::{Cluster, Outcome, Scenario, Site, Spec, User};
use lltop_transport::{Connector, Responder, Response};
use tokio::time::Instant;

use crate::load::finish::Naming;
use crate::load::{LoadFeed, NameOptions};
use crate::purpose::Purpose;

/// Shorter than for real servers, so that a newcomer sees things move.
const DEFAULT_INTERVAL: Duration = Duration::from_secs(2);

/// Which scenario the demo plays, and how it is read.
#[derive(Debug, Clone)]
pub struct DemoOptions {
    /// What happens on the cluster.
    pub scenario: Scenario,
    /// Picks the culprit and the background load.
    pub seed: u64,
    /// Whose counters are read.
    pub role: HostRole,
    /// The time between frames, if not the demo's own.
    pub interval: Option<Duration>,
    /// How often usage by owner is read, if at all.
    pub usage_interval: Option<Duration>,
    /// Which targets are read.
    pub selection: Selection,
    /// The simulator stands in for DNS, the user database and the scheduler.
    pub names: NameOptions,
}

impl DemoOptions {
    /// The number of the scenario's culprit or, without one, of the first job that is running.
    pub fn main_job(&self) -> Option<String> {
        let site = Site::new(&Spec::new(self.scenario, self.seed));
        let culprit = site
            .expected_finding
            .as_ref()
            .and_then(|it| site.jobs.get(it.job?));
        Some(culprit.or(site.scheduled(0.0).next())?.id?.to_string())
    }

    /// Starts the scenario now. Call it inside the runtime.
    pub fn open(&self, purpose: Purpose) -> LoadFeed {
        let simulation = Simulation::start(self.scenario, self.seed);
        let hosts: Vec<_> = simulation
            .cluster
            .servers
            .iter()
            .map(|server| server.name.clone())
            .collect();
        let connector = simulation.connector();
        let options = live::LoadOptions {
            connector: connector.clone(),
            interval: self.interval.unwrap_or(DEFAULT_INTERVAL),
            timeout: None,
            first_frame: purpose.first_frame(),
            selection: self.selection.clone(),
            jobs: purpose.job_use(),
            reduce: lltop_collect::reduce::Mode::Never,
            reads_recent_log: purpose == Purpose::Diagnosis,
            usage_interval: self.usage_interval,
        };
        let driver = match self.role {
            HostRole::Servers => live::servers(&hosts, options),
            HostRole::Clients => {
                let nodes = simulation
                    .cluster
                    .nodes()
                    .map(|it| NamedHost::from(it.host.clone()));
                live::clients(&Vec::from_iter(nodes), simulation.nid_map(), &options)
            }
        };
        let (jobid_formats, is_numeric) = (self.names.jobid_formats.clone(), self.names.is_numeric);
        let naming = Naming::Known(Box::new(move || {
            Arc::new(simulation.names(jobid_formats.clone(), is_numeric))
        }));
        LoadFeed::new(
            Site::FILE_SYSTEM.to_owned(),
            driver,
            connector,
            naming,
            purpose,
        )
    }
}

/// A simulated cluster that runs in real time. Every demo command reads one.
pub struct Simulation {
    cluster: Cluster,
    began: Instant,
}

impl Simulation {
    /// Starts `scenario` now.
    pub fn start(scenario: Scenario, seed: u64) -> Arc<Self> {
        tracing::info!(scenario = scenario.name(), seed, "starting the demo");
        let spec = Spec {
            epoch: Timestamp::now().as_duration().as_secs_f64(),
            ..Spec::new(scenario, seed)
        };
        let (cluster, began) = (Cluster::new(spec), Instant::now());
        Arc::new(Self { cluster, began })
    }

    /// Runs commands on the simulated hosts.
    pub fn connector(self: &Arc<Self>) -> Connector {
        Connector::in_process(self.clone())
    }

    /// The hosts, jobs and faults.
    pub fn site(&self) -> &Site {
        &self.cluster
    }

    /// The kernel messages of all hosts so far.
    pub(crate) fn journal(&self) -> String {
        self.cluster.journal(self.now_s())
    }

    fn now_s(&self) -> f64 {
        self.began.elapsed().as_secs_f64()
    }

    fn nid_map(&self) -> NidMap {
        let mut map = NidMap::default();
        for server in &self.cluster.servers {
            // A server that the map rejects is shown by its address.
            let _ = map.insert(&server.nid, &server.name);
        }
        map
    }

    /// What DNS, the user database and the scheduler would say.
    pub(crate) fn names(&self, jobid_formats: Vec<Format>, is_numeric: bool) -> Names {
        let mut names = Names {
            jobid_formats,
            ..Names::default()
        };
        if is_numeric {
            return names;
        }
        let cluster = &self.cluster;
        let remote = cluster
            .clients
            .iter()
            .filter(|client| !client.nid.ends_with("@lo"));
        names
            .hosts
            .extend(remote.map(|client| (client.nid.as_str().into(), client.host.as_str().into())));
        names.users.extend(
            User::ALL
                .iter()
                .map(|user| (user.uid.to_string().into(), user.name.into())),
        );
        for job in cluster.scheduled(self.now_s()) {
            let known = Job {
                alias: None,
                uid: Some(job.user.uid.to_string().into()),
                user: Some(job.user.name.into()),
                account: Some(job.user.account.to_owned()),
                name: Some(job.name.to_owned()),
                nodes: cluster.hosts_of(job).map(Arc::from).collect(),
                is_from_slurm: true,
            };
            names
                .jobs
                .extend(job.id.map(|id| (id.to_string().into(), Arc::new(known))));
        }
        names
    }
}

impl Responder for Simulation {
    fn respond(&self, host: &str, script: &str) -> Response {
        match self.cluster.respond(host, script, self.now_s()) {
            Outcome::Ended {
                stdout,
                stderr,
                status,
            } => Response::Output {
                stdout,
                stderr,
                status,
                delay: Duration::ZERO,
            },
            Outcome::Unreachable(message) => Response::Dead(message),
            Outcome::Hung => Response::Hung,
        }
    }
}
