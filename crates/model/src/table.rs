//! Typed columns and rows: what every command hands to the screen, the text table and CSV.

use crate::{text, units};

/// How unknown is shown to people. It is never a zero or a blank.
pub const UNKNOWN: &str = "?";

#[derive(Debug, Clone, Default, PartialEq)]
pub struct Table {
    pub columns: Vec<Column>,
    pub rows: Vec<Vec<Value>>,
}

#[derive(Debug, Clone, PartialEq)]
pub struct Column {
    /// For programs: the CSV heading, with the unit in it.
    pub name: String,
    /// For people.
    pub title: String,
    pub unit: Unit,
}

impl Column {
    pub fn new(name: impl Into<String>, title: impl Into<String>, unit: Unit) -> Self {
        Self {
            name: name.into(),
            title: title.into(),
            unit,
        }
    }
}

/// What a column's numbers mean, and so how people see them. CSV gets them unscaled.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Unit {
    Text,
    /// A count or a rate.
    Number,
    Bytes,
    /// Bytes, always shown in MiB with one decimal.
    Mebibytes,
    Micros,
    Seconds,
    /// 0 to 1, shown as a percentage.
    Fraction,
}

#[derive(Debug, Clone, PartialEq)]
pub enum Value {
    Unknown,
    Text(String),
    Whole(u64),
    Real(f64),
}

impl Value {
    pub fn number(&self) -> Option<f64> {
        match *self {
            Self::Whole(whole) => Some(whole as f64),
            Self::Real(real) => Some(real),
            Self::Unknown | Self::Text(_) => None,
        }
    }

    /// The value as people see it, safe to print on a terminal.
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
