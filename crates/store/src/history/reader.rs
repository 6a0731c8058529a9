//! Reads a period of load from roll-ups where they cover it, and from samples elsewhere.

use std::path::PathBuf;
use std::sync::Arc;
use std::time::Duration;

use jiff::Timestamp;
use jiff::tz::TimeZone;
use lltop_model::frame::Frame;
use lltop_model::job_index::{self, JobIndex, JobPeriod};
use lltop_model::merge::{Merger, Rollup};
use lltop_model::when::Period;

use super::archive::Archive;
use super::catalog::Catalog;
use super::event::{Event, Events};
use super::expiry;
use super::plan::{Piece, Request};
use super::shelf::Shelf;
use super::window::{Level, Window, step_number};
use crate::recording::{Error, Reading, Recording};

/// Options for opening a [`History`].
#[derive(Debug, Clone)]
pub struct HistoryOptions {
    /// Only frames that end within this period are read.
    pub period: Period,
    /// The time zone for times in messages.
    pub zone: TimeZone,
    /// The user's own directory for roll-ups that cannot be saved beside the samples.
    pub cache: Option<PathBuf>,
    /// Samples have more detail, so they are read if the period has at most this many bytes of them.
    pub max_sample_bytes: u64,
}

impl Default for HistoryOptions {
    fn default() -> Self {
        Self {
            period: Period::default(),
            zone: TimeZone::UTC,
            cache: None,
            max_sample_bytes: 16 << 20,
        }
    }
}

/// A period of recorded load. Roll-ups that it needs are built and saved as it is read.
pub struct History {
    archive: Archive,
    options: HistoryOptions,
}

impl History {
    /// Lists the samples and roll-ups at `paths`. Only a single directory has roll-ups of its own.
    pub fn open(paths: &[PathBuf], options: HistoryOptions) -> Result<Self, Error> {
        let catalog = Catalog::read(paths)?;
        let mut shelves = Vec::new();
        if let [directory] = paths
            && directory.is_dir()
        {
            shelves.push(Shelf::beside(directory));
        }
        if let Some(cache) = &options.cache {
            expiry::clean_cache(cache);
            shelves.push(Shelf::in_cache(cache, paths));
        }
        let writable = (0..shelves.len())
            .filter(|&at| shelves[at].is_own())
            .collect();
        let archive = Archive::new(
            catalog,
            shelves,
            writable,
            options.zone.clone(),
            Timestamp::now(),
        );
        Ok(Self { archive, options })
    }

    /// Reads samples wherever they still exist, however long that takes.
    pub fn prefer_samples(&mut self) {
        self.options.max_sample_bytes = u64::MAX;
    }

    /// The ends of the first and the last frame in the period, or times just outside them. `None`
    /// if nothing was recorded in the period.
    pub fn extent(&mut self) -> Option<(Timestamp, Timestamp)> {
        let period = self.options.period;
        let own = Vec::from_iter(self.archive.own_windows().filter(|it| it.overlaps(period)));
        let mut of_rollup = |window: &Window| {
            let head = self.archive.find(*window)?.head;
            let first = period.from.map_or(head.first, |it| it.max(head.first));
            let last = period.to.map_or(head.last, |it| it.min(head.last));
            (first <= last).then_some((first, last))
        };
        let ends = [
            own.iter().find_map(&mut of_rollup),
            own.iter().rev().find_map(&mut of_rollup),
        ];
        let extents = ends
            .into_iter()
            .chain([self.archive.catalog.extent(period)])
            .flatten();
        extents.reduce(|a, b| (a.0.min(b.0), a.1.max(b.1)))
    }

    /// A width that divides the period into at most about `steps`, and that suits the roll-ups. It
    /// is zero if the period is too short for them to be fine enough.
    pub fn step_for(&mut self, steps: usize) -> Duration {
        // A step of several hours would cost as many roll-ups, so after one hour come six.
        const WIDTHS_MIN: [u64; 5] = [10, 20, 30, 60, 360];
        // Past this, whole days are fine enough, and take a third of the time to read.
        const LONG_S: u64 = 21 * 86_400;
        let (first, last) = self.extent().unwrap_or_default();
        let length_s = last.duration_since(first).as_secs().unsigned_abs();
        if length_s < Level::SixHours.seconds() as u64 {
            return Duration::ZERO;
        }
        let least_min = length_s / 60 / steps.max(1) as u64;
        let width_min = WIDTHS_MIN.into_iter().find(|&it| it >= least_min);
        let width_min = width_min.filter(|_| length_s <= LONG_S);
        Duration::from_secs(60 * width_min.unwrap_or(least_min.next_multiple_of(24 * 60)))
    }

    /// Passes on the period in steps that end at multiples of `width` in UTC, or as one step if
    /// there is no width. With a width of zero, each sample is a step. Where samples have been
    /// deleted, no step is shorter than their roll-up.
    ///
    /// `adjust` is applied to each sample and roll-up before they are merged.
    pub fn steps(
        &mut self,
        width: Option<Duration>,
        adjust: &dyn Fn(&mut Rollup),
        each: &mut dyn FnMut(Rollup),
        events: &mut dyn FnMut(Event),
    ) -> Result<(), Error> {
        let mut steps = Steps {
            width,
            adjust,
            each,
            current: None,
            has_hole: false,
        };
        for piece in self.plan(width, self.has_few_samples(), events)? {
            match piece {
                Piece::Rollup(window) => {
                    let rollup = self
                        .archive
                        .rollup(window, &mut |it| steps.note(it, events))?;
                    rollup.into_iter().for_each(|it| steps.add(it));
                    events(Event::Reached(window.end()));
                }
                Piece::Samples(period) => {
                    self.archive.read_samples(period, &mut |item| match item {
                        Ok(frame) => steps.add(Rollup::of(Arc::unwrap_or_clone(frame))),
                        Err(event) => steps.note(event, events),
                    })?
                }
            }
        }
        steps.flush();
        Ok(())
    }

    /// The times at which the job with this id had traffic, in order. The id of an array job finds
    /// all of its tasks.
    pub fn job_periods(
        &mut self,
        id: &str,
        events: &mut dyn FnMut(Event),
    ) -> Result<Vec<JobPeriod>, Error> {
        let request = self.request(None, self.has_few_samples());
        let mut pieces = self.plan(None, request.prefers_samples, events)?;
        pieces.reverse();
        let mut index = JobIndex::default();
        let wanted = |job: &str, alias: Option<&str>| job_index::is_named_by(id, job, alias);
        while let Some(piece) = pieces.pop() {
            let window = match piece {
                Piece::Rollup(window) => window,
                Piece::Samples(period) => {
                    self.archive.read_samples(period, &mut |item| match item {
                        Ok(frame) => index.add_frame(&frame, wanted),
                        Err(event) => events(event),
                    })?;
                    continue;
                }
            };
            if let Some(periods) = self.archive.jobs(window, events)? {
                let periods = periods
                    .into_iter()
                    .filter(|it| wanted(&it.job, it.alias.as_deref()));
                periods.for_each(|it| index.add(it));
                events(Event::Reached(window.end()));
                continue;
            }
            if !self.archive.has_samples(window) && window.level <= Level::Hour {
                events(Event::Problem(format!(
                    "the jobs from {} to {} were too many to index, and their samples have been deleted",
                    self.archive.show(window.first()),
                    self.archive.show(window.end())
                )));
            }
            let mut finer = Vec::new();
            if window.level == Level::TenMinutes {
                request.add_samples(window, &mut finer);
            }
            for part in window.parts() {
                request.cover(part, &mut self.archive, &mut finer, events)?;
            }
            pieces.extend(finer.into_iter().rev());
        }
        Ok(index.finish())
    }

    fn has_few_samples(&self) -> bool {
        let files = self.archive.catalog.within(self.options.period);
        files.map(|file| file.metadata.len()).sum::<u64>() <= self.options.max_sample_bytes
    }

    fn request(&self, width: Option<Duration>, prefers_samples: bool) -> Request {
        Request {
            period: self.options.period,
            width,
            prefers_samples,
        }
    }

    fn plan(
        &mut self,
        width: Option<Duration>,
        prefers_samples: bool,
        events: Events,
    ) -> Result<Vec<Piece>, Error> {
        let reading = Reading {
            zone: self.options.zone.clone(),
            ..Reading::default()
        };
        let undated = Recording::<Frame>::open(&self.archive.catalog.undated, reading, |_, _| {});
        for problem in undated.iter().flat_map(Recording::problems) {
            events(problem.into());
        }
        let (request, mut pieces) = (self.request(width, prefers_samples), Vec::new());
        for day in self.archive.days(request.period) {
            request.cover(day, &mut self.archive, &mut pieces, events)?;
        }
        Ok(pieces)
    }
}

/// Merges samples and roll-ups into steps.
struct Steps<'a> {
    width: Option<Duration>,
    adjust: &'a dyn Fn(&mut Rollup),
    each: &'a mut dyn FnMut(Rollup),
    /// The step's number, and what it has so far.
    current: Option<(Option<i128>, Step)>,
    /// Something could not be read since the last step was passed on.
    has_hole: bool,
}

enum Step {
    One(Box<Rollup>),
    Several(Box<Merger>),
}

impl Step {
    fn into_merger(self) -> Box<Merger> {
        match self {
            Self::Several(merger) => merger,
            Self::One(rollup) => {
                let mut merger = Box::<Merger>::default();
                merger.add_rollup(&rollup);
                merger
            }
        }
    }
}

impl Steps<'_> {
    fn add(&mut self, mut part: Rollup) {
        (self.adjust)(&mut part);
        let number = match self.width {
            Some(width) => part.outline.end.and_then(|end| step_number(end, width)),
            None => Some(0),
        };
        let step = match self
            .current
            .take_if(|it| number.is_some() && it.0 == number)
        {
            Some((_, step)) => {
                let mut merger = step.into_merger();
                merger.add_rollup(&part);
                Step::Several(merger)
            }
            None => {
                self.flush();
                Step::One(Box::new(part))
            }
        };
        self.current = Some((number, step));
    }

    fn note(&mut self, event: Event, events: Events) {
        self.has_hole |= matches!(event, Event::Unreadable(_));
        events(event);
    }

    fn flush(&mut self) {
        let Some((_, step)) = self.current.take() else {
            return;
        };
        let has_hole = std::mem::take(&mut self.has_hole);
        (self.each)(match step {
            // Between single samples, the gap in time shows the hole.
            Step::One(rollup) if !has_hole || self.width == Some(Duration::ZERO) => *rollup,
            step => {
                let mut merger = step.into_merger();
                if has_hole {
                    merger.skip();
                }
                merger.finish_rollup()
            }
        });
    }
}
