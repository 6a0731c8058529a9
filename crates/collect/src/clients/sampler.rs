//! Reads one client, a round at a time.

use std::collections::BTreeMap;
use std::sync::Arc;
use std::time::Duration;

use lltop_lustre::param;
use lltop_transport::{Reply, Script, Session, Sink};
use tokio::time::Instant;

use super::book::{Answer, Birth, Book};
use super::identity::{Identity, Sightings};
use super::paths::Paths;
use super::{plan, trouble};
use crate::live::{Options, Trouble};
use crate::pace::{self, Outcome};
use crate::refusal::Refusals;
use crate::stopwatch::Stopwatch;

const PATIENCE: [Duration; 2] = [Duration::from_secs(7), Duration::from_secs(120)];
const GETNAME_PATIENCE: Duration = Duration::from_secs(3);
/// One that hangs may stay in state D, so they must not pile up. Each hang doubles this.
const GETNAME_REST: Duration = Duration::from_secs(600);
const MAX_TABLE_BYTES: usize = 16 << 20;

/// An answer and the seconds that it took.
pub(super) type Report = Result<(Answer, f64), Trouble>;

pub(super) struct Sampler {
    session: Session,
    patience: Duration,
    book: Book,
    paths: Paths,
    /// From when `lfs getname` may be run; never where the command must not change.
    getname_from: Option<Instant>,
    getname_rest: Duration,
    sightings: Sightings,
    births: Vec<Birth>,
    /// By parameter name; `None` until they are asked for.
    uuids: Option<BTreeMap<String, Arc<str>>>,
    has_answered: bool,
    had_sentinel: bool,
    refusals: Refusals,
}

struct Intake<'a> {
    book: &'a mut Book,
    table: Vec<u8>,
    stopwatch: Stopwatch,
    has_begun_counters: bool,
    reply: Option<Reply>,
}

impl Sampler {
    pub fn new(name: Arc<str>, session: Session, options: &Options, sightings: Sightings) -> Self {
        let usual = options.interval.clamp(PATIENCE[0], PATIENCE[1]);
        Self {
            session,
            patience: options.timeout.unwrap_or(usual),
            book: Book::new(name, options.selection.clone(), false),
            paths: Paths::default(),
            getname_from: options.connector.options().persist.then(Instant::now),
            getname_rest: GETNAME_REST,
            sightings,
            births: Vec::new(),
            uuids: None,
            has_answered: false,
            had_sentinel: false,
            refusals: Refusals::default(),
        }
    }

    async fn round(&mut self) -> Report {
        self.refusals.check()?;
        self.book.abandon();
        let mut intake = Intake {
            book: &mut self.book,
            table: Vec::new(),
            stopwatch: Stopwatch::start(),
            has_begun_counters: false,
            reply: None,
        };
        let script = plan::fixed_script();
        self.session
            .ask(&script, self.patience, &mut intake)
            .await?;
        let table = String::from_utf8_lossy(&intake.table).into_owned();
        let reply = intake.reply.ok_or_else(|| {
            Trouble::new(
                "it ran another command",
                "give its key the forced command that --source clients --dry-run --no-persist prints",
            )
        })?;
        let window = intake.stopwatch.window();
        self.check(&reply, &table)?;
        let mut answer = self.book.commit(Some(window));
        self.has_answered = true;
        self.identify(&mut answer.identities).await;
        if self.paths.update(&answer.births, &table) {
            self.ask_for_paths(&answer).await;
        }
        for mount in &mut answer.mounts {
            mount.path = self.paths.of(&mount.instance);
        }
        Ok((answer, window.fetch().as_secs_f64()))
    }

    fn check(&mut self, reply: &Reply, table: &str) -> Result<(), Trouble> {
        self.book.end_block();
        let reading = &self.book.reading;
        let has_sentinel = reading.names.contains("version");
        let is_cut = self.had_sentinel && reading.has_params && !has_sentinel;
        let may_be_unmounted = self.has_answered && !table.contains(":/");
        let trouble = trouble::of_reply(reply)
            .or_else(|| is_cut.then(|| trouble::cut(reply)))
            .or_else(|| trouble::of_reading(reading, may_be_unmounted, Some(reply)));
        self.refusals.note(reply, trouble.as_ref());
        self.had_sentinel |= has_sentinel;
        trouble.map_or(Ok(()), Err)
    }

    /// Adds the mounts' UUIDs where another node shows a mount that looks the same.
    async fn identify(&mut self, identities: &mut [Identity]) {
        let births = Vec::from_iter(identities.iter().map(Identity::birth));
        let is_in_doubt = self.sightings.replace(&self.births, &births);
        if births != self.births {
            (self.births, self.uuids) = (births, None);
        }
        let may_vary_commands = self.getname_from.is_some();
        if is_in_doubt && may_vary_commands && self.uuids.is_none() {
            let (script, mut text) = (Script::new(plan::UUIDS), Vec::new());
            if self
                .session
                .ask(&script, self.patience, &mut text)
                .await
                .is_ok()
            {
                let params = param::parse(&String::from_utf8_lossy(&text)).into_iter();
                let uuids = params.filter(|param| param.name.ends_with(".uuid"));
                self.uuids = Some(uuids.map(|it| (it.name, it.value.trim().into())).collect());
            }
        }
        for identity in identities {
            let name = format!("llite.{}.uuid", identity.instance);
            let uuid = self.uuids.as_ref().and_then(|uuids| uuids.get(&name));
            identity.uuid = uuid.filter(|uuid| !uuid.is_empty()).cloned();
        }
    }

    async fn ask_for_paths(&mut self, answer: &Answer) {
        if self.getname_from.is_none_or(|from| Instant::now() < from) {
            return;
        }
        let (script, mut names) = (Script::new(plan::GETNAME), Vec::new());
        match self
            .session
            .ask(&script, GETNAME_PATIENCE, &mut names)
            .await
        {
            Ok(_) => self
                .paths
                .learn(&answer.births, &String::from_utf8_lossy(&names)),
            Err(_) => {
                self.getname_from = Instant::now().checked_add(self.getname_rest);
                self.getname_rest = self.getname_rest.saturating_mul(2);
            }
        }
    }
}

impl pace::Sampler for Sampler {
    type Report = Report;

    async fn sample(&mut self, report: &(dyn Fn(Report) + Sync)) -> Outcome {
        let result = self.round().await;
        let outcome = match &result {
            Ok((answer, _)) if answer.is_baseline => Outcome::Baseline,
            Ok(_) => Outcome::Rates {
                rest: Duration::ZERO,
            },
            Err(_) => Outcome::Failed,
        };
        report(result);
        outcome
    }
}

impl Sink for Intake<'_> {
    fn lines(&mut self, lines: &[u8]) {
        if self.has_begun_counters {
            self.book.feed(lines);
        } else if self.table.len() < MAX_TABLE_BYTES {
            self.table.extend_from_slice(lines);
        }
    }

    fn section_began(&mut self, name: &str) {
        if name == plan::COUNTERS {
            self.has_begun_counters = true;
            self.stopwatch.note_beginning();
        }
    }

    fn section_ended(&mut self, name: &str, reply: Reply) {
        if name == plan::COUNTERS {
            self.reply = Some(reply);
        }
    }
}
