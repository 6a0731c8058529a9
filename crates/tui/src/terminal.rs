//! Puts the terminal into raw mode, and restores it however the run ends.

mod guard;

use std::io::{self, BufWriter, Stdout};
use std::mem::ManuallyDrop;
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, Mutex, PoisonError, mpsc};
use std::time::Duration;
use std::{panic, thread};

use crossterm::event::{self, KeyEventKind};
use crossterm::terminal::{self, EnterAlternateScreen, LeaveAlternateScreen};
use crossterm::{cursor, execute};
use nix::sys::signal::{SigSet, Signal, killpg, raise};
use nix::unistd::getpgrp;
use ratatui::backend::CrosstermBackend;
use ratatui::buffer::Buffer;
use signal_hook::consts::{SIGCONT, SIGHUP, SIGINT, SIGQUIT, SIGTERM};
use signal_hook::iterator::{Handle, Signals};

use self::guard::Guard;
use crate::source::Event;

static TAKEN: AtomicBool = AtomicBool::new(false);
static GUARD: Mutex<Option<Guard>> = Mutex::new(None);

pub(crate) struct Terminal {
    /// Never dropped: ratatui's drop panics once the terminal has hung up.
    screen: ManuallyDrop<ratatui::Terminal<CrosstermBackend<BufWriter<Stdout>>>>,
    signals: Handle,
    closed: Arc<AtomicBool>,
}

impl Terminal {
    /// From here on keys, resizes and signals arrive through `waker`.
    pub fn open(waker: &mpsc::Sender<Event>) -> io::Result<Self> {
        // Colours are removed from the buffer instead, because crossterm's own setting also drops
        // reverse video.
        crossterm::style::force_color_output(true);
        let backend = CrosstermBackend::new(BufWriter::with_capacity(1 << 16, io::stdout()));
        let this = Self {
            screen: ManuallyDrop::new(ratatui::Terminal::new(backend)?),
            signals: forward_signals(waker.clone())?,
            closed: Arc::default(),
        };
        let (report, end_sender) = (panic::take_hook(), waker.clone());
        panic::set_hook(Box::new(move |info| {
            restore();
            report(info);
            let _ = end_sender.send(Event::End);
        }));
        take()?;
        let (waker, closed) = (waker.clone(), this.closed.clone());
        thread::Builder::new().name("keys".into()).spawn(move || {
            let _ = forward_keys(&waker, &closed);
            let _ = waker.send(Event::End);
        })?;
        Ok(this)
    }

    /// False after a panic on another thread, whose message must stay readable.
    pub fn is_taken(&self) -> bool {
        TAKEN.load(Ordering::SeqCst)
    }

    pub fn draw(&mut self, paint: impl FnOnce(&mut Buffer)) -> io::Result<()> {
        if self.is_taken() {
            self.screen.draw(|frame| paint(frame.buffer_mut()))?;
        }
        Ok(())
    }

    /// Forces a full redraw. `clear` would query the cursor position and wait for the reply.
    pub fn forget_contents(&mut self) -> io::Result<()> {
        let size = self.screen.size()?;
        self.screen.resize(size.into())
    }

    /// Stops the process group as Ctrl-Z would, and returns when it continues.
    pub fn suspend(&mut self) -> io::Result<()> {
        restore();
        // The group's signal may be delivered to another thread, and let this one run a moment
        // longer. So this thread also raises its own, which is blocked until the group's is sent
        // and then stops it here. SIGCONT discards whichever signal is still pending.
        let stop = SigSet::from(Signal::SIGTSTP);
        stop.thread_block()?;
        raise(Signal::SIGTSTP)?;
        killpg(getpgrp(), Signal::SIGTSTP)?;
        stop.thread_unblock()?;
        self.resume()
    }

    /// Sets up the terminal again from the start, because the user's shell may have changed its
    /// state.
    pub fn resume(&mut self) -> io::Result<()> {
        terminal::disable_raw_mode()?;
        take()?;
        self.forget_contents()
    }
}

impl Drop for Terminal {
    fn drop(&mut self) {
        self.closed.store(true, Ordering::SeqCst);
        self.signals.close();
        restore();
    }
}

fn take() -> io::Result<()> {
    let before = guard::modes();
    terminal::enable_raw_mode()?;
    if !TAKEN.swap(true, Ordering::SeqCst) {
        set_guard(before.and_then(|modes| Guard::start(&modes)));
        execute!(io::stdout(), EnterAlternateScreen)?;
    }
    Ok(())
}

fn restore() {
    if TAKEN.swap(false, Ordering::SeqCst) {
        let _ = execute!(io::stdout(), LeaveAlternateScreen, cursor::Show);
        let _ = terminal::disable_raw_mode();
        set_guard(None);
    }
}

fn set_guard(guard: Option<Guard>) {
    *GUARD.lock().unwrap_or_else(PoisonError::into_inner) = guard;
}

fn forward_signals(waker: mpsc::Sender<Event>) -> io::Result<Handle> {
    let mut signals = Signals::new([SIGCONT, SIGHUP, SIGINT, SIGQUIT, SIGTERM])?;
    let handle = signals.handle();
    thread::Builder::new()
        .name("signals".into())
        .spawn(move || {
            for signal in &mut signals {
                let _ = waker.send(match signal {
                    SIGCONT => Event::Continued,
                    _ => Event::End,
                });
            }
        })?;
    Ok(handle)
}

/// Stops soon after the screen closes, so that what is typed next goes to the shell.
fn forward_keys(waker: &mpsc::Sender<Event>, closed: &AtomicBool) -> io::Result<()> {
    while !closed.load(Ordering::SeqCst) {
        if event::poll(Duration::from_millis(250))? {
            let _ = waker.send(match event::read()? {
                event::Event::Key(key) if key.kind != KeyEventKind::Release => Event::Key(key),
                event::Event::Resize(..) => Event::Resized,
                _ => continue,
            });
        }
    }
    Ok(())
}
