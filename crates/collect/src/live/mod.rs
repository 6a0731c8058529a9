//! Live frames: a sampler for each server, on one tick.

mod background;
mod clients;
mod details;
mod health;
mod intake;
mod jobs;
pub mod plan;
mod reader;
mod reducer;
mod report;
mod restraint;
mod sampler;
mod trouble;

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;
use std::time::Duration;

use jiff::Timestamp;
use lltop_model::assemble::Assembler;
use lltop_model::frame::Frame;
use lltop_model::notice::by_reason;
use lltop_model::status::State;
use lltop_model::target::Target;
use lltop_transport::Connector;
use tokio::sync::mpsc;
use tokio::task::JoinSet;

use self::report::Report;
use self::sampler::Sampler;
pub use self::trouble::Trouble;
use crate::attendance::Attendance;
use crate::discover::{self, FileSystem, Topology};
use crate::ledger::Selection;
use crate::nid_map::NidMap;
use crate::pace::{Pace, Start, Step};
use crate::reduce;

/// Discovery reads only this machine's memory, so it can be repeated often.
const REDISCOVERY: Duration = Duration::from_secs(10);

/// How long a screen shows a notice that other views print once.
const NOTICE_LIFE_S: f64 = 60.0;

#[derive(Clone)]
pub struct Options {
    pub connector: Connector,
    pub interval: Duration,
    /// The longest silence; by default the interval, and at least 7 s.
    pub timeout: Option<Duration>,
    pub start: Start,
    pub selection: Selection,
    pub jobs: JobUse,
    pub reduce: reduce::Mode,
}

/// What job statistics are needed for.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum JobUse {
    /// They are costly, so a view that cannot show them leaves them alone.
    None,
    /// Findings, or views that may be chosen later.
    Extra,
    /// The first frame would be empty without them, so it waits for them.
    Rows,
}

pub enum Update {
    /// It has no names and no findings yet.
    Frame(Box<Frame>),
    /// A server answered or failed. These NIDs are new to it.
    Heard(Vec<Arc<str>>),
}

pub struct Collector {
    options: Options,
    pace: Pace<Sampler>,
    assembler: Assembler,
    servers: BTreeSet<Arc<str>>,
    attendance: Attendance,
    reading_jobs: BTreeSet<Arc<str>>,
    /// By server: what is to be said about its jobs.
    job_notes: BTreeMap<Arc<str>, String>,
    /// By server: why its answers are not reduced.
    plain_notes: BTreeMap<Arc<str>, String>,
    /// By server: the last result of `health_check`, and until when it holds.
    health: BTreeMap<Arc<str>, (bool, f64)>,
    /// By server: why its health is unknown.
    health_notes: BTreeMap<Arc<str>, String>,
    /// Said once: the server, the text, and when it was reported.
    notices: Vec<(Arc<str>, String, f64)>,
    topologies: Option<(mpsc::Receiver<Topology>, JoinSet<()>)>,
}

impl Collector {
    fn new(options: Options) -> Self {
        Self {
            pace: Pace::new(options.interval, options.start),
            assembler: Assembler::new(Some(options.interval.as_secs_f64())),
            options,
            servers: BTreeSet::new(),
            attendance: Attendance::default(),
            reading_jobs: BTreeSet::new(),
            job_notes: BTreeMap::new(),
            plain_notes: BTreeMap::new(),
            health: BTreeMap::new(),
            health_notes: BTreeMap::new(),
            notices: Vec::new(),
            topologies: None,
        }
    }

    pub fn of_servers(hosts: &[String], options: Options) -> Self {
        let mut collector = Self::new(options);
        hosts.iter().for_each(|host| collector.add(host, false));
        collector
    }

    /// Keeps to one file system, and follows its targets from server to server.
    pub fn of_mount(
        fs: FileSystem,
        topology: &Topology,
        nid_map: NidMap,
        mut options: Options,
    ) -> Self {
        options.selection.fs = Some(fs.name.clone());
        let period = REDISCOVERY.min(options.interval * 2);
        let mut collector = Self::new(options);
        collector.follow(topology);
        let (sender, receiver) = mpsc::channel(1);
        let mut task = JoinSet::new();
        task.spawn(async move {
            while !sender.is_closed() {
                tokio::time::sleep(period.max(Duration::from_secs(1))).await;
                if let Ok(topology) = discover::discover(&fs, &nid_map).await {
                    let _ = sender.send(topology).await;
                }
            }
        });
        collector.topologies = Some((receiver, task));
        collector
    }

    fn add(&mut self, host: &str, is_standby: bool) {
        let name = Arc::<str>::from(host);
        self.assembler.add_server(&name, is_standby);
        if self.servers.insert(name.clone()) {
            self.pace
                .add(name.clone(), Sampler::new(&name, &self.options));
        }
    }

    fn follow(&mut self, topology: &Topology) {
        // A server that discovery no longer names is still read, and matters only if it serves.
        self.servers
            .iter()
            .for_each(|name| self.assembler.add_server(name, true));
        for (host, is_standby) in hosts_of(topology, &self.options.selection) {
            self.add(&host, is_standby);
        }
        let expected = topology
            .expected_targets()
            .map(|target| Target::new(target.name.as_str()));
        self.assembler
            .expect(expected.filter(|target| self.options.selection.keeps(target)));
    }

    /// Safe to cancel.
    pub async fn next(&mut self) -> Update {
        loop {
            let rediscovered = async { self.topologies.as_mut()?.0.recv().await };
            tokio::select! {
                Some(topology) = rediscovered => self.follow(&topology),
                step = self.pace.next() => return match step {
                    Step::Report { host, report } => Update::Heard(self.take(host, report)),
                    Step::Frame => Update::Frame(Box::new(self.frame())),
                },
            }
        }
    }

    fn take(&mut self, server: Arc<str>, report: Report) -> Vec<Arc<str>> {
        let now_s = self.pace.now_s();
        self.reading_jobs.remove(&server);
        match report {
            Report::Clients(answer, new_nids) => {
                self.assembler.answered(&server, *answer, now_s);
                self.attendance.answered(server);
                return new_nids;
            }
            Report::JobsAsked => drop(self.reading_jobs.insert(server)),
            Report::Jobs(answer) => {
                self.job_notes.remove(&server);
                if answer.rest_s > 0.0 {
                    self.job_notes.insert(
                        server.clone(),
                        format!(
                            "reads are slow, so jobs are read only every {:.0}s",
                            answer.rest_s
                        ),
                    );
                }
                self.assembler.jobs_answered(&server, answer, now_s);
            }
            Report::Failed(trouble) => {
                self.assembler.failed(&server, trouble.what.clone());
                self.job_notes.remove(&server);
                self.health_notes.remove(&server);
                self.attendance.failed(server, trouble);
            }
            Report::Unreduced(why) => drop(self.plain_notes.insert(server, why)),
            Report::JobsOverdue(waited) => {
                let note = format!(
                    "job figures are not current: job_stats has not answered for {:.0}s",
                    waited.as_secs_f64()
                );
                self.job_notes.insert(server, note);
            }
            Report::Health {
                is_healthy,
                valid_for,
            } => {
                self.health_notes.remove(&server);
                let until_s = now_s + valid_for.as_secs_f64();
                self.health.insert(server, (is_healthy, until_s));
            }
            Report::HealthUnknown(why) => {
                if let Some((_, until_s)) = self.health.get_mut(&server) {
                    *until_s = 0.0;
                }
                match why.map(|why| format!("health is unknown: health_check: {why}")) {
                    Some(note) => self.health_notes.insert(server, note),
                    None => self.health_notes.remove(&server),
                };
            }
            Report::Notice(text) => self.notices.push((server, text, now_s)),
            Report::JobsFailed(trouble) => {
                let note = format!("no job statistics: {}", trouble.what);
                self.job_notes.insert(server, note);
            }
        }
        Vec::new()
    }

    fn frame(&mut self) -> Frame {
        for (server, waited) in self.pace.outstanding() {
            self.assembler.overdue(server, waited.as_secs_f64());
        }
        let mut frame = self
            .assembler
            .frame(self.pace.now_s(), Some(Timestamp::now()));
        for server in &mut frame.servers {
            // "Not healthy" stands until the server says otherwise.
            let health = self
                .health
                .get(&server.name)
                .filter(|(is_healthy, until_s)| {
                    server.state != State::Missing && (!is_healthy || self.pace.now_s() <= *until_s)
                });
            server.healthy = server.healthy.or(health.map(|(is_healthy, _)| *is_healthy));
            let is_waiting =
                server.state != State::Ok && !self.troubles().contains_key(&server.name);
            if let Some(error) = &mut server.error
                && is_waiting
                && self.reading_jobs.contains(&server.name)
            {
                *error += ", while it reads job_stats";
            }
        }
        frame.notes.extend(by_reason(
            self.job_notes
                .iter()
                .chain(&self.health_notes)
                .chain(&self.plain_notes)
                .map(|(server, note)| (server.as_ref(), note)),
        ));
        let notices = self.notices.iter();
        frame.notes.extend(by_reason(
            notices.map(|(server, text, _)| (server.as_ref(), text)),
        ));
        let (is_screen, now_s) = (self.options.start == Start::Early, self.pace.now_s());
        self.notices
            .retain(|(.., since_s)| is_screen && now_s - since_s < NOTICE_LIFE_S);
        frame
    }

    /// What a screen shows before the first rates.
    pub fn progress(&self) -> String {
        self.attendance.progress(self.servers.len(), "servers")
    }

    /// The servers that give no counters now.
    pub fn troubles(&self) -> &BTreeMap<Arc<str>, Trouble> {
        self.attendance.troubles()
    }
}

/// The hosts that hold or may take over a selected target, and whether each only stands by.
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
