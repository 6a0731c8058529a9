//! The writer thread, and the deletion of old files.

use std::fs::{self, File};
use std::os::unix::fs::PermissionsExt;
use std::sync::{Arc, Mutex};
use std::time::{Duration, SystemTime};

use lltop_store::{DiskSpace, Recorder};
use lltop_testkit::{eventually, wait_until};
use tempfile::tempdir;

use super::*;

fn wait_for_trouble(recorder: &Recorder<impl Subject>, words: &str) {
    eventually(|| match recorder.problem().unwrap_or_default() {
        line if line.contains(words) => Ok(()),
        line => Err(format!("no {words:?} in {line:?}")),
    });
}

#[test]
fn recording_resumes_when_the_directory_is_back() {
    let parent = tempdir().unwrap();
    let (directory, moved) = (parent.path().join("rec"), parent.path().join("moved"));
    let recorder = Recorder::<Tick>::start(Options::new(&directory)).unwrap();
    recorder.record(Arc::new(Tick(10)));
    wait_until("a frame is written", || {
        !lltop_store::topics(std::slice::from_ref(&directory)).is_empty()
    });
    fs::rename(&directory, &moved).unwrap();
    fs::write(&directory, "in the way").unwrap();
    recorder.record(Arc::new(Tick(20)));
    wait_for_trouble(&recorder, "Not recording to");
    fs::remove_file(&directory).unwrap();
    recorder.record(Arc::new(Tick(30)));
    wait_for_trouble(&recorder, "frames lost: 1");
    assert!(
        recorder
            .finish()
            .unwrap_err()
            .to_string()
            .starts_with("1 of 3 frames")
    );

    assert_eq!((read(&moved).0, read(&directory).0), (vec![10], vec![30]));
    let mode = fs::metadata(&files_in(&directory)[0])
        .unwrap()
        .permissions()
        .mode();
    assert_eq!(mode & 0o777, 0o640);
}

/// Holds the recorder's thread, as a hung directory does, for as long as the test holds the lock.
struct Stuck(Arc<Mutex<()>>);

impl HistoryItem for Stuck {
    fn mark(&self) -> Mark {
        Mark::default()
    }

    fn size_bytes(&self) -> usize {
        128 << 20
    }
}

impl Subject for Stuck {
    const TOPIC: &'static str = "stuck";
    const VERSION: u8 = 1;

    fn encode(&self) -> Result<Vec<u8>, lltop_store::FrameError> {
        drop(self.0.lock());
        Ok(Vec::new())
    }

    fn decode(_: u8, _: &[u8]) -> Result<Self, lltop_store::FrameError> {
        Ok(Self(Arc::default()))
    }
}

#[test]
fn a_hung_write_blocks_neither_new_frames_nor_shutdown() {
    let (directory, gate) = (tempdir().unwrap(), Arc::new(Mutex::new(())));
    std::mem::forget(gate.lock());
    let recorder = Recorder::start(Options::new(directory.path())).unwrap();
    let frame = Arc::new(Stuck(gate.clone()));
    (0..1000).for_each(|_| recorder.record(frame.clone()));
    assert!(Arc::strong_count(&frame) <= 4, "the queue is bounded");
    wait_for_trouble(&recorder, "is not responding");
    assert!(
        recorder
            .finish()
            .unwrap_err()
            .to_string()
            .contains("is not responding")
    );
}

#[test]
fn expiry_by_age_deletes_only_what_the_recorder_wrote() {
    let directory = tempdir().unwrap();
    write(Options::new(directory.path()), [10]);
    let old = files_in(directory.path()).remove(0);
    let names = [
        "incident.mcap",
        "lltop-nodes-20200101T000000Z-00000000-1.mcap",
        "lltop-ticks-20200101T000000Z-00000000-1.mcap",
    ];
    let spared = names.map(|name| directory.path().join(name));
    fs::copy(&old, &spared[0]).unwrap();
    fs::copy(&old, &spared[1]).unwrap();
    fs::write(&spared[2], "somebody's notes").unwrap();
    for path in files_in(directory.path()) {
        let two_days_ago = SystemTime::now() - Duration::from_secs(2 * 86_400);
        File::open(path)
            .unwrap()
            .set_modified(two_days_ago)
            .unwrap();
    }
    let keep = Some(Duration::from_secs(86_400));
    write(
        Options {
            keep,
            ..Options::new(directory.path())
        },
        [3600, 7200],
    );
    assert!(!old.exists() && spared.iter().all(|path| path.exists()));
    assert_eq!(files_in(directory.path()).len(), 5);
}

#[test]
fn expiry_by_size_keeps_the_newest() {
    let directory = tempdir().unwrap();
    let options = Options {
        max_bytes: Some(20_000),
        ..Options::new(directory.path())
    };
    write(options, (1..=300).map(|n| n * 10));
    let sizes = files_in(directory.path()).into_iter();
    let total: u64 = sizes.map(|path| fs::metadata(path).unwrap().len()).sum();
    assert!((12_000..=21_000).contains(&total), "{total}");
    assert_eq!(read(directory.path()).0.last(), Some(&3000));
}

/// A disk of 2 MB that holds nothing but the directory, in which a file `other` takes 1,880 kB.
fn small_disk(directory: &Path) -> Option<DiskSpace> {
    let size = |path: PathBuf| match path.ends_with("other") {
        true => 1_880_000,
        false => fs::metadata(path).unwrap().len(),
    };
    Some(DiskSpace {
        total_bytes: 2_000_000,
        available_bytes: 2_000_000 - files_in(directory).into_iter().map(size).sum::<u64>(),
    })
}

#[test]
fn a_recorder_leaves_a_twentieth_of_the_disk_free_and_deletes_nothing() {
    let directory = tempdir().unwrap();
    let other = directory.path().join("other");
    fs::write(&other, "somebody's data").unwrap();
    let recorder = Recorder::start(Options {
        disk_space: small_disk,
        ..Options::new(directory.path())
    })
    .unwrap();
    (1..=200).for_each(|number| recorder.record(Arc::new(Tick::<1>(number))));
    wait_for_trouble(&recorder, "the disk is almost full");
    let loss = recorder.finish().unwrap_err().to_string();

    let free = small_disk(directory.path()).unwrap().available_bytes;
    assert!((99_000..105_000).contains(&free), "{free}");
    let times = read(directory.path()).0;
    assert_eq!(times, Vec::from_iter(1..=times.len() as i64));
    assert!(loss.starts_with(&format!("{} of 200", 200 - times.len())));
    assert!(other.exists());
}

#[test]
fn recording_resumes_when_there_is_space() {
    let directory = tempdir().unwrap();
    let (other, filler) = (
        directory.path().join("other"),
        directory.path().join("filler"),
    );
    fs::write(other, "somebody's data").unwrap();
    fs::write(&filler, [1; 30_000]).unwrap();
    let mut writer = Writer::<Tick>::new(Options {
        disk_space: small_disk,
        ..Options::new(directory.path())
    });
    assert!(writer.write(0, &Tick(10)).is_err());
    fs::remove_file(filler).unwrap();
    writer.write(1, &Tick(20)).unwrap();
    writer.close().unwrap();
    assert_eq!(read(directory.path()).0, [20]);
}
