//! Prints warnings and the final error on standard error, after the screen has closed.

use std::collections::VecDeque;
use std::fmt::Debug;
use std::io::{self, Write};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use lltop_model::text::printable;
use tracing::field::Field;
use tracing::{Event, Subscriber};
use tracing_subscriber::Layer;
use tracing_subscriber::layer::Context;

/// A screen may stay open for weeks, so only the newest messages are kept.
const MAX_POSTPONED: usize = 200;

/// The layer that gets the events of `lltop_engine::warning`.
#[derive(Clone)]
pub struct Messages {
    /// `None` unless there is a screen.
    postponed: Arc<Mutex<Option<VecDeque<String>>>>,
}

impl Messages {
    pub fn new(has_screen: bool) -> Self {
        Self {
            postponed: Arc::new(Mutex::new(has_screen.then(VecDeque::new))),
        }
    }

    /// Prints what was postponed, and tells whether there was a screen.
    pub fn release(&self) -> bool {
        let postponed = self.postponed().take();
        postponed
            .iter()
            .flatten()
            .for_each(|message| print(message));
        postponed.is_some()
    }

    fn postponed(&self) -> MutexGuard<'_, Option<VecDeque<String>>> {
        self.postponed
            .lock()
            .unwrap_or_else(PoisonError::into_inner)
    }
}

impl<S: Subscriber> Layer<S> for Messages {
    fn on_event(&self, event: &Event<'_>, _: Context<'_, S>) {
        let mut message = String::new();
        event.record(&mut |_: &Field, value: &dyn Debug| message = format!("{value:?}"));
        if let Some(postponed) = &mut *self.postponed() {
            if postponed.len() == MAX_POSTPONED {
                postponed.pop_front();
            }
            return postponed.push_back(message);
        }
        print(&message);
    }
}

/// The message may quote other people's text, and standard error may be closed.
pub fn print(message: &str) {
    let lines = Vec::from_iter(message.lines().map(printable));
    let _ = writeln!(io::stderr(), "lltop: {}", lines.join("\n"));
}
