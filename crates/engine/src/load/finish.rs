//! Gives a frame its names and its findings.

use std::ops::Range;
use std::sync::Arc;
use std::time::Duration;

use lltop_analyze::load::{Analyzer, Settings};
use lltop_collect::lookup::{Lookup, Polling};
use lltop_collect::nid_map::NidMap;
use lltop_model::frame::Frame;
use lltop_model::lifetime::Lifetimes;
use lltop_model::names::Names;
use tokio::time::Instant;

use super::options::NameOptions;
use crate::memory;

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

/// Adds names and findings to each frame.
pub struct FrameFinisher {
    pub analyzer: Analyzer,
    /// The newest frame, whole and reduced to fit the memory limit.
    newest: Option<[Arc<Frame>; 2]>,
}

impl FrameFinisher {
    pub fn new(settings: Settings) -> Self {
        Self {
            analyzer: Analyzer::new(settings),
            newest: None,
        }
    }

    /// Gives the frame its names, and runs the rules on it.
    pub fn finish(&mut self, mut frame: Frame, names: Arc<Names>) -> Arc<Frame> {
        self.newest = None;
        frame.names = names;
        frame.results = self.analyzer.evaluate(&frame);
        frame.lifetimes = Lifetimes::default();
        self.keep(frame)
    }

    fn keep(&mut self, frame: Frame) -> Arc<Frame> {
        let frame = Arc::new(frame);
        self.newest = Some([frame.clone(), memory::reduced(&frame)]);
        frame
    }

    /// The newest frame in the form that may be kept for long.
    pub fn reduced_newest(&self) -> Option<Arc<Frame>> {
        self.newest.as_ref().map(|[_, reduced]| reduced.clone())
    }

    /// The newest frame again, if `names` are not the ones that it has.
    pub fn rename(&mut self, names: Arc<Names>) -> Option<Arc<Frame>> {
        let has_changed = |[newest, _]: &mut [Arc<Frame>; 2]| {
            !Arc::ptr_eq(&newest.names, &names) && newest.names != names
        };
        let [whole, reduced] = self.newest.take_if(has_changed)?;
        drop(reduced);
        let mut frame = Arc::unwrap_or_clone(whole);
        frame.names = names;
        frame.results = self.analyzer.evaluate_again(&frame);
        self.keep(frame);
        self.reduced_newest()
    }
}
