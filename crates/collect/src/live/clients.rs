//! Reads a server's client counters and status, with the calls that its sudoers rules allow.

use std::sync::Arc;
use std::time::Duration;

use lltop_model::target::Target;
use lltop_transport::Script;
use lltop_transport::sudo::Obstacle;
use tokio::time::Instant;

use super::details::Details;
use super::intake::{Books, Heard};
use super::plan::{self, Call};
use super::reader::Reader;
use super::report::{Report, Reporter};
use super::trouble::Trouble;
use super::{Options, health, jobs};
use crate::ledger::{Contents, Scope};

const UUID_PERIOD: Duration = Duration::from_secs(600);
/// From here on, `lctl` of Lustre 2.17 spends more on comparing names than on reading.
const MANY_EXPORTS: u64 = 10_000;

const NEW_RULES: &str = "install the sudoers rules that --dry-run prints and restart lltop";

pub(super) struct Clients {
    pub reader: Reader,
    /// Set once the server's size is known.
    survey: Option<Survey>,
    uuids_read: Option<Instant>,
    evictions: u64,
    details: Details,
    /// Set where sudo allows only the calls of an older lltop, which include `health_check`.
    pub old_rules: Option<OldRules>,
    /// `health_check` is slow, or hangs.
    pub is_health_slow: bool,
    /// The server's forced command reads the jobs and the health too, whatever it is asked.
    pub is_combined: bool,
    /// There, the job read timed out, and nothing has come since.
    pub jobs_hung: bool,
    last_notice: Option<String>,
}

#[derive(Default)]
pub(super) struct OldRules {
    /// `health_check` can be left out: those rules allow a call for each target's exports, and the
    /// status can be read without root, apart from the request queues and, from 2.17, recovery.
    can_avoid_health: bool,
    /// `enable_health_write` is set.
    health_writes: bool,
}

struct Survey {
    targets: Vec<Target>,
    is_quadratic: bool,
    exports: u64,
}

impl Clients {
    pub fn new(name: &Arc<str>, options: &Options) -> Self {
        Self {
            reader: Reader::new(name, options),
            survey: None,
            uuids_read: None,
            evictions: 0,
            details: Details::default(),
            old_rules: None,
            is_health_slow: false,
            is_combined: false,
            jobs_hung: false,
            last_notice: None,
        }
    }

    /// `Ok(false)`: the trouble has been reported already. `jobs` is for a combined answer.
    pub async fn read(
        &mut self,
        mut jobs: Option<&mut Books>,
        report: Reporter<'_>,
    ) -> Result<bool, Trouble> {
        self.reader.books.refusals.check()?;
        loop {
            self.reader.books.has_fallback = self.old_rules.is_none();
            let (heard, trouble) = match self.reader.is_lasting {
                true => self.read_lasting(report).await?,
                false => self.read_once(jobs.as_deref_mut(), report).await,
            };
            if heard.is_refused && self.reader.books.has_fallback {
                if self.old_rules.replace(OldRules::default()).is_none() {
                    // The next survey ends the filter.
                    self.survey = None;
                    self.reader.books.lose_filter();
                }
                continue;
            }
            self.note_details(&heard, report);
            if heard.is_refused {
                // New rules may be installed before the next try.
                (self.old_rules, self.survey) = (None, None);
                self.reader.books.lose_filter();
            }
            return match (heard.clients, trouble) {
                (Some(clients), _) => Ok(clients.is_ok()),
                (None, Some(trouble)) => Err(trouble),
                (None, None) if self.reader.is_lasting => Ok(false),
                (None, None) => Err(Trouble::new(
                    "it ran another command",
                    "give its key the forced command that --dry-run --no-persist prints",
                )),
            };
        }
    }

    /// Figures are given up only where `health_check` would otherwise hold up all of them.
    fn avoids_health(&self) -> bool {
        self.is_health_slow && (self.old_rules.as_ref()).is_some_and(|it| it.can_avoid_health)
    }

    /// Whether a read that includes `health_check` waits for the disks, and need not.
    fn may_hang_in_health(&self) -> bool {
        let writes = |rules: &OldRules| rules.health_writes && rules.can_avoid_health;
        !self.is_health_slow && self.old_rules.as_ref().is_some_and(writes)
    }

    fn note_hung_health(&mut self) {
        self.is_health_slow = true;
        // The next read leaves `health_check` out, so it does not pile up behind this one.
        self.reader.session.forget_hung_reads();
    }

    /// Finds out before the first read of counters whether `health_check` would hold it up.
    async fn probe_health(&mut self) {
        let (script, mut text) = (Script::new(Call::health().unprivileged()), Vec::new());
        let result = (self.reader.session).ask(&script, health::SLOW, &mut text);
        if result.await.is_err_and(|fault| fault.is_timeout()) {
            self.note_hung_health();
        }
    }

    fn note_details(&mut self, heard: &Heard, report: Reporter<'_>) {
        if matches!(heard.clients, Some(Ok(_))) {
            let notice = self.details.note_answer(&heard.details);
            notice.into_iter().for_each(|it| report(Report::Notice(it)));
        } else if heard.details.is_open && heard.has_timed_out {
            self.details.note_hang();
            self.reader.session.forget_hung_reads();
        } else {
            self.details.note_failed_counters();
        }
    }

    fn tell(&mut self, notice: String, report: Reporter<'_>) {
        if self.last_notice.replace(notice.clone()).as_ref() != Some(&notice) {
            report(Report::Notice(notice));
        }
    }

    fn tell_of_old_rules(&mut self, avoids_health: bool, report: Reporter<'_>) {
        let Some(rules) = &self.old_rules else {
            return;
        };
        let effect = if avoids_health {
            "request queues, and from Lustre 2.17 recovery, are unknown: its sudoers rules allow \
             them only together with health_check, which is slow"
        } else if rules.health_writes {
            "its sudoers rules allow the counters only together with health_check, which writes \
             to every OST"
        } else {
            "its sudoers rules allow the counters only together with health_check"
        };
        self.tell(format!("{effect}; {NEW_RULES}"), report);
    }

    /// `None` if sudo refused it.
    async fn take_survey(&mut self) -> Result<Option<Survey>, Trouble> {
        let command = match self.old_rules {
            Some(_) => Call::public_status().unprivileged(),
            None => Call::status().command(),
        };
        let (script, patience) = (Script::new(command), self.reader.patience());
        let (reader, mut writes) = (&mut self.reader, None);
        let mut sink = |lines: &[u8]| {
            writes = writes.or(health::write_setting(lines));
            reader.books.ledger.feed(lines);
        };
        let result = reader.session.ask(&script, patience, &mut sink).await;
        let contents = reader.books.ledger.contents();
        reader.books.ledger.abandon();
        reader.timeouts += u32::from(result.as_ref().is_err_and(|fault| fault.is_timeout()));
        let reply = result?;
        if let Some(rules) = &mut self.old_rules {
            rules.can_avoid_health = contents.version.is_some() && !contents.named.is_empty();
            rules.health_writes = writes == Some(true);
        } else if matches!(Obstacle::of(&reply), Some(Obstacle::SudoRefused(_))) {
            return Ok(None);
        } else if let Some(trouble) = Trouble::of_reply(&reply, true) {
            return Err(trouble);
        }
        if self.may_hang_in_health() {
            self.probe_health().await;
        }
        Ok(Some(Survey::of(contents)))
    }

    fn commands(&self, survey: &Survey, with_uuids: bool) -> String {
        let is_large = survey.exports > MANY_EXPORTS || self.reader.timeouts > 0;
        let is_split = survey.is_quadratic && is_large && survey.targets.len() > 1;
        let last = match (&self.old_rules, is_split) {
            _ if self.avoids_health() => Call::public_status().unprivileged(),
            (None, true) => Call::status().command(),
            (Some(_), true) => Call::status().with_health().command(),
            (None, false) => return Call::clients(with_uuids).command(),
            (Some(_), false) => return Call::clients(with_uuids).with_health().command(),
        };
        plan::script(&Call::target_by_target(&survey.targets, with_uuids), last)
    }

    async fn read_lasting(
        &mut self,
        report: Reporter<'_>,
    ) -> Result<(Heard, Option<Trouble>), Trouble> {
        let survey = match self.survey.take() {
            Some(survey) => Some(survey),
            None => self.take_survey().await?,
        };
        let Some(survey) = survey else {
            return Ok((Heard::refused(), None));
        };
        let with_uuids = (self.uuids_read).is_none_or(|read| read.elapsed() > UUID_PERIOD);
        let (commands, avoids_health) = (self.commands(&survey, with_uuids), self.avoids_health());
        let has_health = self.old_rules.is_some() && !avoids_health;
        self.reader.books.has_fallback = !has_health;
        if survey.exports > MANY_EXPORTS {
            self.reader.reducer.note_large_server();
        }
        let details = self.details.is_due().then(|| Call::details().command());
        let read = (self.reader).read(Scope::Clients, &commands, details.as_deref(), report);
        let (mut heard, trouble) = read.await;
        if let Some(Ok(contents)) = &heard.clients {
            self.survey = Some(Survey::of(contents.clone()));
            self.uuids_read = with_uuids.then(Instant::now).or(self.uuids_read);
            // The uuids show whether it was a client or a server that was evicted.
            if std::mem::replace(&mut self.evictions, heard.evictions) != heard.evictions
                && !with_uuids
            {
                self.uuids_read = None;
            }
            self.tell_of_old_rules(avoids_health, report);
        } else if heard.is_refused {
            self.survey = Some(survey);
        } else if self.reader.books.decoder.is_some() {
            // A new survey would end the filter.
            let targets = std::mem::take(&mut heard.named);
            self.survey = Some(Survey { targets, ..survey });
        }
        if heard.has_timed_out && self.may_hang_in_health() {
            self.note_hung_health();
        }
        Ok((heard, trouble))
    }

    async fn read_once(
        &mut self,
        jobs: Option<&mut Books>,
        report: Reporter<'_>,
    ) -> (Heard, Option<Trouble>) {
        let counters = match self.old_rules {
            Some(_) => plan::CLIENTS_WITH_HEALTH,
            None => plan::CLIENTS,
        };
        let details = self.details.is_due().then_some(plan::DETAILS);
        let sections = Vec::from_iter(details.into_iter().chain([counters]));
        let (heard, trouble) = self.reader.read_once(&sections, jobs, report).await;
        if heard.clients.is_none() && !heard.is_refused {
            return (heard, trouble);
        }
        self.is_combined = heard.has_jobs;
        self.jobs_hung = heard.has_jobs && heard.has_timed_out;
        if self.jobs_hung {
            // One command reads both, so it needs the patience of the slower.
            self.reader.least_patience = self.reader.least_patience.max(jobs::PATIENCE);
        }
        if let Some(trouble) = trouble.clone().filter(|_| heard.has_jobs) {
            report(Report::JobsFailed(trouble));
        }
        // If naming the sections in the command does not help either, the command is forced.
        let is_forced = heard.has_jobs && std::mem::replace(&mut self.reader.ignores_input, true);
        if is_forced && !heard.is_refused {
            let notice = "disk latency is unknown, and job_stats and health_check can delay \
                the counters; give its key the forced command that --dry-run --no-persist prints";
            self.tell(notice.to_owned(), report);
        } else if matches!(heard.clients, Some(Ok(_))) {
            self.tell_of_old_rules(false, report);
        }
        (heard, trouble)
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
