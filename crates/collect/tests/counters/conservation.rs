//! Whatever happens to the responses, summed deltas equal what unbroken counters gained.

use std::sync::Arc;

use lltop_collect::assemble::ServerAssembler;
use lltop_collect::counters::{Scope, Selection, ServerCounters, Window};
use lltop_collect::driver::{ErrorCause, HostError, Remedy};
use lltop_model::frame::Frame;
use lltop_model::query::Key;
use lltop_sim::{Cluster, Fault, Scenario, Version};
use proptest::prelude::*;
use proptest::test_runner::{Config, RngSeed};

use crate::{Sums, cluster, shown, text};

const INTERVAL_S: f64 = 5.0;
const ROUNDS: usize = 8;
const SERVERS: usize = 3;

fn seeded(cases: u32) -> Config {
    Config {
        cases,
        rng_seed: RngSeed::Fixed(2),
        failure_persistence: None,
        ..Config::default()
    }
}

#[derive(Debug, Clone, Copy)]
enum Fate {
    /// Read after this share of the interval.
    Answers(f64),
    Silent,
    /// Ends after this share of its lines.
    Cut(f64),
}

fn fates() -> impl Strategy<Value = Vec<Fate>> {
    let fate = prop_oneof![3 => (0.0..0.9).prop_map(Fate::Answers), 1 => Just(Fate::Silent), 1 => (0.0..1.0).prop_map(Fate::Cut)];
    prop::collection::vec(fate, ROUNDS * SERVERS)
}

/// The frames of a run whose first and last rounds are whole, and the time of the last.
fn run(cluster: &Cluster, fates: &[Fate], frames_skipped: u8) -> (Vec<Frame>, f64) {
    let names: Vec<Arc<str>> = cluster
        .servers
        .iter()
        .map(|server| server.name.as_str().into())
        .collect();
    let mut servers: Vec<_> = names
        .iter()
        .map(|name| ServerCounters::new(name.clone(), Selection::default()))
        .collect();
    let (mut assembler, mut frames) = (ServerAssembler::new(Some(INTERVAL_S)), Vec::new());
    for round in 0..=ROUNDS {
        let tick_s = round as f64 * INTERVAL_S;
        for (server, counters) in servers.iter_mut().enumerate() {
            let fate = if round % ROUNDS == 0 {
                Fate::Answers(0.0)
            } else {
                fates[round * SERVERS + server]
            };
            match fate {
                Fate::Answers(delay) => {
                    let now_s = tick_s + (delay * INTERVAL_S * 1e3).round() / 1e3;
                    counters.feed(&text(cluster, server, now_s));
                    let entry = counters
                        .commit(
                            Scope::Anything,
                            Some(Window {
                                asked_s: tick_s,
                                began_s: tick_s,
                                ended_s: now_s,
                            }),
                        )
                        .expect("a usable response");
                    assembler.add_exports(&names[server], entry.clients, now_s);
                    assembler.add_jobs(&names[server], entry.jobs, now_s);
                }
                Fate::Cut(share) => {
                    let text = text(cluster, server, tick_s);
                    let lines: Vec<_> = text.split_inclusive(|&byte| byte == b'\n').collect();
                    counters.feed(&lines[..(lines.len() as f64 * share) as usize].concat());
                    counters.abandon();
                    let error = HostError::new(ErrorCause::Truncated(137), Remedy::FindKiller);
                    assembler.failed(&names[server], error);
                }
                Fate::Silent => {}
            }
        }
        // Without a frame in between, two responses merge.
        if round == ROUNDS || (round > 0 && frames_skipped & (1 << round) == 0) {
            frames.push(assembler.frame(tick_s + INTERVAL_S * 0.95, None));
        }
    }
    (frames, ROUNDS as f64 * INTERVAL_S)
}

fn truth(cluster: &Cluster, end_s: f64, who: Key) -> Sums {
    let mut sums = Sums::new();
    for traffic in cluster
        .truth(0.0, end_s)
        .into_iter()
        .filter(|traffic| !traffic.op.is_lock() && traffic.count > 0)
    {
        let name = match who {
            Key::Client => Some(cluster.clients[traffic.client].nid.clone()),
            _ => traffic
                .job
                .and_then(|job| String::from_utf8(cluster.job_id(job, traffic.client)?).ok()),
        };
        if let Some(name) = name {
            let sum = sums
                .entry((cluster.targets[traffic.target].name.clone(), name))
                .or_default();
            *sum = (sum.0 + traffic.bytes, sum.1 + traffic.count);
        }
    }
    sums
}

proptest! {
    #![proptest_config(seeded(24))]

    #[test]
    fn any_chunking_parses_alike(seed in 0..100u64, version in prop::sample::select(Version::ALL), lengths in prop::collection::vec(1..40usize, 1..20)) {
        let cluster = cluster(Scenario::AwkwardIds, seed, version);
        let read = |lengths: &[usize]| {
            let mut counters = ServerCounters::new("server".into(), Selection::default());
            [0.0, 5.0].map(|now_s| {
                let text = text(&cluster, seed as usize % SERVERS, now_s);
                let mut lines = text.split_inclusive(|&byte| byte == b'\n').peekable();
                let mut lengths = lengths.iter().cycle();
                while lines.peek().is_some() {
                    counters.feed(&Vec::from_iter(lines.by_ref().take(*lengths.next().unwrap())).concat());
                }
                let entry = counters.commit(Scope::Anything, None).unwrap();
                (entry.clients, entry.jobs)
            })
        };
        let whole = read(&[usize::MAX]);
        prop_assert!(whole[1].0.deltas.iter().any(|delta| !delta.cells.is_empty()));
        prop_assert_eq!(read(&lengths), whole);
    }

    #[test]
    fn deltas_equal_the_truth_outside_gaps_and_never_exceed_it(
        seed in 0..100u64,
        version in prop::sample::select(Version::ALL),
        fates in fates(),
        frames_skipped in any::<u8>(),
        clear in prop::option::of((0..3usize, 1.0..39.0)),
        failover in prop::option::of(1.0..25.0),
    ) {
        let mut cluster = cluster(Scenario::Busy, seed, version);
        let moving = cluster.targets.len() - 1;
        let to = (cluster.targets[moving].server + cluster.servers.len() - 2) % (cluster.servers.len() - 1) + 1;
        let cleared = clear.map(|(target, at)| Fault::clear(target, at));
        let moved = failover.map(|at| Fault::failover(moving, to, [at, at + 3.0, at + 6.0]));
        cluster.set_faults(cleared.into_iter().chain(moved).collect()).unwrap();
        let broken: Vec<_> = clear.map(|(target, _)| target).into_iter().chain(failover.map(|_| moving)).map(|target| cluster.targets[target].name.clone()).collect();
        let (frames, end_s) = run(&cluster, &fates, frames_skipped);
        for who in [Key::Client, Key::JobId] {
            let (shown, truth) = (shown(&frames, who), truth(&cluster, end_s, who));
            prop_assert!(!truth.is_empty() && shown.keys().all(|key| truth.contains_key(key)));
            for (key, right) in &truth {
                let got = shown.get(key).copied().unwrap_or_default();
                if got != *right {
                    let is_flagged = frames.iter().flat_map(|frame| &frame.gaps).any(|target| target.name() == key.0);
                    prop_assert!(broken.contains(&key.0) && is_flagged && got.0 <= right.0 && got.1 <= right.1, "{key:?}: {got:?} for {right:?}");
                }
            }
        }
    }
}
