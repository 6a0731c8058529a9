//! One query's rows on one frame, kept until either changes.

use std::cell::OnceCell;
use std::collections::HashMap;
use std::sync::Arc;

use lltop_model::frame::Frame;
use lltop_model::load::{Load, Weight};
use lltop_model::names::Placement;
use lltop_model::op::Op;
use lltop_model::query::{self, Field, Filter, Key, Label, Origin, Query, Row, View};
use lltop_model::table::Value;

/// Identifies a row across frames.
#[derive(Debug, Clone, PartialEq)]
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
    pub view: View,
    /// The rows that match the search, as positions in the view.
    pub shown: Vec<usize>,
    searched: Option<String>,
    /// Each row's searchable text, in lower case.
    search_texts: OnceCell<Vec<String>>,
    everyone: OnceCell<HashMap<String, Load>>,
    jobs_on: OnceCell<HashMap<Arc<str>, String>>,
    /// A row's value on each target, keyed by the row's position in the view.
    pub heat: HashMap<usize, HashMap<Arc<str>, Option<f64>>>,
}

impl Listing {
    pub fn new(frame: Arc<Frame>, query: Query) -> Self {
        Self {
            view: query::run(&frame, &query),
            frame,
            query,
            shown: Vec::new(),
            searched: None,
            search_texts: OnceCell::new(),
            everyone: OnceCell::new(),
            jobs_on: OnceCell::new(),
            heat: HashMap::new(),
        }
    }

    pub fn is_of(&self, frame: &Arc<Frame>, query: &Query) -> bool {
        Arc::ptr_eq(&self.frame, frame) && self.query == *query
    }

    /// Keeps up to `limit` rows that contain `text`, ignoring case.
    pub fn search(&mut self, text: &str, limit: usize) {
        if self.searched.as_deref() == Some(text) {
            return;
        }
        let wanted = text.to_lowercase();
        let search_texts = || {
            self.search_texts.get_or_init(|| {
                self.view
                    .rows
                    .iter()
                    .map(|row| self.search_text(row))
                    .collect()
            })
        };
        let matching = (0..self.view.rows.len())
            .filter(|&at| wanted.is_empty() || search_texts()[at].contains(&wanted));
        self.shown = matching
            .take(if limit == 0 { usize::MAX } else { limit })
            .collect();
        self.searched = Some(text.to_owned());
    }

    fn search_text(&self, row: &Row) -> String {
        let fields = self.view.fields().into_iter();
        let naming = fields.filter(|field| {
            field.is_optional() || matches!(field, Field::Key(_) | Field::TargetServer)
        });
        let search_texts = naming
            .map(|field| self.text(field, row))
            .chain([self.job_on(row).to_owned()]);
        Vec::from_iter(search_texts).join("\n").to_lowercase()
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
