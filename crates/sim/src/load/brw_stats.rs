//! A target's `brw_stats`, as ldiskfs keeps it. Only the `I/O time` table has rows.

use std::fmt::Write;

use super::stats::Text;
use super::{Cluster, Op, Version};

const TABLES: [(&str, &str); 7] = [
    ("pages per bulk r/w", "rpcs"),
    ("discontiguous pages", "rpcs"),
    ("discontiguous blocks", "rpcs"),
    ("disk fragmented I/Os", "ios"),
    ("disk I/Os in flight", "ios"),
    (IO_TIME, "ios"),
    ("disk I/O size", "ios"),
];
const IO_TIME: &str = "I/O time (1/1000s)";

impl Cluster {
    pub(super) fn brw_stats(&self, target: usize, now: f64, text: &mut Text) {
        // Clearing a target's `stats` leaves this file alone.
        let since = self.stay(target, now).map_or(Self::BOOT, |it| it.mounted);
        let (stays, mut counts) = (self.stays(target), [[0_u64; 2]; 32]);
        for flow in &self.targets[target].flows {
            self.work(target, flow, &stays, &(since..now), |work| {
                if matches!(work.op, Op::Read | Op::Write) {
                    let bucket = (work.disk_usecs / 1000).next_power_of_two().ilog2();
                    counts[bucket as usize][work.op as usize] += work.count;
                }
            });
        }
        let (start, snapshot) = (self.date(since), self.date(now));
        text.time("snapshot_time:            ", snapshot);
        if text.version > Version::V2_12 {
            text.time("start_time:               ", start);
            text.time("elapsed_time:             ", snapshot.saturating_sub(start));
        }
        for (name, unit) in TABLES {
            text.put(&format!(
                "\n{:26} read      |     write\n{name:<22} {unit:<5} % cum % |  {unit:<11} % cum %\n",
                ""
            ));
            if name == IO_TIME {
                text.put(&rows(&counts));
            }
        }
    }
}

/// From the first bucket in use to the last.
fn rows(counts: &[[u64; 2]]) -> String {
    let totals = [0, 1].map(|side| counts.iter().map(|row| row[side]).sum::<u64>());
    let (mut text, mut so_far) = (String::new(), [0; 2]);
    for (bucket, &[reads, writes]) in counts.iter().enumerate() {
        if so_far == totals {
            break;
        }
        so_far = [so_far[0] + reads, so_far[1] + writes];
        if so_far == [0; 2] {
            continue;
        }
        let percent = |count: u64, side: usize| count * 100 / totals[side].max(1);
        _ = writeln!(
            text,
            "{}{}:\t\t{reads:10} {:3} {:3}   | {writes:4} {:3} {:3}",
            1 << (bucket % 10),
            ["", "K", "M", "G"][bucket / 10],
            percent(reads, 0),
            percent(so_far[0], 0),
            percent(writes, 1),
            percent(so_far[1], 1),
        );
    }
    text
}
