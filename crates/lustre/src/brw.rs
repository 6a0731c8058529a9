//! The `I/O time` histogram of a target's `brw_stats`: how long the disk took.
//!
//! Lustre truncates each time to whole milliseconds and counts it under the next power of two.
//! So row 1 is from 0 to 2 ms, and any other row N is from N/2 + 1 to N + 1 ms.

const BUCKETS: usize = 32;

/// Counts since the target was mounted or the file was cleared.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct IoTime {
    /// Whole seconds of `start_time`, which older versions do not print.
    start_s: Option<u64>,
    /// Reads, then writes.
    counts: [[u64; BUCKETS]; 2],
}

impl IoTime {
    /// `None` if the table is missing, truncated or damaged, or is not in milliseconds.
    pub fn parse(body: &str) -> Option<Self> {
        let (before, rest) = body.split_once("I/O time (1/1000s)")?;
        // Another table always follows, and shows that this one is complete.
        let (table, _) = rest.split_once("disk I/O size")?;
        let mut counts = [[0; BUCKETS]; 2];
        for line in table.lines().skip(1).map(str::trim) {
            if !line.is_empty() && !line.starts_with("read") {
                let (bucket, reads, writes) = row(line)?;
                *counts[0].get_mut(bucket)? = reads;
                *counts[1].get_mut(bucket)? = writes;
            }
        }
        let start = before.split_once("start_time:");
        let start_s = start.and_then(|(_, rest)| rest.split('.').next()?.trim().parse().ok());
        Some(Self { start_s, counts })
    }

    /// What was counted after `earlier`; `None` if the counters were reset in between.
    pub fn since(&self, earlier: &Self) -> Option<Self> {
        let mut increase = self.clone();
        let counts = increase.counts.as_flattened_mut().iter_mut();
        for (count, &before) in counts.zip(earlier.counts.as_flattened()) {
            *count = count.checked_sub(before)?;
        }
        (self.start_s == earlier.start_s).then_some(increase)
    }

    /// For reads, then writes: the count, and the summed microseconds if each I/O took the middle
    /// of its row's range. That is off by at most a third, or by 1 ms in the first row.
    pub fn totals(&self) -> [(u64, u64); 2] {
        let middle_us = |bucket: usize| match bucket {
            0 => 1000,
            _ => (750 << bucket) + 1000,
        };
        self.counts.each_ref().map(|counts| {
            let rows = counts.iter().enumerate();
            rows.fold((0_u64, 0_u64), |(ios, micros), (bucket, &count)| {
                let more_us = count.saturating_mul(middle_us(bucket));
                (ios.saturating_add(count), micros.saturating_add(more_us))
            })
        })
    }
}

/// `512:  300  95 100   |  100   3 100` gives the bucket's index, its reads and its writes.
fn row(line: &str) -> Option<(usize, u64, u64)> {
    let (label, rest) = line.split_once(':')?;
    let (digits, shift) = match (label.strip_suffix('K'), label.strip_suffix('M')) {
        (Some(digits), _) => (digits, 10),
        (_, Some(digits)) => (digits, 20),
        _ => (label, 0),
    };
    let limit = digits
        .parse()
        .ok()
        .filter(|it: &u32| it.is_power_of_two())?;
    let count = |half: &str| match Vec::from_iter(half.split_whitespace())[..] {
        [count, _percent, _cumulative] => count.parse().ok(),
        _ => None,
    };
    let (reads, writes) = rest.split_once('|')?;
    Some((
        limit.ilog2() as usize + shift,
        count(reads)?,
        count(writes)?,
    ))
}

#[cfg(test)]
mod tests {
    use super::IoTime;

    fn text(start_s: u64, rows: &str) -> String {
        let heading = "\n                           read      |     write\n";
        format!(
            "start_time:               {start_s}.373643276 secs.nsecs\n{heading}\
             I/O time (1/1000s)     ios   % cum % |  ios         % cum %\n{rows}{heading}\
             disk I/O size          ios   % cum % |  ios         % cum %\n4K:\t\t 9 9 9 | 9 9 9\n"
        )
    }

    fn parse(start_s: u64, rows: &str) -> IoTime {
        IoTime::parse(&text(start_s, rows)).unwrap()
    }

    #[test]
    fn each_io_counts_as_the_middle_of_its_row() {
        // 0-2 ms, 2-3 ms, 257-513 ms and 1025-2049 ms.
        let rows = "1:\t\t 4 80 80 | 0 0 0\n2:\t\t 1 20 100 | 0 0 0\n\
                    512:\t\t 0 0 100 | 10 90 90\n2K:\t\t 0 0 100 | 1 9 100\n";
        assert_eq!(
            parse(5, rows).totals(),
            [(5, 4 * 1000 + 2500), (11, 10 * 385_000 + 1_537_000)]
        );
        assert_eq!(parse(5, "").totals(), [(0, 0); 2]);
    }

    #[test]
    fn a_reset_gives_no_increase() {
        let (few, many) = ("8:\t\t 1 0 0 | 2 0 0\n", "8:\t\t 1 0 0 | 5 0 0\n");
        let increase = parse(5, many).since(&parse(5, few)).unwrap();
        assert_eq!(increase.totals(), [(0, 0), (3, 21_000)]);
        assert_eq!(parse(5, few).since(&parse(5, many)), None);
        assert_eq!(parse(6, many).since(&parse(5, few)), None);
    }

    #[test]
    fn a_truncated_or_damaged_table_is_unknown() {
        let whole = text(5, "8:\t\t 1 0 0 | 25 0 0\n");
        for end in 0..whole.find("disk I/O").unwrap() {
            assert_eq!(IoTime::parse(&whole[..end]), None);
        }
        for rows in [
            "8:\t\t 1 0 0 | 2\n5 0 0\n",
            "7: 1 0 0 | 1 0 0\n",
            "4096M: 1 0 0 | 1 0 0\n",
        ] {
            assert_eq!(IoTime::parse(&text(5, rows)), None, "{rows}");
        }
        assert_eq!(IoTime::parse(&whole.replace("1/1000s", "1/250s")), None);
    }
}
