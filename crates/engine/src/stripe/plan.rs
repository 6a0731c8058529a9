//! Decides whether to explain an existing layout or to plan a new one, and does it.

use std::path::Path;

use lltop_analyze::stripe::{LayoutFacts, LayoutQuestion, LayoutReport};
use lltop_lustre::layout::setstripe::{Defaults, Flag};
use lltop_lustre::layout::{Pattern, setstripe};

use super::error::StripeError;
use super::{defaults, live, saved};
use crate::warning::warn;

/// What the MDS allows a Data-on-MDT component unless it is told otherwise.
const USUAL_MDT_LIMIT: u64 = 1 << 20;

/// What `lltop stripe` was asked.
pub struct StripeRequest<'a> {
    /// A file or directory to explain, or on whose file system to plan.
    pub path: Option<&'a Path>,
    /// A file with saved output of `lfs getstripe`, to explain instead.
    pub saved_layout: Option<&'a Path>,
    /// The options of `lfs setstripe` to plan with, in their order.
    pub setstripe: Vec<(Flag, &'a str)>,
    /// The size of the file in bytes, if it is not that of a real file.
    pub size: Option<u64>,
    /// The number of OSTs, if it is not that of the file system.
    pub ost_count: Option<u32>,
    /// The OST at which a plan starts.
    pub first_ost: u32,
    /// What to work out about each layout.
    pub question: LayoutQuestion,
}

/// One report for each layout, made as it is needed. What could not be read gives a warning.
pub fn reports(
    args: &StripeRequest<'_>,
) -> Result<impl Iterator<Item = LayoutReport>, StripeError> {
    let subjects = match args.saved_layout {
        Some(file) => saved::read(file, args.size)?,
        None => {
            let runtime = tokio::runtime::Builder::new_current_thread()
                .enable_all()
                .build()?;
            vec![runtime.block_on(explain_or_plan(args))?]
        }
    };
    Ok(subjects.into_iter().map(|mut subject| {
        subject.ost_count = args.ost_count.or(subject.ost_count);
        fill_in(&mut subject, args.first_ost);
        subject.gaps.iter().for_each(warn);
        LayoutReport::new(subject, args.question)
    }))
}

async fn explain_or_plan(args: &StripeRequest<'_>) -> Result<LayoutFacts, StripeError> {
    let has_layout = !args.setstripe.is_empty();
    if let Some(path) = args.path.filter(|_| !has_layout) {
        return live::read(path, args.size).await;
    }
    // Nothing is asked of a file system for options that `lfs` would refuse on any.
    let layout =
        setstripe::request(&args.setstripe, Defaults::default()).map_err(StripeError::Refused)?;
    if args.size.is_none() && args.question.offset.is_none() {
        return Err(StripeError::NothingAsked);
    }
    let is_complete =
        setstripe::apply_defaults(&mut layout.clone(), Defaults::default()).is_empty();
    let site = match args.path {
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
async fn plan(args: &StripeRequest<'_>, site: Option<&Path>) -> Result<LayoutFacts, StripeError> {
    let (mut defaults, mut ost_count) = (Defaults::default(), args.ost_count);
    if let Some(site) = site {
        defaults = defaults::read(site).await;
        if args.path.is_some() && ost_count.is_none() {
            ost_count = live::ost_count(site).await;
        }
    }
    let mut layout = setstripe::request(&args.setstripe, defaults).map_err(StripeError::Refused)?;
    let assumed = setstripe::apply_defaults(&mut layout, defaults);
    let end = layout.components.last().map_or(0, |last| last.end);
    if args.size.is_some_and(|size| size > end) {
        return Err(StripeError::TooShort(end));
    }
    setstripe::allocate(&mut layout, args.first_ost, ost_count).map_err(StripeError::Refused)?;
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
    Ok(LayoutFacts {
        layout,
        planned: true,
        assumed,
        ost_count,
        size: args.size,
        notes,
        ..LayoutFacts::default()
    })
}

/// Plans a new file where a directory's default is given a size, and says what is missing.
fn fill_in(subject: &mut LayoutFacts, start: u32) {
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
