//! Scripts that timed out on a connection of their own.
//!
//! Killing ssh does not end the script, and a forced command lets us ask the host nothing about it.
//! But ssh ends when the script does. So the connection is kept, and stands for the hung read.

use std::time::Duration;

use tokio::task::JoinSet;
use tokio::time::timeout;

use crate::Connector;
use crate::link::Link;

/// How long a hung read keeps another from starting.
pub(crate) const CAUTION: Duration = Duration::from_secs(600);

/// Over all hosts. Each takes a process and its descriptors.
pub(crate) const MAX_KEPT: usize = 256;

/// One is not enough: it may be a dead connection to a host that has restarted since.
const MAX_PER_HOST: usize = 2;

#[derive(Default)]
pub(crate) struct Overdue(JoinSet<()>);

impl Overdue {
    pub fn keep(&mut self, link: Link, connector: &Connector) {
        if let Some(place) = connector.place_for_overdue() {
            self.0.spawn(async move {
                let _place = place;
                let _ = timeout(CAUTION, link.discard_answer()).await;
            });
        }
    }

    pub fn forbids_another(&mut self) -> bool {
        while self.0.try_join_next().is_some() {}
        self.0.len() >= MAX_PER_HOST
    }
}
