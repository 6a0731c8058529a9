//! The key table. Help and the key bar are made from it, so they cannot disagree with it.

use crossterm::event::KeyCode::{self, *};
use crossterm::event::{KeyEvent, KeyModifiers};

/// What a key means. The shell acts on the first group; the rest go to the screen.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Action {
    Quit,
    Help,
    Filter,
    Repaint,
    Suspend,
    Pause,
    Step(isize),
    /// By a twentieth of all frames.
    Leap(isize),
    Oldest,
    Newest,
    Peak,
    Speed(isize),
    Jump,

    Move(Movement),
    SortColumn(isize),
    Invert,
    Enter,
    Back,
    View(isize),
    /// A key from the screen's own table.
    Own(char),
    /// The answer to a [`crate::Reply::Choose`].
    Chosen(char),
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Movement {
    Lines(isize),
    Pages(isize),
    Top,
    Bottom,
}

impl Movement {
    /// Where it leads from `from`, between 0 and `last`.
    pub fn apply(self, from: usize, page: usize, last: usize) -> usize {
        let to = match self {
            Self::Lines(lines) => from.saturating_add_signed(lines),
            Self::Pages(pages) => from.saturating_add_signed(pages * page.max(1) as isize),
            Self::Top => 0,
            Self::Bottom => last,
        };
        to.min(last)
    }
}

/// One line of help.
#[derive(Debug)]
pub struct Binding {
    pub keys: &'static [(KeyCode, Action)],
    pub label: &'static str,
    pub help: &'static str,
}

const fn bind(
    label: &'static str,
    help: &'static str,
    keys: &'static [(KeyCode, Action)],
) -> Binding {
    Binding { keys, label, help }
}

#[rustfmt::skip]
pub(crate) const LOOKING: &[Binding] = &[
    bind("Tab Shift-Tab", "Next and previous view", &[(Tab, Action::View(1)), (BackTab, Action::View(-1))]),
    bind("Up Down j k", "Move the selection", &[
        (Up, Action::Move(Movement::Lines(-1))), (Char('k'), Action::Move(Movement::Lines(-1))),
        (Down, Action::Move(Movement::Lines(1))), (Char('j'), Action::Move(Movement::Lines(1))),
    ]),
    bind("PgUp PgDn Home End", "Move it by a page, or to either end", &[
        (PageUp, Action::Move(Movement::Pages(-1))), (PageDown, Action::Move(Movement::Pages(1))),
        (Home, Action::Move(Movement::Top)), (End, Action::Move(Movement::Bottom)),
    ]),
    bind("Enter", "Drill down into the selected row", &[(Enter, Action::Enter)]),
    bind("Esc", "Clear the filter, or go back", &[(Esc, Action::Back), (Backspace, Action::Back)]),
    bind("/", "Filter as you type", &[(Char('/'), Action::Filter)]),
    bind("< > Left Right", "Move the sort column", &[
        (Char('<'), Action::SortColumn(-1)), (Left, Action::SortColumn(-1)),
        (Char('>'), Action::SortColumn(1)), (Right, Action::SortColumn(1)),
    ]),
    bind("I", "Invert the order", &[(Char('I'), Action::Invert)]),
];

#[rustfmt::skip]
pub(crate) const TIME: &[Binding] = &[
    bind("Space Z", "Pause or go on; collection never stops", &[(Char(' '), Action::Pause), (Char('Z'), Action::Pause)]),
    bind("t T", "Step forward and back by one frame", &[(Char('t'), Action::Step(1)), (Char('T'), Action::Step(-1))]),
    bind("] [", "Leap forward and back by a twentieth", &[(Char(']'), Action::Leap(1)), (Char('['), Action::Leap(-1))]),
    bind("g G", "Go to the oldest frame; follow the newest", &[(Char('g'), Action::Oldest), (Char('G'), Action::Newest)]),
    bind("p", "Go to the peak of the timeline", &[(Char('p'), Action::Peak)]),
    bind("J", "Jump to a time: 03:00, yesterday 14:00, -10m", &[(Char('J'), Action::Jump)]),
    bind("+ -", "Play a recording faster and slower", &[
        (Char('+'), Action::Speed(1)), (Char('='), Action::Speed(1)), (Char('-'), Action::Speed(-1)),
    ]),
];

#[rustfmt::skip]
pub(crate) const PROGRAM: &[Binding] = &[
    bind("? h F1", "This help", &[(Char('?'), Action::Help), (Char('h'), Action::Help), (F(1), Action::Help)]),
    bind("q F10", "Close this page, or quit", &[(Char('q'), Action::Quit), (F(10), Action::Quit)]),
];

/// With Ctrl held. These work in every mode.
#[rustfmt::skip]
pub(crate) const CONTROL: &[Binding] = &[
    bind("Ctrl-C", "Quit", &[(Char('c'), Action::Quit)]),
    bind("Ctrl-L Ctrl-Z", "Repaint; suspend", &[(Char('l'), Action::Repaint), (Char('z'), Action::Suspend)]),
];

pub(crate) fn action(key: KeyEvent, own: &[Binding]) -> Option<Action> {
    let tables: &[&[Binding]] = if key.modifiers.contains(KeyModifiers::CONTROL) {
        &[CONTROL]
    } else {
        &[own, LOOKING, TIME, PROGRAM]
    };
    let mut keys = tables
        .iter()
        .copied()
        .flatten()
        .flat_map(|binding| binding.keys);
    keys.find(|(code, _)| *code == key.code)
        .map(|&(_, action)| action)
}

/// The first name that the table gives to the key of an action.
pub(crate) fn label(action: Action, own: &[Binding]) -> Option<String> {
    let mut keys = [own, LOOKING, TIME, PROGRAM]
        .into_iter()
        .flatten()
        .flat_map(|binding| binding.keys);
    keys.find(|(_, bound)| *bound == action)
        .map(|(code, _)| match code {
            Enter => "Enter".to_owned(),
            code => code.to_string(),
        })
}
