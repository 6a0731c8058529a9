//! Recordings in several files, clock changes, and following a growing recording.

use std::fs;

use lltop_model::when::Period;
use tempfile::tempdir;

use super::*;

#[test]
fn overlapping_recorders_are_never_added_up() {
    let directory = tempdir().unwrap();
    write(Options::new(directory.path()), [10, 20, 30]);
    write(Options::new(directory.path()), [15, 25, 35, 45, 55]);
    let (times, said) = read(directory.path());
    assert_eq!(times, [10, 20, 30, 45, 55]);
    assert!(said.contains("overlap") && said.ends_with(": 3"), "{said}");
}

#[test]
fn a_copy_of_a_file_counts_once() {
    let directory = tempdir().unwrap();
    write(Options::new(directory.path()), [10, 20]);
    fs::copy(
        &files_in(directory.path())[0],
        directory.path().join("copy"),
    )
    .unwrap();
    assert_eq!(read(directory.path()).0, [10, 20]);
}

#[test]
fn a_clock_that_steps_back_loses_no_frame() {
    let directory = tempdir().unwrap();
    let times = [7200, 7210, 20, 30, 7200, 7210, 7220];
    write(Options::new(directory.path()), times);
    let (read, said) = read(directory.path());
    assert_eq!(read, times);
    assert!(
        said.contains("stepped back from 2026-12-25 02:00:10 UTC"),
        "{said}"
    );
}

#[test]
fn a_period_takes_its_frames_from_any_file() {
    let directory = tempdir().unwrap();
    write(Options::new(directory.path()), (1..=8).map(|n| n * 1800));
    assert_eq!(files_in(directory.path()).len(), 5);
    let within = |from, to| {
        let period = Period {
            from: Some(at(from)),
            to: Some(at(to)),
        };
        open(
            directory.path(),
            Reading {
                period,
                ..Reading::default()
            },
        )
    };
    let mut recording = within(5400, 7200);
    assert_eq!(contents(&mut recording), (vec![5400, 7200], String::new()));
    assert_eq!(recording.mark(1), Some(Tick::<1>(7200).mark()));
    let extent = "from 2026-12-25 00:30:00 UTC to 2026-12-25 04:00:00 UTC";
    assert!(within(1, 2).why_empty().ends_with(extent));
}

#[test]
fn a_growing_recording_is_followed_through_rotation_and_expiry() {
    let directory = tempdir().unwrap();
    let mut recording = open(
        directory.path(),
        Reading {
            follow: true,
            ..Reading::default()
        },
    );
    let mut writer = Writer::<Tick>::new(Options::new(directory.path()));
    for (sequence, time) in (0..).zip([3580, 3590, 3600, 3610]) {
        assert!(!recording.refresh());
        writer.write(sequence, &Tick(time)).unwrap();
        assert!(recording.refresh());
        assert_eq!(recording.load(sequence as usize).unwrap().0, time);
    }
    fs::remove_file(&files_in(directory.path())[0]).unwrap();
    recording.refresh();
    assert_eq!(recording.positions(), 2..4);
    assert_eq!(contents(&mut recording), (vec![3600, 3610], String::new()));
}

#[test]
fn a_frame_that_arrives_in_pieces_is_taken_once_it_is_whole() {
    let (source, directory) = (tempdir().unwrap(), tempdir().unwrap());
    write(Options::new(source.path()), [10, 20]);
    let file = fs::read(&files_in(source.path())[0]).unwrap();
    let mut recording = open(
        directory.path(),
        Reading {
            follow: true,
            ..Reading::default()
        },
    );
    for length in 0..=file.len() {
        fs::write(directory.path().join("copy"), &file[..length]).unwrap();
        recording.refresh();
    }
    assert_eq!(contents(&mut recording), (vec![10, 20], String::new()));
}
