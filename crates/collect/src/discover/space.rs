//! How full each target is, without waiting for one that is down.

use std::collections::HashMap;
use std::ffi::OsStr;
use std::time::Duration;

use lltop_lustre::df::{self, Answer, Flags, Usage};
use lltop_lustre::import::Health;
use lltop_transport::local;

use super::{FileSystem, Target, Topology};

/// Even `lfs df --lazy` waits for a server that is frozen.
const DEADLINE: Duration = Duration::from_secs(3);
const DEADLINE_IN_OUTAGE: Duration = Duration::from_secs(1);

#[derive(Debug, Clone, Default)]
pub struct Space {
    /// By target; sizes are in bytes.
    pub answers: HashMap<String, Answer>,
    /// What went wrong with `lfs df`.
    pub trouble: Option<String>,
}

pub async fn space(fs: &FileSystem, topology: &Topology) -> Space {
    let is_down = |target: &Target| {
        target
            .health()
            .is_some_and(|health| health != Health::Connected)
    };
    if !topology.expected_targets().any(is_down) {
        return from_df(fs, DEADLINE).await;
    }
    // `lfs df` will probably hang, so the targets that are up are asked one by one as well.
    let up: Vec<_> = topology
        .expected_targets()
        .filter(|target| !is_down(target))
        .collect();
    let (mut space, answers) = tokio::join!(from_df(fs, DEADLINE_IN_OUTAGE), from_parameters(&up));
    for (target, answer) in answers {
        space.answers.entry(target).or_insert(answer);
    }
    space
}

async fn from_df(fs: &FileSystem, deadline: Duration) -> Space {
    let mut stdout = Vec::new();
    let args = [OsStr::new("df"), OsStr::new("--lazy"), fs.mount.as_os_str()];
    let trouble = match local::run_into("lfs", &args, deadline, &mut stdout).await {
        Ok(reply) => (reply.status != 0).then(|| reply.complaint()),
        Err(fault) => Some(fault.to_string()),
    };
    let tables = df::parse(&whole_lines(&stdout));
    let rows = tables
        .into_iter()
        .filter(|table| table.fs.as_ref() == Some(&fs.name))
        .flat_map(|table| table.rows);
    Space {
        answers: rows.map(|row| (row.target, row.answer)).collect(),
        trouble: trouble.map(|why| format!("lfs df: {why}")),
    }
}

async fn from_parameters(targets: &[&Target]) -> Vec<(String, Answer)> {
    let patterns = targets
        .iter()
        .map(|target| format!("{{osc,mdc}}.{}.kbytes*", target.device));
    let args: Vec<_> = std::iter::once("get_param".to_owned())
        .chain(patterns)
        .collect();
    let mut stdout = Vec::new();
    // Whatever came before a fault is still right.
    let _ = local::run_into("lctl", &args, DEADLINE, &mut stdout).await;
    parse_kbytes(&stdout, targets)
}

/// The space of each target whose device's three `kbytes` parameters are in `stdout`.
pub fn parse_kbytes(stdout: &[u8], targets: &[&Target]) -> Vec<(String, Answer)> {
    let text = whole_lines(stdout);
    let values: HashMap<_, _> = text
        .lines()
        .filter_map(|line| line.split_once('.')?.1.split_once('='))
        .collect();
    let answer = |target: &&Target| {
        let bytes = |file| {
            values
                .get(&*format!("{}.{file}", target.device))?
                .parse::<u64>()
                .ok()?
                .checked_mul(1024)
        };
        let total = bytes("kbytestotal")?;
        let usage = Usage {
            total,
            used: total.checked_sub(bytes("kbytesfree")?)?,
            available: bytes("kbytesavail")?,
        };
        Some((target.name.clone(), Answer::Usage(usage, Flags::default())))
    };
    targets.iter().filter_map(answer).collect()
}

/// A program that was killed may have stopped inside a number.
fn whole_lines(stdout: &[u8]) -> String {
    let end = memchr::memrchr(b'\n', stdout).map_or(0, |at| at + 1);
    String::from_utf8_lossy(&stdout[..end]).into_owned()
}
