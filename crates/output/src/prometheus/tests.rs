use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;

use lltop_model::delta::{Cell, OpCount, TargetDelta, Who};
use lltop_model::entity::Entity;
use lltop_model::frame::Frame;
use lltop_model::observation::{Culprit, Observation, ObservationKind, RecordedEvidence, Severity};
use lltop_model::op::Op;
use lltop_model::series::{Samples, Scale, Series, SeriesSet};
use lltop_model::status::{HostStatus, Service, State, TargetStatus};
use lltop_model::target::Target;
use lltop_model::traffic::FrameDelta;

use super::*;

const OST: &str = "fs-OST0000";
const MIB: u64 = 1 << 20;
const TARGET_BYTES: &str = "lustre_write_bytes_total";
const JOB_BYTES: &str = "lustre_job_write_bytes_total";
const REST: &str = "rest=\"true\"";

/// Sample values, keyed by metric name and labels.
#[derive(Debug, Default, Clone)]
struct Scrape(BTreeMap<String, f64>);

impl Scrape {
    fn of<'a>(&'a self, name: &'a str, part: &'a str) -> impl Iterator<Item = (&'a String, f64)> {
        let matches =
            move |series: &str| series.split('{').next() == Some(name) && series.contains(part);
        let all = self.0.iter().map(|(series, &value)| (series, value));
        all.filter(move |(series, _)| matches(series))
    }

    fn sum(&self, name: &str, part: &str) -> Option<f64> {
        let values = self.of(name, part).map(|(_, value)| value);
        values.reduce(|a, b| a + b)
    }
}

/// An exporter with a frame every 10 s.
struct Run {
    totals: Totals,
    now_s: f64,
    newest: Arc<Snapshot>,
}

impl Run {
    fn new(limits: Limits) -> Self {
        Self {
            totals: Totals::new(limits),
            now_s: 0.0,
            newest: Arc::default(),
        }
    }

    fn add(&mut self, frame: &Frame) -> &mut Self {
        self.now_s += 10.0;
        self.newest = Arc::new(self.totals.add(frame, self.now_s));
        self
    }

    /// Adds idle frames until no increase is still delayed.
    fn drain(&mut self, increase: &mut Increase) {
        for _ in 0..8 {
            increase.take(self.add(&idle("oss1")).scrape(), JOB_BYTES);
        }
    }

    fn scrape(&self) -> Scrape {
        let mut scrape = Scrape::default();
        let text = self.newest.text(Format::Prometheus);
        for line in text.lines().filter(|line| !line.starts_with('#')) {
            let (series, value) = line.rsplit_once(' ').unwrap();
            let earlier = scrape.0.insert(series.into(), value.parse().unwrap());
            assert_eq!(earlier, None, "{series} is there twice");
        }
        scrape
    }
}

/// The increase that Prometheus can see: between a series' samples, without its first value.
#[derive(Default)]
struct Increase {
    last: Scrape,
    total: f64,
}

impl Increase {
    fn take(&mut self, scrape: Scrape, name: &str) {
        for (series, value) in scrape.of(name, "") {
            let rise = self.last.0.get(series).map_or(0.0, |last| value - last);
            assert!(rise >= 0.0, "{series} fell");
            self.total += rise;
        }
        self.last = scrape;
    }
}

fn writes(who: Who, mib: u64) -> Cell {
    let mut cell = Cell::new(who);
    cell.write_bytes = mib * MIB;
    cell.add_op(OpCount::untimed(Op::WRITE, mib));
    cell
}

/// One OST on `server`, to which one client writes for all these jobs.
fn frame<S: AsRef<str>>(server: &str, jobs: &[(S, u64)]) -> Frame {
    let shown = |cells| FrameDelta {
        fresh: true,
        delta: Arc::new(TargetDelta {
            target: Target::new(OST),
            server: server.into(),
            span_s: Some(10.0),
            locks_known: false,
            cells,
        }),
    };
    let mut frame = baseline(server);
    let all = jobs.iter().map(|job| job.1).sum();
    let client = writes(Who::Client("192.0.2.1@tcp".into()), all);
    frame.clients.deltas.push(shown(vec![client]));
    let cells = jobs
        .iter()
        .map(|(id, mib)| writes(Who::Job(id.as_ref().into()), *mib));
    frame.jobs.deltas.push(shown(cells.collect()));
    frame
}

fn baseline(server: &str) -> Frame {
    Frame {
        hosts: vec![HostStatus::new(server.into(), State::Ok)],
        targets: vec![TargetStatus::new(Target::new(OST), server.into())],
        ..Frame::default()
    }
}

fn idle(server: &str) -> Frame {
    frame::<&str>(server, &[])
}

fn mib(count: u64) -> Option<f64> {
    Some((count * MIB) as f64)
}

#[test]
fn a_stale_delta_and_a_late_server_add_nothing() {
    let mut frame = frame("oss1", &[("7", 5)]);
    frame.hosts[0].services.push(Service {
        name: "ost_io".into(),
        span_s: Some(10.0),
        series: SeriesSet::default()
            .with(Series::Requests, Samples::new(40, 0))
            .with(Series::QueueWait, Samples::new(40, 2_500_000)),
    });
    let mut run = Run::new(Limits::default());
    run.add(&frame);
    frame.clients.deltas[0].fresh = false;
    frame.jobs.deltas[0].fresh = false;
    frame.hosts[0].state = State::Late;
    let scrape = run.add(&frame).add(&frame).add(&frame).scrape();
    for name in [TARGET_BYTES, JOB_BYTES, "lustre_client_write_bytes_total"] {
        assert_eq!(scrape.sum(name, ""), mib(5), "{name}");
    }
    assert_eq!(scrape.sum("lustre_service_requests_total", ""), Some(40.0));
    let wait_s = scrape.sum("lustre_service_wait_seconds_total", "");
    assert_eq!(wait_s, Some(2.5));
}

#[test]
fn a_new_job_is_at_zero_for_a_minute_and_expires_after_five_idle_minutes() {
    let mut run = Run::new(Limits::default());
    run.add(&idle("oss1"));
    let busy = frame("oss1", &[("7:1000:n1", 2), ("7:1000:n2", 3)]);
    let quiet = idle("oss1");
    let frames = [&busy, &busy].into_iter().chain(std::iter::repeat(&quiet));
    let expected = [[0; 7].as_slice(), &[5], &[10; 31]].concat();
    for (frame, own) in frames.zip(expected) {
        let scrape = run.add(frame).scrape();
        assert_eq!(scrape.sum(JOB_BYTES, "jobid=\"7\""), mib(own));
        assert_eq!(scrape.sum(JOB_BYTES, REST), mib(0));
        let of_user = scrape.sum("lustre_user_write_bytes_total", "user=\"1000\"");
        assert_eq!(of_user, mib(own));
        let info = scrape.sum("lustre_job_info", "jobid=\"7\",user=\"1000\"");
        assert_eq!(info, Some(1.0));
    }
    let scrape = run.add(&quiet).scrape();
    assert!(!scrape.0.keys().any(|series| series.contains("jobid")));
}

#[test]
fn the_delay_follows_the_reading_interval_unless_the_scrape_interval_is_given() {
    for (interval_s, scrape_interval_s, expected_delay_s) in [
        (1.0, None, 7.0),
        (10.0, None, 70.0),
        (30.0, None, 90.0),
        (10.0, Some(15.0), 20.0),
        (1.0, Some(30.0), 32.0),
    ] {
        let mut run = Run::new(Limits {
            scrape_interval_s,
            ..Limits::default()
        });
        run.totals.add(&idle("oss1"), 0.0);
        let mut busy = frame("oss1", &[("7", 5)]);
        busy.interval_s = Some(interval_s);
        let mut ages_s = (0..100).map(|turn| f64::from(turn) * interval_s);
        let first_rise_s = ages_s.find(|age_s| {
            run.newest = Arc::new(run.totals.add(&busy, 1.0 + age_s));
            run.scrape().sum(JOB_BYTES, "jobid") > mib(0)
        });
        assert_eq!(first_rise_s, Some(expected_delay_s));
    }
}

#[test]
fn a_scrape_every_minute_sees_all_of_a_new_job_and_no_spike() {
    for (length, phase) in [1, 3, 100]
        .into_iter()
        .flat_map(|n| (0..6).map(move |at| (n, at)))
    {
        let mut run = Run::new(Limits::default());
        run.add(&idle("oss1"));
        let mut values = Vec::new();
        for turn in 0..length + 14 {
            let jobs = [("7", 5)];
            run.add(&frame("oss1", &jobs[..usize::from(turn < length)]));
            if turn % 6 == phase {
                values.extend(run.scrape().sum(JOB_BYTES, "jobid"));
            }
        }
        assert_eq!(values.first().copied(), mib(0));
        assert_eq!(values.last().copied(), mib(5 * length));
        // A minute has six readings.
        assert!(values.windows(2).all(|it| Some(it[1] - it[0]) <= mib(30)));
    }
}

#[test]
fn a_job_that_resumes_just_after_it_expired_never_seems_to_decrease() {
    for idle_frames in 25..55 {
        let mut run = Run::new(Limits::default());
        let mut frames = vec![idle("oss1"); 7];
        frames.extend(vec![frame("oss1", &[("7", 5)]); 20]);
        frames.extend(vec![idle("oss1"); idle_frames]);
        frames.extend(vec![frame("oss1", &[("7", 5)]); 30]);
        frames.extend(vec![idle("oss1"); 8]);
        let mut increase = Increase::default();
        for (turn, frame) in frames.iter().enumerate() {
            run.add(frame);
            if turn % 6 == 0 || turn == frames.len() - 1 {
                increase.take(run.scrape(), JOB_BYTES);
            }
        }
        assert_eq!(Some(increase.total), mib(50 * 5), "{idle_frames}");
        assert_eq!(increase.last.sum(JOB_BYTES, REST), mib(0));
    }
}

#[test]
fn a_failover_loses_nothing_for_a_fast_and_a_slow_scraper() {
    let mut run = Run::new(Limits {
        per_target: true,
        ..Limits::default()
    });
    let mut frames = vec![idle("oss1"); 13];
    frames.extend(vec![frame("oss1", &[("7", 5)]); 12]);
    frames.push(baseline("oss2"));
    frames.extend(vec![frame("oss2", &[("7", 5), ("8", 1)]); 20]);
    frames.extend(vec![idle("oss2"); 40]);
    let mut increases = BTreeMap::<_, Increase>::new();
    for (turn, frame) in frames.iter().enumerate() {
        run.add(frame);
        for every in [1, 6].into_iter().filter(|every| turn % every == 0) {
            let scrape = run.scrape();
            for name in [TARGET_BYTES, JOB_BYTES] {
                let increase = increases.entry((every, name)).or_default();
                increase.take(scrape.clone(), name);
            }
        }
    }
    for (key, increase) in increases {
        assert_eq!(Some(increase.total), mib(12 * 5 + 20 * 6), "{key:?}");
    }
    let scrape = run.scrape();
    assert_eq!(scrape.sum(TARGET_BYTES, "server=\"oss1\""), None);
    assert_eq!(scrape.sum(TARGET_BYTES, "server=\"oss2\""), mib(120));
}

#[test]
fn a_long_lost_target_has_no_sample_and_returns_without_a_spike() {
    let mut run = Run::new(Limits::default());
    run.add(&frame("oss1", &[("7", 5)]));
    let lost = Frame {
        hosts: vec![HostStatus::new("oss1".into(), State::Missing)],
        missing_targets: vec![Target::new(OST)],
        ..Frame::default()
    };
    for turn in 0..40 {
        let scrape = run.add(&lost).scrape();
        assert_eq!(scrape.sum(TARGET_BYTES, ""), mib(5).filter(|_| turn < 30));
        assert_eq!(scrape.sum("lltop_server_up", ""), Some(0.0));
        assert_eq!(scrape.sum("lltop_target_missing", OST), Some(1.0));
        assert_eq!(scrape.sum("lltop_findings", ""), None);
    }
    let scrape = run.add(&frame("oss1", &[("7", 200)])).scrape();
    assert_eq!(scrape.sum(TARGET_BYTES, ""), mib(205));
}

#[test]
fn a_hundred_thousand_jobs_keep_the_series_bounded_and_the_sum_exact() {
    let mut run = Run::new(Limits::default());
    let mut increase = Increase::default();
    increase.take(run.add(&idle("oss1")).scrape(), JOB_BYTES);
    let (mut truth, mut sizes, mut named) = (0, Vec::new(), BTreeSet::new());
    // A thousand start in each frame. One in 50 runs for four frames, and the others for one.
    for turn in 0..104_usize {
        let running = (turn.saturating_sub(3) * 1000..(turn + 1).min(100) * 1000)
            .filter(|job| job / 1000 == turn || job % 50 == 0);
        let size = |job: usize| if job.is_multiple_of(50) { 9 } else { 1 };
        let jobs: Vec<_> = running.map(|job| (job.to_string(), size(job))).collect();
        truth += jobs.iter().map(|job| job.1).sum::<u64>();
        let scrape = run.add(&frame("oss1", &jobs)).scrape();
        assert!(scrape.of(JOB_BYTES, "jobid").count() <= 200);
        let moved = scrape.of(JOB_BYTES, "jobid").filter(|it| it.1 > 0.0);
        named.extend(moved.map(|(series, _)| series.clone()));
        sizes.push(format!("{:?}", run.totals).len());
        increase.take(scrape, JOB_BYTES);
    }
    run.drain(&mut increase);
    assert_eq!(Some(increase.total), mib(truth));
    assert!(named.len() > 40, "places change hands: {}", named.len());
    let (early, all) = (sizes[..50].iter().max(), sizes.iter().max());
    assert!(all.unwrap() * 10 < early.unwrap() * 11, "{sizes:?}");
}

#[test]
fn a_sudden_hog_gets_a_reserved_slot_and_the_reserve_refills() {
    let mut run = Run::new(Limits {
        scrape_interval_s: Some(15.0),
        ..Limits::default()
    });
    let mut jobs: Vec<_> = (0..300).map(|job| (job.to_string(), 10)).collect();
    for hog in 0..30 {
        jobs.push((format!("hog{hog}"), 3000));
        let busy = frame("oss1", &jobs);
        let scrape = run.add(&busy).add(&busy).add(&busy).scrape();
        let own = scrape.sum(JOB_BYTES, &format!("jobid=\"hog{hog}\""));
        assert!(own >= mib(3000), "hog {hog}");
        assert!(scrape.of(JOB_BYTES, "jobid").count() <= 200);
        jobs.pop();
    }
}

#[test]
fn a_busier_job_replaces_a_light_one_and_no_counter_decreases() {
    let mut run = Run::new(Limits {
        top: 2,
        ..Limits::default()
    });
    let mut increase = Increase::default();
    increase.take(run.add(&idle("oss1")).scrape(), JOB_BYTES);
    for turn in 0..50 {
        let jobs = [("light", 1), ("middle", 30), ("heavy", 50)];
        let jobs = &jobs[..if turn < 5 { 2 } else { 3 }];
        increase.take(run.add(&frame("oss1", jobs)).scrape(), JOB_BYTES);
    }
    run.drain(&mut increase);
    assert_eq!(Some(increase.total), mib(50 * 31 + 45 * 50));
    assert_eq!(increase.last.sum(JOB_BYTES, "light"), None);
    assert_eq!(increase.last.sum(JOB_BYTES, "middle"), mib(50 * 30));
    assert!(increase.last.sum(JOB_BYTES, "heavy") > mib(0));
}

#[test]
fn with_a_limit_of_zero_all_traffic_is_in_the_rest_series() {
    let mut run = Run::new(Limits {
        top: 0,
        ..Limits::default()
    });
    let scrape = run.add(&frame("oss1", &[("7", 5)])).scrape();
    assert_eq!(scrape.of(JOB_BYTES, "").count(), 1);
    assert_eq!(scrape.sum(JOB_BYTES, REST), mib(5));
}

#[test]
fn ids_stay_text_and_stay_apart() {
    let ids = [
        ("copier.0", "copier.0"),
        ("packer.0", "packer.0"),
        ("7001.1", "7001.1"),
        ("7001.10", "7001.10"),
        ("36_1", "36_1"),
        ("361", "361"),
        ("0123", "0123"),
        ("83", "83"),
        ("a\"} 1\nup{b=\"", r#"a\"} 1\nup{b=\""#),
        ("\x1b[31m\r", r"\\x1B[31m\\x0D"),
        (r"\x5Cx1B[31m\x5Cx0D", r"\\x5Cx1B[31m\\x5Cx0D"),
        ("données", "données"),
    ];
    let mut jobs = ids.map(|(id, _)| (id, 1)).to_vec();
    jobs.push(("", 1));
    let busy = frame("oss1", &jobs);
    let mut run = Run::new(Limits::default());
    let scrape = run.add(&busy).add(&busy).add(&busy).scrape();
    assert_eq!(scrape.of(JOB_BYTES, "jobid").count(), ids.len());
    for (_, label) in ids {
        let own = scrape.sum(JOB_BYTES, &format!("jobid=\"{label}\"}}"));
        assert_eq!(own, mib(3), "{label}");
    }
    assert_eq!(scrape.sum(JOB_BYTES, ""), mib(3 * 13));
}

#[test]
fn what_is_unknown_has_no_sample() {
    let mut frame = frame("oss1", &[("7", 5)]);
    frame.targets[0].series.insert(Series::TotalKib, 8_u64);
    frame.results.unchecked = vec![ObservationKind::LockContention];
    let culprit = Culprit {
        job: Some("7".into()),
        ..Culprit::default()
    };
    let finding = Observation::new(
        ObservationKind::BandwidthHog,
        Severity::Warning,
        RecordedEvidence::Unknown,
    )
    .at([Entity::target(OST)])
    .caused_by([culprit]);
    frame.results.findings = vec![finding; 2];
    let scrape = Run::new(Limits::default()).add(&frame).scrape();
    assert_eq!(scrape.sum("lustre_capacity_bytes", OST), Some(8192.0));
    for name in [
        "lustre_free_bytes",
        "lustre_lock_operations_total",
        "lustre_latency_seconds_total",
        "lustre_evictions_total",
        "lustre_health_healthy",
        "lustre_recovering",
    ] {
        assert_eq!(scrape.sum(name, ""), None, "{name}");
    }
    let findings = |kind| scrape.sum("lltop_findings", kind);
    assert_eq!(findings("lock_fight"), None);
    assert_eq!(findings("small_io"), Some(0.0));
    assert_eq!(findings("bandwidth_hog"), Some(2.0));
    let named = format!("jobid=\"7\",target=\"{OST}\"");
    assert_eq!(scrape.sum("lltop_finding", &named), Some(1.0));
}

#[test]
fn disk_and_service_times_count_once_and_statfs_is_no_part_of_a_jobs_time() {
    let mut frame = frame("oss1", &[("7", 5)]);
    let timed = |op, count, micros| OpCount {
        op,
        count,
        timed: count,
        micros,
    };
    Arc::make_mut(&mut frame.jobs.deltas[0].delta).cells[0].ops =
        vec![timed(Op::WRITE, 5, 45_000), timed(Op::STATFS, 100, 100)];
    // ZFS: reads are timed on disk, and writes only by the service.
    frame.targets[0].series = SeriesSet::default()
        .with(
            Series::DiskReadTime,
            Scale::Time.samples([(32, 2)]).unwrap(),
        )
        .with(Series::DiskWriteTime, Samples::default());
    frame.hosts[0].services.push(Service {
        name: "ost_io".into(),
        series: SeriesSet::default().with(Series::ServiceWriteTime, Samples::new(5, 2_000_000)),
        ..Service::default()
    });
    let mut run = Run::new(Limits::default());
    run.add(&frame);
    frame.jobs.deltas[0].fresh = false;
    frame.hosts[0].state = State::Late;
    let scrape = run.add(&frame).scrape();
    for (name, part, expected) in [
        ("lustre_disk_io_seconds_total", "\"read\"", Some(0.05)),
        ("lustre_disk_io_samples_total", "\"read\"", Some(2.0)),
        ("lustre_disk_io_seconds_total", "\"write\"", None),
        // Row 32 is from 17 to 33 ms.
        (
            "lustre_disk_io_duration_seconds_bucket",
            "le=\"0.017\"",
            Some(0.0),
        ),
        (
            "lustre_disk_io_duration_seconds_bucket",
            "le=\"0.033\"",
            Some(2.0),
        ),
        (
            "lustre_disk_io_duration_seconds_bucket",
            "le=\"+Inf\"",
            Some(2.0),
        ),
        ("lustre_disk_io_duration_seconds_sum", "", Some(0.05)),
        ("lustre_disk_io_duration_seconds_count", "\"write\"", None),
        ("lustre_service_io_seconds_total", "\"write\"", Some(2.0)),
        ("lustre_service_io_samples_total", "\"write\"", Some(5.0)),
        ("lustre_job_latency_samples_total", "", Some(5.0)),
    ] {
        assert_eq!(scrape.sum(name, part), expected, "{name} {part}");
    }
}

#[test]
fn a_targets_write_latency_includes_its_disks_or_is_absent() {
    for (disk, expected) in [
        (Some(Samples::new(5, 2_000_000)), Some(2.045)),
        (None, None),
    ] {
        let mut frame = frame("oss1", &[("7", 5)]);
        Arc::make_mut(&mut frame.clients.deltas[0].delta).cells[0].ops = vec![OpCount {
            op: Op::WRITE,
            count: 5,
            timed: 5,
            micros: 45_000,
        }];
        frame.targets[0]
            .series
            .extend(disk.map(|it| (Series::DiskWriteTime, it.into())));
        let scrape = Run::new(Limits::default()).add(&frame).scrape();
        assert_eq!(
            scrape.sum("lustre_latency_seconds_total", "\"write\""),
            expected
        );
    }
}
