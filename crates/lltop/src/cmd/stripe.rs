//! `lltop stripe`: where a file's bytes lie, or would lie.

mod defaults;
mod draw;
mod export;
mod live;
mod options;
mod report;
pub mod saved;

use std::io::Write;
use std::path::{Path, PathBuf};
use std::process::ExitCode;

use clap::Args;
use lltop_analyze::stripe::Bandwidth;
use lltop_lustre::layout::setstripe::Defaults;
use lltop_lustre::layout::{Pattern, setstripe, size};

use self::options::SetstripeArgs;
use self::report::{Question, Report, Subject};
use crate::cli::output::{Format, OutputArgs};
use crate::failure::{usage, warn};

const EXAMPLES: &str = "\
Examples:
  lltop stripe /mnt/fs/data.h5 --offset 10G
  lltop stripe --layout getstripe.txt --size 20G
  lltop stripe --size 1G -c 16
  lltop stripe --size 1T --osts 64 -E 1M -L mdt -E 1G -c 4 -E -1 -c -1 -S 4M";

/// What the MDS allows a Data-on-MDT component unless it is told otherwise.
const USUAL_MDT_LIMIT: u64 = 1 << 20;

#[derive(Debug, Args)]
#[command(after_help = EXAMPLES)]
pub struct StripeArgs {
    /// A file or directory on Lustre to explain, or on whose file system to plan a layout
    path: Option<PathBuf>,

    /// Explain saved `lfs getstripe` text or YAML; `-` is standard input
    #[arg(long, value_name = "FILE", conflicts_with = "path")]
    layout: Option<PathBuf>,

    /// The size of the file, in the units of lfs: 1M is 2^20
    #[arg(long, value_parser = size::parse)]
    size: Option<u64>,

    /// Say which OST holds this byte, and where in its object
    #[arg(long, value_name = "SIZE", value_parser = size::parse)]
    offset: Option<u64>,

    /// What the program reads or writes at a time, to check against the stripes
    #[arg(long, value_name = "SIZE", value_parser = above_zero)]
    transfer_size: Option<u64>,

    /// OSTs in the file system or pool [default: those of PATH's file system, or as many as the count needs]
    #[arg(long, value_name = "N", value_parser = clap::value_parser!(u32).range(1..=0xffe0))]
    osts: Option<u32>,

    /// The OST at which a plan starts [default: 0]
    #[arg(long, value_name = "OST", allow_negative_numbers = true, value_parser = first_ost)]
    start: Option<u32>,

    /// Bytes a second from one OST
    #[arg(long, value_name = "SIZE", default_value = "500M", value_parser = above_zero)]
    ost_bw: u64,

    /// Bytes a second that the client can take
    #[arg(long, value_name = "SIZE", default_value = "12G", value_parser = above_zero)]
    client_bw: u64,

    #[command(flatten)]
    setstripe: SetstripeArgs,

    #[command(flatten)]
    output: OutputArgs,
}

fn above_zero(text: &str) -> Result<u64, String> {
    match size::parse(text)? {
        0 => Err("it must be above zero".to_owned()),
        bytes => Ok(bytes),
    }
}

fn first_ost(text: &str) -> Result<u32, String> {
    setstripe::index(text).map(Option::unwrap_or_default)
}

pub fn run(args: &StripeArgs) -> anyhow::Result<ExitCode> {
    let runtime = tokio::runtime::Builder::new_current_thread()
        .enable_all()
        .build()?;
    let subjects = match &args.layout {
        Some(file) => saved::read(file, args.size)?,
        None => vec![runtime.block_on(explain_or_plan(args))?],
    };
    let question = Question {
        bandwidth: Bandwidth {
            ost: args.ost_bw,
            client: args.client_bw,
        },
        offset: args.offset,
        transfer_size: args.transfer_size,
    };
    let with_heading = !args.output.style.no_header;
    let mut out = args.output.style.stdout();
    for (number, mut subject) in subjects.into_iter().enumerate() {
        subject.ost_count = args.osts.or(subject.ost_count);
        fill_in(&mut subject, args.start.unwrap_or(0));
        subject.gaps.iter().for_each(warn);
        let report = Report::new(subject, question);
        match args.output.format {
            Format::Json => lltop_output::json::write_line(&mut out, &export::json(&report))?,
            Format::Csv => {
                let table = export::csv(&report);
                lltop_output::csv::write_table(&mut out, &table, with_heading && number == 0)?;
            }
            Format::Table => {
                if number > 0 {
                    writeln!(out)?;
                }
                draw::write(&mut out, &report, with_heading)?;
            }
        }
    }
    out.flush()?;
    Ok(ExitCode::SUCCESS)
}

async fn explain_or_plan(args: &StripeArgs) -> anyhow::Result<Subject> {
    let has_layout = !args.setstripe.in_order().is_empty();
    if let Some(path) = args.path.as_ref().filter(|_| !has_layout) {
        return live::read(path, args.size).await;
    }
    // Nothing is asked of a file system for options that `lfs` would refuse on any.
    let layout =
        setstripe::request(&args.setstripe.in_order(), Defaults::default()).map_err(usage)?;
    if args.size.is_none() && args.offset.is_none() {
        return Err(usage(
            "name a file, or saved text with --layout, or plan with --size: \
             `lltop stripe --size 1G -c 16`",
        ));
    }
    let is_complete =
        setstripe::apply_defaults(&mut layout.clone(), Defaults::default()).is_empty();
    let site = match &args.path {
        Some(path) => Some(std::path::absolute(path)?),
        None => defaults::only_mount().filter(|_| !is_complete),
    };
    // A file that is made without options gets the whole default layout.
    if let Some(mount) = site.as_ref().filter(|_| !has_layout && args.size.is_some())
        && let Ok(subject) = live::read(mount, args.size).await
    {
        return Ok(subject);
    }
    plan(args, site.as_deref()).await
}

/// `site` is a path on the file system whose defaults apply.
async fn plan(args: &StripeArgs, site: Option<&Path>) -> anyhow::Result<Subject> {
    let (mut defaults, mut ost_count) = (Defaults::default(), args.osts);
    if let Some(site) = site {
        defaults = defaults::read(site).await;
        if args.path.is_some() && ost_count.is_none() {
            ost_count = live::ost_count(site).await;
        }
    }
    let mut layout = setstripe::request(&args.setstripe.in_order(), defaults).map_err(usage)?;
    let assumed = setstripe::apply_defaults(&mut layout, defaults);
    let end = layout.components.last().map_or(0, |last| last.end);
    if args.size.is_some_and(|size| size > end) {
        return Err(usage(format_args!(
            "the layout ends at {}, so writes beyond that would fail; add `-E -1`",
            size::spell(end)
        )));
    }
    setstripe::allocate(&mut layout, args.start.unwrap_or(0), ost_count).map_err(usage)?;
    let mut notes = Vec::new();
    if let Some(site) = site.filter(|_| defaults.stripe_size.is_some()) {
        notes.push(format!(
            "What the options leave out is the default of {}.",
            site.display()
        ));
    }
    notes.extend(assumed.iter().map(|&field| match field {
        "stripe_size" => "The stripe size is assumed: Lustre's default is 1M up to 2.15 and 4M from 2.16, and a site may set its own. Give -S, or a path on the file system.",
        _ => "The stripe count is assumed, and a site may set its own. Give -c, or a path on the file system.",
    }.to_owned()));
    for component in &layout.components {
        let (asked, given) = (component.stripe_count, component.osts.len());
        if usize::try_from(asked).is_ok_and(|asked| asked > given) {
            notes.push(format!(
                "{asked} stripes become {given}, one for each OST; -C would put several on one."
            ));
        }
        if component.pattern == Pattern::Mdt && component.end > USUAL_MDT_LIMIT {
            notes.push(
                "The MDS cuts the MDT component to its dom_stripesize, 1M by default.".into(),
            );
        }
    }
    Ok(Subject {
        layout,
        planned: true,
        assumed,
        ost_count,
        size: args.size,
        notes,
        ..Subject::default()
    })
}

/// Plans a new file where a directory's default is given a size, and says what is missing.
fn fill_in(subject: &mut Subject, start: u32) {
    let layout = &mut subject.layout;
    if layout.unlisted > 0 {
        subject.gaps.push(format!(
            "the text leaves out {} of {} components, so their bytes are not counted",
            layout.unlisted,
            layout.unlisted.saturating_add(layout.components.len())
        ));
    }
    match (layout.is_default, subject.size) {
        (true, _) if layout.components.is_empty() => {}
        (false, _) if layout.components.is_empty() => {
            subject
                .notes
                .push("It has no layout yet; it gets one when it is first written.".into());
        }
        (true, Some(_)) => match setstripe::allocate(layout, start, subject.ost_count) {
            Ok(()) => {
                subject.planned = true;
                let note = "The OSTs are an example: the MDS chooses them for each new file.";
                subject.notes.push(note.into());
            }
            Err(why) => subject.gaps.push(format!("cannot plan a new file: {why}")),
        },
        (false, None) => subject
            .notes
            .push("Give --size for the bytes on each OST.".into()),
        _ => {}
    }
}
