//! Slow requests: when they are a finding, and whether the load or the hardware is the cause.

use lltop_model::episode::Episodes;
use lltop_model::lifetime::TargetLifetime;
use lltop_model::observation::{Detail, Severity};

use super::*;
use crate::load::Settings;

/// The writes a second of jobs 1 and 2 to OST0000, and how long its disk takes for each.
type Moment = ([u64; 2], u64);

const HEALTHY: Moment = ([50, 50], 5000);

/// The other three OSTs always have 100 writes a second of 5 ms each.
fn moment(second: i64, ([first, second_job], disk_us): Moment) -> Frame {
    let mut frame = osts((first + second_job, MIB, disk_us), (100, MIB, 5000));
    let cells = |who: [Who; 2]| {
        let cells = who
            .into_iter()
            .zip([first, second_job])
            .filter(|it| it.1 > 0);
        cells
            .map(|(who, count)| writes(who, count, MIB, 500))
            .collect()
    };
    frame.clients.deltas[0] = delta("OST0000", cells([client(11), client(12)]));
    let jobs = [job("1:1001:n1"), job("2:1002:n2")];
    frame.jobs.deltas.push(delta("OST0000", cells(jobs)));
    frame.job_stats = JobStats::On;
    frame.time = jiff::Timestamp::from_second(1_800_000_000 + second).ok();
    frame
}

fn run(analyzer: &mut Analyzer, phases: &[(i64, Moment)]) -> Vec<RuleResults> {
    let moments = phases
        .iter()
        .flat_map(|&(seconds, it)| (0..seconds).map(move |_| it));
    let frames = moments.zip(1..).map(|(it, second)| moment(second, it));
    frames.map(|frame| analyzer.evaluate(&frame)).collect()
}

/// The results after 20 healthy seconds and 10 of `then`.
fn after(then: Moment) -> RuleResults {
    let mut results = run(&mut Analyzer::default(), &[(20, HEALTHY), (10, then)]);
    results.pop().expect("a frame")
}

#[test]
fn a_disk_that_slows_at_the_same_load_blames_nobody_whatever_their_share() {
    let results = after(([95, 5], 100_000));
    let [finding] = &results.findings[..] else {
        panic!("{results:#?}")
    };
    assert_eq!(
        (finding.kind, &finding.culprits),
        (ObservationKind::SlowTarget, &vec![])
    );
    assert_eq!(
        message(finding),
        "the disk of fs-OST0000 (on s1) is slow: writes take about 100 ms on disk, compared with \
         about 5 ms earlier; the load has not risen; this slows 2 jobs of 2 users, whose \
         requests there take about 20 times as long"
    );
    assert_eq!(
        finding.since().map(|it| it.as_second()),
        Some(1_800_000_020)
    );
}

#[test]
fn the_same_latency_under_a_far_higher_load_blames_the_job_that_brought_it() {
    let results = after(([900, 45], 100_000));
    let [finding] = &results.findings[..] else {
        panic!("{results:#?}")
    };
    assert_eq!(finding.kind, ObservationKind::HotTarget);
    assert_eq!(who(finding)[1], Some("1"));
    assert_eq!(
        Vec::from_iter(finding.affected.iter().map(|it| it.id())),
        ["2"]
    );
}

#[test]
fn a_job_that_slows_only_itself_is_a_remark() {
    let results = after(([900, 0], 100_000));
    assert_eq!(results.findings, []);
    assert_eq!(who(&results.remarks[0])[1], Some("1"));
    assert_eq!(results.remarks[0].severity, Severity::Info);
}

#[test]
fn a_spike_of_one_second_is_no_finding_and_a_few_slow_requests_are_unchecked() {
    let phases = [(20, HEALTHY), (1, ([50, 50], 500_000)), (10, HEALTHY)];
    for results in run(&mut Analyzer::default(), &phases) {
        assert_eq!(results.findings, []);
    }
    let few = after(([1, 0], 2_000_000));
    assert_eq!(few.findings, []);
    assert!(few.unchecked.contains(&ObservationKind::SlowTarget));
}

#[test]
fn a_finding_does_not_flicker_at_the_threshold_and_ends_with_the_fault() {
    let [above, below] = [16_000, 14_000].map(|disk_us| ([50, 50], disk_us));
    let phases = [
        (20, HEALTHY),
        (8, above),
        (8, below),
        (8, above),
        (6, HEALTHY),
    ];
    let results = run(&mut Analyzer::default(), &phases);
    let starts = Vec::from_iter(results[26..44].iter().map(|it| it.findings[0].since()));
    assert!(starts.iter().all(|since| *since == starts[0]), "{starts:?}");
    assert_eq!(results[49].findings, []);
}

#[test]
fn what_is_slow_in_the_first_frame_has_no_known_start() {
    let results = evaluate(&moment(1, ([50, 50], 100_000)));
    assert_eq!(results.findings[0].since(), None);
}

#[test]
fn a_target_that_is_as_slow_as_all_its_peers_is_slow_for_this_time_of_the_week() {
    let slow = osts((100, MIB, 40_000), (100, MIB, 40_000));
    assert_eq!(evaluate(&slow).findings, []);
    let mut analyzer = Analyzer::default();
    analyzer.add_earlier_week(&osts((100, MIB, 5000), (100, MIB, 5000)));
    let findings = analyzer.evaluate(&slow).findings;
    assert_eq!(findings[0].places.len(), 4);
    assert!(message(&findings[0]).contains("at this time in earlier weeks"));
}

#[test]
fn stale_values_accuse_nobody() {
    let mut analyzer = Analyzer::default();
    run(&mut analyzer, &[(20, HEALTHY), (10, ([900, 45], 100_000))]);
    let mut stale = moment(31, ([900, 45], 100_000));
    (stale.clients.deltas[0].fresh, stale.jobs.deltas[0].fresh) = (false, false);
    let findings = analyzer.evaluate(&stale).findings;
    assert_eq!(
        (findings[0].kind, &findings[0].culprits),
        (ObservationKind::HotTarget, &vec![])
    );
}

#[test]
fn a_site_can_raise_the_threshold_and_mute_a_user_or_a_pool() {
    let results = |mut settings: Settings, then| {
        settings.resolve_pools(|_| vec!["fs-OST0000".to_owned()]);
        let mut analyzer = Analyzer::new(settings);
        run(&mut analyzer, &[(20, HEALTHY), (10, then)])
            .pop()
            .expect("a frame")
    };
    let muting = |entry: &str| Settings {
        mute: vec![entry.to_owned().try_into().expect("a valid entry")],
        ..Settings::default()
    };
    let hog = ([900, 45], 100_000);
    for entry in ["user=1001", "job=1", "pool=archive", "target=*OST0000"] {
        let muted = results(muting(entry), hog);
        assert_eq!(muted.findings, [], "{entry}");
        assert!(muted.remarks[0].details.contains(&Detail::Accepted));
        assert!(!message(&muted.remarks[0]).contains("no other job"));
    }
    assert_eq!(results(muting("user=1002"), hog).findings.len(), 1);
    let tolerant = Settings {
        slowdown: 25.0,
        ..Settings::default()
    };
    assert_eq!(results(tolerant, hog).findings, []);
}

#[test]
fn writes_that_no_timer_covers_are_unchecked() {
    let is_unchecked = |frame: &Frame| {
        evaluate(frame)
            .unchecked
            .contains(&ObservationKind::SlowTarget)
    };
    let mut frame = moment(1, HEALTHY);
    assert!(!is_unchecked(&frame));
    frame.targets[0].series = SeriesSet::default();
    assert!(is_unchecked(&frame));
}

#[test]
fn many_jobs_of_one_user_that_start_together_are_named_as_that_user() {
    let mut analyzer = Analyzer::default();
    run(&mut analyzer, &[(20, HEALTHY)]);
    let mut last = RuleResults::default();
    for second in 21..30 {
        let mut frame = moment(second, ([1050, 50], 100_000));
        let tasks = (100..600).map(|id| writes(job(&format!("{id}:777:n3")), 2, MIB, 500));
        let old = ["1:1001:n1", "2:1002:n2"].map(|id| writes(job(id), 50, MIB, 500));
        frame.jobs.deltas[0] = delta("OST0000", tasks.chain(old).collect());
        last = analyzer.evaluate(&frame);
    }
    assert_eq!(who(&last.findings[0])[1..], [None, Some("777")]);
}

#[test]
fn an_mds_that_still_closes_fast_is_not_overloaded_by_a_daytime_load() {
    let timed = |who, stats: u64, stat_us: u64| {
        let op = |op, count: u64, each_us: u64| OpCount {
            op,
            count,
            timed: count,
            micros: count * each_us,
        };
        Cell {
            ops: vec![
                op(Op::GETATTR, stats, stat_us),
                op(Op::CLOSE, stats / 10, 100),
            ],
            ..Cell::new(who)
        }
    };
    let cells = |who: [Who; 3]| {
        who.into_iter()
            .zip([3700, 700, 600])
            .map(|(who, stats)| timed(who, stats, 27_000))
            .collect()
    };
    let mut frame = mdt(
        cells([1, 2, 3].map(client)),
        cells(["1", "2", "3"].map(job)),
    );
    frame.lifetimes.targets.push(TargetLifetime {
        target: Target::new("fs-MDT0000"),
        span_s: Some(1e6),
        traffic: timed(Who::Folded, 1_350_000_000, 100),
        series: SeriesSet::default(),
    });
    let findings = evaluate(&frame).findings;
    assert_eq!(
        (findings[0].kind, &findings[0].culprits),
        (ObservationKind::SlowTarget, &vec![])
    );
}

#[test]
fn a_target_that_finishes_nothing_while_many_requests_are_in_progress_is_unchecked() {
    let is_unchecked = |active: u64| {
        let mut frame = osts((0, MIB, 5000), (100, MIB, 5000));
        frame.hosts[0].services.push(Service {
            name: "ost_io".into(),
            span_s: Some(1.0),
            series: SeriesSet::default()
                .with(Series::ServiceWriteTime, Samples::new(300, 300 * 6000))
                .with(Series::ActiveRequests, Samples::new(300, 300 * active)),
        });
        evaluate(&frame)
            .unchecked
            .contains(&ObservationKind::SlowTarget)
    };
    assert_eq!([2, 300].map(is_unchecked), [false, true]);
}

/// Gives each OST a lifetime of `seconds` in which it did just what it does in the frame.
fn with_same_past(mut frame: Frame, seconds: u64) -> Frame {
    let lifetime = |status: &TargetStatus| {
        let now = (status.series.increase(Series::DiskWriteTime)).expect("the disk's times");
        let (count, micros) = (now.count * seconds, now.sum * seconds);
        TargetLifetime {
            target: status.target.clone(),
            span_s: Some(seconds as f64),
            traffic: writes(Who::Folded, count, MIB, 500),
            series: SeriesSet::default().with(Series::DiskWriteTime, Samples::new(count, micros)),
        }
    };
    frame.lifetimes.targets = frame.targets.iter().map(lifetime).collect();
    frame
}

#[test]
fn slow_writes_never_become_usual_by_a_lifetime_that_is_mostly_these_writes() {
    let is_unchecked = |disk_us, lifetime_s| {
        let frame = || osts((100, MIB, disk_us), (100, MIB, disk_us));
        let mut analyzer = Analyzer::default();
        let mut results = analyzer.evaluate(&with_same_past(frame(), lifetime_s));
        (0..20).for_each(|_| results = analyzer.evaluate(&frame()));
        (results.unchecked).contains(&ObservationKind::SlowTarget)
    };
    assert!(is_unchecked(100_000, 60));
    assert!(!is_unchecked(5000, 60), "fast writes");
    assert!(!is_unchecked(100_000, 1_000_000), "a long past");
}

#[test]
fn a_disk_that_is_overloaded_since_a_restart_is_compared_with_almost_idle_peers() {
    let mut frame = moment(1, ([900, 45], 40_000));
    let quiet = osts((0, MIB, 0), (2, MIB, 5000));
    frame.targets[1..].clone_from_slice(&quiet.targets[1..]);
    frame.clients.deltas[1..].clone_from_slice(&quiet.clients.deltas[1..]);
    let findings = evaluate(&with_same_past(frame, 60)).findings;
    assert_eq!(findings[0].kind, ObservationKind::HotTarget);
    assert_eq!(who(&findings[0])[1], Some("1"));
}

#[test]
fn two_disks_that_were_always_slower_are_a_kind_of_their_own_only_after_a_long_past() {
    let results = |disk_us, lifetime_s| {
        let mut frame = osts((100, MIB, disk_us), (20, MIB, 5000));
        let twin = osts((0, MIB, 0), (100, MIB, disk_us));
        frame.targets[1] = twin.targets[1].clone();
        frame.clients.deltas[1] = twin.clients.deltas[1].clone();
        let results = evaluate(&with_same_past(frame, lifetime_s));
        let is_unchecked = results.unchecked.contains(&ObservationKind::SlowTarget);
        (results.findings.len() + results.remarks.len(), is_unchecked)
    };
    assert_eq!(results(40_000, 60), (0, true));
    assert_eq!(results(40_000, 1_000_000), (0, false));
    assert_eq!(results(300_000, 60).0, 1, "slower than any healthy disk");
}

#[test]
fn a_disk_that_stalls_again_and_again_is_one_episode_with_its_count() {
    let mut phases = vec![(20, HEALTHY)];
    phases.extend([[(10, ([50, 50], 100_000)), (60, HEALTHY)]; 3].concat());
    let mut episodes = Episodes::default();
    for (results, second) in run(&mut Analyzer::default(), &phases).iter().zip(1..) {
        episodes.add(&moment(second, HEALTHY), &results.findings);
    }
    episodes.join_recurrences();
    let [only] = &episodes.longest(10).0[..] else {
        panic!("not one episode")
    };
    let details = only.clone().into_observation().details;
    assert!(
        details.contains(&Detail::Recurred { times: 3 }),
        "{details:?}"
    );
}
