//! The text of `job_stats`.

use std::collections::BTreeMap;
use std::io::{self, Write};

use super::flow::Flow;
use super::op::lines;
use super::stats::Text;
use super::tally::Tally;
use super::{Cluster, JobIds, Op, Version};

/// Requests by operation and by size, rounded up to a power of two.
type Histogram = BTreeMap<(Op, u64), u64>;

impl Cluster {
    /// Prints all that follows `NAME=`, passing the text on to `out` as it grows.
    pub(super) fn job_stats(
        &self,
        target: usize,
        now: f64,
        text: &mut Text,
        out: &mut dyn Write,
    ) -> io::Result<()> {
        let since = self.counting_since(target, now);
        let stays = self.stays(target);
        let one_id = |a: &Flow, b: &Flow| {
            let per_node = |job: usize| {
                let job = &self.jobs[job];
                self.spec.job_ids == JobIds::Compound && job.id.is_some() && job.own_id.is_none()
            };
            a.job == b.job && (a.client == b.client || !a.job.is_some_and(per_node))
        };
        let mut any = false;
        for flows in self.targets[target].flows.chunk_by(one_id) {
            let Some(place) = flows[0].job else { continue };
            let job = &self.jobs[place];
            let (first, last) = (job.start.max(since), job.end.min(now));
            if first >= last || now >= job.end + self.job_cleanup_s {
                continue;
            }
            let Some(id) = self.job_id(place, flows[0].client) else {
                continue;
            };
            let (mut tally, mut sizes) = (Tally::default(), Histogram::new());
            for flow in flows {
                self.work(target, flow, &stays, &(since..now), |work| {
                    tally.add(work);
                    if text.version == Version::V2_17 && work.bytes_each > 0 {
                        let bucket = work.bytes_each.next_power_of_two();
                        *sizes.entry((work.op, bucket)).or_default() += work.count;
                    }
                });
            }
            if !std::mem::replace(&mut any, true) {
                text.put("\njob_stats:\n");
            }
            text.job_id(&id);
            text.job_times(self.date(first), self.date(last));
            text.job_counters(self.targets[target].is_mdt, &tally, &sizes);
            text.pass_on(out)?;
        }
        if !any {
            text.put(if text.version == Version::V2_17 {
                "\n"
            } else {
                "job_stats:\n"
            });
        }
        Ok(())
    }
}

impl Text {
    pub(super) fn job_id(&mut self, id: &[u8]) {
        self.put("- job_id:          ");
        if self.version == Version::V2_12 {
            // The kernel's `isprint` takes in Latin-1.
            let printable = |byte: u8| matches!(byte, b' '..=b'~' | 0xa0..);
            self.bytes.extend(
                id.iter()
                    .map(|&byte| if printable(byte) { byte } else { b'?' }),
            );
        } else {
            let newer = self.version == Version::V2_17;
            let literal = |byte: u8| {
                byte.is_ascii_alphanumeric()
                    || b".@-_".contains(&byte)
                    || (newer && b"/:".contains(&byte))
                    || (byte >= 0xc0 && byte != 0xd7 && byte != 0xf7)
            };
            let quoted = !id.iter().copied().all(literal)
                || (newer && (id.contains(&b':') || id.starts_with(b"@")));
            let quote = if quoted { "\"" } else { "" };
            self.put(quote);
            for &byte in id {
                if literal(byte) {
                    self.bytes.push(byte);
                } else {
                    self.put(&format!("\\x{byte:02X}"));
                }
            }
            self.put(quote);
        }
        self.put("\n");
    }

    fn job_times(&mut self, start: u64, last_active: u64) {
        if self.version == Version::V2_12 {
            self.put("  snapshot_time:   ")
                .number(last_active / 1_000_000_000, 0)
                .put("\n");
        } else {
            self.time("  snapshot_time:   ", last_active);
            self.time("  start_time:      ", start);
            self.time("  elapsed_time:    ", last_active.saturating_sub(start));
        }
    }

    fn job_counters(&mut self, is_mdt: bool, tally: &Tally, sizes: &Histogram) {
        for line in lines(is_mdt, self.version) {
            let counter = tally.line(line);
            self.put("  ")
                .put(line.name)
                .put(":")
                .fill(b' ', 15, line.name.len());
            self.put(" { samples: ").number(counter.count, 11);
            match (self.version, line.in_bytes) {
                (Version::V2_12, false) => {
                    self.put(", unit:  reqs");
                }
                (Version::V2_12, true) => {
                    self.put(", unit: bytes, min:").number(counter.min, 8);
                    self.put(", max:").number(counter.max, 8);
                    self.put(", sum:").number(counter.sum, 16);
                }
                (_, in_bytes) => {
                    self.put(if in_bytes {
                        ", unit: bytes"
                    } else {
                        ", unit: usecs"
                    });
                    self.put(", min: ").number(counter.min, 8);
                    self.put(", max: ").number(counter.max, 8);
                    self.put(", sum: ").number(counter.sum, 16);
                    self.put(", sumsq: ").number(counter.sumsq, 18);
                }
            }
            if line.in_bytes && self.version == Version::V2_17 {
                let buckets: Vec<_> = sizes
                    .iter()
                    .filter(|((op, _), _)| Some(*op) == line.op)
                    .map(|((_, bytes), count)| match bytes {
                        0..1024 => format!("{bytes}: {count}"),
                        1024..0x10_0000 => format!("{}K: {count}", bytes >> 10),
                        _ => format!("{}M: {count}", bytes >> 20),
                    })
                    .collect();
                self.put(", hist: { ").put(&buckets.join(", ")).put(" }");
            }
            self.put(" }\n");
        }
    }
}
