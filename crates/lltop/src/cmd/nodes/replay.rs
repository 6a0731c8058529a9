//! `lltop replay` on a recording of nodes, which takes the flags of `lltop nodes`.

use std::ffi::OsString;
use std::path::PathBuf;
use std::process::ExitCode;

use anyhow::{bail, ensure};
use clap::Parser;
use jiff::Timestamp;
use jiff::tz::TimeZone;
use lltop_model::node::{NodeFrame, Source};
use lltop_model::timeline::Timeline;
use lltop_store::{Reading, Recording, Subject};

use super::view::ViewArgs;
use crate::cli::period::PeriodArgs;
use crate::failure::warn;

/// Show a recording of `lltop nodes`
#[derive(Debug, Parser)]
#[command(name = "lltop replay", bin_name = "lltop replay")]
pub struct ReplayArgs {
    /// Recorded files, or directories of them
    #[arg(value_name = "PATH", required = true)]
    paths: Vec<PathBuf>,

    #[command(flatten)]
    period: PeriodArgs,

    #[command(flatten)]
    view: ViewArgs,
}

impl ReplayArgs {
    /// `None` unless the command line replays nodes. What `-s` and `--filter` may say depends on
    /// what was recorded, so that is looked at before the flags are.
    pub fn of_command_line(words: &[OsString]) -> Option<Self> {
        let after = words
            .get(1..)
            .filter(|after| after.first().is_some_and(|word| word == "replay"))?;
        let topics = lltop_store::topics(&Vec::from_iter(after.iter().skip(1).map(PathBuf::from)));
        let says_show = after
            .iter()
            .any(|word| word.to_string_lossy().starts_with("--show"));
        let is_nodes = topics.contains(NodeFrame::TOPIC) && (topics.len() == 1 || says_show);
        is_nodes.then(|| Self::parse_from(after))
    }
}

pub fn run(args: &ReplayArgs) -> anyhow::Result<ExitCode> {
    if args.view.wants_list() {
        return args.view.list();
    }
    let zone = TimeZone::system();
    let reading = Reading {
        period: args.period.period(Timestamp::now(), &zone)?,
        follow: false,
        zone,
    };
    let mut recording = Recording::<NodeFrame>::open(&args.paths, reading, |_, _| {})?;
    recording.problems().into_iter().for_each(warn);
    ensure!(
        !recording.positions().is_empty(),
        "{}",
        recording.why_empty()
    );

    let recorded = recorded_sources(&mut recording);
    let view = args.view.resolve(&recorded)?;
    if !view.sources.iter().any(|source| recorded.contains(source)) {
        let names = Vec::from_iter(recorded.iter().map(|source| source.name()));
        bail!(
            "that was not recorded; these frames hold {}",
            names.join(", ")
        );
    }
    if let Some(screen) = view.screen() {
        lltop_tui::run(
            lltop_tui::Source::replay(Box::new(recording)),
            screen,
            view.uses_color(),
        )?;
        return Ok(ExitCode::SUCCESS);
    }
    let mut print = view.printer();
    let frames = recording
        .positions()
        .filter_map(|position| recording.load(position).map_err(warn).ok());
    frames
        .take(view.count())
        .try_for_each(|frame| print(&frame))?;
    Ok(ExitCode::SUCCESS)
}

/// From frames spread over the recording, as it may hold several runs with different sources.
fn recorded_sources(recording: &mut Recording<NodeFrame>) -> Vec<Source> {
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
