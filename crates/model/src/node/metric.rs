//! What one metric means: its unit, how it adds up, and how large a difference is worth a word.

use crate::table::{Unit, Value};

#[derive(Debug, PartialEq)]
pub struct Metric {
    /// For flags, JSON, CSV and recordings. It is unique over all sources and never changes.
    pub name: &'static str,
    pub title: &'static str,
    pub measure: Measure,
    pub combine: Combine,
    /// `None` for a metric that is no sign of trouble, or only repeats another.
    pub outlier_margin: Option<OutlierMargin>,
    pub about: &'static str,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Measure {
    Percent,
    Bytes,
    BytesPerSecond,
    PerSecond,
    Millis,
    Celsius,
    Count,
    Average,
    Id,
}

/// How several devices, or several nodes, make one value.
#[derive(Debug, Clone, Copy, PartialEq, Eq, strum::IntoStaticStr)]
#[strum(serialize_all = "lowercase")]
pub enum Combine {
    Sum,
    Mean,
    Max,
    #[strum(serialize = "none")]
    Never,
}

/// The least difference from the peers that matters. Both bounds must be passed.
#[derive(Debug, Clone, Copy, PartialEq)]
pub struct OutlierMargin {
    /// In the metric's unit.
    pub by: f64,
    /// The larger value over the smaller.
    pub times: f64,
}

impl Measure {
    pub fn name(self) -> &'static str {
        match self {
            Self::Percent => "%",
            Self::Bytes => "bytes",
            Self::BytesPerSecond => "bytes/s",
            Self::PerSecond => "1/s",
            Self::Millis => "ms",
            Self::Celsius => "degrees C",
            Self::Count | Self::Average => "count",
            Self::Id => "id",
        }
    }

    pub fn unit(self) -> Unit {
        match self {
            Self::Bytes | Self::BytesPerSecond => Unit::Bytes,
            _ => Unit::Number,
        }
    }

    /// The cells that nearly all values fit in.
    pub fn usual_width(self) -> usize {
        match self {
            Self::Percent | Self::Celsius | Self::Millis | Self::Average => 4,
            Self::PerSecond | Self::Count | Self::Id => 7,
            Self::Bytes | Self::BytesPerSecond => 8,
        }
    }

    pub fn value(self, number: Option<f64>) -> Value {
        match (self, number) {
            (Self::Bytes | Self::Count | Self::Id, Some(whole))
                if whole >= 0.0 && whole.fract() == 0.0 =>
            {
                Value::Whole(whole as u64)
            }
            _ => number.into(),
        }
    }

    /// The number with its unit, for where no column heading gives it.
    pub fn show(self, number: f64) -> String {
        let suffix = match self {
            Self::Percent => "%",
            Self::BytesPerSecond | Self::PerSecond => "/s",
            Self::Millis => " ms",
            Self::Celsius => " C",
            Self::Bytes | Self::Count | Self::Average | Self::Id => "",
        };
        self.value(Some(number)).show(self.unit()) + suffix
    }
}

impl Combine {
    /// `None` if there is nothing to combine.
    pub fn apply(self, values: impl IntoIterator<Item = f64>) -> Option<f64> {
        let mut count = 0.0;
        let values = values.into_iter().inspect(|_| count += 1.0);
        match self {
            Self::Sum => values.reduce(|a, b| a + b),
            Self::Mean => values.reduce(|a, b| a + b).map(|sum| sum / count),
            Self::Max => values.reduce(f64::max),
            Self::Never => None,
        }
    }

    /// Its name in `--show list`.
    pub fn name(self) -> &'static str {
        self.into()
    }
}
