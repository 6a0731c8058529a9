//! Adds a frame's cells up into rows.

mod mounts;
mod row_index;

use std::sync::Arc;

use foldhash::{HashMap, HashSet};

use self::row_index::{RowId, RowIndex};
use super::definition::Query;
use super::identity::{self, Identity, Resolver};
use super::key::Key;
use super::latency_source::LatencySource;
use super::row::{Label, Row};
use crate::delta::{LOOPBACK_NID, Who};
use crate::frame::Frame;
use crate::host_role::HostRole;
use crate::latency::CommitTimes;
use crate::load::{Load, Weight};
use crate::mount::FrameMount;
use crate::op::Op;
use crate::status::State;
use crate::target::{Kind, Target};
use crate::traffic::Origin;
use crate::traffic::{FrameDelta, Traffic};

/// Splitting an id again costs less than the memory for hundreds of thousands of them.
const MAX_CACHED_IDENTITIES: usize = 28_000;

pub(super) struct Groups {
    pub rows: Vec<Row>,
    pub total: Row,
    pub origin: Origin,
    pub partial: bool,
    pub total_is_partial: bool,
}

/// Where traffic went, as far as is known.
#[derive(Debug, Clone, Copy, Default)]
struct Place<'a> {
    target: Option<&'a str>,
    server: Option<&'a str>,
    fs: Option<&'a str>,
    kind: Option<Kind>,
}

impl<'a> Place<'a> {
    fn of(target: &'a Target, server: Option<&'a str>) -> Self {
        Self {
            target: Some(target.name()),
            server: server.filter(|server| !server.is_empty()),
            fs: Some(target.fs()),
            kind: Some(target.kind()),
        }
    }

    fn get(&self, key: Key) -> Option<&'a str> {
        match key {
            Key::Target => self.target,
            Key::Server => self.server,
            Key::Fs => self.fs,
            _ => None,
        }
    }
}

struct Grouper<'a> {
    frame: &'a Frame,
    query: &'a Query,
    resolver: Resolver<'a>,
    by_who: bool,
    /// A cache, with `None` for those that the filters reject.
    identities: HashMap<&'a Who, Option<Identity<'a>>>,
    positions: RowIndex,
    wanted: RowId<'a>,
    rows: Vec<Row>,
    /// Per row: whether all of its cells belong to a job whose locks can be inferred from its
    /// nodes.
    locks_joinable: Vec<bool>,
    /// A summed cell was left out, although a part of it may pass the filters.
    skipped_a_sum: bool,
    /// Some row has lock operations.
    has_locks: bool,
}

/// What one pass over a table takes from it.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Pass {
    Everything,
    /// Client counters give the lock operations that job statistics lack.
    LocksOfJobs,
}

pub(super) fn group(frame: &Frame, query: &Query) -> Groups {
    group_from(frame, query, identity::origin(frame, query))
}

pub(super) fn group_from(frame: &Frame, query: &Query, origin: Origin) -> Groups {
    let traffic = frame.traffic(origin);
    let mut grouper = Grouper::new(frame, query);
    let mut partial = false;
    let has_mounts = Key::Mount.is_known_on(frame.measured_on);
    let by_mount = has_mounts && query.uses(Key::is_of_mount);
    if by_mount {
        grouper.add_traffic_of_mounts();
    } else {
        partial = grouper.add(traffic, Pass::Everything);
    }
    let total_is_partial = grouper.skipped_a_sum;
    // A merged frame attributes traffic to jobs frame by frame, and its summed mounts no longer
    // show that.
    let knows_mounts = by_mount || (has_mounts && origin != Origin::JobStats);
    let client_load = knows_mounts.then(|| grouper.add_client_loads());
    let joins_locks = origin == Origin::JobStats
        && frame.names.has_running_jobs()
        && query.by.contains(&Key::Job)
        && !query.uses(|key| matches!(key, Key::JobId | Key::Program))
        && (grouper.in_scope(traffic)).all(|(entry, _)| frame.is_current(entry));
    if joins_locks && grouper.add(&frame.clients, Pass::LocksOfJobs) {
        grouper.locks_joinable.fill(false);
    }
    if origin == Origin::JobStats {
        let with_jobs: HashSet<&Target> = frame
            .jobs
            .deltas
            .iter()
            .map(|entry| &entry.delta.target)
            .collect();
        partial |= grouper
            .in_scope(&frame.clients)
            .any(|(entry, _)| !with_jobs.contains(&entry.delta.target));
    }
    grouper.mark_unknown_locks(origin, joins_locks);
    let total = Row {
        client_load: client_load.map(Box::new),
        ..grouper.total(traffic, origin)
    };
    if query.list_unknown {
        grouper.add_unknown_places();
    }
    Groups {
        rows: grouper.rows,
        total,
        origin,
        partial,
        total_is_partial,
    }
}

/// The mounts that a query's filters keep.
pub fn mounts<'a>(frame: &'a Frame, query: &'a Query) -> Vec<&'a FrameMount> {
    let kept = Grouper::new(frame, query).kept_mounts();
    kept.into_iter().map(|(entry, _)| entry).collect()
}

/// The busiest job id that the query's filters on clients cannot judge, and that passes its other
/// filters. Compute nodes often put their name into job ids, while login nodes do not.
pub fn id_without_client(frame: &Frame, query: &Query) -> Option<String> {
    query.filters.iter().find(|it| it.key == Key::Client)?;
    let grouper = Grouper::new(frame, query);
    let deltas = grouper.in_scope(&frame.jobs);
    let cells = deltas.flat_map(|(entry, _)| &entry.delta.cells);
    let ids = cells.filter_map(|cell| {
        let Who::Job(id) = &cell.who else {
            return None;
        };
        let identity = grouper.resolver.identify(&cell.who);
        let is_other = |key: Key| key.is_who() && key != Key::Client;
        if identity.client.is_some() || !grouper.passes(is_other, |key| identity.get(key)) {
            return None;
        }
        let ops = cell.ops.iter();
        let ops = ops.filter(|it| grouper.passes(|key| key == Key::Op, |_| Some(it.op.name())));
        Some((ops.map(|it| it.count).reduce(u64::saturating_add)?, id))
    });
    ids.max().map(|(_, id)| id.to_string())
}

impl<'a> Grouper<'a> {
    fn new(frame: &'a Frame, query: &'a Query) -> Self {
        Self {
            frame,
            query,
            resolver: Resolver::new(&frame.names, query),
            by_who: query.uses(Key::is_who),
            identities: HashMap::default(),
            positions: RowIndex::default(),
            wanted: RowId::default(),
            rows: Vec::new(),
            locks_joinable: Vec::new(),
            skipped_a_sum: false,
            has_locks: false,
        }
    }

    fn passes(
        &self,
        applies: impl Fn(Key) -> bool,
        value: impl Fn(Key) -> Option<&'a str>,
    ) -> bool {
        let mut filters = self
            .query
            .filters
            .iter()
            .filter(|filter| applies(filter.key));
        filters.all(|filter| filter.keeps(value(filter.key), &self.frame.names))
    }

    fn keeps_place(&self, kind: Kind, place: Place<'a>) -> bool {
        self.query.kind.is_none_or(|wanted| wanted == kind)
            && self.passes(Key::is_where, |key| place.get(key))
    }

    fn in_scope(&self, traffic: &'a Traffic) -> impl Iterator<Item = (&'a FrameDelta, Place<'a>)> {
        let placed = traffic.deltas.iter().map(|entry| {
            (
                entry,
                Place::of(&entry.delta.target, Some(&entry.delta.server)),
            )
        });
        let only_current = self.query.only_current_jobs && std::ptr::eq(traffic, &self.frame.jobs);
        placed.filter(move |(entry, place)| {
            self.keeps_place(entry.delta.target.kind(), *place)
                && (!only_current || self.frame.is_current(entry))
        })
    }

    fn identify(&mut self, who: &'a Who) -> Option<Identity<'a>> {
        if !self.by_who {
            return Some(Identity::default());
        }
        // Splitting an id costs no more than looking it up.
        let is_cached = !matches!(who, Who::Job(_))
            || !self.query.filters.is_empty()
            || !self.frame.names.jobs.is_empty();
        if is_cached && let Some(&known) = self.identities.get(who) {
            return known;
        }
        let identity = Identity {
            id: match who {
                Who::Client(id) | Who::Job(id) => Some(id),
                _ => None,
            },
            summed: self.query.by.iter().any(|&key| who.is_summed_over(key)),
            ..self.resolver.identify(who)
        };
        let is_known = |key: Key| key.is_who() && !who.is_summed_over(key);
        let mut passes = self.passes(is_known, |key| identity.get(key));
        let mut filters = self.query.filters.iter();
        if passes && filters.any(|filter| who.is_summed_over(filter.key) && !filter.wants_unknown())
        {
            (passes, self.skipped_a_sum) = (false, true);
        }
        let identity = passes.then_some(identity);
        if is_cached && self.identities.len() < MAX_CACHED_IDENTITIES {
            self.identities.insert(who, identity);
        }
        identity
    }

    /// Adds a table's cells to the rows. Returns whether cells that the query needs were summed
    /// with others.
    fn add(&mut self, traffic: &'a Traffic, pass: Pass) -> bool {
        let by_who_and_target = self.by_who
            && self
                .query
                .uses(|key| matches!(key, Key::Target | Key::Server));
        let uses_folded = self.by_who && !by_who_and_target;
        let commits = CommitTimes::new(self.frame);
        let mut partial = false;
        for (entry, place) in Vec::from_iter(self.in_scope(traffic)) {
            if !self.by_who && !self.query.by.contains(&Key::Op) {
                // An idle target is a row too.
                let at = self.position(&Identity::default(), place, None);
                self.rows[at].is_stale |= !entry.fresh;
                self.rows[at].load.has_no_span |= entry.delta.span_s.is_none();
            }
            if !self.by_who && !entry.delta.cells.is_empty() {
                let total =
                    LatencySource::of(self.frame, self.query).total(self.frame, entry, &commits);
                let ops = total.ops.iter().map(|it| it.op);
                self.add_share(
                    &Who::Folded,
                    place,
                    ops,
                    !entry.fresh,
                    pass,
                    |load, keep| load.add(&total, keep),
                );
                continue;
            }
            for cell in &entry.delta.cells {
                let is_ruled_out = self.query.filters.iter().any(|it| it.rules_out(&cell.who));
                if is_ruled_out || (uses_folded && cell.who.is_folded()) {
                    continue;
                }
                partial |= self.is_too_coarse(&cell.who);
                let weight = Weight::of(cell, entry.delta.span_s, entry.fresh);
                let ops = cell.ops.iter().map(|counted| counted.op);
                self.add_share(&cell.who, place, ops, !entry.fresh, pass, |load, keep| {
                    load.add_cell(cell, weight, keep)
                });
            }
        }
        if uses_folded {
            for folded in &traffic.folded {
                let place = Place {
                    fs: Some(&folded.fs),
                    kind: Some(folded.kind),
                    ..Place::default()
                };
                if self.keeps_place(folded.kind, place) {
                    partial |= self.is_too_coarse(&folded.who);
                    let ops = folded.load.ops.iter().map(|it| it.op);
                    self.add_share(
                        &folded.who,
                        place,
                        ops,
                        folded.is_stale,
                        pass,
                        |load, keep| load.add(&folded.load, keep),
                    );
                }
            }
        }
        partial
    }

    /// Whether the query needs a key that this cell is summed over.
    fn is_too_coarse(&mut self, who: &'a Who) -> bool {
        matches!(who, Who::Group(_) | Who::Folded)
            && self.query.uses(|key| who.is_summed_over(key))
            && (self.identify(who).is_some() || self.skipped_a_sum)
    }

    /// Puts one client's or job's traffic at one place into its row, or its rows by operation.
    fn add_share(
        &mut self,
        who: &'a Who,
        place: Place<'a>,
        ops: impl Iterator<Item = Op>,
        is_stale: bool,
        pass: Pass,
        add: impl Fn(&mut Load, &dyn Fn(Op) -> bool),
    ) {
        if let Some(identity) = self.identify(who) {
            self.put_share((identity, who, place), ops, is_stale, pass, add);
        }
    }

    fn put_share(
        &mut self,
        (identity, who, place): (Identity<'a>, &Who, Place<'a>),
        ops: impl Iterator<Item = Op>,
        is_stale: bool,
        pass: Pass,
        add: impl Fn(&mut Load, &dyn Fn(Op) -> bool),
    ) {
        if pass == Pass::LocksOfJobs && identity.job.is_none() {
            return;
        }
        let put = |this: &mut Self, op: Option<Op>, keep: &dyn Fn(Op) -> bool| {
            let at = this.position(&identity, place, op);
            let row = &mut this.rows[at];
            add(&mut row.load, keep);
            this.has_locks = this.has_locks || row.load.ops.iter().any(|it| it.op.is_lock());
            row.is_stale |= is_stale;
            row.has_osts |= place.kind == Some(Kind::Ost);
            row.uid.take_if(|uid| identity.user != Some(uid));
            row.estimated |= *who == Who::Untagged;
        };
        if pass == Pass::Everything && !self.query.uses(|key| key == Key::Op) {
            return put(self, None, &|_| true);
        }
        for op in ops.filter(|op| pass == Pass::Everything || op.is_lock()) {
            if self.passes(|key| key == Key::Op, |_| Some(op.name())) {
                put(self, Some(op), &|other| other == op);
            }
        }
    }

    fn position(&mut self, identity: &Identity<'a>, place: Place<'a>, op: Option<Op>) -> usize {
        let by = &self.query.by;
        let client = identity.client.filter(|_| by.contains(&Key::Client));
        self.wanted.key.clear();
        self.wanted.key.extend(by.iter().map(|&key| match key {
            Key::Op => op.map(Op::name),
            _ => place.get(key).or(identity.get(key)),
        }));
        self.wanted.loopback_server = place.server.filter(|_| client == Some(LOOPBACK_NID));
        self.wanted.shared = identity.shared && by.iter().any(|key| key.is_of_job());
        self.wanted.summed = identity.summed;
        let at = self.positions.position(&self.wanted, &self.rows);
        if at < self.rows.len() {
            return at;
        }
        let label = match client {
            _ if self.wanted.shared => Some(Label::Shared),
            _ if self.wanted.summed => Some(Label::Summed),
            Some(LOOPBACK_NID) => Some(Label::Loopback),
            Some(nid) if self.frame.server_nids.contains(nid) => Some(Label::Server),
            _ => None,
        };
        let owned = |value: &str| match identity.id {
            Some(id) if std::ptr::eq(&**id, value) => id.clone(),
            _ => Arc::from(value),
        };
        self.locks_joinable
            .push(by.contains(&Key::Job) && self.resolver.owns_its_nodes(identity.job));
        self.rows.push(Row {
            key: self
                .wanted
                .key
                .iter()
                .map(|value| value.map(owned))
                .collect(),
            server: self.wanted.loopback_server.map(Arc::from),
            label,
            uid: identity.user.map(Arc::from),
            ..Row::default()
        });
        at
    }

    /// A row's locks are known only if every target that could add to it counts them.
    fn mark_unknown_locks(&mut self, origin: Origin, joins_locks: bool) {
        let by = &self.query.by;
        let places_without_locks: HashSet<Vec<Option<&str>>> = self
            .in_scope(&self.frame.clients)
            .filter(|(entry, _)| !entry.delta.locks_known)
            .map(|(_, place)| by.iter().map(|&key| place.get(key)).collect())
            .collect();
        for (row, &joinable) in self.rows.iter_mut().zip(&self.locks_joinable) {
            let place = || {
                by.iter()
                    .zip(&row.key)
                    .map(|(key, value)| value.as_deref().filter(|_| key.is_where()))
                    .collect::<Vec<_>>()
            };
            let counted = origin != Origin::JobStats || (joins_locks && joinable);
            row.locks_known = counted
                && (places_without_locks.is_empty() || !places_without_locks.contains(&place()));
            if self.has_locks && !row.locks_known {
                row.load.ops.retain(|it| !it.op.is_lock());
            }
        }
        if self.by_who || by.contains(&Key::Op) {
            // An idle mount is a row too.
            let lists_mounts = !self.frame.mounts.is_empty() && *by == [Key::Mount];
            self.rows.retain(|row| {
                !row.load.ops.is_empty()
                    || row.load.bytes().rate > 0.0
                    || row.is_busy_on_clients()
                    || lists_mounts
            });
        }
    }

    fn total(&self, traffic: &'a Traffic, origin: Origin) -> Row {
        let mut total = Row {
            locks_known: origin != Origin::JobStats
                && self
                    .in_scope(traffic)
                    .all(|(entry, _)| entry.delta.locks_known),
            unmeasured: self.in_scope(traffic).next().is_none(),
            ..Row::default()
        };
        total.locks_known &= !total.unmeasured;
        total.load.has_no_span = total.unmeasured
            || self
                .in_scope(traffic)
                .any(|(entry, _)| entry.delta.span_s.is_none());
        for row in &self.rows {
            total
                .load
                .add(&row.load, |op| total.locks_known || !op.is_lock());
            total.is_stale |= row.is_stale;
            total.has_osts |= row.has_osts;
        }
        total
    }

    fn add_unknown_places(&mut self) {
        let frame = self.frame;
        if self.by_who || !matches!(self.query.by.as_slice(), [Key::Target | Key::Server]) {
            return;
        }
        let reported = frame
            .targets
            .iter()
            .map(|status| (&status.target, Some(status.server.as_ref())));
        let targets = reported.chain(frame.missing_targets.iter().map(|target| (target, None)));
        let mut places: Vec<Place> = targets
            .filter(|(target, server)| self.keeps_place(target.kind(), Place::of(target, *server)))
            .map(|(target, server)| Place::of(target, server))
            .collect();
        let missing_servers = frame.hosts_in(State::Missing).map(|server| Place {
            server: Some(&server.name),
            ..Place::default()
        });
        let missing_servers = missing_servers.filter(|_| frame.measured_on == HostRole::Servers);
        places.extend(
            missing_servers.filter(|place| self.passes(Key::is_where, |key| place.get(key))),
        );
        for place in places
            .into_iter()
            .filter(|place| place.get(self.query.by[0]).is_some())
        {
            let known_rows = self.rows.len();
            if self.position(&Identity::default(), place, None) == known_rows {
                self.rows[known_rows].unmeasured = true;
                self.rows[known_rows].load.has_no_span = true;
            }
        }
    }
}
