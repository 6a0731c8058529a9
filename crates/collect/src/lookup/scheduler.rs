//! Which jobs run where, from Slurm or from a site's own command.

use std::collections::BTreeMap;
use std::str::FromStr;
use std::sync::Arc;
use std::time::Duration;

use lltop_model::names::Job;
use lltop_transport::{Fault, hosts, local};

const DEADLINE: Duration = Duration::from_secs(10);
const NOT_FOUND: i32 = 127;

pub(super) type Jobs = BTreeMap<Arc<str>, Job>;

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
    pub(super) async fn ask(&self) -> Result<Option<Jobs>, String> {
        let (program, result) = match self {
            Self::None => return Ok(None),
            Self::Auto | Self::Slurm => ("squeue", squeue().await),
            Self::Command(words) => {
                let Some((program, args)) = words.split_first() else {
                    return Ok(None);
                };
                (
                    program.as_str(),
                    run(program, args).await.map(|text| parse_lines(&text)),
                )
            }
        };
        match result {
            Ok(jobs) => Ok(Some(jobs)),
            Err(None) if *self == Self::Auto => Ok(None),
            Err(why) => Err(format!(
                "{program}: {}",
                why.as_deref().unwrap_or("not found")
            )),
        }
    }
}

/// `Err(None)` where the program is not installed.
async fn run(program: &str, args: &[String]) -> Result<String, Option<String>> {
    match local::run(program, args, DEADLINE).await {
        Ok(output) if output.reply.status == 0 => Ok(output.text().into_owned()),
        Ok(output) => Err((output.reply.status != NOT_FOUND).then(|| output.reply.complaint())),
        Err(Fault::NotFound { .. }) => Err(None),
        Err(fault) => Err(Some(fault.to_string())),
    }
}

async fn squeue() -> Result<Jobs, Option<String>> {
    // A job's name may hold a newline. No user can guess this tag, and so forge another's line.
    let tag = format!("{:016x}|", fastrand::u64(..));
    // These variables would silently narrow the answer.
    let narrowing = std::env::vars_os()
        .filter_map(|(name, _)| name.into_string().ok())
        .filter(|name| name.starts_with("SQUEUE_"));
    let mut args: Vec<String> = narrowing.flat_map(|name| ["-u".to_owned(), name]).collect();
    args.extend(
        [
            "squeue",
            "-a",
            "-h",
            "-t",
            "RUNNING,COMPLETING,SUSPENDED",
            "-o",
        ]
        .map(str::to_owned),
    );
    args.push(format!("{tag}%A|%i|%u|%U|%a|%T|%N|%j"));
    let text = run("env", &args).await?;
    Ok(text
        .lines()
        .filter_map(|line| parse_squeue(line.strip_prefix(&tag)?))
        .collect())
}

pub fn parse_squeue(line: &str) -> Option<(Arc<str>, Job)> {
    let [id, alias, user, uid, account, state, nodes, name] =
        Vec::from_iter(line.splitn(8, '|')).try_into().ok()?;
    let known =
        |text: &str| Some(text.to_owned()).filter(|text| !text.is_empty() && text != "(null)");
    let job = Job {
        alias: known(alias).filter(|alias| alias != id),
        uid: known(uid).map(Arc::from),
        user: known(user).map(Arc::from),
        account: known(account),
        name: known(name),
        // A suspended job keeps its nodes, and the traffic there is another's.
        nodes: if state == "SUSPENDED" {
            Vec::new()
        } else {
            expand(nodes)
        },
    };
    Some((id.into(), job))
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

fn expand(nodes: &str) -> Vec<Arc<str>> {
    // Groups and wildcards would run the site's ClusterShell sources.
    let is_plain = !nodes.contains(['@', '*', '?']);
    let hosts = is_plain.then(|| hosts::expand(nodes).ok()).flatten();
    hosts.into_iter().flatten().map(Arc::from).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn an_array_task_is_known_by_its_own_number() {
        let (id, job) = parse_squeue("37|36_1|ann|1000|(null)|RUNNING|n[08-10],gpu1|a|b").unwrap();
        assert_eq!(
            (&*id, job.alias.as_deref(), job.account, job.name.as_deref()),
            ("37", Some("36_1"), None, Some("a|b"))
        );
        assert_eq!(job.nodes.join(" "), "gpu1 n08 n09 n10");
        assert!(
            parse_squeue("38|38|ann|1000|x|SUSPENDED|n1|name")
                .unwrap()
                .1
                .nodes
                .is_empty()
        );
    }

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
