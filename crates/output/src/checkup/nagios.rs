//! The one line of a Nagios plugin: the status, the worst findings, and performance data.

use std::collections::BTreeMap;
use std::io::{self, Write};

use lltop_model::check::{CheckReport, MetricKind};
use lltop_model::text::{printable, shorten};

use super::text;

/// NRPE 2 passes only 1,024 bytes, and the performance data at the end must fit.
const MAX_FINDINGS_WIDTH: usize = 500;

/// Writes the plugin line.
pub fn write(out: &mut impl Write, checkup: &CheckReport) -> io::Result<()> {
    let findings = checkup.findings().take(10).map(|check| {
        format!(
            "; {} {}: {}",
            check.kind.name(),
            text::nodes(check),
            text::statement(check)
        )
    });
    // Nagios treats everything after a `|` as performance data.
    let findings = printable(&String::from_iter(findings)).replace('|', "\\x7C");
    write!(
        out,
        "LUSTRE {} - {}{} | nodes={}",
        checkup.status().status_name().to_uppercase(),
        text::summary(checkup),
        shorten(&findings, MAX_FINDINGS_WIDTH),
        checkup.node_count
    )?;
    for status in text::SEVERITIES {
        write!(out, " {}={}", status.name(), checkup.count(status))?;
    }
    let mut highest = BTreeMap::new();
    for measurement in &checkup.measurements {
        let metric = measurement.metric;
        let (_, value) = highest
            .entry(metric.name)
            .or_insert((metric.kind, measurement.value));
        *value = measurement.value.max(*value);
    }
    for (name, (kind, value)) in highest {
        match kind {
            MetricKind::Count => write!(out, " max_{name}={value}")?,
            MetricKind::Ratio => {
                write!(
                    out,
                    " max_{}={:.1}%",
                    name.trim_end_matches("_ratio"),
                    value * 100.0
                )?;
            }
            MetricKind::Counter => {}
        }
    }
    writeln!(out)
}
