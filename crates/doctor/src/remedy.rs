//! Commands that change something. People paste them as root, so each one touches only what its
//! finding is about.

use lltop_model::text::or_placeholder;

use crate::evidence::{Param, Params};

#[derive(Clone, Copy)]
pub enum Undo {
    OldValue,
    /// Lustre refuses to set the old value again.
    Impossible,
}

/// Sets the `wrong` parameters, which share a key, a file system and a value. A wildcard is
/// used only where it matches nothing else.
pub fn set_param(
    params: &Params,
    wrong: &[Param],
    to: impl std::fmt::Display,
    undo: Undo,
) -> String {
    let Some(first) = wrong.first() else {
        return String::new();
    };
    let is_alike = |it: &Param| it.kind == first.kind && it.fs() == first.fs();
    let alike = params.with_key(first.key).filter(is_alike);
    let is_all = alike.filter(|it| !it.is_of_server()).count() <= wrong.len();
    let (devices, others) = match first.fs().filter(|_| is_all) {
        Some(fs) => (devices_of(first.kind, or_placeholder(fs, "FS")), 0),
        None => (
            or_placeholder(first.device, "DEVICE").to_owned(),
            wrong.len() - 1,
        ),
    };
    let name = format!(
        "{}.{devices}.{}",
        or_placeholder(first.kind, "TYPE"),
        first.key
    );
    let old = or_placeholder(first.value, "VALUE");
    let likewise = match others {
        0 => String::new(),
        _ => format!(", and likewise for {others} more with this value"),
    };
    let undo = match undo {
        Undo::OldValue => format!("undo: `lctl set_param '{name}={old}'`"),
        Undo::Impossible => format!("no undo: Lustre would refuse {old} now"),
    };
    format!("run `lctl set_param '{name}={to}'` on the node{likewise} ({undo})")
}

/// `FS-*` would also match a file system named `FS-2`.
fn devices_of(kind: &str, fs: &str) -> String {
    match kind {
        "osc" | "obdfilter" => format!("{fs}-OST*"),
        "mdc" | "mdt" => format!("{fs}-MDT*"),
        // A mount's instance is 16 hexadecimal digits.
        _ => format!("{fs}-{}", "?".repeat(16)),
    }
}

/// `lfs_migrate` falls back to rsync and can lose writes, and a plain `lfs migrate` blocks the
/// file's users. `lfs find` reads an index such as 0010 as octal, so the OST goes by its UUID.
pub fn move_files_off(ost: &str) -> String {
    let ost = or_placeholder(ost, "OST");
    format!(
        "list large files with `lfs find MOUNT --type f --ost {ost}_UUID --size +1G` on a client, \
         and move one with `lfs migrate --non-block FILE`, which refuses a file that is in use"
    )
}
