//! `lltop files` and `lltop ps`.

use std::path::PathBuf;
use std::sync::Arc;
use std::time::Duration;

use lltop_analyze::trace::{ProcessOrder, sort_processes};
use lltop_collect::discover;
use lltop_collect::processes::Scope;
use lltop_model::candidate::FileReport;
use lltop_model::focus::Focus;
use lltop_model::names::Names;
use lltop_model::process::{Process, ProcessReport};
use lltop_model::query::{Filter, Key};
use lltop_transport::Connector;
use tokio::time::Instant;

use super::tracer::{Limits, Tracer, own_name};
use crate::demo::Simulation;
use crate::error::Error;
use crate::load::LoadFeed;
use crate::purpose::Purpose;
use crate::runtime;
use crate::why::{self, WhyOptions};

/// The settings of `lltop files`.
pub struct FilesOptions {
    /// How the load is measured.
    pub load: WhyOptions,
    /// Which load is in question. Without a filter, it is that of the first finding, or all.
    pub filters: Vec<Filter>,
    /// The limits of everything after the measurement.
    pub limits: Limits,
}

/// Measures the load of the hosts that `open` connects to, and ranks the open files against it.
pub fn files(
    options: FilesOptions,
    open: impl AsyncFnOnce(Purpose) -> Result<LoadFeed, Error>,
) -> Result<FileReport, Error> {
    why::with_feed(open, async |feed, progress| {
        let frame = why::measure(feed, options.load, progress).await?;
        let of_finding = frame.results.findings.iter().find_map(Focus::of_finding);
        let focus = of_finding
            .filter(|_| options.filters.is_empty())
            .unwrap_or(Focus::filtered(options.filters));
        progress.set_message("Reading the open files");
        Ok(super::files::behind(&feed.tracer(), &frame, &focus, options.limits).await)
    })
}

/// Whose processes are read.
pub enum PsNodes {
    /// Those of these hosts.
    Named(Vec<String>),
    /// Those of this machine that use the file system at this path, or any Lustre mount.
    ThisMachine(Option<PathBuf>),
}

/// The settings of `lltop ps`.
pub struct PsOptions {
    /// Which processes are kept, by job, user, program or client.
    pub filters: Vec<Filter>,
    /// Which come first.
    pub order: ProcessOrder,
    /// Do not resolve user names.
    pub is_numeric: bool,
    /// The time for all nodes.
    pub deadline: Duration,
}

impl PsOptions {
    /// The keys that a process can be filtered by.
    pub const KEYS: [Key; 4] = [Key::Job, Key::User, Key::Program, Key::Client];

    async fn run(
        &self,
        tracer: &Tracer,
        nodes: &[String],
        scope: &Scope,
        names: Arc<Names>,
    ) -> ProcessReport {
        let nodes = Vec::from_iter(nodes.iter().map(|it| Arc::from(it.as_str())));
        let (mut report, _) = super::processes::of_nodes(
            tracer,
            &nodes,
            scope,
            &names,
            Instant::now() + self.deadline,
        )
        .await;
        let passes = |process: &Process, filter: &Filter| {
            let value = match filter.key {
                Key::Job => process.job.as_deref(),
                Key::User => process.uid.as_deref(),
                Key::Program => Some(process.name.as_str()),
                _ => Some(&*process.node),
            };
            filter.keeps(value, &report.names)
        };
        report
            .processes
            .retain(|process| self.filters.iter().all(|it| passes(process, it)));
        report.is_filtered = !self.filters.is_empty();
        sort_processes(&mut report.processes, self.order);
        report
    }
}

/// Samples the processes of real nodes.
pub fn ps(
    connector: &Connector,
    nodes: &PsNodes,
    options: &PsOptions,
) -> Result<ProcessReport, Error> {
    let mut tracer = Tracer::new(connector, None, !options.is_numeric);
    if let PsNodes::ThisMachine(_) = nodes {
        tracer.remote = tracer.local.clone();
    }
    runtime::run_once(&[connector, &tracer.local], async {
        let mut scope = Scope::default();
        if let PsNodes::ThisMachine(Some(path)) = nodes {
            let fs = discover::find(path).await?;
            scope = Scope {
                fs: Some(fs.name.into()),
                mount: fs.mount.to_str().map(str::to_owned),
            };
        }
        let nodes = match nodes {
            PsNodes::Named(nodes) => nodes.clone(),
            PsNodes::ThisMachine(_) => vec![own_name()],
        };
        Ok(options.run(&tracer, &nodes, &scope, Arc::default()).await)
    })?
}

/// Samples the processes of simulated nodes, by default of all.
pub fn demo_ps(
    simulation: &Arc<Simulation>,
    nodes: &[String],
    options: &PsOptions,
) -> Result<ProcessReport, Error> {
    let all = Vec::from_iter(simulation.site().nodes().map(|it| it.host.clone()));
    let nodes = if nodes.is_empty() { &all } else { nodes };
    let (connector, names) = (
        simulation.connector(),
        simulation.names(Vec::new(), options.is_numeric),
    );
    let tracer = Tracer::new(&connector, None, false);
    runtime::run_once(
        &[&connector],
        options.run(&tracer, nodes, &Scope::default(), Arc::new(names)),
    )
}
