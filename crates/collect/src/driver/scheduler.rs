//! When hosts are read, and when a frame is due.
//!
//! All hosts are read on one tick, each with at most one request outstanding. A frame is due when
//! they have responded, or at half the interval. Later responses go into the next frame.

use std::pin::pin;
use std::sync::Arc;
use std::time::Duration;

use tokio::sync::{Notify, mpsc};
use tokio::task::JoinSet;
use tokio::time::{Instant, sleep, sleep_until};

/// How soon a screen takes its second reading.
const EARLY: Duration = Duration::from_secs(1);

/// Sends a report from a host's task to the scheduler.
pub(crate) type Reporter<'a, R> = &'a (dyn Fn(R) + Sync);

/// Reads one host, and owns its baseline.
pub(crate) trait Sampler: Send + 'static {
    type Report: Send + 'static;

    /// One round. It may report several times, and must end by itself if the host hangs.
    fn sample(
        &mut self,
        report: Reporter<'_, Self::Report>,
    ) -> impl Future<Output = RoundOutcome> + Send;

    /// Reports on reads that outlast their round. It is cancelled when the next round begins.
    fn between_rounds(
        &mut self,
        _report: Reporter<'_, Self::Report>,
    ) -> impl Future<Output = ()> + Send {
        std::future::pending()
    }
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum RoundOutcome {
    /// The host responded, and rates need a second response.
    Baseline,
    /// Read it again no sooner than `period` after this round began.
    Rates {
        period: Duration,
    },
    Failed,
}

/// When the first frame is due.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum FirstFrame {
    /// For a screen: after a second, from the hosts that have responded.
    Early,
    /// For a program: when every host has responded or failed, since a slow one may be the cause.
    Complete,
}

#[derive(Debug)]
pub(crate) enum SchedulerStep<R> {
    Report { host: Arc<str>, report: R },
    Frame,
}

enum Message<R> {
    Report(usize, R),
    Done(usize, RoundOutcome),
}

struct ScheduledHost {
    name: Arc<str>,
    wake: Arc<Notify>,
    polled: Instant,
    is_busy: bool,
    /// The open frame waits for it.
    is_awaited: bool,
    last: Option<RoundOutcome>,
    /// It has had rates or has failed, so the first frame need not wait for it.
    is_settled: bool,
}

/// Dropping it ends every sampler.
pub(crate) struct PollScheduler<S: Sampler> {
    interval: Duration,
    first_frame: FirstFrame,
    origin: Instant,
    next_tick: Instant,
    /// Set while a frame is open.
    deadline: Option<Instant>,
    has_published: bool,
    hosts: Vec<ScheduledHost>,
    /// Counts of the hosts' flags, so that a response costs the same however many there are.
    awaited: usize,
    unsettled: usize,
    tasks: JoinSet<()>,
    outbox: mpsc::UnboundedSender<Message<S::Report>>,
    inbox: mpsc::UnboundedReceiver<Message<S::Report>>,
}

impl<S: Sampler> PollScheduler<S> {
    pub fn new(interval: Duration, first_frame: FirstFrame) -> Self {
        let (outbox, inbox) = mpsc::unbounded_channel();
        let origin = Instant::now();
        Self {
            interval,
            first_frame,
            origin,
            next_tick: origin + interval,
            deadline: None,
            has_published: false,
            hosts: Vec::new(),
            awaited: 0,
            unsettled: 0,
            tasks: JoinSet::new(),
            outbox,
            inbox,
        }
    }

    /// Polls the host at once, and from then on with the others.
    pub fn add(&mut self, name: Arc<str>, mut sampler: S) {
        let (at, wake, outbox) = (
            self.hosts.len(),
            Arc::new(Notify::new()),
            self.outbox.clone(),
        );
        self.hosts.push(ScheduledHost {
            name,
            wake: wake.clone(),
            polled: Instant::now(),
            is_busy: true,
            is_awaited: false,
            last: None,
            is_settled: false,
        });
        self.unsettled += 1;
        // A response may come just before a tick, and a rate over that moment would be noise.
        let least_span = (self.interval / 4).min(EARLY);
        self.tasks.spawn(async move {
            let report = |report| drop(outbox.send(Message::Report(at, report)));
            loop {
                let outcome = sampler.sample(&report).await;
                drop(outbox.send(Message::Done(at, outcome)));
                let mut next_round = pin!(async {
                    if outcome != RoundOutcome::Failed {
                        sleep(least_span).await;
                    }
                    wake.notified().await;
                });
                tokio::select! {
                    () = &mut next_round => {}
                    () = sampler.between_rounds(&report) => next_round.await,
                }
            }
        });
    }

    /// Monotonic seconds since the start.
    pub fn now_s(&self) -> f64 {
        self.origin.elapsed().as_secs_f64()
    }

    /// The hosts with a request outstanding, and for how long.
    pub fn outstanding(&self) -> impl Iterator<Item = (&Arc<str>, Duration)> {
        let now = Instant::now();
        let busy = self.hosts.iter().filter(|host| host.is_busy);
        busy.map(move |host| (&host.name, now - host.polled))
    }

    /// Safe to cancel.
    pub async fn next(&mut self) -> SchedulerStep<S::Report> {
        loop {
            let message = match self.inbox.try_recv() {
                Ok(message) => Some(message),
                Err(_) if self.frame_is_due() => {
                    (self.deadline, self.has_published) = (None, true);
                    return SchedulerStep::Frame;
                }
                Err(_) => {
                    let deadline = self.deadline.filter(|&deadline| deadline > Instant::now());
                    tokio::select! {
                        message = self.inbox.recv() => message,
                        () = sleep_until(deadline.map_or(self.next_tick, |deadline| deadline.min(self.next_tick))) => None,
                    }
                }
            };
            match message {
                Some(Message::Report(at, report)) => {
                    return SchedulerStep::Report {
                        host: self.hosts[at].name.clone(),
                        report,
                    };
                }
                Some(Message::Done(at, outcome)) => self.done(at, outcome),
                None if Instant::now() >= self.next_tick && !self.frame_is_due() => self.tick(),
                None => {}
            }
        }
    }

    fn frame_is_due(&self) -> bool {
        let is_over = self
            .deadline
            .is_some_and(|deadline| self.awaited == 0 || Instant::now() >= deadline);
        if self.has_published {
            return is_over;
        }
        let all_failed = || {
            self.hosts
                .iter()
                .all(|host| host.last == Some(RoundOutcome::Failed))
        };
        let any_rates = || {
            self.hosts
                .iter()
                .any(|host| matches!(host.last, Some(RoundOutcome::Rates { .. })))
        };
        match self.unsettled {
            0 => is_over || all_failed(),
            _ => self.first_frame == FirstFrame::Early && is_over && any_rates(),
        }
    }

    fn done(&mut self, at: usize, outcome: RoundOutcome) {
        let host = &mut self.hosts[at];
        let is_first = host.last.is_none();
        (host.is_busy, host.last) = (false, Some(outcome));
        self.awaited -= usize::from(std::mem::take(&mut host.is_awaited));
        if outcome != RoundOutcome::Baseline {
            self.unsettled -= usize::from(!std::mem::replace(&mut host.is_settled, true));
        } else if is_first && self.first_frame == FirstFrame::Early {
            self.next_tick = self.next_tick.min(Instant::now() + EARLY);
        }
    }

    fn tick(&mut self) {
        // Without this, the first frame would wait for a sampler that has panicked for ever.
        if let Some(Err(error)) = self.tasks.try_join_next()
            && let Ok(panic) = error.try_into_panic()
        {
            std::panic::resume_unwind(panic);
        }
        let now = Instant::now();
        let mut next_tick = self.next_tick + self.interval;
        if next_tick <= now {
            next_tick = now + self.interval;
        }
        self.awaited = 0;
        for host in &mut self.hosts {
            let period = match host.last {
                Some(RoundOutcome::Rates { period }) => period,
                _ => Duration::ZERO,
            };
            let is_polled = !host.is_busy && now + self.interval / 2 >= host.polled + period;
            // One that failed after hanging will most likely hang again.
            host.is_awaited = is_polled
                && !(host.last == Some(RoundOutcome::Failed)
                    && now - host.polled > self.interval * 3 / 2);
            self.awaited += usize::from(host.is_awaited);
            if is_polled {
                (host.is_busy, host.polled) = (true, now);
                host.wake.notify_one();
            }
        }
        tracing::debug!(awaited = self.awaited, hosts = self.hosts.len(), "tick");
        self.next_tick = next_tick;
        self.deadline = Some(now + self.interval / 2);
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// Responses after `delay_s`, or fails then.
    struct Scripted {
        delay_s: f64,
        fails: bool,
        rounds: u32,
    }

    impl Sampler for Scripted {
        type Report = ();

        async fn sample(&mut self, report: &(dyn Fn(()) + Sync)) -> RoundOutcome {
            tokio::time::sleep(Duration::from_secs_f64(self.delay_s)).await;
            self.rounds += 1;
            report(());
            match self.rounds {
                _ if self.fails => RoundOutcome::Failed,
                1 => RoundOutcome::Baseline,
                _ => RoundOutcome::Rates {
                    period: Duration::ZERO,
                },
            }
        }
    }

    /// When the first four frames come, at an interval of 10 s.
    async fn frame_times(first_frame: FirstFrame, hosts: &[(f64, bool)]) -> Vec<f64> {
        let mut scheduler = PollScheduler::new(Duration::from_secs(10), first_frame);
        for &(delay_s, fails) in hosts {
            scheduler.add(
                "host".into(),
                Scripted {
                    delay_s,
                    fails,
                    rounds: 0,
                },
            );
        }
        let mut times = Vec::new();
        while times.len() < 4 {
            if let SchedulerStep::Frame = scheduler.next().await {
                times.push((scheduler.now_s() * 10.0).round() / 10.0);
            }
        }
        times
    }

    #[tokio::test(start_paused = true)]
    async fn a_frame_comes_when_all_have_responded() {
        assert_eq!(
            frame_times(FirstFrame::Complete, &[(0.1, false), (0.5, false)]).await,
            [10.5, 20.5, 30.5, 40.5]
        );
    }

    #[tokio::test(start_paused = true)]
    async fn only_the_first_frame_waits_for_a_slow_host() {
        assert_eq!(
            frame_times(FirstFrame::Complete, &[(0.1, false), (7.0, false)]).await,
            [17.0, 25.0, 35.0, 45.0]
        );
    }

    #[tokio::test(start_paused = true)]
    async fn a_screen_has_rates_a_second_after_the_first_response_despite_a_hung_host() {
        assert_eq!(
            frame_times(FirstFrame::Early, &[(0.2, false), (999.0, true)]).await,
            [1.4, 11.4, 21.4, 31.4]
        );
    }

    #[tokio::test(start_paused = true)]
    async fn a_baseline_just_before_the_tick_is_a_second_old_when_the_next_read_starts() {
        let first_frame_s = frame_times(FirstFrame::Complete, &[(9.9, false)]).await[0];
        assert_eq!(first_frame_s, 20.8);
    }

    #[tokio::test(start_paused = true)]
    async fn total_failure_is_known_at_once() {
        assert_eq!(
            frame_times(FirstFrame::Complete, &[(0.3, true)]).await[0],
            0.3
        );
    }
}
