//! The screen of Lustre load. Every view and drill-down is another query on the frame in hand.

mod breakdown;
mod columns;
mod draw;
mod heat;
mod history;
mod listing;
mod place;
mod words;

use std::sync::Arc;

use crossterm::event::KeyCode::Char;
use lltop_model::frame::Frame;
use lltop_model::query::Key;
use lltop_model::query::{Query, Sort};
use lltop_model::target::Kind;
use ratatui::buffer::Buffer;
use ratatui::layout::Rect;

use self::breakdown::Breakdown;
use self::history::Graphs;
use self::listing::{Listing, RowId};
use self::place::Position;
use crate::keys::{Action, Binding};
use crate::page::Paragraph;
use crate::{Player, Reply, Screen};

#[derive(Debug, Clone, Default)]
pub struct Options {
    /// The first view. With a limit of 0 the table fills the screen and scrolls.
    pub query: Query,
    /// The file system's name, or nothing.
    pub title: String,
    pub no_header: bool,
}

#[rustfmt::skip]
const KEYS: &[Binding] = &[
    Binding { label: "s then 1-5", help: "Sort by write, read, rw, lock, req; 6 size, 7 latency", keys: &[(Char('s'), Action::Own('s'))] },
    Binding { label: "m o", help: "Only MDTs, only OSTs; again for both", keys: &[(Char('m'), Action::Own('m')), (Char('o'), Action::Own('o'))] },
    Binding { label: "d", help: "From clients: the row's mounts in detail, with histograms", keys: &[(Char('d'), Action::Own('d'))] },
    Binding { label: "f", help: "Read all findings and notices in full", keys: &[(Char('f'), Action::Own('f'))] },
];

const SORT_QUESTION: &str = "Sort by: [1]write [2]read [3]rw [4]lock [5]req [6]size [7]latency ? ";
const SORT_ANSWERS: [Sort; 7] = [
    Sort::Write,
    Sort::Read,
    Sort::Rw,
    Sort::Lock,
    Sort::Req,
    Sort::Size,
    Sort::Latency,
];
/// As the columns stand.
const SORT_COLUMNS: [Sort; 8] = [
    Sort::Name,
    Sort::Write,
    Sort::Rw,
    Sort::Read,
    Sort::Size,
    Sort::Latency,
    Sort::Lock,
    Sort::Req,
];

pub struct LoadScreen {
    /// Its query holds what all places share: the flags' filters, the order and the limits.
    options: Options,
    /// The kind of target that the flags asked for, which may be the only one collected.
    fixed_kind: Option<Kind>,
    place: Position,
    /// The places that `Esc` goes back to.
    trail: Vec<Position>,
    listing: Option<Listing>,
    graphs: Graphs,
    breakdown: Breakdown,
    /// The most lines that findings have taken, so that the table does not jump as they change.
    finding_rows: usize,
}

impl LoadScreen {
    pub fn new(options: Options) -> Self {
        Self {
            place: Position::first(&options.query.by),
            fixed_kind: options.query.kind,
            options,
            trail: Vec::new(),
            listing: None,
            graphs: Graphs::default(),
            breakdown: Breakdown::default(),
            finding_rows: 0,
        }
    }

    /// The rows of this place, made anew only if the frame or the query has changed. The caller
    /// puts it back.
    fn take_listing(&mut self, frame: &Arc<Frame>) -> Listing {
        if Key::Mount.is_known_on(frame.measured_on) {
            self.place.offer_mounts();
        }
        let query = self.place.query(&self.options.query, frame);
        let mut listing = match self.listing.take() {
            Some(listing) if listing.is_of(frame, &query) => listing,
            _ => Listing::new(frame.clone(), query),
        };
        listing.search(self.place.search(), self.options.query.limit);
        self.place
            .cursor()
            .follow(&listing.shown, |&at, id| id.is(&listing.view.rows[at]));
        listing
    }

    fn sort_by(&mut self, sort: Sort, reverse: bool) {
        (self.options.query.sort, self.options.query.reverse) = (sort, reverse);
        self.place.cursor().release();
    }

    fn only(&mut self, kind: Kind) -> Reply {
        if self.fixed_kind.is_some() {
            return Reply::Say("Start lltop without --ost and --mdt to switch between them".into());
        }
        let shown = &mut self.options.query.kind;
        *shown = Some(kind).filter(|&kind| *shown != Some(kind));
        Reply::Done
    }

    fn act_on_rows(&mut self, action: Action, listing: &Listing) -> Reply {
        match action {
            Action::Move(movement) => {
                self.place.cursor().go(movement, &listing.shown, |&at| {
                    RowId::of(&listing.view.rows[at])
                });
            }
            Action::Enter => {
                let Some(row) = listing.row(self.place.cursor().index()) else {
                    return Reply::Done;
                };
                match self.place.inside(listing, row) {
                    Some(inside) => self.trail.push(std::mem::replace(&mut self.place, inside)),
                    None => return Reply::Say("There is nothing further to split this by".into()),
                }
            }
            Action::Own('d') => {
                let row = listing.row(self.place.cursor().index());
                return match words::mounts(listing, row) {
                    page if page.is_empty() => {
                        Reply::Say("No mount is known here; only --source clients has them".into())
                    }
                    page => Reply::Read(page),
                };
            }
            _ => return Reply::Read(words::in_full(listing)),
        }
        Reply::Done
    }
}

impl Screen<Frame> for LoadScreen {
    fn keys(&self) -> &'static [Binding] {
        KEYS
    }

    fn hints(&self) -> Vec<(Action, &'static str)> {
        let back = !self.trail.is_empty() || !self.place.typed().is_empty();
        let has_mounts = self
            .listing
            .as_ref()
            .is_some_and(|it| Key::Mount.is_known_on(it.view.measured_on));
        let always = [
            (Action::View(1), "view"),
            (Action::Enter, "drill"),
            (Action::Own('s'), "sort"),
            (Action::Filter, "filter"),
            (Action::Own('f'), "findings"),
        ];
        back.then_some((Action::Back, "back"))
            .into_iter()
            .chain(always)
            .chain(has_mounts.then_some((Action::Own('d'), "details")))
            .collect()
    }

    fn glossary(&self) -> Vec<Paragraph> {
        words::glossary()
    }

    fn act(&mut self, action: Action, player: &Player<Frame>) -> Reply {
        let Query { sort, reverse, .. } = self.options.query;
        match action {
            Action::View(by) => self.place.switch_view(by),
            Action::Own('s') => return Reply::Choose(SORT_QUESTION),
            Action::Chosen(key) => match ('1'..).zip(SORT_ANSWERS).find(|(digit, _)| *digit == key)
            {
                Some((_, sort)) => self.sort_by(sort, false),
                None => return Reply::Say(format!("Invalid option '{key}'.")),
            },
            Action::SortColumn(by) => {
                let at = SORT_COLUMNS
                    .iter()
                    .position(|&other| other == sort)
                    .unwrap_or(0);
                self.sort_by(
                    SORT_COLUMNS[place::cycle(at, by, SORT_COLUMNS.len())],
                    false,
                );
            }
            Action::Invert => self.sort_by(sort, !reverse),
            Action::Own('m') => return self.only(Kind::Mdt),
            Action::Own('o') => return self.only(Kind::Ost),
            Action::Back if !self.place.typed().is_empty() => self.place.set_filter(""),
            Action::Back => {
                if let Some(outer) = self.trail.pop() {
                    self.place = outer;
                }
            }
            Action::Move(_) | Action::Enter | Action::Own('d' | 'f') => {
                if let Some(frame) = player.frame() {
                    let listing = self.take_listing(frame);
                    let reply = self.act_on_rows(action, &listing);
                    self.listing = Some(listing);
                    return reply;
                }
            }
            _ => {}
        }
        Reply::Done
    }

    fn filter(&self) -> &str {
        self.place.typed()
    }

    fn set_filter(&mut self, text: &str) -> Result<(), String> {
        self.place.set_filter(text);
        Ok(())
    }

    fn draw(&mut self, player: &Player<Frame>, area: Rect, buffer: &mut Buffer) {
        if let Some(frame) = player.frame() {
            let mut listing = self.take_listing(frame);
            self.draw_all(&mut listing, player, area, buffer);
            self.listing = Some(listing);
        }
    }

    fn work(&mut self, player: &mut Player<Frame>) -> bool {
        self.graphs.work(player)
    }

    fn follows_bytes(&self) -> bool {
        matches!(self.options.query.sort, Sort::Write | Sort::Read | Sort::Rw)
    }
}
