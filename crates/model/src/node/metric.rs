//! The definition of a metric: its unit, how its values combine, and what makes an outlier.

use crate::table::{Unit, Value};

/// One entry in the catalogue of node metrics.
#[derive(Debug, PartialEq)]
pub struct Metric {
    /// For flags, JSON, CSV and recordings. It is unique over all sources and never changes.
    pub name: &'static str,
    /// The column heading in text tables.
    pub title: &'static str,
    /// The unit of its values.
    pub measure: Measure,
    /// How the values of several items or nodes make a total.
    pub combine: Combine,
    /// The margin for outliers. `None` if the metric does not indicate a problem, or duplicates
    /// another.
    pub outlier_margin: Option<OutlierMargin>,
    /// The description in `--show list`.
    pub about: &'static str,
}

/// The unit of a node metric.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Measure {
    /// A percentage, where 100 is the whole.
    Percent,
    /// A size in bytes.
    Bytes,
    /// A data rate.
    BytesPerSecond,
    /// A rate of events, such as packets or calls.
    PerSecond,
    /// A time in milliseconds.
    Millis,
    /// A temperature in degrees Celsius.
    Celsius,
    /// A whole number of things.
    Count,
    /// A plain number that may have a fraction, such as a load average.
    Average,
    /// A numeric identifier, such as a uid.
    Id,
}

/// How several devices, or several nodes, make one value.
#[derive(Debug, Clone, Copy, PartialEq, Eq, strum::IntoStaticStr)]
#[strum(serialize_all = "lowercase")]
pub enum Combine {
    /// The values are added.
    Sum,
    /// The unweighted mean is used.
    Mean,
    /// The largest value is used.
    Max,
    /// The values cannot be combined, as with ids.
    #[strum(serialize = "none")]
    Never,
}

/// The smallest difference from the peers that makes an outlier. Both thresholds must be reached.
#[derive(Debug, Clone, Copy, PartialEq)]
pub struct OutlierMargin {
    /// The absolute difference, in the metric's unit.
    pub by: f64,
    /// The ratio of the larger value to the smaller.
    pub times: f64,
}

impl Measure {
    /// The unit as `--show list` prints it.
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

    /// How a table formats values of this unit.
    pub fn unit(self) -> Unit {
        match self {
            Self::Bytes | Self::BytesPerSecond => Unit::Bytes,
            _ => Unit::Number,
        }
    }

    /// The width, in terminal cells, that fits nearly all values.
    pub fn usual_width(self) -> usize {
        match self {
            Self::Percent | Self::Celsius | Self::Millis | Self::Average => 4,
            Self::PerSecond | Self::Count | Self::Id => 7,
            Self::Bytes | Self::BytesPerSecond => 8,
        }
    }

    /// Converts a number to a table value. Whole sizes, counts and ids stay integers.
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

    /// The number with its unit, for text in which no column heading gives the unit.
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
