//! The screen of Lustre load. Every view and drill-down is a query on the current frame.

mod breakdown;
mod cache;
mod columns;
mod concern;
mod draw;
mod finding;
mod heat;
mod history;
mod listing;
mod overview;
mod place;
mod trace;
mod words;

use std::sync::{Arc, Weak};

use crossterm::event::KeyCode::Char;
use lltop_model::focus::Focus;
use lltop_model::frame::Frame;
use lltop_model::observation::Observation;
use lltop_model::query::{Key, Query, Sort};
use lltop_model::target::Kind;
use lltop_output::wording::Wording;
use ratatui::buffer::Buffer;
use ratatui::layout::Rect;

use self::breakdown::Breakdown;
use self::cache::ListingCache;
use self::finding::Opened;
use self::history::Graphs;
use self::listing::{Listing, RowId};
use self::overview::Trend;
use self::place::Level;
use self::trace::Tracing;
pub use self::trace::{StartTrace, TraceAnswer, TraceRequest};
use crate::keys::{self, Action, Binding};
use crate::page::Paragraph;
use crate::{Player, Reply, Screen};

/// The settings that the load screen starts with.
#[derive(Debug, Clone, Default)]
pub struct Options {
    /// The first view. With a limit of 0 the table fills the screen and scrolls.
    pub query: Query,
    /// The title in the status line. If it is empty, the targets give the file systems' names.
    pub title: String,
    /// Hide the status line, notices, findings, tabs, column titles and total.
    pub no_header: bool,
    /// Open on the overview.
    pub overview: bool,
}

#[rustfmt::skip]
const KEYS: &[Binding] = &[
    Binding { label: "v", help: "The overview, and back", keys: &[(Char('v'), Action::Own('v'))] },
    Binding { label: "m o", help: "Only MDTs, only OSTs; again for both", keys: &[(Char('m'), Action::Own('m')), (Char('o'), Action::Own('o'))] },
    Binding { label: "d", help: "From clients: the row's mounts in detail, with histograms", keys: &[(Char('d'), Action::Own('d'))] },
    Binding { label: "e", help: "Read all evidence of the selected or opened finding", keys: &[(Char('e'), Action::Own('e'))] },
    Binding { label: "F P", help: "Open files, processes of the selected row or finding", keys: &[(Char('F'), Action::Own('F')), (Char('P'), Action::Own('P'))] },
];

/// The threshold with which `z` hides rows if the flags set none.
const QUIET_THRESHOLD: u64 = 10;

const SORT_CHOICES: [Sort; 7] = [
    Sort::Write,
    Sort::Read,
    Sort::Rw,
    Sort::Lock,
    Sort::Req,
    Sort::Size,
    Sort::Latency,
];

/// The screen that shows load by client, job, target and other keys.
pub struct LoadScreen {
    /// Its query has what all drill-down levels share: the flags' filters, the order and the
    /// limits.
    options: Options,
    /// The kind of target that the flags selected, which may be the only kind collected.
    fixed_kind: Option<Kind>,
    level: Level,
    /// The outer drill-down levels, to which `Esc` returns.
    outer_levels: Vec<Level>,
    listings: ListingCache,
    /// The threshold that `z` switches to.
    other_threshold: u64,
    /// The frame whose findings are on the open page.
    findings_of: Option<Arc<Frame>>,
    /// The frame last drawn.
    drawn: Weak<Frame>,
    /// The width of the last draw, on which the columns depend.
    width: u16,
    trend: Trend,
    graphs: Graphs,
    breakdown: Breakdown,
    /// The most lines that findings have taken, so that the table does not jump as they change.
    finding_rows: usize,
    tracing: Tracing,
}

impl LoadScreen {
    /// Creates the screen, showing the view of `options.query`.
    pub fn new(options: Options) -> Self {
        let is_overview = options.overview;
        let mut screen = Self {
            level: Level::first(&options.query.by),
            fixed_kind: options.query.kind,
            other_threshold: if options.query.threshold == 0 {
                QUIET_THRESHOLD
            } else {
                0
            },
            options,
            outer_levels: Vec::new(),
            listings: ListingCache::default(),
            findings_of: None,
            drawn: Weak::new(),
            width: 0,
            trend: Trend::default(),
            graphs: Graphs::default(),
            breakdown: Breakdown::default(),
            finding_rows: 0,
            tracing: Tracing::default(),
        };
        if is_overview {
            screen.toggle_overview();
        }
        screen
    }

    /// Lets the keys `F` and `P` ask for files and processes.
    pub fn trace_with(&mut self, start: StartTrace) {
        self.tracing.start = Some(start);
    }

    /// Takes the rows of the current level, which are recomputed only if the frame or the query has
    /// changed. The caller puts them back.
    fn take_listing(&mut self, frame: &Arc<Frame>) -> Listing {
        if Key::Mount.is_known_on(frame.measured_on) {
            self.level.offer_mounts();
        }
        let query = self.level.query(&self.options.query, frame);
        let mut listing = self.listings.take(frame, query);
        listing.search(self.level.search(), self.options.query.limit);
        self.level
            .cursor()
            .follow(&listing.shown, |&at, id| id.is(&listing.view.rows[at]));
        listing
    }

    fn sort_by(&mut self, sort: Sort, reverse: bool) {
        (self.options.query.sort, self.options.query.reverse) = (sort, reverse);
        self.level.cursor().release();
    }

    fn only(&mut self, kind: Kind) -> Reply {
        if self.fixed_kind.is_some() {
            return Reply::Say("Start lltop without --ost and --mdt to switch between them".into());
        }
        let shown = &mut self.options.query.kind;
        *shown = Some(kind).filter(|&kind| *shown != Some(kind));
        Reply::Done
    }

    fn wording<'a>(&self, frame: &'a Frame) -> Wording<'a> {
        Wording::new(&frame.names).on_screen(self.tracing.keys())
    }

    fn enter(&mut self, level: Level) {
        self.outer_levels
            .push(std::mem::replace(&mut self.level, level));
    }

    fn leave(&mut self) {
        if let Some(outer) = self.outer_levels.pop()
            && let Some(opened) = std::mem::replace(&mut self.level, outer).opened
        {
            (self.options.query.sort, self.options.query.reverse) = opened.outer_order;
        }
    }

    fn toggle_overview(&mut self) {
        if self.level.is_overview() {
            self.leave();
        } else if self.outer_levels.iter().any(Level::is_overview) {
            while !self.level.is_overview() {
                self.leave();
            }
        } else {
            self.enter(Level::overview());
        }
    }

    /// `frame` is the one that has the finding.
    fn act_on_finding(
        &mut self,
        action: Action,
        finding: &Observation,
        frame: &Arc<Frame>,
        player: &Player<Frame>,
    ) -> Reply {
        if action == Action::Enter && self.level.opened.is_some() {
            self.leave();
        }
        let Query { sort, reverse, .. } = self.options.query;
        let opened = Opened::new(finding, frame, (sort, reverse));
        match action {
            Action::Enter => {
                let sort = opened.sort();
                self.enter(Level::of_finding(opened, frame));
                self.sort_by(sort, false);
                Reply::Done
            }
            Action::Own('e') => Reply::Read(self.evidence(&opened, player)),
            Action::Own(key @ ('F' | 'P')) => self.tracing.ask_about_finding(key, frame, finding),
            _ => Reply::Done,
        }
    }

    fn evidence(&self, opened: &Opened, player: &Player<Frame>) -> Vec<Paragraph> {
        opened.evidence(self.tracing.keys(), |time| player.short_time(time))
    }

    fn act_on_selection(
        &mut self,
        action: Action,
        listing: &Listing,
        player: &Player<Frame>,
    ) -> Reply {
        let frame = &listing.frame;
        let index = self.level.cursor().index();
        let finding = self
            .level
            .findings
            .index(frame)
            .map(|at| &frame.results.findings[at]);
        match (action, finding, &self.level.opened) {
            (Action::Move(movement), ..) => {
                if !self.level.findings.go(movement, frame, index == 0) {
                    let id = |&at: &usize| RowId::of(&listing.view.rows[at]);
                    self.level.cursor().go(movement, &listing.shown, id);
                }
                Reply::Done
            }
            (Action::SortColumn(by), ..) => {
                let sorts = columns::sorts(listing, self.width);
                let at = sorts
                    .iter()
                    .position(|&it| it == listing.view.sort)
                    .unwrap_or(0);
                self.sort_by(sorts[keys::cycle(at, by, sorts.len())], false);
                Reply::Done
            }
            (Action::Findings, ..) => {
                self.findings_of = Some(frame.clone());
                Reply::Read(words::in_full(listing, self.wording(frame)))
            }
            (Action::Own('d'), ..) => match words::mounts(listing, listing.row(index)) {
                page if page.is_empty() => {
                    Reply::Say("No mount is known here; only --source clients has them".into())
                }
                page => Reply::Read(page),
            },
            (_, Some(finding), _) => self.act_on_finding(action, finding, frame, player),
            (Action::Own('e'), _, Some(opened)) => Reply::Read(self.evidence(opened, player)),
            (Action::Own('e'), ..) => Reply::Say("Select a finding first; f lists them".into()),
            // Until a row is chosen, these keys mean the finding, as its advice says.
            (Action::Own(key @ ('F' | 'P')), _, Some(opened))
                if Focus::of_finding(&opened.finding).is_some() && !self.level.has_chosen_row() =>
            {
                self.tracing.ask_about_finding(key, frame, &opened.finding)
            }
            _ => self.act_on_row(action, listing),
        }
    }

    fn act_on_row(&mut self, action: Action, listing: &Listing) -> Reply {
        let Some(row) = listing.row(self.level.cursor().index()) else {
            return Reply::Say("No row is selected".into());
        };
        if let Action::Own(key) = action {
            let focus = Focus::of_query(listing.split(row, &[]));
            return self
                .tracing
                .ask(key, &listing.frame, focus, &listing.describe(row));
        }
        match self.level.inside(listing, row) {
            Some(inside) => self.enter(inside),
            None => return Reply::Say("There is nothing further to split this by".into()),
        }
        Reply::Done
    }

    fn trace_hints(&self) -> impl Iterator<Item = (Action, &'static str)> {
        let keys = [(Action::Own('F'), "files"), (Action::Own('P'), "ps")];
        self.tracing.start.iter().flat_map(move |_| keys)
    }
}

impl Screen<Frame> for LoadScreen {
    fn keys(&self) -> &'static [Binding] {
        KEYS
    }

    fn hints(&self) -> Vec<(Action, &'static str)> {
        let (level, frame) = (&self.level, self.drawn.upgrade());
        let is_overview = level.is_overview();
        let is_inside = !self.outer_levels.is_empty() && !is_overview;
        let is_on_finding = frame
            .as_ref()
            .is_some_and(|it| level.findings.index(it).is_some());
        let has_mounts = frame.is_some_and(|it| Key::Mount.is_known_on(it.measured_on));
        let hints = [
            (is_inside || !level.typed().is_empty()).then_some((Action::Back, "back")),
            level
                .opened
                .as_ref()
                .map(|_| (Action::Own('e'), "evidence")),
            (!is_overview).then_some((Action::View(1), "view")),
            (!is_inside).then_some((
                Action::Own('v'),
                if is_overview { "table" } else { "overview" },
            )),
            Some((Action::Enter, if is_on_finding { "open" } else { "drill" })),
            Some((Action::Findings, "findings")),
            Some((Action::ChooseSort, "sort")),
            Some((Action::Filter, "filter")),
            has_mounts.then_some((Action::Own('d'), "details")),
        ];
        hints
            .into_iter()
            .flatten()
            .chain(self.trace_hints())
            .collect()
    }

    fn glossary(&self) -> Vec<Paragraph> {
        words::glossary()
    }

    fn act(&mut self, action: Action, player: &Player<Frame>) -> Reply {
        let Query { sort, reverse, .. } = self.options.query;
        self.findings_of = None;
        match action {
            Action::Own('v') => self.toggle_overview(),
            Action::View(_) if self.level.is_overview() => self.leave(),
            Action::ToggleQuiet => {
                std::mem::swap(&mut self.options.query.threshold, &mut self.other_threshold);
            }
            Action::View(by) => self.level.switch_view(by),
            Action::ChooseSort => {
                return Reply::Choose(keys::sort_prompt(SORT_CHOICES.map(Sort::name)));
            }
            Action::Chosen(key) => match keys::sort_choice(key, &SORT_CHOICES) {
                Ok(sort) => self.sort_by(sort, false),
                Err(remark) => return Reply::Say(remark),
            },
            Action::Invert => self.sort_by(sort, !reverse),
            Action::Own('m') => return self.only(Kind::Mdt),
            Action::Own('o') => return self.only(Kind::Ost),
            Action::Back if !self.level.typed().is_empty() => self.level.set_filter(""),
            Action::Back => self.leave(),
            Action::Move(_)
            | Action::Enter
            | Action::SortColumn(_)
            | Action::Findings
            | Action::Own('d' | 'e' | 'F' | 'P') => {
                if let Some(frame) = player.frame() {
                    let listing = self.take_listing(frame);
                    let reply = self.act_on_selection(action, &listing, player);
                    self.listings.put_back(listing);
                    return reply;
                }
            }
            _ => {}
        }
        Reply::Done
    }

    fn act_on_item(&mut self, action: Action, item: usize, player: &Player<Frame>) -> Reply {
        let Some(frame) = self.findings_of.take() else {
            return Reply::Done;
        };
        let finding = frame.results.observations().nth(item);
        finding.map_or(Reply::Done, |it| {
            self.act_on_finding(action, it, &frame, player)
        })
    }

    fn item_hints(&self) -> Vec<(Action, &'static str)> {
        std::iter::once((Action::Enter, "open"))
            .chain(self.trace_hints())
            .collect()
    }

    fn filter(&self) -> &str {
        self.level.typed()
    }

    fn set_filter(&mut self, text: &str) -> Result<(), String> {
        self.level.set_filter(text);
        Ok(())
    }

    fn draw(&mut self, player: &Player<Frame>, area: Rect, buffer: &mut Buffer) {
        if let Some(frame) = player.frame() {
            let mut listing = self.take_listing(frame);
            let is_new =
                !std::mem::replace(&mut self.drawn, Arc::downgrade(frame)).ptr_eq(&self.drawn);
            // No key waits for a frame that arrives by itself, and its panels must not flicker.
            let is_quick = (is_new && player.shows_the_present()) || !cache::is_large(frame);
            self.width = area.width;
            self.breakdown.cancel();
            listing.want_targets_of(0..0);
            // The overview shows the past, which a live view of a large site cannot keep.
            if is_new && (player.is_live() || self.level.is_overview()) {
                self.trend
                    .add(player.position(), player.mark(player.position()), frame);
            }
            if self.level.is_overview() {
                self.draw_overview(&mut listing, player, is_quick, area, buffer);
            } else {
                self.draw_all(&mut listing, player, is_quick, area, buffer);
            }
            self.listings.put_back(listing);
        }
    }

    fn work(&mut self, player: &mut Player<Frame>) -> bool {
        self.listings.trim();
        self.listings.newest().is_some_and(Listing::split_by_target)
            || self
                .drawn
                .upgrade()
                .is_some_and(|frame| self.breakdown.work(&frame))
            || match self.level.is_overview() {
                true => self.trend.work(player),
                false => self.graphs.work(player),
            }
    }

    fn has_slow_work(&self, player: &Player<Frame>) -> bool {
        player.frame().is_some_and(|frame| cache::is_large(frame))
    }

    fn follows_bytes(&self) -> bool {
        matches!(self.options.query.sort, Sort::Write | Sort::Read | Sort::Rw)
    }
}
