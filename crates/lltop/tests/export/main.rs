//! `lltop export`, as Prometheus, node_exporter and a person with curl meet it.

mod lab;
mod packaging;
mod prometheus;
mod serving;
mod story;
mod truth;
