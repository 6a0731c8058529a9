//! The commands that read a server's exports and status.
//!
//! Sites have these command lines in their sudoers rules, so none may change. Anything new must be
//! a source of its own.

use lltop_lustre::name::{TargetKind, TargetName};
use lltop_model::target::Target;

use super::health;
use super::stream::intake::EXPORTS as SECTION;
use crate::driver::command::{ANY_INDEX, HostCommand, Privilege};

const EXPORTS: [&str; 4] = [
    "mdt.*.exports.*.stats",
    "obdfilter.*.exports.*.stats",
    "mdt.*.exports.*.ldlm_stats",
    "obdfilter.*.exports.*.ldlm_stats",
];
const UUIDS: [&str; 2] = ["mdt.*.exports.*.uuid", "obdfilter.*.exports.*.uuid"];
const QUEUES: [&str; 2] = ["mds.MDS.*.stats", "ost.OSS.*.stats"];
const STATUS: [&str; 8] = [
    "osd-*.*.kbytes*",
    "osd-*.*.files*",
    "mdt.*.recovery_status",
    "obdfilter.*.recovery_status",
    "mdt.*.num_exports",
    "obdfilter.*.num_exports",
    "mdt.*.eviction_count",
    "obdfilter.*.eviction_count",
];
/// It is requested last, so that a response without it is known to be truncated.
const SENTINEL: &str = "version";
const FOR_OLD_RULES: &str = "only where the server has the sudoers rules of an older lltop";

fn ending_in_sentinel(groups: &[&[&str]]) -> HostCommand {
    HostCommand::get_param(SECTION, &[&groups.concat()[..], &[SENTINEL]].concat())
}

pub(super) fn status() -> HostCommand {
    ending_in_sentinel(&[&QUEUES, &STATUS])
        .persistent_only()
        .purpose("on connecting: targets and version")
}

/// The part of the status that needs no root.
pub(super) fn public_status() -> HostCommand {
    ending_in_sentinel(&[&STATUS, &[health::WRITE_SETTING]])
        .privilege(Privilege::User)
        .persistent_only()
        .purpose(FOR_OLD_RULES)
}

/// The UUIDs tell servers from clients, and seldom change.
pub(super) fn exports(with_uuids: bool) -> HostCommand {
    match with_uuids {
        true => ending_in_sentinel(&[&EXPORTS, &UUIDS, &QUEUES, &STATUS])
            .purpose("clients, with the uuids that tell servers from clients"),
        false => ending_in_sentinel(&[&EXPORTS, &QUEUES, &STATUS]).persistent_only(),
    }
}

/// The form of a command that older sudoers rules allow.
pub(super) fn with_health(mut command: HostCommand) -> HostCommand {
    let before_sentinel = command.args.len().saturating_sub(1);
    command
        .args
        .insert(before_sentinel, health::NAME.to_owned());
    HostCommand {
        selector: command.selector.and(Some("clients-with-health")),
        is_legacy: true,
        ..command.purpose(FOR_OLD_RULES)
    }
}

fn one_target(kind: TargetKind, index: &str, with_uuids: bool) -> HostCommand {
    let target = match kind {
        TargetKind::Mdt => format!("mdt.*-MDT{index}"),
        TargetKind::Ost => format!("obdfilter.*-OST{index}"),
    };
    let patterns = ["stats", "ldlm_stats", "uuid"].map(|file| format!("{target}.exports.*.{file}"));
    let patterns = patterns.each_ref().map(String::as_str);
    HostCommand::get_param(SECTION, &patterns[..2 + usize::from(with_uuids)])
        .persistent_only()
        .purpose("clients of target XXXX, on a large server from Lustre 2.17")
}

/// The exports of [`exports`], for an `lctl` whose cost is the square of a pattern's matches.
/// A target is chosen by its index, so that no name from the server gets into a command.
pub(super) fn target_by_target(targets: &[Target], with_uuids: bool) -> Vec<HostCommand> {
    let names = targets.iter().filter_map(|it| TargetName::parse(it.name()));
    let mut indexes = Vec::from_iter(names.map(|name| (name.kind, name.index)));
    indexes.sort_unstable();
    indexes.dedup();
    let command = |(kind, index)| one_target(kind, &format!("{index:04x}"), with_uuids);
    indexes.into_iter().map(command).collect()
}

/// Every command above.
pub(super) fn all() -> Vec<HostCommand> {
    let current = [status(), exports(false), exports(true)];
    let mut commands = current.to_vec();
    for kind in [TargetKind::Mdt, TargetKind::Ost] {
        commands.extend([false, true].map(|with_uuids| one_target(kind, ANY_INDEX, with_uuids)));
    }
    commands.push(public_status());
    commands.extend(current.map(with_health));
    commands
}
