//! The text on the screen: findings, notices and the glossary.

use lltop_model::frame::Frame;
use lltop_model::mount::details;
use lltop_model::notice;
use lltop_model::observation::{CoverageEvidence, Observation, Severity};
use lltop_model::op::Op;
use lltop_model::query::{self, Origin, Row, Sort};
use lltop_output::wording::{self, Wording};
use ratatui::text::Line;

use super::listing::Listing;
use crate::header;
use crate::page::Paragraph;
use crate::style::{ACCENT, ALARM, FAINT, HEADING, PLAIN, STRONG, span};

pub(super) fn notices(listing: &Listing) -> Vec<Paragraph> {
    let (frame, view) = (&listing.frame, &listing.view);
    let mut notices = notice::notices(frame, &listing.query, view);
    if frame.is_fetch_too_slow() {
        notices.push(Observation::coverage(
            Severity::Critical,
            CoverageEvidence::SlowFetch,
        ));
    }
    if view.counts_only() {
        notices.push(Observation::coverage(
            Severity::Warning,
            CoverageEvidence::TotalsOnly,
        ));
    }
    // Job statistics have no lock counters, but that matters only when the rows are sorted by
    // locks.
    let is_by_job = view.origin == Origin::JobStats;
    if let Some(mut locks) =
        notice::unknown_locks(view).filter(|_| !is_by_job || view.sort == Sort::Lock)
    {
        if is_by_job && view.rows.iter().any(|row| row.locks_known) {
            locks.evidence = CoverageEvidence::LocksOfExclusiveJobs.into();
        }
        notices.push(locks);
    }
    notices.sort_by_key(|notice| std::cmp::Reverse(notice.severity));
    let wording = Wording::new(&frame.names);
    let line = |notice: &Observation| header::notice(notice.severity, wording.line(notice));
    notices.iter().map(line).collect()
}

fn message(finding: &Observation, wording: Wording) -> Paragraph {
    Paragraph::new(wording.message(finding), STRONG).with_prefix("! ", ALARM)
}

/// A paragraph for each step, so that each starts on its own line.
fn advice(finding: &Observation, wording: Wording) -> impl Iterator<Item = Paragraph> + use<> {
    let leads = std::iter::once("  Next: ").chain(std::iter::repeat("        "));
    let steps = wording.steps(finding).into_iter().zip(leads);
    steps.map(|(step, lead)| Paragraph::new(step, PLAIN).with_prefix(lead, ACCENT))
}

fn all_clear(frame: &Frame) -> Paragraph {
    let unchecked = wording::unchecked(frame).unwrap_or_default();
    let remarks = match frame.results.remarks.len() {
        0 => String::new(),
        1 => " (f: 1 remark)".to_owned(),
        remarks => format!(" (f: {remarks} remarks)"),
    };
    let all_clear = wording::all_clear(frame);
    Paragraph::new(format!("{all_clear}{remarks} {unchecked}"), FAINT)
}

/// Only the first step, because all of them are long and a command must not be cut in half.
fn first_step(
    finding: &Observation,
    wording: Wording,
    width: u16,
    max_lines: usize,
) -> Vec<Line<'static>> {
    let step = match wording.steps(finding).as_slice() {
        [] => return Vec::new(),
        [only] => only.clone(),
        [first, ..] => format!("{first} (f: more)"),
    };
    Paragraph::new(step, PLAIN)
        .with_prefix("  Next: ", ACCENT)
        .first_lines(width, max_lines.clamp(1, 2))
}

/// The first finding with its next step, then as many more as fit in `max_lines` lines.
pub(super) fn findings(frame: &Frame, width: u16, max_lines: usize) -> Vec<Line<'static>> {
    let (findings, wording) = (&frame.results.findings, Wording::new(&frame.names));
    let Some(first) = findings.first() else {
        return all_clear(frame).first_lines(width, max_lines.min(2));
    };
    let room = max_lines.saturating_sub(1 + usize::from(findings.len() > 1));
    let mut lines = message(first, wording).first_lines(width, room.max(1));
    lines.extend(first_step(
        first,
        wording,
        width,
        (room + 1).saturating_sub(lines.len()),
    ));
    for (at, finding) in findings.iter().enumerate().skip(1) {
        let whole = [
            message(finding, wording).lines(width),
            first_step(finding, wording, width, 2),
        ]
        .concat();
        let later = findings.len() - at - 1;
        if lines.len() + whole.len() + usize::from(later > 0) <= max_lines {
            lines.extend(whole);
            continue;
        }
        let more = span(
            if later > 0 {
                format!(" (f: {later} more)")
            } else {
                String::new()
            },
            PLAIN,
        );
        let cut =
            message(finding, wording).first_lines(width.saturating_sub(more.width() as u16 + 2), 1);
        lines.push(Line::from_iter(cut.into_iter().flatten().chain([more])));
        break;
    }
    lines.truncate(max_lines);
    lines
}

/// The page with the full text of every finding and notice.
pub(super) fn in_full(listing: &Listing) -> Vec<Paragraph> {
    let frame = &listing.frame;
    let wording = Wording::new(&frame.names);
    let mut page = vec![Paragraph::new("Findings", HEADING)];
    for finding in &frame.results.findings {
        page.push(message(finding, wording));
        page.extend(advice(finding, wording));
        page.push(Paragraph::default());
    }
    if frame.results.findings.is_empty() {
        page.push(all_clear(frame));
    } else {
        page.extend(wording::unchecked(frame).map(|words| Paragraph::new(words, FAINT)));
    }
    if !frame.results.remarks.is_empty() {
        page.extend([Paragraph::default(), Paragraph::new("Remarks", HEADING)]);
        let remarks = frame.results.remarks.iter();
        page.extend(remarks.map(|it| Paragraph::new(wording.line(it), PLAIN)));
    }
    let notices = notices(listing);
    if !notices.is_empty() {
        page.extend([Paragraph::default(), Paragraph::new("Notices", HEADING)]);
        page.extend(notices);
    }
    let errors = frame
        .hosts
        .iter()
        .filter_map(|server| Some((server.name.as_ref(), server.error.as_deref()?)));
    let reasons = notice::by_reason(errors);
    if !reasons.is_empty() {
        page.extend([
            Paragraph::default(),
            Paragraph::new(
                format!("{} that did not respond", frame.measured_on.title()),
                HEADING,
            ),
        ]);
        page.extend(
            reasons
                .into_iter()
                .map(|reason| Paragraph::new(reason, PLAIN)),
        );
    }
    page
}

/// The page about the mounts of a row, or about all mounts, sorted by bytes transferred.
pub(super) fn mounts(listing: &Listing, row: Option<&Row>) -> Vec<Paragraph> {
    const MAX_MOUNTS: usize = 20;
    let query = row.map_or_else(|| listing.query.clone(), |row| listing.split(row, &[]));
    let mut mounts = query::mounts(&listing.frame, &query);
    mounts.sort_by_cached_key(|entry| {
        let cells = entry.mount.connections.iter().map(|it| &it.cell);
        let bytes = cells.flat_map(|cell| [cell.read_bytes, cell.write_bytes]);
        std::cmp::Reverse(bytes.fold(0, u64::saturating_add))
    });
    let mut page = Vec::new();
    for entry in mounts.iter().take(MAX_MOUNTS) {
        let details = details::of(&entry.mount, entry.fresh);
        page.push(Paragraph::new(details.heading, HEADING));
        page.extend(
            details
                .lines
                .into_iter()
                .map(|line| Paragraph::new(line, PLAIN)),
        );
        page.push(Paragraph::default());
    }
    let more = mounts.len().saturating_sub(MAX_MOUNTS);
    page.extend((more > 0).then(|| Paragraph::new(format!("and {more} more mounts"), FAINT)));
    page
}

pub(super) fn glossary() -> Vec<Paragraph> {
    let terms = [
        ("WRITE READ W R", "MiB a second"),
        (
            "REQ LOCK",
            "Requests and lock operations a second, with the busiest",
        ),
        (
            "SHARE",
            "Of the total, in the sorted column; else of the requests",
        ),
        ("SIZE", "Mean size of a read or write"),
        (
            "LATENCY",
            "Mean time of reads and writes, disk included; else of the rest",
        ),
        (
            "HANDLER",
            "The same by client or job, where writes leave out the disk",
        ),
        (
            "DISK W R",
            "A target's time on disk, without the journal; an estimate",
        ),
        (
            "SRV W R",
            "Its server's mean time for a whole write or read",
        ),
        (
            "SRV ALL",
            "The same for all timed RPCs; on an MDS, few are timed",
        ),
        ("IOSIZE W R", "Mean size of an I/O on disk"),
        ("QD W R", "Mean number of I/Os in flight on disk"),
        (
            "ACTIVE",
            "Mean number of RPCs in progress in one CPU partition",
        ),
        (
            "THREADS, MAX THR",
            "The main service's threads, and their limit",
        ),
        ("NONROT", "1 for flash, and 0 for a rotating disk"),
        (
            "FSTYPE DEVICE",
            "The backing file system, and its device or dataset",
        ),
        (
            "~5 <3 >24",
            "A value that is an estimate; at most; at least",
        ),
        ("RTT", "From clients: an RPC's mean time there and back"),
        (
            "APP W R, CACHE",
            "What programs moved; the reads' share from the cache",
        ),
        ("EVERYONE", "The handler time of all traffic on that target"),
        ("OF TARGET", "This traffic's share of all on that target"),
        ("RPC/s WAIT", "The server's queue, which its targets share"),
        ("?", "Unknown, which is not zero; in a graph, also a gap"),
        (
            "*name ~name",
            "Stale rates from a late server; rates estimated",
        ),
        (
            "Yellow bars",
            "Some server or target was not seen in that frame",
        ),
        ("/text", "Lists the rows that show this text"),
        (
            "/KEY=GLOB",
            "Keeps that traffic in every view, as in /user=ali*",
        ),
    ];
    let mut page = vec![Paragraph::new("Columns and marks", HEADING)];
    page.extend(terms.map(|(term, meaning)| Paragraph::term(term, meaning)));
    page.push(Paragraph::new("Operations", HEADING));
    let abbreviations = Vec::from_iter(
        Op::abbreviations()
            .into_iter()
            .map(|(short, name)| format!("{short:<3} {name:<19}")),
    );
    page.extend(
        abbreviations
            .chunks(3)
            .map(|three| Paragraph::new(three.concat().trim_end(), PLAIN).with_prefix("  ", PLAIN)),
    );
    page
}
