//! One query's rows on one frame, kept until either changes.

use std::cell::OnceCell;
use std::collections::HashMap;
use std::ops::Range;
use std::sync::Arc;

use lltop_model::frame::Frame;
use lltop_model::load::{Load, Weight};
use lltop_model::names::Placement;
use lltop_model::observation::Observation;
use lltop_model::op::Op;
use lltop_model::query::{self, Field, Filter, Key, Label, Origin, Query, Row, View};
use lltop_model::table::Value;

use super::concern::Wait;

/// Identifies a row across frames.
#[derive(Debug, Clone, PartialEq, Eq, Hash)]
pub(super) struct RowId {
    key: Vec<Option<Arc<str>>>,
    server: Option<Arc<str>>,
    label: Option<Label>,
}

impl RowId {
    pub fn of(row: &Row) -> Self {
        Self {
            key: row.key.clone(),
            server: row.server.clone(),
            label: Self::label(row),
        }
    }

    /// The labels that distinguish two rows with the same key.
    fn label(row: &Row) -> Option<Label> {
        row.label
            .filter(|label| matches!(label, Label::Shared | Label::Summed))
    }

    pub fn is(&self, row: &Row) -> bool {
        self.key == row.key && self.server == row.server && self.label == Self::label(row)
    }
}

pub(super) struct Listing {
    pub frame: Arc<Frame>,
    pub query: Query,
    /// Its rows need not be sorted.
    pub view: View,
    /// The positions of the view's rows, in the order of the query.
    order: Vec<usize>,
    /// The rows that match the search, as positions in the view.
    pub shown: Vec<usize>,
    /// Whether any row knows its locks.
    pub has_known_locks: bool,
    searched: Option<String>,
    /// Each row's searchable text, in lower case.
    search_texts: OnceCell<Vec<String>>,
    everyone: OnceCell<HashMap<String, Load>>,
    jobs_on: OnceCell<HashMap<Arc<str>, String>>,
    /// A row's value on each target that it uses, keyed by the row's position in the view.
    on_targets: HashMap<usize, TargetValues>,
    /// The rows that are on the screen and wait for those values.
    unsplit: Vec<usize>,
    pub notices: OnceCell<Vec<Observation>>,
    /// The wait of each target in the frame.
    waits: OnceCell<HashMap<Arc<str>, Wait>>,
}

/// A row's value of the sort column, by the name of the target.
pub(super) type TargetValues = HashMap<Arc<str>, Option<f64>>;

impl Listing {
    pub fn new(frame: Arc<Frame>, query: Query) -> Self {
        Self::of_view(query::run_unsorted(&frame, &query), frame, query)
    }

    pub fn of_view(mut view: View, frame: Arc<Frame>, query: Query) -> Self {
        Self {
            order: view.order(&frame, &query, 0),
            has_known_locks: view.total.locks_known || view.rows.iter().any(|row| row.locks_known),
            view,
            frame,
            query,
            shown: Vec::new(),
            searched: None,
            search_texts: OnceCell::new(),
            everyone: OnceCell::new(),
            jobs_on: OnceCell::new(),
            on_targets: HashMap::new(),
            unsplit: Vec::new(),
            notices: OnceCell::new(),
            waits: OnceCell::new(),
        }
    }

    pub fn is_of(&self, frame: &Arc<Frame>, query: &Query) -> bool {
        Arc::ptr_eq(&self.frame, frame) && self.query == *query
    }

    /// Whether `query` gives the same rows, in whatever order.
    pub fn has_rows_of(&self, query: &Query) -> bool {
        let Query { sort, reverse, .. } = self.query;
        query.limit == 0
            && self.query
                == Query {
                    sort,
                    reverse,
                    ..query.clone()
                }
    }

    /// The same rows in the order of `query`.
    pub fn sorted_as(self, query: Query) -> Self {
        if self.query == query {
            return self;
        }
        Self {
            search_texts: self.search_texts,
            jobs_on: self.jobs_on,
            ..Self::of_view(self.view, self.frame, query)
        }
    }

    /// Asks for the values on each target of these shown rows. [`Self::split_by_target`] computes
    /// them.
    pub fn want_targets_of(&mut self, rows: Range<usize>) {
        let rows = rows.filter_map(|index| self.shown.get(index).copied());
        self.unsplit = rows
            .filter(|at| !self.on_targets.contains_key(at))
            .collect();
    }

    /// Computes what was asked for, in one query for all rows whose key is known. Returns whether
    /// there was anything.
    pub fn split_by_target(&mut self) -> bool {
        let wanted = std::mem::take(&mut self.unsplit);
        let (rows, by) = (
            &self.view.rows,
            [&self.view.by[..], &[Key::Target]].concat(),
        );
        let first_key = |at: &usize| rows[*at].key.first().cloned().flatten();
        let unknown = wanted.iter().filter(|at| first_key(at).is_none());
        let mut queries = Vec::from_iter(unknown.map(|&at| self.split(&rows[at], &by)));
        let known = Vec::from_iter(wanted.iter().filter_map(first_key));
        if !known.is_empty() {
            let all = Query {
                filters: self.query.filters.clone(),
                kind: self.query.kind,
                ..Query::by(by.clone())
            };
            queries.push(all.filtered(Filter::any_of(by[0], known)));
        }
        let positions: HashMap<_, _> = wanted
            .iter()
            .map(|&at| (RowId::of(&rows[at]), at))
            .collect();
        self.on_targets
            .extend(wanted.iter().map(|&at| (at, TargetValues::new())));
        let measure = self.view.sort.share_basis();
        for mut part in queries
            .iter()
            .flat_map(|query| query::run(&self.frame, query).rows)
        {
            if let Some(Some(target)) = part.key.pop()
                && let Some(&at) = positions.get(&RowId::of(&part))
            {
                self.on_targets
                    .entry(at)
                    .or_default()
                    .insert(target, part.sort_value(measure));
            }
        }
        !wanted.is_empty()
    }

    /// The values on each target of the shown row `index`, once they are computed.
    pub fn on_targets(&self, index: usize) -> Option<&TargetValues> {
        self.on_targets.get(self.shown.get(index)?)
    }

    /// The wait for a thread on each target that has one.
    pub fn waits(&self) -> &HashMap<Arc<str>, Wait> {
        self.waits.get_or_init(|| {
            let targets = self.frame.targets.iter();
            targets
                .filter_map(|it| Some((it.target.name().into(), Wait::on(&self.frame, it)?)))
                .collect()
        })
    }

    /// Keeps up to `limit` rows that contain `text`, ignoring case.
    pub fn search(&mut self, text: &str, limit: usize) {
        if self.searched.as_deref() == Some(text) {
            return;
        }
        let wanted = text.to_lowercase();
        let search_texts = || {
            self.search_texts.get_or_init(|| {
                let mut fields = self.view.fields();
                fields.retain(|field| {
                    field.is_optional() || matches!(field, Field::Key(_) | Field::TargetServer)
                });
                let rows = self.view.rows.iter();
                rows.map(|row| self.search_text(row, &fields)).collect()
            })
        };
        let matching = (self.order.iter().copied())
            .filter(|&at| wanted.is_empty() || search_texts()[at].contains(&wanted));
        self.shown = matching
            .take(if limit == 0 { usize::MAX } else { limit })
            .collect();
        self.searched = Some(text.to_owned());
    }

    fn search_text(&self, row: &Row, fields: &[Field]) -> String {
        let mut text = String::with_capacity(64);
        text += self.job_on(row);
        for &field in fields {
            text.push('\n');
            text += &self.text(field, row);
        }
        match text.is_ascii() {
            true => text.make_ascii_lowercase(),
            false => text = text.to_lowercase(),
        }
        text
    }

    pub fn row(&self, index: usize) -> Option<&Row> {
        self.view.rows.get(*self.shown.get(index)?)
    }

    /// The value of a text field, or an empty string.
    pub fn text(&self, field: Field, row: &Row) -> String {
        match field.value(&self.frame, &self.view, row) {
            Value::Text(text) => text,
            _ => String::new(),
        }
    }

    /// A key's value for display: the name of a host or user if it is known, and otherwise the id.
    pub fn display_name(&self, row: &Row, at: usize) -> String {
        let named = matches!(self.view.by.get(at), Some(Key::Client | Key::User));
        let name = self.view.name(&self.frame, row, at).filter(|_| named);
        name.map_or_else(|| self.view.key_text(row, at), str::to_owned)
    }

    pub fn name(&self, row: &Row) -> String {
        Vec::from_iter((0..self.view.by.len()).map(|at| self.display_name(row, at))).join(" ")
    }

    /// `job 4242 (alice)`: the traffic that [`Self::filters_of`] keeps.
    pub fn describe(&self, row: &Row) -> String {
        let part = |(at, key): (usize, &Key)| {
            let unplaced = key.is_of_job()
                && self.view.origin == Origin::Scheduler
                && self.view.value_of(row, *key).is_none();
            let value = if unplaced {
                "(shared or unknown)".to_owned()
            } else {
                self.display_name(row, at)
            };
            let aside = match key {
                Key::Job => self.view.job_user(&self.frame, row),
                Key::Client => row.server.as_deref(),
                _ => None,
            };
            format!(
                "{} {value}{}",
                key.name(),
                aside.map_or(String::new(), |aside| format!(" ({aside})"))
            )
        };
        Vec::from_iter(self.view.by.iter().enumerate().map(part)).join(", ")
    }

    /// The filters that keep one row's traffic.
    pub fn filters_of(&self, row: &Row) -> Vec<Filter> {
        let keys = self
            .view
            .by
            .iter()
            .zip(&row.key)
            .map(|(&key, value)| Filter::exactly(key, value.clone()));
        keys.chain(
            row.server
                .clone()
                .map(|server| Filter::exactly(Key::Server, Some(server))),
        )
        .collect()
    }

    /// One row's traffic, split by other keys.
    pub fn split(&self, row: &Row, by: &[Key]) -> Query {
        Query {
            filters: [self.query.filters.clone(), self.filters_of(row)].concat(),
            kind: self.query.kind,
            ..Query::by(by)
        }
    }

    /// All traffic on a row's target, from the same counters as the row. Locks always come from the
    /// per-client counters.
    pub fn everyone(&self, row: &Row) -> Option<&Load> {
        let by_target = self.everyone.get_or_init(|| {
            let traffic = self.frame.traffic(self.view.origin);
            let mut by_target: HashMap<String, Load> = HashMap::new();
            for shown in &traffic.deltas {
                let load = by_target.entry(shown.delta.target.to_string()).or_default();
                for cell in &shown.delta.cells {
                    load.add_cell(
                        cell,
                        Weight::of(cell, shown.delta.span_s, shown.fresh),
                        |_| true,
                    );
                }
            }
            if self.view.origin == Origin::JobStats {
                for shown in &self.frame.clients.deltas {
                    let Some(load) = by_target.get_mut(shown.delta.target.name()) else {
                        continue;
                    };
                    for cell in &shown.delta.cells {
                        load.add_cell(
                            cell,
                            Weight::of(cell, shown.delta.span_s, shown.fresh),
                            Op::is_lock,
                        );
                    }
                }
            }
            by_target
        });
        by_target.get(self.view.value_of(row, Key::Target)?)
    }

    /// The scheduler's job on a row's client, with its user.
    pub fn job_on(&self, row: &Row) -> &str {
        let jobs_on = self.jobs_on.get_or_init(|| {
            let names = &self.frame.names;
            if self.view.by != [Key::Client] || !names.has_running_jobs() {
                return HashMap::new();
            }
            let placement = Placement::new(names);
            let job = |client: &str| match placement.jobs_on(client) {
                [] => None,
                [id] => Some(
                    match names.jobs.get(*id).and_then(|job| job.user.as_deref()) {
                        Some(user) => format!("{id} {user}"),
                        None => (*id).to_owned(),
                    },
                ),
                _ => Some("(shared)".to_owned()),
            };
            let clients = self
                .view
                .rows
                .iter()
                .filter_map(|row| row.key.first()?.clone());
            clients
                .filter_map(|client| job(&client).map(|job| (client, job)))
                .collect()
        });
        self.view
            .value_of(row, Key::Client)
            .and_then(|client| jobs_on.get(client))
            .map_or("", String::as_str)
    }
}
