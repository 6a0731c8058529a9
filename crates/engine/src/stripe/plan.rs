//! Decides whether to explain an existing layout or to plan a new one, and does it.

use std::path::Path;

use lltop_analyze::stripe::{LayoutFacts, LayoutQuestion, LayoutReport};
use lltop_lustre::layout::setstripe::{Defaults, Flag};
use lltop_lustre::layout::{Pattern, setstripe};

use super::error::StripeError;
use super::{defaults, live, saved};
use crate::warning::warn;

/// The default limit of the MDS on the size of a Data-on-MDT component.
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
    let all_facts = match args.saved_layout {
        Some(file) => saved::read(file, args.size)?,
        None => {
            let runtime = tokio::runtime::Builder::new_current_thread()
                .enable_all()
                .build()?;
            vec![runtime.block_on(explain_or_plan(args))?]
        }
    };
    Ok(all_facts.into_iter().map(|mut facts| {
        facts.ost_count = args.ost_count.or(facts.ost_count);
        complete(&mut facts, args.first_ost);
        facts.gaps.iter().for_each(warn);
        LayoutReport::new(facts, args.question)
    }))
}

async fn explain_or_plan(args: &StripeRequest<'_>) -> Result<LayoutFacts, StripeError> {
    let has_layout = !args.setstripe.is_empty();
    if let Some(path) = args.path.filter(|_| !has_layout) {
        return live::read(path, args.size).await;
    }
    // Options that `lfs` always rejects are reported before any file system is queried.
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
        && let Ok(facts) = live::read(mount, args.size).await
    {
        return Ok(facts);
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
            "Options that were not given use the defaults of {}.",
            site.display()
        ));
    }
    notes.extend(assumed.iter().map(|&field| match field {
        "stripe_size" => "The stripe size is assumed: Lustre's default is 1M up to 2.15 and 4M from 2.16, and a site may set its own. Give -S, or a path on the file system.",
        _ => "The stripe count is assumed, and a site may set its own. Give -c, or a path on the file system.",
    }.to_owned()));
    for component in &layout.components {
        let (requested, given) = (component.stripe_count, component.osts.len());
        if usize::try_from(requested).is_ok_and(|requested| requested > given) {
            notes.push(format!(
                "{requested} stripes are reduced to {given}, one for each OST; use -C to put several on one OST."
            ));
        }
        if component.pattern == Pattern::Mdt && component.end > USUAL_MDT_LIMIT {
            notes.push(
                "The MDS limits the MDT component to its dom_stripesize, 1M by default.".into(),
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
fn complete(facts: &mut LayoutFacts, start: u32) {
    let layout = &mut facts.layout;
    if layout.unlisted > 0 {
        facts.gaps.push(format!(
            "the text leaves out {} of {} components, so their bytes are not counted",
            layout.unlisted,
            layout.unlisted.saturating_add(layout.components.len())
        ));
    }
    match (layout.is_default, facts.size) {
        (true, _) if layout.components.is_empty() => {}
        (false, _) if layout.components.is_empty() => {
            facts
                .notes
                .push("It has no layout yet; it gets one when it is first written.".into());
        }
        (true, Some(_)) => match setstripe::allocate(layout, start, facts.ost_count) {
            Ok(()) => {
                facts.planned = true;
                let note = "The OSTs are an example: the MDS chooses them for each new file.";
                facts.notes.push(note.into());
            }
            Err(why) => facts.gaps.push(format!("cannot plan a new file: {why}")),
        },
        (false, None) => facts
            .notes
            .push("Give --size to see the bytes on each OST.".into()),
        _ => {}
    }
}
