//! The explanation as plain text that can be pasted into a ticket.

use std::collections::BTreeSet;
use std::io::{self, Write};

use jiff::Timestamp;
use jiff::tz::TimeZone;
use lltop_model::explanation::{Explanation, InspectedItem, Inspection, Omission};
use lltop_model::host_role::HostRole;
use lltop_model::observation::{Detail, Observation, Severity};
use lltop_model::query::{self, Query};
use lltop_model::target::Kind;
use lltop_model::text::printable;
use lltop_model::{units, when};

use super::checks;
use crate::text::{HEADING, style_of, wrapped};
use crate::trace::lead;
use crate::wording::{self, Wording, count};

/// The width of the labels in front of a finding's lines, with their indentation.
const LABEL_WIDTH: usize = 16;

/// The verdict in one sentence.
pub(super) fn headline(explanation: &Explanation) -> String {
    let frame = &explanation.frame;
    let has = |kind| frame.targets.iter().any(|it| it.target.kind() == kind);
    match (explanation.status(), explanation.findings.len() as u64) {
        (Severity::Info, _)
            if explanation
                .remarks
                .iter()
                .any(|it| it.details.contains(&Detail::Accepted)) =>
        {
            "Lustre has no problem other than what the configuration accepts; see the remarks."
                .to_owned()
        }
        (Severity::Info, _) if frame.measured_on == HostRole::Clients => {
            "Lustre is serving these clients at its usual speed; look elsewhere.".to_owned()
        }
        (Severity::Info, _) if !has(Kind::Mdt) => {
            "The OSTs are healthy. No MDT was read, so metadata may still be slow.".to_owned()
        }
        (Severity::Info, _) if !has(Kind::Ost) => {
            "The MDTs are healthy. No OST was read, so reads and writes may still be slow."
                .to_owned()
        }
        (Severity::Info, _) => "Lustre is healthy; look elsewhere.".to_owned(),
        (_, 0) => "Nothing was found, but too much could not be checked to call Lustre healthy."
            .to_owned(),
        (_, problems) => format!("Lustre has {}.", count(problems, "problem", "problems")),
    }
}

/// Writes a line for each file system, and then each explanation, the worst first.
pub fn write_all(
    out: &mut impl Write,
    explanations: &[(String, Explanation)],
    zone: &TimeZone,
) -> io::Result<()> {
    let mut sorted = Vec::from_iter(explanations.iter().map(|(name, it)| (printable(name), it)));
    sorted.sort_by_key(|(_, it)| std::cmp::Reverse(it.status()));
    let width = sorted.iter().map(|(name, _)| name.len()).max().unwrap_or(0);
    for (name, explanation) in &sorted {
        let status = explanation.status();
        let (style, word) = (style_of(status), status.status_name().to_uppercase());
        let first = explanation.findings.first();
        let first = first.map(|it| format!(": {}", wording::title(it.kind)));
        writeln!(
            out,
            "{name:width$}  {style}{word}{style:#}{}",
            first.unwrap_or_default()
        )?;
    }
    for (name, explanation) in &sorted {
        writeln!(out, "\n{HEADING}== {name} =={HEADING:#}")?;
        match &explanation.frame.hosts[..] {
            [only] if *only.name == **name && explanation.frame.targets.is_empty() => {
                for line in only.error.iter().flat_map(|error| error.lines()) {
                    writeln!(out, "{}", printable(line))?;
                }
            }
            _ => write(out, explanation, zone)?,
        }
    }
    Ok(())
}

/// Writes the whole explanation, with times in `zone`.
pub fn write(out: &mut impl Write, explanation: &Explanation, zone: &TimeZone) -> io::Result<()> {
    let (status, wording) = (
        explanation.status(),
        Wording::new(&explanation.names).in_zone(zone),
    );
    let (style, word) = (style_of(status), status.status_name().to_uppercase());
    writeln!(out, "{style}{word}{style:#}: {}", headline(explanation))?;
    wrapped(out, "", 0, &scope(explanation, zone))?;
    for (position, finding) in explanation.findings.iter().enumerate() {
        writeln!(
            out,
            "\n{HEADING}{}. {}{HEADING:#} ({}){}",
            position + 1,
            capitalised(&wording::title(finding.kind)),
            finding.severity.name(),
            duration(finding, zone)
        )?;
        let mut field =
            |label: &str, text: &str| wrapped(out, &format!("   {label}"), LABEL_WIDTH, text);
        field("Cause:", &capitalised(&wording.cause(finding)))?;
        if let Some(text) = wording.responsible(finding) {
            field("Responsible:", &capitalised(&text))?;
        }
        if let Some(text) = wording.affected(finding) {
            field("Affected:", &capitalised(&text))?;
        }
        let inspections = explanation.inspections.iter();
        for line in inspections
            .filter(|it| it.finding == position)
            .flat_map(inspection)
        {
            field("Measured:", &printable(&line))?;
        }
        for (number, step) in wording.steps(finding).iter().enumerate() {
            field(if number == 0 { "Next:" } else { "" }, step)?;
        }
        let lead = explanation.lead.iter().filter(|it| it.finding == position);
        for (label, text) in lead.flat_map(|it| lead::lines(&it.report)) {
            field(label, &text)?;
        }
    }
    if !explanation.remarks.is_empty() {
        writeln!(out, "\n{HEADING}Remarks{HEADING:#} (no action is needed)")?;
        for remark in &explanation.remarks {
            wrapped(out, " -", 3, &capitalised(&wording.message(remark)))?;
        }
    }
    let (healthy, unchecked) = checks::split(explanation);
    let notices = notices(explanation, wording);
    if !healthy.is_empty() {
        let limit = if explanation.is_complete {
            ""
        } else {
            " (on the hosts that responded in time)"
        };
        writeln!(out, "\n{HEADING}Checked and healthy{HEADING:#}{limit}")?;
        wrapped(out, "", 3, &format!("{}.", healthy.join(", ")))?;
    }
    if !(unchecked.is_empty() && notices.is_empty()) {
        writeln!(out, "\n{HEADING}Not checked{HEADING:#}")?;
        for reason in BTreeSet::from_iter(unchecked.iter().map(|it| it.1)) {
            let names = unchecked.iter().filter(|it| it.1 == reason).map(|it| it.0);
            let names = Vec::from_iter(names).join(", ");
            wrapped(out, " -", 3, &format!("{names}: {reason}"))?;
        }
        for notice in &notices {
            wrapped(out, " -", 3, notice)?;
        }
    }
    Ok(())
}

/// What could not be seen, as sentences.
pub(super) fn notices(explanation: &Explanation, wording: Wording) -> Vec<String> {
    let omission = |omission: &Omission| match *omission {
        Omission::OtherServers(servers) => format!(
            "The targets have connections from {servers} server addresses, but only {} read. \
             Name every server, or give the mount point.",
            count(
                explanation.frame.hosts.len() as u64,
                "server was",
                "servers were"
            )
        ),
        Omission::Unrecorded(share) => format!(
            "Only {:.1}% of the period is in the recording.",
            100.0 * share
        ),
        Omission::MoreFindings(findings) => format!(
            "Shorter findings left out: {findings}. Narrow the period with --from and --to."
        ),
    };
    let notices = explanation.notices.iter().map(|it| wording.line(it));
    notices
        .chain(explanation.omissions.iter().map(omission))
        .collect()
}

/// What was read, when, and how busy it was at the end.
fn scope(explanation: &Explanation, zone: &TimeZone) -> String {
    let frame = &explanation.frame;
    let file_systems = BTreeSet::from_iter(frame.targets.iter().map(|it| it.target.fs()));
    let hosts = match frame.measured_on {
        HostRole::Servers => ["server", "servers"],
        HostRole::Clients => ["client", "clients"],
    };
    let mut text = format!(
        "Looked at {} ({}, {})",
        Vec::from_iter(file_systems).join(", "),
        count(frame.hosts.len() as u64, hosts[0], hosts[1]),
        count(frame.targets.len() as u64, "target", "targets"),
    );
    if let Some((from, to)) = explanation.period.from.zip(explanation.period.to) {
        text += &format!(
            " from {} to {}",
            when::show(from, zone),
            when::show(to, zone)
        );
    }
    let total = query::run(frame, &Query::by([])).total;
    let load = &total.load;
    if let Some((bytes, requests)) = load.per_s(load.bytes()).zip(load.per_s(load.requests()))
        && !total.unmeasured
        && frame.is_complete()
    {
        text += ". Its load at the end was ";
        // Without an OST in view, the bandwidth is unknown.
        if frame.targets.iter().any(|it| it.target.kind() == Kind::Ost) {
            text += &format!("{}/s and ", units::bytes(bytes));
        }
        text += &format!("{} requests/s", units::rate(requests));
    }
    format!("{}.", printable(&text))
}

fn duration(finding: &Observation, zone: &TimeZone) -> String {
    let show = |time: Timestamp| when::show(time, zone);
    let is_past = (finding.details.iter()).any(|it| matches!(it, Detail::WorstFrame { .. }));
    let before = if finding.since().is_none() {
        "before "
    } else {
        ""
    };
    match (finding.period.from, finding.period.to) {
        (Some(from), Some(to)) if is_past => {
            format!(", from {before}{} to {}", show(from), show(to))
        }
        (Some(from), _) => format!(", since {before}{}", show(from)),
        _ => String::new(),
    }
}

fn inspection(inspection: &Inspection) -> Vec<String> {
    let host = &inspection.host;
    let line = |item: &InspectedItem| {
        let values = item.values.iter().map(|&(column, value)| {
            let heading = column.display_heading();
            let shown = column.display_value(Some(value)).show(heading.unit);
            format!("{} {shown}", heading.title)
        });
        let values = Vec::from_iter(values).join(", ");
        match item.name.as_str() {
            "" => format!("{host}: {values}"),
            name => format!("{name} on {host}: {values}"),
        }
    };
    match &inspection.items {
        Ok(items) => items.iter().map(line).collect(),
        Err(why) => vec![format!("{host} could not be read: {why}")],
    }
}

/// Only the words that lltop itself starts a message with. Names keep their case.
fn capitalised(text: &str) -> String {
    const OPENINGS: [&str; 24] = [
        "the",
        "job",
        "user",
        "client",
        "requests",
        "lock",
        "probable",
        "most",
        "no",
        "nobody",
        "uid",
        "metadata",
        "bandwidth",
        "small",
        "hot",
        "slow",
        "queueing",
        "server",
        "target",
        "unhealthy",
        "inodes",
        "filling",
        "eviction",
        "recovery",
    ];
    let first_word = text.split([' ', ';']).next().unwrap_or_default();
    match OPENINGS.contains(&first_word) {
        true => text[..1].to_uppercase() + &text[1..],
        false => text.to_owned(),
    }
}
