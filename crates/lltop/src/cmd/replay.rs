//! `lltop replay`: the same views on what was recorded or saved.

use std::path::PathBuf;
use std::process::ExitCode;
use std::sync::Arc;
use std::time::Duration;

use anyhow::bail;
use clap::Args;
use jiff::tz::TimeZone;
use lltop_model::frame::Frame;
use lltop_model::merge::{Merged, Merger, Width};
use lltop_model::query::Query;
use lltop_model::timeline::{History, Timeline};
use lltop_tui::Source;

use crate::cli::connection::SiteArgs;
use crate::cli::period::PeriodArgs;
use crate::cli::reading::ReadingArgs;
use crate::cli::view::ViewArgs;
use crate::failure::{usage, warn};
use crate::present::batch::Printer;
use crate::present::screen;
use crate::source::recorded::{Past, Recorded, progress_bar};
use crate::source::saved::SavedFrames;

const FOLLOW_PERIOD: Duration = Duration::from_millis(250);

#[derive(Debug, Args)]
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
    match Past::at(args.paths.clone(), &args.site, &args.period)? {
        Past::Recordings(paths) => args.show_recorded(&paths, query)?,
        // A recorder that has just started has written nothing yet.
        Past::Text(paths)
            if args.follow
                && paths.iter().all(|path| {
                    path.read_dir()
                        .is_ok_and(|mut entries| entries.next().is_none())
                }) =>
        {
            args.show_recorded(&paths, query)?
        }
        Past::Text(_) if args.follow => {
            return Err(usage(
                "only a recording can be followed, and this is saved text",
            ));
        }
        Past::Text(paths) => args.show_text(paths, query)?,
    }
    Ok(ExitCode::SUCCESS)
}

impl ReplayArgs {
    fn show_recorded(&self, paths: &[PathBuf], query: Query) -> anyhow::Result<()> {
        let mut recorded = Recorded::open(paths, &self.period, self.follow, &self.reading)?;
        let zone = TimeZone::system();
        if !self.view.is_batch() {
            recorded.go_on_screen();
        }
        if self.summary {
            recorded.progress = progress_bar(recorded.positions().len());
            let summary = Merged::new(recorded, Width::Whole, zone, false).load(0);
            return self.show_all([summary.map_err(anyhow::Error::msg)], query);
        }
        match self.reading.interval {
            Some(width) => self.show(
                Merged::new(recorded, Width::Every(width), zone, self.follow),
                query,
            ),
            None => self.show(recorded, query),
        }
    }

    fn show_text(&self, paths: Vec<PathBuf>, query: Query) -> anyhow::Result<()> {
        let frames = SavedFrames::open(paths, &self.reading, &self.site)?;
        if !self.summary {
            return self.show_all(frames, query);
        }
        let mut merger = Merger::default();
        for frame in frames {
            merger.add(&*frame?);
        }
        self.show_all([Ok(Arc::new(merger.finish(&TimeZone::system())))], query)
    }

    fn show_all(
        &self,
        frames: impl IntoIterator<Item = anyhow::Result<Arc<Frame>>>,
        query: Query,
    ) -> anyhow::Result<()> {
        if self.view.is_batch() {
            let mut printer = Printer::new(&self.view, query);
            for frame in frames {
                if printer.print(&*frame?)?.is_break() {
                    break;
                }
            }
            return Ok(());
        }
        let mut history = History::default();
        for frame in frames {
            history.push(frame?);
        }
        self.show(history, query)
    }

    fn show(&self, timeline: impl Timeline<Frame> + 'static, query: Query) -> anyhow::Result<()> {
        if self.view.is_batch() {
            return self.print(timeline, Printer::new(&self.view, query));
        }
        let source = if self.follow {
            Source::follow
        } else {
            Source::replay
        };
        let title = self.site.fs.clone().unwrap_or_default();
        Ok(lltop_tui::load::run(
            source(Box::new(timeline)),
            screen::options(&self.view, query, title),
        )?)
    }

    fn print(
        &self,
        mut timeline: impl Timeline<Frame>,
        mut printer: Printer,
    ) -> anyhow::Result<()> {
        let mut next = match self.follow && self.period.from.is_none() {
            true => timeline.positions().end.saturating_sub(1),
            false => 0,
        };
        let mut printed_any = false;
        loop {
            let positions = timeline.positions();
            for position in positions.start.max(next)..positions.end {
                match timeline.load(position) {
                    Ok(frame) if printer.print(&frame)?.is_break() => return Ok(()),
                    Ok(_) => printed_any = true,
                    Err(why) => warn(why),
                }
            }
            next = positions.end;
            match (self.follow, printed_any) {
                (false, true) => return Ok(()),
                (false, false) => bail!("no frame of the recording could be read"),
                (true, _) => std::thread::sleep(FOLLOW_PERIOD),
            }
            timeline.refresh();
        }
    }
}
