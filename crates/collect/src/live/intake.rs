//! Takes a server's answer as it arrives, plain or reduced, and commits each section that is whole.

use std::time::Duration;

use lltop_model::target::Target;
use lltop_transport::sudo::Obstacle;
use lltop_transport::{Reply, Sink};

use super::details;
use super::plan;
use super::report::{Report, Reporter};
use super::restraint::{Cost, rest};
use super::trouble::Trouble;
use crate::ledger::{Contents, Ledger, Scope};
use crate::reduce::{self, Decoder};
use crate::refusal::Refusals;
use crate::stopwatch::Stopwatch;

/// What a sink needs, apart from the session that feeds it.
pub(super) struct Books {
    pub ledger: Ledger,
    /// Set while the filter runs.
    pub decoder: Option<Decoder>,
    pub interval: Duration,
    pub answers: u32,
    pub has_read_jobs: bool,
    was_server: bool,
    had_sentinel: bool,
    clients_cost: Cost,
    pub jobs_cost: Cost,
    pub refusals: Refusals,
    /// If sudo refuses the next read of clients, another call will be tried at once.
    pub has_fallback: bool,
}

pub(super) struct Intake<'a> {
    books: &'a mut Books,
    /// Those of the jobs, in case they follow the clients in one answer. Then the two swap.
    other_books: Option<&'a mut Books>,
    report: Reporter<'a>,
    is_lasting: bool,
    stopwatch: Stopwatch,
    heard: Heard,
}

#[derive(Default)]
pub(super) struct Heard {
    /// What the clients' section held, if it was of use.
    pub clients: Option<Result<Contents, ()>>,
    /// A section has ended, and has been reported on.
    pub has_section: bool,
    /// The targets that it names, even if it was of no use.
    pub named: Vec<Target>,
    pub plain_bytes: usize,
    pub details: details::Section,
    /// Set once the filter has ended.
    pub awk_status: Option<i32>,
    /// sudo refused the read of clients.
    pub is_refused: bool,
    /// Job statistics followed the clients.
    pub has_jobs: bool,
    pub has_timed_out: bool,
    /// The sum of the targets' `eviction_count`.
    pub evictions: u64,
}

impl Heard {
    pub fn refused() -> Self {
        Self {
            is_refused: true,
            ..Self::default()
        }
    }
}

impl Books {
    pub fn new(ledger: Ledger, interval: Duration) -> Self {
        Self {
            ledger,
            decoder: None,
            interval,
            answers: 0,
            has_read_jobs: false,
            was_server: false,
            had_sentinel: false,
            clients_cost: Cost::default(),
            jobs_cost: Cost::default(),
            refusals: Refusals::default(),
            has_fallback: false,
        }
    }

    /// The filter has ended, and with it the baselines of the records that were idle.
    pub fn lose_filter(&mut self) {
        if self.decoder.take().is_some() {
            self.ledger.lose_unlisted(Scope::Anything);
        }
    }

    /// Gives the jobs' books what the clients' books know.
    pub fn follow(&mut self, clients: &mut Self) {
        self.ledger.follow(&mut clients.ledger);
        (self.had_sentinel, self.clients_cost) = (clients.had_sentinel, clients.clients_cost);
    }

    /// The clients' books have a cost of jobs only where one command reads both.
    pub fn rest(&self) -> Duration {
        rest(
            self.clients_cost.usual() + self.jobs_cost.usual(),
            self.interval,
        )
    }
}

impl<'a> Intake<'a> {
    pub fn new(
        books: &'a mut Books,
        other_books: Option<&'a mut Books>,
        report: Reporter<'a>,
        is_lasting: bool,
    ) -> Self {
        Self {
            books,
            other_books,
            report,
            is_lasting,
            stopwatch: Stopwatch::start(),
            heard: Heard::default(),
        }
    }

    /// Drops whatever was not committed.
    pub fn finish(self) -> Heard {
        self.books.ledger.abandon();
        if let Some(clients) = self.other_books.filter(|_| self.heard.has_jobs) {
            clients.jobs_cost = self.books.jobs_cost;
        }
        self.heard
    }

    /// Refuses an answer that did not come whole.
    fn check(&mut self, reply: &Reply) -> Result<Contents, Trouble> {
        let contents = self.books.ledger.contents();
        self.heard.named.clone_from(&contents.named);
        if let Some(unusable) = self.books.ledger.unusable() {
            return Err(Trouble::from(unusable.clone()).considering(reply));
        }
        Trouble::of_reply(reply, self.is_lasting).map_or(Ok(()), Err)?;
        if self.books.had_sentinel && contents.has_params && contents.version.is_none() {
            return Err(Trouble::cut(reply));
        }
        Ok(contents)
    }

    fn take_clients(&mut self, reply: &Reply) -> Result<Contents, Trouble> {
        let mut contents = self.check(reply)?;
        Trouble::of_contents(&contents, reply, self.books.was_server).map_or(Ok(()), Err)?;
        let window = self.stopwatch.window();
        let books = &mut *self.books;
        // Only now, so that it cannot make a bad answer look good.
        books.ledger.feed(self.heard.details.text());
        let mut answer = books.ledger.commit(Scope::Clients, Some(window))?.clients;
        books.clients_cost.note(window.fetch());
        books.answers += 1;
        let evictions = answer.targets.iter().filter_map(|status| status.evictions);
        self.heard.evictions = evictions.fold(0, u64::saturating_add);
        (books.was_server, books.had_sentinel) = (true, contents.version.is_some());
        answer.fetch_s = Some(window.fetch().as_secs_f64());
        answer.rest_s = books.rest().as_secs_f64();
        let mut new_nids = books.ledger.take_new_nids();
        if let Some(decoder) = &mut books.decoder {
            decoder.accept();
            new_nids = decoder.take_nids();
            // An export is two records.
            contents.exports = decoder.total().unwrap_or(0) / 2;
        }
        (self.report)(Report::Clients(Box::new(answer), new_nids));
        Ok(contents)
    }

    fn take_jobs(&mut self, reply: &Reply) -> Result<(), Trouble> {
        self.check(reply)?;
        let window = self.stopwatch.window();
        let mut answer = self.books.ledger.commit(Scope::Jobs, Some(window))?.jobs;
        self.books.jobs_cost.note(window.fetch());
        self.books.has_read_jobs = true;
        self.books.decoder.iter_mut().for_each(Decoder::accept);
        answer.rest_s = self.books.rest().as_secs_f64();
        answer.age_s = window.fetch().as_secs_f64();
        (self.report)(Report::Jobs(answer));
        Ok(())
    }
}

impl Sink for Intake<'_> {
    fn lines(&mut self, lines: &[u8]) {
        self.books.ledger.note_arrival(crate::stopwatch::now_s());
        match &mut self.books.decoder {
            _ if self.heard.details.is_open => self.heard.details.push(lines),
            Some(decoder) => decoder.feed(lines, &mut self.books.ledger),
            None => {
                self.heard.plain_bytes += lines.len();
                self.books.ledger.feed(lines);
            }
        }
    }

    fn section_began(&mut self, name: &str) {
        self.stopwatch.note_beginning();
        self.heard.details.is_open = name == plan::DETAILS;
        let has_clients = self.heard.clients.is_some() || self.heard.is_refused;
        if name == plan::JOBS && has_clients && !std::mem::replace(&mut self.heard.has_jobs, true) {
            (self.report)(Report::JobsAsked);
            if let Some(other) = &mut self.other_books {
                other.follow(self.books);
                std::mem::swap(&mut self.books, other);
            }
        }
    }

    fn section_ended(&mut self, name: &str, reply: Reply) {
        if name == plan::DETAILS {
            return self.heard.details.end(reply);
        }
        if name == reduce::ENDED {
            self.heard.awk_status = Some(reply.status);
            return;
        }
        let decoder = self.books.decoder.as_ref();
        if decoder.is_some_and(|decoder| decoder.total().is_none()) {
            return;
        }
        self.heard.has_section = true;
        if name == plan::CLIENTS {
            let taken = self.take_clients(&reply);
            self.heard.is_refused = matches!(Obstacle::of(&reply), Some(Obstacle::SudoRefused(_)));
            if !(self.heard.is_refused && self.books.has_fallback) {
                self.books.refusals.note(&reply, taken.as_ref().err());
                self.heard.clients =
                    Some(taken.map_err(|trouble| (self.report)(Report::Failed(trouble))));
            }
        } else if (!self.heard.has_jobs
            || self.other_books.is_some() && matches!(self.heard.clients, Some(Ok(_))))
            && let Err(trouble) = self.take_jobs(&reply)
        {
            (self.report)(Report::JobsFailed(trouble));
        }
        self.books.ledger.abandon();
    }
}
