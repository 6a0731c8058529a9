//! The row `(no job id)` against a server whose true traffic is known at every millisecond.

use lltop_collect::counters::{Scope, Selection, ServerCounters, Window};
use lltop_model::delta::Who;

const EPOCH_MS: u64 = 1_800_000_000_000;

#[derive(Clone, Copy)]
struct Server {
    /// A job writes 100 bytes each millisecond until then.
    job_ends_ms: u64,
    untagged_per_ms: u64,
    has_totals: bool,
}

fn time(ms: u64) -> String {
    let ms = EPOCH_MS + ms;
    format!("{}.{:03}000001 secs.nsecs", ms / 1000, ms % 1000)
}

fn stats(name: &str, ms: u64, bytes: u64) -> String {
    let time = time(ms);
    format!(
        "obdfilter.fs-OST0000.{name}=\nsnapshot_time {time}\nwrite_bytes {bytes} samples [bytes] 1 1 {bytes}\n"
    )
}

fn job(active_ms: u64, bytes: u64) -> String {
    let time = time(active_ms);
    format!(
        "obdfilter.fs-OST0000.job_stats=\njob_stats:\n- job_id: 7\n  snapshot_time: {time}\n  \
         write_bytes: {{ samples: {bytes}, unit: bytes, min: 1, max: 1, sum: {bytes} }}\n"
    )
}

const EXPORT: &str = "exports.192.0.2.1@tcp.stats";

/// The untagged bytes in a response, and whether it has a gap.
fn commit(
    counters: &mut ServerCounters,
    text: &str,
    scope: Scope,
    ms: Option<[u64; 2]>,
) -> (u64, bool) {
    let window = ms.map(|[from, to]| Window {
        asked_s: from as f64 / 1e3,
        began_s: from as f64 / 1e3,
        ended_s: to as f64 / 1e3,
    });
    counters.feed(text.as_bytes());
    let jobs = counters.commit(scope, window).expect("a response").jobs;
    let cells = jobs.deltas.iter().flat_map(|delta| &delta.cells);
    let untagged = cells.filter(|cell| cell.who == Who::Untagged);
    (
        untagged.map(|cell| cell.write_bytes).sum(),
        !jobs.gaps.is_empty(),
    )
}

fn new_server() -> ServerCounters {
    ServerCounters::new("oss".into(), Selection::default())
}

impl Server {
    fn tagged(self, ms: u64) -> u64 {
        1000 + 100 * ms.min(self.job_ends_ms)
    }

    fn total(self, name: &str, ms: u64) -> String {
        stats(name, ms, self.tagged(ms) + self.untagged_per_ms * ms)
    }

    /// Exports are read every 5 s. Each job read follows at once, and stalls for its delay.
    fn untagged(self, delays_ms: &[u64]) -> Vec<(u64, bool)> {
        let (mut clients, mut jobs) = (new_server(), new_server());
        let round = |(round, delay): (usize, &u64)| {
            let ms = 5000 * round as u64;
            let exports = self.total(EXPORT, ms);
            commit(&mut clients, &exports, Scope::Clients, Some([ms, ms]));
            jobs.follow(&mut clients);
            let mut text = String::from_iter(self.has_totals.then(|| self.total("stats", ms)));
            let read_ms = ms + delay;
            text += &job(read_ms.min(self.job_ends_ms), self.tagged(read_ms));
            commit(&mut jobs, &text, Scope::Jobs, Some([ms, read_ms]))
        };
        delays_ms.iter().enumerate().map(round).skip(1).collect()
    }
}

fn servers(job_ends_ms: u64, untagged_per_ms: u64) -> [Server; 2] {
    [true, false].map(|has_totals| Server {
        job_ends_ms,
        untagged_per_ms,
        has_totals,
    })
}

#[test]
fn nothing_is_invented_whenever_the_jobs_are_read_and_whenever_they_end() {
    let delays = [
        [3000, 0, 0, 0, 0],
        [3000, 3000, 3000, 0, 0],
        [100, 20, 4000, 0, 0],
    ];
    for delays in delays {
        for job_ends_ms in [2000, 9000, 12_000, u64::MAX] {
            for server in servers(job_ends_ms, 0) {
                let shown = server.untagged(&delays);
                let is_zero = shown.iter().all(|(bytes, _)| *bytes == 0);
                assert!(is_zero, "{delays:?}, {job_ends_ms}: {shown:?}");
            }
        }
    }
}

#[test]
fn after_a_late_first_read_one_span_is_a_gap_and_the_rest_are_exact() {
    for server in servers(u64::MAX, 10) {
        let exact = (50_000, false);
        assert_eq!(server.untagged(&[3000, 0, 0, 0]), [(0, true), exact, exact]);
    }
}

#[test]
fn a_late_read_in_the_middle_loses_nothing() {
    for job_ends_ms in [9000, u64::MAX] {
        for server in servers(job_ends_ms, 10) {
            let shown = server.untagged(&[0, 0, 4000, 4000, 0]);
            assert_eq!(shown.iter().map(|it| it.0).sum::<u64>(), 200_000);
        }
    }
}

#[test]
fn saved_text_carries_a_negative_remainder_through_idle_readings() {
    let mut counters = new_server();
    let readings = [(10, 10), (110, 170), (110, 170), (140, 170), (200, 170)];
    let shown = readings.iter().zip(0..).map(|(&(exports, tagged), at)| {
        let text = stats(EXPORT, at * 5000, exports) + &job(0, tagged);
        commit(&mut counters, &text, Scope::Anything, None).0
    });
    assert_eq!(Vec::from_iter(shown), [0, 0, 0, 0, 30]);
}

#[test]
fn traffic_that_cleared_exports_lost_hides_no_later_traffic() {
    let mut counters = new_server();
    let readings = [(1000, 1000), (20, 1100), (70, 1100)];
    let shown = readings.iter().zip(0..).map(|(&(exports, tagged), at)| {
        let text = stats(EXPORT, at * 5000, exports) + &job(0, tagged);
        commit(&mut counters, &text, Scope::Anything, None).0
    });
    assert_eq!(Vec::from_iter(shown), [0, 0, 50]);
}
