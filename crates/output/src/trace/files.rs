//! Candidate files as text.

use std::collections::{BTreeSet, HashMap};

use lltop_model::candidate::{Candidate, FileGap, FileReport, Reason};
use lltop_model::entity::Entity;
use lltop_model::names::Names;
use lltop_model::table::{Column, Table, Unit, Value};
use lltop_model::target::Target;
use lltop_model::{hostlist, units};

use super::line::{Line, cap, with_details};
use super::processes::{self, user};
use crate::wording::{self, count};

/// After so many files of one directory, its others share a row.
const SEPARATE_PER_DIRECTORY: usize = 3;

/// A longer list of clients or targets is shown as their number.
const LIST_CELLS: usize = 24;

/// The first `limit` rows, or all if it is 0.
pub fn page(report: &FileReport, limit: usize) -> Vec<Line> {
    let mut groups = groups(&report.candidates);
    let all = groups.len();
    // Files that cannot be the cause would only distract from those that can.
    if limit > 0 && report.candidates.iter().any(|it| it.score > 0.0) {
        groups.retain(|group| group.iter().any(|it| it.score > 0.0));
    }
    groups.truncate(cap(limit, all));
    let table = Table {
        columns: ["OWNER", "CLIENTS", "TARGETS", "PATH"]
            .map(|title| Column::new(title, title, Unit::Text))
            .into(),
        rows: groups
            .iter()
            .filter_map(|group| row(group, &report.names))
            .collect(),
    };
    let why = |group: &Vec<&Candidate>| {
        let start = if group.len() > 1 {
            "the likeliest is "
        } else {
            ""
        };
        Vec::from_iter(group.first().map(|it| format!("{start}{}", reasons(it))))
    };
    let mut lines = vec![Line::Summary(summary(report))];
    lines.extend(with_details(&table, groups.iter().map(why).collect()));
    if groups.len() < all {
        lines.push(Line::Summary(format!(
            "{} left out.",
            count(
                (all - groups.len()) as u64,
                "less likely row is",
                "less likely rows are"
            )
        )));
    }
    lines.extend(notices(report).into_iter().map(Line::Notice));
    lines
}

fn summary(report: &FileReport) -> String {
    let load = match &report.finding {
        Some(it) => format!(
            "the finding \"{}\" on {}",
            wording::title(it.kind),
            hostlist::fold(it.place_ids())
        ),
        None => "the load".to_owned(),
    };
    let open = count(
        report.open_files as u64,
        "open file or directory",
        "open files and directories",
    );
    match report.matching {
        0 if report.gaps.contains(&FileGap::NoMatch) => {
            format!("Nothing matches the filter among {open} of {}.", report.fs)
        }
        0 => format!("No candidates among {open} of {}.", report.fs),
        matching if matching == report.open_files => format!(
            "Candidates for {load}, the likeliest first, among {open} of {}.",
            report.fs
        ),
        matching => format!(
            "Candidates for {load}, the likeliest first: {matching} of {open} of {} match.",
            report.fs
        ),
    }
}

/// Each row's files. A directory's later files share the row of the first of them.
fn groups(candidates: &[Candidate]) -> Vec<Vec<&Candidate>> {
    let (mut groups, mut seen) = (Vec::<Vec<_>>::new(), HashMap::<&str, (usize, usize)>::new());
    for candidate in candidates {
        if let Some(directory) = candidate
            .directory()
            .filter(|_| candidate.is_directory != Some(true))
        {
            let (files, last_row) = seen.entry(directory).or_default();
            *files += 1;
            if *files > SEPARATE_PER_DIRECTORY + 1 {
                groups[*last_row].push(candidate);
                continue;
            }
            *last_row = groups.len();
        }
        groups.push(vec![candidate]);
    }
    groups
}

fn row(group: &[&Candidate], names: &Names) -> Option<Vec<Value>> {
    let first = group.first()?;
    let short_list = |names: BTreeSet<String>, plural| match hostlist::fold(&names) {
        folded if folded.len() <= LIST_CELLS || names.len() == 1 => folded,
        _ => format!("{} {plural}", names.len()),
    };
    let clients = group.iter().flat_map(|it| &it.clients);
    let clients = clients.map(|nid| names.label(&Entity::client(nid.clone())).to_owned());
    let targets = BTreeSet::from_iter(
        group
            .iter()
            .flat_map(|it| places(it))
            .map(Target::short_name),
    );
    let targets = match Vec::from_iter(targets)[..] {
        [] => None,
        ref few @ ([_] | [_, _]) => Some(few.join(",")),
        ref many => Some(format!("{} targets", many.len())),
    };
    let owners = BTreeSet::from_iter(
        group
            .iter()
            .filter_map(|it| user(it.owner.as_deref(), names)),
    );
    let path = match (group.len(), first.directory()) {
        (files @ 2.., Some(directory)) => format!("{files} more files in {directory}/"),
        _ => name(first),
    };
    Some(vec![
        if owners.len() > 1 {
            "several".into()
        } else {
            owners.first().copied().into()
        },
        short_list(clients.collect(), "clients").into(),
        targets.into(),
        path.into(),
    ])
}

/// The targets of its data or, if it has none, its MDT.
fn places(candidate: &Candidate) -> &[Target] {
    match candidate.targets.as_deref() {
        Some([]) => std::slice::from_ref(&candidate.mdt),
        targets => targets.unwrap_or_default(),
    }
}

/// The path, with a slash after a directory, or else the FID.
pub(super) fn name(candidate: &Candidate) -> String {
    let slash = if candidate.is_directory == Some(true) {
        "/"
    } else {
        ""
    };
    candidate
        .path
        .as_ref()
        .map_or(candidate.fid.clone(), |path| format!("{path}{slash}"))
}

/// Why it is listed.
pub(super) fn reasons(candidate: &Candidate) -> String {
    Vec::from_iter(candidate.reasons.iter().map(reason)).join("; ")
}

pub(super) fn reason(reason: &Reason) -> String {
    match reason {
        Reason::InUse {
            node,
            pid,
            name,
            others,
        } => {
            let others = (*others > 0).then(|| {
                format!(
                    " and {}",
                    count(*others as u64, "other process", "other processes")
                )
            });
            format!(
                "in use by {name} (pid {pid} on {node}){}",
                others.unwrap_or_default()
            )
        }
        Reason::Modified(age_s) => format!("modified {age_s} s ago"),
        Reason::OnBusyTargets(share) => {
            format!("on targets with {} of the load", units::percent(*share))
        }
        Reason::OnBusyClients(clients) => format!(
            "open on {}",
            count(*clients as u64, "busy client", "busy clients")
        ),
        Reason::OnOtherClients(clients) => format!(
            "open on {} with little of the load",
            count(*clients as u64, "client", "clients")
        ),
        Reason::Idle => "held by a process that was not seen to use it".to_owned(),
        Reason::HeldByMost => "held by most clients".to_owned(),
        Reason::OtherOwner => "owned by another user".to_owned(),
        Reason::LayoutUnknown => "on unknown targets".to_owned(),
        Reason::NoLoad => "open, but not where this load is".to_owned(),
    }
}

/// What could not be seen, as sentences.
pub fn notices(report: &FileReport) -> Vec<String> {
    let own = report.gaps.iter().map(|it| gap(it, report));
    own.chain(processes::notices(&report.processes)).collect()
}

pub(super) fn gap(gap: &FileGap, report: &FileReport) -> String {
    let by_hand = |mount: &str| {
        let unresolved = report.candidates.iter().find(|it| it.path.is_none());
        let is_plain = mount
            .split('/')
            .skip(1)
            .all(|it| lltop_model::text::shell_safe(it).is_some());
        let mount = if is_plain && mount.starts_with('/') {
            mount
        } else {
            "MOUNT"
        };
        format!(
            "`lfs fid2path {mount} '{}'`",
            unresolved.map_or("FID", |it| &it.fid)
        )
    };
    match gap {
        FileGap::Server { host, cause, remedy } => format!("{host} did not list its open files: {cause}; {remedy}."),
        FileGap::SomeClients { host, cause } => format!("{host} did not list the open files of every client, so the busiest file may be missing: {cause}. `lltop ps NODES` shows the files of processes."),
        FileGap::NoSuchTarget => "No target that was read matches the filter; `lltop --by target` lists them.".to_owned(),
        FileGap::NoMatch => "The filter matches no load and no open file, so its job, user or client is idle or unknown; check the name with `lltop --by job`, `user` or `client`.".to_owned(),
        FileGap::NoMds => "Only an MDS knows the open files, and none was read; `lltop ps NODES` shows the files of processes.".to_owned(),
        FileGap::LoadMissing(names) => format!("The load of {} could not be read, so the list may lack files or rank them wrongly.", hostlist::fold(names)),
        FileGap::NoLoad => "No matching load was measured, so the files are not ranked.".to_owned(),
        FileGap::ClientsGuessed => "The job's nodes are unknown, so the files of every client that uses the same targets are listed.".to_owned(),
        FileGap::NoMount => format!(
            "No mount was at hand to resolve FIDs. Give lltop the mount point on a client, or run {} there as root.",
            by_hand("MOUNT")
        ),
        FileGap::NotPermitted { host, mount } => format!(
            "Resolving FIDs needs root on {host}. Run {} there as root, or add the sudoers rules that `lltop files --dry-run` prints.",
            by_hand(mount)
        ),
        FileGap::LookupFailed { host, command, cause } => {
            let lost = match *command {
                "stat" => "owners and times",
                "lfs getstripe" => "targets",
                _ => "paths",
            };
            format!("Some {lost} are unknown, because `{command}` failed on {host}: {cause}.")
        }
        FileGap::NotLookedUp(files) => format!(
            "{} not looked up; `lltop files` takes --filter, --max-files and --deadline.",
            count(*files as u64, "less likely file was", "less likely files were")
        ),
    }
}
