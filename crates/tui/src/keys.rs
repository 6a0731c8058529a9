//! The key table. Help and the key bar are made from it, so they cannot disagree with it.

use crossterm::event::KeyCode::{self, *};
use crossterm::event::{KeyEvent, KeyModifiers};

/// What a key does. The shell handles `Quit` to `Jump`, and passes the others to the screen.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Action {
    /// Closes the open page, or ends the program.
    Quit,
    /// Opens the help page.
    Help,
    /// Opens the filter prompt.
    Filter,
    /// Redraws the whole terminal.
    Repaint,
    /// Stops the process, as Ctrl-Z does in a shell.
    Suspend,
    /// Pauses or resumes the display. Collection continues.
    Pause,
    /// Moves by this many frames; negative is back in time.
    Step(isize),
    /// Moves by this many twentieths of the timeline.
    Leap(isize),
    /// Pauses at the oldest frame.
    Oldest,
    /// Goes to the newest frame, and follows new ones.
    Newest,
    /// Pauses at the busiest frame.
    Peak,
    /// Changes the replay speed by this many steps.
    Speed(isize),
    /// Opens the prompt for a time to go to.
    Jump,

    /// Moves the selection, or scrolls the open page.
    Move(Movement),
    /// Moves the sort column by this many columns; negative is left.
    SortColumn(isize),
    /// Asks for the number of a column to sort by.
    ChooseSort,
    /// Shows or hides the rows that have little or no activity.
    ToggleQuiet,
    /// Opens the page of findings and notices.
    Findings,
    /// Reverses the sort order.
    Invert,
    /// Drills down into the selected row.
    Enter,
    /// Clears the filter, or returns from a drill-down.
    Back,
    /// Moves by this many tabs; negative is left.
    View(isize),
    /// A key from the screen's own table.
    Own(char),
    /// The key that was pressed at a [`crate::Reply::Choose`] prompt, or a digit by itself.
    Chosen(char),
}

/// A movement of the selection or of a scrolled page.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Movement {
    /// By this many lines; negative is up.
    Lines(isize),
    /// By this many screens; negative is up.
    Pages(isize),
    /// To the first row.
    Top,
    /// To the last row.
    Bottom,
}

impl Movement {
    /// The row that it leads to from `from`, between 0 and `last`.
    pub(crate) fn apply(self, from: usize, page: usize, last: usize) -> usize {
        let to = match self {
            Self::Lines(lines) => from.saturating_add_signed(lines),
            Self::Pages(pages) => from.saturating_add_signed(pages * page.max(1) as isize),
            Self::Top => 0,
            Self::Bottom => last,
        };
        to.min(last)
    }
}

/// The position `by` steps from `at` among `len`, where the first follows the last.
pub(crate) fn cycle(at: usize, by: isize, len: usize) -> usize {
    (at as isize + by).rem_euclid(len.max(1) as isize) as usize
}

/// The digits that choose a sort column, in order.
const DIGITS: &str = "1234567890";

/// `Sort by: [1]write [2]read ? `.
pub(crate) fn sort_prompt(names: impl IntoIterator<Item = impl std::fmt::Display>) -> String {
    let choices = DIGITS
        .chars()
        .zip(names)
        .map(|(digit, name)| format!("[{digit}]{name} "));
    format!("Sort by: {}? ", String::from_iter(choices))
}

/// What `key` chooses at that prompt, or else the remark that it chooses nothing.
pub(crate) fn sort_choice<T: Copy>(key: char, choices: &[T]) -> Result<T, String> {
    let chosen = DIGITS.find(key).and_then(|at| choices.get(at));
    chosen
        .copied()
        .ok_or_else(|| format!("Invalid option '{key}'."))
}

/// A group of related keys, which is one line of the help.
#[derive(Debug)]
pub struct Binding {
    /// Each key and its action.
    pub keys: &'static [(KeyCode, Action)],
    /// The names of the keys, as the help shows them.
    pub label: &'static str,
    /// What the keys do.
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
pub(crate) const NAVIGATION: &[Binding] = &[
    bind("Tab Shift-Tab", "Next and previous view", &[(Tab, Action::View(1)), (BackTab, Action::View(-1))]),
    bind("Up Down j k", "Move the selection, also up to the findings", &[
        (Up, Action::Move(Movement::Lines(-1))), (Char('k'), Action::Move(Movement::Lines(-1))),
        (Down, Action::Move(Movement::Lines(1))), (Char('j'), Action::Move(Movement::Lines(1))),
    ]),
    bind("PgUp PgDn Home End", "Move it by a page, or to either end", &[
        (PageUp, Action::Move(Movement::Pages(-1))), (PageDown, Action::Move(Movement::Pages(1))),
        (Home, Action::Move(Movement::Top)), (End, Action::Move(Movement::Bottom)),
    ]),
    bind("Enter", "Drill down into the selected row or finding", &[(Enter, Action::Enter)]),
    bind("Esc", "Clear the filter, or go back", &[(Esc, Action::Back), (Backspace, Action::Back)]),
    bind("/", "Filter as you type", &[(Char('/'), Action::Filter)]),
    bind("< > Left Right", "Move the sort column", &[
        (Char('<'), Action::SortColumn(-1)), (Left, Action::SortColumn(-1)),
        (Char('>'), Action::SortColumn(1)), (Right, Action::SortColumn(1)),
    ]),
    bind("s then 1-9", "Sort by a column of the prompt; the digit alone works too", &[(Char('s'), Action::ChooseSort)]),
    bind("I r", "Reverse the order", &[(Char('I'), Action::Invert), (Char('r'), Action::Invert)]),
    bind("z", "Show or hide the quiet rows", &[(Char('z'), Action::ToggleQuiet)]),
    bind("f", "Read all findings and notices", &[(Char('f'), Action::Findings)]),
];

#[rustfmt::skip]
pub(crate) const TIME: &[Binding] = &[
    bind("Space Z", "Pause or resume; collection never stops", &[(Char(' '), Action::Pause), (Char('Z'), Action::Pause)]),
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

/// The keys that are pressed with Ctrl. They work in every mode.
#[rustfmt::skip]
pub(crate) const CONTROL: &[Binding] = &[
    bind("Ctrl-C", "Quit", &[(Char('c'), Action::Quit)]),
    bind("Ctrl-L Ctrl-Z", "Repaint; suspend", &[(Char('l'), Action::Repaint), (Char('z'), Action::Suspend)]),
];

pub(crate) fn action(key: KeyEvent, own: &[Binding]) -> Option<Action> {
    let tables: &[&[Binding]] = if key.modifiers.contains(KeyModifiers::CONTROL) {
        &[CONTROL]
    } else if let Char(digit @ '0'..='9') = key.code {
        return Some(Action::Chosen(digit));
    } else {
        &[own, NAVIGATION, TIME, PROGRAM]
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
    let mut keys = [own, NAVIGATION, TIME, PROGRAM]
        .into_iter()
        .flatten()
        .flat_map(|binding| binding.keys);
    keys.find(|(_, bound)| *bound == action)
        .map(|(code, _)| match code {
            Enter => "Enter".to_owned(),
            code => code.to_string(),
        })
}
