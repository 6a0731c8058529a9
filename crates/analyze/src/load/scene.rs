//! A frame's totals by target, and its rows by client and by job, made when first needed.

use std::cell::OnceCell;
use std::collections::{BTreeMap, BTreeSet};

use lltop_model::delta::Cell;
use lltop_model::entity::Entity;
use lltop_model::frame::Frame;
use lltop_model::host_role::HostRole;
use lltop_model::load::Load;
use lltop_model::names::Placement;
use lltop_model::op::Op;
use lltop_model::query::{self, Filter, Key, Query, View};
use lltop_model::status::Service;
use lltop_model::target::{Kind, Target};
use lltop_model::traffic::FrameDelta;

/// One frame's load, in the forms that the rules need.
pub(super) struct Scene<'a> {
    pub frame: &'a Frame,
    /// The targets that have rates, sorted by name.
    pub targets: Vec<TargetLoad<'a>>,
    /// The OSTs of each file system together.
    pub file_systems: Vec<Scope<'a>>,
    recovering: Vec<&'a Target>,
    placement: OnceCell<Placement<'a>>,
}

/// The total load of one target.
pub(super) struct TargetLoad<'a> {
    pub target: &'a Target,
    pub server: &'a str,
    pub load: Load,
    pub shown: &'a FrameDelta,
}

/// One target, or the OSTs of one file system.
pub(super) struct Scope<'a> {
    frame: &'a Frame,
    pub fs: &'a str,
    kind: Kind,
    target: Option<&'a Target>,
    clients: OnceCell<View>,
    jobs: OnceCell<View>,
}

impl<'a> Scene<'a> {
    pub fn new(frame: &'a Frame) -> Self {
        // Saved text may hold nothing but job statistics.
        let (traffic, by_target) = match Query::by([Key::Target]) {
            query if frame.clients.deltas.is_empty() => (&frame.jobs, only_tagged(query)),
            query => (&frame.clients, query),
        };
        let totals = query::run(frame, &by_target).rows;
        let mut totals: BTreeMap<_, _> = totals
            .into_iter()
            .filter_map(|mut row| Some((row.key.pop()??, row.load)))
            .collect();
        let with_rates = |shown: &'a FrameDelta| {
            let load = totals
                .remove(shown.delta.target.name())
                .filter(|load| !load.has_no_span)?;
            Some(TargetLoad {
                target: &shown.delta.target,
                server: &shown.delta.server,
                load,
                shown,
            })
        };
        let targets: Vec<_> = traffic.deltas.iter().filter_map(with_rates).collect();
        let osts = targets.iter().filter(|it| it.target.kind() == Kind::Ost);
        let names: BTreeSet<&str> = osts.map(|it| it.target.fs()).collect();
        let file_systems = names
            .into_iter()
            .map(|fs| Scope::new(frame, fs, Kind::Ost, None));
        let recovering = frame.targets.iter().filter(|status| status.is_recovering());
        Self {
            frame,
            placement: OnceCell::new(),
            file_systems: file_systems.collect(),
            targets,
            recovering: recovering.map(|status| &status.target).collect(),
        }
    }

    /// Whether the counters are those of clients, and not of servers.
    pub fn is_from_clients(&self) -> bool {
        self.frame.measured_on == HostRole::Clients
    }

    /// The targets in `scope`.
    pub fn within(&self, scope: &Scope) -> Vec<&TargetLoad<'a>> {
        self.targets
            .iter()
            .filter(|it| scope.holds(it.target))
            .collect()
    }

    pub fn scope_of<'b>(&'b self, target: &'b Target) -> Scope<'b> {
        Scope::new(self.frame, target.fs(), target.kind(), Some(target))
    }

    /// The scheduler's job on a client, unless the client has none or is shared.
    pub fn job_on(&self, client: &str) -> Option<&'a str> {
        let placement = self
            .placement
            .get_or_init(|| Placement::new(&self.frame.names));
        match placement.jobs_on(client) {
            [only] => Some(only),
            _ => None,
        }
    }

    /// A target in recovery serves no client, so it is not compared with others.
    pub fn is_recovering(&self, target: &Target) -> bool {
        self.recovering.contains(&target)
    }

    /// A server's request queues for one kind of target.
    pub fn services(&self, server: &str, kind: Kind) -> impl Iterator<Item = &'a Service> {
        self.frame.services(server, Some(kind))
    }
}

impl<'a> TargetLoad<'a> {
    pub fn is_stale(&self) -> bool {
        !self.shown.fresh
    }

    pub fn entity(&self) -> Entity {
        self.target.into()
    }

    /// Each cell, with the seconds that it covers.
    pub fn cells(&self) -> impl Iterator<Item = (&'a Cell, f64)> {
        let delta = &self.shown.delta;
        let cells = delta.cells.iter();
        cells.map(|cell| (cell, cell.span_s(delta.span_s).unwrap_or(f64::INFINITY)))
    }
}

impl<'a> Scope<'a> {
    fn new(frame: &'a Frame, fs: &'a str, kind: Kind, target: Option<&'a Target>) -> Self {
        Self {
            frame,
            fs,
            kind,
            target,
            clients: OnceCell::new(),
            jobs: OnceCell::new(),
        }
    }

    pub fn holds(&self, target: &Target) -> bool {
        match self.target {
            Some(only) => only == target,
            None => target.kind() == self.kind && target.fs() == self.fs,
        }
    }

    fn query(&self, key: Key) -> Query {
        let filter = match self.target {
            Some(target) => Filter::exactly(Key::Target, Some(target.name().into())),
            None => Filter::exactly(Key::Fs, Some(self.fs.into())),
        };
        Query {
            kind: Some(self.kind),
            ..Query::by([key]).filtered(filter)
        }
    }

    pub fn clients(&self) -> &View {
        self.clients
            .get_or_init(|| query::run(self.frame, &self.query(Key::Client)))
    }

    /// The rows by job. They use only job statistics that cover the same period as the load, and
    /// have no estimated row.
    pub fn jobs(&self) -> &View {
        self.jobs
            .get_or_init(|| query::run(self.frame, &only_tagged(self.query(Key::Job))))
    }
}

/// Limits a query to current job statistics. That also leaves out the locks of a job's nodes, which
/// would look like failed lookups without their requests.
fn only_tagged(query: Query) -> Query {
    Query {
        only_current_jobs: true,
        filters: [query.filters, Vec::from_iter("jobid=*".parse().ok())].concat(),
        ..query
    }
}

/// Reads and writes per second. Deletions are left out, because they come from the MDS.
pub(super) fn io_requests(load: &Load) -> f64 {
    load.count(Op::READ).rate + load.count(Op::WRITE).rate
}

pub(super) fn bytes(load: &Load) -> f64 {
    load.bytes().rate
}

/// The bytes a second of a read or a write.
pub(super) fn bytes_of(load: &Load, op: Op) -> f64 {
    if op == Op::READ {
        load.read_bytes.rate
    } else {
        load.write_bytes.rate
    }
}
