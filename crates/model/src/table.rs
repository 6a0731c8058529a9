//! Typed columns and rows: what every command hands to the screen, the text table and CSV.

use crate::{text, units};

/// How an unknown value is displayed. It is never a zero or a blank.
pub const UNKNOWN: &str = "?";

/// Rows of typed values, not yet formatted.
#[derive(Debug, Clone, Default, PartialEq)]
pub struct Table {
    /// The headings and units, from left to right.
    pub columns: Vec<Column>,
    /// Each row has one value for each column.
    pub rows: Vec<Vec<Value>>,
}

/// The headings and unit of one column.
#[derive(Debug, Clone, PartialEq)]
pub struct Column {
    /// The CSV heading, which includes the unit.
    pub name: String,
    /// The heading on the screen and in text tables.
    pub title: String,
    /// How its numbers are formatted for display.
    pub unit: Unit,
}

impl Column {
    /// A column with `name` as its CSV heading and `title` as its display heading.
    pub fn new(name: impl Into<String>, title: impl Into<String>, unit: Unit) -> Self {
        Self {
            name: name.into(),
            title: title.into(),
            unit,
        }
    }
}

/// What a column's numbers mean, which decides how they are displayed. CSV has them unscaled.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Unit {
    /// Names and other words.
    Text,
    /// A count or a rate.
    Number,
    /// Bytes, scaled to a binary unit such as KiB or GiB.
    Bytes,
    /// Bytes, always shown in MiB with one decimal.
    Mebibytes,
    /// Microseconds, shown as `812 us`, `48 ms` or `1.5 s`.
    Micros,
    /// Seconds, shown as a duration such as `2m30s`.
    Seconds,
    /// 0 to 1, shown as a percentage.
    Fraction,
}

/// The content of one table cell.
#[derive(Debug, Clone, PartialEq)]
pub enum Value {
    /// The value could not be measured. It is displayed as [`UNKNOWN`].
    Unknown,
    /// Any text, which may contain control characters.
    Text(String),
    /// An exact integer in the column's unit.
    Whole(u64),
    /// A finite number in the column's unit.
    Real(f64),
}

impl Value {
    /// The value as a number. `None` for text and for unknown.
    pub fn number(&self) -> Option<f64> {
        match *self {
            Self::Whole(whole) => Some(whole as f64),
            Self::Real(real) => Some(real),
            Self::Unknown | Self::Text(_) => None,
        }
    }

    /// The value formatted for display, safe to print on a terminal.
    pub fn show(&self, unit: Unit) -> String {
        let number = match (self, unit) {
            (Self::Unknown, _) => return UNKNOWN.to_owned(),
            (Self::Text(text), _) => return text::printable(text).into_owned(),
            (Self::Whole(whole), Unit::Text | Unit::Number) => return whole.to_string(),
            (Self::Whole(whole), _) => *whole as f64,
            (Self::Real(real), _) => *real,
        };
        match unit {
            Unit::Text | Unit::Number => units::rate(number),
            Unit::Bytes => units::bytes(number),
            Unit::Mebibytes => format!("{:.1}", number / units::MIB),
            Unit::Micros => units::micros(number),
            Unit::Seconds => units::duration(number),
            Unit::Fraction => units::percent(number),
        }
    }
}

impl From<u64> for Value {
    fn from(whole: u64) -> Self {
        Self::Whole(whole)
    }
}

impl From<f64> for Value {
    fn from(real: f64) -> Self {
        if real.is_finite() {
            Self::Real(real)
        } else {
            Self::Unknown
        }
    }
}

impl From<String> for Value {
    fn from(text: String) -> Self {
        Self::Text(text)
    }
}

impl From<&str> for Value {
    fn from(text: &str) -> Self {
        Self::Text(text.to_owned())
    }
}

impl<T: Into<Value>> From<Option<T>> for Value {
    fn from(known: Option<T>) -> Self {
        known.map_or(Self::Unknown, Into::into)
    }
}
