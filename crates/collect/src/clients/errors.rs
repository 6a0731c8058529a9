//! Why a client's text has no counters to use.

use lltop_transport::Reply;

use super::response::ClientResponse;
use crate::driver::error::{ErrorCause, HostError};
use crate::driver::remedy::{HostKind, Remedy};

/// Rejects complete text that has no counters. `may_be_unmounted`: the client had some before,
/// and nothing else says that Lustre is mounted. Saved text has no `reply`.
pub(crate) fn check(
    response: &ClientResponse,
    may_be_unmounted: bool,
    reply: Option<&Reply>,
) -> Result<(), HostError> {
    let is_locked_down = response.shows_lockdown || reply.is_some_and(Reply::shows_lockdown);
    if is_locked_down && !response.has_rpc_counters() {
        return Err(HostError::lockdown());
    }
    let ran_as_root = reply.is_some_and(Reply::ran_as_root);
    let remedy = Remedy::for_hidden_counters(HostKind::Client, ran_as_root);
    if let Some(why) = &response.unusable {
        Err(HostError::unusable(
            why.clone(),
            HostKind::Client,
            ran_as_root,
        ))
    } else if response.has_rpc_counters() {
        Ok(())
    } else if !response.mounts.is_empty() {
        Err(HostError::new(
            ErrorCause::RpcCountersHidden { ran_as_root },
            remedy,
        ))
    } else if may_be_unmounted && response.has_params {
        Ok(())
    } else {
        let remedy = Remedy::CheckMounted(HostKind::Client, Box::new(remedy));
        Err(HostError::new(
            ErrorCause::NotAClient { ran_as_root },
            remedy,
        ))
    }
}
