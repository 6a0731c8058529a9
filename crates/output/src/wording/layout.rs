//! Findings about a file's layout, and the `lfs` commands that fix them.

use lltop_lustre::layout::size::spell;
use lltop_model::observation::{
    LayoutAdvice, LayoutEvidence, LayoutMethod, NewLayout, Observation,
};
use lltop_model::text::printable;
use lltop_model::units::{self, percent};

/// The message for this area's evidence.
pub fn message(evidence: &LayoutEvidence) -> String {
    use LayoutEvidence::*;
    match evidence {
        OnFullOsts { osts } => {
            let each = osts
                .iter()
                .map(|it| format!("OST {} is {} full", it.index, percent(it.used_ratio)));
            format!(
                "{}. Writes to this file fail when any of its OSTs is out of space, even if the \
                 others have room.",
                Vec::from_iter(each).join(", ")
            )
        }
        UnusedObjects {
            size_bytes,
            used_objects,
            objects,
        } => format!(
            "The file has too many stripes for its size: {} uses only {used_objects} of its \
             {objects} objects, but every create, stat and unlink must reach all of them.",
            units::bytes(*size_bytes as f64)
        ),
        MostlyOnOneOst { ost, bytes } => format!(
            "Most of this large file is on one OST: {} on OST {ost}. That OST limits the file's \
             speed, and fills up faster than the others.",
            units::bytes(*bytes as f64)
        ),
        CrossingTransfers {
            transfer_bytes,
            stripe_bytes,
            share,
        } => format!(
            "Transfers of {} cross stripes of {}: {} of them touch more than one object, so \
             writers of a shared file contend for locks.",
            spell(*transfer_bytes),
            spell(*stripe_bytes),
            percent(*share)
        ),
    }
}

/// One step of advice.
pub enum Step {
    /// A command line, safe to paste.
    Command(String),
    /// A sentence.
    Remark(String),
}

/// The text of one next step.
pub fn step(advice: &LayoutAdvice, finding: &Observation) -> Step {
    let path = finding.subject().filter(|path| !path.starts_with('-'));
    let path = path.and_then(shell_word).unwrap_or_else(|| "FILE".into());
    match advice {
        LayoutAdvice::ChangeLayout(layout) => Step::Command(change_command(layout, &path)),
        LayoutAdvice::ShowOstSpace => Step::Command(format!("lfs df -h {path}")),
        LayoutAdvice::FreeSpaceFirst => {
            Step::Remark("No other OST has room either, so free some space first.".into())
        }
        LayoutAdvice::VerifyMirror => Step::Remark(
            "Add a mirror, check it with `lfs mirror verify FILE`, and only then drop the old one \
             with `lfs mirror split --mirror-id ID -d FILE`."
                .into(),
        ),
        LayoutAdvice::PadTransfers {
            bytes,
            stripes_fit: true,
        } => Step::Remark(format!(
            "Use transfers of {}, or choose a stripe size that fits the present ones:",
            spell(*bytes)
        )),
        LayoutAdvice::PadTransfers {
            bytes,
            stripes_fit: false,
        } => Step::Remark(format!(
            "No stripe size up to 1G fits them. Use transfers of {}, or larger stripes, which \
             they cross less often:",
            spell(*bytes)
        )),
    }
}

fn change_command(layout: &NewLayout, path: &str) -> String {
    let verb = match layout.method {
        LayoutMethod::Create => "setstripe",
        LayoutMethod::AddMirror => "mirror extend -N",
        // Without the flag, the file's users are blocked for the whole copy.
        LayoutMethod::Migrate => "migrate --non-block",
    };
    let flag = if layout.is_overstriped { 'C' } else { 'c' };
    let mut options = format!(
        "-{flag} {} -S {}",
        layout.stripe_count,
        spell(layout.stripe_bytes)
    );
    if !layout.osts.is_empty() {
        let osts = Vec::from_iter(layout.osts.iter().map(u32::to_string));
        options += &format!(" -o {}", osts.join(","));
    }
    if let Some(pool) = layout.pool.as_deref().and_then(shell_word) {
        options += &format!(" -p {pool}");
    }
    format!("lfs {verb} {options} {path}")
}

/// `None` for text that cannot be pasted safely from a terminal.
fn shell_word(text: &str) -> Option<String> {
    let is_shown_unchanged = printable(text) == text && !text.contains('\u{fffd}');
    let word = shlex::try_quote(text).ok().filter(|_| is_shown_unchanged)?;
    Some(word.into_owned())
}
