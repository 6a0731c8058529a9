//! Live frames of load: collected, given names and checked by the rules.

use std::ops::Range;
use std::time::Duration;

use lltop_analyze::load::{Analyzer, Settings};
use lltop_collect::discover::{self, FileSystem};
use lltop_collect::driver::{Driver, DriverUpdate};
use lltop_model::frame::Frame;
use lltop_model::observation::{CollectionEvidence, Observation};
use lltop_transport::Connector;
use tokio::time::{Instant, Interval, MissedTickBehavior, interval, sleep};

use super::finish::{FrameFinisher, Naming};
use super::pending::{PendingFrame, PendingFrames};
use crate::error::Error;
use crate::memory;
use crate::no_data::{FailuresByRemedy, NoData};
use crate::purpose::Purpose;
use crate::run::{Feed, FeedEvent, FinishedFrame, Update};
use crate::trace::tracer::Tracer;
use crate::warning::warn;

/// Long enough to resolve local users, so that even a single frame has their names.
const USER_NAME_TIMEOUT: Duration = Duration::from_millis(50);
const CONFIRMATION_POLL: Duration = Duration::from_millis(10);
const RENAME_PERIOD: Duration = Duration::from_millis(500);

/// The feed of every command that reads Lustre load.
pub struct LoadFeed {
    /// The file system's name, where it is known.
    pub title: String,
    driver: Driver<Frame>,
    /// The mounted file system by which the servers were found.
    pub(super) file_system: Option<FileSystem>,
    connector: Connector,
    naming: Naming,
    finisher: FrameFinisher,
    purpose: Purpose,
    has_started: bool,
    /// Frames that wait for names. They are kept here so that [`Feed::wait`] is safe to cancel.
    waiting: PendingFrames,
    /// The period of the last finished frame.
    period: Range<Instant>,
    renames: Interval,
    last_progress: Option<Instant>,
}

impl LoadFeed {
    pub(crate) fn new(
        title: String,
        driver: Driver<Frame>,
        connector: Connector,
        naming: Naming,
        purpose: Purpose,
    ) -> Self {
        let mut renames = interval(RENAME_PERIOD);
        renames.set_missed_tick_behavior(MissedTickBehavior::Skip);
        Self {
            title,
            driver,
            file_system: None,
            connector,
            naming,
            finisher: FrameFinisher::new(Settings::default()),
            purpose,
            has_started: false,
            waiting: PendingFrames::new(),
            period: Instant::now()..Instant::now(),
            renames,
            last_progress: None,
        }
    }

    /// Finds the files and processes behind this feed's load, through the same connector.
    pub fn tracer(&self) -> Tracer {
        Tracer::new(
            &self.connector,
            self.file_system.clone(),
            self.naming.lookup().is_some(),
        )
    }

    /// The connector to this feed's hosts.
    pub(crate) fn connector(&self) -> &Connector {
        &self.connector
    }

    /// Replaces the rules, before the first frame.
    pub(crate) fn set_analyzer(&mut self, analyzer: Analyzer) {
        self.finisher.analyzer = analyzer;
    }

    /// Replaces the muted pools with their OSTs, which only a client's `lfs` can list.
    pub(crate) async fn with_pools_resolved(&self, mut settings: Settings) -> Settings {
        let pools = match &self.file_system {
            _ if !settings.mutes_pools() => return settings,
            Some(fs) => discover::pools(fs).await.map_err(|error| error.to_string()),
            None => Err("name the file system by its mount point".to_owned()),
        };
        let pools = pools.inspect_err(|why| warn(format_args!("no pool is muted: {why}")));
        let pools = pools.unwrap_or_default();
        settings.resolve_pools(|name| {
            let members = pools.iter().filter(|(_, pools)| pools.contains(name));
            members.map(|(target, _)| target.clone()).collect()
        });
        settings
    }

    fn take(&mut self, update: DriverUpdate<Frame>) -> Result<(), Error> {
        let lookup = self.naming.lookup();
        match update {
            DriverUpdate::Response(nids) => {
                self.waiting.note_response();
                lookup.inspect(|lookup| lookup.prefetch(&nids));
            }
            DriverUpdate::Frame(frame) => {
                memory::check_jobs(&frame)?;
                let newest = self.waiting.push(frame, self.purpose.reads_jobs());
                if let Some(lookup) = lookup.filter(|_| newest.needs_scheduler) {
                    lookup.confirm(newest.period.end);
                }
            }
        }
        Ok(())
    }

    fn should_wait(&self, pending: &PendingFrame) -> bool {
        let end = pending.period.end;
        pending.needs_scheduler
            && end.elapsed() < self.purpose.scheduler_limits().confirmation
            && self.naming.lookup().is_some_and(|it| it.will_confirm(end))
    }

    /// Why the frame is empty, or `None` if it has data.
    fn diagnose(&self, frame: &Frame) -> Option<NoData> {
        if !frame.targets.is_empty() {
            return None;
        }
        let mut failures = FailuresByRemedy::new();
        for (server, error) in self.driver.errors() {
            failures
                .entry(error.remedy.to_string())
                .or_default()
                .push((server.to_string(), error.to_string()));
        }
        if failures.is_empty() {
            return Some(NoData::NoChosenTarget(frame.measured_on));
        }
        let is_any_unreachable = self.driver.errors().any(|(_, it)| it.is_unreachable());
        Some(NoData::HostsFailed {
            failures,
            is_locked_out: self.driver.errors().all(|(_, it)| it.is_unreachable()),
            local_mount: (self.file_system.as_ref().map(|fs| fs.mount.clone()))
                .filter(|_| is_any_unreachable),
        })
    }
}

impl Feed for LoadFeed {
    type Frame = Frame;

    /// It fails only if a frame is too large for the memory limit.
    async fn wait(&mut self) -> Result<FeedEvent<Frame>, Error> {
        loop {
            let oldest = self.waiting.frames.front();
            if let Some(ready) = oldest.filter(|it| !self.should_wait(it)) {
                (self.naming.prepare(&ready.frame, USER_NAME_TIMEOUT, false)).await;
                return Ok(FeedEvent::FrameReady);
            }
            tokio::select! {
                update = self.driver.next() => self.take(update)?,
                () = sleep(CONFIRMATION_POLL), if !self.waiting.frames.is_empty() => continue,
                _ = self.renames.tick(), if self.purpose == Purpose::Screen => {
                    if let Some(frame) = self.finisher.rename(self.naming.names_during(&self.period)) {
                        return Ok(FeedEvent::Update(Update::Renamed(frame)));
                    }
                    self.last_progress = None;
                }
            }
            let is_due = self
                .last_progress
                .is_none_or(|shown| shown.elapsed() > RENAME_PERIOD / 10);
            if self.purpose == Purpose::Screen && !self.has_started && is_due {
                self.last_progress = Some(Instant::now());
                return Ok(FeedEvent::Update(Update::Progress(self.driver.progress())));
            }
        }
    }

    fn finish(&mut self, note: Option<String>) -> Option<FinishedFrame<Frame>> {
        let PendingFrame {
            mut frame,
            period,
            needs_scheduler,
        } = self.waiting.frames.pop_front()?;
        let end = needs_scheduler.then_some(period.end);
        let scheduler = self.naming.lookup().and_then(|lookup| lookup.notice(end));
        let recorder = note.map(|cause| CollectionEvidence::RecordingProblem { cause });
        let notices = scheduler.into_iter().chain(recorder);
        frame.notices.extend(notices.map(Observation::collection));
        self.has_started = true;
        let waited = period.end.elapsed();
        let frame = self
            .finisher
            .finish(*frame, self.naming.names_during(&period));
        tracing::debug!(
            targets = frame.targets.len(),
            client_cells = frame.clients.cell_count(),
            job_cells = frame.jobs.cell_count(),
            waited_for_names = ?waited,
            "evaluated the rules"
        );
        self.period = period;
        Some(FinishedFrame {
            reduced: self
                .finisher
                .reduced_newest()
                .unwrap_or_else(|| frame.clone()),
            no_data: self.diagnose(&frame),
            whole: frame,
        })
    }

    fn connectors(&self) -> impl Iterator<Item = &Connector> {
        std::iter::once(&self.connector)
    }
}
