//! The keys that lead from a row or a finding to its files and processes.

use std::sync::Arc;
use std::sync::mpsc::{Sender, channel};

use lltop_model::focus::Focus;
use lltop_model::frame::Frame;
use lltop_model::observation::Observation;
use lltop_output::trace::Line;
use lltop_output::wording::{self, ScreenKeys};

use crate::Reply;
use crate::page::Paragraph;
use crate::style::{CAUTION, FAINT, HEADING, PLAIN, STRONG};

/// A request for the files or processes behind some load.
pub struct TraceRequest {
    /// Files if true, and otherwise processes.
    pub wants_files: bool,
    /// The frame that has the load.
    pub frame: Arc<Frame>,
    /// Which load is meant.
    pub focus: Focus,
    /// Where the page goes.
    pub answer: TraceAnswer,
}

/// Takes the page to the screen, from any thread.
pub struct TraceAnswer {
    title: Paragraph,
    sender: Sender<Vec<Paragraph>>,
}

impl TraceAnswer {
    /// Shows `lines`, unless the user has left the page.
    pub fn show(self, lines: Vec<Line>) {
        let paragraph = |line| match line {
            Line::Summary(text) => Paragraph::new(text, PLAIN),
            Line::Titles(text) => Paragraph::new(text, HEADING),
            Line::Row(text) => Paragraph::new(text, STRONG).hanging("    "),
            Line::Detail(text) => Paragraph::new(text, PLAIN).with_prefix("    ", PLAIN),
            Line::Notice(text) => Paragraph::new(text, CAUTION),
        };
        let page = std::iter::once(self.title).chain(lines.into_iter().map(paragraph));
        let _ = self.sender.send(page.collect());
    }
}

/// Starts a request without blocking. It returns false if an earlier one is still running.
pub type StartTrace = Box<dyn Fn(TraceRequest) -> bool + Send>;

/// The state of the two keys.
#[derive(Default)]
pub(super) struct Tracing {
    /// Only a live run has it.
    pub start: Option<StartTrace>,
}

impl Tracing {
    /// `key` is `F` or `P`, and `subject` names the load.
    pub fn ask(&self, key: char, frame: &Arc<Frame>, focus: Focus, subject: &str) -> Reply {
        let Some(start) = &self.start else {
            return Reply::Say(
                "Files and processes: only a live view has them, and not with --all".into(),
            );
        };
        let (wants_files, (sender, receiver)) = (key == 'F', channel());
        let what = if wants_files {
            "Open files"
        } else {
            "Processes"
        };
        let title = Paragraph::new(format!("{what} of {subject}, as they are now"), HEADING);
        let answer = TraceAnswer {
            title: title.clone(),
            sender,
        };
        match start(TraceRequest {
            wants_files,
            frame: frame.clone(),
            focus,
            answer,
        }) {
            true => Reply::Await(vec![title, Paragraph::new("Reading...", FAINT)], receiver),
            false => {
                Reply::Say("The last request is still being read; try again in a moment".into())
            }
        }
    }

    /// The same for the load that causes a finding.
    pub fn ask_about_finding(&self, key: char, frame: &Arc<Frame>, finding: &Observation) -> Reply {
        match Focus::of_finding(finding) {
            Some(focus) => {
                let subject = format!("the finding \"{}\"", wording::title(finding.kind));
                self.ask(key, frame, focus, &subject)
            }
            None => Reply::Say("Only a finding that load causes has files and processes".into()),
        }
    }

    /// The keys that advice may name.
    pub fn keys(&self) -> ScreenKeys {
        ScreenKeys {
            can_trace: self.start.is_some(),
        }
    }
}
