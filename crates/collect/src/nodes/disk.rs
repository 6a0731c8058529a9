//! `/proc/diskstats`, as the kernel's `Documentation/admin-guide/iostats.rst` describes it.

use foldhash::HashSet;
use lltop_model::node::{Section, Stacking, Subsystem, stacking_by_name};

use super::error::GroupError;
use super::meter::Meter;
use super::response::{NodeResponse, Numbers};

pub const FILES: &str = "/proc/diskstats";
pub const TOPOLOGY: &str =
    "/sys/block/*/slaves/*/dev /sys/block/dm-*/dm/name /sys/fs/lustre/osd-ldiskfs/*/mntdev";

/// Whatever the device's own sectors are.
const SECTOR_BYTES: f64 = 512.0;

pub fn read(
    response: &NodeResponse,
    meter: &mut Meter,
    section: &mut Section,
) -> Result<(), GroupError> {
    let lines = response.lines(FILES)?.iter();
    let devices = Vec::from_iter(
        lines.filter_map(|line| Some((line.split_ascii_whitespace().nth(2)?, line))),
    );
    let names = HashSet::from_iter(devices.iter().map(|(name, _)| *name));
    for (name, line) in devices {
        if disk_of_partition(name, &names).is_some() {
            continue;
        }
        let fields = Numbers::of(line);
        let number = fields.at(0).unwrap_or(0) << 32 | fields.at(1).unwrap_or(0);
        // Four counts, then four times, which the kernel prints with 32 bits.
        let counters = [3, 7, 5, 9, 6, 10, 12, 13].map(|position| fields.at(position));
        let [
            reads,
            writes,
            read_sectors,
            written_sectors,
            read_ms,
            write_ms,
            busy_ms,
            queue_ms,
        ] = meter.rates_with_wrap(name, number, counters, 4);
        let never_used = [3, 7, 11]
            .iter()
            .all(|&position| fields.at(position) == Some(0));
        if !never_used {
            section.push(
                name,
                [
                    (read_ms + write_ms) / (reads + writes),
                    (busy_ms / 10.0).clamp(0.0, 100.0),
                    queue_ms / 1000.0,
                    read_sectors * SECTOR_BYTES,
                    written_sectors * SECTOR_BYTES,
                    reads,
                    writes,
                ],
            );
        }
    }
    let shown = Vec::from_iter(section.rows().map(|row| row.item));
    section.stacking = stacking(response, &shown, &names);
    label_targets(response, &names, section);
    Ok(())
}

/// Notes each ldiskfs target on its device, and on all devices beneath that. The disks of a ZFS
/// pool are known only to `zpool`.
fn label_targets(response: &NodeResponse, all: &HashSet<&str>, section: &mut Section) {
    let mapped_device = |name: &str| {
        let mut files = response.below("/sys/block/");
        files.find_map(|(path, lines)| path.strip_suffix("/dm/name").filter(|_| lines == [name]))
    };
    for (path, lines) in response.below("/sys/fs/lustre/osd-ldiskfs/") {
        let Some((target, device)) = path.strip_suffix("/mntdev").zip(lines.first()) else {
            continue;
        };
        let device = match device.strip_prefix("/dev/mapper/") {
            Some(name) => mapped_device(name),
            None => device
                .strip_prefix("/dev/")
                .filter(|name| all.contains(name)),
        };
        let mut open =
            Vec::from_iter(device.map(|name| disk_of_partition(name, all).unwrap_or(name)));
        while let Some(device) = open.pop() {
            if section
                .targets
                .entry(device.into())
                .or_default()
                .insert(target.into())
            {
                open.extend(
                    section
                        .stacking
                        .get(device)
                        .into_iter()
                        .flatten()
                        .map(|it| &**it),
                );
            }
        }
    }
}

fn stacking(response: &NodeResponse, shown: &[&str], all: &HashSet<&str>) -> Stacking {
    let mut stacking = stacking_by_name(Subsystem::Disk, shown);
    let mut linked = Stacking::new();
    for (path, _) in response.below("/sys/block/") {
        if let Some((upper, lower)) = path.trim_end_matches("/dev").split_once("/slaves/") {
            let lower = disk_of_partition(lower, all).unwrap_or(lower);
            linked.entry(upper.into()).or_default().push(lower.into());
        }
    }
    let shown = HashSet::from_iter(shown.iter().copied());
    for (upper, lowers) in linked {
        // Some devices, such as persistent memory, keep no statistics.
        if lowers.iter().any(|lower| shown.contains(&**lower)) {
            stacking.insert(upper, lowers);
        } else {
            stacking.remove(&upper);
        }
    }
    stacking
}

/// `sda` for `sda1`, or `nvme0n1` for `nvme0n1p1`. A partition's traffic is in its disk's line too.
fn disk_of_partition<'a>(name: &'a str, names: &HashSet<&str>) -> Option<&'a str> {
    let is_digit = |c: char| c.is_ascii_digit();
    let stem = name.trim_end_matches(is_digit);
    let numbered_disk = stem
        .strip_suffix('p')
        .filter(|disk| disk.ends_with(is_digit));
    Some(numbered_disk.unwrap_or(stem)).filter(|disk| stem != name && names.contains(disk))
}

#[cfg(test)]
mod tests {
    use super::super::meter::LastCounters;
    use super::*;

    #[test]
    fn a_target_labels_its_device_and_those_beneath_it() {
        let disks = ["sda", "sdb", "sdc", "sdc1", "sdd", "dm-0"];
        let stats = disks.map(|name| format!("/proc/diskstats:8 0 {name} 1 0 8 1 1 0 8 1 0 1 1\n"));
        let text = stats.concat()
            + "/sys/block/dm-0/slaves/sda/dev:8:0\n\
               /sys/block/dm-0/slaves/sdb/dev:8:16\n\
               /sys/block/dm-0/dm/name:mpatha\n\
               /sys/fs/lustre/osd-ldiskfs/fs-OST0000/mntdev:/dev/mapper/mpatha\n\
               /sys/fs/lustre/osd-ldiskfs/fs-OST0001/mntdev:/dev/sdc1\n\
               /sys/fs/lustre/osd-ldiskfs/fs-OST0002/mntdev:/dev/mapper/gone\n";
        let mut meter = Meter::new(LastCounters::default(), 1.0, 0.0);
        let mut section = Section::new(Subsystem::Disk);
        assert!(read(&NodeResponse::split(&text), &mut meter, &mut section).is_ok());
        let labels = section
            .targets
            .iter()
            .flat_map(|(disk, all)| all.iter().map(move |it| format!("{disk} {it}")));
        assert_eq!(
            Vec::from_iter(labels),
            [
                "dm-0 fs-OST0000",
                "sda fs-OST0000",
                "sdb fs-OST0000",
                "sdc fs-OST0001"
            ]
        );
    }
}
