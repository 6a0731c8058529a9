//! The header and the tables.

use std::sync::Arc;

use lltop_model::node::NodeFrame;
use lltop_model::observation::Severity;
use lltop_model::status::State;
use lltop_model::units;
use lltop_output::nodes::outliers;
use ratatui::buffer::Buffer;
use ratatui::layout::Rect;

use super::NodeScreen;
use super::table_view::draw_table;
use crate::header::{self, StatusField};
use crate::page::Paragraph;
use crate::player::Player;
use crate::style::{self, ALARM, CAUTION, FAINT, span};

impl NodeScreen {
    pub(super) fn draw_frame(
        &mut self,
        frame: &Arc<NodeFrame>,
        player: &Player<NodeFrame>,
        mut area: Rect,
        buffer: &mut Buffer,
    ) {
        let width = area.width;
        let fields = vec![
            StatusField::responding("Nodes", frame.count(State::Ok), frame.nodes.len()),
            StatusField::new("Interval", units::duration(frame.interval_s), 4),
            StatusField::new("Missing", frame.folded(State::Missing), 3).styled(ALARM),
            StatusField::new("Filter", &self.typed.text, 2).styled(CAUTION),
        ];
        let max_notices = usize::from(area.height / 8);
        style::put_top(
            buffer,
            &mut area,
            [header::status("lltop nodes", player, fields, width)],
        );
        style::put_top(
            buffer,
            &mut area,
            header::notices(&self.notices(frame), width, max_notices, ": f"),
        );
        if let Some(history) = &mut self.history {
            return history.draw(player, area, buffer);
        }
        let tabs = style::take_top(&mut area, 1);
        let mut names = Vec::from_iter(self.rankings.iter().map(|ranking| ranking.name.clone()));
        names.push("outliers".to_owned());
        let (current, remark) = if self.on_outliers {
            (self.rankings.len(), self.draw_outliers(frame, area, buffer))
        } else {
            (self.current, self.draw_ranking(frame, area, buffer))
        };
        style::put(
            buffer,
            tabs,
            0,
            header::tabs(&names, current, &remark, width),
        );
    }

    fn notices(&self, frame: &NodeFrame) -> Vec<Paragraph> {
        let query = if self.on_outliers {
            &self.whole
        } else {
            &self.rankings[self.current].query
        };
        let problem = frame
            .problem
            .iter()
            .map(|text| header::notice(Severity::Critical, text));
        let causes = frame.causes(&query.sources()).into_iter().map(|cause| {
            let severity = cause
                .source
                .map_or(Severity::Critical, |_| Severity::Warning);
            header::notice(severity, cause.to_string())
        });
        problem.chain(causes).collect()
    }

    /// Draws the current ranking, and returns the remark for the line of tabs.
    fn draw_ranking(&mut self, frame: &NodeFrame, area: Rect, buffer: &mut Buffer) -> String {
        let ranked = self.ranked(frame);
        let ranking = &mut self.rankings[self.current];
        let sorted = Some(match ranking.query.by_name {
            true => ("node", !ranking.query.reverse),
            false => (ranking.query.sort.metric().name, ranking.query.reverse),
        });
        draw_table(&ranked.table(), sorted, &mut ranking.cursor, area, buffer);
        let zeros = if ranking.query.hide_zeros {
            ", zeros hidden"
        } else {
            ""
        };
        match (ranked.rows.len(), ranked.hidden) {
            (rows, 0) => format!("{rows} rows{zeros}"),
            (rows, hidden) => format!("{rows} of {} rows{zeros}", rows + hidden),
        }
    }

    fn draw_outliers(&mut self, frame: &Arc<NodeFrame>, area: Rect, buffer: &mut Buffer) -> String {
        let outliers = self.outliers(frame);
        if !outliers.is_empty() {
            draw_table(
                &outliers::table(&outliers),
                None,
                &mut self.outlier_cursor,
                area,
                buffer,
            );
        } else if self.typed.words.is_empty() {
            style::put(
                buffer,
                area,
                0,
                span(
                    outliers::why_none(frame, &self.filtered(&self.whole)),
                    FAINT,
                )
                .into(),
            );
        }
        format!("{} found", outliers.len())
    }
}
