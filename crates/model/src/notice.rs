//! What a reader must know before trusting a table, in one line each: the header of the screen
//! and of every batch frame.

use std::collections::BTreeMap;

use crate::frame::{Frame, JobStats};
use crate::hostlist;
use crate::query::{Key, Origin, Query, View};
use crate::slice::Who;
use crate::status::State;
use crate::target::Target;
use crate::units;

#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Level {
    /// Load is not being seen.
    Alarm,
    Caution,
    Note,
}

#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Notice {
    pub level: Level,
    /// It quotes other people's text.
    pub text: String,
}

/// Most important first.
pub fn notices(frame: &Frame, query: &Query, view: &View) -> Vec<Notice> {
    let alarms = silent_servers(frame, State::Missing, "Missing")
        .into_iter()
        .chain(about_targets(
            "Missing targets, load unknown",
            &frame.missing_targets,
        ));
    let cautions = silent_servers(frame, State::Late, "Late, last rates held")
        .into_iter()
        .chain(unhealthy_servers(frame))
        .chain(recoveries(frame))
        .chain(events(frame))
        .chain(about_targets("Counters reset or first seen, so figures may fall short", &frame.gaps))
        .chain(view.partial.then(|| "Partial: some of this view's counters were not kept or not read yet, so its figures fall short".to_owned()))
        .chain(skipped_lines(frame));
    let notes = source(frame, query)
        .into_iter()
        .chain(job_source(frame, query, view))
        .chain(view.unknown_latency(frame))
        .chain(frame.notes.iter().cloned());
    let leveled = |level| move |text| Notice { level, text };
    alarms
        .map(leveled(Level::Alarm))
        .chain(cautions.map(leveled(Level::Caution)))
        .chain(notes.map(leveled(Level::Note)))
        .collect()
}

/// Why the lock column is unknown, where it is.
pub fn unknown_locks(view: &View) -> Option<&'static str> {
    let rows_have_them = !view.rows.is_empty() && view.rows.iter().all(|row| row.locks_known);
    if view.total.locks_known || view.total.unmeasured || rows_have_them {
        None
    } else if view.origin == Origin::JobStats {
        Some("job statistics count no locks")
    } else {
        Some("a server gave no ldlm_stats, or a copy of its stats, as Lustre 2.17.0 does")
    }
}

/// `OST[0000-0003]` cannot fold hex digits, so long lists are cut instead.
pub fn list_targets<'a>(targets: impl IntoIterator<Item = &'a Target>) -> String {
    first_few(
        targets.into_iter().map(Target::to_string).collect(),
        6,
        ", ",
    )
}

fn first_few(items: Vec<String>, most: usize, separator: &str) -> String {
    let shown = items[..most.min(items.len())].join(separator);
    match items.len().saturating_sub(most) {
        0 => shown,
        more => format!("{shown} (+{more} more)"),
    }
}

fn about_targets(what: &str, targets: &[Target]) -> Option<String> {
    (!targets.is_empty()).then(|| format!("{what}: {}", list_targets(targets)))
}

/// Names those with the same reason together: `oss[1-4]: ssh: Connection refused`.
pub fn by_reason<'a, S: AsRef<str>>(
    reasons: impl IntoIterator<Item = (&'a str, S)>,
) -> Vec<String> {
    let mut groups: BTreeMap<String, Vec<&str>> = BTreeMap::new();
    for (name, reason) in reasons {
        groups
            .entry(reason.as_ref().to_owned())
            .or_default()
            .push(name);
    }
    groups
        .into_iter()
        .map(|(reason, names)| format!("{}: {reason}", hostlist::fold(names)))
        .collect()
}

fn silent_servers(frame: &Frame, state: State, what: &str) -> Option<String> {
    let count = frame.servers_in(state).count();
    let reasons = frame.servers_in(state).map(|server| {
        (
            server.name.as_ref(),
            server.error.as_deref().unwrap_or("no answer"),
        )
    });
    (count > 0).then(|| {
        format!(
            "{what} ({count}): {}",
            first_few(by_reason(reasons), 3, "; ")
        )
    })
}

fn unhealthy_servers(frame: &Frame) -> Option<String> {
    let sick: Vec<_> = frame
        .servers
        .iter()
        .filter(|server| server.healthy == Some(false))
        .map(|server| &server.name)
        .collect();
    (!sick.is_empty()).then(|| format!("Lustre's health_check fails on {}", hostlist::fold(sick)))
}

fn recoveries(frame: &Frame) -> Option<String> {
    let recovering = frame.targets.iter().filter(|status| status.is_recovering());
    let said: Vec<_> = recovering
        .filter_map(|status| Some(format!("{} {}", status.target, status.recovery.as_ref()?)))
        .collect();
    (!said.is_empty()).then(|| format!("Recovery: {}", first_few(said, 3, "; ")))
}

fn events(frame: &Frame) -> Option<String> {
    let said = frame.events.iter().rev().map(|event| {
        let ago = frame
            .time
            .zip(event.time)
            .map(|(now, then)| now.duration_since(then).as_secs());
        let ago = ago
            .filter(|&seconds| seconds > 0)
            .map(|seconds| format!(" {} ago", units::duration(seconds as f64)));
        format!(
            "{} {}{}",
            event.target,
            event.change,
            ago.unwrap_or_default()
        )
    });
    (!frame.events.is_empty()).then(|| first_few(said.collect(), 3, "; "))
}

pub fn skipped_lines(frame: &Frame) -> Option<String> {
    let skipped: u64 = frame
        .servers
        .iter()
        .map(|server| server.skipped_lines)
        .fold(0, u64::saturating_add);
    let servers = frame
        .servers
        .iter()
        .filter(|server| server.skipped_lines > 0)
        .map(|server| &server.name);
    let cause = match frame.max_fetch_s() {
        Some(_) => "",
        None => "; saved text must not be wrapped, cut or quoted",
    };
    (skipped > 0).then(|| {
        format!(
            "Damaged counter lines skipped: {skipped}, from {}{cause}",
            hostlist::fold(servers)
        )
    })
}

fn source(frame: &Frame, query: &Query) -> Option<String> {
    if frame.mounts.is_none() {
        let asks_for_mounts = query.uses(|key| key == Key::Mount);
        return asks_for_mounts.then(|| "Servers know no mounts: use --source clients".to_owned());
    }
    Some(format!(
        "Only the asked clients are seen: {}",
        hostlist::fold(frame.servers.iter().map(|node| &node.name))
    ))
}

fn job_source(frame: &Frame, query: &Query, view: &View) -> Option<String> {
    const TURN_ON: &str = "if `lctl get_param jobid_var` on a client says disable, run \
         `lctl set_param -P jobid_var=procname_uid` on the MGS, for all of its clients (undo: =disable)";
    if !query.uses(Key::is_of_job) {
        return None;
    }
    let by_scheduler = view.origin == Origin::Scheduler;
    Some(match frame.job_stats {
        JobStats::Off if by_scheduler => {
            format!("Job statistics are off, so jobs are told by their nodes; {TURN_ON}")
        }
        JobStats::Off => format!("Job statistics are off or empty: {TURN_ON}"),
        _ if by_scheduler => "Jobs are told by their nodes, from the scheduler".to_owned(),
        JobStats::Unread if frame.mounts.is_some() => {
            "Clients count no job ids, so only a scheduler can tell their jobs and users".to_owned()
        }
        JobStats::Unread => "No job statistics were read, so jobs are unknown".to_owned(),
        JobStats::On => return unsplit_ids(frame, query, view),
    })
}

/// Without it, a filter on what no id holds would pass for an idle file system.
fn unsplit_ids(frame: &Frame, query: &Query, view: &View) -> Option<String> {
    /// A site's ids are alike, and there may be half a million.
    const SAMPLE: usize = 1000;
    let cells = frame.jobs.slices.iter().flat_map(|it| &it.slice.cells);
    let owners = cells.take(SAMPLE).filter_map(|cell| match &cell.who {
        Who::Job(id) => Some(frame.names.owner(id)),
        _ => None,
    });
    let example = owners.clone().next()?.job;
    let is_known = |key: Key| {
        let column = query.by.iter().position(|&by| by == key);
        let is_shown = column.is_some_and(|at| view.rows.iter().any(|row| row.key[at].is_some()));
        is_shown
            || owners.clone().any(|owner| match key {
                Key::User => owner.uid.is_some(),
                Key::Program => owner.parts.program.is_some(),
                _ => owner.parts.host.is_some() || owner.scheduled.is_some(),
            })
    };
    let lacking = [Key::User, Key::Program, Key::Client]
        .into_iter()
        .find(|&key| query.uses(|used| used == key) && !is_known(key))?;
    Some(format!(
        "Job ids such as `{example}` tell no {}; if they hold it, give the site's jobid_name as --jobid-format",
        lacking.name()
    ))
}
