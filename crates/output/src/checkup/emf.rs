//! CloudWatch's Embedded Metric Format: one JSON document per line, for the CloudWatch agent.

use std::io::{self, Write};

use lltop_model::check::{CheckReport, MetricKind};
use serde_json::{Map, Value, json};

use crate::json;

const NAMESPACE: &str = "lltop";
/// CloudWatch rejects a dimension value that is longer than this, or is not ASCII.
const MAX_DIMENSION_BYTES: usize = 1024;

/// Writes a document for each status and measurement.
pub fn write(
    out: &mut impl Write,
    checkup: &CheckReport,
    instance_id: Option<&str>,
) -> io::Result<()> {
    let mut write = |labels: &[(&str, String)], name: &str, unit: &str, value: f64| {
        let labels = labels.iter().map(|(key, value)| (*key, value.as_str()));
        let labels = instance_id
            .map(|id| ("instance_id", id))
            .into_iter()
            .chain(labels);
        let mut document: Map<String, Value> = labels
            .map(|(key, value)| (pascal_case(key), dimension(value).into()))
            .collect();
        let name = pascal_case(name);
        let directive = json!({
            "Timestamp": checkup.time.as_millisecond(),
            "CloudWatchMetrics": [{
                "Namespace": NAMESPACE,
                "Dimensions": [Vec::from_iter(document.keys())],
                "Metrics": [{"Name": name, "Unit": unit}],
            }],
        });
        document.insert(name, value.into());
        document.insert("_aws".to_owned(), directive);
        json::write_line(out, &document)
    };
    write(&[], "status", "None", checkup.status().nagios_code().into())?;
    for &(check, status) in &checkup.statuses {
        write(
            &[("check", check.name().to_owned())],
            "check_status",
            "None",
            status.nagios_code().into(),
        )?;
    }
    for measurement in &checkup.measurements {
        let (labels, metric) = (&measurement.labels, measurement.metric);
        if metric.kind == MetricKind::Ratio {
            let name = metric.name.replace("_ratio", "_percent");
            write(labels, &name, "Percent", measurement.value * 100.0)?;
        } else {
            write(labels, metric.name, "Count", measurement.value)?;
        }
    }
    Ok(())
}

fn pascal_case(name: &str) -> String {
    let letters = name.split('_').flat_map(|word| {
        let mut letters = word.chars();
        letters
            .next()
            .map(|first| first.to_ascii_uppercase())
            .into_iter()
            .chain(letters)
    });
    letters.collect()
}

fn dimension(value: &str) -> String {
    let escaped = value.bytes().flat_map(u8::escape_ascii);
    escaped.take(MAX_DIMENSION_BYTES).map(char::from).collect()
}
