//! Which jobs run where, from Slurm or from a site's own command.

use std::collections::BTreeMap;
use std::str::FromStr;
use std::sync::Arc;
use std::time::Duration;

use lltop_model::names::Job;
use lltop_transport::{Fault, hosts, local};

use super::slurm;

const DEADLINE: Duration = Duration::from_secs(10);
const NOT_FOUND: i32 = 127;

pub(super) type Jobs = BTreeMap<Arc<str>, Job>;

pub(super) struct Listing {
    pub jobs: Jobs,
    /// What to tell the user about jobs that are missing from it.
    pub caveat: Option<&'static str>,
}

pub(super) enum Failure {
    NotInstalled,
    Other(String),
}

#[derive(Debug, Clone, Default, PartialEq, Eq)]
pub enum Scheduler {
    /// Slurm, where `squeue` is installed.
    #[default]
    Auto,
    Slurm,
    None,
    /// A command that prints `host job user` lines.
    Command(Vec<String>),
}

impl FromStr for Scheduler {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        Ok(match text.trim() {
            "auto" => Self::Auto,
            "slurm" => Self::Slurm,
            "none" => Self::None,
            command => Self::Command(shlex::split(command).filter(|words| !words.is_empty()).ok_or_else(|| {
                format!("`{command}` is no scheduler; give auto, slurm, none, or a command that prints `host job user` lines")
            })?),
        })
    }
}

impl Scheduler {
    /// `Ok(None)` where there is no scheduler to ask.
    pub(super) async fn ask(&self) -> Result<Option<Listing>, String> {
        let (program, result) = match self {
            Self::None => return Ok(None),
            Self::Auto | Self::Slurm => ("squeue", slurm::ask().await),
            Self::Command(words) => {
                let Some((program, args)) = words.split_first() else {
                    return Ok(None);
                };
                let listing = run(program, args).await.map(|text| Listing {
                    jobs: parse_lines(&text),
                    caveat: None,
                });
                (program.as_str(), listing)
            }
        };
        match result {
            Ok(listing) => Ok(Some(listing)),
            Err(Failure::NotInstalled) if *self == Self::Auto => Ok(None),
            Err(Failure::NotInstalled) => Err(format!("{program}: not found")),
            Err(Failure::Other(why)) => Err(format!("{program}: {why}")),
        }
    }
}

pub(super) async fn run(program: &str, args: &[String]) -> Result<String, Failure> {
    match local::run(program, args, DEADLINE).await {
        Ok(output) => match output.reply.status {
            0 => Ok(output.text().into_owned()),
            NOT_FOUND => Err(Failure::NotInstalled),
            _ => Err(Failure::Other(output.reply.complaint())),
        },
        Err(Fault::NotFound { .. }) => Err(Failure::NotInstalled),
        Err(fault) => Err(Failure::Other(fault.to_string())),
    }
}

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
