//! Why a server gave no counters, and what to do about it.

use lltop_transport::sudo::{self, Obstacle};
use lltop_transport::{Fault, Reply, denial};

use super::plan;
use crate::ledger::{Contents, Unusable};

const NEEDS_ROOT: &str = "these counters need root: log in as root, or allow `sudo lctl` by the rules that --dry-run prints and drop --no-sudo";

#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Trouble {
    /// One short line, which may hold the server's words.
    pub what: String,
    pub remedy: String,
    /// No shell could be had on it.
    pub is_unreachable: bool,
}

impl Trouble {
    pub(crate) fn new(what: impl Into<String>, remedy: impl Into<String>) -> Self {
        Self {
            what: what.into(),
            remedy: remedy.into(),
            is_unreachable: false,
        }
    }

    pub(crate) fn lockdown() -> Self {
        Self::new(denial::LOCKDOWN, denial::LOCKDOWN_REMEDY)
    }

    /// Corrects a trouble that blames the lack of root, where `lctl` had it.
    pub(crate) fn considering(self, reply: &Reply) -> Self {
        match self.remedy == NEEDS_ROOT {
            true if reply.shows_lockdown() => Self::lockdown(),
            true if reply.ran_as_root() => Self::new(self.what, denial::ROOT_REMEDY),
            _ => self,
        }
    }

    /// A command that did not run, or did not run to its end.
    pub(super) fn of_reply(reply: &Reply, is_lasting: bool) -> Option<Self> {
        let Some(obstacle) = Obstacle::of(reply) else {
            return reply.was_cut().then(|| Self::cut(reply));
        };
        let remedy = match &obstacle {
            Obstacle::SudoRefused(_) => sudo::remedy_beyond_rules(reply).unwrap_or_else(|| {
                let (user, lctl) = reply
                    .sudo_attempt
                    .as_ref()
                    .map_or(("lltop", plan::USUAL_LCTL), |attempt| {
                        (&attempt.user, &attempt.path)
                    });
                let rules = plan::sudoers(user, lctl, is_lasting).join("\n");
                format!(
                    "log in as root, or use --no-sudo (Lustre up to 2.16), or put these NOPASSWD rules in /etc/sudoers.d/lltop on each server:\n{rules}"
                )
            }),
            Obstacle::NoSudo => {
                "log in as root (-l root), or use --no-sudo (Lustre up to 2.16)".to_owned()
            }
            Obstacle::NotFound(_) => {
                "name the Lustre servers (MDS and OSS); on one, lctl is on PATH or in /usr/sbin"
                    .to_owned()
            }
        };
        Some(Self::new(obstacle.to_string(), remedy))
    }

    /// An answer that came whole and has no counters to use. `was_server`: an earlier one had.
    pub(super) fn of_contents(
        contents: &Contents,
        reply: &Reply,
        was_server: bool,
    ) -> Option<Self> {
        if !contents.with_exports.is_empty() || contents.has_other_targets {
            return None;
        }
        if reply.shows_lockdown() {
            return Some(Self::lockdown());
        }
        let (root_hint, root_remedy) = match reply.ran_as_root() {
            true => ("", denial::ROOT_REMEDY),
            false => ("; from Lustre 2.17 they need root", NEEDS_ROOT),
        };
        let is_denied = ["Permission denied", "Operation not permitted"]
            .into_iter()
            .find(|words| reply.stderr.contains(words));
        if let Some(words) = is_denied {
            Some(Self::new(format!("lctl: {words}"), root_remedy))
        } else if contents.lacks_exports {
            Some(Self::new(
                format!("its export counters cannot be read{root_hint}"),
                root_remedy,
            ))
        } else if contents.is_server || (was_server && contents.has_params) {
            None
        } else {
            let is_silence =
                reply.stderr.trim().is_empty() || reply.stderr.contains("No such file");
            let what = if is_silence {
                "not a Lustre server: lctl finds no MDT or OST".to_owned()
            } else {
                format!("lctl: {}", reply.complaint())
            };
            Some(Self::new(
                what,
                format!(
                    "name the servers (MDS and OSS) or a mount point, and check that their targets are mounted; from Lustre 2.17 on, {root_remedy}"
                ),
            ))
        }
    }

    pub(super) fn cut(reply: &Reply) -> Self {
        Self::new(
            format!("its answer was cut short (status {})", reply.status),
            "look on the server for what ended lctl, such as the OOM killer",
        )
    }
}

impl From<Fault> for Trouble {
    fn from(fault: Fault) -> Self {
        let is_unreachable = matches!(fault, Fault::Unreachable(_) | Fault::ConnectTimeout(_));
        Self {
            is_unreachable,
            ..Self::new(fault.to_string(), fault.remedy())
        }
    }
}

impl From<Unusable> for Trouble {
    fn from(unusable: Unusable) -> Self {
        let remedy = match unusable {
            Unusable::Garbled => NEEDS_ROOT,
            Unusable::TooMany { .. } => {
                "run the command that --dry-run shows on the server, and look at what it prints"
            }
        };
        Self::new(unusable.to_string(), remedy)
    }
}
