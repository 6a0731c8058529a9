//! The groups of figures that `--show` names, and the columns that they give.

use strum::VariantArray;

use std::str::FromStr;

use super::catalogue;
use super::figure::Figure;
use crate::table::{self, Table, Unit};
use crate::unknown_name::UnknownName;

#[derive(
    Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash, strum::IntoStaticStr, VariantArray,
)]
#[strum(serialize_all = "lowercase")]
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
    /// Every variant, in order.
    pub const ALL: [Self; Self::VARIANTS.len()] = *Self::VARIANTS.first_chunk().unwrap();

    /// Its name in `--show`, in JSON and in recordings.
    pub fn name(self) -> &'static str {
        self.into()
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
    type Err = UnknownName;

    fn from_str(name: &str) -> Result<Self, UnknownName> {
        let found = Self::ALL.into_iter().find(|source| source.name() == name);
        found.ok_or_else(|| UnknownName::new("source", name, &Self::ALL.map(Self::name)))
    }
}

/// Why a name or number selects no column.
#[derive(Debug, PartialEq, Eq, thiserror::Error)]
pub enum ColumnError {
    /// No column has this name or title.
    #[error("unknown column '{0}'; `lltop nodes --show list` lists all columns")]
    UnknownName(String),
    /// The first number was given, and the second is the number of columns shown.
    #[error("there is no column {0}; the columns shown are numbered 1 to {1}")]
    OutOfRange(usize, usize),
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
    pub fn named(name: &str) -> Result<Self, ColumnError> {
        let by = |label: fn(&Figure) -> &str| {
            Self::all().find(|column| label(column.figure()).eq_ignore_ascii_case(name))
        };
        by(|figure| figure.name)
            .or_else(|| by(|figure| figure.title))
            .ok_or_else(|| ColumnError::UnknownName(name.to_owned()))
    }

    /// As [`Column::named`], but a number counts the columns in `shown` from 1.
    pub fn choose(name_or_number: &str, shown: &[Self]) -> Result<Self, ColumnError> {
        let Ok(number) = name_or_number.parse::<usize>() else {
            return Self::named(name_or_number);
        };
        let found = number.checked_sub(1).and_then(|index| shown.get(index));
        found
            .copied()
            .ok_or(ColumnError::OutOfRange(number, shown.len()))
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
            assert!(
                Column::choose(past, &shown)
                    .unwrap_err()
                    .to_string()
                    .contains("1 to 7")
            );
        }
    }
}
