//! What the job ids in a summed cell have in common, as columns.

use std::sync::Arc;

use lltop_model::group::{DetailLevel, Group};
use serde::{Deserialize, Serialize};

use crate::load::column;

const DETAILS: [DetailLevel; 4] = [
    DetailLevel::Nothing,
    DetailLevel::User,
    DetailLevel::Program,
    DetailLevel::Job,
];

#[derive(Default, Serialize, Deserialize)]
#[serde(default)]
pub(super) struct Groups {
    /// A position in [`DETAILS`].
    detail: Vec<usize>,
    job: Vec<Option<Arc<str>>>,
    program: Vec<Option<Arc<str>>>,
    account: Vec<Option<Arc<str>>>,
    uid: Vec<Option<Arc<str>>>,
    uid_from_scheduler: Vec<bool>,
    folded: Vec<bool>,
}

impl Groups {
    pub fn of(groups: &[&Arc<Group>]) -> Self {
        Self {
            detail: column(groups, |it| DETAILS.partition_point(|&at| at < it.detail)),
            job: column(groups, |it| it.job.clone()),
            program: column(groups, |it| it.program.clone()),
            account: column(groups, |it| it.account.clone()),
            uid: column(groups, |it| it.uid.clone()),
            uid_from_scheduler: column(groups, |it| it.uid_from_scheduler),
            folded: column(groups, |it| it.is_folded),
        }
    }

    pub fn len(&self) -> usize {
        self.detail.len()
    }

    pub fn is_empty(&self) -> bool {
        self.detail.is_empty()
    }

    pub fn texts(&self) -> impl Iterator<Item = &Arc<str>> {
        let columns = [&self.job, &self.program, &self.account, &self.uid];
        columns.into_iter().flatten().flatten()
    }

    pub fn to_model(&self) -> Option<Vec<Arc<Group>>> {
        let group = |(at, &detail): (usize, &usize)| {
            Some(Arc::new(Group {
                detail: *DETAILS.get(detail)?,
                job: self.job.get(at)?.clone(),
                program: self.program.get(at)?.clone(),
                account: self.account.get(at)?.clone(),
                uid: self.uid.get(at)?.clone(),
                uid_from_scheduler: *self.uid_from_scheduler.get(at)?,
                is_folded: *self.folded.get(at)?,
            }))
        };
        self.detail.iter().enumerate().map(group).collect()
    }
}
