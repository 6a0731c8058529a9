//! Where a screen's frames come from.

use std::ops::Range;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError, mpsc};

use crossterm::event::KeyEvent;
use lltop_model::timeline::{History, HistoryItem, LoadError, Mark, Timeline};

/// An event that wakes the event loop.
#[derive(Debug)]
pub(crate) enum Event {
    Key(KeyEvent),
    Resized,
    Continued,
    Frames,
    Progress(String),
    End,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum Start {
    Live,
    First,
    Newest,
}

/// The frames that [`run`](crate::run) shows: live ones, or a recording.
pub struct FrameSource<F> {
    pub(crate) timeline: Box<dyn Timeline<F>>,
    pub(crate) start: Start,
    pub(crate) waker: mpsc::Sender<Event>,
    pub(crate) events: mpsc::Receiver<Event>,
}

impl<F: Send + Sync + 'static> FrameSource<F> {
    /// A source of live frames, and the sender with which another thread adds them.
    pub fn live() -> (Sender<F>, Self) {
        let history = Recent(Arc::default());
        let source = Self::new(Box::new(history.clone()), Start::Live);
        let waker = source.waker.clone();
        (Sender { history, waker }, source)
    }

    /// A recording, paused at its first frame.
    pub fn replay(timeline: Box<dyn Timeline<F>>) -> Self {
        Self::new(timeline, Start::First)
    }

    /// A recording that is still being written, at its newest frame and following it.
    pub fn follow(timeline: Box<dyn Timeline<F>>) -> Self {
        Self::new(timeline, Start::Newest)
    }

    fn new(timeline: Box<dyn Timeline<F>>, start: Start) -> Self {
        let (waker, events) = mpsc::channel();
        Self {
            timeline,
            start,
            waker,
            events,
        }
    }
}

/// Feeds a live screen. No call waits for the screen, and all are harmless once it has closed.
pub struct Sender<F> {
    history: Recent<F>,
    waker: mpsc::Sender<Event>,
}

impl<F: HistoryItem> Sender<F> {
    /// Adds a frame. It goes directly into the bounded history, so a stalled terminal uses no more
    /// memory.
    pub fn frame(&self, frame: Arc<F>) {
        self.history.lock().push(frame);
        self.wake(Event::Frames);
    }

    /// Replaces the newest frame by one with the same load and newer names.
    pub fn amend(&self, frame: Arc<F>) {
        self.history.lock().amend(frame);
        self.wake(Event::Frames);
    }

    /// Sets the text that is shown until the first frame. It may have several lines.
    pub fn progress(&self, text: impl Into<String>) {
        self.wake(Event::Progress(text.into()));
    }

    /// Closes the screen, as `q` does.
    pub fn end(&self) {
        self.wake(Event::End);
    }

    fn wake(&self, event: Event) {
        let _ = self.waker.send(event);
    }
}

impl<F> Clone for Sender<F> {
    fn clone(&self) -> Self {
        Self {
            history: self.history.clone(),
            waker: self.waker.clone(),
        }
    }
}

struct Recent<F>(Arc<Mutex<History<F>>>);

impl<F> Recent<F> {
    fn lock(&self) -> MutexGuard<'_, History<F>> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

impl<F> Clone for Recent<F> {
    fn clone(&self) -> Self {
        Self(self.0.clone())
    }
}

impl<F: Send + Sync> Timeline<F> for Recent<F> {
    fn refresh(&mut self) -> bool {
        false
    }

    fn positions(&self) -> Range<usize> {
        self.lock().positions()
    }

    fn mark(&self, position: usize) -> Option<Mark> {
        self.lock().mark(position)
    }

    fn load(&mut self, position: usize) -> Result<Arc<F>, LoadError> {
        self.lock().load(position)
    }
}
