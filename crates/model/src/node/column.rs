//! The columns of the node view: each is one metric of one subsystem.

use super::catalogue;
use super::metric::{Measure, Metric};
use super::subsystem::Subsystem;
use crate::table::{self, Table, Unit, Value};

impl Subsystem {
    /// Its metrics, in the order of the values in its rows.
    pub fn metrics(self) -> &'static [Metric] {
        catalogue::metrics(self)
    }

    /// One column for each of its metrics, in the same order.
    pub fn columns(self) -> impl Iterator<Item = Column> {
        let source = self;
        (0..self.metrics().len()).map(move |index| Column { source, index })
    }

    /// Each column of each source, with its unit.
    pub fn catalogue() -> Table {
        let headings = [
            "source", "row", "column", "title", "unit", "total", "meaning",
        ];
        let row = |column: Column| {
            let metric = column.metric();
            let cells = [
                column.source.name(),
                column.source.item().unwrap_or("node"),
                metric.name,
                metric.title,
                metric.measure.name(),
                metric.combine.name(),
                metric.about,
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

/// One metric of one source.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub struct Column {
    /// The subsystem that has the metric.
    pub source: Subsystem,
    pub(super) index: usize,
}

impl Column {
    /// Every column of every subsystem, in the order of the catalogue.
    pub fn all() -> impl Iterator<Item = Self> {
        Subsystem::ALL.into_iter().flat_map(Subsystem::columns)
    }

    /// The column with this name or title, in any case.
    pub fn named(name: &str) -> Result<Self, ColumnError> {
        let by = |label: fn(&Metric) -> &str| {
            Self::all().find(|column| label(column.metric()).eq_ignore_ascii_case(name))
        };
        by(|metric| metric.name)
            .or_else(|| by(|metric| metric.title))
            .or_else(|| {
                Self::all().find(|it| it.display_heading().title.eq_ignore_ascii_case(name))
            })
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

    /// Its entry in the catalogue.
    pub fn metric(self) -> &'static Metric {
        &self.source.metrics()[self.index]
    }

    /// Its heading in a table for people, which has the units of the tables of load.
    pub fn display_heading(self) -> table::Column {
        let Metric {
            name,
            title,
            measure,
            ..
        } = *self.metric();
        match measure {
            Measure::BytesPerSecond => {
                table::Column::new(name, title.replace("/s", "(MBps)"), Unit::Mebibytes)
            }
            Measure::Millis => table::Column::new(name, title.trim_end_matches("ms"), Unit::Micros),
            _ => self.heading(),
        }
    }

    /// A value in the unit of [`Self::display_heading`].
    pub fn display_value(self, value: Option<f64>) -> Value {
        match self.metric().measure {
            Measure::Millis => value.map(|ms| ms * 1000.0).into(),
            measure => measure.value(value),
        }
    }

    /// Its name, title and unit as a column of a [`Table`].
    pub fn heading(self) -> table::Column {
        let metric = self.metric();
        table::Column::new(metric.name, metric.title, metric.measure.unit())
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_name_and_title_finds_its_own_column() {
        for column in Column::all() {
            assert_eq!(Column::named(column.metric().name), Ok(column));
            assert_eq!(Column::named(column.metric().title), Ok(column));
            assert_eq!(Column::named(&column.display_heading().title), Ok(column));
        }
    }

    #[test]
    fn numbers_count_the_shown_columns_from_one() {
        let shown = Vec::from_iter(Subsystem::Disk.columns());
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
