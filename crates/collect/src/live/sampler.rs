//! Reads one server, a round at a time: its clients, then its jobs if they are due.

use std::sync::Arc;
use std::time::Duration;

use lltop_model::assemble::{Answer, JobAnswer};
use lltop_model::target::Target;
use lltop_transport::{Fault, Reply, Script, Session};
use tokio::time::Instant;

use super::Options;
use super::details::Details;
use super::intake::{Books, Heard, Intake};
use super::plan::{self, Call};
use super::reducer::{Reducer, Start};
use super::trouble::Trouble;
use crate::ledger::{Contents, Ledger, Scope};
use crate::pace::{self, Outcome};
use crate::reduce::{self, Decoder};

/// The kernel alone takes 12 to 17 s to print 500,000 jobs, in silence.
const JOB_PATIENCE: Duration = Duration::from_secs(30);
const LONGEST_PATIENCE: Duration = Duration::from_secs(120);
const UUID_PERIOD: Duration = Duration::from_secs(600);
/// From here on, `lctl` of Lustre 2.17 spends more on comparing names than on reading.
const MANY_EXPORTS: u64 = 10_000;

pub(super) enum Report {
    /// With the NIDs that are new to this server.
    Clients(Box<Answer>, Vec<Arc<str>>),
    /// Until the next report, it is the job statistics that take their time.
    JobsAsked,
    Jobs(JobAnswer),
    /// Of the answer that is reported next: whether it took far more or less time than the last.
    Timing {
        is_jobs: bool,
        is_uneven: bool,
    },
    Failed(Trouble),
    JobsFailed(Trouble),
    /// Why its answers come as plain text from now on.
    Unreduced(String),
    /// Something to tell the user once.
    Notice(String),
}

enum Request<'a> {
    Script(&'a Script),
    /// A line for the filter, which is running.
    Filter(&'a str),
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
    /// Their read timed out, and nothing has come since.
    jobs_hung: bool,
    reducer: Reducer,
    details: Details,
    books: Books,
}

struct Survey {
    targets: Vec<Target>,
    is_quadratic: bool,
    exports: u64,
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
            jobs_hung: false,
            reducer: Reducer::new(options),
            details: Details::default(),
            books: Books::new(
                Ledger::new(name, options.selection.clone()),
                options.interval,
            ),
        }
    }

    fn patience(&self) -> Duration {
        (self.patience * (1 << self.timeouts.saturating_sub(1).min(4)))
            .min(LONGEST_PATIENCE.max(self.patience))
    }

    /// Each section is committed as it ends, whatever becomes of the rest.
    async fn ask(
        &mut self,
        request: Request<'_>,
        patience: Duration,
        report: &(dyn Fn(Report) + Sync),
    ) -> (Heard, Result<Reply, Fault>) {
        let mut intake = Intake::new(&mut self.books, report, self.is_lasting);
        let result = match request {
            Request::Script(script) => self.session.ask(script, patience, &mut intake).await,
            Request::Filter(line) => self.session.send_line(line, patience, &mut intake).await,
        };
        let heard = intake.heard;
        self.books.ledger.abandon();
        if matches!(heard.clients, Some(Ok(_))) {
            let notice = self.details.note_answer(&heard.details);
            notice.into_iter().for_each(|it| report(Report::Notice(it)));
        } else if heard.details.is_open && matches!(result, Err(Fault::Timeout(_))) {
            self.details.note_hang();
            self.session.forget_hung_reads();
        } else {
            self.details.note_failed_counters();
        }
        self.reducer.note_answer(heard.plain_bytes);
        self.jobs_hung &= !heard.has_section;
        self.timeouts = match &result {
            Err(fault) if fault.is_timeout() => self.timeouts + 1,
            _ => self
                .timeouts
                .saturating_sub(u32::from(heard.clients.is_some())),
        };
        (heard, result)
    }

    /// Reads one section from a lasting shell: through the filter if that is wanted and works.
    async fn read(
        &mut self,
        scope: Scope,
        commands: &str,
        patience: Duration,
        report: &(dyn Fn(Report) + Sync),
    ) -> (Heard, Option<Trouble>) {
        let (name, has_baseline) = match scope {
            Scope::Jobs => (plan::JOBS, self.books.has_read_jobs),
            _ => (plan::CLIENTS, self.books.answers > 0),
        };
        let details =
            (scope != Scope::Jobs && self.details.is_due()).then(|| Call::details().command());
        if self.reducer.is_wanted() && self.books.decoder.is_none() {
            match self.reducer.start(&mut self.session, patience).await {
                Ok(Start::Running) => self.books.decoder = Some(Decoder::default()),
                Ok(Start::Failed(why)) => report(Report::Unreduced(why)),
                Err(fault) => return (Heard::default(), Some(fault.into())),
            }
        }
        if let Some(decoder) = &mut self.books.decoder {
            let verb = decoder.begin(scope, has_baseline, &mut self.books.ledger);
            let before = details
                .iter()
                .map(|it| reduce::unfiltered(plan::DETAILS, it));
            let line = String::from_iter(before) + &reduce::request(verb, name, commands);
            let (heard, result) = self.ask(Request::Filter(&line), patience, report).await;
            if result.as_ref().is_ok_and(|reply| reply.paused) && heard.has_section {
                return (heard, None);
            }
            self.books.lose_filter();
            match result {
                Ok(reply) => report(Report::Unreduced(
                    self.reducer.give_up(&reply, heard.awk_status),
                )),
                Err(fault) => return (heard, Some(fault.into())),
            }
            if heard.has_section {
                return (heard, None);
            }
        }
        let before = details.map(|it| Script::default().section(plan::DETAILS, it));
        let script = before.unwrap_or_default().section(name, commands);
        let (heard, result) = self.ask(Request::Script(&script), patience, report).await;
        (heard, result.err().map(Trouble::from))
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
        let reply = result?;
        let Some(trouble) = Trouble::of_reply(&reply, true) else {
            return Ok(Survey::of(contents));
        };
        self.books.refusals.note(&reply, Some(&trouble));
        Err(trouble)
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
        if survey.exports > MANY_EXPORTS {
            self.reducer.note_large_server();
        }
        let commands = plan::script(&calls);
        let (heard, trouble) = self
            .read(Scope::Clients, &commands, self.patience(), report)
            .await;
        // A new survey would end the filter.
        self.survey = Some(Survey {
            targets: heard.named,
            ..survey
        })
        .filter(|_| self.books.decoder.is_some());
        match (heard.clients, trouble) {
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
        let (command, patience) = (Call::jobs().command(), self.patience().max(JOB_PATIENCE));
        let timeouts = self.timeouts;
        if let (_, Some(trouble)) = self.read(Scope::Jobs, &command, patience, report).await {
            self.jobs_hung = self.timeouts > timeouts;
            // Twice, so that the next try waits as it would for a read this costly.
            (0..2).for_each(|_| self.books.jobs_cost.note(asked.elapsed()));
            report(Report::JobsFailed(trouble));
        }
    }

    /// `Ok(false)`: the trouble has been reported already.
    async fn round(&mut self, report: &(dyn Fn(Report) + Sync)) -> Result<bool, Trouble> {
        self.books.refusals.check()?;
        if self.is_lasting {
            let has_answered = self.read_clients(report).await?;
            if has_answered {
                self.read_jobs(report).await;
            }
            return Ok(has_answered);
        }
        let reads = [plan::DETAILS, plan::CLIENTS, plan::JOBS];
        let reads = &reads[usize::from(!self.details.is_due())..];
        let script = plan::fixed_script_for(reads, false);
        let (heard, result) = self
            .ask(Request::Script(&script), self.patience(), report)
            .await;
        match (heard.clients, result.err().map(Trouble::from)) {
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
            Err(mut trouble) => {
                if self.jobs_hung {
                    trouble.what += ", since a read of job_stats hung";
                }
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
