//! What all screens share: modes, prompts, time keys, the timeline strip and the key bar.

mod detached;
mod key_bar;

use std::sync::mpsc::{Receiver, TryRecvError};

use crossterm::event::{KeyCode, KeyEvent, KeyModifiers};
use ratatui::buffer::Buffer;
use ratatui::layout::Rect;

use crate::keys::{self, Action, Binding};
use crate::page::{Page, Paragraph};
use crate::player::Player;
use crate::strip::{Measure, Strip};
use crate::style::{self, ALARM, CAUTION, PLAIN, STRONG, TerminalStyle};

/// Draws one kind of frame and handles its keys. Its methods are called only while there is a
/// current frame.
pub trait Screen<F> {
    /// Its own key bindings, which take precedence over the common ones.
    fn keys(&self) -> &'static [Binding] {
        &[]
    }

    /// The actions that the key bar lists, with their labels, the most useful first.
    fn hints(&self) -> Vec<(Action, &'static str)>;

    /// What follows the keys in the help. Also called before the first frame.
    fn glossary(&self) -> Vec<Paragraph> {
        Vec::new()
    }

    /// Handles an action that the shell does not handle itself.
    fn act(&mut self, action: Action, player: &Player<F>) -> Reply;

    /// Handles `Enter` or one of its own keys on an item of a page that it opened. The page has
    /// closed.
    fn act_on_item(&mut self, _action: Action, _item: usize, _player: &Player<F>) -> Reply {
        Reply::Done
    }

    /// What the key bar lists on a page that has items.
    fn item_hints(&self) -> Vec<(Action, &'static str)> {
        Vec::new()
    }

    /// What was typed after `/`.
    fn filter(&self) -> &str;

    /// Sets the filter, at each keystroke. An error is shown next to the prompt.
    fn set_filter(&mut self, text: &str) -> Result<(), String>;

    /// Draws the player's current frame into `area`.
    fn draw(&mut self, player: &Player<F>, area: Rect, buffer: &mut Buffer);

    /// Does one short step of the work that the last draw left, such as one point of a graph. It is
    /// called between keys, until it returns `false` because nothing was left.
    fn work(&mut self, _player: &mut Player<F>) -> bool {
        false
    }

    /// Whether a step of its work takes long enough to delay a key.
    fn has_slow_work(&self, _player: &Player<F>) -> bool {
        false
    }

    /// Whether the timeline strip shows bytes instead of requests.
    fn follows_bytes(&self) -> bool {
        false
    }
}

/// What the shell should do after a screen has handled an action.
#[derive(Debug)]
pub enum Reply {
    /// Nothing more.
    Done,
    /// Show a remark in place of the key bar, until the next key.
    Say(String),
    /// Show a prompt. The next key comes back as [`Action::Chosen`].
    Choose(String),
    /// Open a page of text.
    Read(Vec<Paragraph>),
    /// Open a page of text, and replace it with the one that arrives.
    Await(Vec<Paragraph>, Receiver<Vec<Paragraph>>),
}

#[derive(Debug, PartialEq, Eq)]
pub(crate) enum Request {
    Quit,
    Repaint,
    Suspend,
}

#[derive(Debug)]
enum Mode {
    Browsing,
    Choosing(String),
    Filtering(String),
    Jumping(String),
    Reading(Page),
}

/// Wraps a [`Screen`] with the prompts, pages, time keys and key bar.
pub struct Shell<F, S> {
    pub(crate) player: Player<F>,
    pub(crate) progress: String,
    screen: S,
    terminal_style: TerminalStyle,
    mode: Mode,
    remark: Option<String>,
    strip: Strip,
    /// The text that will replace the open page.
    awaited: Option<Receiver<Vec<Paragraph>>>,
}

impl<F, S: Screen<F>> Shell<F, S> {
    pub(crate) fn around(player: Player<F>, screen: S, terminal_style: TerminalStyle) -> Self {
        let progress = if player.is_live() {
            "Connecting..."
        } else {
            "No frames yet"
        };
        Self {
            player,
            progress: progress.to_owned(),
            screen,
            terminal_style,
            mode: Mode::Browsing,
            remark: None,
            strip: Strip::default(),
            awaited: None,
        }
    }

    /// Whether the open page waits for its text.
    pub(crate) fn is_awaiting(&self) -> bool {
        self.awaited.is_some() && matches!(self.mode, Mode::Reading(_))
    }

    /// Shows the awaited text if it has arrived, and returns whether it had.
    pub(crate) fn take_awaited(&mut self) -> bool {
        let paragraphs = match self
            .awaited
            .as_ref()
            .filter(|_| self.is_awaiting())
            .map(Receiver::try_recv)
        {
            None | Some(Err(TryRecvError::Empty)) => return false,
            Some(Ok(paragraphs)) => paragraphs,
            Some(Err(TryRecvError::Disconnected)) => {
                vec![Paragraph::new("The read was interrupted", ALARM)]
            }
        };
        (self.mode, self.awaited) = (Mode::Reading(Page::new(paragraphs)), None);
        true
    }

    pub(crate) fn work(&mut self) -> bool {
        self.player.frame().is_some() && self.screen.work(&mut self.player)
    }

    pub(crate) fn has_slow_work(&self) -> bool {
        self.player.frame().is_some() && self.screen.has_slow_work(&self.player)
    }

    pub(crate) fn press(&mut self, key: KeyEvent) -> Option<Request> {
        self.remark = None;
        let action = keys::action(key, self.screen.keys());
        match action {
            Some(Action::Quit) if !matches!(key.code, KeyCode::Char('q')) => {
                return Some(Request::Quit);
            }
            Some(Action::Repaint) => return Some(Request::Repaint),
            Some(Action::Suspend) => return Some(Request::Suspend),
            _ => {}
        }
        match (std::mem::replace(&mut self.mode, Mode::Browsing), key.code) {
            (Mode::Browsing, _) if action == Some(Action::Quit) => return Some(Request::Quit),
            (Mode::Browsing, _) => self.act(action?),
            (Mode::Choosing(_), KeyCode::Char(choice)) if choice != 'q' => {
                self.act(Action::Chosen(choice))
            }
            (Mode::Choosing(_), _) | (Mode::Jumping(_), KeyCode::Esc) => {}
            (Mode::Reading(mut page), _) => match (action, page.selected()) {
                (Some(action @ (Action::Own(_) | Action::Enter)), Some(item)) => {
                    let reply = self.screen.act_on_item(action, item, &self.player);
                    self.follow(reply);
                }
                (
                    Some(
                        Action::Quit
                        | Action::Back
                        | Action::Enter
                        | Action::Help
                        | Action::Findings
                        | Action::Own(_),
                    ),
                    _,
                ) => {}
                (action, _) => {
                    match action {
                        Some(Action::Move(movement)) => page.scroll(movement),
                        Some(Action::Pause) => page.scroll(keys::Movement::Pages(1)),
                        _ => {}
                    }
                    self.mode = Mode::Reading(page);
                }
            },
            (Mode::Filtering(_), KeyCode::Esc) => self.remark = self.screen.set_filter("").err(),
            (Mode::Filtering(text), code) => {
                let text = edited(text, key);
                self.remark = self.screen.set_filter(&text).err();
                if let (KeyCode::Up | KeyCode::Down, Some(action)) = (code, action) {
                    self.act(action);
                }
                if code != KeyCode::Enter || self.remark.is_some() {
                    self.mode = Mode::Filtering(text);
                }
            }
            (Mode::Jumping(text), KeyCode::Enter) if text.trim().is_empty() => {}
            (Mode::Jumping(text), KeyCode::Enter) => match self.player.jump(&text) {
                Ok(remark) => self.remark = remark,
                Err(error) => (self.remark, self.mode) = (Some(error), Mode::Jumping(text)),
            },
            (Mode::Jumping(text), _) => self.mode = Mode::Jumping(edited(text, key)),
        }
        None
    }

    fn measure(&self) -> Measure {
        if self.screen.follows_bytes() {
            Measure::Bytes
        } else {
            Measure::Requests
        }
    }

    fn act(&mut self, action: Action) {
        self.awaited = None;
        match action {
            Action::Help => {
                self.mode = Mode::Reading(Page::help(self.screen.keys(), self.screen.glossary()))
            }
            Action::Pause => self.player.toggle_pause(),
            Action::Step(frames) => self.step(frames),
            Action::Leap(leaps) => {
                self.step(leaps * (self.player.positions().len() / 20).max(1) as isize)
            }
            Action::Oldest => self.player.pause_at(0),
            Action::Newest => self.player.follow(),
            Action::Peak => {
                if let Some(peak) = self.measure().peak(&self.player) {
                    self.player.pause_at(peak);
                }
            }
            Action::Speed(by) => self.player.change_speed(by),
            Action::Jump => self.mode = Mode::Jumping(String::new()),
            _ if self.player.frame().is_none() => {}
            Action::Filter => self.mode = Mode::Filtering(self.screen.filter().to_owned()),
            _ => {
                let reply = self.screen.act(action, &self.player);
                self.follow(reply);
            }
        }
    }

    fn follow(&mut self, reply: Reply) {
        match reply {
            Reply::Done => {}
            Reply::Say(remark) => self.remark = Some(remark),
            Reply::Choose(question) => self.mode = Mode::Choosing(question),
            Reply::Read(paragraphs) => self.mode = Mode::Reading(Page::new(paragraphs)),
            Reply::Await(paragraphs, receiver) => {
                (self.mode, self.awaited) = (Mode::Reading(Page::new(paragraphs)), Some(receiver));
            }
        }
    }

    fn step(&mut self, frames: isize) {
        if !self.player.step(frames) {
            let end = if frames < 0 { "oldest" } else { "newest" };
            self.remark = Some(format!("This is the {end} frame"));
        }
    }

    pub(crate) fn draw(&mut self, buffer: &mut Buffer) {
        self.take_awaited();
        let mut area = buffer.area;
        let bar = self.bar(area.width);
        let mut bar_area = style::take_bottom(&mut area, bar.len() as u16);
        if let Some(remark) = &self.remark
            && !matches!(self.mode, Mode::Browsing)
        {
            let lines = Paragraph::new(remark, CAUTION).first_lines(area.width, 3);
            let mut above = style::take_bottom(&mut area, lines.len() as u16);
            style::put_top(buffer, &mut above, lines);
        }
        if let Mode::Reading(page) = &mut self.mode {
            page.draw(area, buffer);
        } else {
            self.draw_frame(area, buffer);
        }
        style::put_top(buffer, &mut bar_area, bar);
        self.terminal_style.apply(buffer);
    }

    fn draw_frame(&mut self, mut area: Rect, buffer: &mut Buffer) {
        let shows_timeline = !self.player.shows_the_present();
        if shows_timeline && self.player.positions().len() > 1 && area.height >= 12 {
            let rows = if area.height >= 36 { 4 } else { 2 };
            let measure = self.measure();
            self.strip.draw(
                &self.player,
                measure,
                style::take_bottom(&mut area, rows),
                buffer,
            );
        }
        if self.player.frame().is_some() {
            return self.screen.draw(&self.player, area, buffer);
        }
        let paragraphs = match self.player.error() {
            Some(error) => vec![
                Paragraph::new(self.player.time_text(), STRONG),
                Paragraph::new(format!("This frame cannot be read: {error}"), ALARM),
            ],
            None => self
                .progress
                .lines()
                .map(|line| Paragraph::new(line, PLAIN))
                .collect(),
        };
        Page::new(paragraphs).draw(area, buffer);
    }
}

fn edited(mut text: String, key: KeyEvent) -> String {
    const MAX_BYTES: usize = 200;
    match (key.code, key.modifiers.contains(KeyModifiers::CONTROL)) {
        (KeyCode::Backspace, _) | (KeyCode::Char('h'), true) => drop(text.pop()),
        (KeyCode::Char('u'), true) => text.clear(),
        (KeyCode::Char(typed), false) if text.len() < MAX_BYTES => text.push(typed),
        _ => {}
    }
    text
}
