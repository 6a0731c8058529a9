//! The commands that print the accounting, the limits and the pools.

use lltop_model::usage::Owner;

use crate::driver::{HostCommand, Privilege};

/// Shortens each record to `+ID INODES KIB;`, and drops the ids that own nothing. It treats numbers
/// as text, since awk would round large ones, and passes on whatever it does not recognize.
const FILTER: &str = r#"held != "" && NF == 7 && $3 $5 $7 == "inodes:kbytes:}" { sub(/,/, "", $4); if ($4 $6 != "00") print "+" id, $4, $6 ";"; held = ""; next } held != "" { print held; held = "" } NF == 3 && $1 $2 == "-id:" { held = $0; id = $3; next } { print } END { if (held != "") print held }"#;

/// These show which targets exist: a server's own, and those that an MDT uses.
const TARGET_PATTERNS: [&str; 2] = ["osd-*.*.fstype", "osp.*.active"];

/// The word for an owner in the names of the quota master's files.
pub(super) fn quota_type(owner: Owner) -> &'static str {
    match owner {
        Owner::User => "usr",
        Owner::Group => "grp",
        Owner::Project => "prj",
    }
}

fn get_param(owners: &[Owner], limits: Option<&str>, is_reduced: bool) -> HostCommand {
    let tables = Vec::from_iter(
        owners
            .iter()
            .map(|it| format!("osd-*.*.quota_slave.acct_{}", it.name())),
    );
    let patterns = tables
        .iter()
        .map(String::as_str)
        .chain(limits)
        .chain(TARGET_PATTERNS);
    HostCommand {
        filter: is_reduced.then_some(FILTER),
        ..HostCommand::get_param("usage", &Vec::from_iter(patterns))
    }
}

/// The command of `lltop usage`. Every user can read these files, but a site may keep `lctl` from
/// ordinary users.
pub fn accounting_command(owner: Owner, is_reduced: bool) -> HostCommand {
    let limits = format!("qmt.*.*.glb-{}", quota_type(owner));
    get_param(&[owner], Some(&limits), is_reduced)
        .privilege(Privilege::UserThenRoot)
        .purpose("Usage and limits; as root only if it is denied without")
}

/// The command that lists the OSTs of each pool on an MDS.
pub fn pools_command() -> HostCommand {
    HostCommand::get_param("pools", &["lod.*.pools.*"])
        .privilege(Privilege::UserThenRoot)
        .purpose(
            "With --filter pool=NAME, the OSTs of each pool; as root only if it is denied without",
        )
}

/// The command of the recorder and the exporter.
pub(crate) fn sampling_command(is_reduced: bool) -> HostCommand {
    let command = get_param(&Owner::ALL, None, is_reduced).privilege(Privilege::User);
    match is_reduced {
        true => command.persistent_only().purpose("optional: the same, shortened on a server with many owners"),
        false => command.purpose("optional: usage by owner, every few minutes while recording or exporting, without sudo"),
    }
}
