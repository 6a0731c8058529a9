//! Frames of each kind, bare and in files.

use std::fs;

use lltop_collect::counters::Selection;
use lltop_collect::nid_map::NidMap;
use lltop_collect::nodes::NodeReader;
use lltop_collect::{clients, replay};
use lltop_fuzz::{node_frame, scratch_file};
use lltop_model::frame::Frame;
use lltop_model::node::Subsystem;
use lltop_model::timeline::Timeline;
use lltop_sim::Version;
use lltop_store::{Options, Reading, Recording, Subject, Writer};

use crate::simulated::{client_readings, cluster, node_answers, readings_of};
use crate::{add, fixture};

pub fn add_all() {
    let kept = [fixture("recordings/load-format-1.mcap")];
    let mut recording = Recording::<Frame>::open(&kept, Reading::default(), |_, _| {}).unwrap();
    for position in recording.positions() {
        add(
            "frames",
            recording.load(position).unwrap().encode().unwrap(),
        );
    }

    let cluster = cluster(Version::default());
    let files = |[a, b]: [Vec<u8>; 2]| vec![scratch_file("a", &a), scratch_file("b", &b)];
    for server in &cluster.servers {
        let patterns = [
            "*.*.exports.*.stats",
            "*.*.job_stats",
            "ost.OSS.ost_io.stats",
        ];
        let readings = files(readings_of(&cluster, &server.name, &patterns));
        for frame in replay::Replay::new(readings, Selection::default()).flatten() {
            record(&frame);
            frame.reduced(1, 1).iter().for_each(&mut record);
        }
    }
    let readings = files(client_readings(
        &cluster,
        &["llite.*.*", "osc.*.*", "mdc.*.*"],
    ));
    let frames = clients::Replay::new(readings, Selection::default(), NidMap::default());
    frames.for_each(|frame| record(&frame.unwrap()));

    for source in [Subsystem::Cpu, Subsystem::Disk, Subsystem::Process] {
        let mut reader = NodeReader::new(&[source]);
        let samples = node_answers(source).map(|answer| reader.take(&answer, 0.0).unwrap());
        let mut frame = node_frame(samples);
        frame.sources = vec![source];
        record(&frame);
    }
}

fn record<F: Subject>(frame: &F) {
    let body = frame.encode().unwrap();
    add("frames", &body);
    // An MCAP message: its opcode, length, channel, sequence and two times, then our version.
    let length = (22 + 1 + body.len() as u64).to_le_bytes();
    add(
        "recording",
        [&[5][..], &length, &[0; 22], &[1], &body].concat(),
    );

    let directory = scratch_file("frames", &[]).with_extension("d");
    let mut writer = Writer::new(Options::new(&directory));
    (0..3).for_each(|sequence| writer.write(sequence, frame).unwrap());
    writer.close().unwrap();
    for entry in fs::read_dir(&directory).unwrap() {
        add("recording", fs::read(entry.unwrap().path()).unwrap());
    }
    fs::remove_dir_all(directory).unwrap();
}
