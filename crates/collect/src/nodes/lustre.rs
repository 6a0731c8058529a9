//! A client's `llite.*.stats`: the calls of its programs, cache hits included.

use std::collections::BTreeMap;

use lltop_lustre::param;
use lltop_lustre::stats::Stats;
use lltop_model::node::Section;
use lltop_transport::denial;

use super::error::GroupError;
use super::meter::Meter;
use super::response::NodeResponse;

pub const PARAMETER: &str = "llite.*.stats";
/// Precedes the output of `lctl`.
pub const HEADING: &str = "=lctl";

/// `create` is left out, since a new file is counted under `mknod` as well.
const CHANGES: [&str; 7] = [
    "mknod", "mkdir", "link", "symlink", "unlink", "rmdir", "rename",
];

pub fn read(
    response: &NodeResponse,
    meter: &mut Meter,
    section: &mut Section,
) -> Result<(), GroupError> {
    let lines = response.lines(HEADING)?;
    let mut by_fs: BTreeMap<&str, [f64; 7]> = BTreeMap::new();
    let params = param::parse(&lines.join("\n"));
    for param in &params {
        let mount = param
            .name
            .strip_prefix("llite.")
            .and_then(|rest| rest.strip_suffix(".stats"));
        let Some((fs, _instance)) = mount.and_then(|mount| mount.rsplit_once('-')) else {
            continue;
        };
        let stats = Stats::parse(&param.value);
        if stats.record.is_garbled() || stats.record.damaged_lines > 0 {
            return Err(GroupError::Garbled);
        }
        let count = |name| stats.get(name).map_or(0, |counter| counter.count);
        let sum = |name| stats.get(name).map_or(0, |counter| counter.sum);
        let counters = [
            sum("write_bytes"),
            sum("read_bytes"),
            count("write_bytes"),
            count("read_bytes"),
            count("open"),
            count("getattr"),
            CHANGES.map(count).into_iter().fold(0, u64::saturating_add),
        ];
        let rates = meter.rates(&param.name, stats.record.start_ns, counters.map(Some));
        let correction = meter.correction(&param.name, stats.record.snapshot_ns);
        for (total, rate) in by_fs.entry(fs).or_default().iter_mut().zip(rates) {
            *total += rate * correction;
        }
    }
    if by_fs.is_empty() {
        return Err(absence(response, "Lustre client"));
    }
    for (fs, rates) in by_fs {
        section.push(fs, rates);
    }
    Ok(())
}

/// Why `lctl` printed no counters of `what`.
pub fn absence(response: &NodeResponse, what: &'static str) -> GroupError {
    let lines = response.lines(HEADING).unwrap_or_default();
    if denial::shows_lockdown(
        lines.iter().copied(),
        response.tried_root.contains(&HEADING),
    ) {
        return GroupError::Lockdown;
    }
    let complaint = lines
        .iter()
        .find(|line| line.starts_with("error:") || line.ends_with("not found"));
    complaint.map_or(GroupError::NoCounters(what), |&line| {
        GroupError::LctlFailed(what, line.to_owned())
    })
}
