//! Small responses of one MDT, in which every count and time is given by the test.

use lltop_collect::counters::{ParsedResponse, Scope, Selection, ServerCounters, Window};
use lltop_model::delta::{TargetDelta, Who};

pub const EPOCH_S: f64 = 1_800_000_000.0;
pub const JOB_LIST: &str = "mdt.fs-MDT0000.job_stats=\njob_stats:\n";
pub const END: &str = "version=2.12.9\n";

fn counters(name: &str, at_s: f64, counter: &str, count: f64) -> String {
    let (at_s, count) = (EPOCH_S + at_s, count.round());
    format!(
        "mdt.fs-MDT0000.{name}=\nsnapshot_time {at_s:.6}123 secs.nsecs\n{counter} {count} samples [reqs]\n"
    )
}

pub fn export(client: usize, at_s: f64, opens: f64) -> String {
    counters(&format!("exports.{client}@kfi.stats"), at_s, "open", opens)
}

pub fn locks(client: usize, at_s: f64, count: f64) -> String {
    let name = format!("exports.{client}@kfi.ldlm_stats");
    counters(&name, at_s, "ldlm_enqueue", count)
}

pub fn totals(at_s: f64, opens: f64) -> String {
    counters("md_stats", at_s, "open", opens)
}

/// As Lustre 2.12 prints it, or with `is_fine` as 2.15 does.
pub fn job(id: usize, active_s: f64, opens: f64, is_fine: bool) -> String {
    let (active_s, opens) = (EPOCH_S + active_s, opens.round());
    let times = match is_fine {
        true => {
            format!("{active_s:.6}000 secs.nsecs\n  start_time: 1700000000.000000000 secs.nsecs")
        }
        false => active_s.floor().to_string(),
    };
    format!(
        "- job_id: {id}\n  snapshot_time: {times}\n  open: {{ samples: {opens}, unit: reqs }}\n"
    )
}

pub fn new_server() -> ServerCounters {
    ServerCounters::new("mds".into(), Selection::default())
}

/// Each piece of text comes with the time of its arrival.
pub fn live(
    counters: &mut ServerCounters,
    scope: Scope,
    asked_s: f64,
    pieces: &[(f64, String)],
) -> ParsedResponse {
    let ended_s = pieces.last().expect("some text").0;
    for (arrived_s, text) in pieces.iter().chain([&(ended_s, END.to_owned())]) {
        counters.note_arrival(*arrived_s);
        counters.feed(text.as_bytes());
    }
    let window = Window {
        asked_s,
        began_s: asked_s + 0.001,
        ended_s,
    };
    counters
        .commit(scope, Some(window))
        .expect("a usable response")
}

pub fn saved(counters: &mut ServerCounters, text: &str) -> ParsedResponse {
    counters.feed(text.as_bytes());
    counters.end_file();
    counters
        .commit(Scope::Anything, None)
        .expect("a usable response")
}

/// For each client or job, and each of its operations: the count and the rate.
pub fn figures(deltas: &[TargetDelta]) -> Vec<(u64, Option<f64>)> {
    let mut figures = Vec::new();
    for delta in deltas {
        for cell in delta.cells.iter().filter(|it| it.who != Who::Untagged) {
            let rate = |count| Some(count as f64 / cell.span_s(delta.span_s)?);
            figures.extend(cell.ops.iter().map(|it| (it.count, rate(it.count))));
        }
    }
    figures
}
