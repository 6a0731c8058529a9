//! `lltop export`, as Prometheus, node_exporter and a person with curl meet it.

mod access;
mod lab;
mod new_job;
mod packaging;
mod prometheus;
mod serving;
mod story;
mod truth;
mod web_config;
