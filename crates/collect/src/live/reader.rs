//! One shell on a server and the counters that are read through it: the clients' or the jobs'.

use std::sync::Arc;
use std::time::Duration;

use lltop_transport::{Fault, Reply, Script, Session};

use super::Options;
use super::intake::{Books, Heard, Intake};
use super::plan;
use super::reducer::{Reducer, Start};
use super::report::{Report, Reporter};
use super::trouble::Trouble;
use crate::ledger::{Ledger, Scope};
use crate::reduce::{self, Decoder};

const LONGEST_PATIENCE: Duration = Duration::from_secs(120);

enum Request<'a> {
    Script(&'a Script),
    /// A line for the filter, which is running.
    Filter(&'a str),
}

pub(super) struct Reader {
    pub session: Session,
    pub is_lasting: bool,
    pub least_patience: Duration,
    /// Time-outs in a row. Each doubles the patience, so that a slow server gets through.
    pub timeouts: u32,
    /// Without a lasting shell: the server has run a section that its input did not name.
    pub ignores_input: bool,
    pub reducer: Reducer,
    pub books: Books,
}

impl Reader {
    pub fn new(name: &Arc<str>, options: &Options) -> Self {
        let usual = (options.interval).clamp(Duration::from_secs(7), LONGEST_PATIENCE);
        Self {
            session: options.connector.session(name),
            is_lasting: options.connector.options().persist,
            least_patience: options.timeout.unwrap_or(usual),
            timeouts: 0,
            ignores_input: false,
            reducer: Reducer::new(options),
            books: Books::new(
                Ledger::new(name.clone(), options.selection.clone()),
                options.interval,
            ),
        }
    }

    pub fn patience(&self) -> Duration {
        (self.least_patience * (1 << self.timeouts.saturating_sub(1).min(4)))
            .min(LONGEST_PATIENCE.max(self.least_patience))
    }

    /// Each section is committed as it ends, whatever becomes of the rest.
    async fn ask(
        &mut self,
        request: Request<'_>,
        jobs: Option<&mut Books>,
        report: Reporter<'_>,
    ) -> (Heard, Result<Reply, Fault>) {
        let patience = self.patience();
        let mut intake = Intake::new(&mut self.books, jobs, report, self.is_lasting);
        let result = match request {
            Request::Script(script) => self.session.ask(script, patience, &mut intake).await,
            Request::Filter(line) => self.session.send_line(line, patience, &mut intake).await,
        };
        let mut heard = intake.finish();
        self.reducer.note_answer(heard.plain_bytes);
        heard.has_timed_out = matches!(result, Err(Fault::Timeout(_)));
        self.timeouts = match &result {
            Err(fault) if fault.is_timeout() => self.timeouts + 1,
            _ => self.timeouts.saturating_sub(u32::from(heard.has_section)),
        };
        (heard, result)
    }

    /// Runs the named sections of the fixed command. `jobs` takes job statistics that come unasked.
    pub async fn read_once(
        &mut self,
        sections: &[&str],
        jobs: Option<&mut Books>,
        report: Reporter<'_>,
    ) -> (Heard, Option<Trouble>) {
        let script = plan::fixed_script_for(sections, self.ignores_input);
        let (heard, result) = self.ask(Request::Script(&script), jobs, report).await;
        (heard, result.err().map(Trouble::from))
    }

    /// Reads one section from a lasting shell: through the filter if that is wanted and works.
    /// `details` is the command of the optional read.
    pub async fn read(
        &mut self,
        scope: Scope,
        commands: &str,
        details: Option<&str>,
        report: Reporter<'_>,
    ) -> (Heard, Option<Trouble>) {
        let (name, has_baseline) = match scope {
            Scope::Jobs => (plan::JOBS, self.books.has_read_jobs),
            _ => (plan::CLIENTS, self.books.answers > 0),
        };
        if self.reducer.is_wanted() && self.books.decoder.is_none() {
            let patience = self.patience();
            match self.reducer.start(&mut self.session, patience).await {
                Ok(Start::Running) => self.books.decoder = Some(Decoder::default()),
                Ok(Start::Failed(why)) => report(Report::Unreduced(why)),
                Err(fault) => return (Heard::default(), Some(fault.into())),
            }
        }
        if let Some(decoder) = &mut self.books.decoder {
            let verb = decoder.begin(scope, has_baseline, &mut self.books.ledger);
            let before = details.map(|it| reduce::unfiltered(plan::DETAILS, it));
            let line = before.unwrap_or_default() + &reduce::request(verb, name, commands);
            let (heard, result) = self.ask(Request::Filter(&line), None, report).await;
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
        let (heard, result) = self.ask(Request::Script(&script), None, report).await;
        (heard, result.err().map(Trouble::from))
    }
}
