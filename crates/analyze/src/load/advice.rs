//! The next steps of a finding. People paste its commands into a root shell, so the gentlest step
//! comes first, and a command is printed only where the site is known to have its program.

use std::sync::Arc;

use lltop_model::finding::Culprit;
use lltop_model::frame::Frame;
use lltop_model::hostlist;
use lltop_model::names::{Job, Names, node_name};
use lltop_model::text::shell_safe;

use super::words;

/// More nodes than this are not spelled out in a command.
const MOST_NODE_SET_BYTES: usize = 200;

/// The culprit's job, if Slurm reports it as running. Any other number may be another scheduler's
/// or another cluster's, and would name the wrong job in a command.
fn slurm_job<'a>(who: &'a Culprit, names: &Names) -> Option<&'a str> {
    let id = shell_safe(who.job.as_deref()?)?;
    let is_same = |job: &&Arc<Job>| job.uid.as_deref() == who.user.as_deref();
    let job = names.jobs.get(id).filter(is_same)?;
    (job.is_from_slurm && !job.nodes.is_empty()).then_some(id)
}

fn has_slurm(names: &Names) -> bool {
    names.jobs.values().any(|job| job.is_from_slurm)
}

/// How to find the culprit's owner.
pub(super) fn contact_owner(who: &Culprit, names: &Names) -> String {
    if let Some(job) = slurm_job(who, names) {
        return format!("Contact the job's owner: see `scontrol show job {job}`.");
    }
    let host = who.client.as_deref().map(|it| words::host(it, names));
    let uid = who.user.as_deref().and_then(shell_safe);
    match (uid, host.and_then(shell_safe)) {
        (Some(uid), Some(host)) => format!("Contact the user: see `ps -fu {uid}` on {host}."),
        (Some(uid), None) if has_slurm(names) => {
            format!("Contact the user: see `squeue -u {uid}`.")
        }
        (Some(_), None) => "Contact the user.".to_owned(),
        (None, _) if who.job.is_some() => "Contact the job's owner.".to_owned(),
        (None, _) => find_users(host, names),
    }
}

/// How to find out what runs on some clients.
pub(super) fn find_users<'a>(hosts: impl IntoIterator<Item = &'a str>, names: &Names) -> String {
    let node = |host| shell_safe(node_name(host)).filter(|node| !node.contains('@'));
    let nodes: Option<Vec<&str>> = hosts.into_iter().map(node).collect();
    let node_set = nodes.map(|nodes| hostlist::fold(&nodes));
    let fits = |set: &String| (1..=MOST_NODE_SET_BYTES).contains(&set.len());
    match node_set.filter(|set| fits(set) && has_slurm(names)) {
        Some(set) => format!("See what runs there with `squeue -w '{set}'`."),
        None => "Find out what runs there, and contact its owner.".to_owned(),
    }
}

/// Whether the reader can be expected to log in to servers.
pub(super) fn has_server_access(frame: &Frame) -> bool {
    frame.mounts.is_none()
}

/// How to stop the culprit for a while. No throttle is offered: docs/findings.md says why.
pub(super) fn suspend(who: &Culprit, names: &Names) -> Option<String> {
    let job = slurm_job(who, names)?;
    Some(format!(
        " If it is still going on and cannot wait, `scontrol suspend {job}` pauses the job and all of its I/O. \
         Undo: `scontrol resume {job}`."
    ))
}
