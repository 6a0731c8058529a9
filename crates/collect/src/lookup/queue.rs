//! Runs lookups on a few threads, because a resolver may block for minutes.

use std::collections::{HashMap, VecDeque};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use std::time::{Duration, Instant};

/// A result, even a negative one, is kept for this long.
const FRESH: Duration = Duration::from_secs(3600);
/// More than any site has clients; job ids could name uids without end.
const MAX_KEYS: usize = 200_000;

#[derive(Clone)]
pub(super) struct Queue {
    state: Arc<Mutex<State>>,
    max_threads: usize,
    resolve: Arc<dyn Fn(Arc<str>) + Send + Sync>,
}

#[derive(Default)]
struct State {
    /// When the lookup of each key began; `None` while it waits.
    started: HashMap<Arc<str>, Option<Instant>>,
    waiting: VecDeque<Arc<str>>,
    threads: usize,
}

impl Queue {
    pub fn new(max_threads: usize, resolve: impl Fn(Arc<str>) + Send + Sync + 'static) -> Self {
        Self {
            state: Arc::default(),
            max_threads,
            resolve: Arc::new(resolve),
        }
    }

    fn lock(&self) -> MutexGuard<'_, State> {
        self.state.lock().unwrap_or_else(PoisonError::into_inner)
    }

    /// Queues the keys that have no recent result. Urgent ones go first.
    pub fn request<'a>(&self, keys: impl IntoIterator<Item = &'a str>, is_urgent: bool) {
        let mut state = self.lock();
        for key in keys {
            match state.started.get(key) {
                Some(Some(started)) if started.elapsed() < FRESH => continue,
                Some(None) if !is_urgent || state.waiting.len() > MAX_KEYS => continue,
                None if state.started.len() >= MAX_KEYS => continue,
                _ => {}
            }
            let key = Arc::<str>::from(key);
            state.started.insert(key.clone(), None);
            if is_urgent {
                state.waiting.push_front(key)
            } else {
                state.waiting.push_back(key)
            }
        }
        while state.threads < self.max_threads.min(state.waiting.len()) {
            let queue = self.clone();
            // Detached, so that a resolver that hangs cannot delay the exit.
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
            let Some(key) = state.waiting.pop_front() else {
                state.threads -= 1;
                return;
            };
            let is_new = state.started.insert(key.clone(), Some(Instant::now())) == Some(None);
            drop(state);
            if is_new {
                (self.resolve)(key);
            }
        }
    }
}
