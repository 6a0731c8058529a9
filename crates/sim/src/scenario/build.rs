//! Builds the site of a scenario.

use super::draft::Draft;
use super::spec::{Scenario, Spec};
use crate::model::cluster::Cluster;
use crate::site::description::Site;
use crate::site::layout::Size;

impl Cluster {
    /// The cluster of a built-in scenario.
    pub fn new(spec: Spec) -> Self {
        Self::from_valid_site(Site::new(&spec))
    }
}

impl Site {
    /// The site of a built-in scenario, which the caller can still change.
    pub fn new(spec: &Spec) -> Self {
        let size = size(spec);
        let site = Self {
            epoch: spec.epoch,
            version: spec.version,
            job_ids: spec.job_ids,
            ..Self::idle(&size)
        };
        let mut draft = Draft::new(site, spec.seed);
        match spec.scenario {
            Scenario::Mixed => draft.mixed(),
            Scenario::MetadataStorm => draft.metadata_storm(),
            Scenario::BandwidthHog => draft.bandwidth_hog(),
            Scenario::SmallIo => draft.small_io(),
            Scenario::LockFight => draft.lock_contention(),
            Scenario::HotTarget => draft.hot_target(),
            Scenario::SlowTarget => draft.slow_target(),
            Scenario::Queueing => draft.queueing(),
            Scenario::TwoCulprits => draft.two_culprits(),
            Scenario::SlowMdt => draft.slow_mdt(),
            Scenario::SlowClient => draft.slow_client(),
            Scenario::SlowServer => draft.slow_server(),
            Scenario::DeadServer => draft.dead_server(),
            Scenario::Recovery => draft.recovery(),
            Scenario::TargetFull => draft.target_full(),
            Scenario::Filling => draft.filling(),
            Scenario::InodesFull => draft.inodes_full(),
            Scenario::Unhealthy => draft.unhealthy(),
            Scenario::FrozenClient => draft.frozen_client(),
            Scenario::LoneJob => draft.lone_job(),
            Scenario::Quiet => draft.quiet(),
            Scenario::Busy => draft.busy(),
            Scenario::Failover => draft.failover(),
            Scenario::NoJobstats => draft.no_jobstats(),
            Scenario::LoginStorm => draft.login_storm(),
            Scenario::AwkwardIds => draft.awkward_ids(),
            Scenario::Steady => draft.steady(),
            Scenario::Churn => draft.churn(&size),
            Scenario::Large => draft.large(&size, spec.seed),
            Scenario::ManyFaults => draft.many_faults(),
            Scenario::SlabLeak => draft.slab_leak(),
            Scenario::SlowDisk => draft.slow_disk(),
            Scenario::HotNode => draft.hot_node(),
        }
        if !matches!(spec.scenario, Scenario::Steady | Scenario::SlowDisk) {
            draft.site.add_noise(spec.seed);
            draft.add_server_traffic();
        }
        draft.site
    }
}

fn size(spec: &Spec) -> Size {
    let at_least = |clients: usize, osts: usize, oss: usize| Size {
        clients: spec.size.clients.max(clients),
        osts: spec.size.osts.max(osts),
        oss: spec.size.oss.max(oss),
        ..spec.size
    };
    match spec.scenario {
        Scenario::Large | Scenario::Churn | Scenario::Quiet => at_least(2, 1, 1),
        Scenario::Steady => at_least(8, 1, 1),
        Scenario::ManyFaults | Scenario::SlabLeak => Size::default(),
        Scenario::SlowDisk => Size {
            oss: 24,
            osts: 288,
            clients: 4,
            ..Size::default()
        },
        Scenario::HotNode => Size {
            clients: 2000,
            ..Size::default()
        },
        _ => at_least(32, 4, 2),
    }
}
