//! Benchmarks of `lltop nodes`. Each runs the real binary and reads its JSON.

pub mod agree;
pub mod sample;
pub mod scale;
pub mod ssh;

use std::path::Path;
use std::process::Command;

use anyhow::Result;
use serde_json::Value;

use crate::live::Frames;

fn watch_nodes(lltop: &Path, args: &[&str]) -> Result<Frames> {
    Frames::start(Command::new(lltop).arg("nodes").args(args))
}

fn rows(frame: &Value) -> impl Iterator<Item = &Value> {
    frame["rows"].as_array().into_iter().flatten()
}

/// The nodes that gave a new answer.
fn answering(frame: &Value) -> usize {
    let fresh = rows(frame).filter(|row| row["state"] == "ok");
    std::collections::HashSet::<&Value>::from_iter(fresh.map(|row| &row["node"])).len()
}
