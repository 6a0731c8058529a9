//! Shows Lustre load in the form that the flags select.

use std::io::{self, Write};

use lltop_engine::load::{CombinedFeed, LiveOptions, LoadFeed};
use lltop_engine::recorder::OnLoss;
use lltop_engine::run::{self, RunOptions};
use lltop_engine::trace::{Question, ScreenTracer, Tracer};
use lltop_engine::warning::warn;
use lltop_engine::{Error, Purpose};
use lltop_model::frame::Frame;
use lltop_model::host_role::HostRole;
use lltop_model::notice::notices;
use lltop_model::observation::Severity;
use lltop_model::query::{self, Query};
use lltop_output::load::{csv, json, mounts, text};
use lltop_output::wording::Wording;
use lltop_tui::load::{LoadScreen, Options};

use super::presenter::Presenter;
use crate::cli::output::Format;
use crate::cli::record::RecordArgs;
use crate::cli::view::ViewArgs;

/// `title` is the file system's name, or nothing.
pub fn presenter(view: &ViewArgs, query: Query, title: String) -> Presenter<Frame> {
    presenter_with(view, query, title, None)
}

/// Only a live screen has a `tracer`, which finds files and processes.
fn presenter_with(
    view: &ViewArgs,
    query: Query,
    title: String,
    tracer: Option<Tracer>,
) -> Presenter<Frame> {
    if view.is_batch() {
        let mut printer = Printer::new(view, query);
        return Presenter::batch(move |frame| printer.print(frame), view.count);
    }
    let options = Options {
        query,
        title,
        no_header: view.output.style.no_header,
        overview: view.overview,
    };
    let mut screen = LoadScreen::new(options);
    if let Some(tracer) = tracer.map(ScreenTracer::new) {
        screen.trace_with(Box::new(move |request| {
            let question = if request.wants_files {
                Question::Files
            } else {
                Question::Processes
            };
            tracer.ask(question, request.frame, request.focus, |page| {
                request.answer.show(page)
            })
        }));
    }
    Presenter::screen(screen, view.output.style.uses_color())
}

/// Shows live frames until the user, a signal or `--count` ends it.
pub fn live(
    view: &ViewArgs,
    record: &RecordArgs,
    query: Query,
    open: impl AsyncFnOnce(Purpose) -> Result<LoadFeed, Error>,
) -> Result<(), Error> {
    let options = RunOptions {
        purpose: view.purpose(&query, record.record.is_some()),
        count: view.count,
        recorder: record.options(OnLoss::Warn),
    };
    run::run(options, open, async |frames| {
        Ok(presenter_with(view, query, frames.title.clone(), Some(frames.tracer())).start_live())
    })
}

/// Like [`live`], for several file systems. Each has its name, and its options or why it has none.
pub fn live_of_all(
    view: &ViewArgs,
    query: Query,
    file_systems: Vec<(String, Result<LiveOptions, String>)>,
) -> Result<(), Error> {
    let options = RunOptions {
        purpose: view.purpose(&query, false),
        count: view.count,
        recorder: None,
    };
    let open = async |purpose| CombinedFeed::open(file_systems, purpose).await;
    run::run(options, open, async |frames| {
        Ok(presenter(view, query, frames.title.clone()).start_live())
    })
}

struct Printer {
    view: ViewArgs,
    query: Query,
    printed: u64,
    /// The notices of the last frame. Formats that have no place for them print them on standard error.
    warned: Vec<String>,
}

impl Printer {
    fn new(view: &ViewArgs, query: Query) -> Self {
        Self {
            view: view.clone(),
            query,
            printed: 0,
            warned: Vec::new(),
        }
    }

    fn print(&mut self, frame: &Frame) -> io::Result<()> {
        let view = query::run(frame, &self.query);
        let (format, style) = (self.view.output.format, &self.view.output.style);
        let header = !style.no_header;
        let mut out = style.stdout();
        match format {
            Format::Json if self.view.details => {
                json::write_with_details(&mut out, frame, &self.query, &view)?
            }
            Format::Json => json::write(&mut out, frame, &self.query, &view)?,
            Format::Csv => csv::write(&mut out, frame, &view, header && self.printed == 0)?,
            Format::Table => {
                if header && self.printed > 0 {
                    writeln!(out)?;
                }
                text::write(
                    &mut out,
                    frame,
                    &self.query,
                    &view,
                    text::Parts {
                        header,
                        findings: self.view.why,
                    },
                )?;
                if self.view.details {
                    mounts::write_details(&mut out, frame, &self.query)?;
                }
            }
        }
        out.flush()?;
        if self.view.details && self.printed == 0 && view.measured_on == HostRole::Servers {
            warn("--details needs the counters of clients; use --source clients");
        }
        if self.printed == 0 && view.sort != self.query.sort {
            warn(format_args!(
                "the counters of {} have no column '{}', so the rows are sorted by {}",
                view.measured_on.name(),
                self.query.sort.name(),
                view.sort_name()
            ));
        }
        if format == Format::Csv || (format == Format::Table && !header) {
            let serious = notices(frame, &self.query, &view)
                .into_iter()
                .filter(|notice| notice.severity != Severity::Info || self.printed == 0);
            let previous = std::mem::replace(
                &mut self.warned,
                serious
                    .map(|notice| Wording::new(&frame.names).line(&notice))
                    .collect(),
            );
            self.warned
                .iter()
                .filter(|text| !previous.contains(text))
                .for_each(warn);
        }
        self.printed += 1;
        Ok(())
    }
}
