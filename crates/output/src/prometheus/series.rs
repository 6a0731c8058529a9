//! The metrics that the catalogue of series defines for targets and services.

use std::collections::BTreeMap;

use lltop_model::series::{MetricPart, SeriesSet, SeriesValue};

use super::catalogue::MetricFamily;
use super::snapshot::{Labels, Snapshot};
use super::totals::{LoadTotals, Tick};

/// Adds increases that no earlier frame has counted to their counters and histograms.
pub(super) fn count(set: &SeriesSet, totals: &mut LoadTotals, tick: Tick) {
    for (series, samples) in set.increases() {
        let definition = series.definition();
        let op = definition.operation;
        // Metrics of reads or writes start with their first event, so what Lustre does not
        // measure, such as the time of writes on ZFS, is absent instead of 0.
        if op.is_some() && samples.count == 0 {
            continue;
        }
        for entry in &definition.metrics {
            let metric = MetricFamily::Series(entry);
            match entry.part {
                MetricPart::Count => totals.add(metric, op, samples.count, tick),
                MetricPart::Sum | MetricPart::SumAsSeconds => {
                    totals.add(metric, op, samples.sum, tick)
                }
                MetricPart::Histogram(_) if samples.buckets().is_some() => {
                    totals.add_samples(metric, op, samples, tick);
                }
                _ => {}
            }
        }
    }
}

/// Publishes the gauges and the text attributes.
pub(super) fn publish(set: &SeriesSet, labels: &Labels, snapshot: &mut Snapshot) {
    // Text attributes that name the same metric are labels of one sample.
    let mut infos = BTreeMap::new();
    for (series, value) in set.iter() {
        for entry in &series.definition().metrics {
            let metric = MetricFamily::Series(entry);
            match (entry.part, value) {
                (MetricPart::Value, &SeriesValue::Gauge(number)) => {
                    snapshot.gauge(metric, labels, Some(number as f64));
                }
                (MetricPart::KibAsBytes, &SeriesValue::Gauge(kib)) => {
                    snapshot.gauge(metric, labels, Some(kib as f64 * 1024.0));
                }
                (MetricPart::Label(label), SeriesValue::Text(text)) => {
                    let (_, own) = infos.entry(entry.name).or_insert((metric, labels.clone()));
                    *own = std::mem::take(own).with_known(label, Some(text));
                }
                _ => {}
            }
        }
    }
    for (metric, labels) in infos.values() {
        snapshot.flag(*metric, labels, Some(true));
    }
}
