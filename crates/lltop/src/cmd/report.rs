//! `lltop report`: one page about a stretch of the past.

use std::fs::File;
use std::io::Write;
use std::os::unix::fs::OpenOptionsExt;
use std::path::PathBuf;
use std::process::ExitCode;

use anyhow::{Context, ensure};
use clap::Args;
use jiff::tz::TimeZone;
use lltop_model::frame::Frame;
use lltop_model::timeline::Timeline;
use lltop_output::report::{self, Digest};

use crate::cli::connection::SiteArgs;
use crate::cli::period::PeriodArgs;
use crate::cli::reading::ReadingArgs;
use crate::failure::{usage, warn_of_changes};
use crate::source::past::Past;
use crate::source::recorded::{Recorded, progress_bar};
use crate::source::saved::SavedFrames;

#[derive(Debug, Args)]
#[command(
    mut_arg("interval", |arg| arg.hide(true)),
    mut_arg("ost", |arg| arg.hide(true)),
    mut_arg("mdt", |arg| arg.hide(true))
)]
pub struct ReportArgs {
    /// Recordings or saved text, as for `lltop replay`
    #[arg(value_name = "PATH")]
    paths: Vec<PathBuf>,

    /// Write the page to this file
    #[arg(short, long, value_name = "FILE.html")]
    output: PathBuf,

    #[command(flatten)]
    site: SiteArgs,

    #[command(flatten)]
    period: PeriodArgs,

    #[command(flatten)]
    reading: ReadingArgs,
}

pub fn run(args: &ReportArgs) -> anyhow::Result<ExitCode> {
    let output = &args.output;
    if args.reading.interval.is_some() || args.reading.ost || args.reading.mdt {
        return Err(usage(
            "a report covers all targets, in steps of its own; leave out -i, --ost and --mdt",
        ));
    }
    let is_input = |path: &PathBuf| {
        output
            .canonicalize()
            .is_ok_and(|output| path.canonicalize().is_ok_and(|path| path == output))
    };
    if output.is_dir() || lltop_store::is_recording(output) || args.paths.iter().any(is_input) {
        return Err(usage(format!(
            "-o {} is a directory, a recording or an input; name a file for the page",
            output.display()
        )));
    }
    let digest = match Past::at(args.paths.clone(), &args.site, &args.period)? {
        Past::Recordings(paths) => {
            of_recording(Recorded::open(&paths, &args.period, false)?.named_by(&args.reading))
        }
        Past::Text(paths) => {
            let mut digest = Digest::new(0.0);
            for frame in progress_bar(paths.len()).wrap_iter(SavedFrames::open(
                paths,
                &args.reading,
                &args.site,
                &[],
            )?) {
                digest.add(&*frame?);
            }
            digest
        }
    };
    ensure!(!digest.is_empty(), "no frame could be read");
    let page = report::render(digest, &TimeZone::system())?;
    // It names users and jobs, as a recording does.
    let file = File::options()
        .write(true)
        .create(true)
        .truncate(true)
        .mode(0o640)
        .open(output);
    file.and_then(|mut file| file.write_all(page.as_bytes()))
        .with_context(|| format!("cannot write {}", output.display()))?;
    Ok(ExitCode::SUCCESS)
}

fn of_recording(mut recorded: Recorded<Frame>) -> Digest {
    let times = || {
        recorded
            .positions()
            .filter_map(|position| recorded.mark(position)?.time)
    };
    let length = times()
        .max()
        .zip(times().min())
        .map(|(last, first)| last.duration_since(first));
    let mut digest = Digest::new(length.unwrap_or_default().as_secs_f64());
    recorded
        .problems()
        .into_iter()
        .for_each(|problem| digest.add_problem(problem));
    recorded.progress = progress_bar(recorded.positions().len());
    let mut warn = warn_of_changes();
    for position in recorded.positions() {
        match recorded.load(position) {
            Ok(frame) => digest.add(&frame),
            Err(why) => {
                recorded.progress.suspend(|| warn(why.clone()));
                digest.add_problem(why);
            }
        }
    }
    digest
}
