//! `lltop export`, as Prometheus, node_exporter and a person with curl meet it.

mod lab;
mod new_job;
mod packaging;
mod prometheus;
mod serving;
mod story;
mod truth;
