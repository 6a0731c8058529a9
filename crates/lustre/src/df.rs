//! `lfs df`: plain, `-h`, `-i`, `-v`, `--lazy` and `--pool`, for one mount or several.
//!
//! A table need not list every target. Inactive ones are left out without `-v`, disconnected
//! ones with `--lazy`, and a command that hung has printed only the rows before the one that
//! it waits for. Callers hold the rows against their own list of targets.

use crate::name::{TargetKind, TargetName};

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Unit {
    /// `1K-blocks` and the sizes of `-h` are both turned into bytes.
    Bytes,
    Inodes,
}

/// `used + available` is less than `total`, by the reserved space.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct Usage {
    pub total: u64,
    pub used: u64,
    pub available: u64,
}

impl Usage {
    /// The share in use, from 0 to 1, as `Use%` has it before rounding.
    pub fn fill(&self) -> Option<f64> {
        let usable = self.used as f64 + self.available as f64;
        (usable > 0.0).then(|| self.used as f64 / usable)
    }
}

/// The letters after a row.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub struct Flags {
    pub degraded: bool,
    pub read_only: bool,
    pub no_create: bool,
    pub out_of_space: bool,
    pub out_of_inodes: bool,
    pub flash: bool,
}

#[derive(Debug, Clone, PartialEq, Eq)]
pub enum Answer {
    Usage(Usage, Flags),
    /// Deactivated by an administrator.
    Inactive,
    /// The error as `lfs` words it, such as `Input/output error`.
    Failed(String),
}

#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Row {
    /// `labfs-OST000a`; only `OST000a` where no row of the table names the file system.
    pub target: String,
    pub kind: TargetKind,
    pub index: u16,
    pub answer: Answer,
}

impl Row {
    pub fn usage(&self) -> Option<Usage> {
        match self.answer {
            Answer::Usage(usage, _) => Some(usage),
            _ => None,
        }
    }
}

/// What `lfs df` printed for one mount.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Table {
    pub fs: Option<String>,
    pub mount: Option<String>,
    pub unit: Unit,
    /// The figures came from `-h`, and are good to a tenth of their unit.
    pub rounded: bool,
    pub rows: Vec<Row>,
    /// Missing where the command was cut short.
    pub summary: Option<Usage>,
}

/// Reads every table in `text`, and skips the lines that belong to none.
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
        if let Some(figures) = summary {
            let (usage, mount) = self.read_usage(figures)?;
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
            Some("inactive device") => Answer::Inactive,
            Some(error) => Answer::Failed(error.to_owned()),
            None => {
                let (usage, place) = self.read_usage(rest)?;
                // A row without its closing bracket was cut, and so may its figures be.
                let (place, letters) = place.rsplit_once(']')?;
                let (mount, _) = place.rsplit_once('[')?;
                self.mount.get_or_insert_with(|| mount.to_owned());
                Answer::Usage(usage, read_flags(letters))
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

    /// The three figures, and what follows the percentage.
    fn read_usage<'a>(&mut self, text: &'a str) -> Option<(Usage, &'a str)> {
        let (total, rest) = first_word(text)?;
        let (used, rest) = first_word(rest)?;
        let (available, rest) = first_word(rest)?;
        let (_percent, rest) = first_word(rest)?;
        let usage = Usage {
            total: self.read_figure(total)?,
            used: self.read_figure(used)?,
            available: self.read_figure(available)?,
        };
        Some((usage, rest.trim_start()))
    }

    fn read_figure(&mut self, word: &str) -> Option<u64> {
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
        let figure = number.parse::<f64>().ok()? * 1024_f64.powi(power);
        self.rounded = true;
        (0.0..u64::MAX as f64)
            .contains(&figure)
            .then_some(figure as u64)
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
        let Answer::Usage(usage, flags) = table.rows[1].answer else {
            panic!("figures")
        };
        assert_eq!((table.rows[1].index, usage.used), (10, 6_144_000_000));
        assert_eq!(usage.fill(), Some(0.75));
        assert!(flags.degraded && flags.out_of_space && !flags.read_only);
        assert_eq!(table.rows[2].target, "my-fs-OST000b");
        assert_eq!(table.rows[2].answer, Answer::Inactive);
        assert_eq!(
            table.rows[3].answer,
            Answer::Failed("Input/output error".into())
        );
        assert_eq!(table.summary, Some(usage));
    }

    #[test]
    fn output_cut_anywhere_gives_no_wrong_figure() {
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
    fn impossible_figures_give_no_row() {
        let rounded = ["-1.0T", "NaNT", "99.0E", "é"].map(|figure| ("bytes", figure));
        let blocks = ["18446744073709551615", "1.0T"].map(|figure| ("1K-blocks", figure));
        for (unit, figure) in rounded.into_iter().chain(blocks) {
            let text = format!("UUID {unit}\nfs-OST0000_UUID {figure} 1 1 50% /fs[OST:0]");
            assert_eq!(parse(&text)[0].rows, [], "{figure}");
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
