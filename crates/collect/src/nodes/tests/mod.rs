//! Responses whose true metrics are worked out by hand.

mod breaks;
mod metrics;
mod totals;

use lltop_model::node::{Column, Sample, Subsystem};

use super::NodeReader;

/// Path and text.
type Files<'a> = &'a [(&'a str, &'a str)];

fn response(boot: &str, uptime_s: f64, files: Files) -> Vec<u8> {
    let mut text = format!(
        "/proc/sys/kernel/random/boot_id:{boot}\n/proc/uptime:{uptime_s:.2} 0.00\npage_size:65536\n"
    );
    for (path, lines) in files {
        if path.starts_with('=') {
            text += &format!("{path}\n{lines}\n");
        } else {
            text.extend(lines.lines().map(|line| format!("{path}:{line}\n")));
        }
    }
    text.into_bytes()
}

/// Two responses that are 2 s apart on the node, though they arrive 5 s apart.
fn pair(source: Subsystem, before: Files, after: Files) -> Sample {
    let mut reader = NodeReader::new(&[source]);
    reader.take(&response("a", 100.0, before), 0.0).unwrap();
    reader.take(&response("a", 102.0, after), 5.0).unwrap()
}

fn once(source: Subsystem, files: Files) -> Sample {
    pair(source, files, files)
}

fn get(sample: &Sample, item: &str, name: &str) -> Option<f64> {
    let column = Column::named(name).unwrap();
    let mut rows = sample.section(column.source).unwrap().rows();
    rows.find(|row| row.item == item).expect(item).get(column)
}

fn items(sample: &Sample) -> Vec<&str> {
    sample.sections[0].rows().map(|row| row.item).collect()
}

fn cause(sample: &Sample) -> &str {
    sample.sections[0].cause.as_deref().unwrap_or_default()
}

/// Every metric of the source must be named, so that none can be in the wrong column.
#[track_caller]
fn assert_row(sample: &Sample, item: &str, expected: &[(&str, f64)]) {
    assert_eq!(expected.len(), sample.sections[0].source.metrics().len());
    for &(name, value) in expected {
        assert_eq!(get(sample, item, name), Some(value), "{name}");
    }
}

fn process_stat(pid: u32, name: &str, ticks: u64, faults_of_children: u64, started: u64) -> String {
    format!(
        "{pid} ({name}) R 1 1 1 0 -1 4194304 104 {faults_of_children} {} 0 {ticks} 0 0 0 20 0 3 0 {started} 2998272 412",
        ticks / 10
    )
}
