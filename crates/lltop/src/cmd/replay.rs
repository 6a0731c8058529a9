//! `lltop replay`: the same views on what was saved.

use std::path::PathBuf;
use std::process::ExitCode;

use clap::Args;
use lltop_model::timeline::History;
use lltop_tui::Source;

use crate::cli::connection::SiteArgs;
use crate::cli::reading::ReadingArgs;
use crate::cli::view::ViewArgs;
use crate::present::batch::Printer;
use crate::present::screen;
use crate::source::saved::SavedFrames;

#[derive(Debug, Args)]
pub struct ReplayArgs {
    /// Saved `lctl get_param` text, oldest first: each a file, or a directory with an entry per server
    #[arg(value_name = "PATH", required = true)]
    paths: Vec<PathBuf>,

    #[command(flatten)]
    site: SiteArgs,

    #[command(flatten)]
    reading: ReadingArgs,

    #[command(flatten)]
    view: ViewArgs,
}

pub fn run(args: ReplayArgs) -> anyhow::Result<ExitCode> {
    let query = args.view.query(args.reading.kind())?;
    let frames = SavedFrames::open(args.paths, &args.reading, &args.site)?;
    if args.view.is_batch() {
        let mut printer = Printer::new(&args.view, query);
        for frame in frames {
            if printer.print(&*frame?)?.is_break() {
                break;
            }
        }
    } else {
        let mut history = History::default();
        for frame in frames {
            history.push(frame?);
        }
        lltop_tui::load::run(
            Source::replay(Box::new(history)),
            screen::options(&args.view, query, String::new()),
        )?;
    }
    Ok(ExitCode::SUCCESS)
}
