//! The top jobs, users or clients: a table, and their load over time.

use lltop_model::frame::{Frame, JobStats};
use lltop_model::load::ratio;
use lltop_model::query::{self, Key, Label, Query, Row};
use lltop_model::text::{printable, shorten};
use lltop_model::units;

use super::charts::{Chart, Plot};
use super::digest::{Column, Stack, identity};
use super::text::{grouped, shown};

const TOP: usize = 8;

pub struct Section {
    pub title: &'static str,
    pub key: &'static str,
    pub remark: Option<&'static str>,
    pub charts: Vec<Chart>,
    pub rows: Vec<TopRow>,
    pub others: usize,
}

pub struct TopRow {
    pub label: String,
    pub detail: String,
    pub figures: [String; 5],
}

type Plotted<'a> = (&'a Plot<'a>, fn(&Column) -> &Stack);

/// The top rows are those with the largest share of the bytes or of the requests.
pub fn section(frame: &Frame, title: &'static str, key: Key, plotted: Option<Plotted>) -> Section {
    let mut section = Section {
        title,
        key: key.name(),
        remark: None,
        charts: Vec::new(),
        rows: Vec::new(),
        others: 0,
    };
    if key.is_of_job() && frame.job_stats != JobStats::On {
        section.remark =
            Some("Unknown: job statistics were off or not read, and no scheduler named any job.");
        return section;
    }
    let view = query::run(frame, &Query::by([key]));
    section.remark = if view.rows.iter().any(|it| it.label == Some(Label::Summed)) {
        Some(
            "There were too many to list, so the row (others) holds the smallest. It may include a part of the listed ones.",
        )
    } else {
        view.partial
            .then_some("Some targets gave no job statistics, so these values may be too low.")
    };
    let counts =
        |row: &Row| [row.load.bytes().delta, row.load.requests().delta].map(|count| count as f64);
    let shares =
        |row: &Row| [0, 1].map(|measure| ratio(counts(row)[measure], counts(&view.total)[measure]));
    let size = |row: &Row| shares(row).into_iter().flatten().fold(0.0, f64::max);
    let mut rows = Vec::from_iter(&view.rows);
    rows.sort_by(|a, b| size(b).total_cmp(&size(a)));
    section.others = rows.len().saturating_sub(TOP);

    let mut series = Vec::new();
    for row in rows.into_iter().take(TOP) {
        let label = shorten(&printable(&view.key_text(row, 0)), 80).into_owned();
        let user = view.job_user(frame, row).filter(|_| key == Key::Job);
        let note = Some(row.note()).filter(|note| !note.is_empty());
        let details = [view.name(frame, row, 0), user, note.as_deref()];
        let [of_bytes, of_requests] =
            shares(row).map(|share| share.map_or("-".to_owned(), units::percent));
        series.push((identity(&view, row), label.clone()));
        section.rows.push(TopRow {
            label,
            detail: shown(Vec::from_iter(details.into_iter().flatten()).join(", ")),
            figures: [
                units::bytes(row.load.read_bytes.delta as f64),
                units::bytes(row.load.write_bytes.delta as f64),
                of_bytes,
                grouped(row.load.requests().delta),
                of_requests,
            ],
        });
    }
    if let Some((plot, stack)) = plotted {
        section
            .charts
            .extend([0, 1].map(|measure| plot.stacked(stack, &series, measure)));
    }
    section
}
