//! `/proc/diskstats`, as the kernel's `Documentation/admin-guide/iostats.rst` describes it.

use foldhash::HashSet;
use lltop_model::node::Section;

use super::answer::{Answer, Numbers};
use super::meter::Meter;

pub const FILES: &str = "/proc/diskstats";

/// Whatever the device's own sectors are.
const SECTOR_BYTES: f64 = 512.0;

pub fn read(answer: &Answer, meter: &mut Meter, section: &mut Section) -> Result<(), String> {
    let lines = answer.lines(FILES)?.iter();
    let devices = Vec::from_iter(
        lines.filter_map(|line| Some((line.split_ascii_whitespace().nth(2)?, line))),
    );
    let names = HashSet::from_iter(devices.iter().map(|(name, _)| *name));
    for (name, line) in devices {
        if is_partition(name, &names) {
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
    Ok(())
}

/// `sda1` of `sda`, or `nvme0n1p1` of `nvme0n1`. Its traffic is in its disk's line too.
fn is_partition(name: &str, names: &HashSet<&str>) -> bool {
    let is_digit = |c: char| c.is_ascii_digit();
    let stem = name.trim_end_matches(is_digit);
    let numbered_disk = stem
        .strip_suffix('p')
        .filter(|disk| disk.ends_with(is_digit));
    stem != name && names.contains(numbered_disk.unwrap_or(stem))
}
