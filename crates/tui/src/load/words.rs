//! What the screen says in sentences: findings, notices and the glossary.

use lltop_model::finding::Finding;
use lltop_model::frame::Frame;
use lltop_model::mount::details;
use lltop_model::notice::{self, Level, Notice};
use lltop_model::op::Op;
use lltop_model::query::{self, Origin, Row, Sort};
use ratatui::text::Line;

use super::listing::Listing;
use crate::header;
use crate::page::Paragraph;
use crate::style::{ACCENT, ALARM, FAINT, HEADING, PLAIN, STRONG, span};

pub(super) fn notices(listing: &Listing) -> Vec<Notice> {
    let (frame, view) = (&listing.frame, &listing.view);
    let mut notices = notice::notices(frame, &listing.query, view);
    let mut add = |level, text: &str| {
        notices.push(Notice {
            level,
            text: text.to_owned(),
        })
    };
    if frame.is_fetch_too_slow() {
        add(Level::Alarm, "WARNING: Fetch time exceeds interval!");
    }
    if view.counts_only() {
        add(
            Level::Caution,
            "Totals, not rates: no time was measured for these counters",
        );
    }
    // That jobs have no lock counters is no news until someone asks for locks.
    if let Some(why) = notice::unknown_locks(view)
        .filter(|_| view.origin != Origin::JobStats || view.sort == Sort::Lock)
    {
        add(
            Level::Note,
            &match view.rows.iter().any(|row| row.locks_known) {
                true if view.origin == Origin::JobStats => {
                    "Locks are known only for jobs that have their nodes to themselves".to_owned()
                }
                _ => format!("Locks are unknown: {why}"),
            },
        );
    }
    notices.sort_by_key(|notice| notice.level);
    notices
}

fn message(finding: &Finding) -> Paragraph {
    Paragraph::new(&finding.message, STRONG).led_by("! ", ALARM)
}

/// A paragraph a sentence, so that each command starts on its own line.
fn advice(finding: &Finding) -> impl Iterator<Item = Paragraph> {
    let leads = std::iter::once("  Next: ").chain(std::iter::repeat("        "));
    let sentences = finding.advice.split_inclusive(". ").zip(leads);
    sentences.map(|(sentence, lead)| Paragraph::new(sentence, PLAIN).led_by(lead, ACCENT))
}

fn all_clear(frame: &Frame) -> Paragraph {
    let unchecked = frame.judgement.about_unchecked().unwrap_or_default();
    Paragraph::new(format!("{} {unchecked}", frame.all_clear()), FAINT)
}

/// The first sentence of the advice. What follows it is long, and no command may show by half.
fn first_step(finding: &Finding, width: u16, most: usize) -> Vec<Line<'static>> {
    let sentence = match finding.advice.split_once(". ") {
        Some((first, _)) => format!("{first}. (f: more)"),
        None => finding.advice.clone(),
    };
    Paragraph::new(sentence, PLAIN)
        .led_by("  Next: ", ACCENT)
        .first_lines(width, most.clamp(1, 2))
}

/// The first finding with its next step, then as many more as fit in `most` lines.
pub(super) fn findings(frame: &Frame, width: u16, most: usize) -> Vec<Line<'static>> {
    let findings = &frame.judgement.findings;
    let Some(first) = findings.first() else {
        return all_clear(frame).first_lines(width, most.min(2));
    };
    let room = most.saturating_sub(1 + usize::from(findings.len() > 1));
    let mut lines = message(first).first_lines(width, room.max(1));
    lines.extend(first_step(
        first,
        width,
        (room + 1).saturating_sub(lines.len()),
    ));
    for (at, finding) in findings.iter().enumerate().skip(1) {
        let whole = [message(finding).lines(width), first_step(finding, width, 2)].concat();
        let later = findings.len() - at - 1;
        if lines.len() + whole.len() + usize::from(later > 0) <= most {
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
        let cut = message(finding).first_lines(width.saturating_sub(more.width() as u16 + 2), 1);
        lines.push(Line::from_iter(cut.into_iter().flatten().chain([more])));
        break;
    }
    lines.truncate(most);
    lines
}

/// Every finding and notice, uncut.
pub(super) fn in_full(listing: &Listing) -> Vec<Paragraph> {
    let frame = &listing.frame;
    let mut page = vec![Paragraph::new("Findings", HEADING)];
    for finding in &frame.judgement.findings {
        page.push(message(finding));
        page.extend(advice(finding));
        page.push(Paragraph::default());
    }
    if frame.judgement.findings.is_empty() {
        page.push(all_clear(frame));
    } else {
        page.extend(
            frame
                .judgement
                .about_unchecked()
                .map(|words| Paragraph::new(words, FAINT)),
        );
    }
    let notices = notices(listing);
    if !notices.is_empty() {
        page.extend([Paragraph::default(), Paragraph::new("Notices", HEADING)]);
        page.extend(notices.iter().map(header::notice));
    }
    let silent = frame
        .servers
        .iter()
        .filter_map(|server| Some((server.name.as_ref(), server.error.as_deref()?)));
    let reasons = notice::by_reason(silent);
    if !reasons.is_empty() {
        page.extend([
            Paragraph::default(),
            Paragraph::new(
                format!("{} that did not answer", frame.hosts_title()),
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

/// The mounts behind a row, or all, with those that moved most bytes first.
pub(super) fn mounts(listing: &Listing, row: Option<&Row>) -> Vec<Paragraph> {
    const MOST: usize = 20;
    let query = row.map_or_else(|| listing.query.clone(), |row| listing.split(row, &[]));
    let mut mounts = query::mounts(&listing.frame, &query);
    mounts.sort_by_cached_key(|shown| {
        let cells = shown.mount.connections.iter().map(|it| &it.cell);
        let bytes = cells.flat_map(|cell| [cell.read_bytes, cell.write_bytes]);
        std::cmp::Reverse(bytes.fold(0, u64::saturating_add))
    });
    let mut page = Vec::new();
    for shown in mounts.iter().take(MOST) {
        let details = details::of(&shown.mount, shown.fresh);
        page.push(Paragraph::new(details.heading, HEADING));
        page.extend(
            details
                .lines
                .into_iter()
                .map(|line| Paragraph::new(line, PLAIN)),
        );
        page.push(Paragraph::default());
    }
    let more = mounts.len().saturating_sub(MOST);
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
            "Rates held from a late server; rates estimated",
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
            .map(|three| Paragraph::new(three.concat().trim_end(), PLAIN).led_by("  ", PLAIN)),
    );
    page
}
