//! Reads one server, a round at a time: its clients, then its jobs if they are due.

use std::sync::Arc;
use std::time::Duration;

use lltop_model::assemble::{Answer, JobAnswer};
use lltop_model::target::Target;
use lltop_transport::{Reply, Script, Session, Sink};
use tokio::time::Instant;

use super::Options;
use super::plan::{self, Call};
use super::restraint::{Cost, rest};
use super::trouble::Trouble;
use crate::ledger::{Contents, Ledger, Scope, Window};
use crate::pace::{self, Outcome};

/// The kernel alone takes 12 to 17 s to print 500,000 jobs, in silence.
const JOB_PATIENCE: Duration = Duration::from_secs(30);
const LONGEST_PATIENCE: Duration = Duration::from_secs(120);
const UUID_PERIOD: Duration = Duration::from_secs(600);
/// From here on, `lctl` of Lustre 2.17 spends more on comparing names than on reading.
const MANY_EXPORTS: u64 = 10_000;

pub(super) enum Report {
    /// With the NIDs that are new to this server.
    Clients(Box<Answer>, Vec<Arc<str>>),
    Jobs(JobAnswer),
    Failed(Trouble),
    JobsFailed(Trouble),
}

pub(super) struct Sampler {
    session: Session,
    is_lasting: bool,
    patience: Duration,
    /// Time-outs in a row. Each doubles the patience, so that a slow server gets through.
    timeouts: u32,
    /// Set once the server's size is known.
    survey: Option<Survey>,
    uuids_read: Option<Instant>,
    jobs_asked: Option<Instant>,
    reads_jobs: bool,
    books: Books,
}

struct Survey {
    targets: Vec<Target>,
    is_quadratic: bool,
    exports: u64,
}

/// What a sink needs, apart from the session that feeds it.
struct Books {
    ledger: Ledger,
    origin: Instant,
    interval: Duration,
    answers: u32,
    nids_told: usize,
    was_server: bool,
    had_sentinel: bool,
    clients_cost: Cost,
    jobs_cost: Cost,
}

struct Intake<'a> {
    books: &'a mut Books,
    report: &'a (dyn Fn(Report) + Sync),
    is_lasting: bool,
    asked: Instant,
    /// What the clients' section held, if it was of use.
    clients: Option<Result<Contents, ()>>,
}

impl Sampler {
    pub fn new(name: Arc<str>, session: Session, options: &Options) -> Self {
        Self {
            session,
            is_lasting: options.connector.options().persist,
            patience: options.timeout.unwrap_or(
                options
                    .interval
                    .clamp(Duration::from_secs(7), LONGEST_PATIENCE),
            ),
            timeouts: 0,
            survey: None,
            uuids_read: None,
            jobs_asked: None,
            reads_jobs: options.reads_jobs,
            books: Books {
                ledger: Ledger::new(name, options.selection.clone()),
                origin: Instant::now(),
                interval: options.interval,
                answers: 0,
                nids_told: 0,
                was_server: false,
                had_sentinel: false,
                clients_cost: Cost::default(),
                jobs_cost: Cost::default(),
            },
        }
    }

    fn patience(&self) -> Duration {
        (self.patience * (1 << self.timeouts.saturating_sub(1).min(4)))
            .min(LONGEST_PATIENCE.max(self.patience))
    }

    /// Runs a script of sections. Each is committed as it ends, whatever becomes of the rest.
    async fn ask(
        &mut self,
        script: &Script,
        patience: Duration,
        report: &(dyn Fn(Report) + Sync),
    ) -> (Option<Result<Contents, ()>>, Option<Trouble>) {
        let mut intake = Intake {
            books: &mut self.books,
            report,
            is_lasting: self.is_lasting,
            asked: Instant::now(),
            clients: None,
        };
        let result = self.session.ask(script, patience, &mut intake).await;
        let clients = intake.clients;
        self.books.ledger.abandon();
        self.timeouts = match &result {
            Err(fault) if fault.is_timeout() => self.timeouts + 1,
            _ => self.timeouts.saturating_sub(u32::from(clients.is_some())),
        };
        (clients, result.err().map(Trouble::from))
    }

    async fn take_survey(&mut self) -> Result<Survey, Trouble> {
        let patience = self.patience();
        let ledger = &mut self.books.ledger;
        let result = self
            .session
            .ask(
                &Script::new(Call::status().command()),
                patience,
                &mut |lines: &[u8]| ledger.feed(lines),
            )
            .await;
        let contents = ledger.contents();
        ledger.abandon();
        self.timeouts += u32::from(result.as_ref().is_err_and(|fault| fault.is_timeout()));
        Trouble::of_reply(&result?, true).map_or(Ok(Survey::of(contents)), Err)
    }

    async fn read_clients(&mut self, report: &(dyn Fn(Report) + Sync)) -> Result<bool, Trouble> {
        let survey = match self.survey.take() {
            Some(survey) => survey,
            None => self.take_survey().await?,
        };
        let with_uuids = self
            .uuids_read
            .is_none_or(|read| read.elapsed() > UUID_PERIOD);
        let is_large = survey.exports > MANY_EXPORTS || self.timeouts > 0;
        let calls = if survey.is_quadratic && is_large && survey.targets.len() > 1 {
            Call::target_by_target(&survey.targets, with_uuids)
        } else {
            vec![Call::clients(with_uuids)]
        };
        let script = Script::new("").section(plan::CLIENTS, plan::script(&calls));
        match self.ask(&script, self.patience(), report).await {
            (Some(Ok(contents)), _) => {
                self.survey = Some(Survey::of(contents));
                self.uuids_read = Some(Instant::now())
                    .filter(|_| with_uuids)
                    .or(self.uuids_read);
                Ok(true)
            }
            (None, Some(trouble)) => Err(trouble),
            _ => Ok(false),
        }
    }

    async fn read_jobs(&mut self, report: &(dyn Fn(Report) + Sync)) {
        let due = self
            .books
            .jobs_rest()
            .saturating_sub(self.books.interval / 2);
        // The first rates of a slow server must have its jobs too: the cause may be among them.
        let may_rest = self.books.answers > 2;
        let is_resting = may_rest && self.jobs_asked.is_some_and(|asked| asked.elapsed() < due);
        if !self.reads_jobs || is_resting {
            return;
        }
        let asked = *self.jobs_asked.insert(Instant::now());
        let script = Script::new("").section(plan::JOBS, Call::jobs().command());
        if let (_, Some(trouble)) = self
            .ask(&script, self.patience().max(JOB_PATIENCE), report)
            .await
        {
            // Twice, so that the next try waits as it would for a read this costly.
            (0..2).for_each(|_| self.books.jobs_cost.note(asked.elapsed()));
            report(Report::JobsFailed(trouble));
        }
    }

    /// `Ok(false)`: the trouble has been reported already.
    async fn round(&mut self, report: &(dyn Fn(Report) + Sync)) -> Result<bool, Trouble> {
        if self.is_lasting {
            let has_answered = self.read_clients(report).await?;
            if has_answered {
                self.read_jobs(report).await;
            }
            return Ok(has_answered);
        }
        match self
            .ask(&plan::fixed_script(), self.patience(), report)
            .await
        {
            (Some(clients), trouble) => {
                // One command reads both, so it needs the patience of the slower.
                if trouble.is_some() && self.timeouts > 0 {
                    self.patience = self.patience.max(JOB_PATIENCE);
                }
                trouble
                    .into_iter()
                    .for_each(|trouble| report(Report::JobsFailed(trouble)));
                Ok(clients.is_ok())
            }
            (None, trouble) => Err(trouble.unwrap_or_else(|| {
                Trouble::new(
                    "it ran another command",
                    "give its key the forced command that --dry-run --no-persist prints",
                )
            })),
        }
    }
}

impl pace::Sampler for Sampler {
    type Report = Report;

    async fn sample(&mut self, report: &(dyn Fn(Report) + Sync)) -> Outcome {
        match self.round(report).await {
            Ok(true) if self.books.answers == 1 => Outcome::Baseline,
            Ok(true) => Outcome::Rates {
                rest: self.books.clients_rest(self.is_lasting),
            },
            Ok(false) => Outcome::Failed,
            Err(trouble) => {
                report(Report::Failed(trouble));
                Outcome::Failed
            }
        }
    }
}

impl Survey {
    fn of(contents: Contents) -> Self {
        let numbers = contents
            .version
            .iter()
            .flat_map(|version| version.split(|c: char| !c.is_ascii_digit()));
        let version: Vec<u32> = numbers.filter_map(|number| number.parse().ok()).collect();
        Self {
            targets: contents.named,
            is_quadratic: version >= vec![2, 16, 50],
            exports: contents.exports,
        }
    }
}

impl Books {
    /// Without a lasting shell, one command reads both and they rest together.
    fn clients_rest(&self, is_lasting: bool) -> Duration {
        if is_lasting {
            rest(self.clients_cost.usual(), self.interval)
        } else {
            self.jobs_rest()
        }
    }

    fn jobs_rest(&self) -> Duration {
        rest(
            self.clients_cost.usual() + self.jobs_cost.usual(),
            self.interval,
        )
    }
}

impl Intake<'_> {
    fn window(&self) -> Window {
        let seconds = |moment: Instant| (moment - self.books.origin).as_secs_f64();
        Window {
            asked_s: seconds(self.asked),
            ended_s: seconds(Instant::now()),
        }
    }

    /// Refuses an answer that did not come whole.
    fn check(&mut self, reply: &Reply) -> Result<Contents, Trouble> {
        let contents = self.books.ledger.contents();
        if let Some(unusable) = self.books.ledger.unusable() {
            return Err(unusable.clone().into());
        }
        Trouble::of_reply(reply, self.is_lasting).map_or(Ok(()), Err)?;
        if self.books.had_sentinel && contents.has_params && contents.version.is_none() {
            return Err(Trouble::cut(reply));
        }
        Ok(contents)
    }

    fn take_clients(&mut self, reply: &Reply) -> Result<Contents, Trouble> {
        let contents = self.check(reply)?;
        Trouble::of_contents(&contents, reply, self.books.was_server).map_or(Ok(()), Err)?;
        let window = self.window();
        let books = &mut *self.books;
        let mut answer = books.ledger.commit(Scope::Clients, Some(window))?.clients;
        books.clients_cost.note(self.asked.elapsed());
        books.answers += 1;
        (books.was_server, books.had_sentinel) = (true, contents.version.is_some());
        answer.fetch_s = Some(window.ended_s - window.asked_s);
        answer.rest_s = books.clients_rest(self.is_lasting).as_secs_f64();
        let new_nids: Vec<_> = books
            .ledger
            .nids()
            .iter()
            .skip(books.nids_told)
            .cloned()
            .collect();
        books.nids_told += new_nids.len();
        (self.report)(Report::Clients(Box::new(answer), new_nids));
        Ok(contents)
    }

    fn take_jobs(&mut self, reply: &Reply) -> Result<(), Trouble> {
        self.check(reply)?;
        let mut answer = self
            .books
            .ledger
            .commit(Scope::Jobs, Some(self.window()))?
            .jobs;
        self.books.jobs_cost.note(self.asked.elapsed());
        answer.rest_s = self.books.jobs_rest().as_secs_f64();
        (self.report)(Report::Jobs(answer));
        Ok(())
    }
}

impl Sink for Intake<'_> {
    fn lines(&mut self, lines: &[u8]) {
        self.books.ledger.feed(lines);
    }

    /// The time starts here, so that connecting is not taken for the cost of a read.
    fn section_began(&mut self, _name: &str) {
        self.asked = Instant::now();
    }

    fn section_ended(&mut self, name: &str, reply: Reply) {
        if name == plan::CLIENTS {
            self.clients = Some(
                self.take_clients(&reply)
                    .map_err(|trouble| (self.report)(Report::Failed(trouble))),
            );
        } else if !matches!(self.clients, Some(Err(())))
            && let Err(trouble) = self.take_jobs(&reply)
        {
            (self.report)(Report::JobsFailed(trouble));
        }
        self.books.ledger.abandon();
    }
}
