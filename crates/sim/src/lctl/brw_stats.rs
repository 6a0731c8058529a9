//! A target's `brw_stats`: histograms of its bulk reads and writes.

use std::fmt::Write;

use super::params::Params;
use super::text::Text;
use crate::model::cluster::Cluster;
use crate::model::resource::Resource;
use crate::model::work::Work;
use crate::site::hardware::Backend;
use crate::site::op::Direction;
use crate::site::version::Version;

const BUCKETS: usize = 32;
const PAGE_BYTES: u64 = 4096;

/// 30% of the samples have half the mean value, 15% have twice the mean, and the rest the mean.
const SPREAD_SHARES: [f64; 2] = [0.3, 0.15];
const SPREAD_FACTORS: [f64; 3] = [0.5, 2.0, 1.0];

#[derive(Clone, Copy)]
enum Scale {
    Linear,
    /// Each bucket holds the values up to a power of two.
    Log2,
}

/// One table of the file.
struct Histogram {
    scale: Scale,
    /// Reads and writes in each bucket.
    counts: [[u64; 2]; BUCKETS],
}

impl Histogram {
    fn new(scale: Scale) -> Self {
        let counts = [[0; 2]; BUCKETS];
        Self { scale, counts }
    }

    fn add(&mut self, direction: Direction, value: u64, count: u64) {
        let bucket = match self.scale {
            Scale::Linear => value,
            Scale::Log2 => (u64::BITS - value.saturating_sub(1).leading_zeros()).into(),
        };
        self.counts[bucket.min(BUCKETS as u64 - 1) as usize][direction as usize] += count;
    }

    /// Prints the heading, and the rows from the first bucket in use to the last.
    fn print(&self, title: &str, unit: &str, text: &mut Text) {
        let mut table = format!(
            "\n{:26} read      |     write\n{title:<22} {unit:<5} % cum % |  {unit:<11} % cum %\n",
            ""
        );
        let totals = [0, 1].map(|side| self.counts.iter().map(|row| row[side]).sum::<u64>());
        let mut so_far = [0; 2];
        for (bucket, &[reads, writes]) in self.counts.iter().enumerate() {
            if so_far == totals {
                break;
            }
            so_far = [so_far[0] + reads, so_far[1] + writes];
            if so_far == [0; 2] {
                continue;
            }
            let label = match self.scale {
                Scale::Linear => bucket.to_string(),
                Scale::Log2 => {
                    format!("{}{}", 1 << (bucket % 10), ["", "K", "M", "G"][bucket / 10])
                }
            };
            let percent = |count: u64, side: usize| count * 100 / totals[side].max(1);
            _ = writeln!(
                table,
                "{label}:\t\t{reads:10} {:3} {:3}   | {writes:4} {:3} {:3}",
                percent(reads, 0),
                percent(so_far[0], 0),
                percent(writes, 1),
                percent(so_far[1], 1),
            );
        }
        text.put(&table);
    }
}

struct Tables {
    pages: Histogram,
    extents: Histogram,
    fragments: Histogram,
    in_flight: Histogram,
    time_ms: Histogram,
    bytes: Histogram,
    map_ms: Histogram,
}

impl Cluster {
    pub(super) fn add_brw_stats<'a>(&'a self, target: usize, now: f64, params: &mut Params<'a>) {
        let name = format!("{}.brw_stats", self.targets[target].osd());
        params.file(name, move |text| self.brw_stats(target, now, text));
    }

    fn brw_stats(&self, target: usize, now: f64, text: &mut Text) {
        // Clearing a target's `stats` does not clear this file.
        let since = self.mount(target, now).map_or(self.boot, |it| it.mounted);
        let mut tables = Tables {
            pages: Histogram::new(Scale::Log2),
            extents: Histogram::new(Scale::Linear),
            fragments: Histogram::new(Scale::Linear),
            in_flight: Histogram::new(Scale::Linear),
            time_ms: Histogram::new(Scale::Log2),
            bytes: Histogram::new(Scale::Log2),
            map_ms: Histogram::new(Scale::Log2),
        };
        for flow in self.flows_to(target) {
            self.work(flow, &(since..now), |work| {
                self.add_bulk_io(work, &mut tables)
            });
        }
        let (start, snapshot) = (self.date_ns(since), self.date_ns(now));
        text.time("snapshot_time:            ", snapshot);
        if text.version >= Version::V2_15 {
            text.time("start_time:               ", start);
            text.time("elapsed_time:             ", snapshot.saturating_sub(start));
        }
        tables.pages.print("pages per bulk r/w", "rpcs", text);
        tables.extents.print("discontiguous pages", "rpcs", text);
        tables.extents.print("discontiguous blocks", "rpcs", text);
        tables.fragments.print("disk fragmented I/Os", "ios", text);
        tables.in_flight.print("disk I/Os in flight", "ios", text);
        tables.time_ms.print("I/O time (1/1000s)", "ios", text);
        tables.bytes.print("disk I/O size", "ios", text);
        if text.version >= Version::V2_15 {
            tables.map_ms.print("block maps msec", "maps", text);
        }
    }

    /// Each bulk request is one contiguous disk I/O.
    fn add_bulk_io(&self, work: &Work, tables: &mut Tables) {
        let (request, count) = (&work.request, work.count());
        if !request.op.is_bulk() {
            return;
        }
        let (direction, pages) = (request.direction, request.bytes.div_ceil(PAGE_BYTES));
        let backend = self.targets[work.target].backend;
        tables.pages.add(direction, pages, count);
        // Before 2.16 Lustre counts the gaps between extents, and from then on the extents.
        tables
            .extents
            .add(direction, (self.version >= Version::V2_16).into(), count);
        tables.fragments.add(direction, 1, count);
        tables.bytes.add(direction, pages * PAGE_BYTES, count);
        if backend == Backend::Ldiskfs {
            tables.map_ms.add(direction, 0, count);
        }
        // Reads and writes in flight are counted separately.
        let disk = work.solution.queue(self, Resource::Disk(work.target));
        let others = disk.in_progress
            * match direction {
                Direction::Read => 1.0 - disk.write_share,
                Direction::Write => disk.write_share,
            };
        let has_time = (backend, direction) != (Backend::Zfs, Direction::Write);
        let parts = work.split(SPREAD_SHARES[0], SPREAD_SHARES[1]);
        for (count, factor) in parts.into_iter().zip(SPREAD_FACTORS) {
            tables
                .in_flight
                .add(direction, 1 + (others * factor) as u64, count);
            if has_time {
                tables.time_ms.add(
                    direction,
                    (work.latency.disk_us * factor / 1e3) as u64,
                    count,
                );
            }
        }
    }
}
