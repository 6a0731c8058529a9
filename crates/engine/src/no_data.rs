//! Why a live frame is empty, and what to do about it.

use std::collections::BTreeMap;
use std::fmt::Write;
use std::path::PathBuf;

use lltop_model::host_role::HostRole;
use lltop_model::notice::by_reason;
use lltop_transport::script;

const MAX_NODE_CAUSES: usize = 5;

/// The hosts that failed, each with its cause, under the remedy that they share.
pub type FailuresByRemedy = BTreeMap<String, Vec<(String, String)>>;

/// The explanation of a frame in which no host gave any data.
#[derive(Debug, Clone, PartialEq, Eq, thiserror::Error)]
pub enum NoData {
    /// Every host responded, but none has a target that was asked for.
    #[error("nothing could be read: the {hosts} respond, but have none of the chosen targets; check --ost, --mdt and the names of the {hosts}", hosts = .0.name())]
    NoChosenTarget(HostRole),
    /// Servers or clients failed.
    #[error("nothing could be read{}{}", explain(failures), offer_clients(local_mount.as_ref()))]
    HostsFailed {
        /// What went wrong.
        failures: FailuresByRemedy,
        /// No shell could be started on any of them.
        is_locked_out: bool,
        /// A mount point whose counters this machine could read instead of the servers'.
        local_mount: Option<PathBuf>,
    },
    /// Each of these file systems gave nothing.
    #[error("{}", Vec::from_iter(.0.iter().map(|(name, why)| format!("{name}: {why}"))).join("\n"))]
    FileSystemsFailed(Vec<(String, NoData)>),
    /// No node of `lltop nodes` responded.
    #[error("no node responded; check that `ssh NODE true` works\n{}", causes[..causes.len().min(MAX_NODE_CAUSES)].join("\n"))]
    NodesFailed {
        /// One line for each cause, which names its nodes.
        causes: Vec<String>,
    },
}

fn explain(failures: &FailuresByRemedy) -> String {
    let mut text = String::new();
    for (remedy, causes) in failures {
        let causes = causes.iter().map(|(host, cause)| (&**host, &**cause));
        let _ = write!(text, "\n{}\nRemedy: {remedy}", by_reason(causes).join("\n"));
    }
    text
}

fn offer_clients(mount: Option<&PathBuf>) -> String {
    let Some(mount) = mount else {
        return String::new();
    };
    let as_root = match nix::unistd::geteuid().is_root() {
        true => "",
        false => " as root",
    };
    format!(
        "\nIf you cannot log in to the servers, as on managed Lustre, read this machine's own counters{as_root}: lltop --source clients {}",
        script::quote(&mount.to_string_lossy())
    )
}
