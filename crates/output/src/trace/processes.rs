//! Processes as text.

use std::collections::BTreeMap;

use lltop_model::names::Names;
use lltop_model::process::{Process, ProcessGap, ProcessReport};
use lltop_model::table::{Column, Table, Unit, Value};
use lltop_model::{hostlist, text};

use super::line::{Line, cap, with_details};
use crate::wording::count;

/// A longer command line is cut, except in JSON and CSV.
pub(super) const COMMAND_CELLS: usize = 120;

/// How many of a process's files are named.
const FILES_SHOWN: usize = 3;

/// The user's name if it is known, and otherwise the uid.
pub(super) fn user<'a>(uid: Option<&'a str>, names: &'a Names) -> Option<&'a str> {
    uid.map(|uid| names.users.get(uid).map_or(uid, |name| name))
}

/// The command line, or else the short name in brackets, as `ps` has it.
pub(super) fn command(process: &Process) -> String {
    process
        .command
        .clone()
        .unwrap_or_else(|| format!("[{}]", process.name))
}

/// The first `limit` processes, or all if it is 0.
pub fn page(report: &ProcessReport, limit: usize) -> Vec<Line> {
    let shown = &report.processes[..cap(limit, report.processes.len())];
    let columns = [
        ("NODE", Unit::Text),
        ("PID", Unit::Number),
        ("USER", Unit::Text),
        ("JOB", Unit::Text),
        ("WAIT%", Unit::Fraction),
        ("WAITS/s", Unit::Number),
        ("READ/s", Unit::Bytes),
        ("WRITE/s", Unit::Bytes),
        ("COMMAND", Unit::Text),
    ];
    let row = |it: &Process| {
        let pod = it.pod.as_ref().map(|uid| format!("pod {uid:.8}"));
        vec![
            Value::from(&*it.node),
            u64::from(it.pid).into(),
            user(it.uid.as_deref(), &report.names).into(),
            it.job.as_deref().or(pod.as_deref()).unwrap_or("-").into(),
            it.waits.map(|waits| waits.share).into(),
            it.waits.map(|waits| waits.per_s).into(),
            it.read_bytes_per_s.into(),
            it.write_bytes_per_s.into(),
            text::shorten(&command(it), COMMAND_CELLS).as_ref().into(),
        ]
    };
    let table = Table {
        columns: columns
            .map(|(title, unit)| Column::new(title, title, unit))
            .into(),
        rows: shown.iter().map(row).collect(),
    };
    let mut lines = vec![Line::Summary(summary(report, shown.len()))];
    lines.extend(with_details(&table, shown.iter().map(details).collect()));
    if !shown.is_empty() {
        lines.push(Line::Summary(
            "WAIT% and WAITS/s are estimated from samples, over all Lustre mounts. READ/s and WRITE/s include other file systems and pipes.".to_owned(),
        ));
    }
    lines.extend(notices(report).into_iter().map(Line::Notice));
    lines
}

fn summary(report: &ProcessReport, shown: usize) -> String {
    if report.nodes.is_empty() {
        return match report.gaps.is_empty() {
            true => "No client has any of this load, so no processes were read.".to_owned(),
            false => "No processes could be read.".to_owned(),
        };
    }
    let (all, active) = (
        report.processes.len(),
        report.processes.iter().filter(|it| it.is_active()).count(),
    );
    let cut = if shown < all {
        format!(" Showing the first {shown}.")
    } else {
        String::new()
    };
    let (one, many) = match report.is_filtered {
        true => ("matching process uses", "matching processes use"),
        false => ("process uses", "processes use"),
    };
    format!(
        "{} Lustre on {}; {active} seen at work in it.{cut}",
        count(all as u64, one, many),
        hostlist::fold(&report.nodes)
    )
}

fn details(process: &Process) -> Vec<String> {
    let mut parts = Vec::from_iter(process.cwd.iter().map(|cwd| format!("in {cwd}")));
    let files = process.files.iter().take(FILES_SHOWN);
    parts.extend(files.map(|it| {
        format!(
            "{} {}",
            if it.use_share > 0.0 { "using" } else { "holds" },
            it.path
        )
    }));
    let more = process.files.len().saturating_sub(FILES_SHOWN) as u64;
    parts.extend((more > 0).then(|| count(more, "more file", "more files")));
    parts.extend(
        process
            .has_short_children
            .then(|| "starts short-lived processes, which are not sampled".to_owned()),
    );
    Vec::from_iter((!parts.is_empty()).then(|| parts.join("; ")))
}

/// What could not be seen, as sentences.
pub fn notices(report: &ProcessReport) -> Vec<String> {
    let mut by_gap = BTreeMap::<_, Vec<&str>>::new();
    for (node, gap) in &report.gaps {
        by_gap.entry(gap).or_default().push(node);
    }
    let sentence = |(gap, nodes): (&ProcessGap, Vec<&str>)| {
        let nodes = hostlist::fold(nodes);
        match gap {
            ProcessGap::Failed { cause, remedy } => {
                format!("The processes of {nodes} could not be read: {cause}; {remedy}.")
            }
            ProcessGap::NotMounted => {
                format!("Lustre is not mounted on {nodes}; name clients that mount it.")
            }
            ProcessGap::NotRoot => format!(
                "On {nodes}, only the login's own processes were seen. To see all, run as root, or add the sudoers rule that `lltop ps --dry-run` prints."
            ),
            ProcessGap::NoCommandLines => format!(
                "On {nodes}, some command lines and job ids could not be read in time; short names are in brackets."
            ),
            ProcessGap::Unnamed => format!(
                "The processes of {nodes} were not read, because lltop does not log in to a bare address. Leave out --numeric if you gave it, or name the client with --nid-map, or run `lltop ps HOST`."
            ),
            ProcessGap::NotAmongBusiest => format!(
                "The processes of the less busy clients {nodes} were not read; `lltop ps NODES` reads any."
            ),
        }
    };
    by_gap.into_iter().map(sentence).collect()
}
