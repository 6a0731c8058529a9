//! The columns of a view, the order in which a narrow screen drops them, and their cells.

use lltop_model::load::ratio;
use lltop_model::mount::pod;
use lltop_model::observation::{ObservationKind, Severity};
use lltop_model::query::{Field, Key, Row, Sort, View};
use lltop_model::series::{ColumnGroup, Series};
use lltop_model::status::TargetStatus;
use lltop_model::table::{Unit, Value};
use lltop_model::target::Kind;
use lltop_model::units;
use ratatui::text::{Line, Span};

use super::concern::{self, Wait};
use super::listing::Listing;
use crate::style::{ACCENT, CAUTION, FAINT, NAME, PLAIN, STRONG, span};
use crate::table::{self, Column, Fit};

/// From this width on, a key and its name have separate columns.
const WIDE: u16 = 120;
/// A column that shows a problem is dropped after all other values.
const PROBLEM_PRIORITY: u8 = 1;
const SPACIOUS: u16 = 160;
/// The width to which the totals of LOCK and REQ are aligned.
const COUNT_CELLS: usize = 5;
pub(super) const SHARE_BAR: Fit = Fit::Elastic { least: 6, most: 20 };

#[derive(Debug, Clone, Copy, PartialEq)]
pub(super) enum Content {
    Field(Field),
    /// The key at this index. With `true`, its resolved name is shown instead if it has one.
    Key(usize, bool),
    /// The scheduler's job on a client.
    JobOn,
    /// The handler time of all traffic on a target, for comparison with the filtered traffic.
    AllLatency,
    /// The filtered traffic's share of all traffic on a target.
    OfTarget,
    /// The longest wait for a thread on the targets that a client or job uses.
    WaitOnTargets,
    ShareBar,
}

pub(super) fn columns(listing: &Listing, width: u16) -> (Vec<Content>, Vec<Column>) {
    let (view, query) = (&listing.view, &listing.query);
    let wide = width >= WIDE;
    let by_client = view.by == [Key::Client];
    // The details of LOCK and REQ have priority over further columns, as in the Python lltop.
    let cramped = by_client && width < 100;
    let by_place = matches!(view.by[..], [Key::Target | Key::Server]);
    let compares =
        view.by == [Key::Target] && query.uses(Key::is_who) && !query.uses(|key| key == Key::Op);
    let of_servers = by_place && !query.uses(Key::is_who);
    let locks_known = listing.has_known_locks;
    let pick = |condition: bool, then: u8, otherwise: u8| if condition { then } else { otherwise };

    let moves_data = query.kind != Some(Kind::Mdt);
    let by_server = view.by == [Key::Server];

    let fields = view.fields();
    let field = |field: Field, priority: u8| {
        fields
            .contains(&field)
            .then_some((Content::Field(field), priority))
    };
    let mut wanted = Vec::new();
    for (at, key) in view.by.iter().enumerate() {
        wanted.push(Some((Content::Key(at, !wide), 0)));
        wanted.push(field(Field::Name(at), 9).filter(|_| wide || *key == Key::Job));
    }
    wanted.extend([
        by_client.then_some((Content::JobOn, pick(cramped, Column::ONLY_IF_SORTED, 5))),
        field(Field::JobUser, 3),
        field(Field::JobAccount, 12),
        field(Field::JobNodes, 5),
        field(Field::TargetServer, pick(of_servers, 3, 11)),
        field(Field::State, pick(of_servers, 3, 12)),
        field(Field::Fill, pick(of_servers, 5, 13)),
        field(Field::Inodes, pick(of_servers, 11, 17)),
        field(Field::Write, 2),
        field(Field::Read, 2),
        field(
            Field::Size,
            pick(
                cramped || query.kind == Some(Kind::Mdt),
                Column::ONLY_IF_SORTED,
                pick(by_place, 9, 6),
            ),
        ),
        field(
            Field::Latency,
            pick(cramped, Column::ONLY_IF_SORTED, pick(by_place, 3, 7)),
        ),
        field(
            Field::RoundTrip,
            pick(cramped, Column::ONLY_IF_SORTED, pick(by_place, 3, 5)),
        ),
        field(
            Field::ApplicationWrite,
            pick(cramped, Column::ONLY_IF_SORTED, 8),
        ),
        field(
            Field::ApplicationRead,
            pick(cramped, Column::ONLY_IF_SORTED, 6),
        ),
        field(Field::CacheShare, pick(cramped, Column::ONLY_IF_SORTED, 6)),
        field(
            Field::ReadAheadHits,
            pick(cramped, Column::ONLY_IF_SORTED, 13),
        ),
        field(
            Field::InFlight,
            pick(cramped, Column::ONLY_IF_SORTED, pick(by_place, 4, 9)),
        ),
        field(
            Field::Dirty,
            pick(cramped, Column::ONLY_IF_SORTED, pick(by_place, 5, 11)),
        ),
        (compares && view.server_latency().is_some()).then_some((Content::AllLatency, 3)),
        compares.then_some((Content::OfTarget, 5)),
        shows_waits(listing).then_some((Content::WaitOnTargets, PROBLEM_PRIORITY)),
    ]);
    let series_of = |group| {
        let columns = Series::columns().filter(move |(_, column)| column.group == group);
        columns.map(|(series, column)| {
            let priority = match by_server {
                true => column.priority.by_server?,
                false => column.priority.by_target,
            };
            let is_relevant = moves_data || series.definition().operation.is_none();
            field(
                Field::Series(series),
                pick(of_servers, priority, column.priority.filtered),
            )
            .filter(|_| is_relevant)
        })
    };
    wanted.extend(
        [
            ColumnGroup::Latency,
            ColumnGroup::Queue,
            ColumnGroup::Detail,
        ]
        .into_iter()
        .flat_map(series_of),
    );
    wanted.extend([
        field(Field::Share, pick(compares, 10, 4)),
        (width >= SPACIOUS).then_some((Content::ShareBar, 15)),
        field(
            Field::Lock,
            pick(
                (by_client || view.by == [Key::Op]) && locks_known,
                3,
                pick(locks_known, 10, 14),
            ),
        ),
        field(Field::Req, 1),
    ]);
    let wanted = wanted
        .into_iter()
        .flatten()
        .filter(|&(content, _)| is_worth_showing(listing, content));
    let has_problem = |content| {
        by_place && (view.rows.iter()).any(|row| concern_of(listing, content, row).is_some())
    };
    wanted
        .map(|(content, priority)| match has_problem(content) {
            true => (content, PROBLEM_PRIORITY),
            false => (content, priority),
        })
        .map(|(content, priority)| (content, column(listing, content, priority, width, by_place)))
        .unzip()
}

/// The orders of a view's columns from left to right, with those that do not fit. It is never empty.
pub(super) fn sorts(listing: &Listing, width: u16) -> Vec<Sort> {
    let mut sorts = vec![Sort::Name];
    for content in columns(listing, width).0 {
        let sort = match content {
            Content::Key(at, _) => Field::Key(at).sort(),
            Content::Field(field) => field.sort(),
            _ => None,
        };
        sorts.extend(sort.filter(|sort| !sorts.contains(sort)));
        sorts.extend((sort == Some(Sort::Write)).then_some(Sort::Rw));
    }
    sorts
}

/// Whether rows of clients or jobs get a column of waits. Their own time leaves out the queue, so
/// it looks healthy while they wait.
pub(super) fn shows_waits(listing: &Listing) -> bool {
    listing.view.by.iter().any(|key| key.is_who())
        && listing.waits().values().any(|wait| wait.concern.is_some())
}

/// How much a value of a target or server matters.
fn concern_of(listing: &Listing, content: Content, row: &Row) -> Option<Severity> {
    let (frame, view) = (listing.frame.as_ref(), &listing.view);
    let place = match (&view.by[..], &row.key[..]) {
        ([Key::Target | Key::Server], [Some(place)]) => place,
        _ => return None,
    };
    let targets = || view.targets(frame, row);
    match content {
        Content::Field(Field::Fill) => {
            concern::of_space(frame, place, TargetStatus::fill(targets()))
        }
        Content::Field(Field::Inodes) => {
            concern::of_inodes(frame, place, TargetStatus::inode_use(targets()))
        }
        Content::Field(Field::Series(Series::QueueWait)) => {
            Wait::of(view.series_owners(frame, row).services)?.concern
        }
        Content::Field(Field::Latency | Field::RoundTrip) => {
            concern::of_findings(frame, &[ObservationKind::SlowTarget], place)
        }
        Content::Field(Field::State) => match Field::State.value(frame, view, row) {
            Value::Text(state) if state == "missing" => Some(Severity::Critical),
            Value::Text(state) if state != "ok" => Some(Severity::Warning),
            _ => None,
        },
        _ => None,
    }
}

/// The title of the column that holds the value `measure`.
pub(super) fn title(view: &View, measure: Sort) -> String {
    let (bytes, count) = if view.counts_only() {
        ("(MB)", "")
    } else {
        ("(MBps)", "(ops)")
    };
    let is_bytes = matches!(measure, Sort::Write | Sort::Read | Sort::Rw);
    measure.name().to_uppercase() + if is_bytes { bytes } else { count }
}

/// Name columns are left out if no names were resolved, and share columns if the total is unknown.
fn is_worth_showing(listing: &Listing, content: Content) -> bool {
    let names = &listing.frame.names;
    match content {
        Content::JobOn | Content::Field(Field::JobAccount | Field::JobNodes) => {
            !names.jobs.is_empty()
        }
        Content::Field(
            Field::ApplicationWrite
            | Field::ApplicationRead
            | Field::CacheShare
            | Field::ReadAheadHits,
        ) => listing.query.kind != Some(Kind::Mdt) && !listing.query.uses(Key::splits_a_mount),
        Content::Field(Field::Share) | Content::ShareBar => {
            let view = &listing.view;
            view.total.sort_value(view.sort.share_basis()).is_some()
        }
        Content::Field(Field::Name(at)) => match listing.view.by.get(at) {
            Some(Key::Client) => !names.hosts.is_empty(),
            Some(Key::User) => !names.users.is_empty(),
            Some(Key::Mount) => {
                let mut mounts = listing.frame.mounts.iter();
                mounts.any(|shown| pod(shown.mount.name()).is_some())
            }
            _ => !names.jobs.is_empty(),
        },
        _ => true,
    }
}

fn column(listing: &Listing, content: Content, priority: u8, width: u16, by_place: bool) -> Column {
    let (view, wide) = (&listing.view, width >= WIDE);
    let own = |title: &str, fit| Column {
        title: title.to_owned(),
        fit,
        priority,
        sorted: None,
    };
    let field = match content {
        Content::Field(field) => field,
        Content::Key(at, _) => Field::Key(at),
        Content::JobOn => return own("JOB", Fit::Text(16)),
        Content::ShareBar => return own("", SHARE_BAR),
        Content::AllLatency => return own("EVERYONE", Fit::Number(0)),
        Content::WaitOnTargets => return own("WAIT", Fit::Number(8)),
        Content::OfTarget => return own("OF TARGET", Fit::Number(0)),
    };
    let mut column = Column::of(&field.column(view), priority);
    match field {
        Field::Key(_) => column.fit = Fit::Text(if view.by.len() > 1 { 16 } else { 24 }),
        Field::JobNodes | Field::Name(_) | Field::JobUser => column.fit = Fit::Text(10),
        Field::State => column.fit = Fit::Text(17),
        Field::Lock => {
            column = own(
                &title(view, Sort::Lock),
                Fit::Elastic {
                    least: if wide || view.sort == Sort::Lock {
                        17
                    } else {
                        14
                    },
                    most: 19,
                },
            )
        }
        Field::Req => {
            // 16 cells hold a storm's total and its first operation.
            let least = match wide {
                _ if by_place && width >= SPACIOUS => 18,
                _ if by_place || view.by == [Key::Op] => 9,
                true => 24,
                false => 16,
            };
            column = own(&title(view, Sort::Req), Fit::Elastic { least, most: 42 });
        }
        _ => {}
    }
    let sorted = field.sort() == Some(view.sort)
        || (view.sort == Sort::Rw && matches!(field, Field::Write | Field::Read));
    // Text is in alphabetical order, and the largest number or the worst state comes first.
    let ascends =
        matches!(column.fit, Fit::Text(_)) && !matches!(field, Field::State | Field::InFlight);
    column.sorted = sorted.then_some(listing.query.reverse != ascends);
    column
}

/// The cell of the shown row `index`, or with `None` of the total.
pub(super) fn cell(
    listing: &Listing,
    content: Content,
    index: Option<usize>,
    width: usize,
) -> Line<'static> {
    let row = index.and_then(|index| listing.row(index));
    let mut concern = row.and_then(|row| concern_of(listing, content, row));
    let cell = match content {
        Content::WaitOnTargets => {
            let Some(targets) = index.and_then(|index| listing.on_targets(index)) else {
                return Line::default();
            };
            let waits = targets
                .keys()
                .filter_map(|target| listing.waits().get(target));
            let wait = Wait::worst(waits.copied());
            concern = wait.and_then(|it| it.concern);
            table::cell(&wait.map(|it| it.mean_us).into(), Unit::Micros)
        }
        _ => unmarked_cell(listing, content, row, width),
    };
    match concern {
        // A state is a word, which needs no mark.
        Some(severity) if content == Content::Field(Field::State) => span(
            whole_words(&cell.to_string(), width),
            concern::style(severity),
        )
        .into(),
        Some(severity) => concern::marked(&cell.to_string(), severity).into(),
        None => cell,
    }
}

/// The cell of a row or of the total, without the mark of a problem.
pub(super) fn unmarked_cell(
    listing: &Listing,
    content: Content,
    row: Option<&Row>,
    width: usize,
) -> Line<'static> {
    let (frame, view) = (listing.frame.as_ref(), &listing.view);
    let row_or_total = row.unwrap_or(&view.total);
    let everyone = |row: &Row| {
        listing.everyone(row).map(|load| Row {
            load: load.clone(),
            ..row.clone()
        })
    };
    match (content, row) {
        (Content::Key(0, _), None) => span("total", STRONG).into(),
        (Content::Key(at, prefer_name), Some(row)) => key(listing, row, at, prefer_name),
        (Content::Field(Field::Lock), _) => operations(listing, row_or_total, true, width),
        (Content::Field(Field::Req), _) => operations(listing, row_or_total, false, width),
        (
            Content::Field(
                field @ (Field::Write
                | Field::Read
                | Field::Size
                | Field::Latency
                | Field::RoundTrip
                | Field::ApplicationWrite
                | Field::ApplicationRead
                | Field::CacheShare
                | Field::Dirty),
            ),
            _,
        )
        | (Content::Field(field), Some(_)) => {
            let value = field.value(frame, view, row_or_total);
            match (field, &value) {
                (Field::Share, Value::Unknown)
                    if view.total.sort_value(view.sort.share_basis()) == Some(0.0)
                        && !row_or_total.unmeasured =>
                {
                    span("-", FAINT).into()
                }
                _ => table::cell(&value, field.column(view).unit),
            }
        }
        (Content::JobOn, Some(row)) => span(listing.job_on(row), PLAIN).into(),
        (Content::AllLatency, Some(row)) => {
            let all = everyone(row).and_then(|all| all.mean_us());
            table::cell(&all.into(), Unit::Micros)
        }
        (Content::OfTarget, Some(row)) => {
            let measure = view.sort.share_basis();
            let all = everyone(row);
            let share =
                all.and_then(|all| ratio(row.sort_value(measure)?, all.sort_value(measure)?));
            table::cell(&share.into(), Unit::Fraction)
        }
        (Content::ShareBar, Some(row)) => {
            let cells = view.share(row).unwrap_or(0.0).min(1.0) * width as f64;
            span("■".repeat(cells.round() as usize), ACCENT).into()
        }
        (Content::WaitOnTargets, _) | (_, None) => Line::default(),
    }
}

/// Shortens at a space, so that no number loses a digit. A width of 0 returns the whole text.
fn whole_words(text: &str, width: usize) -> String {
    let spaces = text.match_indices(' ').map(|(at, _)| at);
    match spaces.take_while(|&at| at < width).last() {
        Some(end) if text.len() > width => format!("{}~", &text[..end]),
        _ => text.to_owned(),
    }
}

/// The cell of a key. The last key has the row's marks, so that a narrow screen never drops them.
pub(super) fn key(listing: &Listing, row: &Row, at: usize, prefer_name: bool) -> Line<'static> {
    let view = &listing.view;
    let text = if prefer_name {
        listing.display_name(row, at)
    } else {
        view.key_text(row, at)
    };
    let known = row.key.get(at).is_some_and(Option::is_some);
    let mut line = Line::from(span(text, if known { NAME } else { PLAIN }));
    if at + 1 == view.by.len() {
        let label = row
            .server
            .as_deref()
            .or(row.label.map(|label| label.name()))
            .filter(|_| known);
        line.extend(label.map(|label| span(format!(" ({label})"), FAINT)));
        let marks = [(row.is_stale, "*"), (row.estimated, "~")];
        line.spans.splice(
            ..0,
            marks
                .into_iter()
                .filter(|(is_set, _)| *is_set)
                .map(|(_, mark)| span(mark, CAUTION)),
        );
    }
    line
}

/// `134 (w:90,r:40,pu:3)`, with as many whole operations as fit.
fn operations(listing: &Listing, row: &Row, locks: bool, width: usize) -> Line<'static> {
    let view = &listing.view;
    let amount = if locks {
        row.locks()
    } else {
        Some(row.load.requests())
    };
    let total = Value::from(amount.and_then(|amount| view.shown(row, amount)));
    let style = match total.number() {
        None => CAUTION,
        Some(0.0) => FAINT,
        Some(_) => STRONG,
    };
    let mut line = Line::from(span(
        format!("{:>COUNT_CELLS$}", total.show(Unit::Number)),
        style,
    ));
    if width == 0 || total == Value::Unknown || view.value_of(row, Key::Op).is_some() {
        return line;
    }
    let mut opening = " (";
    for op in view.busiest_ops(row, locks) {
        let rate = view.shown(row, op.count).map_or(String::new(), units::rate);
        let detail = [
            Span::raw(opening),
            span(op.op.abbreviation(), ACCENT),
            span(format!(":{rate}"), PLAIN),
        ];
        if line.width() + detail.iter().map(Span::width).sum::<usize>() >= width {
            break;
        }
        line.extend(detail);
        opening = ",";
    }
    line.extend((opening == ",").then_some(Span::raw(")")));
    line
}

/// The parts of a row that did not fit in the table: full names, and the dropped columns.
pub(super) fn hidden_parts(
    listing: &Listing,
    index: usize,
    contents: &[Content],
    columns: &[Column],
    widths: &[usize],
) -> Vec<String> {
    let mut parts = Vec::new();
    let Some(row) = listing.row(index) else {
        return parts;
    };
    for ((&content, column), &width) in contents.iter().zip(columns).zip(widths) {
        let cell = cell(
            listing,
            content,
            Some(index),
            if width == 0 { 24 } else { 0 },
        );
        let text = match content {
            Content::ShareBar => continue,
            Content::Field(Field::Lock) if !row.locks_known => continue,
            Content::Key(at, _) => {
                let whole = listing.view.key_text(row, at);
                parts.extend(
                    (cell.width() > width || !cell.to_string().contains(&whole)).then_some(whole),
                );
                continue;
            }
            _ => cell.to_string(),
        };
        if cell.width() > width && !matches!(text.trim(), "" | "-") {
            let title = column.title.split('(').next().unwrap_or("").to_lowercase();
            parts.push(format!("{title} {}", text.trim()));
        }
    }
    parts.extend(Some(row.note()).filter(|note| !note.is_empty()));
    parts
}
