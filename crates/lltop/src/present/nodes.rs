//! Shows node metrics in the form that the flags select.

use std::io::{self, Write};
use std::process::ExitCode;

use jiff::tz::TimeZone;
use lltop_analyze::outliers;
use lltop_engine::warning::warn;
use lltop_model::node::{NodeFrame, NodeQuery, Subsystem};
use lltop_output::nodes::{Layout, NodePrinter, write_catalogue};
use lltop_output::{csv, text};
use lltop_tui::nodes::NodeScreen;

use super::presenter::Presenter;
use crate::cli::node_view::NodeViewArgs;
use crate::cli::output::{Format, OutputArgs};

const TABLE_ROWS: usize = 20;

/// The screen or the printer for node frames.
pub fn presenter(args: &NodeViewArgs, query: NodeQuery) -> Presenter<NodeFrame> {
    if args.is_batch() {
        return Presenter::batch(printer(args, query), args.count);
    }
    let limit = args.limit(usize::MAX);
    let screen = NodeScreen::new(query, limit, outliers::find, args.node_only.outliers);
    Presenter::screen(screen, args.output.style.uses_color())
}

/// Prints every column of every source, for `--show list`.
pub fn list_columns(output: &OutputArgs) -> anyhow::Result<ExitCode> {
    let (mut out, heading) = (output.style.stdout(), !output.style.no_header);
    match output.format {
        Format::Table => text::write_table(&mut out, &Subsystem::catalogue(), heading),
        Format::Csv => csv::write_table(&mut out, &Subsystem::catalogue(), heading),
        Format::Json => write_catalogue(&mut out),
    }?;
    out.flush()?;
    Ok(ExitCode::SUCCESS)
}

fn printer(
    args: &NodeViewArgs,
    query: NodeQuery,
) -> impl FnMut(&NodeFrame) -> io::Result<()> + use<> {
    let (format, style) = (args.output.format, &args.output.style);
    let layout = match (args.node_only.outliers, args.node_only.one_line) {
        (true, _) => Layout::Outliers(outliers::find),
        (_, true) => Layout::OneLine,
        _ => Layout::Ranking,
    };
    let limit = args.limit(if format == Format::Table {
        TABLE_ROWS
    } else {
        usize::MAX
    });
    let (filtered, mut has_warned) = (query.clone(), false);
    let mut printer = NodePrinter::new(query, layout, limit, !style.no_header, TimeZone::system());
    let mut out = style.stdout();
    move |frame| {
        if !has_warned && filtered.matches_nothing(frame) {
            let filters = Vec::from_iter(filtered.filters.iter().map(ToString::to_string));
            warn(format_args!("nothing matches {}", filters.join(" and ")));
            has_warned = true;
        }
        match format {
            Format::Table => printer.text(&mut out, frame),
            Format::Json => printer.json(&mut out, frame),
            Format::Csv => printer.csv(&mut out, frame),
        }?;
        out.flush()
    }
}
