//! A screen without a terminal, for tests.

use crossterm::event::{KeyCode, KeyEvent};
use jiff::tz::TimeZone;
use ratatui::buffer::Buffer;
use ratatui::layout::Rect;

use super::{Screen, Shell};
use crate::player::Player;
use crate::source::FrameSource;
use crate::style::TerminalStyle;

impl<F, S: Screen<F>> Shell<F, S> {
    /// Creates a shell that has no terminal, and shows times in UTC.
    pub fn detached(source: FrameSource<F>, screen: S, terminal_style: TerminalStyle) -> Self {
        Self::around(
            Player::new(source.timeline, source.start, TimeZone::UTC),
            screen,
            terminal_style,
        )
    }

    /// Presses each character as a key. `\t`, `\n` and `\x1b` are Tab, Enter and Esc.
    pub fn type_keys(&mut self, keys: &str) {
        for key in keys.chars() {
            self.press(KeyEvent::from(match key {
                '\t' => KeyCode::Tab,
                '\n' => KeyCode::Enter,
                '\x1b' => KeyCode::Esc,
                _ => KeyCode::Char(key),
            }));
        }
    }

    /// What a terminal of this size would show once all work is done.
    pub fn settled(&mut self, width: u16, height: u16) -> Buffer {
        self.player.catch_up();
        loop {
            let mut buffer = Buffer::empty(Rect::new(0, 0, width, height));
            self.draw(&mut buffer);
            if !self.work() {
                return buffer;
            }
            while self.work() {}
        }
    }

    /// [`Self::settled`], as lines of text.
    pub fn text(&mut self, width: u16, height: u16) -> String {
        let buffer = self.settled(width, height);
        let rows = buffer.content.chunks(usize::from(width).max(1));
        rows.map(|row| {
            String::from_iter(row.iter().map(|cell| cell.symbol()))
                .trim_end()
                .to_owned()
                + "\n"
        })
        .collect()
    }
}
