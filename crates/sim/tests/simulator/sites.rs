//! Small sites, and a reader for their counters that shares no code with the simulator.

use lltop_sim::*;

pub const KIB: u64 = 1 << 10;
pub const MIB: u64 = 1 << 20;

/// One MDT, and four OSTs on two servers. OST `n` has the index `n + 1`.
pub fn small_site() -> Site {
    Site::idle(&Size {
        mds: 1,
        mdts: 1,
        oss: 2,
        osts: 4,
        clients: 16,
        ..Size::default()
    })
}

/// Adds a job of the user with the index `user`. Each of its nodes does `step` on each target.
pub fn add_job(
    site: &mut Site,
    user: usize,
    nodes: std::ops::Range<usize>,
    targets: std::ops::Range<usize>,
    concurrency: f64,
    step: Step,
) -> usize {
    let job = site.add_job("job", User::ALL[user], nodes, -100.0..1000.0);
    for target in targets {
        site.add_load(job, [target], Mix::new(concurrency, &[step]));
    }
    job
}

pub fn solve(site: Site) -> Cluster {
    Cluster::from_site(site).expect("a valid site")
}

pub fn read(cluster: &Cluster, host: &str, pattern: &str, now: f64) -> String {
    let mut out = Vec::new();
    cluster
        .get_param(host, &[pattern], now, &mut out)
        .expect("a known host");
    String::from_utf8_lossy(&out).into_owned()
}

/// The rate, and the mean in milliseconds, of the counter `name` from second 100 to second 200.
pub fn rate_and_ms(cluster: &Cluster, host: &str, pattern: &str, name: &str) -> (f64, f64) {
    let [before, after] = [100.0, 200.0].map(|now| {
        let text = read(cluster, host, pattern, now);
        let line = text
            .lines()
            .find(|line| line.split(' ').next() == Some(name));
        let words = Vec::from_iter(line.expect(&text).split_whitespace());
        [1, 6].map(|column| words[column].parse::<f64>().expect("a number"))
    });
    let count = after[0] - before[0];
    (count / 100.0, (after[1] - before[1]) / count / 1e3)
}

/// The rows of one table of `brw_stats`: the label, the reads and the writes.
pub fn table(brw_stats: &str, title: &str) -> Vec<(String, u64, u64)> {
    let rows = brw_stats
        .lines()
        .skip_while(|line| !line.starts_with(title))
        .skip(1);
    let row = |line: &str| {
        let words = Vec::from_iter(line.split_whitespace());
        let count = |column: usize| words[column].parse().expect("a count");
        (words[0].to_owned(), count(1), count(5))
    };
    rows.take_while(|line| line.contains(":\t"))
        .map(row)
        .collect()
}

#[track_caller]
pub fn assert_near(value: f64, expected: f64, tolerance: f64) {
    assert!(
        (value / expected - 1.0).abs() <= tolerance,
        "{value} is not about {expected}"
    );
}
