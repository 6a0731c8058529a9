//! The screen of `lltop nodes`: a ranking for each source, the outliers, and one row's history.

mod draw;
mod history;
mod selection;
mod table_view;
#[cfg(test)]
mod tests;

use std::sync::Arc;

use lltop_model::node::{Column, NodeFilter, NodeFilterError, NodeFrame, NodeQuery, Ranked};
use lltop_model::observation::Observation;
use lltop_output::nodes::outliers::{FindOutliers, is_in_row};
use ratatui::buffer::Buffer;
use ratatui::layout::Rect;

use self::history::History;
use self::selection::{RowId, choose_column};
use crate::keys::{self, Action};
use crate::page::Paragraph;
use crate::style::{HEADING, PLAIN};
use crate::table::Cursor;
use crate::{Player, Reply, Screen};

/// More rows are not useful, and sorting every process of a cluster would slow down each key press.
const MAX_ROWS: usize = 5000;

/// One tab.
struct Ranking {
    name: String,
    query: NodeQuery,
    cursor: Cursor<RowId>,
}

/// What was typed after `/`.
#[derive(Default)]
struct TypedFilter {
    text: String,
    filters: Vec<NodeFilter>,
    words: Vec<String>,
}

impl TypedFilter {
    /// Whether each word is in one of a row's names, in any case.
    fn matches(&self, names: [Option<&str>; 3]) -> bool {
        let found = |word: &String| {
            names
                .iter()
                .flatten()
                .any(|it| it.to_lowercase().contains(word))
        };
        self.words.iter().all(found)
    }
}

/// The screen that ranks nodes by their system metrics.
pub struct NodeScreen {
    /// The query from the command line.
    whole: NodeQuery,
    rankings: Vec<Ranking>,
    current: usize,
    on_outliers: bool,
    find: FindOutliers,
    /// The cached outliers for the current filter, with the frame that they belong to.
    outliers: Option<(Arc<NodeFrame>, Arc<[Observation]>)>,
    outlier_cursor: Cursor<Observation>,
    history: Option<History>,
    typed: TypedFilter,
    limit: usize,
}

impl NodeScreen {
    /// Creates the screen with at most `limit` rows. `find` computes the outliers, and
    /// `on_outliers` starts on their tab.
    pub fn new(whole: NodeQuery, limit: usize, find: FindOutliers, on_outliers: bool) -> Self {
        let sources = whole.sources();
        let ranking = |name: &str, columns: Vec<Column>| {
            let sort = columns
                .first()
                .copied()
                .filter(|_| !columns.contains(&whole.sort));
            let query = NodeQuery {
                sort: sort.unwrap_or(whole.sort),
                columns,
                ..whole.clone()
            };
            Ranking {
                name: name.to_owned(),
                query,
                cursor: Cursor::default(),
            }
        };
        // Whole sources do not fit side by side, so each gets a tab. Columns that the user picked
        // share one.
        let rankings = if whole.columns == NodeQuery::of(&sources).columns {
            Vec::from_iter(
                sources
                    .iter()
                    .map(|source| ranking(source.name(), source.columns().collect())),
            )
        } else {
            vec![ranking("columns", whole.columns.clone())]
        };
        Self {
            current: rankings
                .iter()
                .position(|one| one.query.sort == whole.sort)
                .unwrap_or(0),
            rankings,
            whole,
            on_outliers,
            find,
            outliers: None,
            outlier_cursor: Cursor::default(),
            history: None,
            typed: TypedFilter::default(),
            limit: limit.min(MAX_ROWS),
        }
    }

    fn filtered(&self, query: &NodeQuery) -> NodeQuery {
        let mut query = query.clone();
        query.filters.extend(self.typed.filters.iter().cloned());
        query
    }

    fn ranked<'a>(&mut self, frame: &'a NodeFrame) -> Ranked<'a> {
        let query = self.filtered(&self.rankings[self.current].query);
        let ranked = query.rank_for_display(frame, self.limit, |row| {
            self.typed
                .matches([Some(&row.node.name), row.item(), row.targets().as_deref()])
        });
        self.rankings[self.current]
            .cursor
            .follow(&ranked.rows, |row, id| id.matches(row));
        ranked
    }

    fn outliers(&mut self, frame: &Arc<NodeFrame>) -> Arc<[Observation]> {
        let known = self
            .outliers
            .take()
            .filter(|(of, _)| Arc::ptr_eq(of, frame));
        let outliers = known.map_or_else(
            || {
                let all = (self.find)(frame, &self.filtered(&self.whole)).into_iter();
                all.filter(|it| {
                    it.as_deviation().is_some_and(|(node, it)| {
                        self.typed.matches([Some(node), it.item.as_deref(), None])
                    })
                })
                .take(self.limit)
                .collect()
            },
            |(_, outliers)| outliers,
        );
        self.outliers = Some((frame.clone(), Arc::clone(&outliers)));
        self.outlier_cursor.follow(&outliers, |a, b| {
            let [a, b] = [a, b].map(|it| {
                it.as_deviation()
                    .map(|(node, it)| (node, &it.item, it.column))
            });
            a == b
        });
        outliers
    }

    fn act_on_ranking(&mut self, action: Action, frame: &NodeFrame) {
        let rows = self.ranked(frame).rows;
        let Ranking { query, cursor, .. } = &mut self.rankings[self.current];
        match action {
            Action::Move(movement) => return cursor.go(movement, &rows, RowId::of),
            Action::Enter => {
                self.history = rows.get(cursor.index()).map(|row| History::new(row, query));
                return;
            }
            Action::Invert => query.reverse ^= true,
            Action::ToggleQuiet => query.hide_zeros ^= true,
            Action::SortColumn(_) | Action::Chosen(_) => choose_column(query, action, true),
            _ => return,
        }
        cursor.release();
    }

    fn act_on_outliers(&mut self, action: Action, frame: &Arc<NodeFrame>) {
        let outliers = self.outliers(frame);
        match (action, outliers.get(self.outlier_cursor.index())) {
            (Action::Move(movement), _) => {
                self.outlier_cursor
                    .go(movement, &outliers, Observation::clone)
            }
            (Action::Enter, Some(outlier)) => {
                let Some((_, deviation)) = outlier.as_deviation() else {
                    return;
                };
                let query = NodeQuery {
                    sort: deviation.column,
                    ..NodeQuery::of(&[deviation.column.source])
                };
                let rows = query.rank(frame, 1, |row| is_in_row(outlier, row)).rows;
                self.history = rows.first().map(|row| History::new(row, &query));
            }
            _ => {}
        }
    }

    fn change_view(&mut self, by: isize) {
        let last = self.rankings.len();
        let from = if self.on_outliers { last } else { self.current };
        let to = keys::cycle(from, by, last + 1);
        self.on_outliers = to == last;
        if to < last {
            self.current = to;
        }
        self.history = None;
    }
}

impl Screen<NodeFrame> for NodeScreen {
    fn hints(&self) -> Vec<(Action, &'static str)> {
        let (view, filter) = ((Action::View(1), "view"), (Action::Filter, "filter"));
        let history = (Action::Enter, "history");
        match (&self.history, self.on_outliers) {
            (Some(_), _) => vec![(Action::Back, "back"), (Action::SortColumn(1), "metric")],
            (None, true) => vec![view, history, filter],
            (None, false) => vec![
                view,
                history,
                (Action::Findings, "notices"),
                (Action::ChooseSort, "sort"),
                filter,
                (Action::ToggleQuiet, "zeros"),
            ],
        }
    }

    fn glossary(&self) -> Vec<Paragraph> {
        let mut paragraphs = vec![
            Paragraph::new("Marks and filters", HEADING),
            Paragraph::term("?", "Unknown; f tells why"),
            Paragraph::term("*", "The node is late, and these are its last values"),
            Paragraph::term(
                "/",
                "A word is looked for in nodes, items and targets. node=GLOB, item=GLOB and != also choose the peers for outliers",
            ),
            Paragraph::new("Metrics", HEADING),
        ];
        paragraphs.extend(self.whole.columns.iter().map(|column| {
            let metric = column.metric();
            Paragraph::term(
                &column.display_heading().title,
                format!("{} ({})", metric.about, metric.name),
            )
        }));
        paragraphs
    }

    fn act(&mut self, action: Action, player: &Player<NodeFrame>) -> Reply {
        let Some(frame) = player.frame() else {
            return Reply::Done;
        };
        let columns = match &self.history {
            Some(history) => history.columns(),
            None => &self.rankings[self.current].query.columns,
        };
        let is_ranked_by_outliers = self.on_outliers && self.history.is_none();
        match action {
            Action::ChooseSort | Action::Chosen(_) | Action::SortColumn(_) | Action::Invert
                if is_ranked_by_outliers =>
            {
                return Reply::Say(
                    "Outliers are always in the order of how far they stand out".into(),
                );
            }
            Action::ChooseSort => {
                let titles = columns.iter().map(|it| it.display_heading().title);
                return Reply::Choose(keys::sort_prompt(titles));
            }
            Action::Chosen(key) => {
                if let Err(remark) = keys::sort_choice(key, columns) {
                    return Reply::Say(remark);
                }
            }
            _ => {}
        }
        match (action, &mut self.history) {
            (Action::Findings, _) => {
                let causes = frame.causes(&self.whole.sources());
                if causes.is_empty() {
                    return Reply::Say("Every node responded in full".to_owned());
                }
                return Reply::Read(
                    causes
                        .iter()
                        .map(|cause| Paragraph::new(cause.to_string(), PLAIN))
                        .collect(),
                );
            }
            (Action::View(by), _) => self.change_view(by),
            (Action::Back, Some(_)) => self.history = None,
            (Action::Back, None) => (self.typed, self.outliers) = Default::default(),
            (_, Some(history)) => history.act(action),
            _ if self.on_outliers => self.act_on_outliers(action, frame),
            _ => self.act_on_ranking(action, frame),
        }
        Reply::Done
    }

    fn filter(&self) -> &str {
        &self.typed.text
    }

    fn set_filter(&mut self, text: &str) -> Result<(), String> {
        let (filters, words): (Vec<_>, Vec<_>) =
            text.split_whitespace().partition(|word| word.contains('='));
        self.typed = TypedFilter {
            text: text.to_owned(),
            filters: filters
                .into_iter()
                .map(str::parse)
                .collect::<Result<_, _>>()
                .map_err(|error: NodeFilterError| error.to_string())?,
            words: words.into_iter().map(str::to_lowercase).collect(),
        };
        self.outliers = None;
        Ok(())
    }

    fn draw(&mut self, player: &Player<NodeFrame>, area: Rect, buffer: &mut Buffer) {
        if let Some(frame) = player.frame() {
            self.draw_frame(frame, player, area, buffer);
        }
    }

    fn work(&mut self, player: &mut Player<NodeFrame>) -> bool {
        self.history
            .as_mut()
            .is_some_and(|history| history.work(player))
    }

    fn follows_bytes(&self) -> bool {
        true
    }
}
