//! Evidence from comparing the system metrics of nodes.

use serde::de::Error;
use serde::{Deserialize, Deserializer, Serialize, Serializer};
use strum::VariantNames;

use crate::node::Column;

/// What sets a node apart. The node is the observation's place.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, VariantNames)]
#[serde(tag = "type", rename_all = "snake_case")]
#[strum(serialize_all = "snake_case")]
pub enum NodeEvidence {
    /// One of its values is far from the same metric on other nodes.
    FarFromMedian(Deviation),
}

/// One value beside the median of its peers.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Deviation {
    /// The disk, interface or program. `None` for a metric of the whole node.
    pub item: Option<String>,
    /// The metric. It is stored by its name.
    #[serde(serialize_with = "write_name", deserialize_with = "read_name")]
    pub column: Column,
    /// In the metric's unit.
    pub value: f64,
    /// The median of the peers.
    pub median: f64,
    /// How many values the median was taken over, including this one.
    pub peers: usize,
}

impl Deviation {
    /// The smallest number of values to compare. With two, either could be the outlier.
    pub const MIN_PEERS: usize = 3;

    /// The value minus the median.
    pub fn difference(&self) -> f64 {
        self.value - self.median
    }

    /// The value divided by the median, for metrics where that is meaningful.
    pub fn ratio(&self) -> Option<f64> {
        let is_relative = self.column.metric().outlier_margin?.times > 1.0;
        (is_relative && self.median > 0.0).then(|| self.value / self.median)
    }
}

fn write_name<S: Serializer>(column: &Column, serializer: S) -> Result<S::Ok, S::Error> {
    serializer.serialize_str(column.metric().name)
}

fn read_name<'de, D: Deserializer<'de>>(deserializer: D) -> Result<Column, D::Error> {
    Column::named(&String::deserialize(deserializer)?).map_err(D::Error::custom)
}
