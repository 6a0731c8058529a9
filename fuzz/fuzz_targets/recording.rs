//! A recording's file. Its seals get right checksums, so that their fields are reached. An input
//! that is no MCAP file is taken for the unpacked records of a chunk.

#![no_main]

use std::time::Duration;

use jiff::tz::TimeZone;
use lltop_fuzz::{pick, scratch_file};
use lltop_model::frame::Frame;
use lltop_model::merge::{Merged, Width};
use lltop_model::node::NodeFrame;
use lltop_model::timeline::Timeline;
use lltop_store::{Reading, Recording, Subject};

const SIGNATURE: &[u8] = b"\xFFlltop\xFE\x01";
/// From the signature to the checksum.
const SEALED_BYTES: usize = 78;

libfuzzer_sys::fuzz_target!(|input: &[u8]| {
    let mut file = match input.starts_with(b"\x89MCAP") {
        true => input.to_vec(),
        false => file_of_one_chunk(input),
    };
    for start in Vec::from_iter(memchr::memmem::find_iter(&file, SIGNATURE)) {
        if let Some(seal) = file.get_mut(start..start + SEALED_BYTES + 4) {
            let (fields, crc) = seal.split_at_mut(SEALED_BYTES);
            crc.copy_from_slice(&crc32fast::hash(fields).to_le_bytes());
        }
    }
    let path = scratch_file("lltop-load-20270115T080000Z-00000000-1.mcap", &file);
    let paths = [path];
    lltop_store::topics(&paths);
    if let Ok(recording) = Recording::<NodeFrame>::open(&paths, Reading::default(), |_, _| {}) {
        load_all(recording);
    }
    if let Ok(recording) = Recording::<Frame>::open(&paths, Reading::default(), |_, _| {}) {
        recording.problems();
        match pick(input, &[None, Some(0), Some(1), Some(3600)]) {
            None => load_all(recording),
            Some(0) => load_all(Merged::new(recording, Width::Whole, TimeZone::UTC, false)),
            Some(seconds) => {
                let width = Width::Every(Duration::from_secs(seconds));
                load_all(Merged::new(recording, width, TimeZone::UTC, false));
            }
        }
    }
});

fn load_all<F>(mut timeline: impl Timeline<F>) {
    for position in timeline.positions() {
        timeline.mark(position).unwrap().start();
        let _ = timeline.load(position);
    }
}

/// As `docs/reference/recording-format.md` has it, but for the header and the message index.
fn file_of_one_chunk(records: &[u8]) -> Vec<u8> {
    let length = |bytes: &[u8]| (bytes.len() as u64).to_le_bytes();
    let packed = zstd::bulk::compress(records, 1).unwrap();
    let chunk = [
        &[0; 9 + 16][..],
        &length(records),
        &crc32fast::hash(records).to_le_bytes(),
        b"\x04\0\0\0zstd",
        &length(&packed),
        &packed,
    ]
    .concat();
    let topic = format!("{:\0<16}", Frame::TOPIC);
    let seal = [&[0; 9][..], SIGNATURE, &[1], topic.as_bytes(), &[0; 12]].concat();
    [&[0; 45][..], &chunk, &seal, &length(&chunk), &[0; 37]].concat()
}
