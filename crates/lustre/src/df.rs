//! Parses `lfs df`, with or without `-h`, `-i`, `-v`, `--lazy` and `--pool`, for one or more
//! mounts.
//!
//! A table may not list every target. Inactive targets are omitted without `-v`, and disconnected
//! ones with `--lazy`. A command that hung has printed only the rows before the target that it is
//! waiting for. Callers must compare the rows with their own list of targets.

use crate::name::{TargetKind, TargetName};

/// What a table counts.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Unit {
    /// Space. Both `1K-blocks` and the sizes of `-h` are converted to bytes.
    Bytes,
    /// Inodes, from `lfs df -i`.
    Inodes,
}

/// The space or inodes of one target or file system. `used + available` is less than `total` by the
/// reserved space.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct Usage {
    /// The capacity.
    pub total: u64,
    /// The amount in use.
    pub used: u64,
    /// The amount that ordinary users can still use.
    pub available: u64,
}

impl Usage {
    /// The fraction in use, from 0 to 1. This is `Use%` before rounding.
    pub fn fill(&self) -> Option<f64> {
        let usable = self.used as f64 + self.available as f64;
        (usable > 0.0).then(|| self.used as f64 / usable)
    }
}

/// The state letters at the end of a row.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub struct Flags {
    /// `D`: the target's RAID array is degraded.
    pub degraded: bool,
    /// `R`: the target is read-only.
    pub read_only: bool,
    /// `N`: no new objects are created on the target.
    pub no_create: bool,
    /// `S`: the target is out of space.
    pub out_of_space: bool,
    /// `I`: the target is out of inodes.
    pub out_of_inodes: bool,
    /// `f`: the target is on non-rotational storage.
    pub flash: bool,
}

/// What `lfs df` reports for one target.
#[derive(Debug, Clone, PartialEq, Eq)]
pub enum TargetState {
    /// The target responded with its usage.
    Usage(Usage, Flags),
    /// An administrator has deactivated the target.
    Inactive,
    /// The error that `lfs` printed, such as `Input/output error`.
    Failed(String),
}

/// One target's row.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Row {
    /// The target's name, such as `labfs-OST000a`. It is only `OST000a` if no row of the table
    /// names the file system.
    pub target: String,
    /// Whether the target is an MDT or an OST.
    pub kind: TargetKind,
    /// The target's index.
    pub index: u16,
    /// The target's usage, or the reason why there is none.
    pub answer: TargetState,
}

impl Row {
    /// The target's usage, unless it is inactive or returned an error.
    pub fn usage(&self) -> Option<Usage> {
        match self.answer {
            TargetState::Usage(usage, _) => Some(usage),
            _ => None,
        }
    }
}

/// What `lfs df` printed for one mount.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Table {
    /// The name of the file system, if any row has it.
    pub fs: Option<String>,
    /// The mount point, if any row has it.
    pub mount: Option<String>,
    /// Whether the table counts bytes or inodes.
    pub unit: Unit,
    /// The values came from `-h`, so they are accurate only to a tenth of their unit.
    pub rounded: bool,
    /// The targets, in the order printed.
    pub rows: Vec<Row>,
    /// The `filesystem_summary` line. It is missing if the output was truncated.
    pub summary: Option<Usage>,
}

/// Parses every table in `text`, and skips all other lines.
pub fn parse(text: &str) -> Vec<Table> {
    let mut tables: Vec<Table> = Vec::new();
    for line in text.lines().map(str::trim) {
        if let Some(table) = Table::from_heading(line) {
            tables.push(table);
        } else if let Some(table) = tables.last_mut().filter(|table| table.summary.is_none()) {
            table.read_line(line);
        }
    }
    for table in &mut tables {
        table.qualify_names();
    }
    tables
}

impl Table {
    fn from_heading(line: &str) -> Option<Self> {
        let mut words = line.split_whitespace();
        let (unit, rounded) = match (words.next()?, words.next()?) {
            ("UUID", "1K-blocks") => (Unit::Bytes, false),
            ("UUID", "bytes") => (Unit::Bytes, true),
            ("UUID", "Inodes") => (Unit::Inodes, false),
            _ => return None,
        };
        Some(Self {
            fs: None,
            mount: None,
            unit,
            rounded,
            rows: Vec::new(),
            summary: None,
        })
    }

    fn read_line(&mut self, line: &str) -> Option<()> {
        let summary = ["filesystem_summary:", "filesystem summary:"]
            .iter()
            .find_map(|label| line.strip_prefix(label));
        if let Some(values) = summary {
            let (usage, mount) = self.read_usage(values)?;
            self.summary = Some(usage);
            self.mount.get_or_insert_with(|| mount.to_owned());
            return Some(());
        }

        let (name, rest) = line.split_at(line.find([' ', '\t', ':'])?);
        let name = name.strip_suffix("_UUID").unwrap_or(name);
        let qualified = format!("fs-{name}");
        let (fs, target) = match TargetName::parse(name) {
            Some(target) => (Some(target.fs), target),
            None => (None, TargetName::parse(&qualified)?),
        };
        let answer = match rest.trim_start().strip_prefix(':').map(str::trim) {
            Some("inactive device") => TargetState::Inactive,
            Some(error) => TargetState::Failed(error.to_owned()),
            None => {
                let (usage, place) = self.read_usage(rest)?;
                // A row without its closing bracket was truncated, so its values cannot be trusted.
                let (place, letters) = place.rsplit_once(']')?;
                let (mount, _) = place.rsplit_once('[')?;
                self.mount.get_or_insert_with(|| mount.to_owned());
                TargetState::Usage(usage, read_flags(letters))
            }
        };
        if self.fs.is_none() {
            self.fs = fs.map(str::to_owned);
        }
        self.rows.push(Row {
            target: name.to_owned(),
            kind: target.kind,
            index: target.index,
            answer,
        });
        Some(())
    }

    /// Returns the three values, and the text after the percentage.
    fn read_usage<'a>(&mut self, text: &'a str) -> Option<(Usage, &'a str)> {
        let (total, rest) = first_word(text)?;
        let (used, rest) = first_word(rest)?;
        let (available, rest) = first_word(rest)?;
        let (_percent, rest) = first_word(rest)?;
        let usage = Usage {
            total: self.read_value(total)?,
            used: self.read_value(used)?,
            available: self.read_value(available)?,
        };
        Some((usage, rest.trim_start()))
    }

    fn read_value(&mut self, word: &str) -> Option<u64> {
        if self.unit == Unit::Bytes && !self.rounded {
            return word.parse::<u64>().ok()?.checked_mul(1024);
        }
        if let Ok(count) = word.parse() {
            return Some(count);
        }
        let (number, power) = ["K", "M", "G", "T", "P", "E"]
            .into_iter()
            .zip(1..)
            .find_map(|(suffix, power)| Some((word.strip_suffix(suffix)?, power)))?;
        let value = number.parse::<f64>().ok()? * 1024_f64.powi(power);
        self.rounded = true;
        (0.0..u64::MAX as f64)
            .contains(&value)
            .then_some(value as u64)
    }

    fn qualify_names(&mut self) {
        let Some(fs) = &self.fs else { return };
        for row in self.rows.iter_mut().filter(|row| !row.target.contains('-')) {
            row.target = format!("{fs}-{}", row.target);
        }
    }
}

fn first_word(text: &str) -> Option<(&str, &str)> {
    text.trim_start().split_once([' ', '\t'])
}

fn read_flags(letters: &str) -> Flags {
    Flags {
        degraded: letters.contains('D'),
        read_only: letters.contains('R'),
        no_create: letters.contains('N'),
        out_of_space: letters.contains('S'),
        out_of_inodes: letters.contains('I'),
        flash: letters.contains('f'),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    const VERBOSE: &str = "\
UUID                   1K-blocks        Used   Available Use% Mounted on
my-fs-MDT0000_UUID       1000000      100000      850000  11% /mnt/my [fs][MDT:0] f
my-fs-OST000a_UUID       8000000     6000000     2000000  75% /mnt/my [fs][OST:10] DS
OST000b             : inactive device
my-fs-OST000c_UUID  : Input/output error

filesystem_summary:      8000000     6000000     2000000  75% /mnt/my [fs]
";

    fn field(path: &str) -> Option<Vec<Table>> {
        let path = lltop_testkit::shared(&format!("field/{path}"))?;
        Some(parse(&std::fs::read_to_string(path).unwrap()))
    }

    #[test]
    fn every_kind_of_row() {
        let [table] = &parse(VERBOSE)[..] else {
            panic!("one table")
        };
        assert_eq!(table.fs.as_deref(), Some("my-fs"));
        assert_eq!(table.mount.as_deref(), Some("/mnt/my [fs]"));
        let TargetState::Usage(usage, flags) = table.rows[1].answer else {
            panic!("figures")
        };
        assert_eq!((table.rows[1].index, usage.used), (10, 6_144_000_000));
        assert_eq!(usage.fill(), Some(0.75));
        assert!(flags.degraded && flags.out_of_space && !flags.read_only);
        assert_eq!(table.rows[2].target, "my-fs-OST000b");
        assert_eq!(table.rows[2].answer, TargetState::Inactive);
        assert_eq!(
            table.rows[3].answer,
            TargetState::Failed("Input/output error".into())
        );
        assert_eq!(table.summary, Some(usage));
    }

    #[test]
    fn output_truncated_anywhere_gives_no_wrong_value() {
        let whole = &parse(VERBOSE)[0];
        for end in 0..VERBOSE.len() {
            for table in parse(&VERBOSE[..end]) {
                for (cut, full) in table.rows.iter().zip(&whole.rows) {
                    assert_eq!(cut.usage(), full.usage(), "cut at {end}");
                }
                assert!(table.summary.is_none() || table.summary == whole.summary);
            }
        }
    }

    #[test]
    fn inodes_are_counted_not_scaled() {
        let tables = parse(
            "UUID Inodes IUsed IFree IUse% Mounted on\r\n\
             fs-MDT0000_UUID 1000 400 600 40% /fs[MDT:0]\r\n\
             UUID Inodes IUsed IFree IUse% Mounted on\n\
             fs-MDT0000_UUID 1.5M 400 1.5M 1% /fs[MDT:0]\n",
        );
        let exact = tables[0].rows[0].usage().unwrap();
        assert_eq!((tables[0].unit, exact.used), (Unit::Inodes, 400));
        assert_eq!(tables[1].rows[0].usage().unwrap().total, 1_572_864);
        assert!(!tables[0].rounded && tables[1].rounded);
    }

    #[test]
    fn impossible_values_give_no_row() {
        let rounded = ["-1.0T", "NaNT", "99.0E", "é"].map(|value| ("bytes", value));
        let blocks = ["18446744073709551615", "1.0T"].map(|value| ("1K-blocks", value));
        for (unit, value) in rounded.into_iter().chain(blocks) {
            let text = format!("UUID {unit}\nfs-OST0000_UUID {value} 1 1 50% /fs[OST:0]");
            assert_eq!(parse(&text)[0].rows, [], "{value}");
        }
    }

    #[test]
    fn rows_of_a_large_site_add_up_to_its_summaries() {
        for (file, count) in [("2017-lfs-df.txt", 4), ("2017-lfs-df-series.txt", 24)] {
            let Some(tables) = field(&format!("nersc-cray/{file}")) else {
                return;
            };
            assert_eq!(tables.len(), count);
            for table in tables {
                let osts = table.rows.iter().filter(|row| row.kind == TargetKind::Ost);
                let used: u64 = osts.map(|row| row.usage().unwrap().used).sum();
                assert_eq!(used, table.summary.unwrap().used);
            }
        }
    }

    #[test]
    fn rounded_sizes_are_powers_of_two() {
        let Some(tables) = field("ncar-ccbysa/e1000-lfs-df-h.txt") else {
            return;
        };
        let table = &tables[0];
        assert_eq!((table.rows.len(), table.rows[11].index), (12, 95));
        assert_eq!(table.summary.unwrap().total, 109 << 49);
        let fill = table.rows[4].usage().unwrap().fill().unwrap();
        assert_eq!((fill * 100.0).ceil(), 11.0);
    }
}
