//! Live frames of load: collected, named, judged and recorded.

use std::collections::BTreeMap;
use std::ops::Range;
use std::path::PathBuf;
use std::sync::Arc;
use std::time::Duration;

use anyhow::anyhow;
use lltop_collect::live;
use lltop_model::frame::Frame;
use lltop_model::notice::by_reason;
use lltop_transport::{Connector, script};
use tokio::time::{Instant, Interval, MissedTickBehavior, interval, sleep};

use super::collector::Collector;
use super::finish::{Judge, Naming};
use super::recorder::Recorder;
use super::waiting::{Unfinished, Waiting};
use super::{Feed, Purpose, Update};
use crate::failure::warn;
use crate::{memory, runtime};

/// Local users are named within this, so that even a single frame has them.
const USER_NAME_PATIENCE: Duration = Duration::from_millis(50);
const CONFIRMATION_POLL: Duration = Duration::from_millis(10);
const RENAME_PERIOD: Duration = Duration::from_millis(500);

pub struct Frames {
    /// The file system's name, where it is known.
    pub title: String,
    /// Gets every frame.
    pub recorder: Option<Recorder<Frame>>,
    collector: Collector,
    /// The mount point by which the servers were found.
    pub(super) mount: Option<PathBuf>,
    connector: Connector,
    naming: Naming,
    judge: Judge,
    purpose: Purpose,
    has_started: bool,
    /// Frames that wait for names. They are kept here so that [`Frames::next`] is safe to cancel.
    waiting: Waiting,
    /// That of the last finished frame.
    period: Range<Instant>,
    renames: Interval,
    last_progress: Option<Instant>,
}

impl Frames {
    pub(super) fn new(
        title: String,
        collector: impl Into<Collector>,
        connector: Connector,
        naming: Naming,
        purpose: Purpose,
    ) -> Self {
        let mut renames = interval(RENAME_PERIOD);
        renames.set_missed_tick_behavior(MissedTickBehavior::Skip);
        Self {
            title,
            recorder: None,
            collector: collector.into(),
            mount: None,
            connector,
            naming,
            judge: Judge::default(),
            purpose,
            has_started: false,
            waiting: Waiting::new(),
            period: Instant::now()..Instant::now(),
            renames,
            last_progress: None,
        }
    }

    /// Safe to cancel. It fails only if a frame is too large for the memory limit.
    pub async fn next(&mut self) -> anyhow::Result<Update<Frame>> {
        loop {
            let oldest = self.waiting.frames.front();
            if let Some(ready) = oldest.filter(|it| !self.should_wait(it)) {
                (self.naming.prepare(&ready.frame, USER_NAME_PATIENCE, false)).await;
                if let Some(frame) = self.finish_oldest() {
                    return Ok(Update::Frame(frame));
                }
            }
            tokio::select! {
                update = self.collector.next() => self.take(update)?,
                () = sleep(CONFIRMATION_POLL), if !self.waiting.frames.is_empty() => continue,
                _ = self.renames.tick(), if self.purpose == Purpose::Screen => {
                    if let Some(frame) = self.judge.rename(self.naming.names_during(&self.period)) {
                        return Ok(Update::Renamed(frame));
                    }
                    self.last_progress = None;
                }
            }
            let is_due = self
                .last_progress
                .is_none_or(|told| told.elapsed() > RENAME_PERIOD / 10);
            if self.purpose == Purpose::Screen && !self.has_started && is_due {
                self.last_progress = Some(Instant::now());
                return Ok(Update::Progress(self.collector.progress()));
            }
        }
    }

    fn take(&mut self, update: live::Update) -> anyhow::Result<()> {
        let lookup = self.naming.lookup();
        match update {
            live::Update::Heard(nids) => {
                self.waiting.note_answer();
                lookup.inspect(|lookup| lookup.prefetch(&nids));
            }
            live::Update::Frame(frame) => {
                memory::check_jobs(&frame)?;
                let newest = self.waiting.push(frame, self.purpose.reads_jobs());
                if let Some(lookup) = lookup.filter(|_| newest.needs_scheduler) {
                    lookup.confirm(newest.period.end);
                }
            }
        }
        Ok(())
    }

    fn should_wait(&self, unfinished: &Unfinished) -> bool {
        let end = unfinished.period.end;
        unfinished.needs_scheduler
            && end.elapsed() < self.purpose.scheduler_limits().confirmation
            && self.naming.lookup().is_some_and(|it| it.will_confirm(end))
    }

    /// Names, judges and records it.
    fn finish_oldest(&mut self) -> Option<Arc<Frame>> {
        let Unfinished {
            mut frame,
            period,
            needs_scheduler,
        } = self.waiting.frames.pop_front()?;
        let end = needs_scheduler.then_some(period.end);
        frame
            .notes
            .extend(self.naming.lookup().and_then(|lookup| lookup.note(end)));
        // That ends a recorder, and a service would leave a file at each restart.
        let is_false_start = !self.has_started && frame.targets.is_empty();
        self.has_started = true;
        let recorder = self.recorder.as_mut();
        frame
            .notes
            .extend(recorder.and_then(|it| it.trouble(self.purpose)));
        let frame = self.judge.finish(*frame, self.naming.names_during(&period));
        self.period = period;
        let reduced = self.judge.reduced_newest().unwrap_or_else(|| frame.clone());
        if let Some(recorder) = self.recorder.as_ref().filter(|_| !is_false_start) {
            recorder.record(reduced.clone());
        }
        let is_kept = self.purpose == Purpose::Screen;
        Some(if is_kept { reduced } else { frame })
    }

    /// Why a frame has no load in it at all, with the remedy. `None` if it has some.
    pub fn diagnose(&self, frame: &Frame) -> Option<anyhow::Error> {
        if !frame.targets.is_empty() {
            return None;
        }
        let mut by_remedy: BTreeMap<&str, Vec<(&str, &str)>> = BTreeMap::new();
        for (server, trouble) in self.collector.troubles() {
            by_remedy
                .entry(&trouble.remedy)
                .or_default()
                .push((server, &trouble.what));
        }
        if by_remedy.is_empty() {
            let hosts = frame.hosts_title().to_lowercase();
            return Some(anyhow!(
                "nothing could be read: the {hosts} answer, and hold none of the chosen targets; check --ost, --mdt and the {hosts}' names"
            ));
        }
        let explain = |(remedy, causes): (&str, Vec<_>)| {
            format!("{}\nRemedy: {remedy}", by_reason(causes).join("\n"))
        };
        let is_locked_out = self
            .collector
            .troubles()
            .values()
            .any(|it| it.is_unreachable);
        let as_root = if nix::unistd::geteuid().is_root() {
            ""
        } else {
            " as root"
        };
        let offer = self.mount.as_ref().filter(|_| is_locked_out).map(|mount| {
            format!(
                "Where nobody can log in to the servers, as on managed Lustre, read this machine's own counters{as_root}: lltop --source clients {}",
                script::quote(&mount.to_string_lossy())
            )
        });
        Some(anyhow!(
            "nothing could be read\n{}",
            Vec::from_iter(by_remedy.into_iter().map(explain).chain(offer)).join("\n")
        ))
    }

    /// Ends every child process.
    pub async fn close(mut self) {
        // Frames that still wait for the scheduler must not be missing from a recording.
        while self.recorder.is_some() && self.finish_oldest().is_some() {}
        // Before the samplers go, so that each child gets its orderly end.
        runtime::disconnect(&self.connector).await;
        if let Some(Err(loss)) = self.recorder.map(Recorder::finish) {
            warn(loss);
        }
    }
}

impl Feed<Frame> for Frames {
    async fn next_update(&mut self) -> anyhow::Result<Update<Frame>> {
        let is_first = !self.has_started;
        match self.next().await? {
            Update::Frame(frame) if is_first => {
                self.diagnose(&frame).map_or(Ok(Update::Frame(frame)), Err)
            }
            update => Ok(update),
        }
    }
}
