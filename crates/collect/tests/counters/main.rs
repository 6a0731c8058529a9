//! From the text of responses, through the counters and the assembler, to sums.

mod cases;
mod conservation;
mod newcomers;
mod text;
mod timing;
mod untagged;

use std::collections::BTreeMap;

use lltop_model::frame::Frame;
use lltop_model::query::{self, Key, Query};
use lltop_sim::{Cluster, Scenario, Size, Spec, Version};

const PATTERNS: [&str; 4] = [
    "*.*.exports.*.stats",
    "*.*.exports.*.ldlm_stats",
    "*.*.job_stats",
    "*.*.recovery_status",
];

fn cluster(scenario: Scenario, seed: u64, version: Version) -> Cluster {
    let size = Size {
        mds: 1,
        mdts: 1,
        oss: 2,
        osts: 4,
        clients: 8,
        ..Size::default()
    };
    Cluster::new(Spec {
        version,
        size,
        ..Spec::new(scenario, seed)
    })
}

fn text(cluster: &Cluster, server: usize, now_s: f64) -> Vec<u8> {
    let mut text = Vec::new();
    cluster
        .get_param(&cluster.servers[server].name, &PATTERNS, now_s, &mut text)
        .expect("text in memory");
    text
}

/// (bytes, requests) by target and client.
type Sums = BTreeMap<(String, String), (u64, u64)>;

fn shown(frames: &[Frame], who: Key) -> Sums {
    let mut sums = Sums::new();
    for row in frames
        .iter()
        .flat_map(|frame| query::run(frame, &Query::by([Key::Target, who])).rows)
    {
        if let ([Some(target), Some(who)], 1..) = (&row.key[..], row.load.requests().delta) {
            let sum = sums
                .entry((target.to_string(), who.to_string()))
                .or_default();
            *sum = (
                sum.0 + row.load.bytes().delta,
                sum.1 + row.load.requests().delta,
            );
        }
    }
    sums
}
