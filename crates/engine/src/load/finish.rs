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

/// How many frames are kept for rules that need several, such as `slow_target`.
const RECENT_FRAMES: usize = 5;

/// Where the names of hosts, users and jobs come from.
pub enum Naming {
    Lookup(Lookup),
    /// Names that need no lookup, as they are at the time of the call.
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

    /// The resolver, unless the names are already known.
    pub fn lookup(&self) -> Option<&Lookup> {
        match self {
            Self::Lookup(lookup) => Some(lookup),
            Self::Known(_) => None,
        }
    }

    /// The names as they are now.
    pub fn names(&self) -> Arc<Names> {
        match self {
            Self::Lookup(lookup) => lookup.names(),
            Self::Known(names) => names(),
        }
    }

    /// The names, with only the jobs that held their nodes for the whole `period`.
    pub fn names_during(&self, period: &Range<Instant>) -> Arc<Names> {
        match self {
            Self::Lookup(lookup) => lookup.names_during(period),
            Self::Known(names) => names(),
        }
    }

    /// Starts the lookups for a frame, and waits at most `timeout` for its users' names or,
    /// with `everything`, for all.
    pub async fn prepare(&self, frame: &Frame, timeout: Duration, everything: bool) {
        if let Some(lookup) = self.lookup() {
            lookup.want(frame);
            lookup.settle(timeout, everything).await;
        }
    }
}

/// Adds names and findings to each frame, and keeps the recent frames that the rules need.
#[derive(Default)]
pub struct FrameFinisher {
    /// Oldest first; the last is the newest frame. Each is reduced to fit the memory limit.
    recent: Vec<Arc<Frame>>,
    whole_newest: Option<Arc<Frame>>,
}

impl FrameFinisher {
    /// Gives the frame its names, and runs the rules on it.
    pub fn finish(&mut self, mut frame: Frame, names: Arc<Names>) -> Arc<Frame> {
        self.whole_newest = None;
        frame.names = names;
        frame.results = lltop_analyze::load::judge(&frame, &self.recent);
        let frame = Arc::new(frame);
        self.recent
            .drain(..self.recent.len().saturating_sub(RECENT_FRAMES - 1));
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
