//! A real file or directory. Even `stat` runs as a child with a deadline, since it hangs while
//! one of the file's OSTs is down.

use std::collections::BTreeMap;
use std::ffi::OsStr;
use std::path::{Path, PathBuf};

use lltop_analyze::stripe::{LayoutFacts, OstSpace};
use lltop_lustre::df::{self, TargetState};
use lltop_lustre::layout::{dirstripe, getstripe, setstripe, state};
use lltop_lustre::name::TargetKind;
use lltop_transport::local;

use super::defaults::{self, TIMEOUT};
use super::error::{ProgramError, StripeError};

/// Reads the layout of `path`. If `size` is given, it replaces the real size.
pub async fn read(path: &Path, size: Option<u64>) -> Result<LayoutFacts, StripeError> {
    // An absolute path cannot be mistaken for an option.
    let path = std::path::absolute(path)?;
    // `lfs getstripe` does not follow a link, and says that it has no layout.
    let real = local::run("readlink", &[OsStr::new("-e"), path.as_os_str()], TIMEOUT).await;
    let real = real.ok().filter(|output| output.reply.status == 0);
    let real = real.and_then(|output| Some(PathBuf::from(output.text().strip_suffix('\n')?)));
    let real = real.filter(|real| !real.to_string_lossy().contains(char::REPLACEMENT_CHARACTER));
    explain(real.as_ref().unwrap_or(&path), &path, size).await
}

/// How many OSTs can take a new file's objects.
pub async fn ost_count(path: &Path) -> Option<u32> {
    let room = query("lfs", &["df", "--lazy"], path, room_by_ost)
        .await
        .ok()?;
    let count = room.values().filter(|room| room.takes_objects).count();
    u32::try_from(count).ok().filter(|&count| count > 0)
}

/// `named` is the path as the user knows it, before links were followed.
async fn explain(path: &Path, named: &Path, size: Option<u64>) -> Result<LayoutFacts, StripeError> {
    let inode = query("stat", &["-L", "-c", "%s %F"], path, |text| {
        let (size, kind) = text.trim().split_once(' ')?;
        Some((size.parse::<u64>().ok()?, kind == "directory"))
    })
    .await;
    // Without -d, a directory lists every file in it.
    let args: &[&str] = match inode {
        Ok((_, true)) => &["getstripe", "-d"],
        _ => &["getstripe"],
    };
    let mut layout = query("lfs", args, path, |text| {
        getstripe::parse(text).into_iter().next()
    })
    .await
    .map_err(|why| StripeError::Getstripe(named.to_owned(), why))?
    .map_err(|first| StripeError::Unparsed {
        path: named.to_owned(),
        first,
        more: 0,
    })?;
    layout.path = Some(path.to_string_lossy().into_owned());
    layout.is_default |= matches!(inode, Ok((_, true)));
    let is_directory = layout.is_default;
    let mut facts = LayoutFacts {
        layout,
        size,
        ..LayoutFacts::default()
    };
    if size.is_none() && !is_directory {
        facts.size = known(&mut facts.gaps, "size", inode).map(|(size, _)| size);
    }
    if is_directory {
        let mut striped = facts.layout.components.iter().filter(|it| it.is_striped());
        if striped.any(|it| it.stripe_size == 0 || it.stripe_count == 0) {
            let mut filled = facts.layout.clone();
            if setstripe::apply_defaults(&mut filled, defaults::read(path).await).is_empty() {
                facts.layout = filled;
            }
        }
        // A pool has only some of the OSTs.
        let has_pool = facts.layout.components.iter().any(|it| it.pool.is_some());
        if size.is_some() && !has_pool {
            facts.ost_count = ost_count(path).await;
        }
    }
    add_states(&mut facts, path).await;
    Ok(facts)
}

async fn add_states(facts: &mut LayoutFacts, path: &Path) {
    let gaps = &mut facts.gaps;
    let word = |args, pick: fn(&str) -> Option<&str>| {
        query("lfs", args, path, move |text| pick(text).map(str::to_owned))
    };
    let fid = word(&["path2fid"][..], state::fid);
    if facts.layout.is_default {
        let entries = query("lfs", &["getdirstripe"], path, dirstripe::parse);
        let (fid, entries) = tokio::join!(fid, entries);
        facts.layout.fid = known(gaps, "FID", fid);
        facts.directory = known(gaps, "directory striping", entries);
    } else {
        let hsm = word(&["hsm_state"][..], state::hsm);
        let cache = word(&["pcc", "state"][..], state::cache);
        let room = query("lfs", &["df", "--lazy"], path, room_by_ost);
        let (fid, hsm, cache, room) = tokio::join!(fid, hsm, cache, room);
        facts.layout.fid = known(gaps, "FID", fid);
        facts.hsm = known(gaps, "HSM state", hsm);
        facts.cache = known(gaps, "cache state", cache);
        facts.space = known(gaps, "use% of the OSTs", room).unwrap_or_default();
        facts.ost_count = u32::try_from(facts.space.len())
            .ok()
            .filter(|&count| count > 0);
    }
}

fn known<T>(gaps: &mut Vec<String>, what: &str, result: Result<T, ProgramError>) -> Option<T> {
    result
        .map_err(|why| gaps.push(format!("the {what} is unknown: {why}")))
        .ok()
}

/// Runs a program on `path`, and parses its output with `pick`.
async fn query<T>(
    program: &str,
    args: &[&str],
    path: &Path,
    pick: impl FnOnce(&str) -> Option<T>,
) -> Result<T, ProgramError> {
    let failed = |why: &str| ProgramError {
        command: format!("{program} {}", args.join(" ")),
        cause: why.trim().to_owned(),
    };
    let words = Vec::from_iter(args.iter().map(OsStr::new).chain([path.as_os_str()]));
    let output = local::run(program, &words, TIMEOUT)
        .await
        .map_err(|fault| failed(&fault.to_string()))?;
    // `lfs df` fails for one bad target, and still prints the others.
    pick(&output.text()).ok_or_else(|| match output.reply.stderr.trim() {
        "" => failed(&format!(
            "unrecognised output (exit status {})",
            output.reply.status
        )),
        stderr => failed(stderr),
    })
}

fn room_by_ost(text: &str) -> Option<BTreeMap<u32, OstSpace>> {
    let table = df::parse(text).into_iter().next()?;
    let osts = table.rows.iter().filter(|row| row.kind == TargetKind::Ost);
    let rooms = osts.filter_map(|row| {
        let TargetState::Usage(usage, flags) = row.answer else {
            return None;
        };
        let room = OstSpace {
            used_ratio: usage.fill()?,
            available_bytes: usage.available,
            takes_objects: !(flags.read_only || flags.no_create || flags.out_of_inodes),
        };
        Some((row.index.into(), room))
    });
    Some(rooms.collect())
}
