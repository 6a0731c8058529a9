//! `lltop replay`: the same views on what was recorded or saved.

use std::path::PathBuf;
use std::process::ExitCode;
use std::sync::Arc;

use clap::Args;
use jiff::tz::TimeZone;
use lltop_model::frame::Frame;
use lltop_model::merge::{Merged, Merger, Width};
use lltop_model::timeline::Timeline;

use crate::cli::connection::SiteArgs;
use crate::cli::period::PeriodArgs;
use crate::cli::reading::ReadingArgs;
use crate::cli::view::ViewArgs;
use crate::failure::{usage, warn};
use crate::present::{self, Presenter};
use crate::source::past::Past;
use crate::source::recorded::{Recorded, progress_bar};
use crate::source::saved::SavedFrames;

#[derive(Debug, Args)]
#[command(after_help = "\
A recording of nodes takes --from, --to, --follow and the view flags of `lltop nodes`.
`lltop replay PATH --help` lists them.")]
pub struct ReplayArgs {
    /// Recordings (files or directories), or saved `lctl get_param` text, oldest first: each a file, or a directory with an entry per server
    #[arg(value_name = "PATH")]
    pub paths: Vec<PathBuf>,

    /// Merge the whole stretch into one table; -i merges it into frames of that length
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
    pub reading: ReadingArgs,

    #[command(flatten)]
    pub view: ViewArgs,
}

pub fn run(args: ReplayArgs) -> anyhow::Result<ExitCode> {
    let query = args.view.query(args.reading.kind())?;
    let title = args.site.fs.clone().unwrap_or_default();
    let presenter = present::load::presenter(&args.view, query, title);
    let is_empty = |path: &PathBuf| path.read_dir().is_ok_and(|mut all| all.next().is_none());
    match Past::at(args.paths.clone(), &args.site, &args.period)? {
        Past::Recordings(paths) => args.show_recorded(&paths, presenter),
        // A recorder that has just started has written nothing yet.
        Past::Text(paths) if args.follow && paths.iter().all(is_empty) => {
            args.show_recorded(&paths, presenter)
        }
        Past::Text(_) if args.follow => Err(usage(
            "only a recording can be followed, and this is saved text",
        )),
        Past::Text(paths) => args.show_text(paths, presenter),
    }?;
    Ok(ExitCode::SUCCESS)
}

impl ReplayArgs {
    fn show_recorded(&self, paths: &[PathBuf], presenter: Presenter<Frame>) -> anyhow::Result<()> {
        let mut recorded =
            Recorded::open(paths, &self.period, self.follow)?.named_by(&self.reading);
        let zone = TimeZone::system();
        if presenter.is_screen() {
            recorded.go_on_screen();
        }
        if self.summary {
            recorded.progress = progress_bar(recorded.positions().len());
            let summary = Merged::new(recorded, Width::Whole, zone, false).load(0);
            return presenter.show_each([summary.map_err(anyhow::Error::msg)]);
        }
        let following = self.period.following(self.follow);
        match self.reading.interval {
            Some(width) => {
                let merged = Merged::new(recorded, Width::Every(width), zone, self.follow);
                presenter.show_timeline(merged, following)
            }
            None => presenter.show_timeline(recorded, following),
        }
    }

    fn show_text(&self, paths: Vec<PathBuf>, presenter: Presenter<Frame>) -> anyhow::Result<()> {
        if self.reading.interval.is_some() {
            warn("-i merges only recordings; of saved text, name readings that lie that far apart");
        }
        let frames = SavedFrames::open(paths, &self.reading, &self.site, &self.view.by)?;
        if !self.summary {
            return presenter.show_each(frames);
        }
        let mut merger = Merger::default();
        for frame in frames {
            merger.add(&*frame?);
        }
        presenter.show_each([Ok(Arc::new(merger.finish(&TimeZone::system())))])
    }
}
