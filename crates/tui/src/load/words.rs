//! The text on the screen: findings, notices and the glossary.

use lltop_model::frame::Frame;
use lltop_model::mount::details;
use lltop_model::notice;
use lltop_model::observation::{
    CollectionEvidence, CoverageEvidence, Evidence, Observation, Severity,
};
use lltop_model::op::Op;
use lltop_model::query::{self, Origin, Row, Sort};
use lltop_output::wording::{self, Wording};
use ratatui::text::Line;

use super::concern;
use super::listing::Listing;
use crate::header;
use crate::page::Paragraph;
use crate::style::{ACCENT, FAINT, HEADING, PLAIN, STRONG, span};

/// The notices of a view, the most severe first.
fn notices(listing: &Listing) -> &[Observation] {
    listing.notices.get_or_init(|| find_notices(listing))
}

fn find_notices(listing: &Listing) -> Vec<Observation> {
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
    notices
}

/// Whether a notice describes the site and will be the same tomorrow. One that says why the view
/// cannot show what it was asked for does not count.
fn is_standing(notice: &Observation, listing: &Listing) -> bool {
    use CoverageEvidence::*;
    match &notice.evidence {
        _ if notice.severity != Severity::Info => false,
        Evidence::Coverage(evidence) => match evidence {
            LocksUnknown { .. } | LocksOfExclusiveJobs => listing.view.sort != Sort::Lock,
            ReadLatencyUnknown | WriteLatencyUnknown { .. } => listing.view.sort != Sort::Latency,
            JobStatsOff { uses_scheduler } => *uses_scheduler,
            SourceLimited { .. } | MonitoredClients | JobsFromScheduler => true,
            _ => false,
        },
        Evidence::Collection(evidence) => matches!(
            evidence,
            CollectionEvidence::SameMounts { .. }
                | CollectionEvidence::SchedulerHidesJobs
                | CollectionEvidence::SomeJobsFromScheduler
        ),
        _ => false,
    }
}

/// The notices that belong above the table. The standing ones are only on the page of findings.
pub(super) fn header_notices(listing: &Listing, wording: Wording) -> Vec<Paragraph> {
    let current = notices(listing)
        .iter()
        .filter(|it| !is_standing(it, listing));
    current
        .map(|it| header::notice(it.severity, wording.line(it)))
        .collect()
}

/// ` (f: 1 remark, 2 notices)`: what only the page of findings shows.
pub(super) fn more_on_page(listing: &Listing) -> String {
    let standing = notices(listing)
        .iter()
        .filter(|it| is_standing(it, listing));
    let counts = [
        (listing.frame.results.remarks.len(), "remark"),
        (standing.count(), "notice"),
    ];
    let counts = Vec::from_iter(counts.into_iter().filter_map(|(count, noun)| match count {
        0 => None,
        1 => Some(format!("1 {noun}")),
        _ => Some(format!("{count} {noun}s")),
    }));
    match counts.is_empty() {
        true => String::new(),
        false => format!(" (f: {})", counts.join(", ")),
    }
}

fn message(finding: &Observation, wording: Wording) -> Paragraph {
    let mark = concern::marked(" ", finding.severity);
    Paragraph::new(wording.message(finding), STRONG).with_prefix(mark.content, mark.style)
}

/// A paragraph for each step, so that each starts on its own line.
fn advice(finding: &Observation, wording: Wording) -> impl Iterator<Item = Paragraph> + use<> {
    let leads = std::iter::once("  Next: ").chain(std::iter::repeat("        "));
    let steps = wording.steps(finding).into_iter().zip(leads);
    steps.map(|(step, lead)| Paragraph::new(step, PLAIN).with_prefix(lead, ACCENT))
}

fn all_clear(frame: &Frame, remarks: &str) -> Paragraph {
    let unchecked = wording::unchecked(frame).unwrap_or_default();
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

/// The first finding with its next step, then as many more as fit in `max_lines` lines. Also
/// returns the line on which each of them starts.
pub(super) fn findings(
    listing: &Listing,
    wording: Wording,
    width: u16,
    max_lines: usize,
) -> (Vec<Line<'static>>, Vec<usize>) {
    let (findings, mut starts) = (&listing.frame.results.findings, vec![0]);
    let Some(first) = findings.first() else {
        let all_clear = all_clear(&listing.frame, &more_on_page(listing));
        return (all_clear.first_lines(width, max_lines.min(2)), Vec::new());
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
        starts.push(lines.len());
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
    starts.retain(|&start| start < max_lines);
    (lines, starts)
}

/// The page with the full text of every finding and notice. Its items are the findings, and then
/// the remarks.
pub(super) fn in_full(listing: &Listing, wording: Wording) -> Vec<Paragraph> {
    let frame = &listing.frame;
    let mut page = vec![Paragraph::new("Findings", HEADING)];
    for finding in &frame.results.findings {
        page.push(message(finding, wording).selectable());
        page.extend(advice(finding, wording));
        page.push(Paragraph::default());
    }
    if frame.results.findings.is_empty() {
        page.push(all_clear(frame, ""));
    } else {
        page.extend(wording::unchecked(frame).map(|words| Paragraph::new(words, FAINT)));
    }
    if !frame.results.remarks.is_empty() {
        page.extend([Paragraph::default(), Paragraph::new("Remarks", HEADING)]);
        let remarks = frame.results.remarks.iter();
        page.extend(remarks.map(|it| Paragraph::new(wording.line(it), PLAIN).selectable()));
    }
    let notices = notices(listing);
    if !notices.is_empty() {
        page.extend([Paragraph::default(), Paragraph::new("Notices", HEADING)]);
        page.extend(
            notices
                .iter()
                .map(|it| header::notice(it.severity, wording.line(it))),
        );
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
        ("WRITE READ", "MiB a second"),
        (
            "FILL INODES",
            "The used share of the space, and of the inodes",
        ),
        (
            "!96% !!99%",
            "A warning; critical. FILL and INODES: from 90% and 99%. WAIT: from 10 ms and 100 ms. Also what a finding names",
        ),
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
        (
            "RPC/s WAIT",
            "The server's queue, which its targets share. By client or job: the worst queue that the row uses, shown while any is long",
        ),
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
