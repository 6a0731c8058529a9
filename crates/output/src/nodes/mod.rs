//! Node frames as plain tables, lines, JSON and CSV.

pub(crate) mod json;
mod one_line;
pub mod outliers;

use std::io::{self, Write};

use jiff::tz::TimeZone;
use lltop_model::node::{NodeFrame, NodeQuery};
use lltop_model::observation::Observation;
use lltop_model::table::{Column, Table, Unit};
use lltop_model::text::{printable, shorten};

pub use self::json::write_catalogue;
use self::outliers::FindOutliers;
use crate::text::CAUTION;
use crate::{csv, text};

/// Past this many causes, a table only counts them. JSON has them all.
const MAX_CAUSES: usize = 8;

/// How a node frame is presented.
#[derive(Debug, Clone, Copy)]
pub enum Layout {
    /// One row for each node or item, in sort order.
    Ranking,
    /// Only the outliers that this function finds.
    Outliers(FindOutliers),
    /// One line for each frame, with the nodes side by side.
    OneLine,
}

/// Prints the successive frames of one run.
#[derive(Debug)]
pub struct NodePrinter {
    query: NodeQuery,
    layout: Layout,
    limit: usize,
    with_heading: bool,
    zone: TimeZone,
    frames: usize,
    /// The last heading, so that a heading is printed only when it changes.
    heading: String,
}

impl NodePrinter {
    /// Creates a printer that shows at most `limit` rows per frame, and times in `zone`.
    pub fn new(
        query: NodeQuery,
        layout: Layout,
        limit: usize,
        with_heading: bool,
        zone: TimeZone,
    ) -> Self {
        Self {
            query,
            layout,
            limit,
            with_heading,
            zone,
            frames: 0,
            heading: String::new(),
        }
    }

    /// Writes a frame as one line of JSON.
    pub fn json(&self, out: &mut impl Write, frame: &NodeFrame) -> io::Result<()> {
        let outliers = match self.layout {
            Layout::Outliers(find) => Some(find(frame, &self.query)),
            Layout::Ranking | Layout::OneLine => None,
        };
        json::write(out, frame, &self.query, self.limit, outliers.as_deref())
    }

    /// Writes a frame as CSV rows. The column names are repeated only if they change.
    pub fn csv(&mut self, out: &mut impl Write, frame: &NodeFrame) -> io::Result<()> {
        let mut table = match self.layout {
            Layout::Ranking => {
                let mut ranked = self.query.rank(frame, self.limit, |_| true);
                ranked.add_missing(&self.query, frame);
                ranked.plain_table()
            }
            Layout::Outliers(find) => outliers::plain_table(self.first(&find(frame, &self.query))),
            Layout::OneLine => one_line::table(frame, &self.query),
        };
        table
            .columns
            .insert(0, Column::new("time", "TIME", Unit::Text));
        for row in &mut table.rows {
            row.insert(0, crate::json::time(frame.time).into());
        }
        let names = String::from_iter(table.columns.iter().map(|column| column.name.as_str()));
        let with_heading = self.heading_changes(names);
        csv::write_table(out, &table, with_heading)
    }

    /// Writes a frame as plain text, in the chosen layout.
    pub fn text(&mut self, out: &mut impl Write, frame: &NodeFrame) -> io::Result<()> {
        self.frames += 1;
        let (table, hidden) = match self.layout {
            Layout::OneLine => return self.line(out, frame),
            Layout::Ranking => {
                let ranked = self.query.rank_for_display(frame, self.limit, |_| true);
                (ranked.table(), ranked.hidden)
            }
            Layout::Outliers(find) => {
                let outliers = find(frame, &self.query);
                (
                    outliers::table(self.first(&outliers)),
                    outliers.len().saturating_sub(self.limit),
                )
            }
        };
        if !self.with_heading {
            return text::write_table(out, &table, false);
        }
        if self.frames > 1 {
            writeln!(out)?;
        }
        let time = frame.time.to_zoned_datetime(self.zone.clone());
        writeln!(
            out,
            "{} | {}",
            time.strftime("%F %T %Z"),
            printable(&frame.status_line())
        )?;
        out.write_all(self.causes(frame).as_bytes())?;
        self.rows(out, frame, &table)?;
        if hidden > 0 {
            writeln!(out, "({hidden} more)")?;
        }
        Ok(())
    }

    fn rows(&self, out: &mut impl Write, frame: &NodeFrame, table: &Table) -> io::Result<()> {
        match self.layout {
            Layout::Outliers(_) if table.rows.is_empty() => {
                writeln!(out, "{}", outliers::why_none(frame, &self.query))
            }
            _ => text::write_table(out, table, true),
        }
    }

    fn line(&mut self, out: &mut impl Write, frame: &NodeFrame) -> io::Result<()> {
        let [heading, line] = one_line::text(frame, &self.query, &self.zone);
        let heading = self.causes(frame) + &heading;
        if self.heading_changes(heading.clone()) {
            writeln!(out, "{heading}")?;
        }
        writeln!(out, "{line}")
    }

    fn causes(&self, frame: &NodeFrame) -> String {
        let causes = frame.causes(&self.query.sources());
        let mut lines = Vec::from_iter(causes.iter().take(MAX_CAUSES).map(ToString::to_string));
        if causes.len() > MAX_CAUSES {
            lines.push(format!(
                "{} more causes; --format json lists them",
                causes.len() - MAX_CAUSES
            ));
        }
        let line = |cause: &String| {
            format!(
                "{CAUTION}? {}{CAUTION:#}\n",
                shorten(&printable(cause), 400)
            )
        };
        lines.iter().map(line).collect()
    }

    fn heading_changes(&mut self, heading: String) -> bool {
        let changes = self.heading != heading;
        self.heading = heading;
        changes && self.with_heading
    }

    fn first<'a>(&self, outliers: &'a [Observation]) -> &'a [Observation] {
        &outliers[..outliers.len().min(self.limit)]
    }
}
