//! Notes when one response was requested and when it arrived.

use std::time::Duration;

use nix::time::ClockId;

use crate::counters::Window;

pub(crate) struct Stopwatch {
    asked_s: f64,
    began_s: f64,
}

impl Stopwatch {
    /// Call it before connecting.
    pub fn start() -> Self {
        let asked_s = now_s();
        Self {
            asked_s,
            began_s: asked_s,
        }
    }

    pub fn note_beginning(&mut self) {
        self.began_s = now_s();
    }

    /// The times of a response that has just ended.
    pub fn window(&self) -> Window {
        Window {
            asked_s: self.asked_s,
            began_s: self.began_s,
            ended_s: now_s(),
        }
    }
}

/// `Instant` does not advance while a laptop sleeps, so the servers' clocks would seem to have
/// stepped.
pub(crate) fn now_s() -> f64 {
    let now = ClockId::CLOCK_BOOTTIME.now();
    now.map_or(f64::NAN, |now| Duration::from(now).as_secs_f64())
}
