//! Shows frames of any subject, live or past: on a screen, or printed one after another.

mod live;
pub mod load;
mod past;

use std::io::{self, IsTerminal};
use std::num::NonZeroU64;

use lltop_tui::{Screen, Source};

pub use self::past::Following;

/// Prints and flushes one frame.
type Print<F> = Box<dyn FnMut(&F) -> io::Result<()> + Send>;

pub enum Presenter<F> {
    /// Holds the terminal until the user quits, a signal arrives or the source ends.
    Screen(Box<dyn FnOnce(Source<F>) -> io::Result<()> + Send>),
    Batch(Batch<F>),
}

pub struct Batch<F> {
    print: Print<F>,
    /// The most frames to print.
    count: u64,
}

impl<F: 'static> Presenter<F> {
    pub fn screen(screen: impl Screen<F> + Send + 'static, color: bool) -> Self {
        Self::Screen(Box::new(move |source| {
            lltop_tui::run(source, screen, color)
        }))
    }

    pub fn batch(
        print: impl FnMut(&F) -> io::Result<()> + Send + 'static,
        count: Option<NonZeroU64>,
    ) -> Self {
        Self::Batch(Batch {
            print: Box::new(print),
            count: count.map_or(u64::MAX, NonZeroU64::get),
        })
    }

    pub fn is_screen(&self) -> bool {
        matches!(self, Self::Screen(_))
    }
}

/// Whether standard output can hold a screen.
pub fn has_terminal() -> bool {
    io::stdout().is_terminal() && std::env::var_os("TERM").is_some_and(|term| term != "dumb")
}
