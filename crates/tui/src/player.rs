//! Which frame is on the screen, and how that moves through time.

use std::ops::Range;
use std::sync::Arc;
use std::time::{Duration, Instant};

use jiff::Timestamp;
use jiff::tz::TimeZone;
use lltop_model::timeline::{LoadError, Mark, Timeline};
use lltop_model::when;

use crate::source::Start;

/// The replay speeds, in frames per second.
const SPEEDS: [usize; 8] = [1, 2, 5, 10, 30, 100, 300, 1000];
/// Faster replay skips frames.
const MAX_DRAWS_PER_S: usize = 10;
const REFRESH_EVERY: Duration = Duration::from_secs(1);

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
enum Motion {
    Paused,
    Playing {
        next: Instant,
    },
    /// At the newest frame, and moving on when another comes.
    Following,
}

/// The position in a timeline of frames, and whether it is paused, playing or following.
pub struct Player<F> {
    timeline: Box<dyn Timeline<F>>,
    start: Start,
    is_stalled: bool,
    zone: TimeZone,
    motion: Motion,
    speed: usize,
    next_refresh: Instant,
    position: usize,
    /// The current frame's mark. It is kept here because a paused frame may drop out of the
    /// timeline.
    mark: Mark,
    frame: Option<Result<Arc<F>, LoadError>>,
}

impl<F> Player<F> {
    pub(crate) fn new(timeline: Box<dyn Timeline<F>>, start: Start, zone: TimeZone) -> Self {
        let mut player = Self {
            is_stalled: timeline.is_stalled(),
            timeline,
            start,
            zone,
            motion: match start {
                Start::First => Motion::Paused,
                Start::Live | Start::Newest => Motion::Following,
            },
            speed: 1,
            next_refresh: Instant::now() + REFRESH_EVERY,
            position: 0,
            mark: Mark::default(),
            frame: None,
        };
        player.catch_up();
        player
    }

    /// The current frame, if there is one and it could be read.
    pub(crate) fn frame(&self) -> Option<&Arc<F>> {
        self.frame.as_ref()?.as_ref().ok()
    }

    /// Why the frame at this position could not be read.
    pub(crate) fn error(&self) -> Option<&LoadError> {
        self.frame.as_ref()?.as_ref().err()
    }

    pub(crate) fn position(&self) -> usize {
        self.position
    }

    pub(crate) fn is_live(&self) -> bool {
        self.start == Start::Live
    }

    /// Whether it follows live frames, or a recorder that is running.
    pub(crate) fn shows_the_present(&self) -> bool {
        self.start != Start::First && self.motion == Motion::Following && !self.is_stalled
    }

    /// Whether it follows a recorder whose next frame is overdue.
    pub(crate) fn is_recorder_silent(&self) -> bool {
        self.motion == Motion::Following && self.is_stalled
    }

    pub(crate) fn is_paused(&self) -> bool {
        self.motion == Motion::Paused
    }

    pub(crate) fn positions(&self) -> Range<usize> {
        self.timeline.positions()
    }

    pub(crate) fn mark(&self, position: usize) -> Option<Mark> {
        if position == self.position && self.frame.is_some() {
            return Some(self.mark);
        }
        self.timeline.mark(position)
    }

    /// Loads any frame, for a graph. It may read a file.
    pub(crate) fn load(&mut self, position: usize) -> Option<Arc<F>> {
        if position == self.position {
            return self.frame().cloned();
        }
        self.timeline.load(position).ok()
    }

    pub(crate) fn zone(&self) -> &TimeZone {
        &self.zone
    }

    /// The time of the current frame; in a replay, with its date and zone.
    pub(crate) fn time_text(&self) -> String {
        match self.mark.time {
            Some(time) if self.is_live() || self.shows_the_present() => self.clock(time),
            Some(time) => when::show(time, &self.zone),
            None => "no date".to_owned(),
        }
    }

    pub(crate) fn clock(&self, time: Timestamp) -> String {
        self.zone.to_datetime(time).strftime("%H:%M:%S").to_string()
    }

    /// A time of day, with its date if that is not the current frame's.
    pub(crate) fn short_time(&self, time: Timestamp) -> String {
        let local = self.zone.to_datetime(time);
        match self.mark.time.map(|now| self.zone.to_datetime(now).date()) {
            Some(today) if today == local.date() => self.clock(time),
            _ => local.strftime("%b %d %H:%M").to_string(),
        }
    }

    /// The pause or replay state for the status line. `None` while it shows the present.
    pub(crate) fn state_text(&self) -> Option<String> {
        Some(match (self.start, self.motion) {
            _ if self.shows_the_present() => return None,
            _ if self.is_recorder_silent() => "RECORDER SILENT".to_owned(),
            (Start::First, Motion::Paused) => "REPLAY paused".to_owned(),
            (_, Motion::Paused) => match self.positions().end.saturating_sub(self.position + 1) {
                0 => "PAUSED".to_owned(),
                behind => format!("PAUSED -{behind}"),
            },
            (_, Motion::Playing { .. }) => format!("REPLAY {} frames/s", SPEEDS[self.speed]),
            (_, Motion::Following) => "REPLAY at the end".to_owned(),
        })
    }

    /// Updates the current frame after the timeline has grown.
    pub(crate) fn catch_up(&mut self) {
        match self.motion {
            Motion::Following => self.show(usize::MAX),
            _ if self.frame.is_none() => self.show(0),
            _ => {}
        }
    }

    fn show(&mut self, position: usize) {
        let positions = self.positions();
        if !positions.is_empty() {
            self.position = position.clamp(positions.start, positions.end - 1);
            self.mark = self.timeline.mark(self.position).unwrap_or_default();
            self.frame = Some(self.timeline.load(self.position));
        }
    }

    pub(crate) fn pause_at(&mut self, position: usize) {
        if self.frame.is_some() {
            self.motion = Motion::Paused;
            self.show(position);
        }
    }

    /// Moves by `frames` and pauses. Returns whether there was a frame in that direction.
    pub(crate) fn step(&mut self, frames: isize) -> bool {
        let positions = self.positions();
        let possible = match frames {
            ..0 => self.position > positions.start,
            _ => self.position + 1 < positions.end,
        };
        if possible {
            self.pause_at(self.position.saturating_add_signed(frames));
        }
        possible
    }

    pub(crate) fn follow(&mut self) {
        self.motion = Motion::Following;
        self.catch_up();
    }

    pub(crate) fn toggle_pause(&mut self) {
        match self.motion {
            Motion::Paused if self.is_live() => self.follow(),
            Motion::Paused => self.play(),
            _ if self.frame.is_some() => self.motion = Motion::Paused,
            _ => {}
        }
    }

    fn play(&mut self) {
        self.motion = Motion::Playing {
            next: Instant::now() + self.playback_step().0,
        };
    }

    pub(crate) fn change_speed(&mut self, by: isize) {
        if !self.is_live() {
            self.speed = self.speed.saturating_add_signed(by).min(SPEEDS.len() - 1);
            self.play();
        }
    }

    /// How long each frame is shown, and by how many frames to advance then.
    fn playback_step(&self) -> (Duration, usize) {
        let per_s = SPEEDS[self.speed];
        let draws = per_s.min(MAX_DRAWS_PER_S);
        (Duration::from_secs(1) / draws as u32, per_s / draws)
    }

    /// Goes to a time that the user typed. Returns a remark if no frame is near it.
    pub(crate) fn jump(&mut self, text: &str) -> Result<Option<String>, String> {
        let time_at = |position| self.timeline.mark(position)?.time;
        let (first, last) = (
            self.positions().find_map(time_at),
            self.positions().rev().find_map(time_at),
        );
        let (Some(shown), Some(first), Some(last)) = (self.mark.time, first, last) else {
            return Err("these frames have no dates; step with t and T".to_owned());
        };
        let read = |now| when::parse(text, now, &self.zone).map_err(|error| error.to_string());
        let wanted = match text.trim_start().chars().next() {
            Some('-') => read(shown)?,
            // For a time of day without a date, prefer the recorded one nearest to the current
            // frame.
            Some('0'..='9') => {
                let half_a_day = jiff::SignedDuration::from_hours(12);
                let nearest = read(shown.checked_add(half_a_day).unwrap_or(shown))?;
                let candidates = [nearest, read(last)?];
                let recorded = candidates
                    .into_iter()
                    .find(|time| (first..=last).contains(time));
                recorded.unwrap_or(nearest)
            }
            _ => read(Timestamp::now())?,
        };
        self.pause_at(self.timeline.seek(wanted).unwrap_or(self.position));
        let off_s = self
            .mark
            .time
            .map_or(0.0, |time| time.duration_since(wanted).as_secs_f64());
        Ok((off_s.abs() > 2.0 * self.mark.span_s.unwrap_or(0.0) + 1.0)
            .then(|| format!("No frame at {}", when::show(wanted, &self.zone))))
    }

    /// How long the screen may sleep.
    pub(crate) fn poll_timeout(&self, now: Instant) -> Duration {
        match self.motion {
            _ if self.is_live() => Duration::from_secs(3600),
            Motion::Playing { next } => next.min(self.next_refresh).saturating_duration_since(now),
            _ => self.next_refresh.saturating_duration_since(now),
        }
    }

    /// Advances the replay, and looks for new frames in a recording. Returns whether anything
    /// changed.
    pub(crate) fn tick(&mut self, now: Instant) -> bool {
        let mut changed = false;
        if !self.is_live() && now >= self.next_refresh {
            self.next_refresh = now + REFRESH_EVERY;
            changed = self.timeline.refresh();
            if changed {
                self.catch_up();
            }
            let is_stalled = self.timeline.is_stalled();
            changed |= std::mem::replace(&mut self.is_stalled, is_stalled) != is_stalled;
        }
        if matches!(self.motion, Motion::Playing { next } if now >= next) {
            let (stay, stride) = self.playback_step();
            self.show(self.position + stride);
            self.motion = if self.position + 1 < self.positions().end {
                Motion::Playing { next: now + stay }
            } else {
                Motion::Following
            };
            changed = true;
        }
        changed
    }
}
