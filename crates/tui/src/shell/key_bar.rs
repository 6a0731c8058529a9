//! The bottom line: a prompt, a remark, or the keys that are most useful now.

use ratatui::text::{Line, Span};

use super::{Mode, Screen, Shell};
use crate::keys::{self, Action};
use crate::page::Paragraph;
use crate::style::{CAUTION, FAINT, HEADING, PLAIN, SELECTED, span};

impl<F, S: Screen<F>> Shell<F, S> {
    /// Only a long prompt takes more than one line.
    pub(super) fn bar(&self, width: u16) -> Vec<Line<'static>> {
        let prompt = |question, text: &str, hint| {
            Line::from(vec![
                span(question, HEADING),
                span(text, PLAIN),
                span(" ", SELECTED),
                span(hint, FAINT),
            ])
        };
        let line = match (&self.mode, &self.remark) {
            (Mode::Choosing(question), _) => {
                return Paragraph::new(question, HEADING).first_lines(width, 3);
            }
            (Mode::Filtering(text), _) => prompt("/", text, "  Enter keeps it, Esc clears it"),
            (Mode::Jumping(text), _) => prompt("Jump to: ", text, "  03:00, yesterday 14:00, -10m"),
            (Mode::Reading(page), _) => {
                let more = page.has_more().then_some((Action::Pause, "more"));
                let own = self
                    .screen
                    .item_hints()
                    .into_iter()
                    .filter(|_| page.selected().is_some());
                self.hints(
                    more.into_iter().chain(own).collect(),
                    &[(Action::Quit, "close")],
                    width,
                )
            }
            (Mode::Browsing, Some(remark)) => span(remark, CAUTION).into(),
            (Mode::Browsing, None) => {
                let player = &self.player;
                let pause = match (player.is_paused(), player.is_live()) {
                    (false, _) => "pause",
                    (true, true) => "resume",
                    (true, false) => "play",
                };
                let mut hints = if player.frame().is_some() {
                    self.screen.hints()
                } else {
                    Vec::new()
                };
                let time = [
                    (Action::Pause, pause),
                    (Action::Step(1), "next"),
                    (Action::Step(-1), "prev"),
                    (Action::Jump, "jump"),
                ];
                if player.shows_the_present() {
                    hints.extend(player.frame().map(|_| time[0]));
                } else if player.positions().len() > 1 || player.is_live() {
                    hints.splice(..0, time);
                    hints.push((Action::Peak, "peak"));
                    hints.extend((!player.is_live()).then_some((Action::Speed(1), "faster")));
                }
                self.hints(
                    hints,
                    &[(Action::Help, "help"), (Action::Quit, "quit")],
                    width,
                )
            }
        };
        vec![line]
    }

    /// As many of `hints` as fit, followed by all of `always`.
    fn hints(
        &self,
        hints: Vec<(Action, &'static str)>,
        always: &[(Action, &'static str)],
        width: u16,
    ) -> Line<'static> {
        let spans = |&(action, word): &(Action, &str)| {
            let key = keys::label(action, self.screen.keys()).unwrap_or_default();
            [span(key, HEADING), span(format!(" {word}  "), PLAIN)]
        };
        let last = Vec::from_iter(always.iter().flat_map(spans));
        let mut used: usize = last.iter().map(Span::width).sum();
        let fitting = hints.iter().map(spans).take_while(|pair| {
            used += pair.iter().map(Span::width).sum::<usize>();
            used <= usize::from(width) + 2
        });
        let mut line = Line::from_iter(fitting.flatten().chain(last));
        if let Some(end) = line.spans.last_mut() {
            end.content = end.content.trim_end().to_owned().into();
        }
        line
    }
}
