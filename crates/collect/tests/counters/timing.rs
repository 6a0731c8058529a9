//! Four clients or jobs make 200 requests a second each, whatever happens to the responses.

use lltop_collect::counters::Scope;
use lltop_model::delta::TargetDelta;

use crate::text::{
    EPOCH_S, JOB_LIST, export, figures, job, live, locks, new_server, saved, totals,
};

/// When each response is asked for, and how long the server stalls after its first record.
const STALLS: [(f64, f64); 5] = [
    (0.3, 3.0),
    (10.3, 0.0),
    (20.3, 8.4),
    (30.3, 0.0),
    (40.3, 0.0),
];

fn count(at_s: f64) -> f64 {
    1e6 + 200.0 * at_s
}

#[track_caller]
fn assert_true_rates(deltas: &[TargetDelta], rates: usize) {
    let figures = figures(deltas);
    let is_true = |(_, rate): &(u64, Option<f64>)| rate.is_some_and(|it| (it - 200.0).abs() < 2.5);
    assert!(
        figures.len() == rates && figures.iter().all(is_true),
        "{figures:?}"
    );
}

fn read_times(asked_s: f64, stall_s: f64) -> impl Iterator<Item = (usize, f64)> {
    (0..4).map(move |id| (id, asked_s + 0.01 + stall_s * f64::from(id > 0)))
}

fn exports(asked_s: f64, stall_s: f64) -> Vec<(f64, String)> {
    let stats =
        read_times(asked_s, stall_s).map(|(id, at_s)| (at_s, export(id, at_s, count(at_s))));
    let at_s = asked_s + 0.02 + stall_s;
    let locks = (0..4).map(|id| (at_s, locks(id, at_s, count(at_s))));
    stats.chain(locks).collect()
}

fn jobs(asked_s: f64, stall_s: f64, is_fine: bool) -> Vec<(f64, String)> {
    let head = (asked_s + 0.01, totals(asked_s + 0.01, 1.0) + JOB_LIST);
    let record = |(id, at_s)| (at_s, job(id, at_s, count(at_s), is_fine));
    [head]
        .into_iter()
        .chain(read_times(asked_s, stall_s).map(record))
        .collect()
}

fn joined(pieces: &[(f64, String)]) -> String {
    pieces.iter().map(|(_, text)| text.as_str()).collect()
}

#[test]
fn a_stall_among_exports_bends_no_rate_of_requests_or_locks() {
    let (mut from_server, mut from_files) = (new_server(), new_server());
    let mut merged: Option<TargetDelta> = None;
    for (round, (asked_s, stall_s)) in STALLS.into_iter().enumerate() {
        let pieces = exports(asked_s, stall_s);
        let deltas = live(&mut from_server, Scope::Clients, asked_s, &pieces)
            .clients
            .deltas;
        let rates = if round == 0 { 0 } else { 8 };
        assert_true_rates(&deltas, rates);
        assert_true_rates(
            &saved(&mut from_files, &joined(&pieces)).clients.deltas,
            rates,
        );
        match round {
            2 => merged = deltas.first().cloned(),
            3 => merged.as_mut().unwrap().extend(&deltas[0]),
            _ => {}
        }
    }
    assert_true_rates(merged.as_slice(), 8);
}

#[test]
fn merged_slices_keep_the_rate_of_locks_that_were_read_after_a_stall() {
    // How late the requests and the locks of the second client are read in three responses.
    for delays_s in [
        [(0.0, 0.0), (0.0, 0.0), (0.0, 8.0)],
        [(0.0, 8.0), (0.0, 0.0), (0.0, 0.0)],
        [(0.0, 0.0), (8.0, 8.0), (0.0, 8.0)],
    ] {
        let (mut counters, mut deltas) = (new_server(), Vec::new());
        for (asked_s, (stats_s, locks_s)) in [0.0, 10.0, 20.0].into_iter().zip(delays_s) {
            let (stats_s, locks_s) = (asked_s + stats_s, asked_s + locks_s);
            let text = export(0, asked_s, count(asked_s))
                + &export(1, stats_s, count(stats_s))
                + &locks(1, locks_s, count(locks_s));
            deltas.extend(saved(&mut counters, &text).clients.deltas);
        }
        let later = deltas.pop().unwrap();
        deltas[0].extend(&later);
        assert_true_rates(&deltas, 3);
    }
}

#[test]
fn a_clock_step_does_not_bend_the_span_of_a_request_queue() {
    for step_s in [1.0, -1.0] {
        let mut counters = new_server();
        for round in 0..4 {
            let at_s = 2.0 * f64::from(round) + 1.5;
            let clock_s = at_s + step_s * f64::from(round >= 2);
            let queue = format!(
                "mds.MDS.mdt.stats=\nsnapshot_time {:.6} secs.nsecs\n\
                 req_waittime {} samples [usecs] 1 1 9\n",
                EPOCH_S + clock_s,
                count(at_s)
            );
            let pieces = [(at_s, export(0, clock_s, 1.0) + &queue)];
            let entry = live(&mut counters, Scope::Clients, at_s - 1.5, &pieces);
            let services = entry.clients.services.iter();
            let spans = Vec::from_iter(services.map(|it| (it.span_s.unwrap() * 100.0).round()));
            assert_eq!(spans, vec![200.0; usize::from(round > 0)], "{step_s}");
        }
    }
}

#[test]
fn a_stall_among_jobs_bends_no_rate() {
    for is_fine in [true, false] {
        // The second counters gets each response in one piece, and the third no time of reading.
        let mut servers = [new_server(), new_server(), new_server()];
        for (round, (asked_s, stall_s)) in STALLS.into_iter().enumerate() {
            let pieces = jobs(asked_s, stall_s, is_fine);
            let buffered = vec![(pieces[4].0, joined(&pieces))];
            let mut bare = pieces.clone();
            bare[0].1 = JOB_LIST.to_owned();
            for (counters, pieces) in servers.iter_mut().zip([pieces, buffered, bare]) {
                let deltas = live(counters, Scope::Jobs, asked_s, &pieces).jobs.deltas;
                assert_true_rates(&deltas, if round == 0 { 0 } else { 4 });
            }
        }
    }
}

#[test]
fn saved_jobs_have_their_true_rate_or_none() {
    let (mut fine, mut coarse) = (new_server(), new_server());
    let mut rates = Vec::new();
    for (round, (asked_s, stall_s)) in STALLS.into_iter().enumerate() {
        let text = |is_fine| joined(&jobs(asked_s, stall_s, is_fine));
        let deltas = saved(&mut fine, &text(true)).jobs.deltas;
        assert_true_rates(&deltas, if round == 0 { 0 } else { 4 });
        rates.push(figures(&saved(&mut coarse, &text(false)).jobs.deltas));
    }
    // Whole seconds can time the 18.4 s up to the stall, but not the 1.6 s after it.
    assert!(
        rates[2]
            .iter()
            .all(|it| (it.1.unwrap() - 200.0).abs() < 10.0),
        "{rates:?}"
    );
    assert_eq!(rates[3][1..], [(320, None); 3]);
}

#[test]
fn a_clock_step_of_a_second_bends_no_rate() {
    // A slow start of `lctl` leaves more room for a step than the step takes.
    for (step_s, start_s) in [
        (0.9, 0.01),
        (-0.9, 0.01),
        (1.0, 1.5),
        (-1.0, 1.5),
        (-3600.0, 0.01),
    ] {
        // The step comes before the third response, or before one of its records.
        for stepped_from in [0, 2] {
            // That step looks exactly like a stall in a response that arrives in one piece.
            if stepped_from > 0 && start_s > 1.0 && step_s > 0.0 {
                continue;
            }
            let mut counters = new_server();
            for round in 0..5 {
                let (asked_s, at_s) = (2.0 * f64::from(round), 2.0 * f64::from(round) + start_s);
                let clock_s = |id| at_s + step_s * f64::from((round, id) >= (2, stepped_from));
                let records = (0..4).map(|id| (at_s, export(id, clock_s(id), count(at_s))));
                let clients = live(
                    &mut counters,
                    Scope::Clients,
                    asked_s,
                    &Vec::from_iter(records),
                );
                assert_true_rates(&clients.clients.deltas, if round == 0 { 0 } else { 4 });

                let text = totals(clock_s(0), 1.0) + JOB_LIST;
                let records = (0..4).map(|id| job(id, clock_s(id), count(at_s), true));
                let pieces = [(at_s, text + &String::from_iter(records))];
                let deltas = live(&mut counters, Scope::Jobs, asked_s, &pieces)
                    .jobs
                    .deltas;
                assert_true_rates(&deltas, if round == 0 { 0 } else { 4 });
            }
        }
    }
}

#[test]
fn a_slow_start_or_a_slow_network_is_no_clock_step() {
    let mut counters = new_server();
    let delays = [
        (0.0, 0.0),
        (0.0, 1.0),
        (0.0, 0.0),
        (1.0, 0.0),
        (0.0, 1.0),
        (1.0, 0.0),
    ];
    for (round, (start_s, network_s)) in (0..).zip(delays) {
        let asked_s = 3.0 * f64::from(round);
        let at_s = asked_s + 0.01 + start_s;
        let pieces = [(at_s + network_s, export(1, at_s, count(at_s)))];
        let deltas = live(&mut counters, Scope::Clients, asked_s, &pieces)
            .clients
            .deltas;
        assert_true_rates(&deltas, usize::from(round > 0));
    }
}
