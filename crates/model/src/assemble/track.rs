//! What is known of one server between its answers.

use std::collections::BTreeSet;
use std::sync::Arc;

use crate::frame::JobStats;
use crate::status::{Hold, Server, Service, State};
use crate::target::Target;

#[derive(Debug)]
pub(super) struct Track {
    pub server: Server,
    pub order: usize,
    /// A failover partner that serves nothing, as far as discovery knows.
    pub is_standby: bool,
    /// It reports targets at the same time as their owner: one machine under two names.
    pub is_alias: bool,
    pub is_fresh: bool,
    pub failure: Option<String>,
    hold: Option<Hold>,
    /// The number of its last answer, and the targets in it.
    pub reported: (u64, BTreeSet<Target>),
    pub job_stats: JobStats,
}

impl Track {
    pub fn new(name: &Arc<str>, order: usize) -> Self {
        Self {
            server: Server::new(name.clone(), State::Missing),
            order,
            is_standby: false,
            is_alias: false,
            is_fresh: false,
            failure: None,
            hold: None,
            reported: Default::default(),
            job_stats: JobStats::Unread,
        }
    }

    pub fn take(&mut self, services: Vec<Service>, hold: Option<Hold>) {
        let earlier = std::mem::replace(&mut self.server.services, services);
        for service in self.server.services.iter_mut().filter(|_| self.is_fresh) {
            if let Some(unpublished) = earlier.iter().find(|other| other.name == service.name) {
                service.extend(unpublished);
            }
        }
        (self.is_fresh, self.failure, self.hold) = (true, None, hold);
    }

    /// Its last answer still stands.
    pub fn vouches(&self, now_s: f64) -> bool {
        self.is_fresh || self.hold.is_some_and(|hold| hold.lasts(now_s))
    }

    /// `has_rates` is `None` for a server that serves no target.
    pub fn publish(&mut self, has_rates: Option<bool>, now_s: f64) -> Server {
        let mut server = self.server.clone();
        server.error = self
            .failure
            .clone()
            .or(server.error)
            .or(Some("no answer yet".to_owned()));
        server.state = match (self.is_fresh, has_rates) {
            (true, Some(false)) => {
                server.error = Some("its first answer is only a baseline".to_owned());
                State::Missing
            }
            (true, _) => {
                server.error = None;
                State::Ok
            }
            (false, Some(true)) if self.vouches(now_s) => State::Late,
            (false, _) => State::Missing,
        };
        if !self.is_fresh && self.failure.is_some() {
            server.fetch_s = None;
        }
        if server.state == State::Missing {
            server.services.clear();
            server.healthy = None;
        }
        (self.is_fresh, self.server.skipped_lines) = (false, 0);
        server
    }
}
