//! Findings for people: a line each, worst first, with the next step beneath.

use std::io::{self, Write};

use anstyle::Style;
use lltop_model::check::{Check, Checkup, Status};
use lltop_model::text::{printable, width};

use crate::text::{ALARM, CAUTION, HEADING};

/// A file system that fills up has the same finding for hundreds of targets.
const MOST_LINES_ALIKE: usize = 10;
/// Longer lists of nodes push their own line's message along, not everyone's.
const WIDEST_NODES: usize = 24;
const STATUS_WIDTH: usize = "critical".len();
const CHECK_WIDTH: usize = "ost-imbalance".len();

/// A finding, and the other checks that made the very same one.
struct Line<'a> {
    check: &'a Check,
    also: Vec<&'static str>,
}

pub fn write(out: &mut impl Write, checkup: &Checkup, with_heading: bool) -> io::Result<()> {
    let lines = lines(checkup);
    let widths = lines.iter().map(|line| width(&line.check.nodes));
    let nodes_width = widths.max().unwrap_or(0).clamp("NODES".len(), WIDEST_NODES);
    if with_heading && !lines.is_empty() {
        let titles = format!(
            "{:STATUS_WIDTH$}  {:CHECK_WIDTH$}  {:nodes_width$}",
            "SEVERITY", "CHECK", "NODES"
        );
        writeln!(out, "{HEADING}{titles}  FINDING{HEADING:#}")?;
    }
    let indent = " ".repeat(STATUS_WIDTH + 2);
    for alike in lines.chunk_by(are_alike) {
        for line in alike.iter().take(MOST_LINES_ALIKE) {
            write_line(out, line.check, nodes_width)?;
            if !line.also.is_empty() {
                writeln!(out, "{indent}also: {}", line.also.join(", "))?;
            }
        }
        if let Some(more @ 1..) = alike.len().checked_sub(MOST_LINES_ALIKE) {
            writeln!(
                out,
                "{indent}and {more} more like these; --format json lists all"
            )?;
        }
        if let Some(line) = alike.first().filter(|line| !line.check.advice.is_empty()) {
            writeln!(out, "{indent}-> {}", printable(&line.check.advice))?;
        }
    }
    if with_heading {
        write_summary(out, checkup, !lines.is_empty())?;
    }
    Ok(())
}

fn are_alike(a: &Line, b: &Line) -> bool {
    let (a, b) = (a.check, b.check);
    (a.status, a.name, &a.advice) == (b.status, b.name, &b.advice)
}

/// A node that cannot be reached leaves every check unknown for one reason, which is said once.
fn lines(checkup: &Checkup) -> Vec<Line<'_>> {
    let mut lines: Vec<Line> = Vec::new();
    let mut unknowns = std::collections::HashMap::new();
    for check in &checkup.checks {
        let mut at = lines.len();
        if check.status == Status::Unknown {
            at = *unknowns
                .entry((&check.nodes, &check.subject, &check.message))
                .or_insert(at);
        }
        match lines.get_mut(at) {
            Some(line) => line.also.push(check.name),
            None => lines.push(Line {
                check,
                also: Vec::new(),
            }),
        }
    }
    lines
}

fn style(status: Status) -> Style {
    match status {
        Status::Critical => ALARM,
        Status::Warning | Status::Unknown => CAUTION,
        Status::Ok => Style::new(),
    }
}

fn write_line(out: &mut impl Write, check: &Check, nodes_width: usize) -> io::Result<()> {
    let style = style(check.status);
    let status = match check.status {
        Status::Ok => "note",
        status => status.name(),
    };
    writeln!(
        out,
        "{style}{status:STATUS_WIDTH$}{style:#}  {:CHECK_WIDTH$}  {:nodes_width$}  {}",
        check.name,
        printable(&check.nodes),
        printable(&super::statement(check))
    )
}

fn write_summary(out: &mut impl Write, checkup: &Checkup, after_lines: bool) -> io::Result<()> {
    if after_lines {
        writeln!(out)?;
    }
    let passed = checkup
        .statuses
        .iter()
        .filter(|(_, status)| *status == Status::Ok);
    let passed: Vec<&str> = passed.map(|&(name, _)| name).collect();
    if !passed.is_empty() {
        writeln!(out, "Passed: {}", passed.join(", "))?;
    }
    let style = style(checkup.status());
    let status = checkup.status().name().to_uppercase();
    writeln!(out, "{style}{status}{style:#}: {}", super::summary(checkup))
}
