//! Reads a server's job statistics, into a ledger of their own.

use std::sync::Arc;
use std::time::Duration;

use lltop_transport::Session;
use tokio::time::Instant;

use super::Options;
use super::background::Read;
use super::plan::{self, Call};
use super::reader::Reader;
use super::report::{Report, Reporter};
use crate::ledger::Scope;

/// The kernel alone takes 12 to 17 s to print 500,000 jobs, in silence.
pub(super) const PATIENCE: Duration = Duration::from_secs(30);

pub(super) struct Jobs {
    pub reader: Reader,
    asked: Option<Instant>,
}

impl Jobs {
    pub fn new(name: &Arc<str>, options: &Options) -> Self {
        let mut reader = Reader::new(name, options);
        reader.least_patience = reader.least_patience.max(PATIENCE);
        Self {
            reader,
            asked: None,
        }
    }

    pub fn is_resting(&self) -> bool {
        let books = &self.reader.books;
        let rest = books.rest().saturating_sub(books.interval / 2);
        self.asked.is_some_and(|asked| asked.elapsed() < rest)
    }

    /// Call it just before a read, which will be compared with the exports read so far.
    pub fn follow(&mut self, clients: &mut Reader) {
        self.reader.books.follow(&mut clients.books);
        self.reader.ignores_input = clients.ignores_input;
        if clients.reducer.is_wanted() {
            self.reader.reducer.note_large_server();
        }
    }
}

impl Read for Jobs {
    fn session(&mut self) -> &mut Session {
        &mut self.reader.session
    }

    async fn run(&mut self, report: Reporter<'_>) -> bool {
        let (asked, reader) = (*self.asked.insert(Instant::now()), &mut self.reader);
        let (heard, trouble) = if reader.is_lasting {
            let command = Call::jobs().command();
            reader.read(Scope::Jobs, &command, None, report).await
        } else {
            reader.read_once(&[plan::JOBS], None, report).await
        };
        if let Some(trouble) = trouble {
            // Twice, so that the next try waits as it would for a read this costly.
            (0..2).for_each(|_| reader.books.jobs_cost.note(asked.elapsed()));
            report(Report::JobsFailed(trouble));
        }
        heard.has_timed_out
    }
}
