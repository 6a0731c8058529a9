//! What simulated servers, clients and nodes print. Short inputs fuzz best, so these are cuts.

use lltop_collect::nodes::NodeReader;
use lltop_fuzz::{checkup, lines, now};
use lltop_model::node::Subsystem;
use lltop_sim::{Cluster, Outcome, Scenario, Size, Spec, Version};

use crate::{add, in_a_row};

const TIMES_S: [f64; 2] = [20.0, 30.0];

pub fn add_all() {
    for &version in Version::ALL {
        let cluster = cluster(version);
        servers(&cluster);
        clients(&cluster);
    }
    for source in Subsystem::ALL {
        add("nodes", in_a_row(&node_answers(source)));
    }
    let spec = Spec {
        epoch: now().as_second() as f64,
        ..Spec::new(Scenario::ManyFaults, 1)
    };
    let log = Cluster::new(spec).journal(0.0);
    for cut in Vec::from_iter(lines(log.as_bytes()))
        .chunks(12)
        .step_by(8)
        .take(40)
    {
        add("klog", cut.concat());
    }
    checkup::run(|script, stdout| {
        let start = script.len().saturating_sub(32);
        let answer = Vec::from_iter(lines(stdout).take(60)).concat();
        let piece = script[start..].lines().next_back().unwrap_or_default();
        add("doctor", [piece.as_bytes(), b"\n", &answer].concat());
        add("commands", answer);
    });
}

pub fn cluster(version: Version) -> Cluster {
    let size = Size {
        mds: 1,
        mdts: 1,
        oss: 1,
        osts: 1,
        clients: 2,
        jobs: Some(2),
        busy_share: 1.0,
        ..Size::default()
    };
    Cluster::new(Spec {
        version,
        size,
        ..Spec::new(Scenario::Large, 1)
    })
}

pub fn readings_of(cluster: &Cluster, host: &str, patterns: &[&str]) -> [Vec<u8>; 2] {
    TIMES_S.map(|now_s| {
        let mut text = Vec::new();
        cluster.get_param(host, patterns, now_s, &mut text).unwrap();
        text
    })
}

pub fn client_readings(cluster: &Cluster, patterns: &[&str]) -> [Vec<u8>; 2] {
    let host = &cluster.nodes().next().unwrap().host;
    readings_of(cluster, host, patterns)
}

pub fn node_answers(source: Subsystem) -> [Vec<u8>; 2] {
    let script = NodeReader::new(&[source]).script().text();
    let cluster = Cluster::new(Spec::new(Scenario::SlabLeak, 1));
    TIMES_S.map(|now_s| {
        let Outcome::Ended { stdout, .. } = cluster.respond("c07", &script, now_s) else {
            panic!("c07 is up");
        };
        Vec::from_iter(lines(&stdout).take(40)).concat()
    })
}

fn servers(cluster: &Cluster) {
    const EXPORTS: &str = "*.*.exports.*.stats";
    const JOBS: &str = "*.*.job_stats";
    let questions: [&[&str]; 6] = [
        &[EXPORTS],
        &[JOBS],
        &[EXPORTS, "*.*.exports.*.ldlm_stats", "*.*.exports.*.uuid"],
        &[EXPORTS, "obdfilter.*.stats", "mdt.*.md_stats", JOBS],
        &["ost.OSS.ost_io.stats", "mds.MDS.mdt.stats", "version"],
        &[
            "osd-*.*.*",
            "*.*.recovery_status",
            "*.*.num_exports",
            "health_check",
        ],
    ];
    for server in &cluster.servers {
        for patterns in questions {
            let readings = readings_of(cluster, &server.name, patterns);
            add("server_counters", in_a_row(&readings));
            if let [EXPORTS | JOBS] = patterns {
                add(
                    "counters",
                    Vec::from_iter(lines(&readings[0]).take(12)).concat(),
                );
                add("reduced", reduced(&readings[0]));
                saved(&readings);
            }
        }
    }
}

fn clients(cluster: &Cluster) {
    let questions: [&[&str]; 4] = [
        &["osc.*.stats", "llite.*.stats", "llite.*.read_ahead_stats"],
        &[
            "mdc.*.stats",
            "mdc.*.md_stats",
            "ldlm.services.ldlm_cbd.stats",
        ],
        &["osc.*.stats", "osc.*.rpc_stats", "osc.*.max_rpcs_in_flight"],
        &["osc.*.stats", "osc.*.ost_*_uuid", "osc.*.cur_dirty_bytes"],
    ];
    for patterns in questions {
        let readings = client_readings(cluster, patterns);
        add("saved", in_a_row(&readings));
        add("commands", &readings[0]);
    }
}

fn saved(readings: &[Vec<u8>; 2]) {
    add("saved", in_a_row(readings));
    let text = String::from_utf8_lossy(&readings[0]);
    let prefixed = text.lines().map(|line| format!("oss1: {line}\r\n"));
    add("saved", String::from_iter(prefixed));
    add(
        "saved",
        format!("-----\noss[1-2] (2)\n-----\n\x1b[0m{text}"),
    );
    let units = "\u{feff}".encode_utf16().chain(text.encode_utf16());
    add("saved", Vec::from_iter(units.flat_map(u16::to_le_bytes)));
    add("saved", zstd::bulk::compress(&readings[0], 1).unwrap());
}

/// Each of the filter's orders, about the first record of `reading`.
fn reduced(reading: &[u8]) -> Vec<u8> {
    let text = String::from_utf8_lossy(reading);
    let (times, record): (Vec<_>, Vec<_>) = text
        .split_inclusive('\n')
        .take(8)
        .partition(|line| line.starts_with("snapshot_time"));
    let (times, record) = (times.concat(), record.concat());
    in_a_row(&[
        format!("\x01\n{times}{record}\x0f192.0.2.1@tcp\n\x031\n{record}\x101\n"),
        format!("\x021\n{record}\x0e\n{times}\x041      1,4096\n\x101\n"),
        format!("\x031\n{record}\x032\n{record}\x051\n\x062\n\x100\n"),
    ])
}
