//! Flags of every view of load: live, `demo` and `replay`.

use std::num::NonZeroU64;

use clap::Args;
use clap::builder::{PossibleValuesParser, TypedValueParser};
use lltop_model::query::{Filter, Key, Query, Sort};
use lltop_model::target::Kind;

use super::output::{Format, OutputArgs};
use crate::failure::usage;
use crate::present::has_terminal;

/// The Python lltop's. A screen shows as many rows as fit.
const BATCH_LIMIT: usize = 10;

#[derive(Debug, Clone, Args)]
#[command(next_help_heading = "View")]
pub struct ViewArgs {
    /// Group by client, job, jobid, user, program, account, target, server, fs, op or mount; several with commas
    #[arg(
        long,
        value_name = "KEY",
        value_delimiter = ',',
        default_value = "client"
    )]
    pub by: Vec<Key>,

    /// Keep traffic where KEY=GLOB, or KEY!=GLOB; repeat it, and all must hold
    #[arg(long, value_name = "KEY=GLOB")]
    pub filter: Vec<Filter>,

    /// Sort by this, largest first
    #[arg(short, long = "sort-by", alias = "sort", value_name = "COLUMN", default_value = "req", value_parser = sort_parser())]
    pub sort: Sort,

    /// Show at most N rows; 0 shows all [default: 10, or all on a screen]
    #[arg(short = 'n', long, value_name = "N")]
    pub limit: Option<usize>,

    /// Hide operations made fewer than N times in an interval, and rows with nothing else; totals keep them
    #[arg(short, long, value_name = "N", default_value_t = 10)]
    pub threshold: u64,

    /// Print plain frames, one after another, in place of the screen
    #[arg(short, long)]
    pub batch: bool,

    /// Stop after N frames; implies --batch
    #[arg(short, long, value_name = "N")]
    pub count: Option<NonZeroU64>,

    /// Say above each batch table what stands out, and what to do next
    #[arg(long)]
    pub why: bool,

    /// From the clients' counters: add each mount's targets and histograms; implies --batch
    #[arg(long)]
    pub details: bool,

    #[command(flatten)]
    pub output: OutputArgs,
}

fn sort_parser() -> impl TypedValueParser<Value = Sort> {
    PossibleValuesParser::new(Sort::ALL.map(Sort::name)).map(|name| {
        Sort::ALL
            .into_iter()
            .find(|sort| sort.name() == name)
            .unwrap_or_default()
    })
}

impl ViewArgs {
    pub fn is_batch(&self) -> bool {
        self.batch
            || self.details
            || self.count.is_some()
            || self.output.format != Format::Table
            || !has_terminal()
    }

    /// Whether anything that it shows may come from job statistics.
    pub fn shows_jobs(&self) -> bool {
        let mut keys = self
            .by
            .iter()
            .copied()
            .chain(self.filter.iter().map(|filter| filter.key));
        self.shows_findings() || keys.any(Key::is_of_job)
    }

    pub fn shows_findings(&self) -> bool {
        self.why || !self.is_batch() || self.output.format == Format::Json
    }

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
                "--details fits no one table; use --format table or json",
            ));
        }
        Ok(Query {
            by: self.by.clone(),
            filters: self.filter.clone(),
            kind,
            sort: self.sort,
            reverse: false,
            limit: self
                .limit
                .unwrap_or(if self.is_batch() { BATCH_LIMIT } else { 0 }),
            threshold: self.threshold,
            list_unknown: self.output.format == Format::Table,
            only_current_jobs: false,
        })
    }
}
