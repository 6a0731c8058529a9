//! What the background lookups have found so far.

use std::collections::BTreeMap;
use std::ops::Range;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use lltop_model::names::Names;
use lltop_model::observation::CollectionEvidence;
use tokio::time::Instant;

use super::history::History;

#[derive(Default)]
pub(super) struct Known {
    /// Its jobs have no nodes.
    pub names: Arc<Names>,
    pub history: History,
    pub scheduler: SchedulerStatus,
    /// How many calls to the scheduler have ended.
    pub calls: u64,
    pub placed: Option<Placed>,
}

/// The last names whose jobs were given nodes, and what they were made from.
pub(super) struct Placed {
    pub names: Arc<Names>,
    pub inputs: (Range<Instant>, u64),
    pub unplaced: Arc<Names>,
}

#[derive(Default)]
pub(super) struct SchedulerStatus {
    /// The first call has ended, or there is no scheduler.
    pub has_started: bool,
    pub notice: Option<CollectionEvidence>,
    pub last_call_succeeded: bool,
    /// When the call in progress becomes overdue.
    pub overdue_at: Option<Instant>,
}

impl SchedulerStatus {
    pub fn expects_response(&self) -> bool {
        self.last_call_succeeded && self.overdue_at.is_none_or(|at| Instant::now() < at)
    }
}

#[derive(Clone, Default)]
pub(super) struct Shared(Arc<Mutex<Known>>);

impl Shared {
    pub fn lock(&self) -> MutexGuard<'_, Known> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }

    /// Frames share their names until one changes.
    pub fn learn(
        &self,
        map: fn(&mut Names) -> &mut BTreeMap<Arc<str>, Arc<str>>,
        key: Arc<str>,
        name: Option<String>,
    ) {
        if let Some(name) = name {
            map(Arc::make_mut(&mut self.lock().names)).insert(key, name.into());
        }
    }
}
