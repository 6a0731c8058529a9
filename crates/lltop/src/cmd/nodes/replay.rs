//! `lltop replay` on a recording of nodes, which takes the flags of `lltop nodes`.

use std::ffi::OsString;
use std::path::PathBuf;
use std::process::ExitCode;

use anyhow::bail;
use clap::Parser;
use lltop_model::node::{NodeFrame, Source};
use lltop_model::timeline::Timeline;
use lltop_store::Subject;

use super::view::ViewArgs;
use crate::cli::period::PeriodArgs;
use crate::source::recorded::Recorded;

/// Show a recording of `lltop nodes`
#[derive(Debug, Parser)]
#[command(name = "lltop replay", bin_name = "lltop replay")]
pub struct ReplayArgs {
    /// Recorded files, or directories of them
    #[arg(value_name = "PATH", required = true)]
    paths: Vec<PathBuf>,

    /// Show frames as they are recorded, starting with the newest or at --from
    #[arg(long, conflicts_with = "to")]
    follow: bool,

    #[command(flatten)]
    period: PeriodArgs,

    #[command(flatten)]
    view: ViewArgs,
}

impl ReplayArgs {
    /// What `-s` and `--filter` may say depends on what was recorded, so that is looked at before
    /// the flags are. `words` follow `lltop replay`. Where load was recorded too, it takes a flag
    /// that load does not have.
    pub fn are_wanted_by(words: &[OsString], has_foreign_flag: bool) -> bool {
        let topics = lltop_store::topics(&Vec::from_iter(words.iter().map(PathBuf::from)));
        let says_show = |word: &OsString| word.to_string_lossy().starts_with("--show");
        let is_asked_for = has_foreign_flag || words.iter().any(says_show);
        topics.contains(NodeFrame::TOPIC) && (topics.len() == 1 || is_asked_for)
    }
}

pub fn run(args: &ReplayArgs) -> anyhow::Result<ExitCode> {
    if args.view.wants_list() {
        return args.view.list();
    }
    let mut recording = Recorded::open(&args.paths, &args.period, args.follow)?;
    let recorded = recorded_sources(&mut recording);
    let view = args.view.resolve(&recorded)?;
    let is_recorded = view.sources.iter().any(|source| recorded.contains(source));
    if !is_recorded && !recorded.is_empty() {
        let names = Vec::from_iter(recorded.iter().map(|source| source.name()));
        bail!(
            "that was not recorded; these frames hold {}",
            names.join(", ")
        );
    }
    let presenter = view.presenter();
    if presenter.is_screen() {
        recording.go_on_screen();
    }
    presenter.show_timeline(recording, args.period.following(args.follow))?;
    Ok(ExitCode::SUCCESS)
}

/// From frames spread over the recording, as it may hold several runs with different sources.
fn recorded_sources(recording: &mut Recorded<NodeFrame>) -> Vec<Source> {
    let positions = recording.positions();
    let spread = positions
        .clone()
        .step_by(positions.len() / 16 + 1)
        .chain(positions.last());
    let mut sources = Vec::new();
    for frame in spread.filter_map(|position| recording.load(position).ok()) {
        let new = Vec::from_iter(
            frame
                .sources
                .iter()
                .filter(|source| !sources.contains(*source)),
        );
        sources.extend(new);
    }
    sources
}
