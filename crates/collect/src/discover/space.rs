//! How full each target is, without waiting for one that is down.

use std::collections::HashMap;
use std::ffi::OsStr;
use std::time::Duration;

use lltop_lustre::df::{self, Flags, TargetState, Usage};
use lltop_lustre::import::Health;
use lltop_transport::local;

use super::file_system::FileSystem;
use super::topology::{Target, Topology};

/// Even `lfs df --lazy` waits for a server that is frozen.
const DEADLINE: Duration = Duration::from_secs(3);
const DEADLINE_IN_OUTAGE: Duration = Duration::from_secs(1);

/// The used and free space of the targets that could be measured.
#[derive(Debug, Clone, Default)]
pub struct Space {
    /// By target; sizes are in bytes.
    pub targets: HashMap<String, TargetState>,
    /// What went wrong with `lfs df`.
    pub error: Option<String>,
}

/// Measures the targets. It returns within a few seconds, even if servers hang.
pub async fn space(fs: &FileSystem, topology: &Topology) -> Space {
    let is_down = |target: &Target| {
        target
            .health()
            .is_some_and(|health| health != Health::Connected)
    };
    if !topology.expected_targets().any(is_down) {
        return from_df(fs, DEADLINE).await;
    }
    // `lfs df` will probably hang, so the targets that are up are read one by one as well.
    let up: Vec<_> = topology
        .expected_targets()
        .filter(|target| !is_down(target))
        .collect();
    let (mut space, targets) = tokio::join!(from_df(fs, DEADLINE_IN_OUTAGE), from_parameters(&up));
    for (target, usage) in targets {
        space.targets.entry(target).or_insert(usage);
    }
    space
}

async fn from_df(fs: &FileSystem, deadline: Duration) -> Space {
    let mut stdout = Vec::new();
    let args = [OsStr::new("df"), OsStr::new("--lazy"), fs.mount.as_os_str()];
    let error = match local::run_into("lfs", &args, deadline, &mut stdout).await {
        Ok(reply) => (reply.status != 0).then(|| reply.complaint()),
        Err(fault) => Some(fault.to_string()),
    };
    let tables = df::parse(&whole_lines(&stdout));
    let rows = tables
        .into_iter()
        .filter(|table| table.fs.as_ref() == Some(&fs.name))
        .flat_map(|table| table.rows);
    Space {
        targets: rows.map(|row| (row.target, row.answer)).collect(),
        error: error.map(|why| format!("lfs df: {why}")),
    }
}

async fn from_parameters(targets: &[&Target]) -> Vec<(String, TargetState)> {
    let patterns = targets
        .iter()
        .map(|target| format!("{{osc,mdc}}.{}.kbytes*", target.device));
    let args: Vec<_> = std::iter::once("get_param".to_owned())
        .chain(patterns)
        .collect();
    let mut stdout = Vec::new();
    // The output before an error is still valid.
    let _ = local::run_into("lctl", &args, DEADLINE, &mut stdout).await;
    parse_kbytes(&stdout, targets)
}

/// The space of each target whose device's three `kbytes` parameters are in `stdout`.
pub fn parse_kbytes(stdout: &[u8], targets: &[&Target]) -> Vec<(String, TargetState)> {
    let text = whole_lines(stdout);
    let values: HashMap<_, _> = text
        .lines()
        .filter_map(|line| line.split_once('.')?.1.split_once('='))
        .collect();
    let usage_of = |target: &&Target| {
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
        Some((
            target.name.clone(),
            TargetState::Usage(usage, Flags::default()),
        ))
    };
    targets.iter().filter_map(usage_of).collect()
}

/// A program that was killed may have stopped inside a number.
fn whole_lines(stdout: &[u8]) -> String {
    let end = memchr::memrchr(b'\n', stdout).map_or(0, |at| at + 1);
    String::from_utf8_lossy(&stdout[..end]).into_owned()
}
