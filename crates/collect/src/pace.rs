//! When hosts are asked, and when a frame is due.
//!
//! All hosts are asked on one tick, each with at most one request outstanding. A frame is due when
//! they have answered, or at half the interval; later answers join the next frame.

use std::pin::pin;
use std::sync::Arc;
use std::time::Duration;

use tokio::sync::{Notify, mpsc};
use tokio::task::JoinSet;
use tokio::time::{Instant, sleep, sleep_until};

/// How soon a screen takes its second reading.
const EARLY: Duration = Duration::from_secs(1);

/// Reads one host, and owns its baseline.
pub trait Sampler: Send + 'static {
    type Report: Send + 'static;

    /// One round. It may report several times, and must end by itself if the host hangs.
    fn sample(
        &mut self,
        report: &(dyn Fn(Self::Report) + Sync),
    ) -> impl Future<Output = Outcome> + Send;

    /// Reports on reads that outlast their round. It is cancelled when the next round begins.
    fn between_rounds(
        &mut self,
        _report: &(dyn Fn(Self::Report) + Sync),
    ) -> impl Future<Output = ()> + Send {
        std::future::pending()
    }
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Outcome {
    /// It answered, and rates need another answer.
    Baseline,
    /// Ask again no sooner than `rest` after this round began.
    Rates {
        rest: Duration,
    },
    Failed,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Start {
    /// For a screen: first rates after a second, from whoever has answered.
    Early,
    /// For a program: the first frame waits for every host, since the slow one may be the cause.
    Whole,
}

#[derive(Debug)]
pub enum Step<R> {
    Report { host: Arc<str>, report: R },
    Frame,
}

enum Message<R> {
    Report(usize, R),
    Done(usize, Outcome),
}

struct Host {
    name: Arc<str>,
    wake: Arc<Notify>,
    asked: Instant,
    is_busy: bool,
    /// The open frame waits for it.
    is_awaited: bool,
    last: Option<Outcome>,
    /// It has had rates or has failed, so the first frame need not wait for it.
    is_settled: bool,
}

/// Dropping it ends every sampler.
pub struct Pace<S: Sampler> {
    interval: Duration,
    start: Start,
    origin: Instant,
    next_tick: Instant,
    /// Set while a frame is open.
    deadline: Option<Instant>,
    has_published: bool,
    hosts: Vec<Host>,
    /// Counts of the hosts' flags, so that an answer costs the same however many there are.
    awaited: usize,
    unsettled: usize,
    tasks: JoinSet<()>,
    outbox: mpsc::UnboundedSender<Message<S::Report>>,
    inbox: mpsc::UnboundedReceiver<Message<S::Report>>,
}

impl<S: Sampler> Pace<S> {
    pub fn new(interval: Duration, start: Start) -> Self {
        let (outbox, inbox) = mpsc::unbounded_channel();
        let origin = Instant::now();
        Self {
            interval,
            start,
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

    /// Asks the host at once, and from then on with the others.
    pub fn add(&mut self, name: Arc<str>, mut sampler: S) {
        let (at, wake, outbox) = (
            self.hosts.len(),
            Arc::new(Notify::new()),
            self.outbox.clone(),
        );
        self.hosts.push(Host {
            name,
            wake: wake.clone(),
            asked: Instant::now(),
            is_busy: true,
            is_awaited: false,
            last: None,
            is_settled: false,
        });
        self.unsettled += 1;
        // An answer may come just before a tick, and a rate over that moment would be noise.
        let least_span = (self.interval / 4).min(EARLY);
        self.tasks.spawn(async move {
            let report = |report| drop(outbox.send(Message::Report(at, report)));
            loop {
                let outcome = sampler.sample(&report).await;
                drop(outbox.send(Message::Done(at, outcome)));
                let mut next_round = pin!(async {
                    if outcome != Outcome::Failed {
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
        self.hosts
            .iter()
            .filter(|host| host.is_busy)
            .map(|host| (&host.name, host.asked.elapsed()))
    }

    /// Safe to cancel.
    pub async fn next(&mut self) -> Step<S::Report> {
        loop {
            let message = match self.inbox.try_recv() {
                Ok(message) => Some(message),
                Err(_) if self.frame_is_due() => {
                    (self.deadline, self.has_published) = (None, true);
                    return Step::Frame;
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
                    return Step::Report {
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
                .all(|host| host.last == Some(Outcome::Failed))
        };
        let any_rates = || {
            self.hosts
                .iter()
                .any(|host| matches!(host.last, Some(Outcome::Rates { .. })))
        };
        match self.unsettled {
            0 => is_over || all_failed(),
            _ => self.start == Start::Early && is_over && any_rates(),
        }
    }

    fn done(&mut self, at: usize, outcome: Outcome) {
        let host = &mut self.hosts[at];
        let is_first = host.last.is_none();
        (host.is_busy, host.last) = (false, Some(outcome));
        self.awaited -= usize::from(std::mem::take(&mut host.is_awaited));
        if outcome != Outcome::Baseline {
            self.unsettled -= usize::from(!std::mem::replace(&mut host.is_settled, true));
        } else if is_first && self.start == Start::Early {
            self.next_tick = self.next_tick.min(Instant::now() + EARLY);
        }
    }

    fn tick(&mut self) {
        let now = Instant::now();
        let mut next_tick = self.next_tick + self.interval;
        if next_tick <= now {
            next_tick = now + self.interval;
        }
        self.awaited = 0;
        for host in &mut self.hosts {
            let rest = match host.last {
                Some(Outcome::Rates { rest }) => rest,
                _ => Duration::ZERO,
            };
            let is_asked = !host.is_busy && now + self.interval / 2 >= host.asked + rest;
            // One that failed after hanging will most likely hang again.
            host.is_awaited = is_asked
                && !(host.last == Some(Outcome::Failed)
                    && now - host.asked > self.interval * 3 / 2);
            self.awaited += usize::from(host.is_awaited);
            if is_asked {
                (host.is_busy, host.asked) = (true, now);
                host.wake.notify_one();
            }
        }
        self.next_tick = next_tick;
        self.deadline = Some(now + self.interval / 2);
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// Answers after `delay_s`, or fails then.
    struct Scripted {
        delay_s: f64,
        fails: bool,
        rounds: u32,
    }

    impl Sampler for Scripted {
        type Report = ();

        async fn sample(&mut self, report: &(dyn Fn(()) + Sync)) -> Outcome {
            tokio::time::sleep(Duration::from_secs_f64(self.delay_s)).await;
            self.rounds += 1;
            report(());
            match self.rounds {
                _ if self.fails => Outcome::Failed,
                1 => Outcome::Baseline,
                _ => Outcome::Rates {
                    rest: Duration::ZERO,
                },
            }
        }
    }

    /// When the first four frames come, at an interval of 10 s.
    async fn frame_times(start: Start, hosts: &[(f64, bool)]) -> Vec<f64> {
        let mut pace = Pace::new(Duration::from_secs(10), start);
        for &(delay_s, fails) in hosts {
            pace.add(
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
            if let Step::Frame = pace.next().await {
                times.push((pace.now_s() * 10.0).round() / 10.0);
            }
        }
        times
    }

    #[tokio::test(start_paused = true)]
    async fn a_frame_comes_when_all_have_answered() {
        assert_eq!(
            frame_times(Start::Whole, &[(0.1, false), (0.5, false)]).await,
            [10.5, 20.5, 30.5, 40.5]
        );
    }

    #[tokio::test(start_paused = true)]
    async fn only_the_first_frame_waits_for_a_slow_host() {
        assert_eq!(
            frame_times(Start::Whole, &[(0.1, false), (7.0, false)]).await,
            [17.0, 25.0, 35.0, 45.0]
        );
    }

    #[tokio::test(start_paused = true)]
    async fn a_screen_has_rates_a_second_after_the_first_answer_despite_a_hung_host() {
        assert_eq!(
            frame_times(Start::Early, &[(0.2, false), (999.0, true)]).await,
            [1.4, 11.4, 21.4, 31.4]
        );
    }

    #[tokio::test(start_paused = true)]
    async fn a_baseline_just_before_the_tick_is_a_second_old_when_the_next_read_starts() {
        let first_frame_s = frame_times(Start::Whole, &[(9.9, false)]).await[0];
        assert_eq!(first_frame_s, 20.8);
    }

    #[tokio::test(start_paused = true)]
    async fn total_failure_is_known_at_once() {
        assert_eq!(frame_times(Start::Whole, &[(0.3, true)]).await[0], 0.3);
    }
}
