//! Every command that the load view runs on a client. None holds text from a node or a flag.

use lltop_transport::{Script, script, sudo};

pub(super) const MOUNTS: &str = "mounts";
pub(super) const COUNTERS: &str = "counters";

const MOUNT_TABLE: &str = "grep ' lustre ' /proc/mounts";
/// Needs no root.
pub(super) const GETNAME: &str = "lfs getname";
/// Needs no root.
pub(super) const UUIDS: &str = "lctl get_param 'llite.*.uuid'";

/// `version` comes last, so that an answer without it was cut.
const ARGUMENTS: [&str; 20] = [
    "get_param",
    "llite.*.stats",
    "osc.*.stats",
    "mdc.*.stats",
    "mdc.*.md_stats",
    super::reading::CALLBACKS,
    "llite.*.read_ahead_stats",
    "llite.*.extents_stats",
    "llite.*.extents_stats_per_process",
    "llite.*.pcc",
    "osc.*.rpc_stats",
    "mdc.*.rpc_stats",
    "osc.*.max_rpcs_in_flight",
    "mdc.*.max_mod_rpcs_in_flight",
    "osc.*.cur_dirty_bytes",
    "osc.*.ost_conn_uuid",
    "mdc.*.mds_conn_uuid",
    "osc.*.ost_server_uuid",
    "mdc.*.mds_server_uuid",
    "version",
];

/// What is asked at every interval.
pub fn fixed_script() -> Script {
    Script::new("")
        .section(MOUNTS, MOUNT_TABLE)
        .section(COUNTERS, script::as_root("lctl", &ARGUMENTS))
}

/// Every command that a lasting shell may be sent, each below its purpose.
pub fn lasting_script() -> Script {
    Script::new(format!(
        "# the mounts' paths\n{MOUNT_TABLE}\n# counters\n{}\n\
         # for a new mount whose path is in doubt\n{GETNAME}\n\
         # for a new mount that another node seems to show too\n{UUIDS}",
        script::as_root("lctl", &ARGUMENTS)
    ))
}

/// The rule that allows the one command that needs root.
pub fn sudoers(user: &str, lctl: &str) -> String {
    sudo::sudoers_line(user, lctl, &ARGUMENTS)
}
