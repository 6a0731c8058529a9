//! Gives a frame its names and its findings.

use std::ops::Range;
use std::sync::Arc;
use std::time::Duration;

use lltop_collect::lookup::{Lookup, Polling};
use lltop_collect::nid_map::NidMap;
use lltop_model::frame::Frame;
use lltop_model::names::Names;
use tokio::time::Instant;

use super::options::NameOptions;
use crate::memory;

/// `slow_target` needs a few frames.
const FRAMES_REMEMBERED: usize = 5;

pub enum Naming {
    Lookup(Lookup),
    /// Names that need no look-up, as they are at the time of the call.
    Known(Box<dyn Fn() -> Arc<Names> + Send + Sync>),
}

impl Naming {
    /// Call it inside the runtime.
    pub fn of(options: &NameOptions, nid_map: NidMap, polling: Polling) -> Self {
        let jobid_formats = options.jobid_formats.clone();
        if !options.is_numeric {
            let scheduler = options.scheduler.clone();
            return Self::Lookup(Lookup::new(jobid_formats, nid_map, scheduler, polling));
        }
        let names = Arc::new(Names {
            jobid_formats,
            ..Names::default()
        });
        Self::Known(Box::new(move || names.clone()))
    }

    pub fn lookup(&self) -> Option<&Lookup> {
        match self {
            Self::Lookup(lookup) => Some(lookup),
            Self::Known(_) => None,
        }
    }

    pub fn names(&self) -> Arc<Names> {
        match self {
            Self::Lookup(lookup) => lookup.names(),
            Self::Known(names) => names(),
        }
    }

    pub fn names_during(&self, period: &Range<Instant>) -> Arc<Names> {
        match self {
            Self::Lookup(lookup) => lookup.names_during(period),
            Self::Known(names) => names(),
        }
    }

    /// Starts the look-ups for a frame, and waits at most `patience` for its users' names or,
    /// with `everything`, for all.
    pub async fn prepare(&self, frame: &Frame, patience: Duration, everything: bool) {
        if let Some(lookup) = self.lookup() {
            lookup.want(frame);
            lookup.settle(patience, everything).await;
        }
    }
}

#[derive(Default)]
pub struct Judge {
    /// Oldest first; the last is the newest frame. Each is reduced to fit the memory limit.
    recent: Vec<Arc<Frame>>,
    whole_newest: Option<Arc<Frame>>,
}

impl Judge {
    pub fn finish(&mut self, mut frame: Frame, names: Arc<Names>) -> Arc<Frame> {
        self.whole_newest = None;
        frame.names = names;
        frame.judgement = lltop_analyze::load::judge(&frame, &self.recent);
        let frame = Arc::new(frame);
        self.recent
            .drain(..self.recent.len().saturating_sub(FRAMES_REMEMBERED - 1));
        self.recent.push(memory::reduced(&frame));
        self.whole_newest = Some(frame.clone());
        frame
    }

    /// The newest frame in the form that may be kept for long.
    pub fn reduced_newest(&self) -> Option<Arc<Frame>> {
        self.recent.last().cloned()
    }

    /// The newest frame again, if `names` are not the ones that it has.
    pub fn rename(&mut self, names: Arc<Names>) -> Option<Arc<Frame>> {
        let newest = self
            .whole_newest
            .take_if(|newest| !Arc::ptr_eq(&newest.names, &names) && newest.names != names)?;
        self.recent.pop();
        self.finish(Arc::unwrap_or_clone(newest), names);
        self.reduced_newest()
    }
}
