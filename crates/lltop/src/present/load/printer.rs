//! Prints frames of load to standard output.

use std::io::{self, Write};

use lltop_model::frame::Frame;
use lltop_model::notice::notices;
use lltop_model::observation::Severity;
use lltop_model::query::{self, Query};
use lltop_output::load::{csv, json, mounts, text};
use lltop_output::wording::Wording;

use crate::cli::output::Format;
use crate::cli::view::ViewArgs;
use crate::failure::warn;

pub struct Printer {
    view: ViewArgs,
    query: Query,
    printed: u64,
    /// What stderr was last told, for formats that have no room for it.
    warned: Vec<String>,
}

impl Printer {
    pub fn new(view: &ViewArgs, query: Query) -> Self {
        Self {
            view: view.clone(),
            query,
            printed: 0,
            warned: Vec::new(),
        }
    }

    pub fn print(&mut self, frame: &Frame) -> io::Result<()> {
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
        if self.view.details && self.printed == 0 && !view.is_from_clients {
            warn("only clients know what --details shows; use --source clients");
        }
        if format == Format::Csv || (format == Format::Table && !header) {
            let serious = notices(frame, &self.query, &view)
                .into_iter()
                .filter(|notice| notice.severity != Severity::Info || self.printed == 0);
            let said = std::mem::replace(
                &mut self.warned,
                serious
                    .map(|notice| Wording::new(&frame.names).line(&notice))
                    .collect(),
            );
            self.warned
                .iter()
                .filter(|text| !said.contains(text))
                .for_each(warn);
        }
        self.printed += 1;
        Ok(())
    }
}
