//! Who is responsible for a load.

use std::sync::Arc;

use serde::{Deserialize, Serialize};

use crate::entity::Entity;

/// A job if `job` is known, else the jobs of `user`, else `client`. Ids are written as in a
/// row's key.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Culprit {
    /// The job part of its job ids.
    pub job: Option<Arc<str>>,
    /// The uid.
    pub user: Option<Arc<str>>,
    /// Beside a job or user, the client that sends nearly all of their load.
    pub client: Option<Arc<str>>,
    /// Its part of the load in question, from 0 to 1.
    pub share: Option<f64>,
    /// The hosts that a job's own job ids name. The scheduler's nodes are in the frame's names.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub hosts: Vec<Arc<str>>,
}

impl Culprit {
    /// The client, job and user, which identify it from frame to frame.
    pub fn ids(&self) -> [Option<&str>; 3] {
        [&self.client, &self.job, &self.user].map(Option::as_deref)
    }

    /// The job, user and client, as far as they are known.
    pub fn entities(&self) -> impl Iterator<Item = Entity> + use<> {
        let job = self.job.clone().map(Entity::Job);
        let user = self.user.clone().map(Entity::User);
        let client = self.client.clone().map(Entity::client);
        [job, user, client].into_iter().flatten()
    }
}
