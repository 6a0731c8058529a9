//! `lltop replay`: the same views on what was recorded or saved.

use std::path::PathBuf;
use std::process::ExitCode;
use std::sync::Arc;

use anyhow::ensure;
use clap::Args;
use jiff::tz::TimeZone;
use lltop_engine::past::{History, Past, Recorded, Replayed, SavedFrames};
use lltop_engine::warning::warn;
use lltop_model::frame::Frame;
use lltop_model::host_role::HostRole;
use lltop_model::merge::{Merged, Merger, Width};
use lltop_model::node::NodeFrame;
use lltop_model::query::{self, Key};
use lltop_model::when::Period;
use lltop_store::Subject;

use crate::cli::connection::SiteArgs;
use crate::cli::node_view::{NodeOnlyArgs, NodeViewArgs};
use crate::cli::period::{PeriodArgs, SamplesArgs};
use crate::cli::reading::ReadingArgs;
use crate::cli::view::{DEFAULT_THRESHOLD, ViewArgs};
use crate::failure::usage;
use crate::present::{self, Presenter};

#[derive(Debug, Args)]
#[command(after_help = "\
For a recording of nodes, --sort-by and --filter work as in `lltop nodes`.
If both load and nodes were recorded, any flag for nodes, or --reverse, selects the nodes.")]
pub struct ReplayArgs {
    /// Recordings (files or directories), or saved `lctl get_param` output, oldest first. Each saved sample is a file, or a directory with one entry per server
    #[arg(value_name = "PATH")]
    pub paths: Vec<PathBuf>,

    /// Merge the whole period into one table; to merge it into longer frames, use -i instead
    #[arg(long, conflicts_with_all = ["follow", "interval"])]
    pub summary: bool,

    /// Show frames as they are recorded, starting with the newest or at --from
    #[arg(long, conflicts_with = "to")]
    pub follow: bool,

    #[command(flatten)]
    pub site: SiteArgs,

    #[command(flatten)]
    pub period: PeriodArgs,

    #[command(flatten)]
    pub detail: SamplesArgs,

    #[command(flatten)]
    pub reading: ReadingArgs,

    #[command(flatten)]
    pub view: ViewArgs,

    #[command(flatten, next_help_heading = "Recordings of nodes")]
    pub node_only: NodeOnlyArgs,
}

pub fn run(args: &ReplayArgs) -> anyhow::Result<ExitCode> {
    if args.node_only.wants_list() {
        return present::nodes::list_columns(&args.view.output);
    }
    let asks_for_nodes = args.node_only != NodeOnlyArgs::default();
    let topics = lltop_store::topics(&args.paths);
    if topics.contains(NodeFrame::TOPIC)
        && (topics.len() == 1 || asks_for_nodes || args.view.reverse)
    {
        args.show_nodes()?;
    } else if asks_for_nodes {
        return Err(usage(
            "--show, --columns, --hide-zeros, --outliers and --one-line need the path of a recording of `lltop nodes`",
        ));
    } else {
        args.show_load()?;
    }
    Ok(ExitCode::SUCCESS)
}

impl ReplayArgs {
    pub fn uses_screen(&self) -> bool {
        !self.view.is_batch() && !self.node_only.is_batch()
    }

    fn show_load(&self) -> anyhow::Result<()> {
        let query = self.view.query(self.reading.kind())?;
        let title = self.site.fs.clone().unwrap_or_default();
        let presenter = present::load::presenter(&self.view, query, title);
        let period = self.period.period()?;
        let is_empty = |path: &PathBuf| path.read_dir().is_ok_and(|mut all| all.next().is_none());
        match self.site.past(&self.paths, period)? {
            Past::Recordings(paths) if self.summary => self.show_summary(&paths, period, presenter),
            Past::Recordings(paths) => self.show_recorded(&paths, period, presenter),
            // A recorder that has just started has written nothing yet.
            Past::Text(paths) if self.follow && paths.iter().all(is_empty) => {
                self.show_recorded(&paths, period, presenter)
            }
            Past::Text(_) if self.follow => {
                Err(usage("--follow needs a recording, but this is saved text"))
            }
            Past::Text(paths) => self.show_text(paths, presenter),
        }
    }

    fn show_summary(
        &self,
        paths: &[PathBuf],
        period: Period,
        presenter: Presenter<Frame>,
    ) -> anyhow::Result<()> {
        let mut history = History::open(paths, period)?
            .named_by(&self.reading.names_from_flags())
            .prefer_samples(self.detail.samples);
        let mut frame = history.summary()?.frame;
        let query = self.view.query(self.reading.kind())?;
        let needs_detail = query.uses(|key| key == Key::JobId)
            || (query.uses(Key::is_who)
                && query.uses(|key| matches!(key, Key::Target | Key::Server)));
        if needs_detail
            && history.has_used_rollups()
            && !self.detail.samples
            && query::run(&frame, &query).partial
        {
            warn(
                "roll-ups keep only a part of this view; --samples reads the samples, if they still exist",
            );
        }
        // A screen hides the warnings.
        if presenter.is_screen()
            && let Some(problem) = history.problems().first()
        {
            frame.annotate(problem.clone());
        }
        Ok(presenter.show_each([Ok(Arc::new(frame))])?)
    }

    fn show_recorded(
        &self,
        paths: &[PathBuf],
        period: Period,
        presenter: Presenter<Frame>,
    ) -> anyhow::Result<()> {
        let names = self.reading.names_from_flags();
        let mut recorded = Recorded::open(paths, period, self.follow)?.named_by(&names);
        let zone = TimeZone::system();
        if presenter.is_screen() {
            recorded.use_screen();
        }
        let following = self.period.following(self.follow);
        if let Some(width) = self.reading.interval {
            let merged = Merged::new(recorded, Width::Every(width), zone, self.follow);
            presenter.show_timeline(merged, following)?;
        } else {
            presenter.show_timeline(recorded, following)?;
        }
        Ok(())
    }

    fn show_text(&self, paths: Vec<PathBuf>, presenter: Presenter<Frame>) -> anyhow::Result<()> {
        if self.reading.interval.is_some() {
            warn(
                "-i applies only to recordings; for saved text, name samples that were taken that far apart",
            );
        }
        let by = self.view.query(self.reading.kind())?.by;
        let frames = SavedFrames::open(paths, self.reading.saved_text(&self.site)?, &by)?;
        if !self.summary {
            return Ok(presenter.show_each(frames)?);
        }
        let mut merger = Merger::default();
        for frame in frames {
            merger.add(&*frame?);
        }
        Ok(presenter.show_each([Ok(Arc::new(merger.finish()))])?)
    }

    fn show_nodes(&self) -> anyhow::Result<()> {
        if let Some(flag) = self.flag_for_load() {
            return Err(usage(format!(
                "{flag} applies only to load, but this is a recording of nodes"
            )));
        }
        let view = NodeViewArgs::from_replay(&self.node_only, &self.view);
        let mut recording = Recorded::open(&self.paths, self.period.period()?, self.follow)?;
        let recorded = recording.sources();
        let sources = view.sources(&recorded)?;
        let presenter = present::nodes::presenter(&view, view.query(&sources)?);
        ensure!(
            recorded.is_empty() || sources.iter().any(|source| recorded.contains(source)),
            "those metrics were not recorded; this recording has {}",
            Vec::from_iter(recorded.iter().map(|source| source.name())).join(", ")
        );
        if presenter.is_screen() {
            recording.use_screen();
        }
        Ok(presenter.show_timeline(recording, self.period.following(self.follow))?)
    }

    /// The first flag that would change a view of load, and would have no effect on nodes.
    fn flag_for_load(&self) -> Option<&'static str> {
        let (view, reading) = (&self.view, &self.reading);
        let flags = [
            ("--summary", self.summary),
            ("--by", !matches!(view.by[..], [] | [Key::Client])),
            ("--threshold", view.threshold != DEFAULT_THRESHOLD),
            ("--why", view.why),
            ("--details", view.details),
            ("--source", reading.source != HostRole::Servers),
            ("--interval", reading.interval.is_some()),
            ("--ost", reading.ost),
            ("--mdt", reading.mdt),
            ("--numeric", reading.numeric),
            ("--jobid-format", !reading.jobid_format.is_empty()),
            ("--scheduler", reading.scheduler.is_some()),
        ];
        flags
            .into_iter()
            .find_map(|(flag, is_given)| is_given.then_some(flag))
    }
}
