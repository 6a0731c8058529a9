//! The groups of figures that `--show` names, and the columns that they give.

use std::str::FromStr;

use super::catalogue;
use super::figure::Figure;
use crate::table::{self, Table, Unit};

#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Source {
    Cpu,
    Memory,
    Slab,
    Buddy,
    Disk,
    Net,
    Ib,
    Tcp,
    Sockets,
    Nfs,
    Inodes,
    Process,
    Thermal,
    Lustre,
    Lnet,
}

impl Source {
    pub const ALL: [Self; 15] = [
        Self::Cpu,
        Self::Memory,
        Self::Slab,
        Self::Buddy,
        Self::Disk,
        Self::Net,
        Self::Ib,
        Self::Tcp,
        Self::Sockets,
        Self::Nfs,
        Self::Inodes,
        Self::Process,
        Self::Thermal,
        Self::Lustre,
        Self::Lnet,
    ];

    pub fn name(self) -> &'static str {
        match self {
            Self::Cpu => "cpu",
            Self::Memory => "memory",
            Self::Slab => "slab",
            Self::Buddy => "buddy",
            Self::Disk => "disk",
            Self::Net => "net",
            Self::Ib => "ib",
            Self::Tcp => "tcp",
            Self::Sockets => "sockets",
            Self::Nfs => "nfs",
            Self::Inodes => "inodes",
            Self::Process => "process",
            Self::Thermal => "thermal",
            Self::Lustre => "lustre",
            Self::Lnet => "lnet",
        }
    }

    /// What one row stands for, unless it is the whole node.
    pub fn item(self) -> Option<&'static str> {
        match self {
            Self::Slab => Some("cache"),
            Self::Buddy => Some("zone"),
            Self::Disk => Some("device"),
            Self::Net => Some("interface"),
            Self::Ib => Some("port"),
            Self::Process => Some("process"),
            Self::Thermal => Some("chip"),
            Self::Lustre => Some("file system"),
            _ => None,
        }
    }

    /// The name under which an item is compared with those of other nodes: for a process, whose id
    /// means nothing elsewhere, its program.
    pub fn peer_name(self, item: &str) -> &str {
        match item.rsplit_once('[') {
            Some((program, _)) if self == Self::Process => program,
            _ => item,
        }
    }

    pub fn figures(self) -> &'static [Figure] {
        catalogue::figures(self)
    }

    pub fn columns(self) -> impl Iterator<Item = Column> {
        let source = self;
        (0..self.figures().len()).map(move |index| Column { source, index })
    }

    /// Each column of each source, with its unit.
    pub fn catalogue() -> Table {
        let headings = [
            "source", "row", "column", "title", "unit", "total", "meaning",
        ];
        let row = |column: Column| {
            let figure = column.figure();
            let cells = [
                column.source.name(),
                column.source.item().unwrap_or("node"),
                figure.name,
                figure.title,
                figure.measure.name(),
                figure.combine.name(),
                figure.about,
            ];
            cells.map(Into::into).into()
        };
        Table {
            columns: headings
                .map(|name| table::Column::new(name, name.to_uppercase(), Unit::Text))
                .into(),
            rows: Column::all().map(row).collect(),
        }
    }
}

impl FromStr for Source {
    type Err = String;

    fn from_str(name: &str) -> Result<Self, String> {
        let found = Self::ALL.into_iter().find(|source| source.name() == name);
        found.ok_or_else(|| {
            let known = Self::ALL.map(Self::name).join(", ");
            format!("there is no source `{name}`; choose from {known}")
        })
    }
}

/// One figure of one source.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub struct Column {
    pub source: Source,
    pub(super) index: usize,
}

impl Column {
    pub fn all() -> impl Iterator<Item = Self> {
        Source::ALL.into_iter().flat_map(Source::columns)
    }

    /// The column with this name or title, in any case.
    pub fn named(name: &str) -> Result<Self, String> {
        let by = |label: fn(&Figure) -> &str| {
            Self::all().find(|column| label(column.figure()).eq_ignore_ascii_case(name))
        };
        by(|figure| figure.name)
            .or_else(|| by(|figure| figure.title))
            .ok_or_else(|| {
                format!("there is no column `{name}`; `lltop nodes --show list` prints them all")
            })
    }

    /// As [`Column::named`], but a number counts the columns in `shown` from 1.
    pub fn choose(name_or_number: &str, shown: &[Self]) -> Result<Self, String> {
        let Ok(number) = name_or_number.parse::<usize>() else {
            return Self::named(name_or_number);
        };
        let found = number.checked_sub(1).and_then(|index| shown.get(index));
        found.copied().ok_or_else(|| {
            let last = shown.len();
            format!("there is no column {number}; the figures shown are numbered 1 to {last}")
        })
    }

    pub fn figure(self) -> &'static Figure {
        &self.source.figures()[self.index]
    }

    pub fn heading(self) -> table::Column {
        let figure = self.figure();
        table::Column::new(figure.name, figure.title, figure.measure.unit())
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_name_and_title_finds_its_own_column() {
        for column in Column::all() {
            assert_eq!(Column::named(column.figure().name), Ok(column));
            assert_eq!(Column::named(column.figure().title), Ok(column));
        }
    }

    #[test]
    fn numbers_count_the_shown_columns_from_one() {
        let shown = Vec::from_iter(Source::Disk.columns());
        assert_eq!(Column::choose("2", &shown), Column::named("util_pct"));
        for past in ["0", "8"] {
            assert!(Column::choose(past, &shown).unwrap_err().contains("1 to 7"));
        }
    }
}
