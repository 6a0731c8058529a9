//! A lost filter loses no counts, and records that come through a filter keep their own times.

use std::fmt::Write;

use lltop_model::delta::TargetDelta;

use super::{Decoder, Scope, Twins};

const SCOPES: [Scope; 2] = [Scope::Clients, Scope::Jobs];

/// `record` gives each client's or job's time and number of writes, if it exists.
fn response(scope: Scope, records: u64, record: impl Fn(u64) -> Option<(u64, u64)>) -> Vec<u8> {
    let (mut text, time) = (String::new(), |at_s| {
        format!("{}.500000000 secs.nsecs", 1_800_000_000 + at_s)
    });
    let records = Vec::from_iter((0..records).filter_map(|id| Some((id, record(id)?))));
    if scope == Scope::Jobs {
        let (first, total) = (records[0].1.0, records.iter().map(|it| it.1.1).sum::<u64>());
        let (name, first) = ("obdfilter.fs-OST0000", time(first));
        writeln!(text, "{name}.stats=\nsnapshot_time {first}").unwrap();
        writeln!(text, "write_bytes {total} samples [bytes] 1 1 {total}").unwrap();
        writeln!(text, "{name}.job_stats=\njob_stats:").unwrap();
    }
    for (id, (at_s, writes)) in records {
        let time = time(at_s);
        text += &match scope {
            Scope::Jobs => format!(
                "- job_id: {id:0>150}\n  snapshot_time: {time}\n  read_bytes: {{ samples:           0, unit: bytes, min: 0, max: 0, sum: 0 }}\n  \
                 write_bytes: {{ samples: {writes}, unit: bytes, min: 1, max: 1, sum: {writes} }}\n"
            ),
            _ => format!(
                "obdfilter.fs-OST0000.exports.{id:0>40}@kfi.stats=\nsnapshot_time {time}\n\
                 read_bytes 1 samples [bytes] 1 1 1\nstatfs 1 samples [reqs]\n\
                 setattr 1 samples [reqs]\npunch 1 samples [reqs]\n\
                 write_bytes {writes} samples [bytes] 1 1 {writes}\n"
            ),
        };
    }
    (text + "version=2.12.9\n").into_bytes()
}

impl Twins {
    fn lose_filter(&mut self) {
        self.decoder = Decoder::default();
        self.reduced.lose_unlisted(Scope::Anything);
    }

    /// The delta and the gaps that the filter's side gives.
    async fn reduced_only(&mut self, scope: Scope, text: &[u8]) -> (Option<TargetDelta>, usize) {
        self.stage(scope, text, true).await;
        self.plain.abandon();
        self.decoder.accept();
        self.has_baseline[scope.index()] = true;
        let entry = self.reduced.commit(scope, None).unwrap();
        let deltas = [entry.clients.deltas, entry.jobs.deltas].concat();
        (
            deltas.into_iter().next(),
            entry.clients.gaps.len() + entry.jobs.gaps.len(),
        )
    }
}

fn written(delta: Option<TargetDelta>) -> Vec<u64> {
    delta
        .unwrap()
        .cells
        .iter()
        .map(|it| it.write_bytes)
        .collect()
}

/// The last of the old records has been idle, and bursts. So does a new one.
fn after_burst(scope: Scope, old: u64, at_s: u64) -> Vec<u8> {
    response(scope, old + 1, |id| {
        let writes = match old - id {
            0 => 12_000,
            1 => 900_000 + 7000,
            _ => 900_000,
        };
        Some((at_s, writes))
    })
}

#[tokio::test]
async fn a_burst_during_a_lost_connection_counts_in_full() {
    for mut twins in Twins::under_each_awk() {
        // The counters of the larger server do not fit into the first response.
        for (old, responses) in [(3, 2), (8800, 2)] {
            for scope in SCOPES {
                twins.meet_a_new_server();
                for at_s in 0..responses {
                    let at_s = if scope == Scope::Jobs { 0 } else { at_s };
                    let text = response(scope, old, |_| Some((at_s, 900_000)));
                    twins.reduced_only(scope, &text).await;
                }
                twins.lose_filter();
                let (delta, gaps) = twins
                    .reduced_only(scope, &after_burst(scope, old, 20))
                    .await;
                assert_eq!(
                    (written(delta), gaps),
                    (vec![7000, 12_000], 0),
                    "{scope:?} {old}"
                );
            }
        }
    }
}

#[tokio::test]
async fn without_memory_for_idle_records_a_new_job_still_counts_and_no_old_one_passes_for_new() {
    for mut twins in Twins::under_each_awk() {
        for (scope, counted) in SCOPES.into_iter().zip([vec![], vec![12_000]]) {
            twins.meet_a_new_server();
            twins.decoder.is_always_lean = true;
            for at_s in 0..3 {
                let text = response(scope, 3, |id| Some((at_s * u64::from(id == 0), 900_000)));
                twins.reduced_only(scope, &text).await;
            }
            twins.lose_filter();
            let (delta, gaps) = twins.reduced_only(scope, &after_burst(scope, 3, 20)).await;
            assert_eq!((written(delta), gaps), (counted, 1), "{scope:?}");
        }
    }
}

#[tokio::test]
async fn a_stall_distorts_no_rate_through_the_filter() {
    for mut twins in Twins::under_each_awk() {
        for (scope, is_lean) in SCOPES.into_iter().flat_map(|it| [(it, false), (it, true)]) {
            twins.meet_a_new_server();
            twins.decoder.is_always_lean = is_lean;
            for (asked_s, stall_s) in [(0, 3), (10, 0), (20, 8), (30, 0)] {
                let text = response(scope, 4, |id| {
                    let at_s = asked_s + stall_s * u64::from(id > 0);
                    // The last export is idle until it has been read in the longest stall.
                    let is_late = id == 3 && scope == Scope::Clients;
                    Some((at_s, 5 + 200 * at_s.saturating_sub(28 * u64::from(is_late))))
                });
                let Some(delta) = twins.reduced_only(scope, &text).await.0 else {
                    assert_eq!(asked_s, 0);
                    continue;
                };
                let spans = delta
                    .cells
                    .iter()
                    .map(|it| (it.write_bytes, it.span_s(delta.span_s)));
                let rates =
                    Vec::from_iter(spans.map(|(bytes, span_s)| bytes as f64 / span_s.unwrap()));
                let busy = 3 + usize::from(scope == Scope::Jobs || asked_s == 30);
                assert_eq!(rates, vec![200.0; busy], "{scope:?} at {asked_s}");
            }
        }
    }
}
