//! The heat map: rows against targets, shaded by load.

use std::collections::BTreeSet;

use lltop_model::delta::Who;
use lltop_model::query::{self, Key, Query, Sort};
use lltop_model::target::{Kind, Target};
use ratatui::buffer::Buffer;
use ratatui::layout::Rect;
use ratatui::style::Style;
use ratatui::text::{Line, Span};

use super::listing::{Listing, RowId};
use super::{columns, history};
use crate::style::{self, ACCENT, ALARM, BANDWIDTH, CAUTION, FAINT, HEADING, PLAIN, span};
use crate::table::Cursor;

/// Each shade, with the fraction of the highest cell up to which it is used.
const SHADES: [(f64, &str, Style); 4] = [
    (0.05, "░", ACCENT),
    (0.25, "▒", ACCENT),
    (0.6, "▓", BANDWIDTH),
    (1.0, "█", ALARM),
];
const NAME_CELLS: u16 = 17;
const MAX_CELLS: usize = 10;

/// Unless it `is_quick`, rows stay blank until their values are computed between keys.
pub(super) fn draw(
    listing: &mut Listing,
    cursor: &mut Cursor<RowId>,
    is_quick: bool,
    mut area: Rect,
    buffer: &mut Buffer,
) {
    let heading = style::take_top(&mut area, 1);
    let legend = style::take_bottom(&mut area, 1);
    let visible = cursor.visible(listing.shown.len(), area.height.into());
    listing.want_targets_of(visible.clone());
    if is_quick {
        listing.split_by_target();
    }
    let listing = &*listing;
    let targets = targets(listing);
    let room = usize::from(area.width.saturating_sub(NAME_CELLS)).max(1);
    let groups = Vec::from_iter(targets.chunks(targets.len().div_ceil(room).max(1)));
    let cells = (room / groups.len().max(1)).clamp(1, MAX_CELLS);

    // A column of several targets shows the highest value. If all are idle or unknown, unknown
    // wins.
    let values = |index: usize| {
        let Some(heat) = listing.on_targets(index) else {
            return Vec::new();
        };
        let value_on = |(target, measured): &(&Target, bool)| {
            let own = heat.get(target.name());
            own.copied().unwrap_or(measured.then_some(0.0))
        };
        Vec::from_iter(groups.iter().map(|group| {
            let hottest = group.iter().filter_map(value_on).fold(0.0, f64::max);
            (hottest > 0.0 || group.iter().all(|target| value_on(target).is_some()))
                .then_some(hottest)
        }))
    };
    let grid = Vec::from_iter(visible.clone().map(values));
    let hottest = grid.iter().flatten().flatten().copied().fold(0.0, f64::max);

    let key = listing.view.by.first().map_or("", |key| key.name());
    let name_cells = usize::from(NAME_CELLS);
    style::put(
        buffer,
        heading,
        0,
        span(
            format!(
                "{:<name_cells$}{}",
                key.to_uppercase(),
                labels(&groups, cells)
            ),
            HEADING,
        )
        .into(),
    );
    for (y, (index, values)) in visible.zip(&grid).enumerate() {
        let Some(row) = listing.row(index) else {
            continue;
        };
        let mut line = style::fit(columns::key(listing, row, 0, true), name_cells - 1);
        if index == cursor.index() {
            style::select(&mut line);
        }
        line.push_span(" ");
        line.extend(values.iter().map(|&value| shade(value, hottest, cells)));
        style::put(buffer, area, y, line);
    }

    let measure = listing.view.sort.share_basis();
    let mut line = Line::from(span(format!("{} up to", measure.name()), FAINT));
    for (most, glyph, style) in SHADES {
        let most = history::show(measure, most * hottest, !listing.view.counts_only());
        line.extend([
            span(format!(" {glyph}"), style),
            span(format!(" {most}"), PLAIN),
        ]);
    }
    let several = groups
        .first()
        .map(|group| group.len())
        .filter(|&len| len > 1);
    line.extend(several.map(|len| span(format!("  hottest of {len} a column"), FAINT)));
    if hottest > 0.0 {
        style::put(buffer, legend, 0, line);
    }
}

/// Each target, and whether it was fully measured, so that a row without traffic there is idle.
fn targets(listing: &Listing) -> Vec<(&Target, bool)> {
    let (frame, view) = (&listing.frame, &listing.view);
    let traffic = frame.traffic(view.origin);
    let of_locks = view.sort == Sort::Lock;
    let deltas = traffic.deltas.iter().map(|shown| &shown.delta);
    let whole = deltas.clone().filter(|delta| {
        let whos = delta.cells.iter().map(|cell| &cell.who);
        let mut whos = whos.filter(|who| matches!(who, Who::Group(_) | Who::Folded));
        (delta.locks_known || !of_locks)
            && !whos.any(|who| listing.query.uses(|key| who.is_summed_over(key)))
    });
    let measured = BTreeSet::from_iter(whole.map(|delta| &delta.target));
    let reported = frame.targets.iter().map(|status| &status.target);
    let all = BTreeSet::from_iter(
        deltas
            .map(|delta| &delta.target)
            .chain(reported)
            .chain(&frame.missing_targets),
    );
    let places = listing
        .query
        .filters
        .iter()
        .filter(|filter| filter.key.is_where());
    let places = Query {
        filters: places.cloned().collect(),
        list_unknown: true,
        ..Query::by([Key::Target])
    };
    let kept = (!places.filters.is_empty()).then(|| query::run(frame, &places).rows);
    let kept =
        kept.map(|rows| BTreeSet::from_iter(rows.into_iter().filter_map(|mut row| row.key.pop()?)));
    all.into_iter()
        .filter(|target| listing.query.kind.is_none_or(|kind| kind == target.kind()))
        .filter(|target| {
            kept.as_ref()
                .is_none_or(|kept| kept.contains(target.name()))
        })
        .map(|target| (target, measured.contains(target)))
        .collect()
}

/// `OST000a` where it fits, else `OSTa`, else `a`, and `M0` for an MDT. Crowded labels are left out.
fn labels(groups: &[&[(&Target, bool)]], cells: usize) -> String {
    let mut line = String::new();
    for (at, (target, _)) in groups.iter().filter_map(|group| group.first()).enumerate() {
        let name = target.short_name();
        let index = name.get(3..).unwrap_or(name).trim_start_matches('0');
        let index = if index.is_empty() { "0" } else { index };
        let label = match target.kind() {
            _ if name.len() < cells => name.to_owned(),
            Kind::Mdt if cells > 5 => format!("MDT{index}"),
            Kind::Ost if cells > 5 => format!("OST{index}"),
            Kind::Mdt => format!("M{index}"),
            Kind::Ost => index.to_owned(),
        };
        let start = at * cells;
        if (at == 0 || line.len() < start)
            && start + label.len() <= (groups.len() * cells).max(label.len())
        {
            line = format!("{line:<start$}{label}");
        }
    }
    line
}

fn shade(value: Option<f64>, hottest: f64, cells: usize) -> Span<'static> {
    let (glyphs, style) = match value {
        None => ("?".to_owned(), CAUTION),
        Some(value) if value > 0.0 => {
            let shade = SHADES
                .into_iter()
                .find(|(most, ..)| value <= most * hottest);
            let (_, glyph, style) = shade.unwrap_or(SHADES[3]);
            (
                glyph.repeat(if cells > 2 { cells - 1 } else { cells }),
                style,
            )
        }
        Some(_) => ("·".to_owned(), FAINT),
    };
    Span::styled(format!("{glyphs:<cells$}"), style)
}
