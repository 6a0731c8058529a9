//! One lltop records and exports through real ssh and sudo, while servers fail and jobs churn.
//!
//! Each server meets each fault once, in an order that `LLTOP_SOAK_SEED` decides, and again until
//! `LLTOP_SOAK_SECONDS` have passed. Every step waits for a condition, so a busy machine only
//! makes the run longer.

mod audit;

mod fault;
mod footprint;
mod lustre;
mod metrics;
mod recorded;
mod site;

use std::process::Command;
use std::time::Duration;

use fault::Fault;
use site::{SERVERS, Site};

/// `LLTOP_SOAK_PROGRAM` names another build than this one.
fn lltop() -> Command {
    let program = std::env::var_os("LLTOP_SOAK_PROGRAM");
    let mut command = Command::new(program.unwrap_or(env!("CARGO_BIN_EXE_lltop").into()));
    command.env("LLTOP_CONFIG", "/dev/null");
    command
}

fn setting(name: &str) -> Option<u64> {
    let text = std::env::var(name).ok()?;
    Some(
        text.parse()
            .unwrap_or_else(|_| panic!("{name} must be a number")),
    )
}

#[test]
fn the_deltas_are_the_truth_and_nothing_piles_up() {
    let seed = setting("LLTOP_SOAK_SEED").unwrap_or(1);
    let length = Duration::from_secs(setting("LLTOP_SOAK_SECONDS").unwrap_or(0));
    let Some(mut site) = Site::start(seed, length) else {
        return;
    };
    let mut random = fastrand::Rng::with_seed(seed);
    let mut turns = 0;
    while turns == 0 || site.elapsed() < length {
        let decks = SERVERS.map(|_| Fault::shuffled(&mut random));
        for turn in 0..decks[0].len() {
            let is_first_round = turns < decks[0].len();
            if !is_first_round && site.elapsed() >= length {
                break;
            }
            let dealt = decks.iter().map(|deck| deck[turn]).enumerate();
            let faults = Vec::from_iter(dealt.filter(|_| is_first_round || random.bool()));
            // A long one may outlast every time-out, and the records of the jobs that ran.
            let is_long = !is_first_round && random.u8(..8) == 0;
            let linger_ms = random.u64(if is_long { 15_000..40_000 } else { 0..1000 });
            fault::inflict(&mut site, &faults, Duration::from_millis(linger_ms));
            turns += 1;
        }
    }
    let run = site.finish();
    println!("seed {seed}: {turns} turns of faults");
    run.footprint.judge(length);
    let recording = recorded::Recording::replay(run.recording.path());
    audit::recording(&recording, &run.story, !length.is_zero());
    audit::exporter(&run.metrics, &recording, !length.is_zero());
    recording.assert_that_faults_were_seen();
}
