//! Records without a `start_time` that the last response lacked: old ones are baselines, new ones count.

use lltop_collect::counters::{ParsedResponse, Scope};

use crate::text::{END, JOB_LIST, export, figures, job, live, locks, new_server, saved, totals};

const LIFETIME: f64 = 1_750_000.0;

/// The counts of each frame, and whether it has a gap.
fn outcomes(entries: impl Iterator<Item = ParsedResponse>) -> Vec<(Vec<u64>, bool)> {
    let outcome = |entry: ParsedResponse| {
        let deltas = [entry.clients.deltas, entry.jobs.deltas].concat();
        let counts = figures(&deltas).into_iter().map(|it| it.0).collect();
        (counts, entry.clients.gaps.len() + entry.jobs.gaps.len() > 0)
    };
    entries.skip(1).map(outcome).collect()
}

/// Three responses, 10 s apart. `text` is given the time.
fn from_server(scope: Scope, text: impl Fn(f64) -> String) -> Vec<(Vec<u64>, bool)> {
    let mut counters = new_server();
    let response = |at_s| live(&mut counters, scope, at_s, &[(at_s, text(at_s))]);
    outcomes([0.0, 10.0, 20.0].into_iter().map(response))
}

fn from_files(text: impl Fn(f64) -> String) -> Vec<(Vec<u64>, bool)> {
    let mut counters = new_server();
    let reading = |at_s| saved(&mut counters, &text(at_s));
    outcomes([0.0, 10.0, 20.0].into_iter().map(reading))
}

fn from_time(first_s: f64, at_s: f64, text: String) -> String {
    if at_s >= first_s { text } else { String::new() }
}

#[test]
fn an_old_client_that_the_first_response_skipped_is_a_baseline() {
    let text = |at_s| {
        let old = LIFETIME + 40.0 * at_s;
        export(1, at_s, 5.0 + at_s)
            + &from_time(10.0, at_s, export(2, at_s, old))
            + &locks(1, at_s, 5.0)
            + &from_time(10.0, at_s, locks(2, at_s, old))
            + END
    };
    let right = [(vec![10], true), (vec![10, 400, 400], false)];
    assert_eq!(from_server(Scope::Clients, text), right);
    assert_eq!(from_files(text), right);
}

#[test]
fn the_targets_totals_tell_a_new_job_from_a_skipped_one() {
    let text = |at_s| {
        let new = job(3, at_s, 900.0 * at_s, false);
        totals(at_s, 1e7 + 941.0 * at_s)
            + JOB_LIST
            + &job(1, at_s, 5.0 + at_s, false)
            + &from_time(
                10.0,
                at_s,
                job(2, at_s, LIFETIME + 40.0 * at_s, false) + &new,
            )
    };
    let right = [(vec![10, 9000], true), (vec![10, 400, 9000], false)];
    assert_eq!(from_server(Scope::Jobs, text), right);
    assert_eq!(from_files(text), right);
}

#[test]
fn a_client_that_two_whole_responses_lacked_is_new() {
    let text = |at_s| export(1, at_s, 5.0) + &from_time(20.0, at_s, export(2, at_s, 9000.0)) + END;
    let right = [(vec![], false), (vec![9000], false)];
    assert_eq!(from_server(Scope::Clients, text), right);
    assert_eq!(from_files(text), right);
}

#[test]
fn what_lies_past_the_end_of_saved_text_is_a_baseline_however_often_it_was_cut() {
    let clients = |at_s| export(1, at_s, 5.0) + &from_time(20.0, at_s, export(2, at_s, 70.0));
    let jobs = |at_s| {
        let head = export(1, at_s, 5.0) + JOB_LIST + &job(1, -5.0, 5.0, false);
        head + &from_time(20.0, at_s, job(2, at_s, 70.0, false))
    };
    let line = |count: u64, rest: &'static str| {
        move |at_s| {
            let line = format!("close {count} samples [reqs]\n{rest}");
            export(1, at_s, 5.0) + &from_time(20.0, at_s, line)
        }
    };
    let right = [(vec![], false), (vec![], true)];
    assert_eq!(from_files(clients), right);
    assert_eq!(from_files(jobs), right);
    assert_eq!(from_files(line(70, END)), right);
    assert_eq!(from_files(line(1_750_000, "")), right);
}

#[test]
fn a_skipped_client_is_a_baseline_even_beside_a_much_busier_one() {
    let text = |at_s| {
        export(1, at_s, 5000.0 * at_s)
            + &from_time(10.0, at_s, export(2, at_s, 45_000.0 + 15.0 * at_s))
            + &export(3, at_s, 5.0)
            + END
    };
    assert_eq!(from_files(text)[0], (vec![50_000], true));
}

#[test]
fn the_targets_totals_overrule_two_responses_that_skipped_a_job() {
    let text = |at_s| {
        totals(at_s, 1e7 + 41.0 * at_s)
            + JOB_LIST
            + &job(1, at_s, 5.0 + at_s, false)
            + &from_time(20.0, at_s, job(2, at_s, LIFETIME + 40.0 * at_s, false))
            + END
    };
    for outcomes in [from_server(Scope::Jobs, text), from_files(text)] {
        assert_eq!(outcomes[1], (vec![10], true));
    }
}

#[test]
fn a_job_that_the_second_response_skips_is_not_also_counted_as_untagged() {
    let text = |at_s: f64| {
        let second = Some(job(2, at_s, 5.0 + 40.0 * at_s, true)).filter(|_| at_s != 10.0);
        totals(at_s, 10.0 + 41.0 * at_s)
            + JOB_LIST
            + &job(1, at_s, 5.0 + at_s, true)
            + &second.unwrap_or_default()
    };
    let frames = from_server(Scope::Jobs, text);
    assert_eq!(frames[0], (vec![10], true));
    assert_eq!(frames.iter().flat_map(|it| &it.0).sum::<u64>(), 820);
}
