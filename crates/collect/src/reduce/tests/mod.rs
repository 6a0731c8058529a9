//! Whatever a server prints, the filter under each real awk gives the deltas that plain text does.

mod recovery;
mod server;

use std::collections::{BTreeMap, BTreeSet};
use std::time::Duration;

use crate::counters::{ExportSample, JobSample};
use lltop_model::lifetime::Lifetimes;
use lltop_sim::{Cluster, Fault, Scenario, Size, Spec, Version};
use lltop_testkit::{Programs, program};
use lltop_transport::{Connector, Options, Session};

use self::server::Server;
use super::{Decoder, request, script};
use crate::counters::{Scope, Selection, ServerCounters, Window};

const TIMEOUT: Duration = Duration::from_secs(120);
const AWKS: [(&str, &str); 3] = [("gawk", "--posix"), ("mawk", ""), ("busybox", "awk")];

/// One server, read both ways.
struct Twins {
    programs: Programs,
    session: Session,
    decoder: Decoder,
    plain: ServerCounters,
    reduced: ServerCounters,
    has_baseline: [bool; 2],
    /// Those of the plain server, and those of the reduced one.
    lifetimes: [Lifetimes; 2],
    /// Of the last reduced response.
    bytes: usize,
}

impl Twins {
    fn under_each_awk() -> Vec<Self> {
        let installed = AWKS.into_iter().filter(|(name, _)| program(name).is_some());
        installed.map(Self::new).collect()
    }

    fn new((awk, flag): (&str, &str)) -> Self {
        let programs = Programs::default();
        programs.add("awk", &format!(r#"exec {awk} {flag} "$@""#));
        programs.add("remote", r#"PATH=$(dirname "$0"):$PATH; exec sh -c "$2""#);
        let remote = programs.folder().join("remote").display().to_string();
        let connector = Connector::new(Options {
            remote_shell: Some(vec![remote]),
            ..Options::default()
        });
        Self {
            session: connector.session(awk),
            programs,
            decoder: Decoder::default(),
            plain: ServerCounters::new("oss".into(), Selection::default()),
            reduced: ServerCounters::new("oss".into(), Selection::default()),
            has_baseline: [false; 2],
            lifetimes: Default::default(),
            bytes: 0,
        }
    }

    fn meet_a_new_server(&mut self) {
        self.plain = ServerCounters::new("oss".into(), Selection::default());
        self.reduced = ServerCounters::new("oss".into(), Selection::default());
        (self.decoder, self.has_baseline) = (Decoder::default(), [false; 2]);
    }

    /// Stages `text` in both servers, or in the second without the filter.
    async fn stage(&mut self, scope: Scope, text: &[u8], is_filtered: bool) {
        self.plain.feed(text);
        if !is_filtered {
            return self.reduced.feed(text);
        }
        if !self.session.is_paused() {
            let (script, mut ignored) = (script(false), Vec::new());
            let reply = self.session.ask(&script, TIMEOUT, &mut ignored).await;
            assert!(reply.as_ref().is_ok_and(|reply| reply.paused), "{reply:?}");
        }
        let file = self.programs.folder().join("response");
        std::fs::write(&file, text).unwrap();
        let is_jobs = scope == Scope::Jobs;
        let has_baseline = self.has_baseline[usize::from(is_jobs)];
        let verb = self.decoder.begin(scope, has_baseline, &mut self.reduced);
        let commands = format!("cat {}; echo 'error: a-b=c' >&2; exit 2", file.display());
        let line = request(verb, if is_jobs { "jobs" } else { "clients" }, &commands);
        let mut sections = lltop_transport::Sections::default();
        let reply = self.session.send_line(&line, TIMEOUT, &mut sections).await;
        assert!(reply.as_ref().is_ok_and(|reply| reply.paused), "{reply:?}");
        let section = &sections.ended[0];
        let reply = &section.reply;
        assert_eq!((reply.status, &*reply.stderr), (2, "error: a-b=c"));
        assert_eq!(
            reply.unterminated,
            text.last().is_some_and(|&end| end != b'\n')
        );
        self.bytes = section.stdout.len();
        let lines: Vec<_> = section
            .stdout
            .split_inclusive(|&byte| byte == b'\n')
            .collect();
        for chunk in lines.chunks(7) {
            self.decoder.feed(&chunk.concat(), &mut self.reduced);
        }
        assert!(
            self.decoder.total().is_some(),
            "{}",
            section.stdout.escape_ascii()
        );
    }

    fn refuse(&mut self) {
        self.plain.abandon();
        self.reduced.abandon();
    }

    /// Returns how many cells both had.
    fn commit(&mut self, scope: Scope, now_s: f64, case: &str) -> usize {
        let [mut plain, mut reduced] = [&mut self.plain, &mut self.reduced].map(|counters| {
            let window = Window {
                asked_s: now_s,
                began_s: now_s,
                ended_s: now_s + 0.1,
            };
            let entry = counters.commit(scope, Some(window)).unwrap();
            in_order(entry.clients, entry.jobs)
        });
        // They may come later through the filter.
        for (all, (sample, _)) in self.lifetimes.iter_mut().zip([&mut plain, &mut reduced]) {
            all.append(std::mem::take(&mut sample.lifetimes));
        }
        assert_eq!(plain, reduced, "{} {case} at {now_s}", self.session.host());
        self.has_baseline[usize::from(scope == Scope::Jobs)] = true;
        let deltas = plain.0.deltas.iter().chain(&plain.1.deltas);
        deltas.map(|delta| delta.cells.len()).sum()
    }

    async fn read(&mut self, scope: Scope, text: &[u8], now_s: f64, case: &str) -> usize {
        self.stage(scope, text, true).await;
        self.decoder.accept();
        self.commit(scope, now_s, case)
    }
}

/// Targets and cells come in the order in which they were first met.
fn in_order(mut clients: ExportSample, mut jobs: JobSample) -> (ExportSample, JobSample) {
    for (deltas, gaps) in [
        (&mut clients.deltas, &mut clients.gaps),
        (&mut jobs.deltas, &mut jobs.gaps),
    ] {
        gaps.sort();
        deltas.sort_by(|a, b| a.target.cmp(&b.target));
        for delta in deltas {
            delta.cells.sort_by(|a, b| a.who.cmp(&b.who));
            let ops = delta.cells.iter_mut().map(|cell| &mut cell.ops);
            ops.for_each(|ops| ops.sort_by_key(|op| format!("{:?}", op.op)));
        }
    }
    clients.targets.sort_by(|a, b| a.target.cmp(&b.target));
    (clients, jobs)
}

#[tokio::test]
async fn random_servers_give_the_same_deltas_both_ways() {
    for mut twins in Twins::under_each_awk() {
        let mut cells = 0;
        for seed in 0..12 {
            twins.meet_a_new_server();
            twins.decoder.is_always_lean = seed % 3 == 0;
            let mut random = fastrand::Rng::with_seed(seed);
            let mut server = Server::new(seed);
            let (plain_rounds, mut cuts) = (random.usize(..3), [0; 2]);
            for round in 0..14 {
                server.step();
                for (scope, cuts) in [Scope::Clients, Scope::Jobs].into_iter().zip(&mut cuts) {
                    let (text, case) = (server.text(scope), format!("seed {seed}"));
                    if round < plain_rounds {
                        twins.stage(scope, &text, false).await;
                        twins.commit(scope, server.now_s(), &case);
                    } else if *cuts < 2 && random.u8(..6) == 0 {
                        *cuts += 1;
                        twins
                            .stage(scope, &text[..random.usize(..text.len())], true)
                            .await;
                        twins.refuse();
                    } else {
                        *cuts = 0;
                        cells += twins.read(scope, &text, server.now_s(), &case).await;
                    }
                }
            }
        }
        assert!(cells > 500, "{cells}");
    }
}

fn text_of(cluster: &Cluster, host: &str, scope: Scope, now_s: f64) -> Vec<u8> {
    let patterns: &[&str] = match scope {
        Scope::Jobs => &[
            "*.*.md_stats",
            "obdfilter.*.stats",
            "*.*.job_stats",
            "version",
        ],
        _ => &[
            "*.*.exports.*.stats",
            "*.*.exports.*.ldlm_stats",
            "*.*.exports.*.uuid",
            "*.*.recovery_status",
            "health_check",
            "version",
        ],
    };
    let mut text = Vec::new();
    cluster.get_param(host, patterns, now_s, &mut text).unwrap();
    text
}

#[tokio::test]
async fn simulated_servers_of_every_version_give_the_same_deltas_both_ways() {
    for mut twins in Twins::under_each_awk() {
        for version in [Version::V2_12, Version::V2_15, Version::V2_17] {
            for (scenario, server) in [(Scenario::AwkwardIds, 0), (Scenario::Mixed, 3)] {
                let mut cluster = Cluster::new(Spec {
                    version,
                    ..Spec::new(scenario, 5)
                });
                let (at, mounted, recovered) = (22.0, 25.0, 32.0);
                let targets = &cluster.targets;
                let own = targets.iter().position(|target| target.server == server);
                let target = own.unwrap();
                let failover = Fault::failover(target ^ 1, server, [at, mounted, recovered]);
                cluster
                    .set_faults(vec![Fault::clear(target, 15.0), failover])
                    .unwrap();
                twins.meet_a_new_server();
                let (case, mut cells) = (format!("{scenario:?} {version:?}"), 0);
                for now_s in [0.0, 10.0, 20.0, 30.0, 40.0] {
                    for scope in [Scope::Clients, Scope::Jobs] {
                        let text = text_of(&cluster, &cluster.servers[server].name, scope, now_s);
                        cells += twins.read(scope, &text, now_s, &case).await;
                    }
                }
                assert!(cells > 10, "{case}");
            }
        }
    }
}

#[tokio::test]
async fn without_spare_memory_idle_records_are_only_named_and_busy_ones_take_few_bytes() {
    let size = Size {
        oss: 1,
        osts: 2,
        clients: 500,
        jobs: Some(600),
        ..Size::default()
    };
    let cluster = Cluster::new(Spec {
        size,
        ..Spec::new(Scenario::Large, 1)
    });
    let host = &cluster.servers.last().unwrap().name;
    for mut twins in Twins::under_each_awk() {
        twins.decoder.is_always_lean = true;
        for (now_s, least_ratio) in [(0.0, 30), (10.0, 5), (20.0, 50)] {
            for scope in [Scope::Clients, Scope::Jobs] {
                let text = text_of(&cluster, host, scope, now_s);
                twins.read(scope, &text, now_s, "large").await;
                assert!(
                    twins.bytes * least_ratio < text.len(),
                    "{scope:?} {}",
                    twins.bytes
                );
            }
        }
        // The usual load must not be that of the few exports in the first response.
        let [plain, reduced] = twins.lifetimes.each_ref().map(|lifetimes| {
            let rates = lifetimes
                .targets
                .iter()
                .filter_map(|it| Some(it.traffic.write_bytes as f64 / it.span_s?));
            rates.sum::<f64>()
        });
        assert!(
            (0.99..1.01).contains(&(reduced / plain)),
            "{reduced} is not {plain}"
        );
        let reported = BTreeSet::from_iter(twins.decoder.take_nids());
        assert_eq!(reported, BTreeSet::from_iter(twins.plain.take_new_nids()));
        assert!(twins.reduced.take_new_nids().len() < 60);
    }
}

#[tokio::test]
async fn a_restarted_filter_loses_no_count() {
    let response = |now_s: u32, [steady, late]: [u32; 2]| {
        let export = |nid, count| {
            format!(
                "obdfilter.fs-OST0000.exports.{nid}@tcp.stats=\nsnapshot_time {now_s}.0 secs.nsecs\npunch {count} samples [reqs]\n"
            )
        };
        [
            export(1, 5),
            export(2, steady),
            export(3, late),
            "version=2.12.9\n".into(),
        ]
        .concat()
    };
    for mut twins in Twins::under_each_awk() {
        for (now_s, counts) in [(10, [100, 9000]), (20, [110, 9000])] {
            let text = response(now_s, counts);
            twins
                .read(Scope::Clients, text.as_bytes(), now_s.into(), "")
                .await;
        }
        for _ in 0..3 {
            twins
                .stage(Scope::Clients, response(25, [115, 9000]).as_bytes(), true)
                .await;
            twins.refuse();
        }
        twins
            .stage(Scope::Clients, response(30, [120, 9001]).as_bytes(), true)
            .await;
        let response = twins.reduced.commit(Scope::Clients, None).unwrap().clients;
        let cells = &response.deltas[0].cells;
        let counts: Vec<_> = cells.iter().map(|cell| cell.ops[0].count).collect();
        assert_eq!((counts, response.gaps.len()), (vec![10, 1], 0));
    }
}

#[tokio::test]
async fn a_response_that_is_cut_among_its_times_leaves_the_filter_running() {
    let response = |now_s: usize| {
        let times = ["snapshot_time", "start_time", "elapsed_time"]
            .into_iter()
            .zip([now_s, 1, now_s - 1]);
        let times =
            String::from_iter(times.map(|(name, it)| format!("{name} {it}.0 secs.nsecs\n")));
        format!(
            "mdt.a-MDT0000.exports.0@lo.stats=\n{times}open {now_s} samples [reqs]\nversion=2.15.8\n"
        )
    };
    for mut twins in Twins::under_each_awk() {
        for end in (30..response(100).len()).step_by(4) {
            let text = response(100 + end).into_bytes();
            twins.stage(Scope::Clients, &text[..end], true).await;
            twins.refuse();
            twins
                .read(Scope::Clients, &text, 100.0 + end as f64, "cut")
                .await;
        }
    }
}

/// gawk can check a program as it runs, and list its variables at the end.
#[tokio::test]
async fn the_filter_passes_lint_and_keeps_nothing_of_what_has_gone() {
    if program("gawk").is_none() {
        return;
    }
    let flags = r#"--posix --lint --dump-variables="$0.variables" 2>"$0.lint""#;
    let mut twins = Twins::new(("gawk", flags));
    for round in 1..=40 {
        let (mut exports, mut jobs) = (String::new(), String::new());
        for id in 10 * round..10 * round + 20 {
            let name = format!("obdfilter.fs-OST0000.exports.{id}@kfi.stats");
            exports += &format!(
                "{name}=\nsnapshot_time {round}.0 secs.nsecs\npunch {round} samples [reqs]\n"
            );
        }
        // The job at the end leaves, and later another takes its place.
        for id in [0, 1].into_iter().chain((round % 3 == 0).then_some(round)) {
            jobs += &format!(
                "- job_id: {id}\n  snapshot_time: 1\n  punch: {{ samples: 1, unit: reqs }}\n"
            );
        }
        let jobs = format!("obdfilter.fs-OST0000.job_stats=\njob_stats:\n{jobs}");
        for (scope, text) in [(Scope::Clients, exports), (Scope::Jobs, jobs)] {
            let text = text + "version=2.12.9\n";
            twins
                .read(scope, text.as_bytes(), round.into(), "churn")
                .await;
        }
    }
    // A request that prints nothing ends the filter.
    let ended = twins.session.send_line(":", TIMEOUT, &mut Vec::new()).await;
    assert!(ended.is_ok_and(|reply| !reply.paused));
    let read = |name| std::fs::read_to_string(twins.programs.folder().join(name)).unwrap();
    let variables = read("awk.variables");
    let arrays = variables
        .lines()
        .filter(|it| it.starts_with(char::is_lowercase));
    let sizes = arrays.filter_map(|it| it.split_once(": array, "));
    let number = |size: &str| size.trim_end_matches(" elements").parse::<usize>().unwrap();
    let sizes = BTreeMap::from_iter(sizes.map(|(name, size)| (name, number(size))));
    assert!(sizes["last"] <= sizes["key_of"] + 1, "{sizes:?}");
    assert!(sizes.values().all(|&size| size < 150), "{sizes:?}");
    // POSIX defines these idioms, and the filter uses them for speed.
    let idioms = [
        "uninitialized element",
        "substr: length",
        "delete: index",
        "changed size",
    ];
    let lint = read("awk.lint");
    let mut warnings = lint.lines();
    assert_eq!(
        warnings.find(|line| !idioms.iter().any(|it| line.contains(it))),
        None
    );
}
