//! Host, user and job names, as they were when the frame was made.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;

use lltop_model::names as model;
use serde::{Deserialize, Serialize};

#[derive(Default, Serialize, Deserialize)]
#[serde(default)]
pub struct Names {
    pub jobid_formats: Vec<String>,
    /// Two columns, which pack better than pairs.
    nids: Vec<Arc<str>>,
    hosts: Vec<Arc<str>>,
    users: BTreeMap<Arc<str>, Arc<str>>,
    jobs: Vec<Job>,
    #[serde(skip_serializing_if = "BTreeSet::is_empty")]
    uncertain_nodes: BTreeSet<Arc<str>>,
}

#[derive(Serialize, Deserialize)]
struct Job {
    id: Arc<str>,
    alias: Option<String>,
    uid: Option<Arc<str>>,
    user: Option<Arc<str>>,
    account: Option<String>,
    name: Option<String>,
    nodes: Vec<Arc<str>>,
    #[serde(default)]
    is_from_slurm: bool,
}

impl From<model::Names> for Names {
    fn from(names: model::Names) -> Self {
        let jobs = names.jobs.into_iter().map(|(id, job)| {
            let model::Job {
                alias,
                uid,
                user,
                account,
                name,
                nodes,
                is_from_slurm,
            } = Arc::unwrap_or_clone(job);
            Job {
                id,
                alias,
                uid,
                user,
                account,
                name,
                nodes,
                is_from_slurm,
            }
        });
        let (nids, hosts) = names.hosts.into_iter().unzip();
        Self {
            jobid_formats: super::column(&names.jobid_formats, |format| format.pattern().into()),
            nids,
            hosts,
            users: names.users,
            jobs: jobs.collect(),
            uncertain_nodes: names.uncertain_nodes,
        }
    }
}

impl From<Names> for model::Names {
    fn from(names: Names) -> Self {
        let jobs = names.jobs.into_iter().map(|job| {
            let Job {
                id,
                alias,
                uid,
                user,
                account,
                name,
                nodes,
                is_from_slurm,
            } = job;
            (
                id,
                Arc::new(model::Job {
                    alias,
                    uid,
                    user,
                    account,
                    name,
                    nodes,
                    is_from_slurm,
                }),
            )
        });
        Self {
            jobid_formats: names
                .jobid_formats
                .iter()
                .flat_map(|pattern| pattern.parse())
                .collect(),
            hosts: names.nids.into_iter().zip(names.hosts).collect(),
            users: names.users,
            jobs: jobs.collect(),
            uncertain_nodes: names.uncertain_nodes,
        }
    }
}
