//! A target's `brw_stats`: histograms of its disk I/O, each with columns for reads and writes.

use std::collections::BTreeMap;

/// Lustre prints eight tables of at most 32 rows.
const MAX_TABLES: usize = 16;

/// The two halves of each table.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Direction {
    /// The left half.
    Read,
    /// The right half.
    Write,
}

/// The count under each row's label. `1K` is 1024.
pub type Rows = BTreeMap<u64, u64>;

/// The counts since the target was mounted or the file was cleared. Tables that are truncated or
/// damaged are left out.
#[derive(Debug, Clone, Default, PartialEq, Eq)]
pub struct BrwStats {
    /// Whole seconds of `start_time`, which older versions do not print.
    start_s: Option<u64>,
    /// By the table's title. Rows with a count of 0 are left out.
    histograms: BTreeMap<(Box<str>, Direction), Rows>,
}

/// One half of the table that is being read.
#[derive(Default)]
struct Half {
    rows: Rows,
    /// The cumulative percentage in its latest row.
    percent: u64,
}

impl BrwStats {
    /// Reads the text below the parameter's name.
    pub fn parse(body: &str) -> Self {
        let mut stats = Self::default();
        let mut open: Option<(&str, [Half; 2])> = None;
        for line in body.lines().map(str::trim) {
            if let Some(time) = line.strip_prefix("start_time:") {
                stats.start_s = (time.split('.').next()).and_then(|it| it.trim().parse().ok());
            } else if let Some(title) = title(line) {
                if let Some((title, halves)) = open.replace((title, Default::default())) {
                    stats.keep(title, halves, |_, _| true);
                }
            } else if let Some((_, halves)) = &mut open
                && !(line.is_empty() || line.starts_with("read"))
                && add_row(line, halves).is_none()
            {
                open = None;
            }
        }
        // Nothing follows the last table to show that it is complete. A half is complete if it has
        // reached 100%, or if the other tables show that there was no I/O in its direction.
        if let Some((title, halves)) = open {
            let idle = [Direction::Read, Direction::Write].map(|it| stats.is_idle(it));
            stats.keep(title, halves, |direction, half| {
                half.percent == 100 || (half.rows.is_empty() && idle[direction as usize])
            });
        }
        stats
    }

    fn is_idle(&self, direction: Direction) -> bool {
        let mut halves = self.histograms.iter().filter(|(key, _)| key.1 == direction);
        !self.histograms.is_empty() && halves.all(|(_, rows)| rows.is_empty())
    }

    fn keep(
        &mut self,
        title: &str,
        halves: [Half; 2],
        is_complete: impl Fn(Direction, &Half) -> bool,
    ) {
        for (direction, half) in [Direction::Read, Direction::Write].into_iter().zip(halves) {
            if is_complete(direction, &half) && self.histograms.len() < 2 * MAX_TABLES {
                (self.histograms.entry((title.into(), direction))).or_insert(half.rows);
            }
        }
    }

    /// How many histograms could be read.
    pub fn histogram_count(&self) -> usize {
        self.histograms.len()
    }

    /// One half of the table with this title, such as `disk I/O size`.
    pub fn rows(&self, title: &str, direction: Direction) -> Option<&Rows> {
        self.histograms.get(&(title.into(), direction))
    }

    /// What the histograms that both have gained after `earlier`. `None` if the counters were
    /// reset in between.
    pub fn since(&self, earlier: &Self) -> Option<Self> {
        let mut increase = self.clone();
        (increase.histograms).retain(|key, _| earlier.histograms.contains_key(key));
        for (key, rows) in &mut increase.histograms {
            for (label, &before) in &earlier.histograms[key] {
                let count = rows.get_mut(label)?;
                *count = count.checked_sub(before)?;
            }
        }
        (self.start_s == earlier.start_s).then_some(increase)
    }
}

/// `disk I/O size    ios  % cum % |  ios  % cum %` gives `disk I/O size`.
fn title(line: &str) -> Option<&str> {
    let (title_and_unit, _) = line.split_once('%')?;
    let (title, _unit) = title_and_unit.trim_end().rsplit_once([' ', '\t'])?;
    line.starts_with(char::is_alphabetic)
        .then(|| title.trim_end())
}

/// Adds a row such as `512:  300  95 100   |  100   3 100`. `None` if it is damaged.
fn add_row(line: &str, halves: &mut [Half; 2]) -> Option<()> {
    let (label, rest) = line.split_once(':')?;
    let (digits, shift) = match (label.strip_suffix('K'), label.strip_suffix('M')) {
        (Some(digits), _) => (digits, 10),
        (_, Some(digits)) => (digits, 20),
        _ => (label, 0),
    };
    let label = u64::from(digits.parse::<u32>().ok()?) << shift;
    let (reads, writes) = rest.split_once('|')?;
    for (half, text) in halves.iter_mut().zip([reads, writes]) {
        let [count, _percent, cumulative] = Vec::from_iter(text.split_whitespace())[..] else {
            return None;
        };
        let count = count.parse().ok()?;
        half.percent = cumulative.parse().ok()?;
        half.rows.extend((count > 0).then_some((label, count)));
    }
    Some(())
}

#[cfg(test)]
mod tests {
    use super::Direction::{Read, Write};
    use super::{BrwStats, Rows};

    const TIME: &str = "I/O time (1/1000s)";
    const SIZE: &str = "disk I/O size";

    fn text(start_s: u64, times: &str) -> String {
        let heading = "\n                           read      |     write\n";
        format!(
            "start_time:               {start_s}.373643276 secs.nsecs\n{heading}\
             I/O time (1/1000s)     ios   % cum % |  ios         % cum %\n{times}{heading}\
             disk I/O size          ios   % cum % |  ios         % cum %\n\
             4K:\t\t 0 0 0 | 25 100 100\n1M:\t\t 1 100 100 | 0 0 100\n"
        )
    }

    fn parse(start_s: u64, times: &str) -> BrwStats {
        BrwStats::parse(&text(start_s, times))
    }

    #[test]
    fn each_table_has_reads_and_writes() {
        let stats = parse(5, "1:\t\t 4 80 80 | 0 0 0\n2K:\t\t 1 20 100 | 9 100 100\n");
        assert_eq!(
            stats.rows(TIME, Read),
            Some(&Rows::from([(1, 4), (2048, 1)]))
        );
        assert_eq!(stats.rows(TIME, Write), Some(&Rows::from([(2048, 9)])));
        assert_eq!(stats.rows(SIZE, Read), Some(&Rows::from([(1 << 20, 1)])));
        assert_eq!(parse(5, "").rows(TIME, Write), Some(&Rows::new()));
    }

    #[test]
    fn a_reset_gives_no_increase() {
        let (few, many) = ("8:\t\t 1 0 0 | 2 0 0\n", "8:\t\t 1 0 0 | 5 0 0\n");
        let increase = parse(5, many).since(&parse(5, few)).unwrap();
        assert_eq!(increase.rows(TIME, Write), Some(&Rows::from([(8, 3)])));
        assert_eq!(parse(5, few).since(&parse(5, many)), None);
        assert_eq!(parse(5, "").since(&parse(5, few)), None);
        assert_eq!(parse(6, many).since(&parse(5, few)), None);
    }

    #[test]
    fn a_truncated_table_is_unknown_or_right() {
        let whole = text(5, "8:\t\t 0 0 0 | 20 80 80\n16:\t\t 1 100 100 | 5 20 100\n");
        let all = BrwStats::parse(&whole);
        assert_eq!(all.histogram_count(), 4);
        for end in 0..whole.len() {
            for (key, rows) in BrwStats::parse(&whole[..end]).histograms {
                assert_eq!(rows, all.histograms[&key], "{}", &whole[..end]);
            }
        }
    }

    #[test]
    fn a_damaged_table_is_unknown_and_the_others_are_read() {
        let stats = parse(5, "8:\t\t 1 0 0 | 2\n5 0 0\n");
        assert_eq!(stats.rows(TIME, Write), None);
        assert!(stats.rows(SIZE, Write).is_some());
        let in_jiffies = text(5, "").replace("1/1000s", "1/250s");
        assert_eq!(BrwStats::parse(&in_jiffies).rows(TIME, Read), None);
    }
}
