//! Draws on a frame, a key or a resize, and otherwise sleeps.

use std::io;
use std::sync::mpsc::Receiver;
use std::time::{Duration, Instant};

use jiff::tz::TimeZone;
use nix::errno::Errno;

use crate::player::Player;
use crate::shell::{Request, Screen, Shell};
use crate::source::{Event, FrameSource};
use crate::style::TerminalStyle;
use crate::terminal::Terminal;

/// The time between draws while keys keep arriving or a graph is being computed.
const BUSY_REDRAW: Duration = Duration::from_millis(100);

/// Slow work starts only after this long without a key, so that it does not delay a held key.
const KEY_PAUSE: Duration = Duration::from_millis(120);

/// Shows `screen` until the user quits, a signal arrives or the sender ends it.
pub fn run<F>(source: FrameSource<F>, screen: impl Screen<F>, color: bool) -> io::Result<()> {
    let mut terminal = Terminal::open(&source.waker)?;
    let player = Player::new(source.timeline, source.start, TimeZone::system());
    let mut shell = Shell::around(player, screen, TerminalStyle::of_locale(color));
    match handle_events(&mut terminal, &mut shell, &source.events) {
        // The terminal hung up, and a draw failed before SIGHUP arrived.
        Err(error) if error.raw_os_error() == Some(Errno::EIO as i32) => Ok(()),
        Ok(()) if !terminal.is_taken() => Err(io::Error::other("a thread of lltop crashed")),
        result => result,
    }
}

fn handle_events<F>(
    terminal: &mut Terminal,
    shell: &mut Shell<F, impl Screen<F>>,
    events: &Receiver<Event>,
) -> io::Result<()> {
    let mut keys_pause_at = Instant::now();
    loop {
        terminal.draw(|buffer| shell.draw(buffer))?;
        let drawn = Instant::now();
        let mut needs_redraw = false;
        while !needs_redraw || drawn.elapsed() < BUSY_REDRAW {
            needs_redraw |= shell.player.tick(Instant::now()) | shell.take_awaited();
            let event = match events.try_recv() {
                Ok(event) => event,
                Err(_) if needs_redraw => break,
                Err(_) if shell.has_slow_work() && Instant::now() < keys_pause_at => {
                    let pause = keys_pause_at.saturating_duration_since(Instant::now());
                    match events.recv_timeout(pause) {
                        Ok(event) => event,
                        Err(_) => continue,
                    }
                }
                Err(_) if shell.work() => match work_until(shell, events, drawn + BUSY_REDRAW) {
                    Some(event) => event,
                    None => break,
                },
                Err(_) => match events.recv_timeout(idle_timeout(shell)) {
                    Ok(event) => event,
                    Err(_) => continue,
                },
            };
            needs_redraw = true;
            if matches!(event, Event::Key(_)) {
                keys_pause_at = Instant::now() + KEY_PAUSE;
            }
            match event {
                Event::Key(key) => match shell.press(key) {
                    Some(Request::Quit) => return Ok(()),
                    Some(Request::Repaint) => terminal.forget_contents()?,
                    Some(Request::Suspend) => terminal.suspend()?,
                    None => {}
                },
                Event::Resized => {}
                Event::Continued => terminal.resume()?,
                Event::Frames => shell.player.catch_up(),
                Event::Progress(text) => shell.progress = text,
                Event::End => return Ok(()),
            }
        }
    }
}

/// How long to sleep if no event arrives.
fn idle_timeout<F>(shell: &Shell<F, impl Screen<F>>) -> Duration {
    let timeout = shell.player.poll_timeout(Instant::now());
    if shell.is_awaiting() {
        timeout.min(BUSY_REDRAW)
    } else {
        timeout
    }
}

/// Does the screen's background work in steps, until it is done, an event arrives or the deadline
/// passes.
fn work_until<F>(
    shell: &mut Shell<F, impl Screen<F>>,
    events: &Receiver<Event>,
    deadline: Instant,
) -> Option<Event> {
    loop {
        let event = events.try_recv().ok();
        if event.is_some() || Instant::now() >= deadline || !shell.work() {
            return event;
        }
    }
}
