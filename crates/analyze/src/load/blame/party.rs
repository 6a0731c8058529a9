//! A job, user or client, with its load.

use std::collections::BTreeSet;
use std::sync::Arc;

use lltop_model::delta::Who;
use lltop_model::entity::Entity;
use lltop_model::load::Load;
use lltop_model::observation::Culprit;
use lltop_model::query::Row;

/// One sender of a load.
pub(in crate::load) struct Party {
    /// It has no share yet.
    pub who: Culprit,
    pub load: Load,
    /// Its load by the measure.
    pub amount: f64,
    pub is_stale: bool,
    /// The clients whose counters have its load. It is empty if job statistics have it.
    pub(super) clients: BTreeSet<Arc<str>>,
    /// The whole job ids that have its load. They are looked up only for culprits.
    pub(super) job_ids: BTreeSet<Arc<str>>,
}

impl Party {
    pub(super) fn new(who: Culprit, row: &Row, amount: f64) -> Self {
        Self {
            who,
            load: row.load.clone(),
            amount,
            is_stale: row.is_stale,
            clients: BTreeSet::new(),
            job_ids: BTreeSet::new(),
        }
    }

    /// Whether nothing is known but the client. Several such parties may be one job.
    pub fn is_only_a_client(&self) -> bool {
        self.who.job.is_none() && self.who.user.is_none()
    }

    pub(super) fn absorb(&mut self, other: Self) {
        self.load.add(&other.load, |_| true);
        self.amount += other.amount;
        self.is_stale |= other.is_stale;
        self.clients.extend(other.clients);
    }

    pub(super) fn owns(&self, who: &Who) -> bool {
        match who {
            Who::Job(id) => self.job_ids.contains(id),
            Who::Client(nid) => self.clients.contains(nid),
            Who::Group(_) | Who::Untagged | Who::Folded => false,
        }
    }
}

pub(in crate::load) fn key_of(row: &Row) -> Option<&str> {
    row.key.first()?.as_deref()
}

/// The client of a row by client.
pub(in crate::load) fn client_of(row: &Row) -> Option<Entity> {
    row.key.first()?.clone().map(Entity::client)
}

/// Not an estimate, a server, `0@lo` or a blank id.
pub(in crate::load) fn can_be_blamed(row: &Row) -> bool {
    let is_named = key_of(row).is_some_and(|key| !key.is_empty());
    is_named && row.label.is_none() && !row.estimated && !row.load.has_no_span
}
