//! Recordings of known jobs.

use std::path::Path;
use std::process::Command;
use std::sync::Arc;

use jiff::Timestamp;
use lltop_model::delta::{Cell, OpCount, TargetDelta, Who};
use lltop_model::frame::{Frame, JobStats};
use lltop_model::names::{Job, Names};
use lltop_model::observation::{FailureEvidence, Observation, ObservationKind, Severity};
use lltop_model::op::Op;
use lltop_model::request_sizes::SizeBucket;
use lltop_model::status::{HostStatus, State};
use lltop_model::target::Target;
use lltop_model::traffic::{FrameDelta, Traffic};
use lltop_store::{Options, Writer};
use lltop_testkit::fixture;
use lltop_testkit::run::{json, list, lltop, refusal, stdout};
use serde_json::json;
use tempfile::TempDir;

const MIB: u64 = 1 << 20;

/// 2026-12-25 00:00 UTC.
const MIDNIGHT: i64 = 1_798_156_800;
const DAY: i64 = 86_400;

/// A frame of 10 s that ends at `second`, in which each id makes so many writes of 1 MiB.
pub fn frame(second: i64, writes: &[(&str, u64)]) -> Frame {
    let cell = |&(id, count): &(&str, u64)| {
        let mut cell = Cell::new(Who::Job(id.into()));
        cell.write_bytes = count * MIB;
        cell.add_op(OpCount::untimed(Op::WRITE, count));
        cell.sizes.add(SizeBucket {
            op: Op::WRITE,
            exponent: 20,
            count,
        });
        cell
    };
    let delta = Arc::new(TargetDelta {
        target: Target::new("fs-OST0000"),
        server: "oss1".into(),
        span_s: Some(10.0),
        locks_known: false,
        cells: writes.iter().map(cell).collect(),
    });
    Frame {
        time: Timestamp::from_second(second).ok(),
        span_s: Some(10.0),
        interval_s: Some(10.0),
        job_stats: JobStats::On,
        jobs: Traffic {
            deltas: vec![FrameDelta { delta, fresh: true }],
            folded: Vec::new(),
        },
        ..Frame::default()
    }
}

pub fn record(frames: impl IntoIterator<Item = Frame>) -> TempDir {
    let folder = TempDir::new().expect("a writable folder");
    let mut writer = Writer::<Frame>::new(Options::new(folder.path()));
    for (sequence, frame) in (0..).zip(frames) {
        writer.write(sequence, &frame).expect("a writable folder");
    }
    writer.close().expect("a writable folder");
    folder
}

fn job(words: &str, recording: &Path) -> Command {
    let mut command = lltop(&format!("job {words}"));
    command.arg(recording);
    command
}

#[test]
fn rates_are_over_the_jobs_own_time_in_the_configured_recording() {
    // It writes 100 MiB, pauses for two frames, and writes 300 MiB.
    let recording = record((1..=200).map(|turn| {
        let own = match turn {
            101 => vec![("7:1000:n1", 100)],
            104 => vec![("7:1000:n1", 200), ("7:1000:n2", 100)],
            _ => Vec::new(),
        };
        frame(
            MIDNIGHT + 10 * turn,
            &[own, vec![("70:1001:n3", 5)]].concat(),
        )
    }));
    let config = tempfile::NamedTempFile::new().unwrap();
    std::fs::write(&config, format!("recording = {:?}", recording.path())).unwrap();
    let summary = json(lltop("job 7").env("LLTOP_CONFIG", config.path()));
    assert_eq!(summary["start"], "2026-12-25T00:16:40.000Z");
    assert_eq!(summary["end"], "2026-12-25T00:17:20.000Z");
    assert_eq!(summary["delta"]["write_bytes"], 400 * MIB);
    assert_eq!(summary["mean"]["write_bytes_per_s"], (10 * MIB) as f64);
    assert_eq!(summary["peak"]["write_bytes_per_s"], (30 * MIB) as f64);
    assert_eq!(
        summary["write_sizes"]["histogram"],
        json!([{"max_bytes": MIB, "count": 400}])
    );
    assert_eq!(
        summary["nodes"][0],
        json!({"name": "n1", "bytes": 300 * MIB, "req": 300})
    );
    assert_eq!(
        (&summary["verdict"], list(&summary, "notices").len()),
        (&json!("unaffected"), 1)
    );
    let csv = stdout(&mut job("7 --format csv --no-header", recording.path()));
    let rates = Vec::from_iter(csv.lines().map(|line| line.split(',').nth(6).unwrap()));
    assert_eq!(rates, ["10", "0", "0", "30"]);
}

#[test]
fn a_reused_id_is_not_added_up() {
    let uses = [
        (0, "7:1000:n1", 1),
        (3, "7:1000:n1", 2),
        (3, "7:0:n1", 8),
        (5, "7:1001:n1", 4),
    ];
    let frames = (0..)
        .zip(uses)
        .map(|(at, (day, id, count))| frame(MIDNIGHT + day * DAY + 10 * at, &[(id, count)]));
    let recording = record(frames);
    for (flags, writes) in [
        ("", 4),
        ("--uid 1000", 2),
        ("--to 2026-12-26", 1),
        ("--to 2026-12-29", 2),
    ] {
        let summary = json(&mut job(&format!("7 {flags}"), recording.path()));
        assert_eq!(summary["delta"]["req"], writes, "{flags}");
    }
    let warnings = job("7", recording.path()).output().unwrap().stderr;
    let warnings = String::from_utf8_lossy(&warnings);
    assert!(warnings.contains("this id was used 4 times"), "{warnings}");
    let error = refusal(&mut job("7 --uid 5", recording.path()), 1);
    assert!(
        error.contains("job 7 of uid 5") && error.contains("to 2026-12-30"),
        "{error}"
    );
}

#[test]
fn an_array_has_all_its_tasks_and_a_task_only_itself() {
    // Slurm gives the array's own number to its last task.
    let task = |(id, alias): (&str, &str)| {
        let job = Job {
            alias: Some(alias.into()),
            uid: Some("1000".into()),
            ..Job::default()
        };
        (id.into(), Arc::new(job))
    };
    let jobs = [
        ("37", "36_1"),
        ("38", "36_2"),
        ("36", "36_3"),
        ("361", "360_1"),
    ]
    .map(task);
    let names = Arc::new(Names {
        jobs: jobs.into(),
        ..Names::default()
    });
    let writes = [("37", 1), ("38", 2), ("36", 4), ("361", 8)];
    let frames = (0..).zip(writes).map(|(at, it)| Frame {
        names: names.clone(),
        ..frame(MIDNIGHT + 10 * at, &[it])
    });
    let recording = record(frames);
    for (id, writes) in [("36", 7), ("36_2", 2), ("38", 2), ("36_3", 4)] {
        assert_eq!(
            json(&mut job(id, recording.path()))["delta"]["req"],
            writes,
            "{id}"
        );
    }
}

#[test]
fn a_job_that_was_mostly_not_recorded_gets_no_all_clear() {
    let recording = record([10, 20, 200].map(|second| frame(MIDNIGHT + second, &[("7", 1)])));
    let summary = json(&mut job("7", recording.path()));
    assert_eq!(
        (&summary["verdict"], &summary["span_s"]),
        (&json!("unknown"), &json!(30.0))
    );
    assert!(summary["timeline"][10]["req_per_s"].is_null());
}

#[test]
fn a_job_whose_ids_have_no_job_number_is_found_through_its_nodes() {
    let job_7 = Job {
        nodes: vec!["n1".into()],
        ..Job::default()
    };
    let names = Arc::new(Names {
        hosts: [("192.0.2.1@tcp".into(), "n1".into())].into(),
        jobs: [("7".into(), Arc::new(job_7))].into(),
        ..Names::default()
    });
    let recording = record([10, 20].map(|second| {
        let frame = frame(MIDNIGHT + second, &[("dd.1000", 3)]);
        let mut clients = frame.jobs.clone();
        Arc::make_mut(&mut clients.deltas[0].delta).cells[0].who =
            Who::Client("192.0.2.1@tcp".into());
        Frame {
            clients,
            names: names.clone(),
            ..frame
        }
    }));
    for (id, counted_by) in [("7", "scheduler"), ("dd.1000", "job_stats")] {
        let summary = json(&mut job(id, recording.path()));
        assert_eq!(
            (&summary["delta"]["req"], &summary["counted_by"]),
            (&json!(6), &json!(counted_by))
        );
    }
}

#[test]
fn a_whole_id_or_another_format_selects_differently() {
    let writes = [("7:1000:n1", 1), ("7:1000:n2", 2), ("n1@8", 4)];
    let recording = record([frame(MIDNIGHT + 10, &writes)]);
    for (words, writes) in [("7:1000:n2", 2), ("8 --jobid-format %H@%j", 4)] {
        assert_eq!(
            json(&mut job(words, recording.path()))["delta"]["req"],
            writes
        );
    }
}

#[test]
fn a_job_whose_samples_were_deleted_keeps_its_totals_and_its_own_time() {
    // It runs from 00:50 to 01:10.
    let folder = record((1..=3 * 360).map(|turn| {
        let own = Vec::from_iter((301..=420).contains(&turn).then_some(("7:1000:n1", 10)));
        frame(MIDNIGHT + 10 * turn, &own)
    }));
    lltop_store::update_rollups(folder.path(), Default::default(), &mut |_| {}).unwrap();
    for path in std::fs::read_dir(folder.path())
        .unwrap()
        .map(|it| it.unwrap().path())
    {
        if path.extension().is_some_and(|it| it == "mcap") {
            std::fs::remove_file(path).unwrap();
        }
    }
    let summary = json(&mut job("7", folder.path()));
    assert_eq!(summary["start"], "2026-12-25T00:50:00.000Z");
    assert_eq!(summary["end"], "2026-12-25T01:10:00.000Z");
    assert_eq!(summary["delta"]["req"], 1200);
    assert_eq!(summary["mean"]["req_per_s"], 1.0);
    assert_eq!(
        (&summary["verdict"], &summary["peak"]["req_per_s"]),
        (&json!("unknown"), &json!(null))
    );
}

#[test]
fn an_id_stays_text() {
    let id = "=<script>\x1b[31m";
    let recording = record([10, 20].map(|second| frame(MIDNIGHT + second, &[(id, 1)])));
    for (format, expected) in [
        ("table", "=<script>\\x1B"),
        ("html", "script"),
        ("csv", "'=<script>\\x1B"),
    ] {
        let text = stdout(
            lltop("job --format")
                .args([format, id])
                .arg(recording.path()),
        );
        assert!(text.contains(expected) && !text.contains('\x1b'), "{text}");
        assert!(format != "html" || !text.contains("<script"), "{text}");
    }
}

#[test]
fn old_formats_give_the_totals_of_a_replay() {
    for format in 1..=2 {
        let path = fixture(&format!("recordings/load-format-{format}.mcap"));
        let frames = lltop_testkit::run::frames(lltop("replay --by job -n 0 -t 0").arg(&path));
        let mut rows = frames.iter().flat_map(|it| list(it, "rows"));
        let id = rows.find_map(|row| row["key"]["job"].as_str()).unwrap();
        let expected = lltop_testkit::run::summed(&frames, "job", id, "req");
        assert_eq!(
            json(&mut job(id, &path))["delta"]["req"],
            expected,
            "{format}"
        );
    }
}

/// An hour in which OST0000 and OST0001 are down from 00:14 to 00:50. The ranges are of frames.
fn outage(listed: std::ops::RangeInclusive<i64>, writes: std::ops::RangeInclusive<i64>) -> TempDir {
    let job_7 = Job {
        uid: Some("1000".into()),
        nodes: vec!["n1".into()],
        ..Job::default()
    };
    let names = Arc::new(Names {
        jobs: [("7".into(), Arc::new(job_7))].into(),
        ..Names::default()
    });
    let down = ["fs-OST0000", "fs-OST0001"].map(Target::new);
    let evidence = FailureEvidence::NotServed {
        last_servers: Vec::new(),
    };
    let finding = Observation::new(ObservationKind::TargetMissing, Severity::Critical, evidence)
        .at(down.iter().map(Into::into));
    record((1..=360).map(|turn| {
        let own = Vec::from_iter(writes.contains(&turn).then_some(("7:1000:n1", 10)));
        let mut frame = frame(MIDNIGHT + 10 * turn, &own);
        if listed.contains(&turn) {
            frame.names = names.clone();
        }
        if (85..=300).contains(&turn) {
            frame.jobs.deltas.clear();
            frame.missing_targets = down.to_vec();
            frame.results.findings = vec![finding.clone()];
        }
        frame
    }))
}

#[test]
fn a_job_that_is_killed_during_an_outage_gets_no_all_clear() {
    let recording = outage(1..=270, 1..=60);
    for words in ["7", "7:1000:n1", "7 --jobid-format %j:%u:%H"] {
        let summary = json(&mut job(words, recording.path()));
        assert_eq!(summary["verdict"], "unknown", "{words}");
        assert_eq!(summary["episodes"][0]["from"], "2026-12-25T00:14:00.000Z");
        assert_eq!(summary["episodes"][0]["to"], "2026-12-25T00:45:00.000Z");
    }
    // These end before it, and carry on after it without the targets.
    for last in [80, 350] {
        assert_eq!(
            json(&mut job("7", outage(1..=last, 1..=60).path()))["verdict"],
            "unaffected"
        );
    }
}

#[test]
fn a_job_that_starts_during_an_outage_is_held_up_from_its_start() {
    let summary = json(&mut job("7", outage(91..=330, 301..=330).path()));
    let episode = &summary["episodes"][0];
    assert_eq!(summary["verdict"], "victim");
    assert_eq!(episode["from"], "2026-12-25T00:15:00.000Z");
    assert_eq!(episode["to"], "2026-12-25T00:50:00.000Z");
    assert_eq!(episode["where"], json!(["fs-OST0000"]));
}

#[test]
fn a_server_that_only_does_not_answer_lltop_is_no_proof_of_a_wait() {
    let evidence = FailureEvidence::HostDown {
        error: Some("Connection refused".into()),
        missing_targets: vec![Target::new("fs-OST0000")],
    };
    let kind = ObservationKind::ServerUnreachable;
    let finding = Observation::new(kind, Severity::Critical, evidence);
    let recording = record((1..=20).map(|turn| {
        let mut frame = frame(MIDNIGHT + 10 * turn, &[("7:1000:n1", 10)]);
        frame.results.findings = Vec::from_iter((turn > 10).then(|| finding.clone()));
        frame
    }));
    let text = stdout(&mut job("7", recording.path()));
    assert!(text.contains("VICTIM: Probably held up"), "{text}");
}

#[test]
fn a_job_gets_no_all_clear_once_its_first_samples_are_deleted_or_damaged() {
    // It runs from 00:55 to 02:00.
    let folder = record((1..=720).map(|turn| {
        let own = Vec::from_iter((turn > 330).then_some(("7:1000:n1", 10)));
        frame(MIDNIGHT + 10 * turn - 5, &own)
    }));
    lltop_store::update_rollups(folder.path(), Default::default(), &mut |_| {}).unwrap();
    let files = |path: &Path| Vec::from_iter(path.read_dir().unwrap().map(|it| it.unwrap().path()));
    let is_named = |path: &Path, part| path.to_str().unwrap().contains(part);
    let first = files(folder.path())
        .into_iter()
        .find(|it| is_named(it, "20261225T00"));
    std::fs::remove_file(first.unwrap()).unwrap();
    let summary = json(&mut job("7", folder.path()));
    assert_eq!(summary["verdict"], "unknown");
    assert_eq!(summary["delta"]["req"], 3900);

    for path in files(&folder.path().join(".rollups")) {
        std::fs::write(path, "lltop-rollup\n").unwrap();
    }
    let output = job("7", folder.path()).output().unwrap();
    let [text, warnings] = [&output.stdout, &output.stderr].map(|it| String::from_utf8_lossy(it));
    assert!(
        text.starts_with("UNKNOWN") && text.contains("part of the recording could not be read"),
        "{text}"
    );
    let distinct = std::collections::BTreeSet::from_iter(warnings.lines());
    assert_eq!(distinct.len(), warnings.lines().count(), "{warnings}");
}

#[test]
fn another_users_job_or_program_does_not_hide_a_job() {
    let uses = [
        (10, "7:1000:n1", 1),
        (3600, "7:1005:n1", 2),
        (7200, "7.sh.1006", 4),
    ];
    let recording =
        record(uses.map(|(second, id, count)| frame(MIDNIGHT + second, &[(id, count)])));
    for (id, writes) in [("7:1000:n1", 1), ("7", 2), ("7.sh.1006", 4)] {
        assert_eq!(
            json(&mut job(id, recording.path()))["delta"]["req"],
            writes,
            "{id}"
        );
    }
}

#[test]
fn the_mean_is_never_above_the_peak() {
    let mut frame = frame(MIDNIGHT + 10, &[("7", 100)]);
    let mut later = frame.clone();
    later.time = Timestamp::from_second(MIDNIGHT + 20).ok();
    for it in [&mut frame, &mut later] {
        Arc::make_mut(&mut it.jobs.deltas[0].delta).span_s = Some(10.5);
    }
    let summary = json(&mut job("7", record([frame, later]).path()));
    let [mean, peak] = ["mean", "peak"].map(|it| summary[it]["req_per_s"].as_f64().unwrap());
    assert!(9.5 < mean && mean <= peak && peak <= 10.0, "{mean} {peak}");
}

#[test]
fn a_server_that_was_late_once_is_counted_in_a_summary() {
    let recording = record((1..=3).map(|turn| {
        let state = if turn == 2 { State::Late } else { State::Ok };
        Frame {
            hosts: vec![HostStatus::new("oss1".into(), state)],
            ..frame(MIDNIGHT + 10 * turn, &[("1", 10)])
        }
    }));
    let table = stdout(lltop("replay --summary --by job").arg(recording.path()));
    assert!(table.starts_with("Servers: 1 |"), "{table}");
    assert!(table.contains("Late at times"), "{table}");
}
