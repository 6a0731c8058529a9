//! The details of one mount as text, for both the screen and batch output.

use super::{ClientLoad, Connection, Histogram, Mount, pod};
use crate::load::{Amount, Load, Weight, ratio};
use crate::table::{UNKNOWN, Unit, Value};
use crate::target::Kind;
use crate::units;

const BAR_CELLS: f64 = 10.0;

/// A heading and its lines. Both contain untrusted text.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Details {
    /// Identifies the mount: its node, path, instance and pod.
    pub heading: String,
    /// The programs' I/O, a table of targets, and the histograms.
    pub lines: Vec<String>,
}

/// Describes a mount. `fresh` is false if its values are stale, which the heading then shows.
pub fn of(mount: &Mount, fresh: bool) -> Details {
    let path = mount.path.as_deref();
    let heading = [
        Some(format!("{} {}", mount.node, mount.name())),
        path.map(|_| mount.instance.to_string()),
        path.and_then(pod).map(|uid| format!("pod {uid}")),
        (!fresh).then(|| "held".to_owned()),
    ];
    let mut lines = programs(mount);
    lines.push(target_line(
        [
            "TARGET",
            "WRITE",
            "READ",
            "RPCs",
            "RTT",
            "IN FLIGHT",
            "DIRTY",
        ]
        .map(str::to_owned),
    ));
    lines.extend(mount.connections.iter().map(connection));
    for histogram in &mount.histograms {
        lines.extend(bars(histogram));
    }
    let has = |of_calls: bool| {
        let mut titles = mount.histograms.iter().map(|it| &it.title);
        titles.any(|title| (title == Histogram::EXTENTS) == of_calls)
    };
    if !has(false) {
        lines.push("No rpc_stats: they were not read, or no OST has had any I/O".to_owned());
    }
    if !has(true) {
        lines.push(format!(
            "No extents_stats: `lctl set_param llite.{}.extents_stats=1` turns them on, and =0 off",
            crate::text::or_placeholder(&mount.instance, "INSTANCE")
        ));
    }
    Details {
        heading: Vec::from_iter(heading.into_iter().flatten()).join(", "),
        lines,
    }
}

fn formatted(value: impl Into<Value>, unit: Unit) -> String {
    value.into().show(unit)
}

/// A rate or, where no time was measured, a count.
fn rate_or_count(amount: Amount, unit: Unit, span_s: Option<f64>) -> String {
    formatted(amount.rate, unit) + span_s.map_or("", |_| "/s")
}

/// Formats the RPCs in flight and their limit, such as `6/8`.
pub fn in_flight(gauge: Option<[u64; 2]>) -> Value {
    gauge.map(|[now, limit]| format!("{now}/{limit}")).into()
}

fn programs(mount: &Mount) -> Vec<String> {
    let mut sum = ClientLoad::default();
    sum.add_application(mount.application.as_ref(), true);
    let Some((counted, load)) = mount.application.zip(sum.application()) else {
        return vec![format!("Programs: {UNKNOWN}, for lack of llite stats")];
    };
    let mut phrases = vec![format!(
        "Programs write {} and read {}",
        rate_or_count(load.write_bytes, Unit::Bytes, counted.span_s),
        rate_or_count(load.read_bytes, Unit::Bytes, counted.span_s),
    )];
    let shares = [
        (load.cache_share(), "from the cache"),
        (load.read_ahead_hit_share(), "read-ahead hits"),
    ];
    let phrase = |(share, what)| Some(format!("{} {what}", units::percent(share?)));
    phrases.extend(shares.into_iter().filter_map(phrase));
    let mut lines = vec![phrases.join("; ")];
    if !mount.caches.is_empty() {
        lines.push(format!(
            "Persistent cache in {}: {} files taken in, {} of files opened there",
            mount.caches.join(", "),
            counted.pcc_attaches,
            formatted(counted.pcc_opened_bytes, Unit::Bytes),
        ));
    }
    lines
}

fn target_line([target, write, read, rpcs, time, in_flight, dirty]: [String; 7]) -> String {
    format!("{target:<8}{write:>13}{read:>13}{rpcs:>9}{time:>9}{in_flight:>10}{dirty:>11}")
}

fn connection(connection: &Connection) -> String {
    let (mut wire, mut own) = (Load::default(), ClientLoad::default());
    let span_s = connection.span_s;
    wire.add_cell(&connection.cell, Weight::over(span_s, true), |_| true);
    own.add_connection(connection, true);
    target_line([
        connection.target.short_name().to_owned(),
        rate_or_count(wire.write_bytes, Unit::Bytes, span_s),
        rate_or_count(wire.read_bytes, Unit::Bytes, span_s),
        rate_or_count(own.rpcs, Unit::Number, span_s),
        own.round_trip_us().map_or("-".to_owned(), units::micros),
        in_flight(own.in_flight).show(Unit::Text),
        match connection.target.kind() {
            Kind::Ost => formatted(own.dirty_bytes(), Unit::Bytes),
            Kind::Mdt => "-".to_owned(),
        },
    ])
}

fn bars(histogram: &Histogram) -> Vec<String> {
    let is_of_calls = histogram.title == Histogram::EXTENTS;
    let title = match histogram.pid {
        Some(pid) => format!("Calls of process {pid} by size"),
        None if is_of_calls => "Calls of all processes by size".to_owned(),
        None => format!("RPCs to all OSTs by {}", histogram.title),
    };
    let totals = [0, 1].map(|side| {
        let counts = histogram.buckets.values();
        counts.map(|counts| counts[side] as f64).sum::<f64>()
    });
    let mut lines = vec![
        format!("{title}, since mounted or cleared:"),
        format!("{:>14}{:>12}{:>29}", "", "READS", "WRITES"),
    ];
    for (&bucket, counts) in &histogram.buckets {
        let label = if is_of_calls {
            format!("from {}", units::bytes(bucket as f64))
        } else {
            bucket.to_string()
        };
        let [reads, writes] = [0, 1].map(|side| {
            let share = ratio(counts[side] as f64, totals[side]).unwrap_or(0.0);
            let bar = "#".repeat((share * BAR_CELLS).ceil() as usize);
            format!("{:>12} {:>4.0}% {bar}", counts[side], share * 100.0)
        });
        let line = format!("{label:>14}{reads:<29}{writes}");
        lines.push(line.trim_end().to_owned());
    }
    lines
}
