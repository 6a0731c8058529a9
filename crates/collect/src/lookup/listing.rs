//! Runs a scheduler's command, and parses the list of jobs that a site's own command prints.

use std::collections::BTreeMap;
use std::sync::Arc;
use std::time::Duration;

use lltop_model::names::Job;
use lltop_transport::{Fault, hosts, local};

const TIMEOUT: Duration = Duration::from_secs(10);
const NOT_FOUND: i32 = 127;

/// Running jobs, by id.
pub type Jobs = BTreeMap<Arc<str>, Job>;

pub(super) struct Listing {
    pub jobs: Jobs,
    /// The scheduler showed only this user's jobs.
    pub hides_jobs: bool,
}

#[derive(Debug, thiserror::Error)]
pub(super) enum CommandError {
    #[error("not found")]
    NotInstalled,
    /// With what it printed, or why it did not end.
    #[error("{0}")]
    Failed(String),
}

pub(super) async fn run(program: &str, args: &[String]) -> Result<String, CommandError> {
    match local::run(program, args, TIMEOUT).await {
        Ok(output) => match output.reply.status {
            0 => Ok(output.text().into_owned()),
            NOT_FOUND => Err(CommandError::NotInstalled),
            _ => Err(CommandError::Failed(output.reply.complaint())),
        },
        Err(Fault::NotFound { .. }) => Err(CommandError::NotInstalled),
        Err(fault) => Err(CommandError::Failed(fault.to_string())),
    }
}

/// Parses lines of `host job user`. `#` starts a comment.
pub fn parse_lines(text: &str) -> Jobs {
    let mut jobs = Jobs::new();
    for line in text
        .lines()
        .filter(|line| !line.trim_start().starts_with('#'))
    {
        let mut words = line.split_whitespace();
        let (Some(host), Some(id)) = (words.next(), words.next()) else {
            continue;
        };
        let job = jobs.entry(id.into()).or_default();
        job.nodes.extend(if host.contains('[') {
            expand(host)
        } else {
            vec![host.into()]
        });
        match words.next() {
            Some(uid) if uid.parse::<u32>().is_ok() => job.uid = Some(uid.into()),
            Some(user) => job.user = Some(user.into()),
            None => {}
        }
    }
    for job in jobs.values_mut() {
        job.nodes.sort();
        job.nodes.dedup();
    }
    jobs
}

pub(super) fn expand(nodes: &str) -> Vec<Arc<str>> {
    // Groups and wildcards would run the site's ClusterShell sources.
    let is_plain = !nodes.contains(['@', '*', '?']);
    let hosts = is_plain.then(|| hosts::expand(nodes).ok()).flatten();
    hosts.into_iter().flatten().map(Arc::from).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_sites_command_may_repeat_a_host_for_each_slot() {
        let jobs = parse_lines("# host job user\nn1 7.pbs ann\r\nn1 7.pbs ann\nn[2-3] 8 1001\n\n");
        assert_eq!(
            (jobs["7.pbs"].nodes.len(), jobs["7.pbs"].user.as_deref()),
            (1, Some("ann"))
        );
        assert_eq!(
            (jobs["8"].nodes.len(), jobs["8"].uid.as_deref()),
            (2, Some("1001"))
        );
    }
}
