//! Ranks the rows of a frame.

use std::cmp::Ordering;
use std::str::FromStr;

use crate::pattern::Pattern;

use super::column::Column;
use super::frame::{Node, NodeFrame, Row, each_machine_once};
use super::subsystem::Subsystem;
use crate::status::State;
use crate::table::{self, Table, Unit, Value};
use crate::text::natural_order;

/// Selects and sorts the rows of a [`NodeFrame`].
#[derive(Debug, Clone)]
pub struct NodeQuery {
    /// The columns to show, in order.
    pub columns: Vec<Column>,
    /// The column to sort by, largest first unless `reverse` is set.
    pub sort: Column,
    /// Sort by the names of nodes and items instead.
    pub by_name: bool,
    /// Smallest first. Unknown values come last either way.
    pub reverse: bool,
    /// Leaves out rows that have nothing but zero in the sort column.
    pub hide_zeros: bool,
    /// A row is kept only if it passes all of these.
    pub filters: Vec<NodeFilter>,
}

/// `node=GLOB` or `item=GLOB`, or either with `!=`.
#[derive(Debug, Clone)]
pub struct NodeFilter {
    on_item: bool,
    keep: bool,
    pattern: Pattern,
}

/// The rows that a query keeps, in its order.
#[derive(Debug, Clone)]
pub struct Ranked<'a> {
    /// The query's columns.
    pub columns: Vec<Column>,
    /// The remaining rows, sorted.
    pub rows: Vec<RankedRow<'a>>,
    /// Rows left out as zeros or by the limit.
    pub hidden: usize,
}

/// One item, such as a device, or the node itself with the metrics of all sources that have no
/// items.
#[derive(Debug, Clone)]
pub struct RankedRow<'a> {
    /// The node that the row belongs to.
    pub node: &'a Node,
    /// The source whose item this is; `None` for the node itself.
    pub source: Option<Subsystem>,
    /// `None` for the node itself, and where the source could not be read.
    row: Option<Row<'a>>,
    /// If it is the node's only row: each column's value, with the items combined.
    totals: Option<Vec<(Column, Option<f64>)>>,
}

/// Text that is not a [`NodeFilter`].
#[derive(Debug, PartialEq, Eq, thiserror::Error)]
#[error("invalid filter '{0}'; write node=GLOB or item=GLOB, or use !=")]
pub struct NodeFilterError(String);

impl FromStr for NodeFilter {
    type Err = NodeFilterError;

    fn from_str(text: &str) -> Result<Self, NodeFilterError> {
        let wrong = || NodeFilterError(text.to_owned());
        let (key, value) = text.split_once('=').ok_or_else(wrong)?;
        let negated = key.strip_suffix('!');
        Ok(Self {
            on_item: match negated.unwrap_or(key) {
                "node" => false,
                "item" => true,
                _ => return Err(wrong()),
            },
            keep: negated.is_none(),
            pattern: Pattern::new(value),
        })
    }
}

impl std::fmt::Display for NodeFilter {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        let key = if self.on_item { "item" } else { "node" };
        let operator = if self.keep { "=" } else { "!=" };
        write!(f, "{key}{operator}{}", self.pattern)
    }
}

impl NodeQuery {
    /// All columns of `sources`, largest first by the first. Without a source it shows `cpu`.
    pub fn of(sources: &[Subsystem]) -> Self {
        let source = sources.first().copied().unwrap_or(Subsystem::Cpu);
        let sort = Column { source, index: 0 };
        let others = sources.iter().skip(1).copied().flat_map(Subsystem::columns);
        Self {
            columns: source.columns().chain(others).collect(),
            sort,
            by_name: false,
            reverse: false,
            hide_zeros: false,
            filters: Vec::new(),
        }
    }

    /// The sources of the columns, each once.
    pub fn sources(&self) -> Vec<Subsystem> {
        let mut sources = Vec::new();
        for column in &self.columns {
            if !sources.contains(&column.source) {
                sources.push(column.source);
            }
        }
        sources
    }

    fn keeps(&self, on_item: bool, name: &str) -> bool {
        let mut filters = self.filters.iter().filter(|one| one.on_item == on_item);
        filters.all(|filter| filter.pattern.matches(name) == filter.keep)
    }

    /// The nodes that pass the filters.
    pub fn nodes<'a>(&self, frame: &'a NodeFrame) -> impl Iterator<Item = &'a Node> {
        let nodes = frame.nodes.iter();
        nodes.filter(|node| self.keeps(false, &node.name))
    }

    /// The nodes that pass the filters, with each machine under only one of its names.
    pub fn machines<'a>(&self, frame: &'a NodeFrame, source: Subsystem) -> Vec<&'a Node> {
        each_machine_once(self.nodes(frame), source)
    }

    /// Whether there are filters, and they leave no node, or no item on any node that responded.
    pub fn matches_nothing(&self, frame: &NodeFrame) -> bool {
        let has_rows = |node| !self.rows_of(node).is_empty();
        !self.filters.is_empty()
            && !self
                .nodes(frame)
                .any(|it| it.sample.is_none() || has_rows(it))
    }

    /// Whether a filter names the items to keep, and not only some to drop.
    pub(super) fn picks_items(&self) -> bool {
        self.filters
            .iter()
            .any(|filter| filter.on_item && filter.keep)
    }

    /// The rows that pass the filters. A filter on items leaves the node's own metrics alone.
    pub fn rows<'a>(&self, node: &'a Node, source: Subsystem) -> impl Iterator<Item = Row<'a>> {
        let rows = node.rows(source);
        rows.filter(move |row| source.item().is_none() || self.keeps(true, row.item))
    }

    /// One node's rows, unsorted. A source that could not be read gives one row of unknowns.
    pub fn rows_of<'a>(&self, node: &'a Node) -> Vec<RankedRow<'a>> {
        let (itemized, whole): (Vec<_>, Vec<_>) = self
            .sources()
            .into_iter()
            .partition(|source| source.item().is_some());
        let ranked = |source, row| RankedRow {
            node,
            source,
            row,
            totals: None,
        };
        let mut rows = Vec::new();
        if node.sample.is_none() {
            return rows;
        }
        if !whole.is_empty() {
            rows.push(ranked(None, None));
        }
        for source in itemized {
            if node.rows(source).next().is_none() {
                rows.push(ranked(Some(source), None));
            }
            let items = self.rows(node, source);
            rows.extend(items.map(|row| ranked(Some(source), Some(row))));
        }
        rows
    }

    /// One node's rows in a table for people. With several sources, a row for each item would be
    /// mostly blank, so the node has one row.
    pub fn display_rows_of<'a>(&self, node: &'a Node) -> Vec<RankedRow<'a>> {
        if !has_several_sources(&self.columns) || node.sample.is_none() {
            return self.rows_of(node);
        }
        let total = |&column: &Column| match column.source.item() {
            Some(_) => (column, self.combined(node, column)),
            None => (
                column,
                node.rows(column.source)
                    .next()
                    .and_then(|row| row.get(column)),
            ),
        };
        let totals = Some(self.columns.iter().chain([&self.sort]).map(total).collect());
        vec![RankedRow {
            node,
            source: None,
            row: None,
            totals,
        }]
    }

    /// The first `limit` rows that `wanted` accepts.
    pub fn rank<'a>(
        &self,
        frame: &'a NodeFrame,
        limit: usize,
        wanted: impl Fn(&RankedRow<'a>) -> bool,
    ) -> Ranked<'a> {
        let rows = self.nodes(frame).flat_map(|node| self.rows_of(node));
        self.rank_rows(rows.filter(wanted), limit)
    }

    /// The same for a table for people; see [`Self::display_rows_of`].
    pub fn rank_for_display<'a>(
        &self,
        frame: &'a NodeFrame,
        limit: usize,
        wanted: impl Fn(&RankedRow<'a>) -> bool,
    ) -> Ranked<'a> {
        let rows = self
            .nodes(frame)
            .flat_map(|node| self.display_rows_of(node));
        self.rank_rows(rows.filter(wanted), limit)
    }

    fn rank_rows<'a>(&self, rows: impl Iterator<Item = RankedRow<'a>>, limit: usize) -> Ranked<'a> {
        let mut rows: Vec<_> = rows.map(|row| (row.get(self.sort), row)).collect();
        let all = rows.len();
        if self.hide_zeros {
            // An unknown value with a cause is not zero, so its row stays. The unknown wait of an
            // idle disk has no cause.
            let unexplained = |row: &RankedRow| row.cause(self.sort.source).is_none();
            rows.retain(|(value, row)| value.map_or(!unexplained(row), |value| value != 0.0));
        }
        let order = |a: &(Option<f64>, RankedRow), b: &(Option<f64>, RankedRow)| {
            let by_name = || {
                natural_order(&a.1.node.name, &b.1.node.name)
                    .then_with(|| a.1.source.cmp(&b.1.source))
                    .then_with(|| natural_order(a.1.item().unwrap_or(""), b.1.item().unwrap_or("")))
            };
            match (self.by_name, self.reverse) {
                (true, false) => by_name(),
                (true, true) => by_name().reverse(),
                (false, _) => self.order(a.0, b.0).then_with(by_name),
            }
        };
        if limit < rows.len() {
            rows.select_nth_unstable_by(limit, order);
            rows.truncate(limit);
        }
        rows.sort_by(order);
        Ranked {
            columns: self.columns.clone(),
            hidden: all - rows.len(),
            rows: rows.into_iter().map(|(_, row)| row).collect(),
        }
    }

    fn order(&self, a: Option<f64>, b: Option<f64>) -> Ordering {
        match (a, b) {
            (Some(a), Some(b)) if self.reverse => a.total_cmp(&b),
            (Some(a), Some(b)) => b.total_cmp(&a),
            _ => a.is_none().cmp(&b.is_none()),
        }
    }
}

fn has_several_sources(columns: &[Column]) -> bool {
    columns
        .windows(2)
        .any(|pair| pair[0].source != pair[1].source)
}

impl<'a> RankedRow<'a> {
    /// The Lustre targets on its block device, separated by commas.
    pub fn targets(&self) -> Option<String> {
        let targets = self.node.section(self.source?)?.targets.get(self.item()?)?;
        Some(Vec::from_iter(targets.iter().cloned()).join(","))
    }

    /// The name of the device or other item. `None` for the node itself, or if the source could not
    /// be read.
    pub fn item(&self) -> Option<&'a str> {
        self.row.map(|row| row.item)
    }

    /// Whether this kind of row has metrics of `source` at all.
    pub fn has(&self, source: Subsystem) -> bool {
        self.source
            .map_or(source.item().is_none() || self.totals.is_some(), |own| {
                own == source
            })
    }

    /// The value in `column`. `None` if it is unknown or belongs to another kind of row.
    pub fn get(&self, column: Column) -> Option<f64> {
        if let Some(totals) = &self.totals {
            return totals.iter().find(|(own, _)| *own == column)?.1;
        }
        if !self.has(column.source) {
            return None;
        }
        let row = self.row.or_else(|| self.node.rows(column.source).next());
        row?.get(column)
    }

    /// Why metrics of `source` may be unknown in this row.
    pub fn cause(&self, source: Subsystem) -> Option<&'a str> {
        let section = self.node.section(source).filter(|_| self.has(source))?;
        section.cause.as_deref()
    }

    /// The value for a table: blank where the column is for another kind of row.
    pub fn cell(&self, column: Column) -> Value {
        if self.has(column.source) {
            column.metric().measure.value(self.get(column))
        } else {
            "".into()
        }
    }
}

impl<'a> Ranked<'a> {
    /// Adds a row of unknowns for each missing node, for output that has no heading to name them.
    pub fn add_missing(&mut self, query: &NodeQuery, frame: &'a NodeFrame) {
        let missing = query.nodes(frame).filter(|node| node.sample.is_none());
        self.rows.extend(missing.map(|node| RankedRow {
            node,
            source: None,
            row: None,
            totals: None,
        }));
    }

    /// The table for people, of rows from [`NodeQuery::rank_for_display`]. A late node is marked
    /// with `*`, and there are columns of items and of targets only if needed.
    pub fn table(&self) -> Table {
        let first = self
            .columns
            .first()
            .filter(|_| !has_several_sources(&self.columns));
        let item = first.and_then(|column| column.source.item());
        let has_targets = self.rows.iter().any(|row| row.targets().is_some());
        let mut columns = vec![table::Column::new("node", "NODE", Unit::Text)];
        columns
            .extend(item.map(|item| table::Column::new("item", item.to_uppercase(), Unit::Text)));
        columns.extend(has_targets.then(|| table::Column::new("target", "TARGET", Unit::Text)));
        columns.extend(self.columns.iter().map(|column| column.display_heading()));
        let cells = |row: &RankedRow| {
            let mark = if row.node.state == State::Late {
                "*"
            } else {
                ""
            };
            let mut cells = vec![format!("{}{mark}", row.node.name).into()];
            cells.extend(item.map(|_| row.item().unwrap_or_default().into()));
            cells.extend(has_targets.then(|| row.targets().unwrap_or_default().into()));
            cells.extend(self.columns.iter().map(|&it| it.display_value(row.get(it))));
            cells
        };
        Table {
            columns,
            rows: self.rows.iter().map(cells).collect(),
        }
    }

    /// The table for machine-readable output, which always starts with `node`, `state` and `item`.
    pub fn plain_table(&self) -> Table {
        let labels =
            ["node", "state", "item"].map(|name| table::Column::new(name, name, Unit::Text));
        let headings = self.columns.iter().map(|column| column.heading());
        let cells = |row: &RankedRow| {
            let labels = [
                &row.node.name,
                row.node.state.name(),
                row.item().unwrap_or_default(),
            ];
            let values = self.columns.iter().map(|&column| row.cell(column));
            labels.map(Into::into).into_iter().chain(values).collect()
        };
        Table {
            columns: labels.into_iter().chain(headings).collect(),
            rows: self.rows.iter().map(cells).collect(),
        }
    }
}
