//! Questions for a resolver that may block for minutes, answered on a few threads.

use std::collections::{HashMap, VecDeque};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use std::time::{Duration, Instant};

/// An answer, or the lack of one, is good for this long.
const FRESH: Duration = Duration::from_secs(3600);
/// More than any site has clients; job ids could name uids without end.
const MAX_ASKED: usize = 200_000;

#[derive(Clone)]
pub(super) struct Queue {
    state: Arc<Mutex<State>>,
    most_threads: usize,
    answer: Arc<dyn Fn(Arc<str>) + Send + Sync>,
}

#[derive(Default)]
struct State {
    /// When each question was taken up; `None` while it waits.
    asked: HashMap<Arc<str>, Option<Instant>>,
    waiting: VecDeque<Arc<str>>,
    threads: usize,
}

impl Queue {
    pub fn new(most_threads: usize, answer: impl Fn(Arc<str>) + Send + Sync + 'static) -> Self {
        Self {
            state: Arc::default(),
            most_threads,
            answer: Arc::new(answer),
        }
    }

    fn lock(&self) -> MutexGuard<'_, State> {
        self.state.lock().unwrap_or_else(PoisonError::into_inner)
    }

    /// Urgent questions go before those that wait.
    pub fn ask<'a>(&self, questions: impl IntoIterator<Item = &'a str>, is_urgent: bool) {
        let mut state = self.lock();
        for question in questions {
            match state.asked.get(question) {
                Some(Some(asked)) if asked.elapsed() < FRESH => continue,
                Some(None) if !is_urgent || state.waiting.len() > MAX_ASKED => continue,
                None if state.asked.len() >= MAX_ASKED => continue,
                _ => {}
            }
            let question = Arc::<str>::from(question);
            state.asked.insert(question.clone(), None);
            if is_urgent {
                state.waiting.push_front(question)
            } else {
                state.waiting.push_back(question)
            }
        }
        while state.threads < self.most_threads.min(state.waiting.len()) {
            let queue = self.clone();
            // Detached, so that a resolver that hangs cannot hold up the exit.
            if std::thread::Builder::new()
                .spawn(move || queue.work())
                .is_err()
            {
                break;
            }
            state.threads += 1;
        }
    }

    pub fn is_idle(&self) -> bool {
        self.lock().threads == 0
    }

    fn work(&self) {
        loop {
            let mut state = self.lock();
            let Some(question) = state.waiting.pop_front() else {
                state.threads -= 1;
                return;
            };
            let is_new = state.asked.insert(question.clone(), Some(Instant::now())) == Some(None);
            drop(state);
            if is_new {
                (self.answer)(question);
            }
        }
    }
}
