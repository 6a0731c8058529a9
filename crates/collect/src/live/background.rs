//! Runs a read that may be slow or hang, so that it cannot hold up the client counters.
//!
//! The read borrows the counters' shell between two of their reads. If it is still running when
//! they are due, it keeps that shell for good, and they open another.

use std::sync::{Mutex, PoisonError};
use std::time::Duration;

use lltop_transport::Session;
use tokio::task::JoinSet;
use tokio::time::Instant;

use super::report::{Report, Reporter};

pub(super) trait Read: Send + 'static {
    fn session(&mut self) -> &mut Session;

    /// Returns whether it timed out, and so may still be running on the server.
    fn run(&mut self, report: Reporter<'_>) -> impl Future<Output = bool> + Send;
}

struct Ended<T> {
    read: Box<T>,
    reports: Vec<Report>,
    has_timed_out: bool,
}

pub(super) struct Background<T> {
    /// `None` while it runs.
    read: Option<Box<T>>,
    task: JoinSet<Ended<T>>,
    ended: Option<Ended<T>>,
    started: Instant,
    is_borrowing: bool,
    has_own_shell: bool,
}

impl<T: Read> Background<T> {
    pub fn new(read: T) -> Self {
        Self {
            read: Some(Box::new(read)),
            task: JoinSet::new(),
            ended: None,
            started: Instant::now(),
            is_borrowing: false,
            has_own_shell: false,
        }
    }

    /// The read, unless it is running.
    pub fn idle(&mut self) -> Option<&mut T> {
        self.read.as_deref_mut()
    }

    pub fn running_for(&self) -> Option<Duration> {
        self.read.is_none().then(|| self.started.elapsed())
    }

    /// `shared` is the counters' session, if it may be borrowed.
    pub fn start(&mut self, shared: Option<&mut Session>) {
        let Some(mut read) = self.read.take() else {
            return;
        };
        if let Some(shared) = shared.filter(|_| !self.has_own_shell) {
            std::mem::swap(shared, read.session());
            self.is_borrowing = true;
        } else if self.has_own_shell {
            read.session().queue_apart();
        }
        self.started = Instant::now();
        self.task.spawn(async move {
            let reports = Mutex::new(Vec::new());
            let keep = |it| {
                reports
                    .lock()
                    .unwrap_or_else(PoisonError::into_inner)
                    .push(it)
            };
            let has_timed_out = read.run(&keep).await;
            Ended {
                read,
                reports: reports.into_inner().unwrap_or_default(),
                has_timed_out,
            }
        });
    }

    /// Waits until there is something to [`collect`](Self::collect). Safe to cancel.
    pub async fn wait(&mut self) {
        if self.ended.is_none() {
            match self.task.join_next().await {
                Some(Ok(ended)) => self.ended = Some(ended),
                _ => std::future::pending().await,
            }
        }
    }

    /// If the read has ended, passes on its reports and returns a borrowed shell.
    pub fn collect(&mut self, shared: &mut Session, report: Reporter<'_>) {
        let ended = self.ended.take();
        let Some(mut ended) = ended.or_else(|| self.task.try_join_next()?.ok()) else {
            return;
        };
        self.has_own_shell |= ended.has_timed_out;
        if std::mem::take(&mut self.is_borrowing) && !self.has_own_shell {
            std::mem::swap(shared, ended.read.session());
        }
        self.read = Some(ended.read);
        for mut message in ended.reports {
            if let Report::Jobs(answer) = &mut message {
                answer.age_s = self.started.elapsed().as_secs_f64();
            }
            report(message);
        }
    }

    /// The counters are due, so a read that is still running keeps its shell.
    pub fn release(&mut self, shared: &mut Session, report: Reporter<'_>) {
        self.collect(shared, report);
        self.has_own_shell |= self.read.is_none();
    }
}
