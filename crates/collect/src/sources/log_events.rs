//! Lustre's new messages in a server's kernel log, as events for frames and recordings.

use std::ops::RangeInclusive;
use std::sync::Arc;
use std::time::Duration;

use jiff::{SignedDuration, Timestamp};
use lltop_lustre::klog;
use lltop_model::log_event::LogEvents;
use lltop_model::source_status::SourceCondition;

use super::kernel_log::{KernelLogSource, LogSample};
use super::sample::ServerSample;
use super::settings::SourceSettings;
use crate::driver::command::HostCommand;
use crate::driver::shell::HostShell;
use crate::driver::source::{Emit, ReadFuture, ReadSource, Source, SourceSpec};
use crate::log_event::event;

/// `dmesg` formats the whole ring buffer each time, so it is never read at every interval.
const PERIOD: RangeInclusive<Duration> = Duration::from_secs(10)..=Duration::from_secs(30);
/// Without a persistent shell, each read costs a login.
const PERIOD_WITH_LOGIN: Duration = Duration::from_secs(60);
const TIMEOUT: Duration = Duration::from_secs(30);
/// About 200 kB. Lustre limits its own rate, so only stack traces fill this within a period.
const MAX_LINES: usize = 2000;

pub(super) struct LogEventSource {
    log: KernelLogSource,
    period: Duration,
    has_tried: bool,
    /// The first read also gives the messages of the last few minutes.
    reads_recent: bool,
    /// The first read is only a baseline, so that a restart of lltop records no event twice.
    baseline: ReadPosition,
}

enum ReadPosition {
    Unread,
    Read { uptime_s: Option<f64> },
}

impl LogEventSource {
    pub fn new(settings: &SourceSettings) -> Self {
        Self {
            period: match settings.is_persistent {
                true => (settings.interval * 3).clamp(*PERIOD.start(), *PERIOD.end()),
                false => PERIOD_WITH_LOGIN,
            },
            has_tried: settings.reads_recent_log,
            reads_recent: settings.reads_recent_log,
            log: KernelLogSource::tail(TIMEOUT, MAX_LINES),
            baseline: ReadPosition::Unread,
        }
    }
}

impl Source for LogEventSource {
    fn spec(&self) -> SourceSpec {
        SourceSpec {
            period: self.period,
            ..self.log.spec()
        }
    }

    fn commands(&self) -> Vec<HostCommand> {
        self.log.commands()
    }

    fn conditions(&self) -> Vec<SourceCondition> {
        Vec::from_iter(self.log.has_gap().then_some(SourceCondition::LinesMissed))
    }
}

impl ReadSource for LogEventSource {
    type Sample = ServerSample;

    fn read<'a>(
        &'a mut self,
        shell: &'a mut HostShell,
        emit: Emit<'a, ServerSample>,
    ) -> ReadFuture<'a> {
        Box::pin(async move {
            let (mut text, mut uptime_s, mut now) = (Vec::new(), None, Timestamp::now());
            let mut take = |sample| match sample {
                LogSample::Uptime(seconds) => (uptime_s, now) = (Some(seconds), Timestamp::now()),
                LogSample::Lines(lines) => text.extend(lines),
            };
            let result = self.log.read(shell, &mut take).await;
            // The next read does not repeat the lines of a failed one, so they count too.
            let before_s = match self.baseline {
                ReadPosition::Read { uptime_s } => Some(uptime_s),
                ReadPosition::Unread => self.reads_recent.then_some(None),
            };
            if let Some(before_s) = before_s.filter(|_| !text.is_empty()) {
                let (host, is_first) = (
                    Arc::from(shell.host()),
                    matches!(self.baseline, ReadPosition::Unread),
                );
                let event = |message: klog::Event| {
                    let age_s =
                        age_s(&message, before_s, uptime_s).or((!is_first).then_some(0.0))?;
                    let age = SignedDuration::try_from_secs_f64(age_s).unwrap_or_default();
                    let is_wanted = !is_first || age < LogEvents::RECENT;
                    event(message, &host, now.checked_sub(age).unwrap_or(now)).filter(|_| is_wanted)
                };
                let events = klog::events(&text).into_iter().filter_map(event);
                emit(ServerSample::LogEvents(events.collect()));
            }
            if result.is_ok() {
                self.baseline = ReadPosition::Read { uptime_s };
            }
            // A short run shows no events, so it should not try sudo or ask for a rule.
            let is_first = !std::mem::replace(&mut self.has_tried, true);
            result.or_else(|error| match is_first && error.is_from_command() {
                true => Ok(()),
                false => Err(error),
            })
        })
    }
}

/// How long before the read a message was logged. The log's clock drifts away from the uptime over
/// months, so the result is kept within the time since the previous read.
fn age_s(message: &klog::Event, before_s: Option<f64>, uptime_s: Option<f64>) -> Option<f64> {
    let (logged_s, uptime_s) = (message.stamp.uptime_us? as f64 / 1e6, uptime_s?);
    let since_s = before_s.filter(|&before_s| before_s <= uptime_s);
    Some(
        (uptime_s - logged_s)
            .min(uptime_s - since_s.unwrap_or(0.0))
            .max(0.0),
    )
}
