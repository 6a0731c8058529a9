//! Node frames on the wire. Sources and metrics go by name, so the catalogue can grow.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;

use jiff::Timestamp;
use lltop_model::node::{Node, NodeFrame, Sample, Section, Stacking, Subsystem, stacking_by_name};
use lltop_model::status::State;
use serde::{Deserialize, Serialize};

use crate::FrameError;
use crate::{Subject, pack, unpack};

#[derive(Serialize, Deserialize)]
struct Frame {
    time_ms: i64,
    interval_s: f64,
    sources: Vec<Layout>,
    nodes: Vec<WireNode>,
}

#[derive(Serialize, Deserialize)]
struct Layout {
    name: String,
    #[serde(rename = "figures")]
    metrics: Vec<String>,
}

#[derive(Serialize, Deserialize)]
struct WireNode {
    name: Arc<str>,
    state: String,
    error: Option<String>,
    span_s: Option<f64>,
    /// By source; empty for a missing node.
    sections: BTreeMap<String, WireSection>,
}

#[derive(Serialize, Deserialize)]
struct WireSection {
    cause: Option<String>,
    items: Vec<String>,
    /// Item after item, in the order of the source's `metrics`.
    values: Vec<Option<f64>>,
    /// Only where another node has the same.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    scope: Option<u64>,
    /// Only where it differs from what the items' names tell.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    stacking: Option<Stacking>,
    /// The Lustre targets on each block device that has any.
    #[serde(default, skip_serializing_if = "BTreeMap::is_empty")]
    targets: BTreeMap<Arc<str>, BTreeSet<Arc<str>>>,
}

impl Subject for NodeFrame {
    const TOPIC: &'static str = "nodes";
    const VERSION: u8 = 1;

    fn encode(&self) -> Result<Vec<u8>, FrameError> {
        let layout = |source: &Subsystem| Layout {
            name: source.name().to_owned(),
            metrics: source
                .metrics()
                .iter()
                .map(|metric| metric.name.to_owned())
                .collect(),
        };
        let shared = self
            .sources
            .iter()
            .flat_map(|&source| self.same_machines(source).into_keys());
        let shared = BTreeSet::from_iter(shared);
        pack(&Frame {
            time_ms: self.time.as_millisecond(),
            interval_s: self.interval_s,
            sources: self.sources.iter().map(layout).collect(),
            nodes: self
                .nodes
                .iter()
                .map(|node| wire_node(node, &shared))
                .collect(),
        })
    }

    fn decode(_version: u8, body: &[u8]) -> Result<Self, FrameError> {
        let frame: Frame = unpack(body)?;
        let mut seen = BTreeSet::new();
        let readers = frame.sources.iter().filter_map(SectionReader::new);
        let readers = Vec::from_iter(readers.filter(|reader| seen.insert(reader.source.name())));
        let nodes = frame
            .nodes
            .into_iter()
            .map(|node| read_node(node, &readers));
        Ok(Self {
            time: Timestamp::from_millisecond(frame.time_ms).map_err(FrameError::invalid)?,
            interval_s: frame.interval_s,
            sources: readers.iter().map(|reader| reader.source).collect(),
            nodes: nodes.collect::<Result<_, _>>()?,
            problem: None,
        })
    }
}

fn wire_node(node: &Node, shared_scopes: &BTreeSet<u64>) -> WireNode {
    let section = |section: &Section| {
        let values = section
            .rows()
            .flat_map(|row| row.source.columns().map(move |column| row.get(column)));
        let items = Vec::from_iter(section.rows().map(|row| row.item));
        let is_usual = section.stacking == stacking_by_name(section.source, &items);
        let wire = WireSection {
            scope: section.scope.filter(|scope| shared_scopes.contains(scope)),
            stacking: (!is_usual).then(|| section.stacking.clone()),
            targets: section.targets.clone(),
            cause: section.cause.clone(),
            items: items.into_iter().map(str::to_owned).collect(),
            values: values.collect(),
        };
        (section.source.name().to_owned(), wire)
    };
    WireNode {
        name: node.name.clone(),
        state: node.state.name().to_owned(),
        error: node.error.clone(),
        span_s: node.sample.as_ref().and_then(|sample| sample.span_s),
        sections: node
            .sample
            .iter()
            .flat_map(|sample| &sample.sections)
            .map(section)
            .collect(),
    }
}

fn read_node(mut node: WireNode, readers: &[SectionReader]) -> Result<Node, FrameError> {
    let state = [State::Ok, State::Late]
        .into_iter()
        .find(|state| state.name() == node.state);
    let sections = readers
        .iter()
        .filter_map(|reader| Some(reader.read(node.sections.remove(reader.source.name())?)));
    let sample = Sample {
        sections: sections.collect::<Result<_, _>>()?,
        span_s: node.span_s,
    };
    Ok(Node {
        name: node.name,
        state: state.unwrap_or(State::Missing),
        error: node.error,
        sample: state.map(|_| Arc::new(sample)),
    })
}

struct SectionReader {
    source: Subsystem,
    /// How many metrics a recorded row has, and where among them each of ours is.
    width: usize,
    places: Vec<Option<usize>>,
}

impl SectionReader {
    /// `None` for a source that only a later version knows.
    fn new(layout: &Layout) -> Option<Self> {
        let source: Subsystem = layout.name.parse().ok()?;
        let ours = source.metrics().iter();
        let places = ours.map(|metric| layout.metrics.iter().position(|name| name == metric.name));
        Some(Self {
            source,
            width: layout.metrics.len(),
            places: places.collect(),
        })
    }

    fn read(&self, wire: WireSection) -> Result<Section, FrameError> {
        if self.width == 0 || wire.items.len().checked_mul(self.width) != Some(wire.values.len()) {
            return Err(FrameError::InconsistentValues(
                self.source.name().to_owned(),
            ));
        }
        let mut section = Section::new(self.source);
        (section.cause, section.scope, section.targets) = (wire.cause, wire.scope, wire.targets);
        section.stacking = wire.stacking.unwrap_or_else(|| {
            stacking_by_name(
                self.source,
                &Vec::from_iter(wire.items.iter().map(String::as_str)),
            )
        });
        for (item, row) in wire
            .items
            .into_iter()
            .zip(wire.values.chunks_exact(self.width))
        {
            section.push(
                item,
                self.places
                    .iter()
                    .map(|place| place.and_then(|at| row[at]).unwrap_or(f64::NAN)),
            );
        }
        Ok(section)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn recorded(values: Vec<Option<f64>>) -> Result<NodeFrame, FrameError> {
        let layout = |name: &str, metrics: &[&str]| Layout {
            name: name.to_owned(),
            metrics: metrics.iter().map(|&metric| metric.to_owned()).collect(),
        };
        let disk = WireSection {
            targets: BTreeMap::new(),
            cause: None,
            items: vec!["sda".to_owned()],
            values,
            scope: None,
            stacking: None,
        };
        let frame = Frame {
            time_ms: 1500,
            interval_s: 1.0,
            sources: vec![
                layout("gpu", &["watts"]),
                layout("disk", &["discards", "util_pct"]),
            ],
            nodes: vec![WireNode {
                name: "c1".into(),
                state: "late".to_owned(),
                error: Some("slow".to_owned()),
                span_s: Some(2.0),
                sections: [("disk".to_owned(), disk)].into(),
            }],
        };
        NodeFrame::decode(1, &pack(&frame)?)
    }

    #[test]
    fn figures_of_another_version_are_matched_by_name_and_survive_a_round_trip() {
        let first = recorded(vec![Some(7.0), Some(40.5)]).unwrap();
        let again = NodeFrame::decode(1, &first.encode().unwrap()).unwrap();
        assert_eq!(again.sources, [Subsystem::Disk]);
        let node = &again.nodes[0];
        assert_eq!(
            (node.state, node.error.as_deref()),
            (State::Late, Some("slow"))
        );
        let row = node.rows(Subsystem::Disk).next().unwrap();
        let values = Vec::from_iter(
            Subsystem::Disk
                .columns()
                .take(3)
                .map(|column| row.get(column)),
        );
        assert_eq!((row.item, values), ("sda", vec![None, Some(40.5), None]));
    }

    #[test]
    fn values_that_do_not_fit_their_items_are_refused() {
        assert!(
            recorded(vec![Some(7.0)])
                .unwrap_err()
                .to_string()
                .contains("do not fit")
        );
    }
}
