//! The flags that choose rows and columns, for live nodes and recorded ones alike.

use std::num::NonZeroU64;

use clap::Args;
use lltop_model::node::{Column, NodeQuery, Subsystem};

use super::output::OutputArgs;
use super::view::{ViewArgs, parse_filters};
use crate::failure::usage;

/// The view flags that only nodes have.
#[derive(Debug, Clone, Default, PartialEq, Args)]
pub struct NodeOnlyArgs {
    /// Which metrics to read and show; `all` selects everything, and `list` lists the columns [default: cpu]
    ///
    /// One or more of cpu, memory, slab, buddy, disk, net, ib, tcp, sockets, nfs, inodes, process,
    /// thermal, lustre and lnet, separated by commas.
    #[arg(long, value_name = "SOURCE", value_delimiter = ',')]
    show: Vec<String>,

    /// Show only these columns, by name or number
    #[arg(long, value_name = "COLUMN", value_delimiter = ',')]
    columns: Vec<String>,

    /// Hide rows that have zero in the sort column
    #[arg(short = 'z', long)]
    hide_zeros: bool,

    /// List the nodes that differ greatly from the others in any column that is shown
    #[arg(long)]
    pub outliers: bool,

    /// Print one line per frame with all nodes side by side; it shows --columns, or the sort column
    #[arg(long, conflicts_with = "outliers")]
    pub one_line: bool,
}

/// The view flags of `lltop nodes`.
#[derive(Debug, Args)]
#[command(next_help_heading = "View")]
pub struct NodeViewArgs {
    #[command(flatten)]
    pub node_only: NodeOnlyArgs,

    /// Sort by this column, by name or number; `name` sorts by node [default: the first]
    #[arg(short, long = "sort-by", alias = "sort", value_name = "COLUMN")]
    sort: Option<String>,

    /// Sort in ascending order
    #[arg(short, long)]
    reverse: bool,

    /// Show at most N rows; 0 shows all [default: 20 in a batch table, otherwise all]
    #[arg(short = 'n', long, value_name = "N")]
    limit: Option<usize>,

    /// Keep only rows that match node=GLOB or item=GLOB; use != to exclude rows; lists and node sets match too; can be repeated
    #[arg(long, value_name = "KEY=GLOB")]
    filter: Vec<String>,

    /// Print frames as plain text instead of opening the interactive screen
    #[arg(short, long)]
    batch: bool,

    /// Stop after N frames
    #[arg(short, long, value_name = "N")]
    pub count: Option<NonZeroU64>,

    #[command(flatten)]
    pub output: OutputArgs,
}

impl NodeOnlyArgs {
    /// Whether `--show list` asks for the list of columns instead of frames.
    pub fn wants_list(&self) -> bool {
        self.show.iter().any(|name| name == "list")
    }

    /// Whether these flags ask for output that is not a screen.
    pub fn is_batch(&self) -> bool {
        self.one_line || self.wants_list()
    }
}

impl NodeViewArgs {
    /// The flags of `lltop replay`, read as those of `lltop nodes`.
    pub fn from_replay(node_only: &NodeOnlyArgs, view: &ViewArgs) -> Self {
        Self {
            node_only: node_only.clone(),
            sort: view.sort.clone(),
            reverse: view.reverse,
            limit: view.limit,
            filter: view.filter.clone(),
            batch: view.batch,
            count: view.count,
            output: view.output.clone(),
        }
    }

    pub fn is_batch(&self) -> bool {
        self.batch
            || self.node_only.is_batch()
            || self.count.is_some()
            || !self.output.allows_screen()
    }

    /// The maximum number of rows, which is `usual` unless a flag sets it.
    pub fn limit(&self, usual: usize) -> usize {
        match self.limit {
            Some(0) => usize::MAX,
            limit => limit.unwrap_or(usual),
        }
    }

    /// The groups to read; `--columns` does not limit them. They are `usual` if no flag names a
    /// source or a column.
    pub fn sources(&self, usual: &[Subsystem]) -> anyhow::Result<Vec<Subsystem>> {
        let mut sources = Vec::new();
        for name in &self.node_only.show {
            match name.as_str() {
                "all" => sources.extend(Subsystem::ALL),
                name => sources.push(name.parse().map_err(usage)?),
            }
        }
        if sources.is_empty() {
            let named = self
                .node_only
                .columns
                .iter()
                .chain(&self.sort)
                .filter_map(|name| Column::named(name).ok());
            sources.extend(named.map(|column| column.source));
        }
        Ok(NodeQuery::of(if sources.is_empty() { usual } else { &sources }).sources())
    }

    /// Checks the flags, and builds the query on the columns of `sources`.
    pub fn query(&self, sources: &[Subsystem]) -> anyhow::Result<NodeQuery> {
        let all = NodeQuery::of(sources);
        let choose =
            |name: &str, shown: &[Column]| match Column::choose(name, shown).map_err(usage)? {
                column if sources.contains(&column.source) => Ok(column),
                other => Err(usage(format!(
                    "column '{name}' is not shown; add --show {}",
                    other.source.name()
                ))),
            };
        let picked = self
            .node_only
            .columns
            .iter()
            .map(|name| choose(name, &all.columns));
        let mut picked: Vec<Column> = picked.collect::<anyhow::Result<_>>()?;
        let shown = if picked.is_empty() {
            &all.columns
        } else {
            &picked
        };
        let by_name = matches!(self.sort.as_deref(), Some("name" | "node"));
        let column = self.sort.as_deref().filter(|_| !by_name);
        let sort = choose(column.unwrap_or("1"), shown)?;
        match picked.is_empty() {
            true if !self.node_only.one_line => picked = all.columns,
            _ => picked.push(sort),
        }
        let mut seen = std::collections::HashSet::new();
        picked.retain(|column| seen.insert(*column));
        Ok(NodeQuery {
            by_name,
            columns: picked,
            sort,
            reverse: self.reverse,
            hide_zeros: self.node_only.hide_zeros,
            filters: parse_filters(&self.filter)?,
        })
    }
}
