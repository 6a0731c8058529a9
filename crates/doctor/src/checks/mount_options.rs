//! The options of each mount, and file systems that are configured but not mounted.

use std::collections::BTreeSet;
use std::path::Path;

use lltop_lustre::mounts::{self, Client, Mount};

use super::Definition;
use crate::Thresholds;
use crate::evidence::{Evidence, Probe, Unread};
use crate::findings::Findings;

pub const CHECK: Definition =
    Definition::of_nodes("mount-options", |_| true, &[MOUNTS, FSTAB, UNITS], judge);

pub const MOUNTS: Probe = Probe::new("`cat /proc/mounts`", "cat", &["/proc/mounts"]);
const FSTAB: Probe = Probe::new("`cat /etc/fstab`", "cat", &["/etc/fstab"]);
/// Enabled units only.
const UNITS: Probe = Probe::new(
    "the search for mount units",
    "sh",
    &[
        "-c",
        "for unit in /etc/systemd/system/*.wants/*.mount /etc/systemd/system/*.requires/*.mount; do \
         [ -r \"$unit\" ] && echo '[unit]' && grep -E '^(What|Where|Type|Options) *=' \"$unit\"; done; true",
    ],
);

/// Compared between nodes. The others differ by version.
const COMPARED: [&str; 9] = [
    "ro",
    "flock",
    "localflock",
    "lazystatfs",
    "seclabel",
    "nosuid",
    "nodev",
    "relatime",
    "noatime",
];

fn judge(evidence: &Evidence, _: &Thresholds, findings: &mut Findings) -> Result<(), Unread> {
    let mounted = mounts::parse(evidence.text(&MOUNTS)?);
    let fstab = findings
        .optional("/etc/fstab", evidence.text(&FSTAB))
        .unwrap_or_default();
    let mut configured = mounts::parse(
        &Vec::from_iter(
            fstab
                .lines()
                .filter(|line| !line.trim_start().starts_with('#')),
        )
        .join("\n"),
    );
    configured.extend(parse_units(
        findings
            .optional("mount units", evidence.text(&UNITS))
            .unwrap_or_default(),
    ));
    configured.retain(is_lustre);
    for entry in &configured {
        judge_configured(entry, &mounted, findings);
    }

    let mut file_systems = BTreeSet::new();
    for mount in &mounted {
        if let Some(client) = mount.client() {
            judge_options(mount, &client.fs, findings);
            file_systems.insert(client.fs);
        }
    }
    if !file_systems.is_empty() {
        findings.setting(
            "the list of file systems",
            None,
            Vec::from_iter(file_systems).join(" and "),
        );
    } else if configured.is_empty() && !mounted.iter().any(is_lustre) {
        findings.nothing_to_check(
            "no Lustre is mounted or configured",
            "name a node that mounts it",
        );
    }
    Ok(())
}

fn is_lustre(mount: &Mount) -> bool {
    matches!(mount.fs_type.as_str(), "lustre" | "lustre_tgt")
}

fn has(mount: &Mount, option: &str) -> bool {
    mount.options.iter().any(|given| given == option)
}

fn parse_units(text: &str) -> impl Iterator<Item = Mount> {
    text.split("[unit]").filter_map(|unit| {
        let value = |key: &str| {
            unit.lines().rev().find_map(|line| {
                Some(
                    line.strip_prefix(key)?
                        .trim_start()
                        .strip_prefix('=')?
                        .trim(),
                )
            })
        };
        Some(Mount {
            source: value("What")?.to_owned(),
            point: value("Where")?.to_owned(),
            fs_type: value("Type")?.to_owned(),
            options: value("Options")
                .unwrap_or_default()
                .split(',')
                .map(String::from)
                .collect(),
        })
    })
}

fn judge_configured(entry: &Mount, mounted: &[Mount], findings: &mut Findings) {
    if has(entry, "noauto") || has(entry, "x-systemd.automount") {
        return;
    }
    let is_mounted = mounted
        .iter()
        .filter(|mount| is_lustre(mount))
        .any(|mount| {
            // The kernel lists the real path, where the configuration may go through a link.
            let same_place =
                |a: Client, b: Client| (a.fs, a.subdirectory) == (b.fs, b.subdirectory);
            Path::new(&mount.point) == Path::new(&entry.point)
                || mount
                    .client()
                    .zip(entry.client())
                    .is_some_and(|(a, b)| same_place(a, b))
        });
    if !is_mounted {
        findings
            .critical("is configured, but not mounted")
            .about(&entry.point)
            .advise("mount it; if that fails, `lltop logs` on the node tells why");
    }
    if !has(entry, "_netdev") {
        findings
            .warning("is configured without _netdev, so a boot may try it before the network is up")
            .about(&entry.point)
            .advise("add _netdev to its options in /etc/fstab or in its mount unit");
    }
}

fn judge_options(mount: &Mount, fs: &str, findings: &mut Findings) {
    for (is_amiss, message, advice) in [
        (
            !has(mount, "flock") && !has(mount, "localflock"),
            "is mounted without flock, so programs that lock files fail with ENOSYS",
            "mount it again with -o flock",
        ),
        (
            has(mount, "localflock"),
            "is mounted with localflock, so its file locks do not hold between nodes",
            "mount it again with -o flock",
        ),
        (
            !has(mount, "lazystatfs"),
            "is mounted without lazystatfs, so `df` hangs while any OST is down",
            "mount it again with -o lazystatfs",
        ),
        (
            has(mount, "seclabel"),
            "is mounted with seclabel: SELinux, even when permissive, may slow or block its I/O",
            "disable SELinux on the node, if the site's policy allows",
        ),
    ] {
        if is_amiss {
            findings.warning(message).about(&mount.point).advise(advice);
        }
    }
    let lacking = ["nosuid", "nodev", "relatime"]
        .into_iter()
        .filter(|option| !has(mount, option));
    let lacking =
        Vec::from_iter(lacking.filter(|option| *option != "relatime" || !has(mount, "noatime")));
    if !lacking.is_empty() {
        findings
            .note(format!("is mounted without {}", lacking.join(", ")))
            .about(&mount.point);
    }
    let compared = Vec::from_iter(COMPARED.into_iter().filter(|option| has(mount, option)));
    findings.setting(
        &mount.point,
        Some(fs),
        format!("mounted with [{}]", compared.join(",")),
    );
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_mount_unit_reads_like_a_line_of_fstab() {
        let units = "[unit]\nWhat=tmpfs\nWhere=/tmp\n[unit]\nWhat=192.0.2.1@o2ib:/a\nWhere = /lustre/a\n\
                     Type=lustre\nOptions=rw,_netdev\n";
        let line = mounts::parse("192.0.2.1@o2ib:/a /lustre/a lustre rw,_netdev 0 0");
        assert_eq!(Vec::from_iter(parse_units(units)), line);
    }
}
