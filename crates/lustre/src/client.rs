//! Parses the names of a client's parameters, and the values that are not counter files:
//! `rpc_stats`, `extents_stats` and `pcc`.

use crate::devices::DeviceName;
use crate::mounts::split_instance;

/// The parts of the name of a parameter that belongs to one client mount.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct MountParam<'a> {
    /// The file system name and the mount's instance ID, such as `labfs-ffff8e1c2a3b4000`.
    pub mount: String,
    /// The target, or `None` for `llite` parameters, which describe the whole mount.
    pub target: Option<&'a str>,
    /// The last part of the name, such as `stats`.
    pub file: &'a str,
}

impl<'a> MountParam<'a> {
    /// Parses an `llite`, `osc` or `mdc` parameter name. Returns `None` for other names, including
    /// the devices that connect one server to another.
    pub fn parse(name: &'a str) -> Option<Self> {
        let (module, rest) = name.split_once('.')?;
        let (device, file) = rest.split_once('.')?;
        let (fs, instance, target) = match module {
            "llite" => split_instance(device).map(|(fs, instance)| (fs, instance, None))?,
            "osc" | "mdc" => {
                let device = DeviceName::parse(device)?;
                (device.name.fs, device.instance?, Some(device.target))
            }
            _ => return None,
        };
        Some(Self {
            mount: format!("{fs}-{instance}"),
            target,
            file,
        })
    }
}

/// One row of a histogram of reads and writes.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct Bucket<'a> {
    /// The histogram's heading, such as `pages per rpc`, `rpcs in flight`, `offset` or `extents`.
    pub table: &'a str,
    /// The process, in `extents_stats_per_process`.
    pub pid: Option<u32>,
    /// The row's label as printed. For `extents` it is the lower bound in bytes.
    pub label: u64,
    /// The number of reads and the number of writes.
    pub counts: [u64; 2],
}

/// Returns the rows of `rpc_stats` or `extents_stats` that are not zero.
pub fn buckets(body: &str) -> Vec<Bucket<'_>> {
    let (mut table, mut pid, mut found) = (None, None, Vec::new());
    for line in body.lines() {
        let Some((reads, writes)) = line.split_once('|') else {
            if let Some(number) = line.trim().strip_prefix("PID:") {
                pid = number.trim().parse().ok();
            }
            continue;
        };
        if reads.contains('%') {
            table = reads.trim().split("  ").next();
            continue;
        }
        let bucket = || {
            let (label, reads) = reads.split_once(':')?;
            let bucket = Bucket {
                table: table?,
                pid,
                label: scaled(label.split_whitespace().next()?)?,
                counts: [first_number(reads)?, first_number(writes)?],
            };
            (bucket.counts != [0, 0]).then_some(bucket)
        };
        found.extend(bucket());
    }
    found
}

fn scaled(label: &str) -> Option<u64> {
    let digits = label.trim_end_matches(['K', 'M', 'G', 'T']);
    let power = match &label[digits.len()..] {
        "" => 0,
        unit => "KMGT".find(unit)? + 1,
    };
    digits.parse::<u64>().ok()?.checked_mul(1 << (10 * power))
}

/// Parses the first word of `text` as a number.
pub fn first_number(text: &str) -> Option<u64> {
    text.split_whitespace().next()?.parse().ok()
}

/// Reads from `rpc_stats` the number of RPCs in flight that count against an OST's
/// `max_rpcs_in_flight` or an MDT's `max_mod_rpcs_in_flight`.
pub fn rpcs_in_flight(body: &str) -> Option<u64> {
    let gauge = |name: &str| {
        let mut lines = body.lines();
        first_number(lines.find_map(|line| line.trim_start().strip_prefix(name))?)
    };
    gauge("modify_RPCs_in_flight:")
        .or_else(|| gauge("read RPCs in flight:")?.checked_add(gauge("write RPCs in flight:")?))
}

/// Returns the cache directories in `llite.*.pcc`. Lustre prints `PATH:` up to 2.15, and
/// `pccpath: PATH` in later versions.
pub fn cache_folders(body: &str) -> Vec<String> {
    let folder = |line: &str| {
        let line = line.trim();
        let path = line.strip_prefix("pccpath:").or(line.strip_suffix(':'))?;
        Some(path.trim().to_owned()).filter(|path| path.starts_with('/'))
    };
    body.lines().filter_map(folder).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_servers_devices_belong_to_no_mount() {
        let param = MountParam::parse("osc.my-fs-OST000a-osc-ffff888005b7b000.stats").unwrap();
        assert_eq!(
            (param.mount.as_str(), param.target, param.file),
            ("my-fs-ffff888005b7b000", Some("my-fs-OST000a"), "stats")
        );
        assert_eq!(MountParam::parse("osc.fs-OST0000-osc-MDT0000.stats"), None);
    }

    #[test]
    fn rows_go_with_their_heading_and_process() {
        let body = "read RPCs in flight:  2\nwrite RPCs in flight: 5\n\t\t\tread\t\t\twrite\n\
            pages per rpc         rpcs   % cum % |       rpcs   % cum %\n\
            1:\t\t         0   0   0   |          0   0   0\n\
            256:\t\t         3 100 100   |        135 100 100\n\
            \x20     extents            calls    % cum%  |          calls    % cum%\n\
            PID: 880\n   1M -    2M+:              0    0    0  |              8  100  100\n";
        let rows = buckets(body).into_iter();
        assert_eq!(
            Vec::from_iter(rows.map(|it| (it.table, it.pid, it.label, it.counts))),
            [
                ("pages per rpc", None, 256, [3, 135]),
                ("extents", Some(880), 1 << 20, [0, 8])
            ]
        );
        assert_eq!(rpcs_in_flight(body), Some(7));
    }

    #[test]
    fn caches_are_read_in_both_forms() {
        let old = "/mnt/pcc:\n  rwid: 2\n  flags: 1f\n  autocache: projid={100}\n";
        let new = "pcc:\n  -\n    pccpath: /mnt/pcc\n    hsmtool: posix\n    rwid: 2\n";
        assert_eq!([old, new].map(cache_folders), [["/mnt/pcc"], ["/mnt/pcc"]]);
    }
}
