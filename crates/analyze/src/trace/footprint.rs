//! Which clients send the load in question, and to which targets.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;

use lltop_model::entity::Entity;
use lltop_model::focus::Focus;
use lltop_model::frame::Frame;
use lltop_model::host_role::HostRole;
use lltop_model::load::Load;
use lltop_model::names::Placement;
use lltop_model::op::Op;
use lltop_model::process::Process;
use lltop_model::query::{self, Filter, Key, Label, Query, Row};
use lltop_model::target::Target;
use lltop_model::units::MIB;

/// A job and its uid, as far as they are known.
type Owner = (Option<Arc<str>>, Option<Arc<str>>);

/// The load of a [`Focus`] in one frame.
#[derive(Debug, Default)]
pub struct Footprint {
    /// The load of each client on each target, in requests a second.
    pub(super) cells: BTreeMap<Arc<str>, BTreeMap<Target, f64>>,
    /// If the focus selects jobs or users: the clients that they may run on.
    job_clients: Option<BTreeSet<Arc<str>>>,
    /// The jobs and users that it selects.
    owners: Vec<Owner>,
    /// If the focus selects targets: those.
    pub(super) targets: Option<BTreeSet<Target>>,
    /// The targets whose load is known.
    pub(super) measured: BTreeSet<Target>,
    /// Nothing joins the jobs to clients, so every client of their targets is included.
    pub are_clients_guessed: bool,
}

/// Requests, with lock requests, and one more for each MiB. Those of an idle client do not count.
fn weight(load: &Load) -> f64 {
    let is_work = |op: Op| !matches!(op.name(), "ping" | "statfs");
    let requests = load.ops.iter().filter(|it| is_work(it.op));
    requests.map(|it| it.count.rate).sum::<f64>() + load.bytes().rate / MIB
}

fn rows(frame: &Frame, by: &[Key], filters: &[Filter]) -> Vec<Row> {
    let query = Query {
        filters: filters.to_vec(),
        ..Query::by(by)
    };
    let mut rows = query::run(frame, &query).rows;
    rows.retain(|row| row.label != Some(Label::Server) && weight(&row.load) > 0.0);
    rows
}

/// The client, target and weight of each row whose client is one that the counters name.
fn cells(frame: &Frame, filters: &[Filter]) -> Vec<(Arc<str>, Target, f64)> {
    let cell = |row: Row| {
        let (client, target) = (row.key.first()?.clone()?, row.key.get(1)?.clone()?);
        let is_counted = frame.measured_on == HostRole::Clients
            || matches!(Entity::client(client.clone()), Entity::Nid(_));
        is_counted.then(|| (client, Target::new(target), weight(&row.load)))
    };
    rows(frame, &[Key::Client, Key::Target], filters)
        .into_iter()
        .filter_map(cell)
        .collect()
}

impl Footprint {
    /// Finds the load of `focus` in `frame`.
    pub fn new(frame: &Frame, focus: &Focus) -> Self {
        let mut footprint = Self {
            targets: selected_targets(frame, &focus.filters),
            measured: frame
                .clients
                .deltas
                .iter()
                .map(|it| it.delta.target.clone())
                .collect(),
            ..Self::default()
        };
        let parts = focus.parts();
        let is_of_job = |filters: &Vec<Filter>| filters.iter().any(|it| it.key.is_of_job());
        let mut job_clients = BTreeSet::new();
        for filters in &parts {
            let cells = match is_of_job(filters) {
                true => footprint.cells_of_jobs(frame, filters, &mut job_clients),
                false => cells(frame, filters),
            };
            for (client, target, weight) in cells {
                job_clients.insert(client.clone());
                *footprint
                    .cells
                    .entry(client)
                    .or_default()
                    .entry(target)
                    .or_default() += weight;
            }
        }
        footprint.job_clients = parts.iter().all(is_of_job).then_some(job_clients);
        footprint
    }

    /// Adds the jobs' nodes to `nodes`, also the idle ones.
    fn cells_of_jobs(
        &mut self,
        frame: &Frame,
        filters: &[Filter],
        nodes: &mut BTreeSet<Arc<str>>,
    ) -> Vec<(Arc<str>, Target, f64)> {
        let (of_job, others): (Vec<_>, Vec<_>) =
            filters.iter().cloned().partition(|it| it.key.is_of_job());
        let busy = rows(frame, &[Key::Job], &of_job).into_iter();
        let mut owners =
            Vec::from_iter(busy.map(|row| (row.key.first().cloned().flatten(), row.uid)));
        let is_selected = |id: &str| {
            of_job
                .iter()
                .all(|it| it.key == Key::Job && it.keeps(Some(id), &frame.names))
        };
        let scheduled = frame.names.jobs.iter().filter(|(id, _)| is_selected(id));
        owners.extend(scheduled.map(|(id, job)| (Some(id.clone()), job.uid.clone())));

        let placement = Placement::new(&frame.names);
        let jobs = BTreeSet::from_iter(owners.iter().filter_map(|(job, _)| job.as_deref()));
        let runs_them = |client: &str| {
            placement
                .jobs_on(client)
                .iter()
                .any(|job| jobs.contains(job))
        };
        nodes.extend(
            frame
                .names
                .hosts
                .keys()
                .filter(|nid| runs_them(nid))
                .cloned(),
        );

        let mut joined = cells(frame, filters);
        if joined.is_empty() {
            // A client cannot have more of a job's load than the job has on that target.
            let without_client =
                Vec::from_iter(filters.iter().filter(|it| it.key != Key::Client).cloned());
            let limits = rows(frame, &[Key::Target], &without_client).into_iter();
            let limits = BTreeMap::from_iter(
                limits.filter_map(|row| Some((row.key.first()?.clone()?, weight(&row.load)))),
            );
            let limited =
                cells(frame, &others)
                    .into_iter()
                    .filter_map(|(client, target, weight)| {
                        let limit = *limits.get(target.name())?;
                        Some((client, target, weight.min(limit)))
                    });
            joined = limited.collect();
            match joined.iter().any(|(client, ..)| runs_them(client)) {
                true => joined.retain(|(client, ..)| runs_them(client)),
                false if others.iter().any(|it| it.key == Key::Client) => {}
                false => self.are_clients_guessed |= !joined.is_empty(),
            }
        }
        self.owners.extend(owners);
        joined
    }

    /// Whether no load matches.
    pub fn is_empty(&self) -> bool {
        self.cells.is_empty()
    }

    /// Whether the focus selects targets, and none of the frame's is among them.
    pub fn has_no_target(&self) -> bool {
        self.targets.as_ref().is_some_and(BTreeSet::is_empty)
    }

    /// The clients with at least a tenth of the busiest one's load, the busiest first.
    pub fn busy_clients(&self) -> Vec<Arc<str>> {
        let totals = self
            .cells
            .iter()
            .map(|(client, on)| (client, on.values().sum::<f64>()));
        let mut totals = Vec::from_iter(totals);
        totals.sort_by(|a, b| b.1.total_cmp(&a.1));
        let least = totals.first().map_or(0.0, |it| it.1 * Self::BUSY_SHARE);
        let busy = totals.into_iter().filter(|it| it.1 >= least);
        busy.map(|it| it.0.clone()).collect()
    }

    /// A client is busy with this share of the load of the busiest one.
    pub(super) const BUSY_SHARE: f64 = 0.1;

    /// The target with the most load.
    pub fn busiest_target(&self) -> Option<&Target> {
        let mut totals = BTreeMap::<&Target, f64>::new();
        for (target, weight) in self.cells.values().flatten() {
            *totals.entry(target).or_default() += weight;
        }
        totals
            .into_iter()
            .max_by(|a, b| a.1.total_cmp(&b.1))
            .map(|it| it.0)
    }

    /// Leaves out the load on other file systems.
    pub fn keep_file_system(&mut self, fs: &str) {
        self.cells.retain(|_, on| {
            on.retain(|target, _| target.fs() == fs);
            !on.is_empty()
        });
    }

    pub(super) fn may_run_on(&self, client: &str) -> bool {
        self.job_clients
            .as_ref()
            .is_none_or(|it| it.contains(client))
    }

    /// Whether the load is known to be that of other users than `uid`.
    pub(super) fn is_of_other_users(&self, uid: &str) -> bool {
        let is_other = |(_, own): &Owner| own.as_deref().is_some_and(|own| own != uid);
        self.job_clients.is_some() && !self.owners.is_empty() && self.owners.iter().all(is_other)
    }

    /// False if the process is known to belong to another job or user than those in question.
    pub fn may_include(&self, process: &Process) -> bool {
        let agree = |a: Option<&str>, b: Option<&str>| a.zip(b).is_none_or(|(a, b)| a == b);
        // An id such as `cp.1000` is not the scheduler's, so it says nothing about a process's job.
        let number = |job: &&str| job.bytes().all(|byte| byte.is_ascii_digit());
        self.job_clients.is_none()
            || self.owners.iter().any(|(job, uid)| {
                agree(
                    job.as_deref().filter(number),
                    process.job.as_deref().filter(number),
                ) && agree(uid.as_deref(), process.uid.as_deref())
            })
    }
}

fn selected_targets(frame: &Frame, filters: &[Filter]) -> Option<BTreeSet<Target>> {
    let filters = Vec::from_iter(filters.iter().filter(|it| it.key.is_where()));
    let present = frame
        .targets
        .iter()
        .map(|it| (&it.target, Some(&*it.server)));
    let all = present.chain(frame.missing_targets.iter().map(|it| (it, None)));
    let selected = all.filter(|&(target, server)| {
        filters.iter().all(|filter| {
            let value = match filter.key {
                Key::Target => Some(target.name()),
                Key::Fs => Some(target.fs()),
                _ => server,
            };
            filter.keeps(value, &frame.names)
        })
    });
    (!filters.is_empty()).then(|| selected.map(|it| it.0.clone()).collect())
}
