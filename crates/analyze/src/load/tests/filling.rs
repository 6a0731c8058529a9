//! Who fills a target, and that a real scratch file system raises no alarm.

use std::process::Command;

use jiff::Timestamp;
use lltop_model::episode::Episodes;
use lltop_model::usage::{Amount, Owner, Reading, Sample};

use super::*;

const GIB_IN_KIB: u64 = 1 << 20;

fn status(name: &str, total_kib: u64, used_kib: u64, available_kib: u64) -> TargetStatus {
    let mut status = TargetStatus::new(Target::new(name), "s1".into());
    status.series.insert(Series::TotalKib, total_kib);
    status.series.insert(Series::FreeKib, total_kib - used_kib);
    status.series.insert(Series::AvailableKib, available_kib);
    status
}

/// The finding after `minutes`, in which a target loses 10 GiB a minute. The accounting is sampled at
/// minutes 0 and 15, and shows that uids 1, 2 and so on have added `gib_a_minute`.
fn finding(minutes: u64, gib_a_minute: &[i64]) -> Observation {
    let mut analyzer = Analyzer::default();
    let results = (0..=minutes).map(|minute| {
        let time = Timestamp::from_second(1_800_000_000 + 60 * minute.cast_signed()).ok();
        let used = (5000 + 10 * minute) * GIB_IN_KIB;
        let mut reading = Reading::new(Owner::User, Sample::IDS_PER_TARGET);
        let ids = (1..).zip(gib_a_minute).map(|(uid, rate)| {
            let kib = (1000 + rate * minute.cast_signed()).cast_unsigned() * GIB_IN_KIB;
            (uid, Amount { kib, inodes: 1 })
        });
        reading.add(Target::new("fs-OST0000"), time, ids.collect());
        let sample = Sample {
            interval_s: 900.0,
            readings: vec![reading],
        };
        analyzer.evaluate(&Frame {
            time,
            targets: vec![status(
                "fs-OST0000",
                10_000 * GIB_IN_KIB,
                used,
                10_000 * GIB_IN_KIB - used,
            )],
            usage: [0, 15].contains(&minute).then(|| Arc::new(sample)),
            ..Frame::default()
        })
    });
    let [only] = Vec::from_iter(results)
        .pop()
        .expect("a frame")
        .findings
        .try_into()
        .expect("one finding");
    only
}

/// A frame for each minute. The target loses 10 GiB a minute, which until minute 15 is uid 1's. Then
/// the job of `later_uid` writes it. The accounting is sampled at minutes 0 and 15.
fn handover(later_uid: u32) -> Vec<Frame> {
    let mut analyzer = Analyzer::default();
    let frame_at = |minute: u64| {
        let time = Timestamp::from_second(1_800_000_000 + 60 * minute.cast_signed()).ok();
        let (total, kib) = (10_000 * GIB_IN_KIB, (5000 + 10 * minute) * GIB_IN_KIB);
        let mut reading = Reading::new(Owner::User, Sample::IDS_PER_TARGET);
        reading.add(
            Target::new("fs-OST0000"),
            time,
            vec![(1, Amount { kib, inodes: 1 })],
        );
        let sample = Sample {
            interval_s: 900.0,
            readings: vec![reading],
        };
        let uid = if minute <= 15 { 1 } else { later_uid };
        let on_ost = |who| delta("OST0000", vec![writes(who, 171, MIB, 500)]);
        let mut frame = Frame {
            time,
            targets: vec![status("fs-OST0000", total, kib, total - kib)],
            usage: [0, 15].contains(&minute).then(|| Arc::new(sample)),
            job_stats: JobStats::On,
            ..frame([on_ost(client(uid))])
        };
        frame
            .jobs
            .deltas
            .push(on_ost(job(&format!("700{uid}:{uid}:c{uid}"))));
        frame.results = analyzer.evaluate(&frame);
        frame
    };
    (0..=29).map(frame_at).collect()
}

fn filling(frame: &Frame) -> &Observation {
    let mut findings = frame.results.findings.iter();
    (findings.find(|it| it.kind == ObservationKind::Filling)).expect("a finding")
}

#[test]
fn an_owner_who_has_stopped_never_hides_the_present_writer() {
    let frames = handover(2);
    // At minute 17, uid 1 has 150 of 170 GiB, and at minute 29 only 150 of 290.
    let (early, late) = (filling(&frames[17]), filling(&frames[29]));
    assert_eq!(who(early)[2], Some("1"));
    assert!(
        message(early).contains("; now writing: job 7002"),
        "{}",
        message(early)
    );
    assert_eq!(early.senders()[0].job.as_deref(), Some("7002"));
    assert_eq!(who(late)[1..], [Some("7002"), Some("2")]);
    assert!(!message(late).contains("uid 1"), "{}", message(late));
}

#[test]
fn an_owner_who_still_writes_stays_named() {
    let frames = handover(1);
    let last = filling(&frames[29]);
    assert_eq!(who(last)[1..], [Some("7001"), Some("1")]);
    assert!(message(last).contains("uid 1 wrote 100% of the growth between 29m00s and 14m00s ago"));
}

#[test]
fn a_filling_target_is_one_episode_whoever_is_named() {
    let mut episodes = Episodes::default();
    for frame in handover(2) {
        let frame = Frame {
            span_s: Some(60.0),
            ..frame
        };
        episodes.add(&frame, &frame.results.findings);
    }
    let of_filling = (episodes.iter()).filter(|it| it.finding.kind == ObservationKind::Filling);
    let found = Vec::from_iter(of_filling.map(|it| (it.first, it.last, who(&it.finding)[2])));
    assert_eq!(found, [(11, 30, Some("2"))]);
}

#[test]
fn the_owner_of_most_of_the_growth_is_named() {
    let named = finding(18, &[2, 8]);
    assert_eq!(who(&named), [None, None, Some("2")]);
    assert!(
        message(&named).ends_with("; uid 2 wrote 80% of the growth between 18m00s and 3m00s ago"),
        "{}",
        message(&named)
    );
}

#[test]
fn nobody_is_named_among_equals_or_from_samples_that_do_not_explain_the_loss() {
    for (minutes, gib_a_minute) in [
        (20, &[5, 5][..]),
        (20, &[10, 10, -10]),
        (20, &[1, 0]),
        (12, &[2, 8]),
        // By now, uid 2 is known to have only 120 of 250 GiB.
        (25, &[2, 8]),
        (50, &[2, 8]),
    ] {
        assert_eq!(
            finding(minutes, gib_a_minute).culprits,
            [],
            "{minutes} {gib_a_minute:?}"
        );
    }
}

/// 70 readings of `lfs df` over 23 hours, in which no OST passed 84%.
#[test]
fn a_day_of_real_scratch_file_systems_raises_no_alarm() {
    let Some(path) = lltop_testkit::shared("field/nersc-pytokio/sample_ost-fullness.txt.gz") else {
        return;
    };
    let text = Command::new("gzip")
        .arg("-dc")
        .arg(path)
        .output()
        .expect("gzip")
        .stdout;
    let (mut analyzer, mut checked) = (Analyzer::default(), 0);
    for reading in String::from_utf8_lossy(&text).split("BEGIN ").skip(1) {
        let (second, table) = reading.split_once('\n').expect("a time");
        let osts = table.lines().filter(|it| it.contains("-OST")).map(|line| {
            let words = Vec::from_iter(line.split_whitespace());
            let [total, used, available] = [1, 2, 3].map(|at| words[at].parse().expect(line));
            status(words[0].trim_end_matches("_UUID"), total, used, available)
        });
        let frame = Frame {
            time: Timestamp::from_second(second.parse().expect("a time")).ok(),
            targets: osts.collect(),
            ..Frame::default()
        };
        let results = analyzer.evaluate(&frame);
        assert_eq!(
            (frame.targets.len(), &results.findings[..]),
            (332, &[][..]),
            "at {second}"
        );
        checked += u32::from(!results.unchecked.contains(&ObservationKind::Filling));
    }
    assert_eq!(checked, 69);
}
