//! Tracks scripts that timed out when there is no persistent shell.
//!
//! Killing ssh does not end the remote script, and with a forced command lltop cannot ask the host
//! whether it is still running. But ssh exits when the script does, so the connection is kept open
//! as the sign that the script is still hung.

use std::time::Duration;

use tokio::sync::OwnedSemaphorePermit;
use tokio::task::JoinSet;
use tokio::time::timeout;

use crate::link::Link;

/// For how long a hung script prevents a new one from starting.
pub(crate) const HUNG_SCRIPT_HOLDOFF: Duration = Duration::from_secs(600);

/// The limit on kept connections over all hosts. Each uses a process and its file descriptors.
pub(crate) const MAX_KEPT: usize = 256;

/// How many hung scripts block a host. One is not enough, because it may be a dead connection to a
/// host that has since restarted.
const MAX_PER_HOST: usize = 2;

#[derive(Default)]
pub(crate) struct Overdue(JoinSet<()>);

impl Overdue {
    /// Keeps `link` open until its script ends. Without a permit, it is closed at once.
    pub fn keep(&mut self, link: Link, permit: Option<OwnedSemaphorePermit>) {
        if let Some(permit) = permit {
            self.0.spawn(async move {
                let _permit = permit;
                let _ = timeout(HUNG_SCRIPT_HOLDOFF, link.discard_response()).await;
            });
        }
    }

    pub fn blocks_new_scripts(&mut self) -> bool {
        while self.0.try_join_next().is_some() {}
        self.0.len() >= MAX_PER_HOST
    }
}
