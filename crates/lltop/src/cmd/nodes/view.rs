//! The flags that choose rows and columns, for live nodes and recorded ones alike.

use std::io::{self, Write};
use std::num::NonZeroU64;
use std::process::ExitCode;

use clap::Args;
use jiff::tz::TimeZone;
use lltop_analyze::outliers;
use lltop_model::node::{Column, NodeFilter, NodeFrame, NodeQuery, Source};
use lltop_output::nodes::{Layout, NodePrinter, write_catalogue};
use lltop_output::{csv, text};
use lltop_tui::nodes::NodeScreen;

use crate::cli::output::{Format, OutputArgs};
use crate::failure::usage;
use crate::present::{Presenter, has_terminal};

const TABLE_ROWS: usize = 20;

#[derive(Debug, Args)]
#[command(next_help_heading = "View")]
pub struct ViewArgs {
    /// What to read and show; `all` for everything, `list` to print each column [default: cpu]
    ///
    /// One or more of cpu, memory, slab, buddy, disk, net, ib, tcp, sockets, nfs, inodes, process,
    /// thermal, lustre and lnet, joined by commas.
    #[arg(long, value_name = "SOURCE", value_delimiter = ',')]
    show: Vec<String>,

    /// Show only these columns, by name or number
    #[arg(long, value_name = "COLUMN", value_delimiter = ',')]
    columns: Vec<String>,

    /// Sort by this column, by name or number [default: the first]
    #[arg(short, long = "sort-by", alias = "sort", value_name = "COLUMN")]
    sort: Option<String>,

    /// Put the smallest first
    #[arg(short, long)]
    reverse: bool,

    /// Leave out rows with zero in the sort column
    #[arg(short = 'z', long)]
    hide_zeros: bool,

    /// Show at most N rows, 0 for all [default: 20 in a plain table, else all]
    #[arg(short = 'n', long, value_name = "N")]
    limit: Option<usize>,

    /// Keep what matches node=GLOB or item=GLOB, or drop it with !=; repeatable
    #[arg(long, value_name = "KEY=GLOB")]
    filter: Vec<NodeFilter>,

    /// List the nodes that stand far from their peers in any shown figure
    #[arg(long)]
    outliers: bool,

    /// Print --columns, or else the sort column, for all nodes side by side
    #[arg(long, conflicts_with = "outliers")]
    one_line: bool,

    /// Print plain frames, one after another
    #[arg(short, long)]
    batch: bool,

    /// Stop after N frames
    #[arg(short, long, value_name = "N")]
    count: Option<NonZeroU64>,

    #[command(flatten)]
    output: OutputArgs,
}

/// The flags, checked against each other.
pub struct View<'a> {
    args: &'a ViewArgs,
    query: NodeQuery,
    /// What is to be read, which `--columns` does not narrow.
    pub sources: Vec<Source>,
}

impl ViewArgs {
    pub fn wants_list(&self) -> bool {
        self.show.iter().any(|name| name == "list")
    }

    pub fn list(&self) -> anyhow::Result<ExitCode> {
        let (mut out, heading) = (self.output.style.stdout(), !self.output.style.no_header);
        match self.output.format {
            Format::Table => text::write_table(&mut out, &Source::catalogue(), heading),
            Format::Csv => csv::write_table(&mut out, &Source::catalogue(), heading),
            Format::Json => write_catalogue(&mut out),
        }?;
        out.flush()?;
        Ok(ExitCode::SUCCESS)
    }

    /// `usual` is shown where no flag names a source or a column.
    pub fn resolve(&self, usual: &[Source]) -> anyhow::Result<View<'_>> {
        let sources = self.sources(usual).map_err(usage)?;
        let query = self.query(&sources).map_err(usage)?;
        Ok(View {
            args: self,
            query,
            sources,
        })
    }

    fn sources(&self, usual: &[Source]) -> Result<Vec<Source>, String> {
        let mut sources = Vec::new();
        for name in &self.show {
            match name.as_str() {
                "all" => sources.extend(Source::ALL),
                name => sources.push(name.parse()?),
            }
        }
        if sources.is_empty() {
            let named = self
                .columns
                .iter()
                .chain(&self.sort)
                .filter_map(|name| Column::named(name).ok());
            sources.extend(named.map(|column| column.source));
        }
        Ok(NodeQuery::of(if sources.is_empty() { usual } else { &sources }).sources())
    }

    fn query(&self, sources: &[Source]) -> Result<NodeQuery, String> {
        let all = NodeQuery::of(sources);
        let choose = |name: &str, shown: &[Column]| match Column::choose(name, shown)? {
            column if sources.contains(&column.source) => Ok(column),
            other => Err(format!(
                "`{name}` is not shown; add --show {}",
                other.source.name()
            )),
        };
        let picked = self.columns.iter().map(|name| choose(name, &all.columns));
        let mut picked: Vec<Column> = picked.collect::<Result<_, String>>()?;
        let shown = if picked.is_empty() {
            &all.columns
        } else {
            &picked
        };
        let sort = choose(self.sort.as_deref().unwrap_or("1"), shown)?;
        match picked.is_empty() {
            true if !self.one_line => picked = all.columns,
            _ => picked.push(sort),
        }
        let mut seen = std::collections::HashSet::new();
        picked.retain(|column| seen.insert(*column));
        Ok(NodeQuery {
            columns: picked,
            sort,
            reverse: self.reverse,
            hide_zeros: self.hide_zeros,
            filters: self.filter.clone(),
        })
    }
}

impl View<'_> {
    fn limit(&self, usual: usize) -> usize {
        match self.args.limit {
            Some(0) => usize::MAX,
            limit => limit.unwrap_or(usual),
        }
    }

    pub fn presenter(&self) -> Presenter<NodeFrame> {
        let args = self.args;
        let is_plain = args.batch
            || args.one_line
            || args.count.is_some()
            || args.output.format != Format::Table;
        if is_plain || !has_terminal() {
            return Presenter::batch(self.printer(), args.count);
        }
        let (query, limit) = (self.query.clone(), self.limit(usize::MAX));
        let screen = NodeScreen::new(query, limit, outliers::find, args.outliers);
        Presenter::screen(screen, args.output.style.uses_color())
    }

    fn printer(&self) -> impl FnMut(&NodeFrame) -> io::Result<()> + use<> {
        let (format, style) = (self.args.output.format, &self.args.output.style);
        let layout = match (self.args.outliers, self.args.one_line) {
            (true, _) => Layout::Outliers(outliers::find),
            (_, true) => Layout::OneLine,
            _ => Layout::Ranking,
        };
        let limit = self.limit(if format == Format::Table {
            TABLE_ROWS
        } else {
            usize::MAX
        });
        let mut printer = NodePrinter::new(
            self.query.clone(),
            layout,
            limit,
            !style.no_header,
            TimeZone::system(),
        );
        let mut out = style.stdout();
        move |frame| {
            match format {
                Format::Table => printer.text(&mut out, frame),
                Format::Json => printer.json(&mut out, frame),
                Format::Csv => printer.csv(&mut out, frame),
            }?;
            out.flush()
        }
    }
}
