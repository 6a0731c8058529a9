//! Reads one server, a round at a time: its clients, then in the background its jobs and health.

use std::sync::Arc;
use std::time::Duration;

use lltop_transport::Session;
use tokio::time::{Instant, timeout_at};

use super::background::Background;
use super::clients::Clients;
use super::health::{self, Health};
use super::jobs::Jobs;
use super::report::{Report, Reporter};
use super::{JobUse, Options};
use crate::pace::{self, Outcome, Start};

/// How long a screen's first rates wait for the jobs.
const SCREEN_WAIT: Duration = Duration::from_secs(1);

pub(super) struct Sampler {
    clients: Clients,
    jobs: Background<Jobs>,
    health: Background<Health>,
    job_use: JobUse,
    start: Start,
    interval: Duration,
}

/// The counters' session, if another read may borrow it. The filter never gives up its shell.
fn shared(clients: &mut Clients) -> Option<&mut Session> {
    let reader = &mut clients.reader;
    (reader.is_lasting && reader.books.decoder.is_none()).then_some(&mut reader.session)
}

impl Sampler {
    pub fn new(name: &Arc<str>, options: &Options) -> Self {
        Self {
            clients: Clients::new(name, options),
            jobs: Background::new(Jobs::new(name, options)),
            health: Background::new(Health::new(name, options)),
            job_use: options.jobs,
            start: options.start,
            interval: options.interval,
        }
    }

    fn collect(&mut self, report: Reporter<'_>) {
        let session = &mut self.clients.reader.session;
        self.jobs.collect(session, report);
        self.health.collect(session, report);
    }

    async fn read_jobs(&mut self, round_began: Instant, report: Reporter<'_>) {
        if let Some(waited) = self.jobs.running_for() {
            return report(Report::JobsOverdue(waited));
        }
        // The first rates of a slow server must have its jobs too: the cause may be among them.
        let answers = self.clients.reader.books.answers;
        let is_starting = answers <= 2;
        let Some(jobs) = self
            .jobs
            .idle()
            .filter(|it| is_starting || !it.is_resting())
        else {
            return;
        };
        jobs.follow(&mut self.clients.reader);
        let may_give_rates = answers == 1 || jobs.reader.books.has_read_jobs;
        let is_plain = !jobs.reader.reducer.is_wanted();
        self.jobs
            .start(shared(&mut self.clients).filter(|_| is_plain));

        // A job read that ends before the frame is due belongs in that frame.
        let half = self.interval / 2;
        let deadline = match (is_starting, self.start, self.job_use) {
            (true, Start::Early, _) => Some(Instant::now() + half.min(SCREEN_WAIT)),
            (true, Start::Whole, JobUse::Rows) if may_give_rates => None,
            (true, Start::Whole, _) => Some(Instant::now() + half),
            (false, ..) => Some(round_began + half),
        };
        match deadline {
            Some(deadline) => drop(timeout_at(deadline, self.jobs.wait()).await),
            None => self.jobs.wait().await,
        }
        self.collect(report);
    }

    fn read_health(&mut self, report: Reporter<'_>) {
        if let Some(waited) = self.health.running_for().filter(|it| *it > health::SLOW) {
            self.clients.is_health_slow = true;
            let why = format!("no answer for {}s", waited.as_secs());
            return report(Report::HealthUnknown(Some(why)));
        }
        // There the counters bring it, and cannot do without it.
        if self.clients.old_rules.is_some() && !self.clients.reader.is_lasting {
            return;
        }
        if let Some(health) = self.health.idle().filter(|it| it.is_due()) {
            health.rest = self.clients.reader.books.rest();
            health.ignores_input = self.clients.reader.ignores_input;
            health.may_use_sudo = self.clients.old_rules.is_none();
            self.health.start(shared(&mut self.clients));
        }
    }
}

impl pace::Sampler for Sampler {
    type Report = Report;

    async fn sample(&mut self, report: Reporter<'_>) -> Outcome {
        let began = Instant::now();
        let session = &mut self.clients.reader.session;
        self.jobs.release(session, report);
        self.health.release(session, report);
        if let Some(is_slow) = self.health.idle().and_then(|it| it.was_slow.take()) {
            self.clients.is_health_slow = is_slow;
        }

        let job_books = self.jobs.idle().map(|jobs| &mut jobs.reader.books);
        let result = self.clients.read(job_books, report).await;
        self.collect(report);
        match result {
            Ok(true) => {}
            Ok(false) => return Outcome::Failed,
            Err(mut trouble) => {
                if self.clients.jobs_hung {
                    trouble.what += ", since a read of job_stats hung";
                }
                report(Report::Failed(trouble));
                return Outcome::Failed;
            }
        }
        if !self.clients.is_combined {
            if self.job_use != JobUse::None {
                self.read_jobs(began, report).await;
            }
            self.read_health(report);
        }
        let books = &self.clients.reader.books;
        match books.answers {
            1 => Outcome::Baseline,
            _ => Outcome::Rates { rest: books.rest() },
        }
    }

    async fn between_rounds(&mut self, report: Reporter<'_>) {
        loop {
            tokio::select! {
                () = self.jobs.wait() => {}
                () = self.health.wait() => {}
            }
            self.collect(report);
        }
    }
}
