//! A frame's totals by target, and its rows by client and by job, made when first needed.

use std::cell::OnceCell;
use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;

use lltop_model::delta::{Cell, LOOPBACK_NID, Who};
use lltop_model::entity::Entity;
use lltop_model::frame::Frame;
use lltop_model::host_role::HostRole;
use lltop_model::load::Load;
use lltop_model::names::Placement;
use lltop_model::query::{self, Filter, Key, Query, View};
use lltop_model::status::Service;
use lltop_model::target::{Kind, Target};
use lltop_model::traffic::FrameDelta;

/// One frame's load, in the forms that the rules need.
pub(super) struct FrameLoad<'a> {
    pub frame: &'a Frame,
    /// The targets that have rates, sorted by name.
    pub targets: Vec<TargetLoad<'a>>,
    /// The OSTs of each file system together.
    pub file_systems: Vec<Scope<'a>>,
    /// False if clients are read and none of them counts its waits for locks.
    pub counts_lock_waits: bool,
    placement: OnceCell<Placement<'a>>,
}

/// The total load of one target.
pub(super) struct TargetLoad<'a> {
    pub target: &'a Target,
    pub server: &'a str,
    pub load: Load,
    pub entry: &'a FrameDelta,
}

/// Some targets of one kind, whose load is attributed together. There is at least one.
pub(super) struct Scope<'a> {
    frame: &'a Frame,
    pub targets: BTreeSet<&'a Target>,
    clients: OnceCell<View>,
    jobs: OnceCell<View>,
}

impl<'a> FrameLoad<'a> {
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
        let with_rates = |entry: &'a FrameDelta| {
            let load = totals.remove(entry.delta.target.name());
            Some(TargetLoad {
                target: &entry.delta.target,
                server: &entry.delta.server,
                load: load.filter(|load| !load.has_no_span)?,
                entry,
            })
        };
        let targets: Vec<_> = traffic.deltas.iter().filter_map(with_rates).collect();
        let mut osts: BTreeMap<&str, Vec<&Target>> = BTreeMap::new();
        for ost in targets.iter().filter(|it| it.target.kind() == Kind::Ost) {
            osts.entry(ost.target.fs()).or_default().push(ost.target);
        }
        Self {
            frame,
            counts_lock_waits: true,
            placement: OnceCell::new(),
            file_systems: osts.into_values().map(|it| Scope::new(frame, it)).collect(),
            targets,
        }
    }

    /// Whether the counters are those of clients, and not of servers.
    pub fn is_from_clients(&self) -> bool {
        self.frame.measured_on == HostRole::Clients
    }

    pub fn target(&self, target: &Target) -> Option<&TargetLoad<'a>> {
        let at = self.targets.binary_search_by(|it| it.target.cmp(target));
        self.targets.get(at.ok()?)
    }

    pub fn of_kind(&self, kind: Kind) -> impl Iterator<Item = &TargetLoad<'a>> + Clone {
        self.targets
            .iter()
            .filter(move |it| it.target.kind() == kind)
    }

    /// The targets in `scope`.
    pub fn within(&self, scope: &Scope) -> Vec<&TargetLoad<'a>> {
        let targets = scope.targets.iter();
        targets.filter_map(|target| self.target(target)).collect()
    }

    pub fn scope<'b>(&'b self, targets: impl IntoIterator<Item = &'b Target>) -> Scope<'b> {
        Scope::new(self.frame, targets)
    }

    /// The scheduler's jobs on a client.
    pub fn jobs_on(&self, client: &str) -> &[&'a str] {
        let placement = || Placement::new(&self.frame.names);
        self.placement.get_or_init(placement).jobs_on(client)
    }

    /// A target in recovery serves no client, so it is not compared with others.
    pub fn is_recovering(&self, target: &Target) -> bool {
        (self.frame.status_of(target)).is_some_and(|status| status.is_recovering())
    }

    /// A server's request queues for one kind of target.
    pub fn services(&self, server: &str, kind: Kind) -> impl Iterator<Item = &'a Service> {
        self.frame.services(server, Some(kind))
    }

    /// The client of a cell, unless it is a server or a sum.
    pub fn user_client<'c>(&self, cell: &'c Cell) -> Option<&'c Arc<str>> {
        match &cell.who {
            Who::Client(nid) if &**nid != LOOPBACK_NID && !self.frame.server_nids.contains(nid) => {
                Some(nid)
            }
            _ => None,
        }
    }

    /// Whether the job statistics of a target cover another period than its load.
    pub fn has_outdated_jobs(&self, is_wanted: impl Fn(&Target) -> bool) -> bool {
        let mut deltas = self.frame.jobs.deltas.iter();
        deltas.any(|it| !self.frame.is_current(it) && is_wanted(&it.delta.target))
    }
}

impl<'a> TargetLoad<'a> {
    pub fn is_stale(&self) -> bool {
        !self.entry.fresh
    }

    pub fn entity(&self) -> Entity {
        self.target.into()
    }

    /// Each cell, with the seconds that it covers.
    pub fn cells(&self) -> impl Iterator<Item = (&'a Cell, f64)> + use<'a> {
        let delta = &self.entry.delta;
        let cells = delta.cells.iter();
        cells.map(|cell| (cell, cell.span_s(delta.span_s).unwrap_or(f64::INFINITY)))
    }
}

impl<'a> Scope<'a> {
    fn new(frame: &'a Frame, targets: impl IntoIterator<Item = &'a Target>) -> Self {
        Self {
            frame,
            targets: targets.into_iter().collect(),
            clients: OnceCell::new(),
            jobs: OnceCell::new(),
        }
    }

    pub fn holds(&self, target: &Target) -> bool {
        self.targets.contains(target)
    }

    pub fn fs(&self) -> &'a str {
        self.targets.first().map_or("", |target| target.fs())
    }

    fn query(&self, key: Key) -> Query {
        let names = self.targets.iter().map(|target| target.name().into());
        Query::by([key]).filtered(Filter::any_of(Key::Target, names))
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

    /// Each whole job id with traffic here, once for each target.
    pub fn job_ids(&self) -> impl Iterator<Item = &'a Arc<str>> {
        let deltas = self.frame.current_jobs();
        let cells = deltas.filter(|it| self.holds(&it.delta.target));
        (cells.flat_map(|it| &it.delta.cells)).filter_map(|cell| match &cell.who {
            Who::Job(id) => Some(id),
            _ => None,
        })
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
