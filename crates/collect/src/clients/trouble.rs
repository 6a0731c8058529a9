//! Why a client gave no counters, and what to do about it.

use lltop_transport::sudo::{self, Obstacle};
use lltop_transport::{Reply, denial};

use super::plan;
use super::reading::Reading;
use crate::ledger::Unusable;
use crate::live::Trouble;

const BECOME_ROOT: &str = "a client's counters need root: run lltop or log in as root, or allow `sudo lctl` by the rule that `lltop --source clients --dry-run` prints and drop --no-sudo";

/// A command that did not run, or did not run to its end.
pub(super) fn of_reply(reply: &Reply) -> Option<Trouble> {
    let Some(obstacle) = Obstacle::of(reply) else {
        return reply.was_cut().then(|| cut(reply));
    };
    let remedy = match (&obstacle, &reply.sudo_attempt) {
        (Obstacle::NotFound(_), _) => {
            "name nodes that mount Lustre; on one, lctl is on PATH or in /usr/sbin".to_owned()
        }
        (_, Some(attempt)) => format!(
            "a client's counters need root: run lltop or log in as root, or put this rule in /etc/sudoers.d/lltop on each client:\n{}",
            plan::sudoers(&attempt.user, &attempt.path)
        ),
        (_, None) => BECOME_ROOT.to_owned(),
    };
    let remedy = sudo::remedy_beyond_rules(reply).unwrap_or(remedy);
    Some(Trouble::new(obstacle.to_string(), remedy))
}

pub(super) fn cut(reply: &Reply) -> Trouble {
    Trouble::new(
        format!("its answer was cut short (status {})", reply.status),
        "look on the node for what ended lctl, such as the OOM killer",
    )
}

/// Text that came whole and has no counters to use. `may_be_unmounted`: it had some before, and
/// nothing else says that Lustre is mounted. Saved text has no `reply`.
pub(super) fn of_reading(
    reading: &Reading,
    may_be_unmounted: bool,
    reply: Option<&Reply>,
) -> Option<Trouble> {
    let is_locked_down = reading.shows_lockdown || reply.is_some_and(Reply::shows_lockdown);
    if is_locked_down && !reading.has_rpc_counters() {
        return Some(Trouble::lockdown());
    }
    let is_root = reply.is_some_and(Reply::ran_as_root);
    let root_remedy = if is_root {
        denial::ROOT_REMEDY
    } else {
        BECOME_ROOT
    };
    if let Some(unusable) = &reading.unusable {
        let remedy = match unusable {
            Unusable::Garbled => root_remedy,
            Unusable::TooMany { .. } => {
                "run the command that --source clients --dry-run shows on the node, and look at what it prints"
            }
        };
        return Some(Trouble::new(unusable.to_string(), remedy));
    }
    if reading.has_rpc_counters() {
        None
    } else if !reading.mounts.is_empty() {
        let hint = if is_root { "" } else { ", which need root" };
        Some(Trouble::new(
            format!("it shows no osc or mdc stats{hint}"),
            root_remedy,
        ))
    } else if may_be_unmounted && reading.has_params {
        None
    } else {
        let hint = if is_root {
            "debugfs is missing"
        } else {
            "they need root"
        };
        Some(Trouble::new(
            format!("lctl finds no client counters: Lustre is not mounted, or {hint}"),
            format!("name nodes that mount Lustre; {root_remedy}"),
        ))
    }
}
