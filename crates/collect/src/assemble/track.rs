//! What is known about one server, apart from whether it responds.

use std::collections::BTreeSet;

use lltop_model::frame::JobStats;
use lltop_model::status::{HostStatus, Service, State};
use lltop_model::target::Target;

#[derive(Debug, Default)]
pub(super) struct ServerTrack {
    /// A failover partner that serves nothing, as far as discovery knows.
    pub is_standby: bool,
    /// It reports targets at the same time as their owner: one machine under two names.
    pub is_alias: bool,
    /// The number of its last response, and the targets in it.
    pub reported: (u64, BTreeSet<Target>),
    pub job_stats: JobStats,
    pub healthy: Option<bool>,
    /// Since the last frame.
    pub skipped_lines: u64,
    services: Vec<Service>,
}

impl ServerTrack {
    /// `is_unshown`: no frame has shown the previous ones, so the new ones include them.
    pub fn set_services(&mut self, services: Vec<Service>, is_unshown: bool) {
        let earlier = std::mem::replace(&mut self.services, services);
        for service in self.services.iter_mut().filter(|_| is_unshown) {
            if let Some(unshown) = earlier.iter().find(|other| other.name == service.name) {
                service.add_earlier(unshown);
            }
        }
    }

    /// Adds the server's own values to its entry in a frame.
    pub fn complete(&mut self, mut server: HostStatus) -> HostStatus {
        server.skipped_lines = std::mem::take(&mut self.skipped_lines);
        if server.state != State::Missing {
            (server.services, server.healthy) = (self.services.clone(), self.healthy);
        }
        server
    }
}
