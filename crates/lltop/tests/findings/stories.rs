//! Each story's cause is the first finding, whatever the seed, and healthy stories have none.

use std::fs::{self, File};
use std::sync::Arc;

use lltop_model::frame::{Frame, JobStats};
use lltop_model::names::{Job, Names};
use lltop_model::observation::{Evidence, HarmEvidence, LoadEvidence, LoadLevel};
use lltop_sim::{Cluster, JobIds, Reach, Scenario, Site, Size, Spec, Version};

const PATTERNS: [&str; 14] = [
    "obdfilter.*.stats",
    "mdt.*.md_stats",
    "osd-*.*.kbytes*",
    "osd-*.*.files*",
    "{ost.OSS,mds.MDS}.*.threads_*",
    "health_check",
    "version",
    "osd-*.*.brw_stats",
    "*.*.exports.*.stats",
    "*.*.exports.*.ldlm_stats",
    "*.*.exports.*.uuid",
    "*.*.job_stats",
    "{ost.OSS,mds.MDS}.*.stats",
    "*.*.recovery_status",
];

/// `LLTOP_SEEDS` asks for more.
fn seeds() -> std::ops::Range<u64> {
    0..std::env::var("LLTOP_SEEDS").map_or(12, |count| count.parse().expect("a number"))
}

/// The seed also picks the version, the kind of job id and the size. Most clusters are small,
/// which is quicker to parse and harder to diagnose.
fn cluster(scenario: Scenario, seed: u64) -> Cluster {
    let small = Size {
        clients: 32,
        osts: 4,
        oss: 2,
        ..Size::default()
    };
    let spec = Spec {
        version: Version::ALL[(seed + seed / 5 + 2) as usize % Version::ALL.len()],
        job_ids: if seed % 4 == 1 {
            JobIds::Compound
        } else {
            JobIds::Plain
        },
        size: if seed.is_multiple_of(5) {
            Size::default()
        } else {
            small
        },
        ..Spec::new(scenario, seed)
    };
    // A test that fails shows this.
    println!("{spec:?}");
    Cluster::new(spec)
}

fn frames(cluster: &Cluster, times: &[f64], prepare: impl Fn(&mut Frame)) -> Vec<Arc<Frame>> {
    let folder = tempfile::tempdir().expect("a temporary folder");
    let save = |now: &f64| {
        let reading = folder.path().join(now.to_string());
        fs::create_dir(&reading).expect("a new folder");
        for server in cluster
            .servers
            .iter()
            .filter(|it| cluster.reach(&it.name, *now) == Reach::Up)
        {
            let mut file = File::create(reading.join(&server.name)).expect("a new file");
            cluster
                .get_param(&server.name, &PATTERNS, *now, &mut file)
                .expect("room for it");
        }
        reading
    };
    crate::evaluated(times.iter().map(save).collect(), prepare)
}

/// Readings 1, 2 or 10 s apart, somewhere in the first two minutes.
fn times(seed: u64, count: u32) -> Vec<f64> {
    let (start, interval) = (
        (seed * 37 % 120) as f64,
        [1.0, 2.0, 10.0][(seed / 3 % 3) as usize],
    );
    (0..count)
        .map(|turn| start + interval * f64::from(turn))
        .collect()
}

fn names(cluster: &Cluster) -> Arc<Names> {
    let hosts = cluster
        .clients
        .iter()
        .map(|it| (it.nid.as_str().into(), it.host.as_str().into()));
    let jobs = cluster.scheduled(0.0).filter_map(|job| {
        let uid = Some(job.user.uid.to_string().into());
        let nodes = cluster.hosts_of(job).map(Arc::from).collect();
        Some((
            job.id?.to_string().into(),
            Arc::new(Job {
                uid,
                nodes,
                ..Job::default()
            }),
        ))
    });
    Arc::new(Names {
        hosts: hosts.collect(),
        jobs: jobs.collect(),
        ..Names::default()
    })
}

fn assert_first_finding(cluster: &Cluster, frame: &Frame) {
    let context = format!("{:?}", frame.results);
    let culprit = cluster
        .expected_finding
        .as_ref()
        .expect("a story with a cause");
    // Where harm cannot be measured, the load is a remark, and there is no all-clear.
    let mut unchecked = frame.results.unchecked.iter();
    let is_untimed =
        cluster.version == Version::V2_12 && unchecked.any(|it| it.name() == culprit.kind);
    let remark = frame.results.remarks.first().filter(|_| is_untimed);
    let first = frame.results.findings.first().or(remark).expect(&context);
    // This version does not say how old its counters are, so their usual load is unknown.
    if let Evidence::Harm(HarmEvidence::SlowHardware {
        load_level: LoadLevel::Unclear,
        ..
    }) = first.evidence
        && cluster.version == Version::V2_14
    {
        return assert_eq!(first.culprits, [], "{context}");
    }
    assert_eq!(
        (first.kind.name(), first.place_ids().join(" ")),
        (culprit.kind, culprit.places.join(" ")),
        "{context}"
    );
    let Some(job) = culprit.job.map(|job| &cluster.jobs[job]) else {
        assert_eq!(first.culprits, [], "{context}");
        return;
    };
    // With no locks by client, other I/O on the server may be what takes them.
    if let Evidence::Load(LoadEvidence::ExtentLocks { .. } | LoadEvidence::ServerLookups { .. }) =
        first.evidence
    {
        assert_eq!(cluster.version, Version::V2_17, "{context}");
        assert_eq!(first.culprits, [], "{context}");
        return;
    }
    let [blamed_client, blamed_job, blamed_user] = crate::who(first);
    let scheduler = frame.names.has_running_jobs();
    let id = match job.own_id {
        Some(own) => Some(lltop_model::jobid::to_text(own)),
        None => job.id.map(|id| id.to_string()),
    };
    assert_eq!(
        blamed_job.map(str::to_owned),
        id.filter(|_| scheduler || frame.job_stats == JobStats::On),
        "{context}"
    );
    let uid_is_told = scheduler || (cluster.job_ids == JobIds::Compound && job.own_id.is_none());
    assert_eq!(
        blamed_user.map(str::to_owned),
        uid_is_told.then(|| job.user.uid.to_string()),
        "{context}"
    );
    match (blamed_client, job.nodes.as_slice()) {
        (Some(client), [node]) => assert_eq!(client, cluster.clients[*node].nid, "{context}"),
        (Some(_), _) => panic!("one of several nodes is blamed: {context}"),
        (None, _) => assert!(blamed_job.is_some(), "{context}"),
    }
    for other in frame
        .results
        .findings
        .iter()
        .filter(|it| crate::who(it)[1].is_some())
    {
        assert_eq!(
            crate::who(other)[1],
            blamed_job,
            "a bystander is blamed: {context}"
        );
    }
}

fn assert_story(scenario: Scenario) {
    for seed in seeds() {
        let cluster = cluster(scenario, seed);
        assert_first_finding(&cluster, &frames(&cluster, &times(seed, 2), |_| {})[0]);
    }
}

#[test]
fn metadata_storms() {
    [Scenario::Mixed, Scenario::MetadataStorm]
        .into_iter()
        .for_each(assert_story);
}

#[test]
fn storms_with_awkward_ids_or_none() {
    [Scenario::AwkwardIds, Scenario::NoJobstats]
        .into_iter()
        .for_each(assert_story);
}

#[test]
fn bandwidth_hog() {
    assert_story(Scenario::BandwidthHog);
}

#[test]
fn small_io() {
    assert_story(Scenario::SmallIo);
}

#[test]
fn lock_fight() {
    assert_story(Scenario::LockFight);
}

#[test]
fn hot_target() {
    assert_story(Scenario::HotTarget);
}

#[test]
fn an_overload_that_ends_within_a_frame_is_not_slow_hardware() {
    use Scenario::{BandwidthHog, HotTarget, MetadataStorm, SmallIo};
    for (seed, scenario) in seeds().zip([BandwidthHog, HotTarget, MetadataStorm, SmallIo].repeat(3))
    {
        let mut site = Site::clone(&cluster(scenario, seed));
        let culprit = site.expected_finding.as_ref().and_then(|it| it.job);
        site.jobs[culprit.expect("a culprit")].end = 21.0 + (seed % 3) as f64;
        let cluster = Cluster::from_site(site).expect("a valid site");
        let frames = frames(&cluster, &[0.0, 10.0, 20.0, 30.0, 40.0], |_| {});
        for frame in &frames[2..] {
            let mut kinds = frame.results.findings.iter().map(|it| it.kind.name());
            assert!(kinds.all(|it| it != "slow_target"), "{:?}", frame.results);
        }
        assert_eq!(frames[3].results.findings, []);
    }
}

#[test]
fn queueing() {
    assert_story(Scenario::Queueing);
}

#[test]
fn a_slow_target_is_found_in_the_first_frame() {
    assert_story(Scenario::SlowTarget);
}

#[test]
fn a_failure_is_the_first_finding() {
    use Scenario::*;
    [Recovery, TargetFull, InodesFull, Unhealthy]
        .into_iter()
        .for_each(assert_story);
}

#[test]
fn client_counters_and_a_scheduler_are_enough() {
    use Scenario::*;
    for scenario in [MetadataStorm, BandwidthHog, SmallIo, LockFight, HotTarget] {
        let cluster = cluster(scenario, 1);
        let only_clients = |frame: &mut Frame| {
            (frame.jobs, frame.job_stats) = Default::default();
            frame
                .hosts
                .iter_mut()
                .for_each(|server| server.services.clear());
            frame.names = names(&cluster);
        };
        assert_first_finding(&cluster, &frames(&cluster, &[0.0, 2.0], only_clients)[0]);
    }
}

#[test]
fn a_scheduler_beside_job_statistics_changes_no_verdict() {
    use Scenario::*;
    for scenario in [Mixed, BandwidthHog, LockFight, NoJobstats] {
        let cluster = cluster(scenario, 3);
        let named = |frame: &mut Frame| frame.names = names(&cluster);
        assert_first_finding(&cluster, &frames(&cluster, &[0.0, 2.0], named)[0]);
    }
}

fn assert_healthy(scenario: Scenario, times: impl Fn(u64) -> Vec<f64>) {
    for seed in seeds() {
        let cluster = cluster(scenario, seed);
        for frame in frames(&cluster, &times(seed), |_| {}) {
            assert_eq!(frame.results.findings, []);
        }
    }
}

#[test]
fn quiet_and_steady_have_no_findings() {
    assert_healthy(Scenario::Quiet, |seed| times(seed, 2));
    assert_healthy(Scenario::Steady, |seed| times(seed, 2));
}

#[test]
fn busy_has_no_findings() {
    assert_healthy(Scenario::Busy, |seed| times(seed, 4));
}

#[test]
fn a_lone_job_has_no_findings() {
    assert_healthy(Scenario::LoneJob, |seed| times(seed, 3));
}

#[test]
fn a_failover_is_a_failure_and_nobody_is_blamed() {
    for seed in seeds() {
        let cluster = cluster(Scenario::Failover, seed);
        for frame in frames(&cluster, &[2.0, 10.0, 40.0], |_| {}) {
            let findings = &frame.results.findings;
            assert!(
                findings.first().is_some_and(|it| !it.is_load()),
                "{findings:#?}"
            );
            assert!(
                findings.iter().all(|it| it.culprits.is_empty()),
                "{findings:#?}"
            );
        }
    }
}
