//! Files that are truncated, damaged, compressed or in a newer format.

use std::fs;

use lltop_store::{is_recording, topics};
use tempfile::tempdir;

use super::*;

const TIMES: [i64; 4] = [10, 20, 30, 40];

fn valid_file() -> Vec<u8> {
    let directory = tempdir().unwrap();
    write(Options::new(directory.path()), TIMES);
    assert_eq!(read(directory.path()), (TIMES.to_vec(), String::new()));
    fs::read(&files_in(directory.path())[0]).unwrap()
}

/// Where each frame's seal ends, by a walk over the MCAP records.
fn frame_ends(file: &[u8]) -> Vec<usize> {
    let (mut offset, mut ends) = (8, Vec::new());
    while file[offset] != 0x0f {
        let opcode = file[offset];
        offset += 9 + u64::from_le_bytes(file[offset + 1..offset + 9].try_into().unwrap()) as usize;
        ends.extend((opcode == 0x80).then_some(offset));
    }
    ends
}

#[test]
fn a_file_truncated_at_any_byte_gives_its_complete_frames() {
    let (file, directory) = (valid_file(), tempdir().unwrap());
    let (ends, path) = (frame_ends(&file), directory.path().join("copy"));
    for length in 1..file.len() {
        fs::write(&path, &file[..length]).unwrap();
        let (times, said) = read(&path);
        let whole = ends.iter().filter(|&&end| end <= length).count();
        assert_eq!(times, TIMES[..whole], "cut at {length}");
        assert!(whole == 4 || said.contains("truncated"), "{length}: {said}");
    }
}

#[test]
fn a_flipped_bit_loses_at_most_one_frame_and_is_reported() {
    let (file, directory) = (valid_file(), tempdir().unwrap());
    let path = directory.path().join("copy");
    for bit in 0..file.len() * 8 {
        let mut flipped = file.clone();
        flipped[bit / 8] ^= 1 << (bit % 8);
        fs::write(&path, flipped).unwrap();
        let (times, said) = read(&path);
        assert!(
            times.len() >= 3 && times.is_sorted(),
            "bit {bit}: {times:?}"
        );
        assert!(times.iter().all(|time| TIMES.contains(time)));
        assert!(
            times.len() == 4 || said.contains("missing"),
            "bit {bit}: {said}"
        );
    }
}

#[test]
fn a_zeroed_range_loses_only_its_own_frames() {
    let (mut file, directory) = (valid_file(), tempdir().unwrap());
    let ends = frame_ends(&file);
    file[ends[0]..ends[2]].fill(0);
    fs::write(directory.path().join("copy"), file).unwrap();
    let (times, said) = read(directory.path());
    assert_eq!(times, [10, 40]);
    let told = "frames missing between 2026-12-25 00:00:10 UTC and 2026-12-25 00:00:40 UTC: 2";
    assert!(said.contains(told), "{said}");
}

#[test]
fn a_newer_format_is_refused_by_name() {
    let directory = tempdir().unwrap();
    let mut writer = Writer::new(Options::new(directory.path()));
    writer.write(0, &Tick::<2>(10)).unwrap();
    let paths = files_in(directory.path());
    let opened = Recording::<Tick>::open(&paths, Reading::default(), |_, _| {});
    let error = opened.err().unwrap().to_string();
    assert!(error.starts_with(paths[0].to_str().unwrap()), "{error}");
    assert!(error.contains("newer lltop, in format 2"), "{error}");
}

#[test]
fn a_recording_is_recognised_by_its_content() {
    let directory = tempdir().unwrap();
    let (text, renamed) = (
        directory.path().join("a.mcap"),
        directory.path().join("b.txt"),
    );
    fs::write(&text, "obdfilter.fs-OST0000.stats=\n").unwrap();
    assert!(!is_recording(&text) && !is_recording(directory.path()));
    fs::write(&renamed, valid_file()).unwrap();
    assert!(is_recording(&renamed) && is_recording(directory.path()));
    assert_eq!(Vec::from_iter(topics(&[renamed])), ["ticks"]);
}

#[test]
fn a_compressed_file_is_named_and_the_others_open() {
    let directory = tempdir().unwrap();
    write(Options::new(directory.path()), [10]);
    let packed = directory.path().join("old.mcap.zst");
    fs::write(&packed, zstd::bulk::compress(&valid_file(), 1).unwrap()).unwrap();
    assert!(is_recording(&packed));
    let told = "left out, since it is compressed; unpack it with unzstd";
    assert_eq!(
        read(directory.path()),
        (vec![10], format!("{}: {told}", packed.display()))
    );
}
