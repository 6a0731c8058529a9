//! The text of `job_stats`.

use std::collections::BTreeMap;
use std::io::{self, Write};

use super::lines::lines;
use super::tally::Tally;
use super::text::Text;
use crate::model::cluster::Cluster;
use crate::site::demand::{Flow, JobIds};
use crate::site::op::Op;
use crate::site::version::Version;

/// Requests by operation and by size, rounded up to a power of two.
type Histogram = BTreeMap<(Op, u64), u64>;

impl Cluster {
    /// Prints all that follows `NAME=`, and writes it to `out` as it grows.
    pub(super) fn job_stats(
        &self,
        target: usize,
        now: f64,
        text: &mut Text,
        out: &mut dyn Write,
    ) -> io::Result<()> {
        let since = self.counting_since(target, now);
        let has_same_id = |a: &Flow, b: &Flow| {
            let per_node = |job: usize| {
                let job = &self.jobs[job];
                self.job_ids == JobIds::Compound && job.id.is_some() && job.own_id.is_none()
            };
            a.job == b.job && (a.client == b.client || !a.job.is_some_and(per_node))
        };
        let mut has_records = false;
        for flows in self.flows_to(target).chunk_by(has_same_id) {
            let Some(index) = flows[0].job else { continue };
            let job = &self.jobs[index];
            let (first, last) = (job.start.max(since), job.end.min(now));
            if first >= last || now >= job.end + self.job_cleanup_s {
                continue;
            }
            let Some(id) = self.job_id(index, flows[0].client) else {
                continue;
            };
            let (mut tally, mut sizes) = (Tally::default(), Histogram::new());
            for flow in flows {
                self.work(flow, &(since..now), |work| {
                    tally.add_handled(self, work);
                    if text.version >= Version::V2_16 && work.request.bytes > 0 {
                        let bucket = work.request.bytes.next_power_of_two();
                        *sizes.entry((work.request.op, bucket)).or_default() += work.count();
                    }
                });
            }
            if !std::mem::replace(&mut has_records, true) {
                text.put("\njob_stats:\n");
            }
            text.job_id(&id);
            text.job_times(self.date_ns(first), self.date_ns(last));
            text.job_counters(self.targets[target].is_mdt, &tally, &sizes);
            text.flush_if_large(out)?;
        }
        if !has_records {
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
    fn job_id(&mut self, id: &[u8]) {
        self.put("- job_id:          ");
        if self.version < Version::V2_15 {
            // The kernel's `isprint` accepts Latin-1.
            let printable = |byte: u8| matches!(byte, b' '..=b'~' | 0xa0..);
            self.bytes.extend(
                id.iter()
                    .map(|&byte| if printable(byte) { byte } else { b'?' }),
            );
        } else {
            let newer = self.version >= Version::V2_16;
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
        if self.version < Version::V2_15 {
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
                .pad(b' ', 15, line.name.len());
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
            if line.in_bytes && self.version >= Version::V2_16 {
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

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn ids_are_escaped_as_real_2_17_escaped_them() {
        let cases: [(&[u8], &[u8]); 6] = [
            (b"5000:1000:c1", b"\"5000:1000:c1\""),
            (b"@at", b"\"@at\""),
            (b"a/b-c_d.e@f", b"a/b-c_d.e@f"),
            (b"esc\x1b[31mred", b"\"esc\\x1B\\x5B31mred\""),
            (b"bad\xff\xfeutf", b"bad\xff\xfeutf"),
            ("données".as_bytes(), b"\"donn\xc3\\xA9es\""),
        ];
        for (id, printed) in cases {
            let mut text = Text::new(Version::V2_17);
            text.job_id(id);
            assert_eq!(
                text.bytes,
                [b"- job_id:          ", printed, b"\n"].concat()
            );
        }
    }
}
