//! A value that stands far from the same figure on other nodes.

use super::frame::NodeFrame;
use super::query::{NodeQuery, RankedRow};
use super::source::Column;
use crate::table::{self, Table, Unit, Value};
use crate::units;

/// The judgement is not part of the model, so a view that shows it is handed one.
pub type FindOutliers = fn(&NodeFrame, &NodeQuery) -> Vec<Outlier>;

#[derive(Debug, Clone, PartialEq)]
pub struct Outlier {
    pub node: String,
    pub item: Option<String>,
    pub column: Column,
    pub value: f64,
    pub median: f64,
    /// How many values the median was taken over, this one included.
    pub peers: usize,
}

impl Outlier {
    /// With two values, nobody can say which is the odd one.
    pub const MIN_PEERS: usize = 3;

    /// What to say in place of an empty list, which must not pass for a clean bill.
    pub fn why_none(frame: &NodeFrame, query: &NodeQuery) -> String {
        let sources = query.sources();
        let read = query.nodes(frame).filter(|node| {
            sources
                .iter()
                .any(|&source| node.rows(source).next().is_some())
        });
        match read.count() {
            few @ ..Self::MIN_PEERS => format!(
                "Too few nodes to compare: {few} gave figures, and it takes {}.",
                Self::MIN_PEERS
            ),
            nodes => format!("Nothing stands out among {nodes} nodes."),
        }
    }

    pub fn is_in(&self, row: &RankedRow) -> bool {
        let source = self.column.source;
        *row.node.name == self.node
            && row.has(source)
            && row.item().map(|item| source.peer_name(item)) == self.item.as_deref()
    }

    pub fn difference(&self) -> f64 {
        self.value - self.median
    }

    /// The value over the median, where that means something.
    pub fn ratio(&self) -> Option<f64> {
        let relative = self.column.figure().notable?.times > 1.0;
        (relative && self.median > 0.0).then(|| self.value / self.median)
    }

    /// For people: each cell carries its own unit, as rows hold different figures.
    pub fn table(outliers: &[Self]) -> Table {
        Self::table_with(outliers, |outlier| {
            let measure = outlier.column.figure().measure;
            let difference = outlier.difference();
            let sign = if difference < 0.0 { '-' } else { '+' };
            let ratio = outlier.ratio().map(|ratio| units::rate(ratio) + "x");
            [
                measure.show(outlier.value),
                measure.show(outlier.median),
                format!("{sign}{}", measure.show(difference.abs())),
                ratio.unwrap_or_default(),
            ]
            .map(Value::Text)
        })
    }

    /// For programs: the same with bare numbers.
    pub fn plain_table(outliers: &[Self]) -> Table {
        Self::table_with(outliers, |outlier| {
            [
                outlier.value.into(),
                outlier.median.into(),
                outlier.difference().into(),
                outlier.ratio().into(),
            ]
        })
    }

    fn table_with(outliers: &[Self], numbers: impl Fn(&Self) -> [Value; 4]) -> Table {
        let heading = |name: &str, unit| table::Column::new(name, name.to_uppercase(), unit);
        let words = ["node", "item", "figure"].map(|name| heading(name, Unit::Text));
        let figures = ["value", "median", "difference", "ratio", "peers"]
            .map(|name| heading(name, Unit::Number));
        let row = |outlier: &Self| {
            let mut row: Vec<Value> = vec![
                outlier.node.as_str().into(),
                outlier.item.as_deref().unwrap_or_default().into(),
                outlier.column.figure().name.into(),
            ];
            row.extend(numbers(outlier));
            row.push(Value::Whole(outlier.peers as u64));
            row
        };
        Table {
            columns: words.into_iter().chain(figures).collect(),
            rows: outliers.iter().map(row).collect(),
        }
    }
}
