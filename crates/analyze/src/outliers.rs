//! Finds the nodes whose values are far from those of their peers, in all shown metrics.
//!
//! A value is an outlier if its distance from the median is large compared with the peers' own
//! scatter, and large enough to matter for that metric. The median and its absolute deviation are
//! used because, unlike the mean, they are not moved by the outliers themselves.

use std::collections::BTreeMap;

use lltop_model::entity::Entity;
use lltop_model::median::middle_pair;
use lltop_model::node::{Column, Node, NodeFrame, NodeQuery, OutlierMargin, Subsystem};
use lltop_model::observation::{Deviation, NodeEvidence, Observation, ObservationKind, Rule};
use lltop_model::text::natural_order;

const MIN_PEERS: usize = Deviation::MIN_PEERS;
/// Normal scatter exceeds six deviations once in 500 million values; a frame can have a million.
const DEVIATIONS: f64 = 6.0;
/// Turns a median absolute deviation into the standard deviation of normal scatter.
const MAD_TO_DEVIATION: f64 = 1.4826;

#[derive(Clone, Copy)]
struct Point<'a> {
    node: &'a str,
    item: &'a str,
    value: f64,
}

/// The outliers among the nodes and items that pass the query's filters, the farthest first.
pub fn find(frame: &NodeFrame, query: &NodeQuery) -> Vec<Observation> {
    FarFromPeers.check(&(frame, query))
}

/// Compares each value with the median of its peers.
struct FarFromPeers;

impl Rule<(&NodeFrame, &NodeQuery)> for FarFromPeers {
    fn kind(&self) -> ObservationKind {
        ObservationKind::Outlier
    }

    fn check(&self, &(frame, query): &(&NodeFrame, &NodeQuery)) -> Vec<Observation> {
        let mut found = Vec::new();
        for &column in &query.columns {
            let Some(outlier_margin) = column.metric().outlier_margin else {
                continue;
            };
            for (peers, reported) in peer_groups(frame, query, column, outlier_margin) {
                let is_reported = |it: &Candidate| {
                    (reported.as_ref()).is_none_or(|items| items.contains(&it.point.item))
                };
                let it = find_outliers(&peers, outlier_margin)
                    .into_iter()
                    .filter(is_reported);
                found.extend(it.map(|it| (column, it)));
            }
        }
        found.sort_by(|(_, a), (_, b)| {
            let by_score = b.score.total_cmp(&a.score);
            by_score.then_with(|| natural_order(a.point.node, b.point.node))
        });
        let outlier = |(column, it): (Column, Candidate)| {
            let evidence = NodeEvidence::FarFromMedian(Deviation {
                item: column.source.item().map(|_| it.point.item.to_owned()),
                column,
                value: it.point.value,
                median: it.median,
                peers: it.peers,
            });
            self.finding(evidence)
                .at([Entity::Host(it.point.node.into())])
        };
        found.into_iter().map(outlier).collect()
    }
}

/// Values to compare with each other and, if only some items may be reported, those items.
type Group<'a> = (Vec<Point<'a>>, Option<Vec<&'a str>>);

/// An item's peers are the items of the same name on the other nodes.
fn peer_groups<'a>(
    frame: &'a NodeFrame,
    query: &NodeQuery,
    column: Column,
    outlier_margin: OutlierMargin,
) -> Vec<Group<'a>> {
    let source = column.source;
    let was_read = |node: &&Node| node.rows(source).next().is_some();
    let nodes: Vec<&Node> = (query.machines(frame, source).into_iter())
        .filter(was_read)
        .collect();
    let mut by_item: BTreeMap<&str, Vec<Point>> = BTreeMap::new();
    for node in &nodes {
        for row in query.rows(node, source) {
            let item = source.peer_name(row.item);
            let value = row.get(column).unwrap_or(f64::NAN);
            let points = by_item.entry(item).or_default();
            match points.last_mut() {
                Some(last) if last.node == &*node.name => last.value += value,
                _ => points.push(Point {
                    node: &node.name,
                    item,
                    value,
                }),
            }
        }
    }
    if matches!(source, Subsystem::Process | Subsystem::Slab) {
        by_item.retain(|_, points| points.iter().any(|point| point.value >= outlier_margin.by));
        for (item, points) in &mut by_item {
            *points = with_absent_as_zero(item, points, &nodes);
        }
    }
    for points in by_item.values_mut() {
        points.retain(|point| point.value.is_finite());
    }
    let mut groups = Vec::new();
    let rare = by_item
        .iter()
        .filter(|(_, points)| points.len() < MIN_PEERS);
    let rare: Vec<&str> = rare.map(|(item, _)| *item).collect();
    // One server's many disks, or disks named by serial number, can still be compared with each other.
    if source == Subsystem::Disk && !rare.is_empty() {
        groups.push((by_item.values().flatten().copied().collect(), Some(rare)));
    }
    groups.extend(by_item.into_values().map(|points| (points, None)));
    groups
}

/// Adds zeros for the nodes that lack an item: a program that does not run, or a cache that does
/// not exist, uses nothing.
fn with_absent_as_zero<'a>(
    item: &'a str,
    points: &[Point<'a>],
    nodes: &[&'a Node],
) -> Vec<Point<'a>> {
    let mut present = points.iter().copied().peekable();
    let point_of = |node: &&'a Node| {
        let node: &str = &node.name;
        let found = present.next_if(|point| point.node == node);
        found.unwrap_or(Point {
            node,
            item,
            value: 0.0,
        })
    };
    nodes.iter().map(point_of).collect()
}

struct Candidate<'a> {
    point: Point<'a>,
    median: f64,
    peers: usize,
    /// The distance, in multiples of the least distance that would count.
    score: f64,
}

fn find_outliers<'a>(points: &[Point<'a>], outlier_margin: OutlierMargin) -> Vec<Candidate<'a>> {
    if points.len() < MIN_PEERS {
        return Vec::new();
    }
    let middle = median(points.iter().map(|point| point.value));
    let scatter = median(points.iter().map(|point| (point.value - middle).abs()));
    let min_distance = outlier_margin
        .by
        .max(DEVIATIONS * MAD_TO_DEVIATION * scatter);
    let (above, below): (Vec<Point>, Vec<Point>) = points
        .iter()
        .filter(|point| {
            let (low, high) = (point.value.min(middle), point.value.max(middle));
            high - low >= min_distance && high >= low * outlier_margin.times
        })
        .partition(|point| point.value > middle);
    let mut found = Vec::new();
    for side in [above, below] {
        if side.len() > (points.len() / 4).max(MIN_PEERS - 1) {
            // This many nodes form a second class, such as the idle ones, so they are compared with
            // each other.
            found.extend(find_outliers(&side, outlier_margin));
        } else {
            found.extend(side.into_iter().map(|point| Candidate {
                point,
                median: middle,
                peers: points.len(),
                score: (point.value - middle).abs() / min_distance,
            }));
        }
    }
    found
}

/// The median, or NaN if there are no values.
fn median(values: impl Iterator<Item = f64>) -> f64 {
    middle_pair(values).map_or(f64::NAN, |[lower, upper]| lower.midpoint(upper))
}

#[cfg(test)]
mod tests {
    use std::sync::Arc;

    use lltop_model::node::{Sample, Section};
    use lltop_model::status::State;

    use super::*;

    /// The outliers of nodes `n0`, `n1`, ... whose rows hold only the source's first metric.
    fn outliers(
        source: Subsystem,
        nodes: impl IntoIterator<Item = Vec<(&'static str, f64)>>,
    ) -> Vec<String> {
        let node = |(number, rows): (usize, Vec<(&str, f64)>)| {
            let mut section = Section::new(source);
            for (item, value) in rows {
                section.push(item, [value]);
            }
            Node {
                name: format!("n{number}").into(),
                state: State::Ok,
                error: None,
                sample: Some(Arc::new(Sample {
                    span_s: None,
                    sections: vec![section],
                })),
            }
        };
        let frame = NodeFrame {
            time: Default::default(),
            interval_s: 1.0,
            problem: None,
            sources: vec![source],
            nodes: nodes.into_iter().enumerate().map(node).collect(),
        };
        let describe = |outlier: Observation| {
            let (node, it) = outlier.as_deviation().unwrap();
            let item = it.item.as_deref().unwrap_or_default();
            format!("{node} {item} {} vs {}", it.value, it.median)
        };
        find(&frame, &NodeQuery::of(&[source]))
            .into_iter()
            .map(describe)
            .collect()
    }

    fn temperatures(values: impl IntoIterator<Item = f64>) -> Vec<String> {
        outliers(
            Subsystem::Thermal,
            values.into_iter().map(|value| vec![("cpu", value)]),
        )
    }

    #[test]
    fn the_farthest_comes_first_on_either_side() {
        let found = temperatures([60.0, 61.0, 90.0, 60.0, 20.0, 59.0, 60.0]);
        assert_eq!(found, ["n4 cpu 20 vs 60", "n2 cpu 90 vs 60"]);
    }

    #[test]
    fn small_differences_wide_scatter_and_pairs_are_not_outliers() {
        assert!(temperatures([60.0, 60.0, 60.0, 60.0, 68.0]).is_empty());
        assert!(temperatures((0..2000).map(|n| f64::from(30 + n % 60))).is_empty());
        assert!(temperatures([30.0, 90.0]).is_empty());
        let waits = [0.1, 0.1, 0.1, 5.0].map(|wait| vec![("sda", wait)]);
        assert!(outliers(Subsystem::Disk, waits).is_empty());
    }

    #[test]
    fn a_second_class_of_nodes_is_compared_within_itself() {
        let (idle, busy) = ([35.0; 60], [70.0; 39]);
        let all = idle.into_iter().chain(busy).chain([95.0]);
        assert_eq!(temperatures(all), ["n99 cpu 95 vs 70"]);
    }

    #[test]
    fn unknown_is_not_taken_for_zero() {
        assert!(temperatures([60.0, 60.0, 60.0, f64::NAN]).is_empty());
    }

    #[test]
    fn disks_are_compared_by_name_or_else_with_all_disks() {
        let mixed = (0..8).map(|_| {
            vec![
                ("nvme0n1", 0.1),
                ("nvme1n1", 0.1),
                ("nvme2n1", 0.1),
                ("nvme3n1", 0.1),
                ("sda", 30.0),
            ]
        });
        assert!(outliers(Subsystem::Disk, mixed).is_empty());
        let one_server = [vec![
            ("sda", 5.0),
            ("sdb", 5.0),
            ("sdc", 80.0),
            ("sdd", 5.0),
        ]];
        assert_eq!(outliers(Subsystem::Disk, one_server), ["n0 sdc 80 vs 5"]);
    }

    #[test]
    fn a_program_that_runs_on_one_node_alone_stands_out() {
        let nodes = [
            vec![("app[10]", 100.0), ("app[11]", 100.0)],
            vec![("app[20]", 200.0), ("miner[7]", 60.0), ("miner[8]", 60.0)],
            vec![("app[30]", 200.0)],
            vec![],
        ];
        assert_eq!(outliers(Subsystem::Process, nodes), ["n1 miner 120 vs 0"]);
    }
}
