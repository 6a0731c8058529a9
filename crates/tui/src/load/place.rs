//! One drill-down level: the row that was drilled into, the view, and the typed filter.

use lltop_model::frame::{Frame, JobStats};
use lltop_model::query::{Filter, Key, Query, Row};

use super::finding::{FindingCursor, Opened};
use super::listing::{Listing, RowId};
use crate::keys::cycle;
use crate::table::Cursor;

const VIEWS: [Key; 7] = [
    Key::Client,
    Key::Job,
    Key::User,
    Key::Program,
    Key::Target,
    Key::Server,
    Key::Op,
];

#[derive(Debug, Clone, PartialEq)]
enum Tab {
    Table(Vec<Key>),
    HeatMap,
    /// The only tab of its level. Its rows are the top jobs.
    Overview,
}

#[derive(Debug)]
pub(super) struct Level {
    /// The filters from drilling down, and those typed at the outer levels.
    filters: Vec<Filter>,
    /// The keys that drilling has fixed to one value.
    fixed: Vec<Key>,
    /// The text of each step that led here, for the breadcrumb line.
    pub crumbs: Vec<String>,
    tabs: Vec<(Tab, Cursor<RowId>)>,
    current: usize,
    typed: String,
    /// `typed` as a filter, if it has the form `KEY=GLOB`.
    typed_filter: Option<Filter>,
    /// The finding whose evidence is shown above the rows.
    pub opened: Option<Opened>,
    /// Whether the selection is on one of the findings above the rows.
    pub findings: FindingCursor,
}

/// Jobs where they are known, else clients.
fn culprit_key(frame: &Frame) -> Key {
    if frame.job_stats == JobStats::On || frame.names.has_running_jobs() {
        Key::Job
    } else {
        Key::Client
    }
}

/// Whether splitting by `key` can still give several rows.
fn can_split_by(key: Key, fixed: &[Key]) -> bool {
    let determined_by: &[Key] = match key {
        Key::User | Key::Account => &[Key::Job, Key::JobId],
        Key::Job | Key::Program => &[Key::JobId],
        Key::Server => &[Key::Target],
        _ => &[],
    };
    !fixed
        .iter()
        .any(|other| *other == key || determined_by.contains(other))
}

/// The keys by which to split a row that is grouped by `keys`, the most useful first.
pub(super) fn next_keys(keys: &[Key], frame: &Frame) -> Vec<Key> {
    let culprit = culprit_key(frame);
    let order = match keys.last() {
        Some(Key::Target | Key::Op) => [culprit, Key::Client, Key::Target, Key::Op],
        Some(Key::User | Key::Program | Key::Account) => {
            [Key::Job, Key::Target, Key::Client, Key::Op]
        }
        Some(Key::Server | Key::Fs | Key::Client) => [Key::Target, culprit, Key::Client, Key::Op],
        _ => [Key::Target, Key::Client, Key::Op, culprit],
    };
    let mut next = Vec::new();
    for key in order {
        if can_split_by(key, keys) && !next.contains(&key) {
            next.push(key);
        }
    }
    next
}

impl Level {
    pub fn first(by: &[Key]) -> Self {
        Self::new(Vec::new(), if by.is_empty() { &[Key::Client] } else { by })
    }

    fn new(fixed: Vec<Key>, by: &[Key]) -> Self {
        let open = VIEWS.into_iter().filter(|&key| can_split_by(key, &fixed));
        let mut tabs = Vec::from_iter(open.map(|key| Tab::Table(vec![key])));
        if !fixed
            .iter()
            .any(|key| matches!(key, Key::Target | Key::Client))
        {
            tabs.push(Tab::HeatMap);
        }
        let first = Tab::Table(by.to_vec());
        if !tabs.contains(&first) {
            tabs.insert(0, first.clone());
        }
        Self {
            filters: Vec::new(),
            fixed,
            crumbs: Vec::new(),
            current: tabs.iter().position(|tab| *tab == first).unwrap_or(0),
            tabs: tabs
                .into_iter()
                .map(|tab| (tab, Cursor::default()))
                .collect(),
            typed: String::new(),
            typed_filter: None,
            opened: None,
            findings: FindingCursor::default(),
        }
    }

    pub fn overview() -> Self {
        Self {
            tabs: vec![(Tab::Overview, Cursor::default())],
            current: 0,
            findings: FindingCursor::on_first(),
            ..Self::first(&[])
        }
    }

    /// The level that `Enter` on a finding leads to.
    pub fn of_finding(opened: Opened, frame: &Frame) -> Self {
        let (key, filters) = opened.rows(culprit_key(frame));
        Self {
            crumbs: filters.iter().map(Filter::to_string).collect(),
            filters,
            opened: Some(opened),
            ..Self::first(&[key])
        }
    }

    /// The level that `Enter` on a row leads to, if the row can be split further.
    pub fn inside(&self, listing: &Listing, row: &Row) -> Option<Self> {
        let fixed = [self.fixed.as_slice(), &listing.view.by].concat();
        let next = *next_keys(&fixed, &listing.frame).first()?;
        let mut inside = Self::new(fixed, &[next]);
        inside.filters = self.all_filters().chain(listing.filters_of(row)).collect();
        inside.crumbs = self.crumbs.clone();
        inside
            .crumbs
            .extend(self.typed_filter.iter().map(Filter::to_string));
        inside.crumbs.push(listing.describe(row));
        Some(inside)
    }

    /// Adds the tab of mounts. Only frames of the clients' counters have mounts.
    pub fn offer_mounts(&mut self) {
        let tab = Tab::Table(vec![Key::Mount]);
        if !self.is_overview()
            && can_split_by(Key::Mount, &self.fixed)
            && self.tabs.iter().all(|(other, _)| *other != tab)
        {
            let at = self.tabs.len().min(1);
            self.tabs.insert(at, (tab, Cursor::default()));
            self.current += usize::from(self.current >= at);
        }
    }

    pub fn fixed(&self) -> &[Key] {
        &self.fixed
    }

    fn all_filters(&self) -> impl Iterator<Item = Filter> {
        self.filters.iter().chain(&self.typed_filter).cloned()
    }

    /// The query for all rows of this level. The limit is applied later, after the search.
    pub fn query(&self, shared: &Query, frame: &Frame) -> Query {
        let by = match &self.tabs[self.current].0 {
            Tab::Table(by) => by.clone(),
            Tab::HeatMap if can_split_by(Key::Job, &self.fixed) => vec![culprit_key(frame)],
            Tab::HeatMap => vec![Key::Client],
            Tab::Overview => vec![culprit_key(frame)],
        };
        let list_unknown = matches!(by[..], [Key::Target | Key::Server]);
        Query {
            by,
            filters: shared
                .filters
                .iter()
                .cloned()
                .chain(self.all_filters())
                .collect(),
            limit: 0,
            threshold: if list_unknown { 0 } else { shared.threshold },
            list_unknown,
            ..*shared
        }
    }

    pub fn is_heat_map(&self) -> bool {
        self.tabs[self.current].0 == Tab::HeatMap
    }

    pub fn is_overview(&self) -> bool {
        self.tabs[self.current].0 == Tab::Overview
    }

    pub fn has_chosen_row(&self) -> bool {
        self.tabs[self.current].1.is_chosen()
    }

    pub fn cursor(&mut self) -> &mut Cursor<RowId> {
        &mut self.tabs[self.current].1
    }

    pub fn switch_view(&mut self, by: isize) {
        self.current = cycle(self.current, by, self.tabs.len());
    }

    /// The names of the views, and which is shown.
    pub fn views(&self) -> (Vec<String>, usize) {
        let name = |(tab, _): &(Tab, _)| match tab {
            Tab::Table(by) => Vec::from_iter(by.iter().map(|key| key.name())).join(","),
            Tab::HeatMap => "heat map".to_owned(),
            Tab::Overview => "overview".to_owned(),
        };
        (self.tabs.iter().map(name).collect(), self.current)
    }

    pub fn typed(&self) -> &str {
        &self.typed
    }

    /// The text that a row must contain. It is empty if a `KEY=GLOB` filter was typed.
    pub fn search(&self) -> &str {
        if self.typed_filter.is_some() {
            ""
        } else {
            self.typed.trim()
        }
    }

    /// Text that has a `=` but no valid key before it is a search, since a job id may contain `=`.
    pub fn set_filter(&mut self, text: &str) {
        self.typed = text.to_owned();
        self.typed_filter = text.trim().parse().ok();
    }
}
