//! How clients label their requests with jobs, and how long servers keep them.

use std::collections::BTreeMap;

use super::Definition;
use crate::Thresholds;
use crate::evidence::{DEVICE_LIST, Evidence, IDENTITY, Probe, Unread};
use crate::findings::{Findings, sample};
use crate::remedy::{self, Undo};

pub const CHECK: Definition = Definition::of_nodes(
    "jobstats",
    |_| true,
    &[IDENTITY, DEVICE_LIST, SETTINGS],
    judge,
);

const SETTINGS: Probe = Probe::lctl(
    "`lctl get_param` for the job settings",
    &[
        "get_param",
        "jobid_var",
        "jobid_name",
        "*.*.job_cleanup_interval",
    ],
);

const DEFAULT_CLEANUP_S: u32 = 600;

fn judge(evidence: &Evidence, _: &Thresholds, findings: &mut Findings) -> Result<(), Unread> {
    let params = evidence.params(&SETTINGS)?;
    let intervals = || params.with_key("job_cleanup_interval");
    let mut never_cleaned: BTreeMap<_, Vec<_>> = BTreeMap::new();
    for param in intervals().filter(|param| param.value == "0") {
        let alike = never_cleaned.entry((param.kind, param.fs()));
        alike.or_default().push(param);
    }
    for wrong in never_cleaned.values() {
        findings
            .warning("is 0, so finished jobs are never dropped and job_stats grows without end")
            .about("job_cleanup_interval")
            .detail(sample(wrong.iter().map(|param| param.device.to_owned())))
            .advise(remedy::set_param(
                &params,
                wrong,
                DEFAULT_CLEANUP_S,
                Undo::OldValue,
            ));
    }
    if let Some(interval) = intervals().next() {
        findings.setting("job_cleanup_interval", None, interval.value);
    }
    // A server's own jobid_var labels nothing that a user does.
    if evidence.role.is_server() && !evidence.role.is_client() {
        return Ok(());
    }

    let source = params
        .get("jobid_var")
        .ok_or_else(|| Unread::garbled(&SETTINGS))?;
    let pattern = params.get("jobid_name").unwrap_or_default();
    findings.setting("jobid_var", None, source);
    if source == "disable" {
        findings
            .note("is `disable`, so servers cannot tell this node's jobs and users apart")
            .about("jobid_var");
        return Ok(());
    }
    findings.setting(
        "jobid_name",
        None,
        if pattern.is_empty() { "empty" } else { pattern },
    );
    if source == "nodelocal" && pattern.is_empty() {
        findings
            .warning("is empty while jobid_var is `nodelocal`, so requests carry no job")
            .about("jobid_name")
            .advise("set jobid_name in the scheduler's prologue, or to a pattern such as %e.%u");
    }
    if pattern.contains("%p") {
        findings
            .warning(format!(
                "is {pattern}: with %p, servers keep a record for every process"
            ))
            .about("jobid_name")
            .advise("leave %p out, as in %j:%u:%H");
    }
    Ok(())
}
