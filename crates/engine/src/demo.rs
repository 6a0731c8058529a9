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
use lltop_sim::load::{Cluster, Reach, Scenario, Spec};
use lltop_transport::{Connector, Responder, Response};
use tokio::time::Instant;

use crate::load::finish::Naming;
use crate::load::{Frames, NameOptions};
use crate::purpose::Purpose;

/// Nothing is spared by waiting, and a newcomer should see things move.
const DEFAULT_INTERVAL: Duration = Duration::from_secs(2);

/// Which story the demo plays, and how it is read.
#[derive(Debug, Clone)]
pub struct DemoOptions {
    /// The story.
    pub scenario: Scenario,
    /// Picks the culprit and the background load.
    pub seed: u64,
    /// Whose counters are read.
    pub role: HostRole,
    /// The time between frames, if not the demo's own.
    pub interval: Option<Duration>,
    /// Which targets are read.
    pub selection: Selection,
    /// The simulator stands in for DNS, the user database and the scheduler.
    pub names: NameOptions,
}

impl DemoOptions {
    /// Starts the story now. Call it inside the runtime.
    pub fn open(&self, purpose: Purpose) -> Frames {
        tracing::info!(
            scenario = self.scenario.name(),
            seed = self.seed,
            "starting the demo"
        );
        let spec = Spec {
            epoch: Timestamp::now().as_duration().as_secs_f64(),
            ..Spec::new(self.scenario, self.seed)
        };
        let story = Arc::new(Story {
            cluster: Cluster::new(spec),
            began: Instant::now(),
        });
        let hosts: Vec<_> = story
            .cluster
            .servers
            .iter()
            .map(|server| server.name.clone())
            .collect();
        let connector = Connector::in_process(story.clone());
        let options = live::LoadOptions {
            connector: connector.clone(),
            interval: self.interval.unwrap_or(DEFAULT_INTERVAL),
            timeout: None,
            first_frame: purpose.first_frame(),
            selection: self.selection.clone(),
            jobs: purpose.job_use(),
            reduce: lltop_collect::reduce::Mode::Never,
        };
        let driver = match self.role {
            HostRole::Servers => live::servers(&hosts, options),
            HostRole::Clients => {
                let nodes = story
                    .cluster
                    .nodes()
                    .map(|it| NamedHost::from(it.host.clone()));
                live::clients(&Vec::from_iter(nodes), story.nid_map(), &options)
            }
        };
        let (jobid_formats, is_numeric) = (self.names.jobid_formats.clone(), self.names.is_numeric);
        let naming = Naming::Known(Box::new(move || {
            Arc::new(story.names(jobid_formats.clone(), is_numeric))
        }));
        Frames::new(
            Cluster::FILE_SYSTEM.to_owned(),
            driver,
            connector,
            naming,
            purpose,
        )
    }
}

struct Story {
    cluster: Cluster,
    began: Instant,
}

impl Story {
    fn now_s(&self) -> f64 {
        self.began.elapsed().as_secs_f64()
    }

    fn nid_map(&self) -> NidMap {
        let mut map = NidMap::default();
        for server in &self.cluster.servers {
            // A server that cannot be entered goes by its address.
            let _ = map.insert(&server.nid, &server.name);
        }
        map
    }

    /// A node is asked for its counters, or else for its mounts.
    fn respond_as_node(&self, host: &str, patterns: &[&String]) -> Response {
        if patterns.is_empty() {
            return Response::ok(self.cluster.mount_line());
        }
        match self.cluster.client_get_param(host, patterns, self.now_s()) {
            Some((stdout, exit)) => Response::Answer {
                stdout,
                stderr: exit.stderr,
                status: exit.status.into(),
                delay: Duration::ZERO,
            },
            None => Response::Dead(format!("the simulated cluster has no {host}")),
        }
    }

    /// What DNS, the user database and the scheduler would say.
    fn names(&self, jobid_formats: Vec<Format>, is_numeric: bool) -> Names {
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
            Cluster::USERS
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

impl Responder for Story {
    fn respond(&self, host: &str, script: &str) -> Response {
        let now_s = self.now_s();
        let words = shlex::split(script).unwrap_or_default();
        let patterns: Vec<_> = words
            .iter()
            .skip_while(|word| *word != "get_param")
            .skip(1)
            .collect();
        if self.cluster.server(host).is_none() {
            return self.respond_as_node(host, &patterns);
        }
        match self.cluster.reach(host, now_s) {
            Reach::Up => {}
            Reach::Down => return Response::Dead("ssh: Connection refused".to_owned()),
            Reach::Hung { .. } => return Response::Hung,
        }
        let mut stdout = Vec::new();
        match self.cluster.get_param(host, &patterns, now_s, &mut stdout) {
            Ok(exit) => Response::Answer {
                stdout,
                stderr: exit.stderr,
                status: exit.status.into(),
                delay: Duration::ZERO,
            },
            Err(error) => Response::Dead(error.to_string()),
        }
    }
}
