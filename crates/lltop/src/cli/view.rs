//! Flags of every view of load: live, `demo` and `replay`.

use std::ffi::OsStr;
use std::fmt::Display;
use std::num::NonZeroU64;
use std::str::FromStr;

use clap::builder::{PossibleValue, StringValueParser, TypedValueParser};
use clap::{Arg, Args, Command};
use lltop_engine::Purpose;
use lltop_model::query::{Filter, Key, Query, Sort, SortError};
use lltop_model::target::Kind;

use super::output::{Format, OutputArgs};
use crate::failure::usage;

/// The default of the Python lltop. A screen shows as many rows as fit.
const BATCH_LIMIT: usize = 10;
/// The default of `--threshold`.
pub const DEFAULT_THRESHOLD: u64 = 10;

// `filter` and `sort` stay text, because `replay` learns only from its files what they refer to.
#[derive(Debug, Clone, Args)]
#[command(next_help_heading = "View")]
pub struct ViewArgs {
    /// Group by client, job, jobid, user, program, account, target, server, fs, op, mount, pod or namespace; separate several keys with commas [default: client, or the view that has the column of --sort-by]
    #[arg(long, value_name = "KEY", value_delimiter = ',')]
    pub by: Vec<Key>,

    /// Show only traffic that matches KEY=GLOB or KEY!=GLOB; if repeated, all filters must match
    ///
    /// A value may also be a list, as in job=1,2, or a node set, as in client=n[01-04].
    #[arg(long, value_name = "KEY=GLOB")]
    pub filter: Vec<String>,

    /// Sort by any column, such as write, lock or fill [default: req]
    ///
    /// Every view has req, read, write, rw, lock, size, latency and name. Any other column is named by its heading in a table or in CSV, as in wait or disk-w. Large numbers come first.
    #[arg(short, long = "sort-by", alias = "sort", value_name = "COLUMN", value_parser = SortColumn, hide_possible_values = true)]
    pub sort: Option<String>,

    /// Reverse the order of the rows
    #[arg(short, long)]
    pub reverse: bool,

    /// Show at most N rows; 0 shows all [default: 10, or all on the interactive screen]
    #[arg(short = 'n', long, value_name = "N")]
    pub limit: Option<usize>,

    /// Hide operations that occur fewer than N times per interval, and rows that have no other activity; totals still include them
    #[arg(short, long, value_name = "N", default_value_t = DEFAULT_THRESHOLD)]
    pub threshold: u64,

    /// Open the interactive screen on the overview; batch output does not change
    #[arg(long)]
    pub overview: bool,

    /// Print frames as plain text instead of opening the interactive screen
    #[arg(short, long)]
    pub batch: bool,

    /// Stop after N frames; implies --batch
    #[arg(short, long, value_name = "N")]
    pub count: Option<NonZeroU64>,

    /// Print findings and advice above each batch table
    #[arg(long)]
    pub why: bool,

    /// With --source clients, also show each mount's targets and histograms; implies --batch
    #[arg(long)]
    pub details: bool,

    /// Ignore the [view] table of the configuration
    #[arg(long)]
    default_view: bool,

    #[command(flatten)]
    pub output: OutputArgs,
}

/// Accepts any word, and offers the columns of every view in completions.
#[derive(Clone)]
struct SortColumn;

impl TypedValueParser for SortColumn {
    type Value = String;

    fn parse_ref(
        &self,
        command: &Command,
        arg: Option<&Arg>,
        value: &OsStr,
    ) -> Result<String, clap::Error> {
        StringValueParser::new().parse_ref(command, arg, value)
    }

    fn possible_values(&self) -> Option<Box<dyn Iterator<Item = PossibleValue> + '_>> {
        Some(Box::new(
            Sort::ALL
                .map(Sort::name)
                .into_iter()
                .map(PossibleValue::new),
        ))
    }
}

/// The values of `--filter`, as filters of load or of nodes.
pub fn parse_filters<T: FromStr<Err: Display>>(texts: &[String]) -> anyhow::Result<Vec<T>> {
    let parse = |text: &String| {
        text.parse()
            .map_err(|why| usage(format!("--filter {text}: {why}")))
    };
    texts.iter().map(parse).collect()
}

impl ViewArgs {
    /// Whether frames are printed instead of shown on the interactive screen.
    pub fn is_batch(&self) -> bool {
        self.batch || self.details || self.count.is_some() || !self.output.allows_screen()
    }

    /// What a live run of this view must read.
    pub fn purpose(&self, query: &Query, is_recorded: bool) -> Purpose {
        if !self.is_batch() {
            Purpose::Screen
        } else if query.uses(Key::is_of_job) {
            Purpose::BatchByJob
        } else {
            // Findings name jobs.
            let shows_jobs = is_recorded || self.why || self.output.format == Format::Json;
            Purpose::Batch { shows_jobs }
        }
    }

    fn keys_and_sort(&self) -> anyhow::Result<(Vec<Key>, Sort)> {
        let name = self.sort.as_deref().unwrap_or(Sort::default().name());
        let by = match (&self.by[..], Sort::parse(name, &[Key::Client])) {
            ([], Err(SortError::InOtherView(_, key))) => vec![key],
            ([], _) => vec![Key::Client],
            (by, _) => by.to_vec(),
        };
        let sort = Sort::parse(name, &by).map_err(|why| usage(format!("--sort-by: {why}")))?;
        Ok((by, sort))
    }

    /// Checks the flags, and builds the query for targets of this kind.
    pub fn query(&self, kind: Option<Kind>) -> anyhow::Result<Query> {
        if let Some((_, key)) = self
            .by
            .iter()
            .enumerate()
            .find(|(at, key)| self.by[..*at].contains(key))
        {
            return Err(usage(format!("--by names {} twice", key.name())));
        }
        if self.details && self.output.format == Format::Csv {
            return Err(usage(
                "--details cannot be printed as CSV; use --format table or json",
            ));
        }
        let (by, sort) = self.keys_and_sort()?;
        Ok(Query {
            by,
            filters: parse_filters::<Filter>(&self.filter)?,
            kind,
            sort,
            reverse: self.reverse,
            limit: self
                .limit
                .unwrap_or(if self.is_batch() { BATCH_LIMIT } else { 0 }),
            threshold: self.threshold,
            list_unknown: self.output.format == Format::Table,
            only_current_jobs: false,
        })
    }
}
